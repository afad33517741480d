"""A Table as Qt's views want it. Only the cells on show are ever touched."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QObject,
    Qt,
    Signal,
)

from core.data import Column, Table
from core.data.edit import WrittenCells
from core.model import LeftOut
from core.wording import counted
from gui.tables import ROOT, Index
from gui.widgets import plain_tooltip

if TYPE_CHECKING:
    from core.model import RowUse

_Role = Qt.ItemDataRole
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WHY_LEFT_OUT = {
    LeftOut.MISSING: "Left out: a column that the model uses has no value here.",
    LeftOut.NOT_KEPT: "Left out by the model's keep line.",
    LeftOut.NO_LAG: "Left out: no earlier row gives it a lag.",
}


def describe(column: Column) -> str:
    if column.doubt:
        return "needs a choice"
    if column.labels is not None:
        kind = f"text, {counted(len(column.labels), 'level')}"
    else:
        kind = "yes/no as 1/0" if column.is_yes_no else "number"
    return f"{kind}, {column.missing:,} missing" if column.missing else kind


class CellsModel(QAbstractTableModel):
    typed = Signal(int, int, str)
    looks_changed = Signal()  # unlike dataChanged, this leaves alone a cell that is being typed in

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = Table(())
        self._rows = 0
        self._use: RowUse | None = None
        self._highlighted: frozenset[int] = frozenset()
        self._written: dict[int, WrittenCells] = {}
        self._by_role = {
            _Role.DisplayRole.value: self.display,
            _Role.EditRole.value: self.text,
            _Role.ToolTipRole.value: lambda row, at: plain_tooltip(self._remark(row, at)),
            _Role.AccessibleDescriptionRole.value: self._remark,
        }

    def set_table(self, table: Table) -> None:
        reshaped = (len(table), table.names) != (self._rows, self.table.names)
        if reshaped:
            self.beginResetModel()
            self._use = None
        self.table, self._rows = table, len(table)
        self._written = {at: WrittenCells(c) for at, c in enumerate(table.columns) if c.doubt}
        if reshaped:
            self.endResetModel()
        self.looks_changed.emit()

    def set_use(self, use: RowUse | None) -> None:
        self._use = use
        self.looks_changed.emit()

    def set_highlighted(self, rows: tuple[int, ...]) -> None:
        self._highlighted = frozenset(rows)
        self.looks_changed.emit()

    def text(self, row: int, column: int) -> str:
        """In full. A column in doubt shows its cells as they were written."""
        if column in self._written:
            return self._written[column][row]
        return self.table.columns[column].text(row)

    def display(self, row: int, at: int) -> str:
        column = self.table.columns[at]
        text = self.text(row, at)
        if len(text) > 11 and "." in text and not column.is_text and not column.doubt:
            return f"{float(text):.10g}"
        return text[:200] or "NA"

    def colours(self, row: int, column: int) -> tuple[str, str | None]:
        """The roles of a cell's ink and of its background, if it has one."""
        if self._is_stray(row, column):
            return "bad", "bad_wash"
        left_out = self._left_out(row)
        is_missing = column not in self._written and math.isnan(
            self.table.columns[column].values[row]
        )
        ink = "disabled" if left_out or is_missing else "ink"
        return ink, "caution_wash" if row in self._highlighted else "window" if left_out else None

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        answer = self._by_role.get(role)
        return answer(index.row(), index.column()) if answer and index.isValid() else None

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if value != self.text(index.row(), index.column()):
            self.typed.emit(index.row(), index.column(), value)
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            if role == _Role.TextAlignmentRole:
                return _RIGHT
            return str(section + 1) if role == _Role.DisplayRole else None
        if not 0 <= section < len(self.table.columns):
            return None
        column = self.table.columns[section]
        if role == _Role.ToolTipRole:
            details = column.doubt.cause if column.doubt else describe(column)
            return plain_tooltip(f"{column.name}\n{details}\nRight-click to rename or correct it.")
        if role == _Role.AccessibleTextRole:
            return f"{column.name}, {describe(column)}"
        return column.name if role == _Role.DisplayRole else None

    def _left_out(self, row: int) -> int:
        reasons = self._use.reasons if self._use else None
        return 0 if reasons is None else int(reasons[row])

    def _is_stray(self, row: int, at: int) -> bool:
        doubt = self.table.columns[at].doubt
        return doubt is not None and (
            row == doubt.row or any(self.text(row, at) in c.change.missing for c in doubt.choices)
        )

    def _remark(self, row: int, at: int) -> str:
        doubt = self.table.columns[at].doubt
        if doubt and self._is_stray(row, at):
            return doubt.cause
        return _WHY_LEFT_OUT.get(LeftOut(self._left_out(row)), "")
