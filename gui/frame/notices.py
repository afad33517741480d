"""The strip above the tabs, for refusals, recovered work and unexpected errors."""

from __future__ import annotations

import platform
import traceback
from collections.abc import Callable

from PySide6.QtCore import Signal, SignalInstance
from PySide6.QtWidgets import QApplication, QToolButton, QVBoxLayout, QWidget

from core import __version__
from gui.widgets import Level, Message


def error_details(error: BaseException) -> str:
    system = f"Chainwatch {__version__}, Python {platform.python_version()}, {platform.platform()}"
    return "".join([system, "\n\n", *traceback.format_exception(error)])


class Notices(QWidget):
    """A `message` gives way to the next one; an `offer` or a `fault` stays until answered."""

    offer_declined = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(8, 0, 8, 0)
        self._column.setSpacing(4)
        self.offer = self._add_strip(self.offer_declined)
        self.fault = self._add_strip()
        self.message = self._add_strip()

    def post(
        self,
        text: str,
        level: Level = "info",
        action: tuple[str, Callable[[], object]] | None = None,
    ) -> None:
        self.message.show_message(text, level, action)

    def show_refusal(self, error: Exception) -> None:
        self.post(str(error), "bad")

    def show_unexpected(self, error: BaseException) -> None:
        details = error_details(error)
        self.fault.show_message(
            f"Chainwatch met an unexpected error ({type(error).__name__}). Your work is safe.",
            "bad",
            ("Copy Details", lambda: QApplication.clipboard().setText(details)),
        )

    def _add_strip(self, dismissed: SignalInstance | None = None) -> Message:
        strip = Message()
        dismiss = QToolButton()
        dismiss.setText("✕")
        dismiss.setAccessibleName("Dismiss this message")
        dismiss.setToolTip("Dismiss")
        dismiss.clicked.connect(strip.clear)
        if dismissed is not None:
            dismiss.clicked.connect(dismissed)
        row = strip.layout()
        assert row is not None
        row.addWidget(dismiss)
        self._column.addWidget(strip)
        return strip
