"""Entries for any menu."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu


def add_entry(
    menu: QMenu,
    caption: str,
    act: Callable[[], object],
    hint: QKeySequence.StandardKey | None = None,
    enabled: bool = True,
) -> QAction:
    """`hint` is shown, not bound: widgets take those keys, and two takers would cancel out."""
    if hint is not None:
        caption += "\t" + QKeySequence(hint).toString(QKeySequence.SequenceFormat.NativeText)
    action = menu.addAction(caption)
    action.triggered.connect(lambda *_: act())
    action.setEnabled(enabled)
    return action


def add_words(menu: QMenu, words: str, act: Callable[[], object], enabled: bool = True) -> QAction:
    """For words that may be the user's own, in which an & marks no key."""
    return add_entry(menu, words.replace("&", "&&"), act, enabled=enabled)
