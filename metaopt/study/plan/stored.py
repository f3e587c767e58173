"""The plan of a study: all that a report must know besides the runs.

It is plain data in the folder's manifest, so reading it needs no plugin and no data file.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

ALPHA = 0.05  # the level of a study's tests unless it names another, and of every interval


@dataclass
class ProblemPlan:
    """A problem, as a report sees it."""

    label: str
    key: str
    settings: str  # as YAML
    budget: str
    counts_generations: bool
    dimension: int
    signs: list[float]  # for each objective, the factor that turns a value into a cost
    reference: list[float] | None  # for the hypervolume, as the study or the problem states it
    optimum: float | None  # as the study states it; runs record the problem's own
    target: float | None
    paired: bool  # whether the seed changes the problem itself
    sampled_reference: list[float] | None = None  # where none is stated: beyond the values of random points
    precision: float = 0  # by the rules of its suite, a smaller error counts as 0
    true_front: list[list[float]] | None = None  # some of its points, for a figure of two objectives

    @property
    def is_front(self) -> bool:
        """Whether it has several objectives."""
        return len(self.signs) > 1

    @property
    def lacks_reference(self) -> bool:
        """Whether it has hypervolumes, but no point of its own to measure them from."""
        return self.is_front and self.reference is None and self.sampled_reference is None


@dataclass
class OptimizerPlan:
    """An optimizer, as a report sees it."""

    label: str
    key: str
    about: str
    settings: str  # as YAML
    ablates: str | None
    picks: dict[str, list[str]] = field(default_factory=dict)  # the recipes that it chose, with their problems


class Cell(NamedTuple):
    """One run of a study: the positions of its problem and its optimizer, and its seed."""

    problem: int
    optimizer: int
    seed: int


@dataclass
class Plan:
    """Every optimizer on every problem with every seed."""

    problems: list[ProblemPlan]
    optimizers: list[OptimizerPlan]
    seeds: list[int]
    tolerance: float
    control: str | None = None  # a label; None for the first optimizer
    alpha: float = ALPHA

    @classmethod
    def read(cls, data: dict[str, Any]) -> Self:
        """The plan that `dataclasses.asdict` wrote."""
        problems = [ProblemPlan(**problem) for problem in data["problems"]]
        optimizers = [OptimizerPlan(**optimizer) for optimizer in data["optimizers"]]
        return cls(
            problems, optimizers, data["seeds"], data["tolerance"], data.get("control"), data.get("alpha", ALPHA)
        )

    def jobs(self) -> dict[Cell, str]:
        """Each run's key. Seed by seed, so that a machine's changing load falls on all optimizers alike."""
        return {
            Cell(row, column, seed): run_key(problem.key, optimizer.key, seed)
            for seed in self.seeds
            for row, problem in enumerate(self.problems)
            for column, optimizer in enumerate(self.optimizers)
        }


def run_key(problem: str, optimizer: str, seed: int) -> str:
    """The name under which a run is stored, from the keys of its problem and its optimizer."""
    return f"{problem}-{optimizer}-{seed}"
