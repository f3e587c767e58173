"""Reading the TSP and ATSP files of TSPLIB 95."""

import gzip
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from metaopt import Budget, Floats, InputError, Problem, decode_text, unknown
from metaopt_problems.tsp.metrics import TSPLIB_METRICS, on_unit_sphere
from metaopt_problems.tsp.tours import MOST_CITIES, MatrixTour, MetricTour

MOST_EXPLICIT_CITIES = 3000
MOST_BYTES = 100_000_000  # after unzipping
USUAL_LOOKUPS = 2 * 10**8  # a few seconds' work

KEYWORD_LINE = re.compile(r"^[ \t]*([A-Za-z][A-Za-z_]*)[ \t]*:?(.*)", re.MULTILINE)
KEYWORDS = (
    "NAME", "TYPE", "COMMENT", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE",
    "DISPLAY_DATA_TYPE", "NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "TOUR_SECTION",
)  # fmt: skip

# The cells that each format lists, row by row, and their distance from the diagonal.
# Column by column, a triangle of a symmetric matrix reads as the opposite one does row by row.
TRIANGLES = {
    "UPPER_ROW": (np.triu_indices, 1),
    "LOWER_COL": (np.triu_indices, 1),
    "LOWER_ROW": (np.tril_indices, -1),
    "UPPER_COL": (np.tril_indices, -1),
    "UPPER_DIAG_ROW": (np.triu_indices, 0),
    "LOWER_DIAG_COL": (np.triu_indices, 0),
    "LOWER_DIAG_ROW": (np.tril_indices, 0),
    "UPPER_DIAG_COL": (np.tril_indices, 0),
}


def is_tsplib(path: Path) -> bool:
    """Whether the file is named like a TSPLIB file, or begins like one."""
    if path.name.lower().removesuffix(".gz").endswith((".tsp", ".atsp")):
        return True
    with path.open("rb") as file:
        return b"EDGE_WEIGHT_TYPE" in file.read(4096)


def read_tsplib(path: Path) -> Problem:
    """The tour problem in a TSPLIB file, which may be gzipped. Its cities are named by their numbers."""
    document = Document.read(path)
    document.choice("TYPE", ["TSP", "ATSP"], default="TSP")
    document.refuse_unknown_keywords()
    weight_type = document.choice("EDGE_WEIGHT_TYPE", [*TSPLIB_METRICS, "EXPLICIT"])
    problem = _matrix_tour(document) if weight_type == "EXPLICIT" else _metric_tour(document, weight_type)
    count = len(problem.space.template)
    problem.suggested_budget = Budget(evaluations=min(1000 * count, USUAL_LOOKUPS // count))
    return problem


@dataclass
class Entry:
    """A keyword's line number, and the text from there to the next keyword."""

    line: int
    text: str


@dataclass
class Document:
    """A file cut at its keywords."""

    path: Path
    entries: dict[str, Entry] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Document:
        text = "\n".join(_text_of(path).splitlines())
        document = cls(path)
        matches = list(KEYWORD_LINE.finditer(text))
        ends = [*(match.start() for match in matches[1:]), len(text)]
        line = text.count("\n", 0, matches[0].start()) + 1 if matches else 1
        for match, end in zip(matches, ends, strict=False):
            keyword = match[1].upper()
            if keyword == "EOF":
                break
            if keyword in document.entries and keyword in KEYWORDS and keyword != "COMMENT":
                raise InputError(f"{path}:{line}: {keyword} is given twice")
            document.entries.setdefault(keyword, Entry(line, text[match.start(2) : end]))
            line += text.count("\n", match.start(), end)
        return document

    def entry(self, keyword: str) -> Entry:
        if keyword not in self.entries:
            raise InputError(f"{self.path}: a TSPLIB file needs {keyword}, and this one has none")
        return self.entries[keyword]

    def place(self, keyword: str) -> str:
        return f"{self.path}:{self.entry(keyword).line}"

    def refuse_unknown_keywords(self) -> None:
        for keyword in self.entries:
            if keyword in ("FIXED_EDGES_SECTION", "EDGE_DATA_SECTION"):
                raise InputError(f"{self.place(keyword)}: {keyword} is not supported, since any order must be a tour")
            if keyword not in KEYWORDS:
                raise unknown(f"{self.place(keyword)}: a tour has no keyword", keyword, KEYWORDS)

    def choice(self, keyword: str, options: list[str], default: str | None = None) -> str:
        """The first word after the keyword; published files put remarks behind it."""
        if default and keyword not in self.entries:
            return default
        word = next(iter(self.entry(keyword).text.upper().split()), "")
        if word not in options:
            raise InputError(f'{self.place(keyword)}: {keyword} is "{word}", not one of {", ".join(options)}')
        return word

    def dimension(self, most: int) -> int:
        text = self.entry("DIMENSION").text.strip()
        if not re.fullmatch(r"\d{1,18}", text) or not 1 <= int(text) <= most:
            raise InputError(f'{self.place("DIMENSION")}: DIMENSION must be from 1 to {most:,}, not "{text[:20]}"')
        return int(text)

    def numbers(self, section: str, count: int) -> Floats:
        """The `count` numbers of a section, wherever its lines end."""
        entry = self.entry(section)
        lines = [np.empty(0)]
        for number, line in enumerate(entry.text.split("\n"), entry.line):
            try:
                lines.append(np.array(line.split(), float))
            except ValueError as error:
                raise InputError(f"{self.path}:{number}: {error}; write plain numbers, such as 1.5") from None
            if not np.isfinite(lines[-1]).all():
                raise InputError(f"{self.path}:{number}: every number must be finite")
        numbers = np.concatenate(lines)
        if len(numbers) != count:
            fault = f"{section} has {len(numbers):,} numbers, but the DIMENSION and the format ask for {count:,}"
            raise InputError(f"{self.place(section)}: {fault}")
        return numbers


def _text_of(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be unzipped: {error}") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is too large: a TSPLIB file may hold {MOST_BYTES // 10**6} MB")
    text = decode_text(content)
    if text is None:
        raise InputError(f"{path} is not a text file")
    return text


def _metric_tour(document: Document, weight_type: str) -> MetricTour:
    count = document.dimension(MOST_CITIES)
    axes = 3 if weight_type.endswith("3D") else 2
    rows = document.numbers("NODE_COORD_SECTION", count * (1 + axes)).reshape(count, 1 + axes)
    numbers, places = rows[:, 0], rows[:, 1:]
    if (numbers % 1).any() or len(np.unique(numbers)) < count:
        fault = f"each line must hold a city's own whole number, and then {axes} coordinates"
        raise InputError(f"{document.place('NODE_COORD_SECTION')}: {fault}")
    places = on_unit_sphere(places) if weight_type == "GEO" else np.pad(places, [(0, 0), (0, 3 - axes)])
    return MetricTour([f"{number:.0f}" for number in numbers], places, TSPLIB_METRICS[weight_type])


def _matrix_tour(document: Document) -> MatrixTour:
    count = document.dimension(MOST_EXPLICIT_CITIES)
    layout = document.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *TRIANGLES])
    if layout == "FULL_MATRIX":
        matrix = document.numbers("EDGE_WEIGHT_SECTION", count**2).reshape(count, count)
    else:
        triangle, offset = TRIANGLES[layout]
        rows, columns = triangle(count, offset)
        matrix = np.zeros((count, count))
        matrix[rows, columns] = matrix[columns, rows] = document.numbers("EDGE_WEIGHT_SECTION", len(rows))
    np.fill_diagonal(matrix, 0)  # ATSP files put a huge number there
    return MatrixTour([str(city + 1) for city in range(count)], matrix)
