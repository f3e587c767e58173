"""What the formats with braces share: comments, quoted names, and blocks of the form `head { body }`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from metaopt_problems.mpe.formats.builder import MOST_QUOTED
from metaopt_problems.mpe.network import Fault

MARK = "\0"
QUOTED = r'"(?:[^"\\]|\\.)*+(?:"|(?P<unclosed>))'  # one that failed would be tried again from each later mark
C_COMMENT = r"//(?<!://)[^\n]*|/\*.*?(?:\*/|\Z)"  # but no URL
BOUND = r"[-+]?+(?:[0-9.]++(?:[eE][-+]?[0-9]++)?+|[iI]nf)"
AGRUM_INTERVAL = rf"\({BOUND};{BOUND}[\[\])]|\[{BOUND};{BOUND}[\[\])]"  # as in [0;10[
BLOCK = re.compile(r"\s*+(\w++)([^{}]*+)\{((?:[^{}]++|\{[^{}]*+\})*+)\}[\s;*]*+")  # real files have stray marks


class Block(NamedTuple):
    """`keyword head { body }`, and the line on which the body begins."""

    keyword: str
    head: str
    body: str
    line: int


class Source:
    """A file's text without comments, and with a mark and a number for each quoted name. Lines keep their numbers.

    `comment` is the pattern of a comment. `interval` is that of a name which holds punctuation but has no quotes.
    """

    def __init__(self, text: str, comment: str, interval: str | None = None) -> None:
        if MARK in text:
            raise Fault("this is not a text file")
        self._strings: list[str] = []
        pattern = "|".join(filter(None, (QUOTED, comment, interval)))
        self.text = re.sub(pattern, self._set_aside, text, flags=re.DOTALL)

    def _set_aside(self, match: re.Match[str]) -> str:
        if match["unclosed"] is not None:
            line = match.string.count("\n", 0, match.start()) + 1
            raise Fault("a quotation mark is never closed; is the file cut short?", line)
        found = match[0]
        line_ends = "\n" * found.count("\n")
        if found.startswith('"'):
            self._strings.append(found[1:-1].replace('\\"', '"'))
        elif found.startswith(("(", "[")):
            self._strings.append(found)
        else:
            return " " + line_ends
        return f" {MARK}{len(self._strings) - 1} {line_ends}"

    def names(self, text: str, count: int | None = None) -> list[str]:
        """The names in a list. If spaces and commas give other than `count` of them, only commas separate."""
        words = text.replace(",", " ").split()
        if MARK in text:
            return [self._strings[int(word[1:])] if word[0] == MARK else word for word in words]
        if count is not None and len(words) > count and text.count(",") == count - 1:
            return [name.strip() for name in text.split(",")]
        return words

    def blocks(self) -> Iterator[Block]:
        """The outermost blocks, whose bodies may hold one more level of braces."""
        position = 0
        line = 1
        counted_to = 0
        while match := BLOCK.match(self.text, position):
            line += self.text.count("\n", counted_to, match.start(3))
            counted_to = match.start(3)
            position = match.end()
            yield Block(match[1].lower(), match[2], match[3], line)
        if rest := self.text[position:].lstrip():
            line += self.text.count("\n", counted_to, len(self.text) - len(rest))
            raise not_whole(self.names(re.split(r"[\n{]", rest, maxsplit=1)[0]), line)


def not_whole(head: list[str], line: int) -> Fault:
    """The fault of a block that begins with the words `head` and never ends."""
    start = " ".join(head)[:MOST_QUOTED]
    return Fault(f'the block that begins "{start}" is not whole; is the file cut short, or a brace missing?', line)
