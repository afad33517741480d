"""Reading a table from a file or from pasted cells."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core import limits
from core.cancel import checkpoint
from core.data import delimited
from core.data.cells import interpret
from core.data.header import Header, find_header, lacks_row_names
from core.data.numbers import is_number
from core.data.reading import Reading
from core.data.rows import HEAD_ROWS, Block, Row, block_of, is_blank
from core.data.table import Layout, Table
from core.data.text import decode, plain_lines, quoted, read_bytes
from core.errors import InputError, Refusal

TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".tab", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SPREADSHEET_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale?):?", re.IGNORECASE)
_AS_FOUND = Reading()

Cut = tuple[Layout, list[str], Iterator[Block]]
"""A table's place in its file, the header's names, and the rows below them."""


def read_table(path: Path | str, reading: Reading = _AS_FOUND) -> Table:
    """The file's content decides how it is read, whatever its ending."""
    path = Path(path)
    return _assemble(_cut_file(path, reading), path.name, reading, path.absolute())


def read_pasted(text: str, reading: Reading = _AS_FOUND, name: str = "Pasted cells") -> Table:
    text = plain_lines(text).replace("\0", "")
    return _assemble(_cut_text(text, name, reading), name, reading, text)


def _cut_file(path: Path, reading: Reading) -> Cut:
    raw = read_bytes(path)
    if raw.startswith(_SPREADSHEET_SIGNATURES):
        return _cut_sheet(raw, path.name, reading)
    return _cut_text(decode(raw, path.name), path.name, reading)


def _cut_text(text: str, name: str, reading: Reading) -> Cut:
    first_line = reading.header_row or 1 + (text[:4].lower() == "sep=")
    delimiter = reading.delimiter
    if delimiter is None:
        delimiter = delimited.find_delimiter(text, first_line)
    header = _header(delimited.head(text, delimiter, name, first_line), reading, name)
    names = header.names
    opening = delimited.line_at(text, header.body[0].line)
    if header.line and lacks_row_names(header, delimiter, opening.startswith('"')):
        names = ["", *names]
    elif reading.delimiter is None and delimiter in ", " and _is_one_column(header, delimiter):
        return _cut_text(text, name, replace(reading, delimiter=""))
    start = max(header.first_line, first_line)
    blocks = delimited.blocks(text, delimiter, name, start, len(names))
    return Layout(delimiter=delimiter, header_row=header.line), names, blocks


def _is_one_column(header: Header, delimiter: str) -> bool:
    """One name over rows like `7,25`."""
    cells = (delimiter.join(row.cells).strip() for row in header.body if len(row.cells) > 1)
    return len(header.names) == 1 and any(map(is_number, cells))


def _cut_sheet(raw: bytes, name: str, reading: Reading) -> Cut:
    from core.data.sheets import open_sheet

    sheet = open_sheet(raw, reading.sheet, name)
    check_size(sheet.content.height, sheet.content.width, name)
    first_line = reading.header_row or 1
    rows = (row for row in sheet.rows() if row.line >= first_line and not is_blank(row.cells))
    header = _header(list(islice(rows, HEAD_ROWS)), reading, name)
    width = len(header.names)

    def blocks() -> Iterator[Block]:
        yield block_of(header.body, width, name)
        while batch := list(islice(rows, 1 + 5_000 // width)):
            yield block_of(batch, width, name)

    return Layout(sheet.names, sheet.content.name, None, header.line), header.names, blocks()


def _header(head: list[Row], reading: Reading, name: str) -> Header:
    if not head:
        where = f" from row {reading.header_row} on" if reading.header_row else ""
        raise InputError(
            f"There is no table here{where}.",
            "A table is a row of names with rows of values below it.",
            place=name,
        )
    header = find_header(head, reading.header_row)
    if not header.body:
        raise InputError(
            "The table has a header but no rows.", "Add rows of values below it.", place=name
        )
    return header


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


def _assemble(cut: Cut, name: str, reading: Reading, source: Path | str) -> Table:
    layout, names, blocks = cut
    check_size(0, len(names), name)
    columns, lines, short_lines = _collect(blocks, len(names), name)
    notes = []
    while len(lines) > 1 and (remark := _closing_remark(columns, lines)):
        notes.append(f"Line {lines[-1]} ({quoted(remark)}) is not data, and was left out.")
        short_lines = [line for line in short_lines if line != lines[-1]]
        columns, lines = [cells[: cells.rindex("\0")] for cells in columns], lines[:-1]
        if len(notes) == 20:
            break
    if short_lines:
        more = f" and {len(short_lines) - 1:,} more" if len(short_lines) > 1 else ""
        notes.append(
            f"Too few cells on line {short_lines[0]}{more}: the last ones count as missing."
        )
    cells, repeated = _name_columns(names, columns, has_header=layout.header_row > 0)
    if not layout.header_row:
        notes.append(f"The table has no header, so its first column is called {next(iter(cells))}.")
    layout = replace(layout, lines=lines, repeated=repeated, notes=tuple(notes))
    return Table(interpret(cells, reading, layout), name, reading, layout, source)


def _collect(
    blocks: Iterable[Block], width: int, name: str
) -> tuple[list[str], NDArray[np.int64], list[int]]:
    pieces: list[list[str]] = [[] for _ in range(width)]
    lines, short_lines, rows = [], [], 0
    for block in blocks:
        checkpoint()
        if len(block.lines):
            rows += len(block.lines)
            check_size(rows, width, name)
            lines.append(block.lines)
            short_lines.extend(block.short_lines)
            for column, cells in zip(pieces, block.columns, strict=True):
                column.append("\0".join(cells))
    pieces.reverse()  # so that each column's pieces are freed as it is joined
    return ["\0".join(pieces.pop()) for _ in range(width)], np.concatenate(lines), short_lines


def _closing_remark(columns: list[str], lines: NDArray[np.int64]) -> str | None:
    """The words of a last row that is a total or a footnote."""
    last = [cells[cells.rindex("\0") + 1 :].strip() for cells in columns]
    column, words = next((column, cell) for column, cell in enumerate(last) if cell)
    if _TOTAL.fullmatch(words) and columns[column].count(words) == 1:
        return words
    is_set_apart = lines[-1] > lines[-2] + 1
    if is_number(words) or not is_blank(last[column + 1 :]):
        return None
    is_prose = words.count(" ") > 1 or ": " in words
    return words if is_prose and (is_set_apart or len(columns) > 1) else None


def _name_columns(
    names: list[str], columns: list[str], has_header: bool
) -> tuple[dict[str, str], tuple[str, ...]]:
    """Each column's cells under a name of its own, and the names that the header repeats."""
    named: dict[str, str] = {}
    repeated, taken = {}, set(names)
    used = [
        pair
        for pair in zip(names, columns, strict=True)
        if pair[0] or re.search(r"[^\0\s]", pair[1])
    ]
    for position, (name, cells) in enumerate(used, 1):
        if not name and position == 1 and has_header and len(used) > 1:
            if _are_row_numbers(cells):
                continue
            name = "" if "row_name" in taken else "row_name"
        if name in named:
            if cells == named[name]:
                continue
            repeated[name] = True
        if not name or name in named:
            name = f"{name}_{position}" if name else f"column{position}"
            while name in taken:
                name += "_"
        named[name] = cells
        taken.add(name)
    return named, tuple(repeated)


def _are_row_numbers(cells: str) -> bool:
    first = [cell.strip() for cell in cells[:2_000].split("\0")[:HEAD_ROWS]]
    return all(map(str.isdecimal, first)) and len(set(first)) == len(first)
