"""The body of a large, regular CSV file through pandas' parser, which is several times quicker.

This decides nothing. The first rows have been read in the ordinary way, and pandas is asked only
for the columns that they show to be bare numbers; any surprise sends the file the ordinary way.
"""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.data import numbers
from core.data.cells import MISSING_ANYWHERE, TRUTH, Cells, clean, interpret_column
from core.data.reading import Mark, Reading
from core.data.rows import Row, is_comment
from core.data.table import Column, Layout
from core.data.text import opened

_NUMBER = {mark: re.compile(rf"-?(0|[1-9]\d*)(\{mark}\d+)?([eE][-+]?\d+)?") for mark in ".,"}
_FEW_WORDS = 10_000
_BYTES_AT_A_TIME = 500_000


def count_marks(path: Path, delimiter: str) -> tuple[int, int]:
    """The file's lines, less any blank ones at its end, and its delimiters."""
    line_ends = delimiters = 0
    last = b""
    with opened(path) as file:
        while stretch := file.read(_BYTES_AT_A_TIME):
            checkpoint()
            values = np.frombuffer(stretch, np.uint8)
            line_ends += int(np.count_nonzero(values == ord("\n")))
            delimiters += int(np.count_nonzero(values == ord(delimiter)))
            if not values.all():  # UTF-16, or no text at all
                return 0, 0
            last = last[-100:] + stretch[-100:]
    return line_ends + 1 - last[len(last.rstrip(b"\r\n")) :].count(b"\n"), delimiters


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
    dtypes = [_dtype(sample, mark) for sample in samples]
    bare = {at for at, dtype in enumerate(dtypes) if dtype == "float64"}
    try:
        frame = pandas.read_csv(
            path,
            sep=delimiter,
            header=None,
            skiprows=head[0].line - 1,
            dtype=dict(enumerate(dtypes)),
            decimal=mark,
            keep_default_na=False,
            na_values={at: list(MISSING_ANYWHERE) for at in bare},
            skipinitialspace=True,
            compression=None,
        )
    except ValueError:
        return None
    if frame.shape != (rows, len(samples)):
        return None
    columns: list[Cells] = []
    is_blank = np.ones(rows, dtype=bool)
    for at, sign in enumerate(shown):
        checkpoint()
        if at in bare:
            values = frame[at].to_numpy(copy=True)
            columns.append(Column("", values, decimal=sign))
            is_blank &= np.isnan(values)
            continue
        codes, distinct = pandas.factorize(frame[at])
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


def _dtype(sample: tuple[str, ...], mark: Mark) -> str:
    known = {cell for cell in sample if cell not in MISSING_ANYWHERE}
    is_identifier = any(cell.isdecimal() and len(cell) > 15 for cell in known)
    if known and all(map(_NUMBER[mark].fullmatch, known)) and not is_identifier:
        return "float64"
    # Categories are quicker than objects, but pandas converts those that look like values.
    has_values = any(numbers.is_number(cell) or cell.lower() in TRUTH for cell in known)
    return "object" if has_values or 2 * len(known) > len(sample) else "category"


def _from_words(words: list[str], codes: NDArray[np.integer], reading: Reading) -> Cells:
    """Where there are no numbers to weigh against words, each distinct word is read just once."""
    cells = "\0".join(np.array(words, dtype=object)[codes].tolist())
    if len(words) > _FEW_WORDS or any(numbers.is_number(clean(word)) for word in words):
        return cells
    distinct = interpret_column("", "\0".join(words), reading, Layout(), set())
    return replace(distinct, values=distinct.values[codes], cells=cells)
