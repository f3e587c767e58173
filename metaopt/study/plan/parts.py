"""The operators of a recipe, by their place in it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from metaopt.core.errors import InputError
from metaopt.core.operator import Composite, Operator
from metaopt.core.recipe import Recipe
from metaopt.study.plan.grid import Grid

Place = tuple[tuple[str, int], ...]  # from the recipe down: a parameter that holds operators, and a position in it
AnyComposite = TypeVar("AnyComposite", bound=Composite)


def places(whole: Composite) -> Iterator[tuple[Place, Operator]]:
    """Every operator, each before those inside it."""
    for key, group in whole.groups().items():
        for index, operator in enumerate(group):
            yield ((key, index),), operator
            yield from ((((key, index), *place), inner) for place, inner in places(operator))


def edited[AnyComposite: Composite](whole: AnyComposite, place: Place, replacement: Sequence[Operator]) -> AnyComposite:
    """A copy with any number of operators where the one at `place` was."""
    (key, index), deeper = place[0], place[1:]
    group = list(whole.groups()[key])
    group[index : index + 1] = [edited(group[index], deeper, replacement)] if deeper else replacement
    return whole.replace(**{key: group})


class Namer:
    """Names operators in turn: `mutation`, and the next of its kind `mutation#2`."""

    def __init__(self) -> None:
        self._seen = Counter[str]()

    def __call__(self, operator: Operator) -> str:
        self._seen[operator.name] += 1
        return operator.name + (f"#{self._seen[operator.name]}" if self._seen[operator.name] > 1 else "")


def sole_recipe(grid: Grid, column: int) -> Recipe:
    """The recipe that one of a study's optimizers stands for on all its problems."""
    first, *others = (recipes[column] for recipes in grid.recipes)
    if any(other.dump() != first.dump() for other in others):
        label = grid.config.optimizers[column].label
        raise InputError(f"{label} picks different recipes for these problems; name one, or list fewer problems")
    return first
