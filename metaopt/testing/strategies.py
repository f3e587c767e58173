"""Hypothesis strategies for spaces, populations, networks and problems."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from metaopt.core.arrays import Floats
from metaopt.core.population import Population
from metaopt.core.problem import Problem, read_problem
from metaopt.core.space import Space, Values
from metaopt.core.variables import Categorical, Fixed, Integer, Ordered, Permutation, Real, Variable

seeds = st.integers(0, 2**32 - 1)
_labels = st.sampled_from([2, 3, 5, 1]).map(lambda count: tuple("abcde"[:count]))
_reals = st.builds(
    lambda low, width: Real(low, low + width), st.sampled_from([0, -5, 900]), st.sampled_from([1, 0.3, 200])
)
_variables: st.SearchStrategy[Variable] = st.one_of(
    _reals,
    _labels.map(Categorical),
    st.builds(lambda low, width: Integer(low, low + width), st.integers(-3, 3), st.sampled_from([1, 6, 1000, 0])),
    _labels.map(Permutation),
    _labels.map(Ordered),
    st.sampled_from([Real(1e-3, 10, log=True), Real(2, 2), Fixed("constant")]),
)


@st.composite
def spaces(draw: st.DrawFn, most: int = 6) -> Space:
    """Boxes, and mixtures of every kind of variable, some of them fixed."""
    chosen = draw(st.lists(draw(st.sampled_from([_variables, _reals, _variables])), min_size=1, max_size=most))
    variables = {f"v{index}": variable for index, variable in enumerate(chosen)}
    free = Space(variables)
    point = free.solution(free.decode(np.random.default_rng(draw(seeds)).random((1, free.dimension)))[0])
    return Space(variables, {name: point[name] for name in draw(st.lists(st.sampled_from(list(point)), max_size=1))})


@st.composite
def populations(draw: st.DrawFn, space: Space | None = None, most: int = 12) -> Population:
    """Evaluated populations with ties, infeasible individuals, and genes on the walls."""
    space, count, rng = space or draw(spaces()), draw(st.integers(1, most)), np.random.default_rng(draw(seeds))
    genes = rng.uniform(-0.1, 1.1, (count, space.dimension)).clip(0, 1)
    genes.setflags(write=False)
    violation = rng.choice(np.array([0.0, 0.0, 0.0, 1.0, 2.0]), count)
    return Population(genes, rng.normal(size=count).round(1), violation, np.zeros(count, bool), {})


@dataclass
class RandomNetwork:
    """A small network as plain data. In a directed one, table i ends in variable i, and its rows sum to 1."""

    sizes: list[int]
    scopes: list[list[int]]
    tables: list[Floats]
    evidence: dict[int, int]
    directed: bool

    def problem(self) -> Problem:
        """The `mpe` problem of this network, whose variables and states are named "0", "1", ..."""
        rows: list[Any] = [["BAYES" if self.directed else "MARKOV"], [len(self.sizes)], self.sizes, [len(self.scopes)]]
        rows += [[len(scope), *scope] for scope in self.scopes]
        rows += [[table.size, *table.ravel().tolist()] for table in self.tables]
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "network.uai")).write_text("\n".join(" ".join(map(str, row)) for row in rows) + "\n")
            spec = read_problem({"name": "mpe", "network": file, "evidence": self.evidence})
            return spec.build(np.random.default_rng(0))


@st.composite
def networks(draw: st.DrawFn, directed: bool | None = None) -> RandomNetwork:
    """Bayesian and Markov networks with zeros, ties and one-state variables, and evidence that may be impossible."""
    sizes = draw(st.lists(st.sampled_from([2, 3, 1, 2]), min_size=1, max_size=7))
    rng = np.random.default_rng(draw(seeds))
    levels = draw(st.sampled_from([[0, 1, 1, 2], [0, 0, 1], [1, 2], [0, 0.01, 0.3, 0.7, 1.1, 5, 40]]))
    directed = draw(st.booleans()) if directed is None else directed
    if directed:
        order = rng.permutation(len(sizes)).tolist()
        families = ([*rng.permutation(order[:at])[: rng.integers(4)].tolist(), child] for at, child in enumerate(order))
        scopes = sorted(families, key=lambda scope: scope[-1])
    else:
        scopes = [rng.permutation(len(sizes))[: rng.integers(4)].tolist() for _ in range(draw(st.integers(0, 12)))]
    tables = [np.asarray(rng.choice(np.array(levels, float), [sizes[at] for at in scope])) for scope in scopes]
    if directed:
        tables = [table + (table.sum(axis=-1, keepdims=True) == 0) for table in tables]
        tables = [table / table.sum(axis=-1, keepdims=True) for table in tables]
    observed = draw(st.sets(st.integers(0, len(sizes) - 1), max_size=3))
    return RandomNetwork(sizes, scopes, tables, {at: int(rng.integers(sizes[at])) for at in sorted(observed)}, directed)


Terrain = Literal["smooth", "constrained", "flat", "failing", "two objectives"]


@dataclass
class Landscape(Problem):
    """An objective on any space: a bowl, with a constraint, plateaus, a region of NaN or a second objective."""

    space: Space
    terrain: Terrain = "smooth"
    sign: float = field(default=1.0, repr=False)  # -1 negates the values, and maximises them

    def __post_init__(self) -> None:
        direction: Any = "minimize" if self.sign > 0 else "maximize"
        self.direction = (direction, direction) if self.terrain == "two objectives" else direction
        self.constrained = self.terrain == "constrained"
        corners = self.space.decode(np.outer([0.0, 1.0], np.ones(self.space.dimension)))
        self._size = np.abs(corners).max(axis=0) + (corners == 0).all(axis=0)

    def evaluate(self, values: Values) -> Floats | tuple[Floats, Floats]:
        x, phase = values / self._size, np.sin(1.0 + np.arange(values.shape[1]))
        bowl: Floats = ((x - phase) ** 2).sum(axis=1)
        slope = (x * phase).sum(axis=1)
        match self.terrain:
            case "constrained":
                return self.sign * bowl, np.maximum(slope * 3 % 1 - 0.5, 0)
            case "flat":
                return self.sign * bowl.round()
            case "failing":
                return self.sign * np.where(slope * 3 % 1 > 0.6, np.nan, bowl)
            case "two objectives":
                return np.asarray(self.sign * np.column_stack([bowl, slope]))
        return self.sign * bowl


def problems() -> st.SearchStrategy[Landscape | RandomNetwork]:
    """Landscapes on random spaces, and random networks with evidence."""
    terrains = st.sampled_from(["smooth", "constrained", "flat", "failing", "two objectives"])
    return st.one_of(st.builds(Landscape, spaces(), terrains), networks())
