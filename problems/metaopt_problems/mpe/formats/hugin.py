"""Hugin's .net format."""

from itertools import pairwise

from metaopt import unknown
from metaopt_problems.mpe.formats.blocks import AGRUM_INTERVAL, Block, Source
from metaopt_problems.mpe.formats.builder import MOST_QUOTED, Builder, numbers, unsupported
from metaopt_problems.mpe.network import Fault, Network

COMMENT = r"%[^\n]*"
BRACKETS = str.maketrans("()|", "   ")
OTHER_KINDS = ("continuous", "decision", "utility", "function", "instance", "temporal")


def read_hugin(text: str) -> Network:
    """The network in the text of a .net file. As in Hugin, each row is divided by its sum, so it may hold counts."""
    source = Source(text, COMMENT, AGRUM_INTERVAL)
    builder = Builder()
    potentials = []
    for block in source.blocks():
        words = [block.keyword, *source.names(block.head.translate(BRACKETS))]
        if block.keyword == "potential":
            potentials.append(block)
        elif words[:-1] in (["node"], ["discrete", "node"]):
            builder.variable(words[-1], _states(source, _attributes(block)), block.line)
        elif kinds := [word for word in words[:-1] if word in OTHER_KINDS]:
            raise unsupported(words[-1], kinds[0], block.line)
        elif block.keyword == "class":
            raise Fault("classes are not supported; save the model from Hugin as a plain network", block.line)
        elif block.keyword != "net":
            found = " ".join(words)[:MOST_QUOTED]
            raise Fault(str(unknown("a Hugin file has no block", found, ["net", "node", "potential"])), block.line)
    for block in potentials:
        _add_potential(source, builder, block)
    return builder.network(rescaled=True)


def _add_potential(source: Source, builder: Builder, block: Block) -> None:
    before, _, after = block.head.partition("|")
    children = source.names(before.translate(BRACKETS))
    if len(children) != 1:
        raise Fault("a potential must have exactly one variable before the bar", block.line)
    child = children[0]
    family = builder.family(child, source.names(after.translate(BRACKETS)), block.line)
    data = _attributes(block).get("data")
    if data is None:
        raise Fault(f"the potential of {child} has no data; have Hugin generate its table before saving", block.line)
    builder.table(family, numbers(source.names(data), child, block.line))


def _states(source: Source, attributes: dict[str, str]) -> list[str]:
    """The labels, or the values where Hugin has left those of a numbered, interval or boolean node empty."""
    labels = source.names(attributes.get("states", ""))
    values = source.names(attributes.get("state_values", ""))
    if any(labels) or not labels:
        return labels
    if len(values) == len(labels) + 1:
        return [f"{low}-{high}" for low, high in pairwise(values)]
    if attributes.get("subtype", "").strip() == "boolean":
        return ["false", "true"]
    return values or [str(index) for index in range(len(labels))]


def _attributes(block: Block) -> dict[str, str]:
    """The `name = value;` statements of a block, with the brackets taken out of the values."""
    attributes = {}
    for statement in block.body.translate(BRACKETS).split(";"):
        name, _, value = statement.partition("=")
        name = name.strip()
        if name in ("states", "data") and ("=" in value or name in attributes):
            raise Fault(f'"{name}" is given twice or lacks its semicolon', block.line)
        attributes[name] = value
    return attributes
