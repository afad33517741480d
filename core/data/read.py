"""Reading a table from a file or from pasted cells."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from core import limits
from core.data import bulk, delimited
from core.data.assemble import Body, Cut, assemble, collect
from core.data.cells import quoted
from core.data.header import Header, find_header, lacks_row_names
from core.data.numbers import is_number
from core.data.reading import Reading
from core.data.rows import HEAD_ROWS, Block, Row, block_of, check_size, is_blank
from core.data.table import Layout, Table
from core.data.text import decode, opened, plain_lines, read_bytes
from core.errors import InputError

TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".tab", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
BULK_BYTES = 8_000_000  # from here on, pandas saves more time than importing it takes
_OPENING_BYTES = 200_000
_SPREADSHEET_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_AS_FOUND = Reading()


def read_table(path: Path | str, reading: Reading = _AS_FOUND) -> Table:
    """The file's content decides how it is read, whatever its ending."""
    path = Path(path)
    cut = _cut_in_bulk(path, reading) or _cut_file(path, reading)
    return assemble(cut, path.name, reading, path.absolute())


def read_pasted(text: str, reading: Reading = _AS_FOUND, name: str = "Pasted cells") -> Table:
    text = plain_lines(text).replace("\0", "")
    return assemble(_cut_text(text, name, reading), name, reading, text)


def _cut_file(path: Path, reading: Reading) -> Cut:
    raw = read_bytes(path)
    if raw.startswith(_SPREADSHEET_SIGNATURES):
        return _cut_sheet(raw, path.name, reading)
    text = decode(raw, path.name)
    del raw
    return _cut_text(text, path.name, reading)


def _cut_text(text: str, name: str, reading: Reading) -> Cut:
    delimiter, header = _find_layout(text, name, reading)
    width = len(header.names)
    check_size(delimited.count_rows(text, delimiter, header.first_line, width), width, name)
    body = collect(delimited.blocks(text, delimiter, name, header.first_line, width), width, name)
    return Layout(delimiter=delimiter, header_row=header.line), header, body


def _cut_in_bulk(path: Path, reading: Reading) -> Cut | None:
    """None unless the file is large and regular."""
    with opened(path) as file:
        if not BULK_BYTES <= path.stat().st_size <= limits.TABLE_BYTES:
            return None
        opening = file.read(_OPENING_BYTES) + file.readline(_OPENING_BYTES)
    if not opening.endswith(b"\n") or opening.count(b"\r") != opening.count(b"\r\n"):
        return None
    try:
        text = decode(opening, path.name)
        delimiter, header = _find_layout(text, path.name, reading)
    except InputError:
        return None
    width, first_line = len(header.names), header.body[0].line
    if delimiter not in (*",;|\t", "") or {len(row.cells) for row in header.body} != {width}:
        return None
    separator = delimiter or delimited.NO_DELIMITER
    lines, separators = bulk.count_marks(path, separator)
    rows = lines - first_line + 1
    if rows < len(header.body):
        return None
    check_size(rows, width, path.name)
    separators -= sum(line.count(separator) for line in text.split("\n")[: first_line - 1])
    columns = bulk.read_body(path, header.body, separator, rows, separators, reading)
    if columns is None:
        return None
    body = Body(columns, np.arange(first_line, lines + 1))
    return Layout(delimiter=delimiter, header_row=header.line), header, body


def _find_layout(text: str, name: str, reading: Reading) -> tuple[str, Header]:
    first_line = reading.header_row or 1 + (text[:4].lower() == "sep=")
    delimiter = reading.delimiter
    if delimiter is None:
        delimiter = delimited.find_delimiter(text, first_line)
    header = _header(delimited.head(text, delimiter, name, first_line), reading, name)
    opening = delimited.line_at(text, header.body[0].line)
    if header.line and lacks_row_names(header, delimiter, opening.startswith('"')):
        header = replace(header, names=["", *header.names])
    elif (
        reading.delimiter is None and delimiter in (",", " ") and _is_one_column(header, delimiter)
    ):
        return _find_layout(text, name, replace(reading, delimiter=""))
    return delimiter, replace(header, first_line=max(header.first_line, first_line))


def _is_one_column(header: Header, delimiter: str) -> bool:
    """One name over rows like `7,25` or `Lee, K`."""
    rows = [row.cells for row in header.body if len(row.cells) > 1]
    return len(header.names) == 1 and any(
        is_number(delimiter.join(row).strip()) or not any(map(is_number, row)) for row in rows
    )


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

    if reading.sheet is None and len(sheet.names) > 1:
        note = f"This is {quoted(sheet.content.name)}, one of the file's {len(sheet.names)} sheets."
        header = replace(header, notes=(note, *header.notes))
    layout = Layout(sheet.names, sheet.content.name, None, header.line)
    return layout, header, collect(blocks(), width, name)


def _header(head: list[Row], reading: Reading, name: str) -> Header:
    if not head:
        where = f" from row {reading.header_row} on" if reading.header_row else ""
        raise InputError(
            f"There is no table here{where}.",
            "A table is a row of names with rows of values below it.",
            place=name,
        )
    check_size(0, max(len(row.cells) for row in head), name)
    header = find_header(head, reading.header_row)
    if not header.body:
        raise InputError(
            "The table has a header but no rows.", "Add rows of values below it.", place=name
        )
    return header
