"""Tables, read as people really save them."""

from core.data.read import TABLE_ENDINGS, read_pasted, read_table
from core.data.reading import Reading, ReadingError
from core.data.table import Column, Table

__all__ = [
    "TABLE_ENDINGS",
    "Column",
    "Reading",
    "ReadingError",
    "Table",
    "read_pasted",
    "read_table",
]
