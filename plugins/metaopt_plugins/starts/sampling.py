"""Starts that sample the unit cube."""

import warnings

from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem


class Start(Operator):
    """Replaces the population by a sample of the unit cube."""

    plausible: bool = Field(True, description="Draw through the problem's prior, if it has one.")

    def sample(self, shape: tuple[int, ...], context: Context) -> Floats:
        """Points of the unit cube, one row per individual."""
        raise NotImplementedError

    def genes(self, shape: tuple[int, ...], context: Context) -> Floats:
        """A sample, drawn through the prior if it is to be plausible."""
        points = self.sample(shape, context)
        return context.draw(points) if self.plausible else points

    def step(self, population: Population, context: Context) -> Population:
        return population.spawn(self.genes(population.genes.shape, context))


class RandomInit(Start):
    """Draw every individual independently."""

    def sample(self, shape: tuple[int, ...], context: Context) -> Floats:
        return context.rng.random(shape)


class LatinHypercube(Start):
    """Put exactly one of the n individuals in each n-th of every variable's range."""

    def sample(self, shape: tuple[int, ...], context: Context) -> Floats:
        # Two lines here spare most runs of `auto` the second that scipy.stats takes to import.
        strata = context.rng.random(shape).argsort(axis=0)
        return (strata + context.rng.random(shape)) / len(strata)


class Sobol(Start):
    """Take the first points of a scrambled Sobol sequence, which fill the space more evenly than random ones."""

    def refusal(self, problem: Problem) -> str | None:
        return "takes at most 21,201 variables" if problem.space.dimension > 21_201 else None

    def sample(self, shape: tuple[int, ...], context: Context) -> Floats:
        with context.untimed():
            from scipy.stats import qmc

        with warnings.catch_warnings(action="ignore"):  # that the size is no power of two
            points: Floats = qmc.Sobol(shape[1], rng=int(context.rng.integers(2**63))).random(shape[0])
        return points
