"""The parameter list: which quantities are plotted, and in what order."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QAbstractItemModel, QEvent, QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QShortcut, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from core.plots.listing import Group, list_groups
from gui.diagnostics.parameter_rows import FOLD, HEALTH, NAME, ParameterRows
from gui.document import Document
from gui.tables import Index, as_plain_rows
from gui.widgets import link_button

_INDENT = 14
_UNFOLDED_ROWS = 16  # a list that would be no longer than this starts unfolded


class ParameterList(QWidget):
    listed = Signal()  # other rows, or another order
    ticks_changed = Signal()
    pointed_at = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._listed_for: object = None
        self._quantities: object = document.fit and document.fit.quantities
        self.rows = ParameterRows()
        self.filter = QLineEdit(placeholderText="Filter parameters", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter parameters")
        self.filter.setToolTip("Part of a name, or several with commas between them")
        QShortcut(QKeySequence.StandardKey.Find, self, self._find)
        self.worst_first = QCheckBox("Worst first")
        self.worst_first.setToolTip("Order by the verdict, then by R-hat and effective draws")
        self.all_button = link_button("All", "Plot every parameter")
        self.none_button = link_button("None", "Untick every parameter")
        self.table = _RowsView(self.rows)

        row = QHBoxLayout()
        row.setSpacing(0)
        row.addWidget(self.worst_first, 1)
        row.addWidget(self.all_button)
        row.addWidget(self.none_button)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        column.addWidget(self.filter)
        column.addLayout(row)
        column.addWidget(self.table, 1)

        self.rows.ticks_changed.connect(self.ticks_changed)
        self.filter.textChanged.connect(self._relist)
        self.worst_first.toggled.connect(self._relist)
        self.all_button.clicked.connect(self.rows.tick_all)
        self.none_button.clicked.connect(lambda: self.rows.tick_only(()))
        self.table.clicked.connect(self._click)
        self.table.doubleClicked.connect(self._double_click)
        document.replaced.connect(self._start_afresh)
        document.fit_changed.connect(self._follow_fit)
        document.assessment_changed.connect(self._follow_assessment)

    def ticked(self) -> list[str] | None:
        """None until the present fit's quantities have been listed."""
        return self.rows.ticked() if self.rows.groups or self.filter.text() else None

    def summary_rows(self) -> list[int] | None:
        """None until the present fit's quantities have been listed."""
        if not (self.rows.groups or self.filter.text()):
            return None
        return [row for group in self.rows.groups for row in group.rows]

    def tick_only(self, names: Sequence[str]) -> None:
        listed = {name for group in self.rows.groups for name in group.names}
        if not listed.issuperset(names):
            self.filter.clear()
        self.rows.tick_only(names)

    def showEvent(self, event: QShowEvent) -> None:
        self._listed_for = None
        self._follow_assessment()

    def _find(self) -> None:
        self.filter.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _start_afresh(self) -> None:
        self.filter.clear()
        self.rows.tick_all()

    def _follow_fit(self) -> None:
        fit = self._document.fit
        if fit is not None and fit.quantities is not self._quantities:
            if fit.quantities != self._quantities:
                self._document.jobs.cancel("diagnostics.list", self)
                self._listed_for = None
                self.filter.clear()
                self._take_groups([])
                self.rows.tick_all()
            self._quantities = fit.quantities
        self._relist()

    def _follow_assessment(self) -> None:
        self.rows.set_verdict(self._document.verdict)
        self._relist()

    def _relist(self) -> None:
        document, text = self._document, self.filter.text()
        fit, summary, verdict = document.fit, document.summary, document.verdict
        if fit is None or not self.isVisible():
            return
        self.worst_first.setEnabled(fit.is_markov)
        worst_by = (summary, verdict) if summary and verdict else None
        worst_by = worst_by if self.worst_first.isChecked() and fit.is_markov else None
        # Rows that kept changing places could not be read, so mid-run their order is found once.
        order = worst_by and (worst_by[1].level == "early" or worst_by[1])
        wanted = fit.key, text, order, [bool(chain.stats) for chain in fit.chains[:1]]
        if wanted != self._listed_for:
            self._listed_for = wanted
            work = partial(list_groups, fit, text, worst_by)
            document.jobs.submit("diagnostics.list", work, self._take_groups)

    def _take_groups(self, groups: list[Group]) -> None:
        if groups != self.rows.groups:
            short = sum(len(group.names) for group in groups) <= _UNFOLDED_ROWS
            self.rows.set_groups(groups, [group.variable for group in groups if short])
            self.table.setColumnHidden(FOLD, not any(group.labels for group in groups))
            self.listed.emit()
        self.ticks_changed.emit()

    def _click(self, index: QModelIndex) -> None:
        if index.column() == FOLD and self.rows.at(index.row())[1] is None:
            self.rows.fold(index.row())
        else:
            self.pointed_at.emit(self.rows.names_at(index.row())[0])

    def _double_click(self, index: QModelIndex) -> None:
        if index.column() != FOLD:
            self.rows.tick_only(self.rows.names_at(index.row()))


class _RowsView(QTableView):
    """Space ticks a row, Enter ticks it alone, and the left and right arrows fold its group."""

    def __init__(self, rows: ParameterRows) -> None:
        super().__init__()
        self._rows = rows
        self.setModel(rows)
        as_plain_rows(self, "Parameters")
        self.setItemDelegateForColumn(NAME, _Indenting(rows))
        self.setIconSize(QSize(14, 14))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.hide()
        header.setMinimumSectionSize(10)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(FOLD, 20)
        header.resizeSection(HEALTH, 24)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, key, rows = self.currentIndex().row(), event.key(), self._rows
        if row < 0:
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            rows.fold(row, key == Qt.Key.Key_Left)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            rows.tick_only(rows.names_at(row))
        elif key == Qt.Key.Key_Space:
            index, role = rows.index(row, NAME), Qt.ItemDataRole.CheckStateRole
            ticked = rows.data(index, role) == Qt.CheckState.Checked
            rows.setData(index, Qt.CheckState.Unchecked if ticked else Qt.CheckState.Checked, role)
        else:
            super().keyPressEvent(event)


class _Indenting(QStyledItemDelegate):
    def __init__(self, rows: ParameterRows) -> None:
        super().__init__(rows)
        self._rows = rows

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, option.palette.highlight())
        super().paint(painter, self._indented(option, index), index)

    def editorEvent(
        self, event: QEvent, model: QAbstractItemModel, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        return super().editorEvent(event, model, self._indented(option, index), index)

    def _indented(self, option: QStyleOptionViewItem, index: Index) -> QStyleOptionViewItem:
        moved = QStyleOptionViewItem(option)
        is_level = self._rows.at(index.row())[1] is not None
        moved.rect = option.rect.adjusted(3 + _INDENT * is_level, 0, 0, 0)
        return moved
