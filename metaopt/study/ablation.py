"""Ablation: a study of a recipe against itself without each of its parts."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from metaopt.config.loading import ConfigSource
from metaopt.core import catalog
from metaopt.core.errors import InputError
from metaopt.core.operator import Operator
from metaopt.core.recipe import Recipe
from metaopt.storage.folder import Folder
from metaopt.study.analysis.comparison import Comparison
from metaopt.study.comparing import Study
from metaopt.study.plan.entries import Contender
from metaopt.study.plan.parts import Namer, Place, edited, places


def ablate(
    study: ConfigSource, out: str | Path | None = None, *, workers: int | None = None, cluster: str | None = None
) -> Comparison:
    """Set each of a study's recipes against itself without one part: an operator, a switch, a weight or the prior.

    Args:
        study: The path of a YAML file, or a dict, as `compare` takes it.
        out: A folder for the runs, the tables and report.html; without it, nothing is written.
        workers: The number of local processes; without it, the runs happen in this one.
        cluster: The address of a Dask scheduler, in place of `workers`.

    Returns:
        A comparison whose `pairs` have a row per problem and part. `lead` is what the recipe loses without the part.

    Example:
        >>> parts = ablate({"problems": ["sphere"], "optimizers": ["pso"], "budget": {"evaluations": 2000}})
        >>> parts.pairs["second"].tolist()
        ['without swarm', 'without swarm.inertia', 'without swarm.cognitive', 'without swarm.social']
    """
    return ablation_of(Study.read(study)).execute(None if out is None else Folder(out), workers, cluster)


def ablation_of(study: Study) -> Study:
    """The study in which each optimizer meets its variants."""
    grid = study.grid
    contenders = []
    for column, whole in enumerate(grid.config.optimizers):
        if whole.ablates:
            raise InputError("this study is an ablation already; repeat it with `metaopt compare`")
        contenders.append(whole)
        prefix = f"{whole.label} " if len(grid.config.optimizers) > 1 else ""
        for part, recipe in variants(grid.sole_recipe(column), grid.has_prior):
            variant = recipe.replace(name="variant", about="")
            label = f"{prefix}without {part}"
            contenders.append(Contender(label=label, optimizer=variant, ablates=whole.label, position=whole.position))
    return Study(replace(study.loaded, config=grid.config.replace(optimizers=contenders)))


def variants(recipe: Recipe, has_prior: bool) -> Iterator[tuple[str, Recipe]]:
    """The name of each part, with the recipe that lacks it."""
    name_of = Namer()
    for place, operator in places(recipe):
        name = name_of(operator)
        yield name, _without(recipe, place, operator)
        for key, off in _off_values(operator):
            try:
                yield f"{name}.{key}", edited(recipe, place, [operator.replace(**{key: off})])
            except ValueError:
                continue  # its bounds or the other parameters forbid that
    if recipe.prior and has_prior:
        yield "the prior", recipe.replace(prior=False)


def _without(recipe: Recipe, place: Place, operator: Operator) -> Recipe:
    """A wrapper leaves its steps behind."""
    steps = [inner for group in operator.groups().values() for inner in group]
    try:
        return edited(recipe, place, steps)
    except ValueError:  # its holder counts its steps, so one stays that only runs these
        return edited(recipe, place, [catalog.load("operator", "sequence")(steps=steps)])


def _off_values(operator: Operator) -> Iterator[tuple[str, bool | float]]:
    """False for each switch that is on, and 0 for each real number or schedule that is not 0."""
    for name, field in type(operator).model_fields.items():
        value = operator.schedules.get(name, getattr(operator, name))
        if value is True:
            yield field.alias or name, False
        elif value and operator.numeric_fields().get(name) is float:
            yield field.alias or name, 0.0
