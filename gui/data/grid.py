"""The grid of cells, under a header that gives each column's kind."""

from __future__ import annotations

from functools import cache
from typing import Any

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QTableView

from core.data import Table
from gui.data.cells import CellsModel, describe
from gui.tables import Index
from gui.theme import colour

_PADDING = 7
_COLUMNS_FITTED = 100
_ROWS_MEASURED = 12
_WIDEST = 220
# Looking up Qt's enumerations and palette would be half the cost of painting a cell.
_SELECTED, _FOCUSED = QStyle.StateFlag.State_Selected, QStyle.StateFlag.State_HasFocus
_ELIDE = Qt.TextElideMode.ElideRight
_ONE_LINE = Qt.AlignmentFlag.AlignVCenter.value | Qt.TextFlag.TextSingleLine.value
_LEFT = _ONE_LINE | Qt.AlignmentFlag.AlignLeft.value
_RIGHT = _ONE_LINE | Qt.AlignmentFlag.AlignRight.value
_colour = cache(colour)


class Grid(QTableView):
    clear_pressed = Signal()

    def __init__(self, cells: CellsModel) -> None:
        super().__init__()
        self._cells = cells
        self._header = _Header(cells)
        self.setAccessibleName("Data table")
        self.setHorizontalHeader(self._header)
        self.setVerticalHeader(_RowNumbers())
        self.setModel(cells)
        self.setItemDelegate(_Delegate(cells, self))
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        rows = self.verticalHeader()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 6)
        rows.setHighlightSections(False)
        cells.looks_changed.connect(self._refresh)

    def selected_block(self) -> tuple[range, range]:
        """Rows and columns. Asking for the selected indexes would list a million of them."""
        selection = self.selectionModel().selection()
        parts = [selection.at(position) for position in range(selection.count())]
        if not parts:
            return range(0), range(0)
        return (
            range(min(part.top() for part in parts), max(part.bottom() for part in parts) + 1),
            range(min(part.left() for part in parts), max(part.right() for part in parts) + 1),
        )

    def go_to(self, row: int, column: int) -> None:
        index = self._cells.index(row, column)
        self.setCurrentIndex(index)
        self.scrollTo(index, QTableView.ScrollHint.PositionAtCenter)

    def show_table(self, table: Table) -> None:
        """Keeping the place, if it is the same table with rows added or removed."""
        current, same_columns = self.currentIndex(), table.names == self._cells.table.names
        row, column, top = current.row(), current.column(), self.verticalScrollBar().value()
        self._cells.set_table(table)
        self._fit_columns(widen_only=same_columns)
        if same_columns and row >= 0 and not self.currentIndex().isValid():
            self.setCurrentIndex(self._cells.index(min(row, len(table) - 1), column))
            self.verticalScrollBar().setValue(top)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = QKeySequence.StandardKey
        if any(map(event.matches, (keys.Copy, keys.Paste, keys.Undo, keys.Redo))):
            event.ignore()  # for the panel
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.clear_pressed.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.state() != QTableView.State.EditingState and self.currentIndex().isValid():
                self.edit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        _colour.cache_clear()  # the theme may have changed
        super().paintEvent(event)

    def _refresh(self) -> None:
        self.viewport().update()
        self._header.viewport().update()

    def _fit_columns(self, widen_only: bool) -> None:
        rows = range(min(_ROWS_MEASURED, self._cells.rowCount()))
        measure = self.fontMetrics().horizontalAdvance
        for at in range(min(_COLUMNS_FITTED, self._cells.columnCount())):
            width = self._header.sectionSizeFromContents(at).width()
            if widen_only:
                self.setColumnWidth(at, max(self.columnWidth(at), min(width, _WIDEST)))
                continue
            texts = [self._cells.display(row, at) for row in rows]
            width = max(width, measure(max(texts, key=len, default="") + "0") + 2 * _PADDING)
            self.setColumnWidth(at, min(width, _WIDEST))


class _Delegate(QStyledItemDelegate):
    """Qt's own asks the model seven questions for each cell, too many for smooth scrolling."""

    def __init__(self, cells: CellsModel, grid: QTableView) -> None:
        super().__init__(grid)
        self._digit_width = grid.fontMetrics().horizontalAdvance("0")
        self._cells = cells

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        row, at = index.row(), index.column()
        rect, state = option.rect, option.state
        ink, wash = self._cells.colours(row, at)
        wash = "selection" if _SELECTED in state else wash
        if wash:
            painter.fillRect(rect, _colour(wash))
        if _FOCUSED in state:
            painter.setPen(_colour("accent"))
            painter.drawRect(rect.adjusted(0, 0, -1, -1))
        line = rect.adjusted(_PADDING, 0, -_PADDING, 0)
        text, is_text = self._cells.display(row, at), self._cells.table.columns[at].is_text
        if is_text or len(text) * self._digit_width > line.width():
            text = option.fontMetrics.elidedText(text, _ELIDE, line.width())
        painter.setPen(_colour(ink))
        painter.drawText(line, _LEFT if is_text else _RIGHT, text)


class _RowNumbers(QHeaderView):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.setSectionsClickable(True)

    def sizeHint(self) -> QSize:
        """Qt's own asks a dozen questions about each of two hundred rows."""
        return self.sectionSizeFromContents(self.count() - 1) if self.count() else QSize(0, 0)


class _Header(QHeaderView):
    """Painted here, since Qt's own painting asks every row whether it is selected."""

    def __init__(self, cells: CellsModel) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._cells = cells
        self.setSectionsClickable(True)
        self.setAccessibleName("Columns")

    def sizeHint(self) -> QSize:
        return QSize(0, sum(QFontMetrics(font).height() for font in self._fonts()) + 7)

    def sectionSizeFromContents(self, section: int) -> QSize:
        column = self._cells.table.columns[section]
        lines = zip(self._fonts(), (column.name, describe(column)), strict=True)
        width = max(QFontMetrics(font).horizontalAdvance(text) for font, text in lines)
        return QSize(width + 2 * _PADDING + 2, self.sizeHint().height())

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        column = self._cells.table.columns[section]
        painter.save()
        painter.fillRect(rect, colour("caution_wash" if column.doubt else "paper"))
        painter.setPen(colour("border"))
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        painter.drawLine(rect.topRight(), rect.bottomRight())
        side = Qt.AlignmentFlag.AlignLeft if column.is_text else Qt.AlignmentFlag.AlignRight
        line = rect.adjusted(_PADDING, 3, -1 - _PADDING, 0)
        inks = ("ink", "caution" if column.doubt else "muted")
        for font, text, ink in zip(
            self._fonts(), (column.name, describe(column)), inks, strict=True
        ):
            metrics = QFontMetrics(font)
            painter.setFont(font)
            painter.setPen(colour(ink))
            painter.drawText(line, side, metrics.elidedText(text, _ELIDE, line.width()))
            line.setTop(line.top() + metrics.height())
        painter.restore()

    def _fonts(self) -> tuple[QFont, QFont]:
        name, kind = QFont(self.font()), QFont(self.font())
        name.setWeight(QFont.Weight.DemiBold)
        kind.setWeight(QFont.Weight.Normal)
        kind.setPointSizeF(kind.pointSizeF() * 0.85)
        return name, kind
