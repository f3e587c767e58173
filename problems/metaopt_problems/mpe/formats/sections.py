"""The syntax of GeNIe's .dsl and Netica's .dne: nested sections, with statements of the form `key = value;`."""

import re
from dataclasses import dataclass, field

from metaopt_problems.mpe.formats.blocks import C_COMMENT, Source, not_whole
from metaopt_problems.mpe.network import Fault

MOST_NESTED = 100
PIECE = re.compile(r"([^{};]*+)([{};]|\Z)")
PUNCTUATION = str.maketrans("()=", "   ")


@dataclass
class Section:
    """`head { ... }`, with the values of its statements by key, and the sections inside it."""

    source: Source
    head: list[str]
    line: int
    values: dict[str, list[str]] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)

    def words(self, key: str) -> list[str]:
        """The words of a statement, without their brackets and commas; none if there is no such statement."""
        value, *repeats = self.values.get(key, [""])
        if repeats or "=" in value:
            raise Fault(f'"{key}" is given twice or lacks its semicolon', self.line)
        return self.source.names(value.translate(PUNCTUATION))

    def word(self, key: str) -> str:
        """The value of a statement that is one word, in lower case; empty if there is no such statement."""
        return " ".join(self.words(key)).lower()

    def inner(self, keyword: str) -> list[Section]:
        """The sections directly inside this one whose heads begin with `keyword`."""
        return [section for section in self.sections if section.head[:1] == [keyword]]


def read_sections(text: str) -> Section:
    """The one outermost section of a file."""
    source = Source(text, C_COMMENT)
    file = Section(source, [], 1)
    opened = [file]
    line = 1
    for piece in PIECE.finditer(source.text):
        content, end = piece.groups()
        first_line = line + content.removesuffix(content.lstrip()).count("\n")
        line += content.count("\n")
        if end == "{":
            if len(opened) > MOST_NESTED:
                raise Fault(f"the braces pass the limit of {MOST_NESTED} levels", first_line)
            section = Section(source, source.names(content.translate(PUNCTUATION)), first_line)
            opened[-1].sections.append(section)
            opened.append(section)
        elif content.strip():
            key, _, value = content.partition("=")
            opened[-1].values.setdefault(key.strip(), []).append(value)
        if end == "}":
            if len(opened) == 1:
                raise Fault("this brace closes nothing", line)
            opened.pop()
    if len(opened) > 1:
        raise not_whole(opened[-1].head, opened[-1].line)
    if len(file.sections) != 1 or file.values:
        raise Fault("the file must hold one network, and nothing beside it; is it cut short, or a brace missing?")
    return file.sections[0]


def node_name(node: Section) -> str:
    """The name in the head `node NAME`."""
    if len(node.head) != 2:
        raise Fault("a node must have one name, and no class from which it inherits", node.line)
    return node.head[1]
