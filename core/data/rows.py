"""Rows of cells on their way to being columns, from text or from a spreadsheet."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core import limits
from core.data.reading import CannotCut
from core.errors import Refusal

HEAD_ROWS = 200  # the layout is worked out from this many


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]


class Block(NamedTuple):
    lines: NDArray[np.int64]
    columns: Sequence[str]  # each with a NUL between each two cells
    short_lines: Sequence[int] = ()  # these had too few cells


def check_size(rows: int, columns: int, name: str) -> None:
    for size, limit, what in (
        (rows, limits.TABLE_ROWS, "rows"),
        (columns, limits.TABLE_COLUMNS, "columns"),
        (rows * columns, limits.TABLE_CELLS, "cells"),
    ):
        if size > limit:
            raise Refusal(
                f"The table has more than the limit of {limit:,} {what}.",
                "Save only the rows and columns that you need.",
                place=name,
            )


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip()


def is_comment(cells: list[str]) -> bool:
    """`# a remark` is one; `#1` and `#N/A` are cells."""
    return cells[0].startswith(("# ", "#\t", "##", "```")) or (
        cells[0] == "#" and is_blank(cells[1:])
    )


def block_of(rows: Iterable[Row], width: int, name: str) -> Block:
    kept = [row for row in rows if not is_blank(row.cells) and not is_comment(row.cells)]
    check_size(len(kept), width, name)  # before short rows are filled out
    for line, cells in kept:
        if len(cells) > width and not is_blank(cells[width:]):
            raise CannotCut(
                f"This line has {len(cells):,} cells, but the table has {width:,} "
                f"column{'s' * (width != 1)}.",
                "Put quotes round a cell that holds the delimiter, or choose the delimiter and "
                "the header row (--delimiter, --header-row).",
                place=f"{name}, line {line}",
            )
    cells_by_column = zip_longest(*(row.cells[:width] for row in kept), fillvalue="")
    columns = ["\0".join(cells) for cells in cells_by_column]
    return Block(
        np.array([row.line for row in kept], dtype=np.int64),
        columns + ["\0" * (len(kept) - 1)] * (width - len(columns)),
        [row.line for row in kept if len(row.cells) < width],
    )
