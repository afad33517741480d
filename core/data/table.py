"""A table as read: immutable columns of numbers or text."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are the numbers or, for text, positions in `labels`. NaN is a missing value."""

    name: str
    values: NDArray[np.float64]
    labels: tuple[str, ...] | None = None

    @property
    def is_text(self) -> bool:
        return self.labels is not None


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    name: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.names.index(name)]
