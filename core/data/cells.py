"""The text of a column's cells.

A column's cells travel as one string with a NUL between each two: a tenth of the memory of a list,
and searchable at the speed of C.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.data import numbers
from core.data.reading import Mark
from core.data.table import Column

TRUTH = dict.fromkeys(["true", "yes", "wahr", "vrai", "verdadero"], 1.0) | dict.fromkeys(
    ["false", "no", "falsch", "faux", "falso"], 0.0
)
# Among categories "Na" is sodium, "null" a hypothesis and "-" a test result.
MISSING_ANYWHERE = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"])
_MISSING_AMONG_NUMBERS = frozenset(
    {word.lower() for word in MISSING_ANYWHERE}
    | {"n.a.", "#na", "#nv", "-nan", "missing", "\\n", ".", "..", "-", "--", "–", "—", "?"}
)
PIECE = 100_000  # characters handled at a time, between which other threads get their turn


Cells = str | Column
"""A column's text or, where none was kept or it has been read already, the column."""


class PartlyRead(str):
    """A column's text, with the numbers in it that have been read under `mark`; NaN elsewhere."""

    values: NDArray[np.float64]
    mark: Mark

    def __new__(cls, cells: str, values: NDArray[np.float64], mark: Mark) -> Self:
        self = super().__new__(cls, cells)
        self.values, self.mark = values, mark
        return self


def written(column: Cells) -> str:
    """The column's cells, spelled out from its values if their text was not kept."""
    if isinstance(column, str):
        return column
    if column.cells is not None:
        return column.cells
    if column.labels is not None:
        words = np.array([*column.labels, ""], dtype=object)
        return "\0".join(words[np.nan_to_num(column.values, nan=-1).astype(np.intp)].tolist())
    parts = []
    for part in np.array_split(column.values, 1 + len(column.values) // 5_000):
        checkpoint()
        parts.append(
            "\0".join(numbers.spell(value, column.decimal or ".") for value in part.tolist())
        )
    return "\0".join(parts)


def is_missing(word: str) -> bool:
    return word.lower() in _MISSING_AMONG_NUMBERS or word == "None"


def pieces(cells: str) -> Iterator[str]:
    """Short runs of whole cells."""
    start = 0
    while (end := cells.find("\0", start + PIECE)) >= 0:
        yield cells[start:end]
        start = end + 1
        checkpoint()
    yield cells[start:]


def clean(cell: str) -> str:
    """Without padding, invisible characters, or two spellings of one accent."""
    if cell.isascii():
        return cell.strip()
    visible = re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", cell).replace("\u00a0", " ")
    return unicodedata.normalize("NFC", visible.strip())


def quoted(words: str) -> str:
    """On one line, and cut short if long."""
    line = " ".join(words[:200].split())
    return f'"{line}"' if len(line) <= 60 else f'"{line[:59]}…"'
