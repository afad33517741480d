"""The body of a large, regular CSV file through pandas' parser, which is several times quicker.

This decides nothing. The first rows have been read in the ordinary way, and pandas is asked only
for the columns that they show to be bare numbers. A word among those sends its stretch of that
column the ordinary way, and any other surprise the whole file.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.cores import in_threads
from core.data import delimited, numbers
from core.data.cells import MISSING_ANYWHERE, PIECE, TRUTH, Cells, PartlyRead, clean
from core.data.interpret import interpret_column
from core.data.reading import Mark, Reading
from core.data.rows import Row, is_comment
from core.data.table import Column, Layout
from core.data.text import opened, plain_lines
from core.errors import InputError

_NUMBER = {mark: re.compile(rf"-?(0|[1-9]\d*)(\{mark}\d+)?([eE][-+]?\d+)?") for mark in ".,"}
_FEW_WORDS = 10_000
_BYTES_AT_A_TIME, _READS_A_TASK = 500_000, 16
_STRETCH = 6_000_000  # bytes that pandas parses in one call


def count_marks(path: Path, delimiter: str) -> tuple[int, int]:
    """The file's lines, less any blank ones at its end, and its delimiters."""

    def count_from(start: int) -> tuple[int, int, bool]:
        line_ends = delimiters = 0
        with opened(path) as file:
            file.seek(start)
            for _ in range(_READS_A_TASK):
                stretch = file.read(_BYTES_AT_A_TIME)
                if b"\0" in stretch:  # UTF-16, or no text at all
                    return 0, 0, False
                values = np.frombuffer(stretch, np.uint8)
                line_ends += int(np.count_nonzero(values == ord("\n")))
                delimiters += int(np.count_nonzero(values == ord(delimiter)))
        return line_ends, delimiters, True

    size = path.stat().st_size
    starts = range(0, size, _READS_A_TASK * _BYTES_AT_A_TIME)
    lines, marks = 1, 0
    for line_ends, delimiters, is_text in in_threads(count_from, starts):
        if not is_text:
            return 0, 0
        lines, marks = lines + line_ends, marks + delimiters
    with opened(path) as file:
        file.seek(max(size - 200, 0))
        last = file.read()
    return lines - last[len(last.rstrip(b"\r\n")) :].count(b"\n"), marks


def read_body(
    path: Path, head: list[Row], delimiter: str, rows: int, delimiters: int, reading: Reading
) -> list[Cells] | None:
    """`head` is the body's first rows; `rows` and `delimiters` are the counts to expect in it."""
    import pandas

    samples = list(zip(*(row.cells for row in head), strict=True))
    shown = [numbers.mark_shown("\0".join(sample)) for sample in samples]
    marks = {*shown, reading.decimal} - {None} or ({"."} if delimiter != ";" else set())
    mark = marks.pop() if len(marks) == 1 else None
    if mark is None or mark == delimiter:
        return None
    dtypes = {at: dtype for at, cells in enumerate(samples) if (dtype := _dtype(cells, mark))}
    stretches = partial(_stretches, path, head[0].line, len(samples))
    try:
        parsed, unread = _parse(stretches(), delimiter, mark, dtypes, rows, len(samples))
        texts = _texts(stretches(), delimiter, unread, len(samples)) if unread else {}
    except (ValueError, InputError):
        return None
    columns: list[Cells] = []
    is_blank = np.ones(rows, dtype=bool)
    for at, values in enumerate(parsed):
        checkpoint()
        if at in texts:
            if texts[at].count("\0") != rows - 1:  # a row was blank, or a comment
                return None
            columns.append(PartlyRead(texts[at], values, mark))
            is_blank[:] = False
            delimiters -= texts.pop(at).count(delimiter)
        elif at not in dtypes:
            columns.append(Column("", values, decimal=shown[at]))
            is_blank &= np.isnan(values)
        else:
            codes, distinct = pandas.factorize(values)
            words = distinct.tolist()
            if codes.min() < 0 or not all(isinstance(word, str) for word in words):
                return None
            if at == 0 and any(is_comment([word]) for word in words):
                return None
            columns.append(_from_words(words, codes, reading))
            is_blank &= np.array([not word.strip() for word in words])[codes]
            delimiters -= int(np.bincount(codes) @ [word.count(delimiter) for word in words])
    is_regular = delimiters == rows * (len(samples) - 1) and not is_blank.any()
    return columns if is_regular else None


