"""The summary as a file: every figure in full for a spreadsheet, or rounded for a document."""

from __future__ import annotations

from pathlib import Path

from core.diagnostics.selection import selection_of
from core.diagnostics.summary import Summary
from core.files.summary import summary_table
from core.files.tables import write_rows
from core.fit import Fit


def write_summary(path: Path, fit: Fit, summary: Summary) -> None:
    for_computing = path.suffix.lower() in (".csv", ".tsv")
    table = summary_table(summary, full=for_computing)
    cells = table.values.tolist() if for_computing else [row[1:] for row in table.rows]
    rows = [[name, *row] for name, row in zip(table.names, cells, strict=True)]
    if note := selection_of(fit).note:
        rows.append([note, *[None] * len(table.columns)])
    write_rows(path, table.header, rows)
