"""What the tables of every tab share."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QTableView, QWidget

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


def as_plain_rows(table: QTableView, name: str) -> None:
    """Rows of one line, with no grid or numbers, that are selected whole. Tab leaves the table."""
    table.setAccessibleName(name)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.verticalHeader().hide()


def alignment(column: int) -> Qt.AlignmentFlag:
    """Names to the left, and figures to the right."""
    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


def add_command(
    table: QWidget, text: str, act: Callable[[], None], keys: QKeySequence.StandardKey | str = ""
) -> None:
    """An entry in the table's own menu, whose keys work while it has the focus."""
    action = QAction(text, table)
    action.setShortcut(QKeySequence(keys))
    action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    action.triggered.connect(act)
    table.addAction(action)
    table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
