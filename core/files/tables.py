"""A header and rows as CSV, TSV, Markdown or LaTeX, in which users' text stays text."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from core.data.edit import cell_texts
from core.data.table import Table
from core.errors import InputError
from core.files.atomic import write_text
from core.latex_text import latex_text

Cell = str | int | float | None
FORMATS = {".csv": "csv", ".tsv": "tsv", ".md": "markdown", ".tex": "latex"}

_NUMBER = re.compile(r"[-+−]?((\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+)?%?|[iI]nf)|[-–—]")
_FORMULA = re.compile(r"'*(\s*[-+=@]|[\t\r\n])")


def format_rows(header: Sequence[str], rows: Iterable[Sequence[Cell]], form: str) -> str:
    """`form` is one of the values of FORMATS. Floats keep every digit; None and NaN are blank."""
    table = [list(header), *([_text(cell) for cell in row] for row in rows)]
    if form in ("csv", "tsv"):
        out = io.StringIO()
        writer = csv.writer(out, delimiter="," if form == "csv" else "\t", lineterminator="\n")
        writer.writerows([guard(cell) for cell in row] for row in table)
        return out.getvalue()
    numeric = [
        all(_NUMBER.fullmatch(cell) for cell in column[1:] if cell)
        for column in zip(*table, strict=True)
    ]
    table = [[" ".join(cell.split()) for cell in row] for row in table]
    return {"markdown": _markdown, "latex": _latex}[form](table, numeric)


def write_rows(path: Path | str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    form = FORMATS.get(Path(path).suffix.lower())
    if form is None:
        raise InputError(
            "The ending does not name a kind of table.",
            f"Use one of {', '.join(FORMATS)}.",
            place=str(path),
        )
    write_text(path, format_rows(header, rows, form))


def write_table(path: Path | str, table: Table) -> None:
    """A clean copy of a table, with the user's corrections."""
    if isinstance(table.source, Path) and Path(path).resolve() == table.source.resolve():
        raise InputError(
            "The table was read from this file, which is never changed.",
            "Save the copy under another name.",
            place=str(path),
        )
    rows = cell_texts(table, range(len(table)), range(len(table.columns)))
    write_rows(path, table.names, ([cell or "NA" for cell in row] for row in rows))


def guard(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if guard(text[1:]) == text else text


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell))
    return "" if cell is None else str(cell)


def _markdown(table: list[list[str]], numeric: list[bool]) -> str:
    escaped = [[re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", cell) for cell in row] for row in table]
    escaped.insert(1, ["---:" if right else "---" for right in numeric])
    return "".join(f"| {' | '.join(row)} |\n" for row in escaped)


def _latex(table: list[list[str]], numeric: list[bool]) -> str:
    header, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in table)
    alignment = "".join("r" if right else "l" for right in numeric)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _latex_cell(cell: str) -> str:
    if len(cell) > 1 and cell[0] == "-" and _NUMBER.fullmatch(cell):
        cell = f"−{cell[1:]}"
    return latex_text(cell)
