"""The search space, and how genes in the unit cube stand for its points."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Protocol, Self
from unicodedata import normalize

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from metaopt.core.arrays import Bools, Floats, Ints
from metaopt.core.component import literal
from metaopt.core.errors import InputError, unknown
from metaopt.core.variables import SLACK, Categorical, Integer, Labelled, Permutation, Real, Variable

Values = NDArray[Any]
"""Points of a space: one row each, and one column per variable, fixed ones included.

A column holds a real value, an integer, or the index of a label; a permutation takes one column of indices per
position. The type is integer when the space has no `Real`.
"""

REAL, LOG, ORDERED, CATEGORICAL, KEY, STEPPED, LOG_INTEGER = range(7)
RESOLUTION = 1e-6


class Coding(Protocol):
    """A map from the unit cube to points, and back. A space is one, and so is a problem's prior."""

    def decode(self, genes: Floats) -> Values: ...

    def encode(self, values: Values) -> Floats: ...


class Space:
    """Variables by name. Those in `fixed`, and those with only one value, get no gene, so nothing can change them.

    Attributes:
        variables: Each `Real`, `Integer`, `Ordered`, `Categorical`, `Permutation` or `Fixed`, by name.
        columns: Where each variable lies in a row of values.
        template: A row of values that is right in the fixed columns.
        dimension: The number of genes.
        free: The column of values that each gene decides.
        real, ordered, categorical, discrete: Masks of the genes. Integers and reals with a step are ordered.
        states: The number of equal bins of each discrete gene; 0 for the others.
        permutations: The genes of each permutation. They are random keys, whose sorted order is the permutation.

    >>> Space({"width": Real(5, 50), "ribs": Integer(1, 8), "steel": Fixed("S355")}).dimension
    2
    """

    def __init__(self, variables: Mapping[str, Variable], fixed: Mapping[str, Any] | None = None) -> None:
        if not variables:
            raise InputError("a space needs at least one variable")
        self.variables = dict(variables)
        self.fixed = dict(fixed or {})
        self.columns: dict[str, slice] = {}
        layout: list[tuple[int, float, float]] = []
        for name, variable in self.variables.items():
            start = len(layout)
            layout += _layout(name, variable)
            self.columns[name] = slice(start, len(layout))
        kind, low, high = np.array(layout, dtype=float).T
        for name, value in self.fixed.items():
            numbers = self._numbers(name, value)
            low[self.columns[name]] = high[self.columns[name]] = numbers

        self.free: Ints = np.flatnonzero(low < high)
        self.dimension = len(self.free)
        is_float = np.isin(kind, (REAL, LOG, STEPPED))
        self.template: Values = low.astype(float if is_float.any() else np.intp)
        self._is_box = bool(is_float.all())
        self._low = low[self.free]
        self._high = high[self.free]
        self._sort_genes(kind[self.free])
        self._prepare_reals(kind[self.free])
        label_counts = self.states * self.categorical
        self._first_label = np.cumsum(label_counts) - label_counts
        self._labels: Ints = np.arange(label_counts.sum()) - np.repeat(self._first_label, label_counts)

    def _sort_genes(self, kind: Floats) -> None:
        self.real: Bools = kind <= LOG
        self.ordered: Bools = np.isin(kind, (ORDERED, STEPPED, LOG_INTEGER))
        self.categorical: Bools = kind == CATEGORICAL
        self.discrete: Bools = self.ordered | self.categorical
        self.states: Ints = np.where(self.discrete, self._high - self._low + 1, 0).astype(np.intp)
        self._graded: dict[int, Any] = {  # the variables that work out a bin's value themselves, by gene
            gene: self.variables[self.name_of(gene)] for gene in np.flatnonzero(kind >= STEPPED).tolist()
        }
        for gene, variable in self._graded.items():
            self.states[gene] = variable.states
        blocks = (
            slice(*np.searchsorted(self.free, (columns.start, columns.stop)).tolist())
            for name, columns in self.columns.items()
            if isinstance(self.variables[name], Permutation)
        )
        self.permutations = [block for block in blocks if block.start < block.stop]
        self._all_real = bool(self.real.all())
        self._all_categorical = bool(self.categorical.all())
        self._bins = np.nextafter(self.states, 0)  # just short, so that a gene of 1 falls in the last bin

    def _prepare_reals(self, kind: Floats) -> None:
        log = self._log = np.flatnonzero(kind == LOG)
        self._origin = self._low.copy()
        self._origin[log] = np.log(self._low[log])
        top = self._high.copy()
        top[log] = np.log(self._high[log])
        self._span = top - self._origin
        while (over := self._origin + self._span > top).any():  # rounding must not leave the box
            self._span[over] = np.nextafter(self._span[over], 0)
        # As single numbers where all are equal, since numpy is then twice as fast.
        self._scaling = [np.array(row[0]) if len(set(row)) == 1 else row for row in (self._span, self._origin)]

    def name_of(self, gene: int) -> str:
        """The variable that a gene belongs to."""
        return self._names[int(self.free[gene])]

    @cached_property
    def _names(self) -> list[str]:
        return [name for name, columns in self.columns.items() for _ in range(columns.start, columns.stop)]

    @cached_property
    def combinations(self) -> float:
        """The number of points; infinite if a variable is real, or beyond 1e18."""
        counts = self.states.copy()
        for gene in self._graded:
            if isinstance(variable := self._graded[gene], Integer):
                counts[gene] = variable.high - variable.low + 1
        factors = counts[self.discrete].tolist()
        factors += [size for block in self.permutations for size in range(2, block.stop - block.start + 1)]
        product = math.prod(factors[:60])  # each is at least 2
        return math.inf if self.real.any() or product > 1e18 else product

    @classmethod
    def box(cls, bounds: Iterable[Sequence[float]]) -> Self:
        """Real variables named x0, x1, ..., from (low, high) pairs."""
        try:
            pairs = [(float(low), float(high)) for low, high in bounds]
        except TypeError, ValueError:
            raise InputError("bounds must be (low, high) pairs, one per variable, such as [(-5, 5)] * 10") from None
        return cls({f"x{index}": Real(*pair) for index, pair in enumerate(pairs)})

    def __repr__(self) -> str:
        return f"Space({self.variables}, fixed={self.fixed})"

    def shuffled(self, rng: Generator) -> Self:
        """The same space with the labels of unordered variables dealt to their bins at random."""
        space = copy(self)
        owner = np.repeat(self._first_label, self.states * self.categorical)
        space._labels = self._labels[np.lexsort((rng.random(len(owner)), owner))]
        return space

    def labels(self, gene: int) -> Ints:
        """The state in each bin of a categorical gene."""
        return self._labels[self._first_label[gene] :][: self.states[gene]]

    def bins(self, genes: Floats) -> Ints:
        """The bin of each discrete gene; 0 for the others."""
        return (genes * self._bins).astype(np.intp)

    def decode(self, genes: Floats) -> Values:
        """The points that `genes` stand for."""
        free: Values
        if self._all_real:
            free = self._reals(genes)
        elif self._all_categorical:
            free = self._labels.take(self.bins(genes) + self._first_label)
        else:
            bins = self.bins(genes)
            free = np.where(self.real, self._reals(genes), self._low + bins).astype(self.template.dtype, copy=False)
            free[:, self.categorical] = self._labels[(bins + self._first_label)[:, self.categorical]]
            for gene, variable in self._graded.items():
                free[:, gene] = variable.values_at(bins[:, gene])
            for block in self.permutations:
                free[:, block] = genes[:, block].argsort(axis=1, kind="stable")
        if self.dimension == len(self.template):
            return free
        values = np.tile(self.template, (len(genes), 1))
        values[:, self.free] = free
        return values

    def _reals(self, genes: Floats) -> Floats:
        span, origin = self._scaling
        reals: Floats = genes * span
        reals += origin
        if len(log := self._log):
            reals[:, log] = np.exp(reals[:, log]).clip(self._low[log], self._high[log])
        return reals

    def encode(self, values: Values) -> Floats:
        """Genes that stand for `values`: the middle of a discrete variable's bin."""
        free = values[:, self.free].astype(float, order="C")
        free[:, self._log] = np.log(free[:, self._log])
        if len(self._labels):
            cells = free[:, self.categorical].astype(np.intp) + self._first_label[self.categorical]
            first = np.repeat(self._first_label, self.states * self.categorical)
            free[:, self.categorical] = (np.argsort(self._labels + first) - first)[cells]
        for block in self.permutations:
            free[:, block] = free[:, block].argsort(axis=1)
        width = np.where(self.real, self._span, self._span + 1)
        genes: Floats = (free - self._origin + 0.5 * ~self.real) / width
        for gene, variable in self._graded.items():
            genes[:, gene] = (variable.states_of(free[:, gene]) + 0.5) / variable.states
        return genes.clip(0, 1)

    def perturb(self, genes: Floats, chosen: Bools | Ints, rng: Generator, avoid: Floats | None = None) -> Floats:
        """Change the `chosen` genes: another state for a discrete variable, a step of random scale for a real one.

        `chosen` is a mask, or indices into the flattened genes. A categorical variable also avoids its state in
        `avoid`, where it has a third to go to.
        """
        cells: Any = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        column = cells % self.dimension
        old = genes.take(cells)
        new = rng.random(len(cells))  # as it stands, a new key: the item moves elsewhere in its permutation
        if not self._all_real:
            new = self._other_states(column, old, new, rng, None if avoid is None else avoid.take(cells))
        if not self._all_categorical:
            normal = rng.standard_normal(len(cells))
            stepped = reflect(old + normal * 0.5 * 1e-3 ** rng.random(len(cells)))
            new = np.where(self.real[column], stepped, new)
        changed = genes.copy()
        changed.put(cells, new)
        return changed

    def _other_states(self, column: Ints, old: Floats, uniform: Floats, rng: Generator, avoid: Floats | None) -> Floats:
        """For discrete genes, the middle of another bin, which `uniform` picks; for the others, `uniform` itself."""
        states = np.maximum(self.states[column], 1)
        bins = self._bins[column]
        state = (old * bins).astype(np.intp)
        if avoid is None:
            shift = 1 + (uniform * (states - 1)).astype(np.intp)
        else:
            taken = ((avoid * bins).astype(np.intp) - state) % states
            skip = (taken > 0) & (states > 2)
            shift = 1 + (uniform * (states - 1 - skip)).astype(np.intp)
            shift += skip & (shift >= taken)
        if not self._all_categorical:  # in an ordered variable, near states are likelier than far ones
            step = ((states / 2 + 1) ** uniform).astype(np.intp) * rng.choice((-1, 1), len(old))
            step = np.where((state + step < 0) | (state + step >= states), -step, step)
            shift = np.where(self.ordered[column], step, shift)
        return np.where(bins > 0, ((state + shift) % states + 0.5) / states, uniform)

    @property
    def no_points(self) -> Values:
        """Values with no rows."""
        return self.template[None][:0]

    @cached_property
    def unit_cube(self) -> Space:
        """One real variable per gene: what operators see when they search through a prior."""
        return Space.box([(0, 1)] * self.dimension) if self.dimension else self

    def solution(self, row: Values) -> dict[str, Any]:
        """One row of values by name, as floats, ints, labels and lists of labels."""
        numbers = row.tolist()
        if self._is_box:
            return dict(zip(self.variables, numbers, strict=True))
        return {name: _value(self.variables[name], numbers[at]) for name, at in self.columns.items()}

    def check_resolution(self, row: Values) -> None:
        """Refuse an answer that its bounds are too wide to give to six digits, or near 0 to six decimals."""
        steps = np.spacing(np.abs(self._origin))  # of the sum from which a real value is decoded
        is_coarse = self.real & (steps > RESOLUTION * np.maximum(np.abs(row[self.free]), 1))
        for gene in np.flatnonzero(is_coarse).tolist():
            raise InputError(
                f"the search ended at {self.name_of(gene)} = {row[self.free[gene]]:.9g}, where the bounds "
                f"[{self._low[gene]:g}, {self._high[gene]:g}] allow only steps of {steps[gene]:.1g}; "
                "narrow them around that value"
            )

    def by_name(self, values: Values) -> dict[str, NDArray[Any]]:
        """Rows of values as an array for each variable: of floats, ints or labels, and a matrix for a permutation."""
        return {name: _column(self.variables[name], values[:, at]) for name, at in self.columns.items()}

    def row(self, solution: Mapping[str, Any]) -> Values:
        """The inverse of `solution`. Fixed variables may be left out."""
        row = self.template.copy()
        given = {name: self._numbers(name, value) for name, value in solution.items()}
        for name, columns in self.columns.items():
            is_fixed = name in self.fixed or _has_one_value(self.variables[name])
            if is_fixed and given.get(name, row[columns].tolist()) != row[columns].tolist():
                raise InputError(f'{name} is fixed, so it cannot be "{solution[name]}"', (name,))
            if not is_fixed and name not in given:
                raise InputError(f"no value is given for {name}")
            row[columns] = given.get(name, row[columns])
        return row

    def _numbers(self, name: str, value: Any) -> list[float]:
        """The columns of one variable that has `value`."""
        match self.variables.get(name):
            case None:
                raise unknown("there is no variable", name, self.variables, (name,))
            case Permutation(values) as variable:
                order: list[float] = [_index(name, variable, item) for item in value]
                if sorted(order) != list(range(len(values))):
                    raise InputError(f"{name} must list each of its {len(values)} values once", (name,))
                return order
            case Labelled() as variable:
                return [_index(name, variable, value)]
            case Real() | Integer() as variable:
                return [_number(name, variable, literal(value))]


