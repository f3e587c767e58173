"""Ant colony optimization on a Bayesian network."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem
from metaopt.factors import AncestralPrior

LEAST_PHEROMONE = 1e-12  # so that no state is lost for good


@dataclass
class Trails:
    """The pheromone on each cell of each table."""

    pheromone: Floats


class AntColony(Operator):
    """Let ants walk a Bayesian network from parents to children, by pheromone and probability (Guo et al. 2004).

    Every cell of every table has a pheromone level. An ant picks a state in proportion to pheromone^alpha x
    probability^beta, and lays its explanation's probability, relative to the best so far, on the cells that it used.
    """

    alpha: float = Field(1.0, ge=0, le=10, description="The weight of the pheromone.")
    beta: float = Field(5.0, ge=0, le=10, description="The weight of the conditional probability.")
    evaporation: float = Field(0.1, ge=0, lt=1, description="The share of the pheromone that a generation loses.")

    def refusal(self, problem: Problem) -> str | None:
        is_network = isinstance(problem.prior(problem.space), AncestralPrior)
        return None if is_network else "needs a Bayesian network"

    def step(self, population: Population, context: Context) -> Population:
        ants = context.evaluate(population)
        space = context.problem.space
        network = context.problem.prior(space)
        assert isinstance(network, AncestralPrior)
        graph = network.graph
        context.charge(min(len(graph.costs) / graph.factor_count, context.remaining))

        # At first, every cell holds as much as the whole colony could lay on it.
        trails = context.state_as(Trails, lambda: Trails(np.full(len(graph.costs), float(len(ants)))))
        feasible = ants[ants.violation == 0]
        used_cells = graph.cells(context.decode(feasible.genes))
        relative_probability = 10.0 ** (context.best.cost[0] - feasible.cost)
        laid = np.bincount(used_cells.ravel(), np.repeat(relative_probability, graph.factor_count), len(graph.costs))
        trails.pheromone = np.maximum((1 - self.evaporation) * trails.pheromone + laid, LEAST_PHEROMONE)

        is_possible = network.weights > 0  # also where beta is 0
        attraction = trails.pheromone**self.alpha * network.weights**self.beta * is_possible
        tours = AncestralPrior(graph, attraction, network.depths, space).decode(context.rng.random(ants.genes.shape))
        return ants.spawn(context.encode(tours))
