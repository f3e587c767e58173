"""Spaces, operators and small runs that the tests of operators share."""

import numpy as np

import metaopt
from metaopt import (
    Budget,
    Categorical,
    Operator,
    Recipe,
    Search,
    Space,
    minimize,
)
from metaopt_plugins.moves.genetic import Mutation
from tests.plugins.bench import Bench

LINE = Space.box([(0, 1)])


CUBE = Space.box([(0, 1)] * 3)


STATES = Space({f"v{index}": Categorical(range(4)) for index in range(12)})


CALLS = []


class Log(Operator):
    tag: str = ""
    level: float = 0
    moves: bool = True

    def step(self, population, context):
        context.state["calls"] = context.state.get("calls", 0) + 1
        CALLS.append(
            {
                "tag": self.tag,
                "generation": context.generation,
                "size": len(population),
                "level": self.level,
                "genes": population.genes[:, 0].tolist(),
                "calls": context.state["calls"],
            }
        )
        return Mutation().step(population, context) if self.moves else population


class Go(Operator):
    to: list[float]

    def step(self, population, context):
        return population.moved(np.array(self.to)[:, None])


def logged(key, steps, population=8, function=lambda x: x[0], **budget):
    CALLS.clear()
    minimize(function, [(0, 1)], {"population": population, "steps": steps}, seed=0, **budget)
    return [call[key] for call in CALLS]


def after(operator, genes, **options):
    return Bench(LINE, **options).apply(operator, np.array(genes)[:, None]).genes[:, 0].tolist()


def solved(problem, optimizer, evaluations):
    return metaopt.run({"problem": problem, "optimizer": optimizer, "budget": {"evaluations": evaluations}, "seed": 0})


def populations(problem, steps, size, generations):
    """The states of the population after each generation."""
    search, seen = Search(problem, Recipe(population=size, steps=steps), Budget(generations=generations), 0, 2), []
    search.run(callback=lambda status: seen.append(search.engine.record.coding.decode(status.population.genes)))
    return seen
