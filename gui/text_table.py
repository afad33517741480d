"""Read-only tables of text that fit their columns to it, sort by their figures, and copy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QSize, Qt
from PySide6.QtGui import QIcon, QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QStyle, QStyledItemDelegate, QTableView

from core.files.tables import format_rows
from core.fit import Array
from gui.tables import ROOT, Index, add_command, alignment, as_plain_rows
from gui.widgets import plain_tooltip

_Role = Qt.ItemDataRole
_MEASURED_ROWS = 20
_NARROWEST_NAMES, _WIDEST_FIGURES = 96, 150
_WIDEST = 280
_MEASURE, _MOST_PADDING = 1_100, 150  # figures spread wider are hard to read across
_WINDOW_A_ROW = 130  # pixels of the window's height for each row of a ShortTable
_SELECTED = QStyle.StateFlag.State_Selected
_FIGURES = alignment(1).value | Qt.TextFlag.TextSingleLine.value


@dataclass(frozen=True)
class Contents:
    """Cells are made when they are shown. `values` has the figures of each column but the first."""

    header: Sequence[str] = ()
    tooltips: Sequence[str] = ()
    rows: Sequence[int] = ()
    cell: Callable[[int, int], str] = lambda row, column: ""
    values: Sequence[Array] = ()
    icon: Callable[[int], QIcon | None] = lambda row: None
    remark: Callable[[int], str] = lambda row: ""  # a row's tooltip

    @classmethod
    def of(cls, header: Sequence[str], rows: Sequence[Sequence[object]], **rest: Any) -> Contents:
        return cls(header, rows=range(len(rows)), cell=lambda row, at: str(rows[row][at]), **rest)


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.contents = Contents()
        self.order: Sequence[int] = ()
        self._sorted_by, self._descending = -1, False

    def set_contents(self, contents: Contents) -> None:
        reshaped = (contents.header, len(contents.rows)) != (self.contents.header, len(self.order))
        if reshaped:
            self.beginResetModel()
        self.contents = contents
        self.order = self._ordered()
        if reshaped:
            self.endResetModel()
        elif len(self.order):
            last = self.index(len(self.order) - 1, len(contents.header) - 1)
            self.dataChanged.emit(self.index(0, 0), last)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorted_by, self._descending = column, order == Qt.SortOrder.DescendingOrder
        self.set_contents(self.contents)

    def _ordered(self) -> Sequence[int]:
        contents, column = self.contents, self._sorted_by
        if column == 0 and contents.values:
            names = sorted(contents.rows, key=lambda row: contents.cell(row, 0).casefold())
            return names[::-1] if self._descending else names
        if not 0 < column <= len(contents.values):
            return contents.rows
        rows = np.asarray(contents.rows, int)
        figures = contents.values[column - 1][rows]
        return list(rows[np.argsort(-figures if self._descending else figures, kind="stable")])

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.contents.header)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self.contents.cell(self.order[index.row()], index.column())
        if role == _Role.DecorationRole and index.column() == 0:
            return self.contents.icon(self.order[index.row()])
        if role == _Role.ToolTipRole and (remark := self.contents.remark(self.order[index.row()])):
            return plain_tooltip(remark)
        if role == _Role.ToolTipRole and index.column() == 0:
            return plain_tooltip(self.data(index))
        return self._about_column(index.column(), role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self.contents.header):
            return None
        if role == _Role.DisplayRole:
            return self.contents.header[section]
        return self._about_column(section, role)

    def _about_column(self, column: int, role: int) -> Any:
        if role == _Role.TextAlignmentRole:
            return alignment(column)
        if role == _Role.ToolTipRole and self.contents.tooltips:
            return plain_tooltip(self.contents.tooltips[column])
        return None


class _Delegate(QStyledItemDelegate):
    """Qt's own asks the model seven questions for each cell, at every update of a live summary."""

    def __init__(self, rows: _Rows) -> None:
        super().__init__(rows)
        self._rows = rows

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        column, rows = index.column(), self._rows
        text = rows.contents.cell(rows.order[index.row()], column)
        line = option.rect.adjusted(3, 0, -3, 0)
        fits = option.fontMetrics.horizontalAdvance(text) <= line.width()
        if column and fits and _SELECTED not in option.state:
            painter.setPen(option.palette.text().color())
            painter.drawText(line, _FIGURES, text)
        else:
            super().paint(painter, option, index)


