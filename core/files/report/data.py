"""The report's account of the table, and of the rows that were left out."""

from __future__ import annotations

import numpy as np

from core.data.table import Column, Table
from core.files.report.markup import facts, table, tag
from core.model import LeftOut, Model
from core.wording import listed, shortened

_MOST_COLUMNS, _MOST_ROWS_NAMED = 40, 60
_REASONS = {
    LeftOut.MISSING: "A missing value",
    LeftOut.NOT_KEPT: "Left out by keep",
    LeftOut.NO_LAG: "No earlier row for a lag",
}


def data_section(model: Model) -> list[str]:
    source = model.table
    if source is None or model.rows.reasons is None:
        typed = "The data are typed into the model." if model.likelihoods else "There are no data."
        return [tag("p", typed, f" {model.rows}." if model.rows.used > 1 else "")]
    edited = ", edited in Chainwatch" if source.edited else ""
    used = model.rows.reasons == LeftOut.USED
    # The other columns may hold names or notes that are not meant for the report's readers.
    read = {
        name.text for line in model.lines for name in (*line.names, *line.indices, *line.mentions())
    }
    in_model = [column for column in source.columns if column.name in read]
    columns = [_describe(column, used) for column in in_model[:_MOST_COLUMNS]]
    parts: list[str] = [
        tag(
            "p",
            f"{source.name or 'The table'}{edited}: {model.rows}. ",
            " ".join(source.layout.notes),
        ),
        table(("column", "missing", "in the rows used"), columns),
    ]
    if len(in_model) > _MOST_COLUMNS:
        parts.append(tag("p", f"The first {_MOST_COLUMNS} of {len(in_model):,} columns."))
    if not used.all():
        left_out = {
            why: np.flatnonzero(model.rows.reasons == code) for code, why in _REASONS.items()
        }
        named = [(why, _name_rows(source, rows)) for why, rows in left_out.items() if len(rows)]
        parts += [tag("h3", "Rows left out"), facts(named)]
    return parts


def _describe(column: Column, used: np.ndarray) -> tuple[str, str, str]:
    values = column.values[used]
    values = values[~np.isnan(values)]
    if not len(values):
        holds = "nothing"
    elif column.labels is not None:
        holds = listed([shortened(column.labels[int(code)], 40) for code in np.unique(values)], 4)
    else:
        with np.errstate(all="ignore"):
            holds = f"{values.min():.8g} to {values.max():.8g}, mean {values.mean():.6g}"
    return column.name, f"{column.missing:,}", holds


def _name_rows(source: Table, rows: np.ndarray) -> str:
    """By their lines in the file where those are known, with runs as ranges."""
    lines = source.layout.lines
    in_file = lines is not None and bool(lines[rows].all())
    numbers = lines[rows] if lines is not None and in_file else rows + 1
    breaks = np.flatnonzero(np.diff(numbers) != 1)
    firsts, lasts = numbers[np.append(0, breaks + 1)], numbers[np.append(breaks, -1)]
    runs = zip(firsts[:_MOST_ROWS_NAMED], lasts[:_MOST_ROWS_NAMED], strict=True)
    named = ", ".join(f"{first}" if first == last else f"{first}–{last}" for first, last in runs)
    rest = int((lasts - firsts + 1)[_MOST_ROWS_NAMED:].sum())
    kind = "line" if in_file and not source.layout.sheet else "row"
    return f"{kind}{'s' * (len(rows) > 1)} {named}{f', and {rest:,} more' if rest else ''}"
