"""From rows of cells to a Table: columns named, and closing remarks left out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.data.cells import MISSING_ANYWHERE, Cells, pieces, quoted, written
from core.data.header import Header
from core.data.interpret import interpret
from core.data.numbers import is_number
from core.data.reading import Reading
from core.data.rows import HEAD_ROWS, Block, check_size, is_blank
from core.data.table import Column, Layout, Table

_TOTAL = r"(?:grand )?total[se]?|sum|summe|gesamt|mean|average|avg|median|mittelwert|moyenne"
# These may be levels too (South Dakota, north, a name), so they count only below one of those.
_FIGURE = r"s\.?[de]\.?|sem|std?\.? ?dev|std|standard (?:deviation|error)|variance|n|count|min|max"
_SUMMARY_ROWS = re.compile(
    rf"\0 *({_TOTAL}):? *(?:\0 *(?:{_TOTAL}|{_FIGURE}):? *)*\Z", re.IGNORECASE
)


class Body(NamedTuple):
    columns: list[Cells]
    lines: NDArray[np.int64]
    short_lines: Sequence[int] = ()


Cut = tuple[Layout, Header, Body]


def assemble(cut: Cut, name: str, reading: Reading, source: Path | str) -> Table:
    layout, header, (columns, lines, short_lines) = cut
    notes = list(header.notes)
    while len(lines) > 1 and (remark := _closing_remark(columns, lines)):
        notes.append(f"Line {lines[-1]} ({quoted(remark)}) is not data, and was left out.")
        short_lines = [line for line in short_lines if line != lines[-1]]
        columns, lines = [_without_last(cells) for cells in columns], lines[:-1]
        if len(notes) >= 20:
            break
    if short_lines:
        more = f" and {len(short_lines) - 1:,} more" if len(short_lines) > 1 else ""
        notes.append(
            f"Too few cells on line {short_lines[0]}{more}: the last ones count as missing."
        )
    cells, repeated = _name_columns(header.names, columns, has_header=layout.header_row > 0)
    if not layout.header_row:
        notes.append(f"The table has no header, so its first column is called {next(iter(cells))}.")
    layout = replace(layout, lines=lines, repeated=repeated)
    read = interpret(cells, reading, layout)
    notes += [note for column in read for note in _near_twins(column)]
    return Table(read, name, reading, replace(layout, notes=tuple(notes)), source)


def collect(blocks: Iterable[Block], width: int, name: str) -> Body:
    pieces: list[list[str]] = [[] for _ in range(width)]
    short_lines: list[int] = []
    lines, rows = [], 0
    for block in blocks:
        checkpoint()
        if len(block.lines):
            rows += len(block.lines)
            check_size(rows, width, name)
            lines.append(block.lines)
            short_lines.extend(block.short_lines)
            for column, cells in zip(pieces, block.columns, strict=True):
                column.append(cells)
    pieces.reverse()  # so that each column's pieces are freed as it is joined
    return Body(["\0".join(pieces.pop()) for _ in range(width)], np.concatenate(lines), short_lines)


def _last(cells: Cells) -> str:
    return cells[cells.rindex("\0") + 1 :].strip() if isinstance(cells, str) else cells.text(-1)


def _without_last(cells: Cells) -> str:
    return written(cells).rpartition("\0")[0]


def _closing_remark(columns: list[Cells], lines: NDArray[np.int64]) -> str | None:
    """The words of a last row that is a total, a mean or the like, or a footnote."""
    last = [_last(cells) for cells in columns]
    column, words = next(((column, cell) for column, cell in enumerate(last) if cell), (0, ""))
    if re.fullmatch(f"(?:{_TOTAL}|{_FIGURE}):?", words, re.IGNORECASE):
        cells = f"\0{written(columns[column])}"
        foot = _SUMMARY_ROWS.search(cells, max(len(cells) - 500, 0))
        if foot and not re.search(rf"\0 *{foot[1]}:? *\0", cells[: foot.start() + 1]):
            return words
    is_set_apart = lines[-1] > lines[-2] + 1
    if is_number(words) or not is_blank(last[column + 1 :]):
        return None
    is_prose = words.count(" ") > 1 or ": " in words
    return words if is_prose and (is_set_apart or len(columns) > 1) else None


def _name_columns(
    names: list[str], columns: list[Cells], has_header: bool
) -> tuple[dict[str, Cells], tuple[str, ...]]:
    """Each column's cells under a name of its own, and the names that the header repeats."""
    named: dict[str, Cells] = {}
    repeated, taken = {}, set(names)
    used = [
        pair for pair in zip(names, columns, strict=True) if pair[0] or _holds_anything(pair[1])
    ]
    for position, (name, cells) in enumerate(used, 1):
        if not name and position == 1 and has_header and len(used) > 1:
            if _are_row_numbers(cells):
                continue
            name = "" if "row_name" in taken else "row_name"
        if name in named:
            if written(cells) == written(named[name]):
                continue
            repeated[name] = True
        if not name or name in named:
            name = f"{name}_{position}" if name else f"column{position}"
            while name in taken:
                name += "_"
        named[name] = cells
        taken.add(name)
    return named, tuple(repeated)


def _holds_anything(cells: Cells) -> bool:
    if isinstance(cells, Column) and cells.cells is None:
        return cells.missing < len(cells.values)
    words = (word for piece in pieces(written(cells)) for word in set(piece.split("\0")))
    return any(word.strip() not in MISSING_ANYWHERE for word in words)


def _are_row_numbers(cells: Cells) -> bool:
    if isinstance(cells, Column):
        cells = written(replace(cells, values=cells.values[:HEAD_ROWS], cells=None))
    first = [cell.strip() for cell in cells[: 20 * HEAD_ROWS].split("\0")[:HEAD_ROWS]]
    return all(map(str.isdecimal, first)) and len(set(first)) == len(first)


def _near_twins(column: Column) -> Iterator[str]:
    """`Male` beside `male` is most often a slip, but `Aa` beside `aa` is a genotype."""
    seen: dict[str, str] = {}
    for label in (column.labels or ())[:1_000]:
        if (twin := seen.setdefault(label.casefold().rstrip("."), label)) != label:
            yield f"{quoted(twin)} and {quoted(label)} are two levels of {quoted(column.name)}."
            return
