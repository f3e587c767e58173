"""The parameters that every problem with a table shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo

from metaopt import InputError, ProblemSpec, locate
from metaopt_problems.table.columns import Column, Table
from metaopt_problems.table.reader import read_table


def _texts(value: Any) -> Any:
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _codes(value: Any) -> Any:
    return _texts(value.split(", ") if isinstance(value, str) else value)


def _file_or_frame(value: Any, info: ValidationInfo) -> Any:
    return locate(str(value), info) if isinstance(value, str | PathLike) else value


Name = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int) else value)]
Names = Annotated[list[str], BeforeValidator(_texts)]
"""One text or a list of them. Numbers count as text, since they name the columns of a table without a header."""
Codes = Annotated[list[str], BeforeValidator(_codes)]


@contextmanager
def blame(*place: str) -> Iterator[None]:
    """Point an input error that has no place yet at a key of the config."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), error.place or place) from None


class TableFile(ProblemSpec):
    """The keys that say where a problem's table is, and how it is written."""

    data: Annotated[Any, PlainValidator(_file_or_frame)] = Field(
        description="A CSV, TSV, whitespace-separated, xlsx or xls file; from Python also a DataFrame."
    )
    sheet: Name | None = Field(None, description="A workbook's sheet; left out, the first that holds the columns.")
    header: bool | None = Field(None, description="false if there are no column names; the columns are then 1, 2, ...")
    missing: Codes = Field([], description="Codes that stand for a missing value, such as -200 or n/a.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where the table leaves it open.")
    encoding: str | None = Field(None, description="For text that is neither Unicode nor Windows-1252, such as gbk.")

    def read(self, missing: list[str]) -> Table:
        """The table, with these codes for a blank."""
        options = {name: getattr(self, name) for name in ("sheet", "header", "decimal", "encoding")}
        return read_table(self.data, expected=self.expected(), missing=missing, **options)

    def expected(self) -> list[str]:
        """Columns that the table must have, by which its sheet and its header are found."""
        return []


class TableSpec(TableFile):
    """A problem whose data is a table."""

    categories: Names = Field([], description="Columns whose numbers are labels, such as steel grades or classes.")

    @cached_property
    def table(self) -> Table:
        """The table, read once."""
        with blame("data"):
            return self.read(self.missing)

    def find(self, key: str, names: list[str]) -> list[str]:
        """The table's own spelling of the columns that the parameter `key` names."""
        table = self.table
        with blame(key):
            found = [table.find(name) for name in names]
        repeated = [name for name in found if found.count(name) > 1]
        if repeated:
            raise InputError(f'{key} names the column "{repeated[0]}" twice', (key,))
        return found

    def column(self, name: str) -> Column:
        """A column by its name in the table, as labels if it is listed under `categories`."""
        is_label = name in self.find("categories", self.categories)
        with blame("data"):
            return self.table.categories(name) if is_label else self.table.column(name)
