"""Finding the row of names among titles and remarks, and what it calls each column."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from core.data.cells import TRUTH, clean, is_missing
from core.data.numbers import is_number
from core.data.rows import Row, is_comment


@dataclass(frozen=True)
class Header:
    line: int  # 0 if the columns have no names
    names: list[str]  # empty for a column without one
    body: list[Row]  # the first rows of data
    first_line: int  # where the data may begin
    notes: tuple[str, ...] = ()


def find_header(head: list[Row], chosen: int | None) -> Header:
    """`head` is the first rows that hold anything, from the `chosen` line on."""
    position = _find(head) if chosen is None else 0 if chosen else None
    if position is None:
        body = [row for row in head if not is_comment(row.cells)]
        return Header(0, [""] * max((len(row.cells) for row in body), default=0), body, 1)
    line, cells = head[position]
    body = [row for row in head[position + 1 :] if not is_comment(row.cells)]
    names = [" ".join(clean(cell).split()) for cell in cells]
    if re.fullmatch(r"# \S+", names[0]):  # as NumPy writes a header
        names[0] = names[0][2:]
    has_title = not all(is_comment(row.cells) for row in head[:position])
    notes = (f"The names are on line {line}; what is above it was left out.",) if has_title else ()
    if len(body) > 2 and _gives_units(body[0], body[-1]):
        note = f"Line {body[0].line} was taken as units, and left out."
        return Header(line, names, body[1:], body[1].line, (*notes, note))
    following = head[position + 1].line if position + 1 < len(head) else None
    return Header(line, names, body, following or line + 1 + "".join(cells).count("\n"), notes)


def lacks_row_names(header: Header, delimiter: str, quotes_them: bool) -> bool:
    """Whether the header is one field short because R wrote row names."""
    rows = [row.cells for row in header.body]
    if {len(row) for row in rows} != {len(header.names) + 1} or not any(row[-1] for row in rows):
        return False
    first = [row[0].strip() for row in rows]
    if quotes_them or (len(rows) > 1 and first == [str(n + 1) for n in range(len(rows))]):
        return True
    # A comma may also be a decimal comma, or part of a name such as `Lee, K`.
    is_separate = delimiter != "," or (len(header.names) > 1 and not any(map(is_number, first)))
    return is_separate and len(set(first)) == len(first)


def _find(head: list[Row]) -> int | None:
    filled = [_filled(row) for row in head]
    usual = _usual_columns(head, filled)
    wide = [at for at, cells in enumerate(filled) if _is_wide(cells, usual)] or [0]
    first_data = next((at for at in wide if _is_data(filled[at], filled[-1])), None)
    position = wide[0]
    if position == first_data and _lacks_names(filled[position]):
        return max((at for at in range(position) if not is_comment(head[at].cells)), default=None)
    for later in wide[1:]:
        # Such as `Year:, 2024`.
        is_preamble = not _is_wordy(filled[position]) and later < (first_data or 0)
        is_preamble = is_preamble and any(map(_is_wordy, filled[later:first_data]))
        numbers_follow = _has_numbers(filled[later + 1 :])
        if not (is_preamble or _gives_way(head[position], head[later], usual, numbers_follow)):
            break
        position = later
    return position


def _usual_columns(head: list[Row], filled: list[dict[int, str]]) -> set[int]:
    """Those that most of the later rows fill, since later rows are unlikely to be titles."""
    data = [cells for row, cells in zip(head, filled, strict=True) if not is_comment(row.cells)]
    uses = Counter(column for cells in data[len(data) // 2 :] for column in cells)
    most = max(uses.values(), default=0)
    usual = {column for column, count in uses.items() if 2 * count > most}
    is_one_short = {len(row.cells) for row in head[1:]} == {len(head[0].cells) + 1}
    if is_one_short and (len(usual) > 2 or not _is_prose(filled[0])):
        usual.discard(max(usual, default=0))
    return usual


def _is_wide(cells: dict[int, str], usual: set[int]) -> bool:
    is_beside_row_names = len(cells) == 1 and len(usual) == 2 and min(usual) not in cells
    return 2 * len(cells) > len(usual) or is_beside_row_names


def _lacks_names(cells: dict[int, str]) -> bool:
    """`yes, no` and `2019, 2020` are names."""
    values = cells.values()
    return all(map(_is_value, values)) and any(map(is_number, values)) and not _are_years(cells)


def _filled(row: Row) -> dict[int, str]:
    return {column: cell.strip() for column, cell in enumerate(row.cells[:100]) if cell.strip()}


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell) or cell.lower() in TRUTH


def _is_wordy(cells: dict[int, str]) -> bool:
    return not any(map(_is_value, cells.values()))


def _has_numbers(rows: list[dict[int, str]]) -> bool:
    return any(is_number(cell) for cells in rows[-5:] for cell in cells.values())


def _is_data(cells: dict[int, str], last: dict[int, str]) -> bool:
    """Whether the row has a value wherever the last row does."""
    numeric = [column for column, cell in last.items() if is_number(cell)]
    return bool(numeric) and all(_is_value(cells.get(column, "")) for column in numeric)


def _gives_units(row: Row, last: Row) -> bool:
    """Whether it has `cm`, `(kg)` or a dash over numbers, and nothing over anything else."""
    cells, below = _filled(row), _filled(last)
    if not all(is_number(below.get(column, "")) for column in cells):
        return False
    if any(_is_value(cell) and cell != "-" for cell in cells.values()):
        return False
    return len(cells) > 1 or all(cell[0] + cell[-1] in ("()", "[]") for cell in cells.values())


def _are_years(cells: dict[int, str]) -> bool:
    years = [int(cell) for cell in cells.values() if re.fullmatch(r"(19|20)\d\d", cell)]
    return len(years) == len(cells) > 1 and years == sorted(set(years))


def _is_prose(cells: dict[int, str]) -> bool:
    return any(cell.count(" ") > 1 or ": " in f"{cell} " for cell in cells.values())


def _gives_way(upper: Row, lower: Row, usual: set[int], numbers_follow: bool) -> bool:
    """Whether `upper` is a title or a remark, and not the header."""
    above, below = _filled(upper), _filled(lower)
    if is_comment(upper.cells):
        return not any(map(is_number, below.values())) or is_comment(lower.cells)
    if not _is_wordy(below) and not (_is_prose(above) and len(below) <= 2 < len(usual)):
        return False
    if len(below) < min(len(above), len(usual)):
        return False
    if not numbers_follow:
        return _is_prose(above) and lower.line > upper.line + 1
    return (
        len(usual & below.keys()) > len(usual & above.keys() | usual & {0})
        or lower.line > upper.line + 1 + "".join(upper.cells).count("\n")
        or (_is_prose(above) and len(above) <= 2)
    )