def reflect(genes: Floats) -> Floats:
    """Fold genes back into the unit cube, as between two mirrors. Those inside stay exactly as they are."""
    folded = genes * 0.5
    np.rint(folded, out=folded)
    folded *= 2
    folded -= genes
    return np.abs(folded, out=folded)


def _layout(name: str, variable: Variable) -> list[tuple[int, float, float]]:
    """The kind, lowest and highest value of each of a variable's columns."""
    match variable:
        case Permutation(values):
            return [(KEY, 0, len(values) - 1)] * len(values)
        case Labelled(values):
            return [(CATEGORICAL if isinstance(variable, Categorical) else ORDERED, 0, len(values) - 1)]
        case Integer(low, high, log):
            return [(LOG_INTEGER if log else ORDERED, low, high)]
        case Real(low, high, log, step):
            return [(STEPPED if step else LOG if log else REAL, low, high)]
    raise InputError(f"{name} must be a Real, Integer, Ordered, Categorical, Permutation or Fixed, not {variable!r}")


def _has_one_value(variable: Variable) -> bool:
    return len(variable.values) == 1 if isinstance(variable, Labelled) else variable.low == variable.high


def _value(variable: Variable, numbers: list[float]) -> Any:
    if isinstance(variable, Labelled):
        labels = [variable.values[int(index)] for index in numbers]
        return labels if isinstance(variable, Permutation) else labels[0]
    return int(numbers[0]) if isinstance(variable, Integer) else numbers[0]


