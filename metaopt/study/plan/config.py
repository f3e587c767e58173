"""The config of a study."""

from collections import Counter
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, model_validator

from metaopt.config.loading import Config
from metaopt.core.budget import Budget
from metaopt.core.component import Component
from metaopt.core.errors import InputError, unknown
from metaopt.core.operator import Steps
from metaopt.core.recipe import OptimizerEntry
from metaopt.study.plan.entries import Case, Contender
from metaopt.study.plan.reading import read_cases, read_contenders
from metaopt.study.plan.stored import ALPHA

MOST_RUNS = 1_000_000
# A Latin hypercube as the start tries every choice of a parameter.
TUNER: Any = {"name": "cma-es", "population": 10, "start": "latin-hypercube", "spread": 0.3}

_as_written = PlainSerializer(lambda entries: [entry.dump() for entry in entries])
Cases = Annotated[tuple[Case, ...], PlainValidator(read_cases), _as_written]
Contenders = Annotated[tuple[Contender, ...], PlainValidator(read_contenders), _as_written]


class TuneSettings(Component):
    """How `metaopt tune` searches."""

    only: list[str] | None = Field(None, description="The parameters to tune; left out, all that can be.")
    ranges: dict[str, list[Any]] = Field({}, description="[low, high], or the choices, in place of a parameter's own.")
    alternatives: dict[str, Steps] = Field({}, description="For an operator of the recipe, others to try in its place.")
    held_out: list[str] | None = Field(None, description="Labels of the problems that judge; left out, every second.")
    candidates: int = Field(120, ge=1, le=100_000, description="How many recipes to try.")
    repeats: int = Field(2, ge=1, le=1000, description="Runs of each candidate on each problem.")
    tuner: OptimizerEntry = Field(TUNER, validate_default=True, description="The optimizer that tunes.")
    seed: int = Field(0, ge=0, description="The tuner's seed.")


class StudyConfig(Config):
    """Every optimizer on every problem with every seed."""

    problems: Cases = Field(description="Each may have a `label`, `sweep`, `optimum`, `reference` and `budget`.")
    optimizers: Contenders = Field(description="Names, recipes or YAML files. Each may have a `label` and a `sweep`.")
    budget: Budget = Field(default_factory=Budget, description="For each run; left out, each problem suggests one.")
    seeds: int | list[Annotated[int, Field(ge=0, lt=2**63)]] = Field(30, description="n for 1 to n, or a list.")
    top: int = Field(1, ge=1, le=1000, description="How many of each run's best distinct values to record.")
    tolerance: float = Field(1e-8, ge=0, description="A run this near a known optimum has found it.")
    # Left out of a dump at their defaults, as they are from the stored configs that must compare equal to it.
    control: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        exclude_if=lambda control: control is None,
        description="The label of the optimizer that the others are tested against; left out, the first.",
    )
    alpha: float = Field(
        ALPHA, gt=0, lt=0.5, exclude_if=lambda alpha: alpha == ALPHA, description="The level of the tests."
    )
    tune: TuneSettings | None = Field(None, description="Settings for `metaopt tune`.")

    @property
    def seed_list(self) -> list[int]:
        """The seeds, written out."""
        return self.seeds if isinstance(self.seeds, list) else list(range(1, self.seeds + 1))

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> Self:
        count = len(self.seeds) if isinstance(self.seeds, list) else self.seeds
        runs = count * len(self.problems) * len(self.optimizers)
        if not 1 <= runs <= MOST_RUNS:
            raise InputError(f"a study takes from 1 to {MOST_RUNS:,} runs, not {runs:,}", ("seeds",))
        seed, times = Counter(self.seed_list).most_common(1)[0]
        if times > 1:
            raise InputError(f"the seed {seed} is listed twice", ("seeds",))
        labels = [contender.label for contender in self.optimizers]
        if self.control is not None and self.control not in labels:
            raise unknown("no optimizer has the label", self.control, labels, ("control",))
        for contender in self.optimizers:
            if contender.ablates is not None and contender.ablates not in labels:
                place = ("optimizers", contender.position)
                raise unknown("no optimizer has the label", contender.ablates, labels, place)
        # The stored config holds the recipes of other files in place, so it needs their plugins.
        self.plugins.extend(set((info.context or {}).get("plugins", ())) - set(self.plugins))
        return self
