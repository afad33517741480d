"""What an expression can be worked out for: some rows, or the levels of some columns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.data.cells import TRUTH
from core.data.table import Column, Table
from core.graph import Dim
from core.names import folded
from core.wording import number_text

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of the table, or of the typed-in lists of one length."""

    length: int  # of the whole table or list
    positions: Positions
    table: Table | None = None
    is_whole: bool = False

    @classmethod
    def whole(cls, length: int, table: Table | None) -> Rows:
        return cls(length, np.arange(length), table, is_whole=True)

    @cached_property
    def dim(self) -> Dim:
        return Dim("row", len(self.positions))

    def at(self, positions: Positions) -> Rows:
        return Rows(self.length, positions, self.table)

    def where(self, chosen: NDArray[np.bool_]) -> Rows:
        return self if chosen.all() else self.at(self.positions[chosen])

    def take(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values if self.is_whole else values[self.positions]

    def describe(self, element: int) -> str:
        row = int(self.positions[element])
        in_file = self.table is not None and self.table.layout.lines is not None
        return f"row {row + 1:,}" + (
            f" ({self.table.place(row)})" if self.table and in_file else ""
        )


@dataclass(frozen=True, eq=False)
class Factor:
    """The levels of one column, in order."""

    name: str
    labels: tuple[str, ...]
    is_text: bool

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self.labels)}

    @cached_property
    def _plain_positions(self) -> dict[str, int]:
        plain = map(plain_label, self.labels) if self.is_text else ()
        return {label: position for position, label in enumerate(plain)} | self._positions

    def position(self, label: str) -> int:
        """Where a label stands among the levels, or -1. "3.0" finds 3, and "yes" finds 1."""
        found = self._positions.get(label)
        return self._plain_positions.get(plain_label(label), -1) if found is None else found

    def locate(self, column: Column) -> Positions:
        labels, codes = categories(column)
        return np.array([*map(self.position, labels), -1], dtype=np.intp)[codes]

    def column(self, codes: Positions) -> Column:
        if self.is_text:
            return Column(self.name, codes.astype(np.float64), self.labels)
        return Column(self.name, np.array(self.labels, dtype=np.float64)[codes])


@dataclass(frozen=True, eq=False)
class Levels:
    """Levels of one column, or combinations of the levels of several."""

    factors: tuple[Factor, ...]
    codes: tuple[Positions, ...]  # for each factor, its level in each element
    rows: Rows
    members: Positions  # the element that each of those rows belongs to, or -1

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(factor.name for factor in self.factors)

    @cached_property
    def dim(self) -> Dim:
        if self.names == ("row",) and np.array_equal(self.members, np.arange(len(self.codes[0]))):
            return self.rows.dim
        return Dim(",".join(self.names), len(self.codes[0]))

    @cached_property
    def labels(self) -> list[tuple[str, ...]]:
        columns = (
            [factor.labels[code] for code in codes.tolist()]
            for factor, codes in zip(self.factors, self.codes, strict=True)
        )
        return list(zip(*columns, strict=True))

    @cached_property
    def first_rows(self) -> Positions:
        """For each element, the first of `rows` that belongs to it, or -1."""
        first = np.full(self.dim.size + 1, -1)
        first[self.members[::-1]] = np.arange(len(self.members))[::-1]
        return first[:-1]

    def describe(self, element: int) -> str:
        pairs = zip(self.names, self.labels[element], strict=True)
        return ", ".join(f"{name} {label}" for name, label in pairs)


Place = Rows | Levels | None  # None is a scalar's


def label_number(label: str) -> float | None:
    """The number that a label spells, if it spells one."""
    if (truth := TRUTH.get(label.lower())) is not None:
        return truth
    try:
        number = float(label)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in label else None


def plain_label(label: str) -> str:
    number = label_number(label)
    return folded(label) if number is None else number_text(number)


def categories(column: Column) -> tuple[Sequence[str], Positions]:
    """A column's labels, and each value's position among them: -1 if it is missing."""
    values = np.atleast_1d(column.values)
    if column.labels is not None:
        return column.labels, np.fmax(values, -1).astype(np.intp)
    low, high = (values.min(), values.max()) if values.size else (math.nan, math.nan)
    if high - low < 4 * values.size + 1000:  # counting is quicker than sorting
        steps = (values - low).astype(np.intp)
        if (steps + low == values).all():
            present = np.bincount(steps) > 0
            found = np.flatnonzero(present) + low
            return [*map(number_text, found.tolist())], (np.cumsum(present) - 1)[steps]
    found, codes = np.unique(values, return_inverse=True)
    labels = [number_text(value) for value in found.tolist() if value == value]
    return labels, np.where(codes < len(labels), codes, -1)


def in_order(labels: Sequence[str]) -> tuple[str, ...]:
    """As numbers if all are numbers, and otherwise as text."""
    if all(label.lower() not in TRUTH and label_number(label) is not None for label in labels):
        return tuple(sorted(labels, key=float))
    return tuple(sorted(labels))
