"""From the text of a column's cells to numbers or categories."""

from __future__ import annotations

import math
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count

import numpy as np
from fastnumbers import try_array
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.data import numbers
from core.data.cells import (
    MISSING_ANYWHERE,
    PIECE,
    TRUTH,
    Cells,
    PartlyRead,
    clean,
    is_missing,
    pieces,
    quoted,
    written,
)
from core.data.reading import Choice, Doubt, Kind, Mark, Reading
from core.data.table import Column, Layout

_MOST_WORDS_OFFERED = 5


def interpret(cells: Mapping[str, Cells], reading: Reading, layout: Layout) -> tuple[Column, ...]:
    marks = marks_shown(cells.values())
    return tuple(
        interpret_column(name, text, reading, layout, marks) for name, text in cells.items()
    )


def marks_shown(columns: Iterable[Cells]) -> set[Mark | None]:
    return {numbers.mark_shown(c) if isinstance(c, str) else c.decimal for c in columns}


def interpret_column(
    name: str, cells: Cells, reading: Reading, layout: Layout, marks: set[Mark | None]
) -> Column:
    """`marks` are the decimal marks that the table's columns give away."""
    checkpoint()
    kind = reading.kinds.get(name)
    if isinstance(cells, Column) and not _is_corrected(cells, kind, reading):
        column = replace(cells, name=name, doubt=None)
    else:
        text = written(cells)
        as_numbers = None if kind == "text" else _as_numbers(name, text, reading, layout, marks)
        column = replace(as_numbers or _as_text(name, text, reading), cells=str(text))
    if name in layout.repeated and kind is None:
        kind = "text" if column.is_text else "number"
        option = f"--column {shlex.quote(f'{name}={kind}')}"
        choice = Choice("Use the first of them", option, Reading(kinds={name: kind}))
        cause = f"More than one column is named {quoted(name)}."
        return replace(column, doubt=Doubt(cause, 0, (choice,)))
    return column


def _is_corrected(column: Column, kind: Kind | None, reading: Reading) -> bool:
    if kind not in (None, "text" if column.is_text else "number"):
        return True
    if column.labels is not None:
        return not set(reading.missing).isdisjoint(column.labels)
    return bool(np.isin(column.values, _missing_numbers(reading, column.decimal or ".")).any())


def _missing_numbers(reading: Reading, mark: Mark) -> list[float]:
    return [code for word in reading.missing if (code := numbers.parse(word, mark)) is not None]


def _holds_only(values: NDArray[np.float64], allowed: tuple[int, ...]) -> bool:
    return bool((np.isin(values, allowed) | np.isnan(values)).all())


def _as_text(name: str, cells: str, reading: Reading) -> Column:
    seen: defaultdict[str, int] = defaultdict(count().__next__)
    codes = np.concatenate([_encode(piece.split("\0"), seen) for piece in pieces(cells)])
    words = [clean(cell) for cell in seen]
    labels = tuple(sorted(set(words) - MISSING_ANYWHERE - set(reading.missing)))
    position = {label: code for code, label in enumerate(labels)}
    values = np.array([position.get(word, math.nan) for word in words], dtype=np.float64)
    return Column(name, values[codes], labels)


def _encode(cells: list[str], seen: defaultdict[str, int]) -> NDArray[np.int32]:
    return np.fromiter(map(seen.__getitem__, cells), np.int32, len(cells))


def _as_numbers(
    name: str, cells: str, reading: Reading, layout: Layout, marks: set[Mark | None]
) -> Column | None:
    """None if the column holds categories."""
    forced = reading.kinds.get(name) == "number"
    if not forced and _is_plainly_text(cells, reading):
        return None
    mark, doubt = _choose_mark(name, cells, reading, layout, marks)
    values, odd_rows, codes, words = _plain_numbers(cells, mark)
    decimal = mark if mark in cells and not doubt else numbers.mark_shown(cells)
    if not words and not reading.missing:
        is_text = not forced and _are_long_identifiers(cells, values)
        return None if is_text else Column(name, values, None, False, decimal, doubt)
    meanings = _meanings(words, mark, reading)
    values[odd_rows] = np.array(meanings, dtype=np.float64)[codes]
    values[np.isin(values, _missing_numbers(reading, mark))] = np.nan
    is_stray = np.array([meaning is None for meaning in meanings], bool)
    is_read = np.array([m is not None and not math.isnan(m) for m in meanings], bool)
    is_truth = is_read & np.array([w.lower() in TRUTH or w in ("T", "F") for w in words], bool)
    is_percent = is_read & np.array([word.endswith("%") for word in words], bool)
    percent_rows = odd_rows[is_percent[codes]]
    if 2 * len(percent_rows) > np.count_nonzero(~np.isnan(values)):
        is_bare = np.nan_to_num(values) != 0
        is_bare[percent_rows] = False
        if is_bare.any():
            rows, items = np.flatnonzero(is_bare), cells.split("\0")
            values[rows] = np.nan
            bare = list(dict.fromkeys(clean(items[row]) for row in rows))
            doubt = _stray_doubt(name, bare, rows, "percentage")
            return Column(name, values, None, False, numbers.mark_shown(cells), doubt)
    # Among measurements, T is a trace and `no` a slip; and beside 45, 45% is anyone's guess.
    for is_odd, fitting in ((is_truth, (0, 1)), (is_percent, (0,))):
        if is_odd.any() and not _holds_only(np.delete(values, odd_rows[is_odd[codes]]), fitting):
            is_stray |= is_odd
    values[odd_rows[is_stray[codes]]] = np.nan
    known = np.count_nonzero(~np.isnan(values))
    truths = np.count_nonzero((is_truth & ~is_stray)[codes])
    if is_stray.any():
        strays = [word for word, stray in zip(words, is_stray, strict=True) if stray]
        rows = odd_rows[is_stray[codes]]
        mostly_words = known < len(rows) and len(np.unique(values[~np.isnan(values)])) < len(strays)
        if not forced and (known == truths or mostly_words):
            return None
        doubt, decimal = _stray_doubt(name, strays, rows), numbers.mark_shown(cells)
    elif not forced and _are_long_identifiers(cells, values):
        return None
    return Column(name, values, None, bool(0 < truths == known), decimal, doubt)


