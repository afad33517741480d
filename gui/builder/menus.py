"""Menu entries whose words may be the user's own."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu


def add_action(menu: QMenu, words: str, act: Callable[[], object], enabled: bool = True) -> QAction:
    action = menu.addAction(words.replace("&", "&&"))
    action.triggered.connect(lambda *_: act())
    action.setEnabled(enabled)
    return action
