"""Netica's text format, .dne or .dnet."""

from itertools import pairwise

from metaopt_problems.mpe.formats.builder import Builder, dynamic, numbers, unsupported
from metaopt_problems.mpe.formats.canonical import deterministic
from metaopt_problems.mpe.formats.sections import Section, node_name, read_sections
from metaopt_problems.mpe.network import Fault, Network

CONSTANTS = ("constant", "assume")  # titles, notes and the parameters of equations, which are no variables


def read_dne(text: str) -> Network:
    """The network in the text of a .dne file."""
    nodes = [node for node in read_sections(text).inner("node") if node.word("kind") not in CONSTANTS]
    builder = Builder()
    for node in nodes:
        name = node_name(node)
        if node.word("kind") not in ("nature", ""):
            raise unsupported(name, node.word("kind"), node.line)
        if any(delay.strip("0.") for delay in node.words("delays")) or node.words("persist"):
            raise dynamic(name, node.line)
        builder.variable(name, _states(node), node.line)
    for node in nodes:
        family = builder.family(node_name(node), node.words("parents"), node.line)
        if probabilities := node.words("probs"):
            builder.table(family, numbers(probabilities, family.name, node.line))
        elif node.words("functable"):
            builder.table(family, deterministic(builder, family, _outcomes(node)))
        else:
            raise Fault(f"{family.name} has no table; have Netica turn its equation into one before saving", node.line)
    if observed := [node_name(node) for node in nodes if "evidence" in node.values]:
        builder.notes.append(f"The findings saved in the file, as of {observed[0]}, are not used: only `evidence` is.")
    return builder.network()


def _is_continuous(node: Section) -> bool:
    return node.word("discrete") == "false"


def _states(node: Section) -> list[str]:
    """The states' names or titles, or else their levels, which for a continuous node are the ends of intervals."""
    levels = node.words("levels")
    if _is_continuous(node) and not levels:
        raise unsupported(node_name(node), "continuous", node.line)
    for labels in (node.words("states"), node.words("statetitles")):
        if labels and all(labels):
            return labels
    if _is_continuous(node):
        return [f"{low} to {high}" for low, high in pairwise(levels)]
    return levels or _numbered_states(node)


def _numbered_states(node: Section) -> list[str]:
    """The states of a node that only counts them. Its own table must have room for them."""
    count = node.word("numstates")
    is_plausible = count.isascii() and count.isdecimal() and len(count) < 10 and int(count) <= len(node.words("probs"))
    return [f"#{number}" for number in range(int(count))] if is_plausible else []


def _outcomes(node: Section) -> list[str]:
    """The states in a function table, which gives each by its name, by `#` and its number, or by a value."""
    states = _states(node)
    by_word = {f"#{number}": state for number, state in enumerate(states)} | {state: state for state in states}
    words = node.words("functable")
    levels = numbers(node.words("levels"), node_name(node), node.line)
    if levels:
        values = [word for word in dict.fromkeys(words) if word not in by_word]
        for word, value in zip(values, numbers(values, node_name(node), node.line), strict=True):
            position = _position(value, levels, _is_continuous(node))
            if position is not None and position < len(states):
                by_word[word] = states[position]
    return [by_word.get(word, word) for word in words]


def _position(value: float, levels: list[float], is_continuous: bool) -> int | None:
    """The state that has a value. An interval holds its lower end, and the highest one holds both."""
    if not is_continuous:
        return levels.index(value) if value in levels else None
    highest = max(levels)
    for position, ends in enumerate(pairwise(levels)):
        if min(ends) <= value < max(ends) or value == max(ends) == highest:
            return position
    return None
