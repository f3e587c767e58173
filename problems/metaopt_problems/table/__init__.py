"""The one reader for tables: delimited text, Excel workbooks and DataFrames.

A file becomes rows of text (`cells`, `text_files`, `workbooks`), the rows get a header and a body (`header`, `layout`),
and a column becomes numbers or labels when it is asked for (`columns`, `quantities`).
"""

from metaopt_problems.table.columns import Column, Table
from metaopt_problems.table.conditions import Condition, RemovalRate
from metaopt_problems.table.names import find_name, fold, matching, stem, unit_of
from metaopt_problems.table.reader import read_table
from metaopt_problems.table.spec import Name, Names, TableFile, TableSpec, blame

__all__ = [
    "Column",
    "Condition",
    "Name",
    "Names",
    "RemovalRate",
    "Table",
    "TableFile",
    "TableSpec",
    "blame",
    "find_name",
    "fold",
    "matching",
    "read_table",
    "stem",
    "unit_of",
]