def _stretches(path: Path, first_line: int, width: int) -> Iterator[bytes]:
    """Of whole lines. pandas spends time on each column of each, so a wide file's are longer."""
    with opened(path) as file:
        for _ in range(first_line - 1):
            file.readline()
        size = path.stat().st_size
        while (start := file.tell()) < size:
            checkpoint()
            # The end is found first, since joining two reads would copy them.
            file.seek(_STRETCH * (1 + width // 150), os.SEEK_CUR)
            file.readline()
            end = file.tell()
            file.seek(start)
            yield file.read(end - start)
            file.seek(end)


def _parse(
    stretches: Iterator[bytes],
    delimiter: str,
    mark: Mark,
    dtypes: dict[int, str],
    rows: int,
    width: int,
) -> tuple[list[NDArray[Any]], set[int]]:
    """Each column, and those of the numeric ones that have a stretch left unread, as NaN."""
    import pandas

    read = partial(
        pandas.read_csv,
        sep=delimiter,
        header=None,
        dtype=dtypes,
        decimal=mark,
        keep_default_na=False,
        na_values={at: list(MISSING_ANYWHERE) for at in range(width) if at not in dtypes},
        low_memory=False,
    )

    def parse(stretch: bytes) -> Any:
        return read(BytesIO(stretch), skipinitialspace=b" " in stretch)  # looking for them is slow

    columns = [np.empty(rows, object if at in dtypes else np.float64) for at in range(width)]
    unread, start = set(), 0
    for frame in in_threads(parse, stretches):
        for at, (column, (_, part)) in enumerate(zip(columns, frame.items(), strict=True)):
            values = part.to_numpy()
            if at not in dtypes and not _are_exact_numbers(values):
                unread.add(at)
                values = np.nan
            column[start : start + len(frame)] = values
        start += len(frame)
    if start != rows:
        raise ValueError("a row is not one line")
    return columns, unread


def _are_exact_numbers(values: NDArray[Any]) -> bool:
    return values.dtype.kind == "f" or (values.dtype.kind == "i" and values.max() < 2**53)


def _texts(
    stretches: Iterator[bytes], delimiter: str, wanted: set[int], width: int
) -> dict[int, str]:
    pieces: dict[int, list[str]] = {at: [] for at in wanted}
    for stretch in stretches:
        for block in delimited.blocks(plain_lines(stretch.decode()), delimiter, "", 1, width):
            for at in wanted if len(block.lines) else ():
                pieces[at].append(block.columns[at])
    return {at: "\0".join(pieces.pop(at)) for at in wanted}


def _dtype(sample: tuple[str, ...], mark: Mark) -> str | None:
    """None for bare numbers."""
    known = {cell for cell in sample if cell not in MISSING_ANYWHERE}
    is_identifier = any(cell.isdecimal() and len(cell) > 15 for cell in known)
    if known and all(map(_NUMBER[mark].fullmatch, known)) and not is_identifier:
        return None
    # Categories are quicker than objects, but pandas converts those that look like values.
    has_values = any(_is_numeric(cell) or cell.lower() in TRUTH for cell in known)
    return "object" if has_values or 2 * len(known) > len(sample) else "category"


def _is_numeric(word: str) -> bool:
    return numbers.is_number(word) or word.lstrip("+-").lower() in ("inf", "infinity")


def _from_words(words: list[str], codes: NDArray[np.integer], reading: Reading) -> Cells:
    """Where there are no numbers to weigh against words, each distinct word is read just once."""
    spelt = np.array(words, dtype=object)
    parts = np.array_split(codes, 1 + len(codes) // PIECE)  # one join would hold the GIL for long
    cells = "\0".join(["\0".join(spelt[part].tolist()) for part in parts])
    if len(words) > _FEW_WORDS or any(_is_numeric(clean(word)) for word in words):
        return cells
    distinct = interpret_column("", "\0".join(words), reading, Layout(), set())
    return (
        cells if distinct.doubt else replace(distinct, values=distinct.values[codes], cells=cells)
    )
