"""Correcting a table once it is read. Each change gives a new table; the file is not touched."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.data import delimited, numbers
from core.data.cells import Cells, clean, pieces, quoted, written
from core.data.interpret import interpret, interpret_column, marks_shown
from core.data.read import read_pasted, read_table
from core.data.reading import Reading
from core.data.rows import check_size
from core.data.table import Column, Layout, Table
from core.data.text import plain_lines
from core.errors import InputError


def moves_cells(old: Reading, new: Reading) -> bool:
    """Whether the change takes cutting the file anew, which undoes any edits."""
    return any(
        getattr(old, part) != getattr(new, part) for part in ("sheet", "delimiter", "header_row")
    )


def correct_reading(table: Table, reading: Reading) -> Table:
    if not moves_cells(table.reading, reading):
        cells = {column.name: column.cells or column for column in table.columns}
        return replace(table, columns=interpret(cells, reading, table.layout), reading=reading)
    if isinstance(table.source, Path):
        return read_table(table.source, reading)
    if table.source is None:
        raise InputError(
            "A project holds the table as it was read, but not its file.",
            "Open the file again to choose another sheet, delimiter or header row.",
        )
    return read_pasted(table.source, reading, table.name)


def set_cells(table: Table, row: int, column: int, block: Sequence[Sequence[str]]) -> Table:
    """Put rows of typed cells with their corner at (`row`, `column`), adding rows as needed."""
    width = max(map(len, block))
    if column >= len(table.columns):
        raise InputError("That column is no longer in the table.")
    if column + width > len(table.columns):
        raise InputError(
            f"These {width} columns do not fit from {quoted(table.names[column])} on.",
            "Paste them further left, or as a new table.",
        )
    extra = max(0, row + len(block) - len(table))
    check_size(len(table) + extra, len(table.columns), table.name)
    changed: dict[int, Cells] = {}
    for position, old in enumerate(table.columns):
        at = position - column
        if 0 <= at < width:
            typed = [_as_written(cells[at] if at < len(cells) else "", old) for cells in block]
            changed[position] = _spliced(_lengthened(old, extra), row, typed)
        elif extra:
            changed[position] = _lengthened(old, extra)
    if extra and table.layout.lines is not None:
        lines = np.pad(table.layout.lines, (0, extra))
        table = replace(table, layout=replace(table.layout, lines=lines))
    return _with_cells(table, changed)


def paste_cells(table: Table, row: int, column: int, text: str) -> Table:
    """`text` has tabs between its cells, as a spreadsheet puts them on the clipboard."""
    lines = delimited.rows(plain_lines(text).replace("\0", ""), "\t", "Pasted cells")
    block = [line.cells or [""] for line in lines]
    return set_cells(table, row, column, block or [[""]])


def cell_texts(table: Table, rows: range, columns: range) -> Iterator[list[str]]:
    """Each row's values in full; a column in doubt gives its cells as written."""
    chosen = [table.columns[at] for at in columns]
    readers = [WrittenCells(c).__getitem__ if c.doubt else c.text for c in chosen]
    for row in rows:
        checkpoint()
        yield [read(row) for read in readers]


def remove_rows(table: Table, rows: Sequence[int]) -> Table:
    keep = np.ones(len(table), dtype=bool)
    keep[[row for row in rows if row < len(table)]] = False
    if not keep.any():
        raise InputError("A table needs at least one row.", "Remove the table instead.")
    changed = {position: _kept(c, keep) for position, c in enumerate(table.columns)}
    lines = None if table.layout.lines is None else table.layout.lines[keep]
    return _with_cells(replace(table, layout=replace(table.layout, lines=lines)), changed)


def rename_column(table: Table, position: int, name: str) -> Table:
    old, name = table.columns[position], " ".join(clean(name).split())
    if not name or (name in table.names and name != old.name):
        cause = f"There is a column named {quoted(name)} already." if name else "The name is empty."
        raise InputError(cause, "Choose another name.")
    kinds = {name if key == old.name else key: kind for key, kind in table.reading.kinds.items()}
    columns = tuple(
        replace(old, name=name) if column is old else column for column in table.columns
    )
    renamed = replace(table, columns=columns, reading=replace(table.reading, kinds=kinds))
    return _with_cells(renamed, {position: old.cells or old})


class WrittenCells:
    """Quick look-up of single cells as they were written, for showing a column in doubt."""

    def __init__(self, column: Column) -> None:
        self._pieces = pieces(written(column))
        self._seen: list[str] = []
        self._starts = [0]
        self._open: tuple[int, list[str]] = -1, []

    def __getitem__(self, row: int) -> str:
        while row >= self._starts[-1]:
            self._seen.append(next(self._pieces))
            self._starts.append(self._starts[-1] + self._seen[-1].count("\0") + 1)
        piece = bisect_right(self._starts, row) - 1
        if piece != self._open[0]:
            self._open = piece, self._seen[piece].split("\0")
        return clean(self._open[1][row - self._starts[piece]])


def _as_written(typed: str, column: Column) -> str:
    """The window shows numbers with a point, so that is how a typed one is meant."""
    typed = typed.replace("\0", "").strip()
    if column.is_text or "," in typed or numbers.parse(typed, ".") is None:
        return typed
    return numbers.one_way(typed).replace(".", column.decimal or ".")


def _is_bare(column: Column) -> bool:
    """Numbers whose text was not kept are changed as numbers: spelling out a million is slow."""
    return column.cells is None and not column.is_text


def _lengthened(column: Column, extra: int) -> Cells:
    if _is_bare(column):
        return replace(column, values=np.pad(column.values, (0, extra), constant_values=np.nan))
    return written(column) + "\0" * extra


def _spliced(cells: Cells, row: int, new: list[str]) -> Cells:
    if isinstance(cells, Column):
        typed = interpret_column("", "\0".join(new), Reading(), Layout(), set())
        if not (
            typed.is_text or typed.doubt or any(map(str.isalpha, new)) or "%" in written(typed)
        ):
            values = cells.values.copy()
            values[row : row + len(new)] = typed.values
            return replace(cells, values=values)
    parts, start = [], 0
    for piece in pieces(written(cells)):
        size = piece.count("\0") + 1
        low, high = max(row, start), min(row + len(new), start + size)
        if low < high:
            old = piece.split("\0")
            old[low - start : high - start] = new[low - row : high - row]
            piece = "\0".join(old)
        parts.append(piece)
        start += size
    return "\0".join(parts)


def _kept(column: Column, keep: NDArray[np.bool_]) -> Cells:
    if _is_bare(column):
        return replace(column, values=column.values[keep])
    flags = iter(keep.tolist())
    parts = (list(compress(piece.split("\0"), flags)) for piece in pieces(written(column)))
    return "\0".join("\0".join(part) for part in parts if part)


def _with_cells(table: Table, changed: Mapping[int, Cells]) -> Table:
    marks = marks_shown(table.columns)
    columns = list(table.columns)
    for position, cells in changed.items():
        name = columns[position].name
        columns[position] = interpret_column(name, cells, table.reading, table.layout, marks)
    return replace(table, columns=tuple(columns), edited=True)
