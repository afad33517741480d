"""The rows of a spreadsheet's sheet, as text."""

from __future__ import annotations

import datetime
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from core import limits
from core.cancel import checkpoint
from core.data.cells import quoted
from core.data.numbers import is_number, spell
from core.data.rows import HEAD_ROWS, Row
from core.errors import InputError, Refusal


@dataclass(frozen=True)
class Sheet:
    names: tuple[str, ...]  # of all the workbook's sheets
    content: CalamineSheet

    def rows(self) -> Iterator[Row]:
        rows: Iterator[list[Any]] = self.content.iter_rows(preserve_errors=True)
        for line, cells in enumerate(rows, 1):
            checkpoint()
            if cells.count("") < len(cells):
                yield Row(line, [_text(cell) for cell in cells])

    def has_numbers(self) -> bool:
        rows = islice(self.rows(), HEAD_ROWS)
        return sum(any(map(is_number, row.cells[:100])) for row in rows) > 1


def open_sheet(raw: bytes, chosen: str | None, name: str) -> Sheet:
    """The chosen sheet, or else the first visible one with numbers, which a cover sheet lacks."""
    try:
        _check_size(raw, name)
        workbook = CalamineWorkbook.from_filelike(BytesIO(raw))
        sheets = [
            sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
        ]
        names = tuple(sheet.name for sheet in sheets)
        if chosen is None:
            visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        else:
            visible = [_named(chosen, names, name)]
        filled = []
        for title in visible:
            content = workbook.get_sheet_by_name(title, load_merged_cells=False)
            if content.height:
                filled.append(Sheet(names, content))
                if filled[-1].has_numbers():
                    return filled[-1]
        if filled:
            return max(filled, key=lambda sheet: sheet.content.height)
    except PasswordError as error:
        raise InputError(
            "The spreadsheet is locked with a password.", "Save a copy without one.", place=name
        ) from error
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise InputError(
            "This is not a spreadsheet, or it is damaged, or its cells span too large an area.",
            "Copy the table to a new spreadsheet, or save it as CSV.",
            place=name,
        ) from error
    raise InputError("The sheet is empty.", "Choose one that holds a table.", place=name)


def _named(chosen: str, names: tuple[str, ...], place: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if found := (by_number | {name.casefold(): name for name in names}).get(chosen.casefold()):
        return found
    raise InputError(
        f"There is no sheet named {quoted(chosen)}.",
        f"Choose one of {', '.join(map(quoted, names))}.",
        place=place,
    )


def _check_size(raw: bytes, place: str) -> None:
    if raw.startswith(b"PK"):
        with zipfile.ZipFile(BytesIO(raw)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.SHEET_BYTES:
                raise Refusal(
                    f"Unpacked, the file is past the limit of {limits.SHEET_BYTES / 1e9:g} GB.",
                    "Save the sheet as CSV.",
                    place=place,
                )


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return spell(cell, ".")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell).replace("\0", "")
