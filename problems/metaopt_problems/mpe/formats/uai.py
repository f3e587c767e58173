"""The formats of the UAI inference competitions: models, evidence and results."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np

from metaopt import Floats
from metaopt.factors import spans
from metaopt_problems.mpe.formats.builder import MAX_CELLS, MAX_STATES, MOST_QUOTED, first_bad_weight
from metaopt_problems.mpe.network import Fault, Network, depths_of

COMMENT = re.compile(r"#[^\n]*")


class _Words:
    """A file of numbers between any white space."""

    def __init__(self, text: str) -> None:
        self.text = COMMENT.sub("", text)
        self.words = self.text.split()
        self.position = 0

    def fault(self, message: str, position: int | None = None) -> Fault:
        """An error on the line of a word: by default, the last one read."""
        index = self.position - 1 if position is None else position
        word = next(islice(re.finditer(r"\S+", self.text), max(index, 0), None), None)
        offset = word.start() if word else len(self.text.rstrip())
        return Fault(message, self.text.count("\n", 0, offset) + 1)

    def skip(self, count: int, what: str) -> int:
        """Pass over words without allocating for them, and return where they begin."""
        if count > len(self.words) - self.position:
            raise self.fault(f"the file ends inside {what}; is it cut short?", len(self.words))
        self.position += count
        return self.position - count

    def integer(self, what: str, low: int, high: int) -> int:
        """The next word, which must be a whole number from `low` to `high`."""
        word = self.words[self.skip(1, what)]
        if not (word.isdecimal() and len(word) < 20 and low <= int(word) <= high):
            allowed = f"{low:,}" if low == high else f"a whole number from {low:,} to {high:,}"
            raise self.fault(f'{what} must be {allowed}, not "{word[:MOST_QUOTED]}"')
        return int(word)


def read_uai(text: str) -> Network:
    """The network in the text of a UAI file. Tables are used as given, also where rows do not sum to 1."""
    words = _Words(text)
    kind = words.words[words.skip(1, "the header")].upper()
    if kind not in ("BAYES", "MARKOV"):
        raise words.fault(f'a UAI file begins with BAYES or MARKOV, not "{kind[:MOST_QUOTED]}"')
    count = words.integer("the number of variables", 1, MAX_STATES)
    sizes = [words.integer("a variable's number of states", 1, MAX_STATES) for _ in range(count)]
    if sum(sizes) > MAX_STATES:
        raise words.fault(f"the variables have {sum(sizes):,} states, which passes the limit of {MAX_STATES:,}")
    scopes, cells = _scopes(words, sizes)

    firsts = []
    for factor, needed in enumerate(cells):
        words.integer(f"the number of entries in table {factor}", needed, needed)
        firsts.append(words.skip(needed, f"table {factor}"))
    if words.position < len(words.words):
        raise words.fault("there is more after the last table; is the number of tables right?", words.position)

    names = [str(variable) for variable in range(count)]
    depths = None
    order: Iterable[int] = range(len(scopes))
    if kind == "BAYES" and _has_one_table_each(scopes, count):
        order = sorted(order, key=lambda factor: scopes[factor][-1])
        scopes = [scopes[factor] for factor in order]
        depths = depths_of(names, scopes, [None] * count)
    positions = spans(np.array(firsts, np.int64)[list(order)], np.array(cells, np.int64)[list(order)])
    weights = _floats(words)[positions - 1]
    if bad := first_bad_weight(weights):
        cell, cause = bad
        position = int(positions[cell])
        table = np.searchsorted(firsts, position, side="right") - 1
        raise words.fault(f"table {table} holds {cause}", position)
    labels = {size: tuple(map(str, range(size))) for size in set(sizes)}
    return Network(names, [labels[size] for size in sizes], scopes, weights, depths)


def _has_one_table_each(scopes: list[list[int]], count: int) -> bool:
    """Whether each variable is the child in exactly one table, as in a Bayesian network."""
    return all(scopes) and sorted(scope[-1] for scope in scopes) == list(range(count))


def _scopes(words: _Words, sizes: list[int]) -> tuple[list[list[int]], list[int]]:
    """The variables of each table, and its number of cells."""
    scopes = []
    cells = []
    total = 0
    for factor in range(words.integer("the number of tables", 0, MAX_CELLS)):
        arity = words.integer("the length of a scope", 0, len(sizes))
        scope = [words.integer("a variable in a scope", 0, len(sizes) - 1) for _ in range(arity)]
        if len(set(scope)) < arity:
            raise words.fault(f"the scope of table {factor} has a variable twice")
        needed = 1
        for variable in scope:
            needed *= sizes[variable]
            if total + needed > MAX_CELLS:
                raise words.fault(f"with table {factor}, the network passes the limit of {MAX_CELLS:,} cells")
        total += needed
        scopes.append(scope)
        cells.append(needed)
    return scopes, cells


def _floats(words: _Words) -> Floats:
    """Every word after the first as a number."""
    remaining = islice(words.words, 1, None)
    try:
        return np.fromiter(map(float, remaining), np.float64, len(words.words) - 1)
    except ValueError:
        position = len(words.words) - 1 - sum(1 for _ in remaining)
        raise words.fault(f'"{words.words[position][:MOST_QUOTED]}" is not a number', position) from None


def read_evid(text: str, network: Network) -> list[dict[int, int]]:
    """The samples of an evidence file: `n variable state ...`, with or without a count of samples before them."""
    words = _Words(text)
    if not words.words:
        return [{}]
    count = words.integer("the number of observed variables or of samples", 0, MAX_CELLS)
    if len(words.words) != 1 + 2 * count:
        return _samples(words, network, count)

    # The numbers would fit one sample, but they may fit several too. The lines tell: those of pairs have even lengths.
    lengths = [len(line.split()) for line in words.text.splitlines() if line.strip()]
    if lengths[0] == 1 and any(length % 2 for length in lengths[1:]):
        if max(lengths) > 1:
            return _samples(words, network, count)
        if _are_samples(words, network, count):
            raise Fault(f"this could be {count} samples or one with {count} observations; put each sample on one line")
    words.position = 0
    return _samples(words, network, 1)


def _are_samples(words: _Words, network: Network, count: int) -> bool:
    try:
        _samples(words, network, count)
    except Fault:
        return False
    return True


def _samples(words: _Words, network: Network, count: int) -> list[dict[int, int]]:
    """The rest of an evidence file, as `count` samples."""
    samples = []
    for _ in range(count):
        sample: dict[int, int] = {}
        for _ in range(words.integer("the number of observed variables", 0, len(network.names))):
            variable = words.integer("an observed variable", 0, len(network.names) - 1)
            state = words.integer(f"the state of variable {variable}", 0, len(network.states[variable]) - 1)
            if sample.setdefault(variable, state) != state:
                raise words.fault(f"variable {variable} is observed in two states")
        samples.append(sample)
    if words.position < len(words.words):
        raise words.fault("there are more numbers than the counts promise", words.position)
    return samples


def read_query(text: str, network: Network) -> list[int]:
    """The variables of a query file: `n variable ...`."""
    words = _Words(text)
    count = words.integer("the number of query variables", 1, len(network.names))
    query = [words.integer("a query variable", 0, len(network.names) - 1) for _ in range(count)]
    if words.position < len(words.words):
        raise words.fault("there are more numbers than the count promises", words.position)
    if len(set(query)) < count:
        raise Fault("a variable is in the query twice")
    return query


def result_file(answers: Iterable[Sequence[int]], query: Sequence[int] | None) -> dict[str, str]:
    """The competitions' result file, by its name. Each sample has a line with a count and the states of its answer.

    For marginal MAP, each state follows its variable.
    """
    task = "MPE" if query is None else "MMAP"
    lines = [task]
    for states in answers:
        numbers = states if query is None else chain.from_iterable(zip(query, states, strict=False))
        lines.append(" ".join(map(str, [len(states), *numbers])))
    return {f"result.{task}": "\n".join(lines) + "\n"}
