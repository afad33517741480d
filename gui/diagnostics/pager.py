"""Stepping through more parameters than one figure should hold."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from gui.widgets import label


class Pager(QWidget):
    turned = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._first, self._size, self._total = 0, 1, 0
        self.place = label(style="muted")
        self.back = self._button("‹", "Previous parameters", -1)
        self.forward = self._button("›", "Next parameters", 1)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        for widget in (self.back, self.place, self.forward):
            row.addWidget(widget)
        self.hide()

    @property
    def page(self) -> slice:
        return slice(self._first, self._first + self._size)

    def set_extent(self, total: int, size: int) -> None:
        self._total, self._size = total, max(size, 1)
        self._go(self._first)

    def rewind(self) -> None:
        self._go(0)

    def go_to(self, item: int) -> None:
        before = self._first
        self._go(item)
        if self._first != before:
            self.turned.emit()

    def _go(self, item: int) -> None:
        self._first = max(min(item, self._total - 1), 0) // self._size * self._size
        last = min(self._first + self._size, self._total)
        self.place.setText(f"{self._first + 1:,}–{last:,} of {self._total:,}")
        self.back.setEnabled(self._first > 0)
        self.forward.setEnabled(last < self._total)
        self.setVisible(self._total > self._size)

    def _button(self, text: str, name: str, step: int) -> QToolButton:
        button = QToolButton()
        button.setText(text)
        button.setAutoRepeat(True)
        button.setToolTip(name)
        button.setAccessibleName(name)
        button.clicked.connect(lambda: self.go_to(self._first + step * self._size))
        return button
