"""Cutting delimited text into cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from core import limits
from core.cancel import checkpoint
from core.data.numbers import is_number
from core.data.reading import DELIMITERS
from core.data.rows import HEAD_ROWS, Block, Row, block_of, is_blank, is_comment
from core.errors import InputError

NO_DELIMITER = "\x1f"  # stands in where each line is one cell
_BLOCK = 100_000  # characters cut at a time: they stay in the cache, and other threads get a turn
_COUNTED = 2_000_000  # characters at a time
_END = "\0"  # fed in as a last line, to show up a quote that is never closed
_MAY_BE_COMMENT = re.compile(r'\n *"?[#`]')
_BLANK_CELL = re.compile(r"\0\s*\0")


class OpenQuote(InputError):
    def __init__(self, place: str) -> None:
        super().__init__(
            "A quote opens a cell here and is never closed, or the cell is too long.",
            "Close the quote or remove it.",
            place=place,
        )


def rows(text: str, delimiter: str, name: str, first_line: int = 1) -> Iterator[Row]:
    lines = (
        line.expandtabs(1).strip() + "\n" if delimiter == " " else line for line in _lines(text)
    )
    reader = csv.reader(lines, delimiter=delimiter or NO_DELIMITER, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if cells and _END in cells[-1]:
                if cells != [_END]:
                    raise OpenQuote(f"{name}, line {line}")
                return
            yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise OpenQuote(f"{name}, line {line}") from error


def head(text: str, delimiter: str, name: str, first_line: int = 1) -> list[Row]:
    """The first rows that hold anything, from `first_line` on."""
    found: list[Row] = []
    size = 0
    body = text[_offset(text, first_line) :]
    for row in islice(rows(body, delimiter, name, first_line), 50 * HEAD_ROWS):
        if not is_blank(row.cells):
            if found and is_comment(found[-1].cells) and is_comment(row.cells):
                found.pop()  # of a run of comments, only the last could be a header
            found.append(row)
            size += len(row.cells)
        if len(found) >= HEAD_ROWS or (size > 20_000 and len(row.cells) * 5 < size):
            break
    return found


def find_delimiter(text: str, first_line: int = 1) -> str:
    """The one under which the first lines agree best."""
    if text[:4].lower() == "sep=" and text[4:5] in DELIMITERS.values():  # Excel's own hint
        return text[4:5]
    scores = {"": 0.0}
    for delimiter in filter(None, DELIMITERS.values()):
        try:
            found = [row.cells for row in head(text, delimiter, "", first_line)]
        except OpenQuote:
            found = [line.split(delimiter) for line in islice(_lines(text), HEAD_ROWS)][:-1]
        scores[delimiter] = _agreement([row for row in found if not is_comment(row)], delimiter)
    return max(scores, key=scores.__getitem__)


def count_rows(text: str, delimiter: str, first_line: int, width: int) -> int:
    """Roughly, without cutting them, so that a table past the limits is refused at once."""
    if len(text) < 2 * limits.TABLE_ROWS:  # too short to matter
        return 0
    start = _offset(text, first_line)

    def count(part: str) -> int:
        """In stretches, each reaching as far into the next as `part` could."""
        found = 0
        for at in range(start, len(text), _COUNTED):
            checkpoint()
            found += text.count(part, at, at + _COUNTED + len(part) - 1)
        return found

    lines = count("\n") - count("\n\n") - count("\n#")
    return min(lines, count(delimiter) // (width - 1)) if width > 1 else lines


def blocks(text: str, delimiter: str, name: str, first_line: int, width: int) -> Iterator[Block]:
    start, line, size = _offset(text, first_line), first_line, max(_BLOCK, 500 * width)
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        piece = text[start:end]
        if columns := _split_evenly(piece, delimiter, width):
            block = Block(np.arange(line, line + columns[0].count("\0") + 1), columns)
        else:
            try:
                block = block_of(rows(piece, delimiter, name, line), width, name)
            except OpenQuote:
                if end == len(text) or size > 100 * max(_BLOCK, 500 * width):
                    raise
                size += csv.field_size_limit()  # the cut fell inside a cell of several lines
                continue
        yield block
        start, size = end, max(_BLOCK, 500 * width)
        line += len(block.lines) if columns else piece.count("\n")


def _split_evenly(piece: str, delimiter: str, width: int) -> list[str] | None:
    """Several times quicker than `csv`, for lines that need none of its care; otherwise None."""
    has_comments = ("#" in piece or "`" in piece) and _MAY_BE_COMMENT.search(f"\n{piece}")
    if has_comments or delimiter == " " or not delimiter.isascii():
        return None
    delimiter = delimiter or NO_DELIMITER
    if '"' in piece:
        parts = piece.split('"')
        inside = "".join(parts[1::2])
        openings = piece.count(f'{delimiter}"') + f"\n{piece}".count('\n"')
        if delimiter in inside or "\n" in inside or 2 * openings != len(parts) - 1:
            return None
        piece = "".join(parts)
    piece = piece.removesuffix("\n") + "\n"
    raw = np.frombuffer(piece.encode(errors="surrogatepass"), np.uint8)
    is_line_end = raw == ord("\n")
    ends = np.flatnonzero(is_line_end | (raw == ord(delimiter)))
    lines = np.count_nonzero(is_line_end)
    if len(ends) != lines * width or not is_line_end[ends[width - 1 :: width]].all():
        return None
    columns = _by_column(raw, ends, width)
    may_be_blank = _BLANK_CELL.search(f"\0{columns[0]}\0")
    if may_be_blank and any(is_blank(line.split(delimiter)) for line in piece.splitlines()):
        return None
    return columns


def _by_column(raw: NDArray[np.uint8], ends: NDArray[np.intp], width: int) -> list[str]:
    """Cells end at `ends`, row after row. They are reordered as bytes, with no string for each."""
    sizes = np.diff(ends, prepend=-1).reshape(-1, width).T.ravel()
    new_ends = np.cumsum(sizes) - 1
    moves = ends.reshape(-1, width).T.ravel() - new_ends
    moved = raw[np.repeat(moves, sizes) + np.arange(len(raw))]
    moved[new_ends] = 0
    moved[new_ends.reshape(width, -1)[:, -1]] = ord("\n")
    return moved[:-1].tobytes().decode(errors="surrogatepass").split("\n")


def _agreement(found: list[list[str]], delimiter: str) -> float:
    widths = Counter(len(cells) for cells in found if len(cells) > 1)
    if not widths:
        return 0.0
    agreeing = max(widths.values())
    split = widths.total() / len(found)
    if split <= 0.5 and delimiter in ", ":
        return 0.0
    if delimiter == " " and (agreeing < len(found) - 2 or not any(map(is_number, found[-1]))):
        return 0.0
    cells = [cell for row in found for cell in row[:50]]
    left_over = sum(any(mark in cell for mark in "\t;|") or cell.endswith(",") for cell in cells)
    return split + agreeing / len(found) + 1 - left_over / len(cells)


def _lines(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end
    yield _END


def _offset(text: str, line: int) -> int:
    return sum(len(passed) for passed in islice(_lines(text), line - 1))


def line_at(text: str, number: int) -> str:
    return next(islice(_lines(text), number - 1, None))
