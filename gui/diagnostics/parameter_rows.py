"""The rows of the parameter list.

A folded tree is kept as a flat table, since Qt's tree view visits every row that is unfolded, and
its table view only those in sight.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal

from core.diagnostics.findings import Verdict
from core.diagnostics.summary import LOG_DENSITY
from core.plots.listing import Group
from gui.tables import ROOT, Index
from gui.widgets import chevron_icon, dot_icon, plain_tooltip

FOLD, NAME, HEALTH = range(3)
CONCERNS = (
    ("good", "No check has found anything wrong with it."),
    ("caution", "Be careful with it: see the findings."),
    ("bad", "Do not trust it yet: see the findings."),
)
_Role = Qt.ItemDataRole


class ParameterRows(QAbstractTableModel):
    ticks_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.groups: list[Group] = []
        self._verdict: Verdict | None = None
        self._unfolded: set[str] = set()
        self._starts = [0]
        # A name is ticked if `_all` says so, unless it is an exception.
        self._all = True
        self._exceptions = {LOG_DENSITY.name}

    def set_groups(self, groups: list[Group], unfolded: Iterable[str] | None = None) -> None:
        self.beginResetModel()
        self.groups = groups
        self._unfolded = self._unfolded if unfolded is None else set(unfolded)
        self._count_rows()
        self.endResetModel()

    def set_verdict(self, verdict: Verdict | None) -> None:
        verdict = None if verdict is None or verdict.level == "early" else verdict
        if verdict is not self._verdict:
            self._verdict = verdict
            self._repaint()

    def ticked(self) -> list[str]:
        return [name for group in self.groups for name in group.names if self._is_ticked(name)]

    def tick_all(self) -> None:
        self._all, self._exceptions = True, {LOG_DENSITY.name}
        self._announce()

    def tick_only(self, names: Iterable[str]) -> None:
        self._all, self._exceptions = False, set(names)
        self._announce()

    def at(self, row: int) -> tuple[Group, int | None]:
        """A row's group, and which of its levels the row is, if it is not the group's own."""
        place = bisect_right(self._starts, row) - 1
        level = row - self._starts[place] - 1
        return self.groups[place], level if level >= 0 else None

    def names_at(self, row: int) -> list[str]:
        group, level = self.at(row)
        return group.names if level is None else [group.names[level]]

    def fold(self, row: int, folded: bool | None = None) -> None:
        """Fold or unfold the group of this row; with None, whichever it is not."""
        group, level = self.at(row)
        is_open = group.variable in self._unfolded
        if not group.labels or folded == (not is_open):
            return
        first = row + 1 if level is None else row - level
        begin, end = (
            (self.beginRemoveRows, self.endRemoveRows)
            if is_open
            else (self.beginInsertRows, self.endInsertRows)
        )
        begin(ROOT, first, first + len(group.names) - 1)
        self._unfolded ^= {group.variable}
        self._count_rows()
        end()
        self._repaint()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._starts[-1]

    def columnCount(self, parent: Index = ROOT) -> int:
        return 3

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags | Qt.ItemFlag.ItemIsUserCheckable if index.column() == NAME else flags

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        group, level = self.at(index.row())
        if index.column() == NAME:
            return self._about_name(index.row(), role)
        if index.column() == FOLD:
            foldable = role == _Role.DecorationRole and group.labels and level is None
            return chevron_icon(group.variable in self._unfolded) if foldable else None
        rows = group.rows if level is None else group.rows[level : level + 1]
        wanted = role in (_Role.DecorationRole, _Role.ToolTipRole, _Role.AccessibleTextRole)
        if not wanted or self._verdict is None or max(rows) >= len(self._verdict.concern):
            return None
        colour, words = CONCERNS[self._verdict.concern[rows].max()]
        return dot_icon(colour) if role == _Role.DecorationRole else words

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if role != _Role.CheckStateRole:
            return False
        names = self.names_at(index.row())
        if (Qt.CheckState(value) == Qt.CheckState.Checked) == self._all:
            self._exceptions.difference_update(names)
        else:
            self._exceptions.update(names)
        self._announce()
        return True

    def _about_name(self, row: int, role: int) -> Any:
        group, level = self.at(row)
        if role == _Role.DisplayRole:
            if level is not None:
                return group.labels[level]
            return f"{group.variable}  ({len(group.names):,})" if group.labels else group.variable
        if role == _Role.ToolTipRole:
            name = group.variable if level is None else group.names[level]
            return plain_tooltip(f"{name}\nDouble-click to plot only this.")
        if role == _Role.CheckStateRole:
            names = self.names_at(row)
            exceptions = len(self._exceptions.intersection(names))
            if 0 < exceptions < len(names):
                return Qt.CheckState.PartiallyChecked
            ticked = self._is_ticked(names[0])
            return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked
        return None

    def _is_ticked(self, name: str) -> bool:
        return self._all != (name in self._exceptions)

    def _count_rows(self) -> None:
        sizes = (1 + len(g.labels) * (g.variable in self._unfolded) for g in self.groups)
        self._starts = list(accumulate(sizes, initial=0))

    def _announce(self) -> None:
        self._repaint()
        self.ticks_changed.emit()

    def _repaint(self) -> None:
        if self.groups:
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, HEALTH))
