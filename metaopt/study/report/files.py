"""The files of a report: their names, their way to disk, and tables as CSV."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from metaopt.core.errors import InputError
from metaopt.storage.files import csv_text, write_atomically

if TYPE_CHECKING:
    import pandas as pd

type File = tuple[str, str | bytes]  # its path in the folder, and its content
type Files = Iterator[File]


def slug(label: str) -> str:
    """A label as part of a file name."""
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))[:50] or "unnamed"


def frame_csv(frame: pd.DataFrame) -> str:
    """A table with empty cells where values are missing."""
    cells = frame.astype(object).where(frame.notna(), None)
    return csv_text(frame.columns, cells.itertuples(index=False))


def write_files(folder: Path, files: Iterable[File]) -> None:
    """Write each file whole, with the folders that it needs."""
    try:
        for name, content in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / name, content)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}") from None
