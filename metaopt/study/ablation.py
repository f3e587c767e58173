"""Ablation: a study of a recipe against itself without each of its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from metaopt.config import registry
from metaopt.config.loading import ConfigSource
from metaopt.core.errors import InputError
from metaopt.core.operator import Operator
from metaopt.core.recipe import Recipe
from metaopt.storage.folder import Folder
from metaopt.study.comparing import Study
from metaopt.study.plan.entries import Contender
from metaopt.study.plan.parts import Namer, Place, edited, places, sole_recipe

if TYPE_CHECKING:
    from metaopt.study.analysis.comparison import Comparison


def variants(recipe: Recipe, has_prior: bool) -> Iterator[tuple[str, Recipe]]:
    """The recipe without each operator, and with each switch turned off. A wrapper leaves its steps behind."""
    name_of = Namer()
    for place, operator in places(recipe):
        name = name_of(operator)
        yield name, _replaced(recipe, place, [inner for group in operator.groups().values() for inner in group])
        for key, value in operator.parameters().items():
            if value is True:
                try:
                    yield f"{name}.{key}", edited(recipe, place, [operator.replace(**{key: False})])
                except ValueError:
                    continue  # its other parameters need it
    if recipe.prior and has_prior:
        yield "the prior", recipe.replace(prior=False)


def _replaced(recipe: Recipe, place: Place, steps: Sequence[Operator]) -> Recipe:
    try:
        return edited(recipe, place, steps)
    except ValueError:  # its holder counts its steps, so one stays that only runs these
        return edited(recipe, place, [registry.load("operator", "sequence")(steps=steps)])


def ablation_of(study: Study) -> Study:
    """The study in which each optimizer meets its variants."""
    grid, contenders = study.grid, []
    for column, whole in enumerate(grid.config.optimizers):
        if whole.ablates:
            raise InputError("this study is an ablation already; repeat it with `metaopt compare`")
        contenders.append(whole)
        for part, recipe in variants(sole_recipe(grid, column), grid.has_prior):
            label = f"{whole.label} " * (len(grid.config.optimizers) > 1) + f"without {part}"
            variant = recipe.replace(name="variant", about="")
            contenders.append(Contender(label=label, optimizer=variant, ablates=whole.label, position=whole.position))
    return Study(replace(study.loaded, config=grid.config.replace(optimizers=contenders)))


def ablate(
    study: ConfigSource, out: str | Path | None = None, *, workers: int | None = None, cluster: str | None = None
) -> Comparison:
    """Like `compare`, for each of the study's recipes against itself without each part; see the result's `pairs`."""
    return ablation_of(Study.read(study)).execute(None if out is None else Folder(out), workers, cluster)