class TextTable(QTableView):
    def __init__(self, name: str, *, sorts: bool = False) -> None:
        super().__init__()
        self.rows = _Rows()
        self._needed: list[int] = []
        self.setModel(self.rows)
        self.setItemDelegate(_Delegate(self.rows))
        as_plain_rows(self, name)
        self.setAlternatingRowColors(True)
        self.setIconSize(QSize(14, 14))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        add_command(self, "Copy", self.copy, QKeySequence.StandardKey.Copy)
        if sorts:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            header.setSortIndicatorClearable(True)
            self.setSortingEnabled(True)
            add_command(self, "Sort by This Column", self._sort_by_current, "S")

    def show_contents(self, contents: Contents) -> None:
        """While the figures change, columns narrow only to fit, so that the table holds still."""
        old = self.rows.contents
        if (contents.header, contents.rows) != (old.header, old.rows):
            self._needed = [0] * len(contents.header)
        contents = replace(contents, cell=cache(contents.cell))
        self.rows.set_contents(contents)
        measure = self.fontMetrics().horizontalAdvance
        needed = []
        for column, heading in enumerate(contents.header):
            cells = (contents.cell(row, column) for row in self.rows.order[:_MEASURED_ROWS])
            needed.append(
                min(max(map(measure, (heading, *cells))) + (11 if column else 34), _WIDEST)
            )
        held = list(map(max, needed, self._needed))
        self._needed = needed if sum(needed) <= self.viewport().width() < sum(held) else held
        self._share_width()

    def height_for(self, rows: float) -> int:
        frame = self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth()
        return frame + round(rows * self.verticalHeader().defaultSectionSize())

    def name_at(self, row: int) -> str:
        return self.rows.contents.cell(self.rows.order[row], 0)

    def copy(self) -> None:
        """The selected rows or, with none selected, all of them."""
        contents, order = self.rows.contents, self.rows.order
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        chosen = sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})
        columns = range(len(contents.header))
        rows = [
            [contents.cell(order[row], column) for column in columns]
            for row in chosen or range(len(order))
        ]
        QApplication.clipboard().setText(format_rows(contents.header, rows, "tsv"))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _share_width(self) -> None:
        """Long names give way to the figures."""
        needed = np.array(self._needed, int)
        spare = self.viewport().width() - needed.sum()
        if spare >= 0:
            most = max(_MEASURE - needed.sum(), _MOST_PADDING * len(needed))
            widths = needed + min(spare, most) // max(len(needed), 1)
        else:
            least = np.where(np.arange(len(needed)), _WIDEST_FIGURES, _NARROWEST_NAMES)
            slack = np.maximum(needed - least, 0)
            widths = needed - np.ceil(slack * min(-spare / max(slack.sum(), 1), 1))
        for column, width in enumerate(widths):
            self.setColumnWidth(column, int(width))

    def _sort_by_current(self) -> None:
        header, column = self.horizontalHeader(), max(self.currentIndex().column(), 0)
        rising = Qt.SortOrder.AscendingOrder
        again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (column, rising)
        self.sortByColumn(column, Qt.SortOrder.DescendingOrder if again else rising)


class ShortTable(TextTable):
    """It goes under a plot, so it is as tall as its first few rows, and hidden if it has none."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalScrollBar().rangeChanged.connect(self._fit_height)
        self.hide()

    def show_contents(self, contents: Contents) -> None:
        self.rows.set_contents(Contents())  # new figures, with no widths or selection to keep
        super().show_contents(contents)
        self.setVisible(bool(contents.rows))
        self._fit_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def _fit_height(self) -> None:
        rows, bar = len(self.rows.order), self.horizontalScrollBar()
        most = max(self.window().height() // _WINDOW_A_ROW, 5)
        # Half a row peeps out, to show that there are more.
        height = self.height_for(rows if rows <= most else most - 0.5)
        self.setFixedHeight(height + bar.sizeHint().height() * (bar.maximum() > 0))
