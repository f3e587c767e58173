"""Reading and writing files safely."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from metaopt.core.component import NUMBER
from metaopt.core.errors import InputError

# Among all code pages, detection guesses wrong on short texts with a few accents.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
FORMULA_SIGNS = ("=", "+", "-", "@")


def read_text(path: Path, most_bytes: int) -> str:
    """A small text file of at most `most_bytes`."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes:,} bytes")
    if (text := decode_text(content)) is None:
        raise InputError(f"{path} is not a text file; save it as UTF-8")
    return text


def decode_text(content: bytes, encoding: str | None = None) -> str | None:
    """Unicode or Windows-1252 text, unless another `encoding` is named; None if it is no text."""
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\N{BYTE ORDER MARK}")
        except UnicodeError:
            return None
        except LookupError:
            raise InputError(f'there is no encoding "{encoding}"; write one such as utf-8, cp1251 or gbk') from None

    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=1)
    # The likeliest comes first, but for a lone Greek letter that is Windows-1252, and UTF-8 is never valid by chance.
    match = min(matches, key=lambda each: each.encoding != "utf_8" or b"\0" in content, default=None)
    return None if match is None else str(match)


def write_atomically(path: Path, content: str | bytes) -> None:
    """After a crash at any moment, `path` holds either all of `content` or what it held before."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` once it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def csv_text(header: Sequence[str] | None, rows: Iterable[Iterable[Any]]) -> str:
    """A CSV table in which text that a spreadsheet would run as a formula is marked as text."""
    table = io.StringIO()
    lines = rows if header is None else (header, *rows)
    csv.writer(table, lineterminator="\n").writerows(map(_inert, line) for line in lines)
    return table.getvalue()


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str) or cell in ("+", "=", "-"):  # a sign alone is no formula
        return cell
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_SIGNS) and not NUMBER.fullmatch(cell.strip()) else cell