def _is_plainly_text(cells: str, reading: Reading) -> bool:
    """A short cut past the search for numbers, for a column that opens with many words."""
    if len(cells) < PIECE:
        return False
    opening = {clean(cell) for cell in cells[:PIECE].split("\0", 1_000)[:-1]}
    if any(map(numbers.is_number, opening)):
        return False
    return _meanings(list(opening), ".", reading).count(None) > _MOST_WORDS_OFFERED


def _plain_numbers(
    cells: str, mark: Mark
) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.int32], list[str]]:
    """The values of bare numbers; and the other rows, with their places in a list of words."""
    seen: defaultdict[str, int] = defaultdict(count().__next__)
    values, codes = [], [np.empty(0, np.int32)]
    ahead = cells.values if isinstance(cells, PartlyRead) and cells.mark == mark else None
    for piece in pieces(cells):
        if ahead is not None:
            read, ahead = np.split(ahead, [piece.count("\0") + 1])
            if not np.isnan(read).any():
                values.append(read)
                continue
        pointed = piece if mark == "." else piece.replace(".", "?").replace(",", ".")
        if not piece.isascii():  # fastnumbers takes a footnote's ² for 2
            pointed = pointed.encode("ascii", "replace").decode()
        items = pointed.split("\0")
        values.append(try_array(items, dtype=np.float64, on_fail=math.nan))
        odd = np.flatnonzero(np.isnan(values[-1])).tolist()
        if odd and pointed is not piece:
            items = piece.split("\0")
        codes.append(_encode([items[row] for row in odd], seen))
    column = np.concatenate(values)
    return column, np.flatnonzero(np.isnan(column)), np.concatenate(codes), [*map(clean, seen)]


def _meanings(words: list[str], mark: Mark, reading: Reading) -> list[float | None]:
    truth = TRUTH | {"t": 1.0, "f": 0.0} if "T" in words else TRUTH  # F alone may be a sex
    meanings: list[float | None] = []
    for position, word in enumerate(words):
        if position % 10_000 == 0:
            checkpoint()
        if word in reading.missing or is_missing(word):
            meanings.append(math.nan)
        else:
            meanings.append(truth.get(word.lower(), numbers.parse(word, mark)))
    return meanings


def _are_long_identifiers(cells: str, values: NDArray[np.float64]) -> bool:
    """As floats, neighbouring ones would become the same level."""
    return bool((values >= 2**53).any()) and cells.replace("\0", "").isdecimal()


def _choose_mark(
    name: str, cells: str, reading: Reading, layout: Layout, marks: set[Mark | None]
) -> tuple[Mark, Doubt | None]:
    shown = numbers.mark_shown(cells)
    if shown and reading.decimal in (None, shown):
        return shown, None
    two_way = numbers.first_two_way(cells)
    if two_way is None:
        return shown or reading.decimal or ".", None
    if reading.decimal:
        return reading.decimal, None
    row, cell = two_way
    written: Mark = "," if "," in cell else "."
    other: Mark = "." if written == "," else ","
    elsewhere = marks - {None}
    if elsewhere == {written} or (written == "." and not elsewhere and layout.delimiter != ";"):
        return written, None
    # Thousands are taken unasked only where the delimiter and the other columns both say so.
    if elsewhere == {other} and layout.delimiter == {".": ",", ",": ";"}[other]:
        return other, None
    point, comma = (f"{numbers.parse(cell, mark):g}" for mark in (".", ","))
    choices = (
        Choice(f"Read it as {comma}", "--decimal comma", Reading(decimal=",")),
        Choice(f"Read it as {point}", "--decimal point", Reading(decimal=".")),
    )
    cause = (
        f"The column {quoted(name)} is ambiguous: the {'comma' if written == ',' else 'point'} in "
        f"{quoted(cell)} could be a decimal mark or separate thousands."
    )
    return written, Doubt(cause, row, choices)


def _stray_doubt(
    name: str, words: list[str], rows: NDArray[np.intp], wanted: str = "number"
) -> Doubt:
    offered = tuple(words[:_MOST_WORDS_OFFERED])
    as_missing = Choice(
        f"Treat {', '.join(map(quoted, offered))} as missing",
        " ".join(
            f"--missing{'=' if word[0] == '-' else ' '}{shlex.quote(word[:200])}"
            for word in offered
        ),
        Reading(missing=offered),
    )
    as_text = Choice(
        "Read the column as text",
        f"--column {shlex.quote(f'{name}=text')}",
        Reading(kinds={name: "text"}),
    )
    others = f" In all, {len(rows):,} of its cells are not {wanted}s."
    cause = (
        f"Row {rows[0] + 1:,} of the column {quoted(name)} holds {quoted(words[0])}, "
        f"which is not a {wanted}.{others if len(rows) > 1 else ''}"
    )
    return Doubt(cause, int(rows[0]), (as_missing, as_text))
