"""An Exhibit's table, as tall as its first few rows."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from core.files.tables import format_rows, write_rows
from core.plots.figure import Numbers
from gui.plots.saving import TABLES, ask_path, file_jobs
from gui.tables import ROOT, Index, add_command, as_plain_rows
from gui.widgets import plain_tooltip

_MOST_ROWS = 5
_WIDEST = 280
_MEANINGS = {
    "MC error": "How far the mean might move in another run; it should be small beside the SD.",
    "Bayes factor": "Above 1, the data favour it; about 3 is slight, and 20 is strong.",
    "elpd (LOO)": "How well the fit predicts each row when it is left out; higher is better.",
    "elpd (WAIC)": "An estimate of how well the fit predicts new rows; higher is better.",
    "Difference": "From the best fit; under 4, or under two of its SEs, it could be chance.",
    "Its SE": "The standard error of the difference, from the rows' paired scores.",
    "Parameters": "The effective number of parameters; pooling makes it smaller than the count.",
    "Weight": "In proportion to exp(elpd); it takes no account of the standard errors.",
    "Stacking": "Its share in the mix of these fits that predicts left-out rows best.",
    "Highest k": "The most influential row's Pareto k; under 0.7 is good.",
    "Pareto k": "How much the row sways the posterior; under 0.7 is good.",
    "Log marginal": "The log probability of the data, averaged over the prior; higher is better.",
    "Coverage": "It should be near the interval's width.",
    "Plausibility": "Ways times prior, scaled to add up to 1: the posterior.",
}


class _Rows(QAbstractTableModel):
    numbers = Numbers((), ())

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.numbers.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.numbers.header)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.numbers.rows[index.row()][index.column()]
        return _aligned(index.column()) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.numbers.header):
            return None
        title = self.numbers.header[section]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _aligned(section)
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tooltip(_MEANINGS.get(title, title))
        return title if role == Qt.ItemDataRole.DisplayRole else None


def _aligned(column: int) -> Qt.AlignmentFlag:
    across = Qt.AlignmentFlag.AlignHCenter if column else Qt.AlignmentFlag.AlignLeft
    return across | Qt.AlignmentFlag.AlignVCenter


class ResultTable(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._rows = _Rows(self)
        self._widths: list[int] = []
        self.setModel(self._rows)
        as_plain_rows(self, name)
        self.setAlternatingRowColors(True)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setMinimumSectionSize(10)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        add_command(self, "Copy", self.copy, QKeySequence.StandardKey.Copy)
        add_command(self, "Save Table…", self._save)
        self.hide()

    @property
    def numbers(self) -> Numbers:
        return self._rows.numbers

    def show_numbers(self, numbers: Numbers | None) -> None:
        self._rows.beginResetModel()
        self._rows.numbers = numbers = numbers or Numbers((), ())
        self._rows.endResetModel()
        measure = self.fontMetrics().horizontalAdvance
        self._widths = [
            min(max(measure(str(cell)) for cell in column) + 22, _WIDEST)
            for column in zip(numbers.header, *numbers.rows[:40], strict=True)
        ]
        self.setVisible(bool(numbers.rows))
        self._fit()

    def copy(self) -> None:
        """The selected rows or, with none, all of them."""
        chosen = sorted(index.row() for index in self.selectionModel().selectedRows())
        rows = [self.numbers.rows[row] for row in chosen] or self.numbers.rows
        QGuiApplication.clipboard().setText(format_rows(self.numbers.header, rows, "tsv"))

    def save(self, numbers: Numbers, stem: str) -> None:
        if path := ask_path(self, "Save Table", stem, TABLES):
            file_jobs(self).write(path, lambda: write_rows(path, numbers.header, numbers.rows))

    def _save(self) -> None:
        self.save(self.numbers, "table")

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        rows, edges = len(self.numbers.rows), 2 * self.frameWidth()
        # Half a row peeps out, to show that there are more.
        shown = rows if rows <= _MOST_ROWS else _MOST_ROWS - 0.5
        bar = self.verticalScrollBar().sizeHint().width()
        spare = self.width() - edges - bar * (rows > shown) - sum(self._widths)
        for column, width in enumerate(self._widths):
            self.setColumnWidth(column, width + max(spare, 0) // len(self._widths))
        height = self.horizontalHeader().sizeHint().height() + edges + bar * (spare < 0)
        self.setFixedHeight(height + round(shown * self.verticalHeader().defaultSectionSize()))
