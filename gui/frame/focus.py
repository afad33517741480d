"""Acting on whichever widget has the keyboard."""

from __future__ import annotations

from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QPlainTextEdit, QWidget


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