def _column(variable: Variable, numbers: Values) -> NDArray[Any]:
    if not isinstance(variable, Labelled):
        return numbers[:, 0].astype(int if isinstance(variable, Integer) else float)
    is_uniform = len(set(map(type, variable.values))) == 1 and np.isscalar(variable.values[0])
    labels = np.array(variable.values) if is_uniform else np.fromiter(variable.values, object)
    return labels.take((numbers if isinstance(variable, Permutation) else numbers[:, 0]).astype(int))


def _number(name: str, variable: Real | Integer, value: Any) -> float:
    is_whole = isinstance(variable, Integer)
    is_number = isinstance(value, int | float | np.number)
    if not is_number or not variable.low <= value <= variable.high or (is_whole and value % 1):
        what = "a whole number" if is_whole else "a number"
        raise InputError(f'{name} must be {what} from {variable.low} to {variable.high}, not "{value}"', (name,))
    if isinstance(variable, Integer) or not variable.step:
        return float(value)
    nearest: float = variable.values_at(variable.states_of(np.array([value]))).item()
    if abs(nearest - value) > SLACK * variable.step:
        raise InputError(f"{name} goes in steps of {variable.step}, so it can be {nearest} but not {value}", (name,))
    return nearest


def _index(name: str, variable: Labelled, label: Any) -> int:
    if label in variable.values:
        return variable.values.index(label)
    text, *texts = (normalize("NFC", str(each)) for each in (label, *variable.values))  # macOS splits accents off
    if text in texts:
        return texts.index(text)
    raise unknown(f"{name} has no state", label, variable.values, (name,))
