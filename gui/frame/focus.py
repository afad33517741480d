"""Which widget has the keyboard, and which gets it next."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import QRect, Qt
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QPlainTextEdit, QWidget

_OVERLAP = 2  # pixels that neighbours may share


def commit_typing() -> None:
    """A box hands over its value when it loses the focus, which no shortcut or toolbar takes."""
    box = QApplication.focusWidget()
    if isinstance(box, QLineEdit | QAbstractSpinBox):
        box.clearFocus()
        if box.isVisible():
            box.setFocus()


def nearest_with(method: str, *, past_text_boxes: bool = False) -> QWidget | None:
    """The focused widget, or the closest one around it, that has such a method."""
    widget = QApplication.focusWidget()
    while widget is not None:
        passed_over = past_text_boxes and isinstance(widget, QLineEdit | QPlainTextEdit)
        if callable(getattr(widget, method, None)) and not passed_over:
            return widget
        widget = widget.parentWidget()
    return None


def pass_focus(window: QWidget, forwards: bool) -> bool:
    """Tab goes in the order of reading. Qt's own is that in which the widgets were made."""
    now = window.focusWidget()
    stops = list(_tab_stops(window, now))
    if not stops:
        return False
    at = stops.index(now) if now in stops else -forwards
    reasons = Qt.FocusReason.BacktabFocusReason, Qt.FocusReason.TabFocusReason
    window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    stops[(at + (1 if forwards else -1)) % len(stops)].setFocus(reasons[forwards])
    return True


def _tab_stops(widget: QWidget, now: QWidget | None) -> Iterator[QWidget]:
    takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
    if widget is now or (takes_tab and widget.focusProxy() is None):
        yield widget
    parts = [
        (part.geometry(), part)
        for part in widget.children()
        if isinstance(part, QWidget) and part.isVisible() and part.isEnabled()
        if not (part.isWindow() or part.size().isEmpty())
    ]
    for part in _as_read(parts):
        yield from _tab_stops(part, now)


def _as_read(parts: list[tuple[QRect, QWidget]]) -> list[QWidget]:
    """Cut into rows wherever nothing crosses, or else into columns, and each of those again."""
    for start, end in ((QRect.top, QRect.bottom), (QRect.left, QRect.right)):
        groups: list[list[tuple[QRect, QWidget]]] = []
        reach = 0
        for box, part in sorted(parts, key=lambda each: start(each[0])):
            if not groups or start(box) >= reach - _OVERLAP:
                groups.append([])
            groups[-1].append((box, part))
            reach = max(reach, end(box)) if len(groups[-1]) > 1 else end(box)
        if len(groups) > 1:
            return [part for group in groups for part in _as_read(group)]
    return [part for _, part in parts]
