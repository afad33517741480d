"""A table as read: immutable columns of numbers or text."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.data.reading import Doubt, Mark, Reading, ReadingError


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are the numbers or, for text, positions in the sorted `labels`. NaN is missing."""

    name: str
    values: NDArray[np.float64]
    labels: tuple[str, ...] | None = None
    is_yes_no: bool = False  # the cells were words for 1 and 0
    decimal: Mark | None = None  # the mark in its cells, if it has one that is not in doubt
    doubt: Doubt | None = None  # `Table.use` raises it
    cells: str | None = field(default=None, repr=False)  # as written, with a NUL between each two

    @classmethod
    def of(cls, name: str, items: Iterable[Any]) -> Column:
        """From numbers or strings, taken as they are. None is missing."""
        items = items if isinstance(items, np.ndarray) and items.dtype.kind in "biuf" else [*items]
        if isinstance(items, np.ndarray) or not any(isinstance(item, str) for item in items):
            return cls(name, np.array(items, dtype=np.float64))
        labels = tuple(sorted({str(item) for item in items if item is not None}))
        codes = {label: code for code, label in enumerate(labels)}
        values = [np.nan if item is None else codes[str(item)] for item in items]
        return cls(name, np.array(values, dtype=np.float64), labels)

    @property
    def is_text(self) -> bool:
        return self.labels is not None

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(np.isnan(self.values)))

    def text(self, row: int) -> str:
        """The value in full, as one would type it; empty if it is missing."""
        value = float(self.values[row])
        if math.isnan(value):
            return ""
        return repr(value).removesuffix(".0") if self.labels is None else self.labels[int(value)]


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the table was found in its file."""

    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    delimiter: str | None = None
    header_row: int = 1
    lines: NDArray[np.int64] | None = None  # each row's line in the file, from 1; 0 if added since
    repeated: tuple[str, ...] = ()  # names that the header gave to several different columns
    notes: tuple[str, ...] = ()  # what was left out or filled in, in sentences


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    name: str = ""
    reading: Reading = field(default_factory=Reading)
    layout: Layout = field(default_factory=Layout)
    source: Path | str | None = field(default=None, repr=False)  # a file, or the pasted text
    edited: bool = False

    @classmethod
    def of(cls, columns: Mapping[str, Iterable[Any]], name: str = "") -> Table:
        """`Table.of({"x": [1, 2, None], "group": ["a", "b", "a"]})`."""
        table = cls(tuple(Column.of(*column) for column in columns.items()), name)
        if any(len(column.values) != len(table) for column in table.columns):
            raise ValueError("The columns differ in length.")
        return table

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in reversed(self.columns)}

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name]

    def use(self, name: str) -> Column:
        """The column, for computing with. A doubt stops only the work that needs its column."""
        column = self[name]
        if column.doubt:
            raise ReadingError(name, column.doubt, self.place(column.doubt.row))
        return column

    def place(self, row: int) -> str:
        """Where to look in the file for a row, counted from 0."""
        lines, sheet = self.layout.lines, self.layout.sheet
        name = self.name or "The table"
        if lines is None or not lines[row]:
            return name
        return f"{name}, {sheet}, row {lines[row]}" if sheet else f"{name}, line {lines[row]}"
