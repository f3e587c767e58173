"""How a search went: its diversity, who improved it, and the parameters that its operators adapted."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.population import Population
from metaopt.core.recipe import Recipe
from metaopt.core.result import TraceRow
from metaopt.engine.meter import Meter
from metaopt.engine.observer import Observer
from metaopt.engine.observers.profiler import Profiler

SPACING = 6  # the gap between samples is this fraction of the run so far
WIDEST_GAP = 0.04  # of the budget
CHEAP_GAP = 60  # generations, beside which a sample costs under a hundredth
SIDE = 48  # of more than SIDE x SIDE genes, evenly spaced individuals and variables stand for all
LARGEST_ARRAY = 256  # in a state; a larger one is data
MOST_SERIES = 8  # from one array


class Sample(NamedTuple):
    """The end of a generation. Measuring it waits until somebody asks, so that a search pays nothing for that."""

    evaluations: float
    generation: int
    progress: float
    size: int
    genes: Floats
    improvements: dict[str, int]
    states: dict[str, dict[str, Any]]
    memory: dict[str, Floats]  # the columns with a real number for each individual


@dataclass
class Samples:
    """Turns samples into rows of numbers. A result keeps it, so it holds nothing of the engine."""

    schedules: dict[str, Callable[[float], float]]
    point_length: int | None  # an array that ends in an axis so long holds points, not parameters
    waiting: list[Sample] = field(default_factory=list)
    measured: list[TraceRow] = field(default_factory=list)

    def rows(self) -> list[TraceRow]:
        with np.errstate(all="ignore"):
            self.measured += map(self._row, self.waiting)
        self.waiting = []
        return self.measured

    def _row(self, sample: Sample) -> TraceRow:
        row = {
            "evaluations": float(sample.evaluations),
            "generation": sample.generation,
            "population": sample.size,
            "diversity": float(sample.genes.std(axis=0).mean()),
        }
        row |= {f"{operator}.improvements": count for operator, count in sample.improvements.items()}
        row |= {name: schedule(sample.progress) for name, schedule in self.schedules.items()}
        for operator, state in sample.states.items():
            for key, value in state.items():
                row.update(self._series(f"{operator}.{key}", np.asarray(value)))
        row |= {f"population.{key}": float(column.mean()) for key, column in sample.memory.items()}
        return row

    def _series(self, name: str, values: Floats) -> Iterator[tuple[str, float]]:
        """A number as it is, a short list entry by entry, a long one by its mean, and a table by its rows' means."""
        if values.dtype.kind != "f" or not values.size or values.shape[-1:] == (self.point_length,):
            return
        if values.ndim > 1 or values.size > MOST_SERIES:
            values = values.mean(axis=-1)
        if values.ndim == 0:
            yield name, float(values)
        elif values.ndim == 1 and len(values) <= MOST_SERIES:
            yield from ((f"{name}[{index}]", value) for index, value in enumerate(values.tolist()))


class Trace(Observer):
    """Samples the ends of generations, ever more rarely. `states` are the operators', by their place in the recipe."""

    def __init__(
        self, recipe: Recipe, dimension: int, meter: Meter, profiler: Profiler, states: Mapping[str, dict[str, Any]]
    ) -> None:
        self._meter = meter
        self._profiler = profiler
        self._states = states
        self._names: dict[str, str] = {}  # by place
        self._due = 0
        schedules: dict[str, Callable[[float], float]] = {}
        lengths = set()
        names: list[str] = []
        for operator in recipe.operators():
            lengths |= {value for value in vars(operator).values() if type(value) is int}
            if operator.schedules:
                names.append(_numbered(operator.name, names))
                schedules |= {f"{names[-1]}.{key}": schedule.at for key, schedule in operator.schedules.items()}
        # An array as long as a parameter says, such as SHADE's history, is no point even if a point is as long.
        self.samples = Samples(schedules, None if dimension in lengths else dimension)

    def watch(self, place: str, operator: str) -> None:
        if place not in self._names:
            self._names[place] = _numbered(operator, list(self._names.values()))

    def generation_ended(self, population: Population) -> None:
        generation = self._meter.generation
        if generation >= self._due:
            self._due = generation + 1 + self._gap(generation)
            self._sample(population)

    def _gap(self, generation: int) -> int:
        """It grows with the run, since nobody knows where that ends, but only to a share of the budget."""
        gap = generation // SPACING
        if gap > CHEAP_GAP and (progress := self._meter.progress()):
            return min(gap, max(CHEAP_GAP, int(generation / progress * WIDEST_GAP)))
        return gap

    def search_ended(self, population: Population, measure: Callable[[Floats], Population]) -> None:
        if population.genes.size:
            self._sample(population)

    def _sample(self, population: Population) -> None:
        meter = self._meter
        states = {name: _numbers(state) for place, name in self._names.items() if (state := self._states.get(place))}
        progress = meter.progress() if self.samples.schedules else 0
        memory = {key: each for key, each in population.memory.items() if each.ndim == 1 and each.dtype.kind == "f"}
        genes = population.genes
        size, dimension = genes.shape
        if size * dimension > SIDE**2:
            genes = genes[:: math.ceil(size / SIDE), :: math.ceil(dimension / SIDE)].copy()
        improvements = self._profiler.improvements()
        sample = Sample(meter.spent(), meter.generation, progress, size, genes, improvements, states, memory)
        self.samples.waiting.append(sample)

    def snapshot(self) -> dict[str, Any]:
        return {"trace": {"rows": self.samples.rows(), "names": self._names, "due": self._due}}

    def restore(self, snapshot: dict[str, Any]) -> None:
        if saved := snapshot.get("trace"):
            self.samples.measured = saved["rows"]
            self._names = saved["names"]
            self._due = saved["due"]


def _numbers(state: dict[str, Any]) -> dict[str, Any]:
    """The real numbers and small arrays in a state, safe from later changes. Whole numbers only count things."""
    return {
        key: value if isinstance(value, float) else value.copy()
        for key, value in state.items()
        if isinstance(value, float) or (type(value) is np.ndarray and value.size <= LARGEST_ARRAY)
    }


def _numbered(name: str, taken: list[str]) -> str:
    """`mutation`, and the next of its kind `mutation#2`."""
    count = sum(other.partition("#")[0] == name for other in taken)
    return f"{name}#{count + 1}" if count else name
