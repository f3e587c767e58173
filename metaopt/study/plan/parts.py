"""The operators of a recipe, by their place in it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from metaopt.core.operator import Composite, Operator

type Place = tuple[tuple[str, int], ...]  # from the recipe down: a parameter that holds operators, and a position in it


def places(whole: Composite) -> Iterator[tuple[Place, Operator]]:
    """Every operator, each before those inside it."""
    for key, group in whole.groups().items():
        for index, operator in enumerate(group):
            here = ((key, index),)
            yield here, operator
            for deeper, inner in places(operator):
                yield (*here, *deeper), inner


def edited[AnyComposite: Composite](whole: AnyComposite, place: Place, replacement: Sequence[Operator]) -> AnyComposite:
    """A copy with any number of operators where the one at `place` was."""
    key, index = place[0]
    deeper = place[1:]
    group = list(whole.groups()[key])
    group[index : index + 1] = [edited(group[index], deeper, replacement)] if deeper else replacement
    return whole.replace(**{key: group})


class Namer:
    """Names operators in turn: `mutation`, and the next of its kind `mutation#2`."""

    def __init__(self) -> None:
        self._seen = Counter[str]()

    def __call__(self, operator: Operator) -> str:
        self._seen[operator.name] += 1
        count = self._seen[operator.name]
        return operator.name if count == 1 else f"{operator.name}#{count}"
