"""Optuna's samplers as optimizers, under this engine's budget and seed."""

import inspect
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from metaopt import Context, Integer, Operator, Population, Problem, Real, Space, unknown
from metaopt_plugins.bridges.bridge import Bridge, Constraints, Options, check_options

EXTRA = "metaopt's extra `optuna`, or `pip install optuna cmaes`"
SAMPLERS = ("TPE", "GP", "CmaEs", "NSGAII", "NSGAIII", "QMC", "Random")
NEEDS = {"GP": ("torch", "it with `pip install torch`"), "CmaEs": ("cmaes", EXTRA)}
OURS = {"seed", "constraints_func", "x0", "source_trials"}


@dataclass
class OptunaState:
    """The study under way. No checkpoint can hold it, so a run resumes by replaying its evaluations."""

    study: Any
    scales: dict[str, Scale]


class OptunaTrials(Operator):
    """The next trials of an Optuna sampler, which is first told the population that it is given."""

    variant: str = Field("TPE", description=f"One of {', '.join(SAMPLERS)}.")
    trials: int = Field(1, ge=1, description="How many are asked for at once, as for so many workers.")
    options: Options = Field({}, description="The sampler's keyword arguments.")

    @model_validator(mode="after")
    def _known_options(self) -> Self:
        if self.variant not in SAMPLERS:
            raise unknown("Optuna has no sampler", self.variant, SAMPLERS)
        if self.options and find_spec("optuna"):
            valid = set(inspect.signature(self._sampler_class()).parameters) - OURS
            check_options(self.options, valid, f"Optuna's {self.variant}")
        return self

    def refusal(self, problem: Problem) -> str | None:
        """A package that is not installed, or a sampler that cannot serve the problem or take its options."""
        for package, advice in [("optuna", EXTRA), NEEDS.get(self.variant, ("optuna", EXTRA))]:
            if not find_spec(package):
                return f"needs {package}: install {advice}"
        if self.variant == "CmaEs" and (problem.objectives > 1 or problem.constrained):
            return "CmaEs is for one objective without constraints"
        try:
            with _quiet():
                self._sampler(seed=0)
        except (TypeError, ValueError) as error:
            return f"{self.variant} refuses its options: {error}"
        return None

    def step(self, population: Population, context: Context) -> Population:
        """Ask, evaluate and tell. The result is the new trials."""
        population = context.evaluate(population)
        state = context.state_as(OptunaState, lambda: self._begin(population, context))
        distributions = {name: scale.distribution for name, scale in state.scales.items()}
        with _quiet():
            trials = [state.study.ask(distributions) for _ in range(self.trials)]
        points = [trial.params for trial in trials]
        genes = [[scale.gene(point[name]) for name, scale in state.scales.items()] for point in points]
        scored = context.evaluate(population.spawn(np.array(genes)))
        _tell(state.study, trials, scored, context.problem)
        return scored

    def _begin(self, population: Population, context: Context) -> OptunaState:
        import optuna

        scales = _scales(context.space)
        distributions = {name: scale.distribution for name, scale in scales.items()}
        with _quiet():
            sampler = self._sampler(seed=int(context.rng.integers(2**31)))
            study = optuna.create_study(sampler=sampler, directions=["minimize"] * context.problem.objectives)
            trials = []
            for genes in population.genes.tolist():
                study.enqueue_trial({name: scales[name].value(gene) for name, gene in zip(scales, genes, strict=True)})
                trials.append(study.ask(distributions))
        _tell(study, trials, population, context.problem)
        return OptunaState(study, scales)

    def _sampler_class(self) -> Any:
        import optuna

        return getattr(optuna.samplers, f"{self.variant}Sampler")

    def _sampler(self, seed: int) -> Any:
        import optuna

        options = dict(self.options)
        if self.variant == "QMC":  # which would otherwise ignore the seed, and leave categories to an unseeded sampler
            options = {"scramble": True, "independent_sampler": optuna.samplers.RandomSampler(seed)} | options
        return self._sampler_class()(seed=seed, **options)


class Optuna(Bridge):
    """An Optuna sampler as a whole optimizer."""

    variant: str = OptunaTrials.model_fields["variant"]  # type: ignore[assignment]
    trials: int = OptunaTrials.model_fields["trials"]  # type: ignore[assignment]
    options: Options = OptunaTrials.model_fields["options"]  # type: ignore[assignment]

    def operator(self) -> OptunaTrials:
        """`trials` trials for each generation."""
        return OptunaTrials(variant=self.variant, trials=self.trials, options=self.options)


OPTUNA = Optuna(
    name="optuna",
    about="Any sampler of Optuna, as optuna:TPE or optuna:GP; needs the extra `optuna`.\n\nAkiba et al. 2019.",
)


@dataclass
class Scale:
    """One gene as an Optuna distribution. This one is linear, which serves real variables and a permutation's keys."""

    distribution: Any

    def gene(self, value: Any) -> float:
        """The gene for a value that Optuna suggests."""
        return float(value)

    def value(self, gene: float) -> Any:
        """The inverse of `gene`."""
        return gene


class LogScale(Scale):
    """A real variable whose decades have equal shares of the gene."""

    def gene(self, value: float) -> float:
        return math.log(value / self.distribution.low) / math.log(self.distribution.high / self.distribution.low)

    def value(self, gene: float) -> float:
        low, high = self.distribution.low, self.distribution.high
        return float(min(high, low * (high / low) ** gene))


@dataclass
class BinnedScale(Scale):
    """A discrete variable, whose `states` are numbered from `first`."""

    states: int
    first: int = 0

    def gene(self, value: int) -> float:
        return (value - self.first + 0.5) / self.states

    def value(self, gene: float) -> int:
        return self.first + min(int(gene * self.states), self.states - 1)


def _scales(space: Space) -> dict[str, Scale]:
    """A scale for each gene, in their order."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    owners = [
        space.variables[name] for name, columns in space.columns.items() for _ in range(columns.start, columns.stop)
    ]
    scales: dict[str, Scale] = {}
    for gene, column in enumerate(space.free):
        variable = owners[column]
        states = int(space.states[gene])
        if space.categorical[gene]:
            scale: Scale = BinnedScale(CategoricalDistribution(range(states)), states)
        elif space.ordered[gene]:
            first = int(variable.low) if isinstance(variable, Integer) else 0
            scale = BinnedScale(IntDistribution(first, first + states - 1), states, first)
        elif isinstance(variable, Real) and variable.log:
            scale = LogScale(FloatDistribution(variable.low, variable.high, log=True))
        else:
            scale = Scale(FloatDistribution(0, 1))
        scales[f"gene{gene}"] = scale
    return scales


def _tell(study: Any, trials: list[Any], scored: Population, problem: Problem) -> None:
    """A failure counts as the worst value. Optuna would leave a failed trial out, and so keep returning there."""
    limits = Constraints.of(scored, problem).as_inequalities(scored)
    with _quiet():
        for trial, cost, row in zip(trials, scored.cost.tolist(), limits.tolist(), strict=True):
            for index, limit in enumerate(row):
                trial.set_constraint(str(index), limit)
            study.tell(trial, cost)


@contextmanager
def _quiet() -> Iterator[None]:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
