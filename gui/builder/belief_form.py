"""A prior said in words: "90% between 2 and 10"."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QWidget

from gui.widgets import label


class BeliefForm(QWidget):
    submitted = Signal(str, str, str)  # as typed: the percentage and the two bounds

    def __init__(self) -> None:
        super().__init__()
        self.percent, self.low, self.high = QLineEdit("90"), QLineEdit(), QLineEdit()
        self.button = QPushButton("Set")
        self.percent.setFixedWidth(44)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        parts = (
            (self.percent, "Percentage between the bounds", "% between"),
            (self.low, "Lower bound", "and"),
            (self.high, "Upper bound", ""),
        )
        for box, name, words in parts:
            box.setAccessibleName(name)
            box.returnPressed.connect(self._submit)
            row.addWidget(box)
            if words:
                row.addWidget(label(words))
        row.addWidget(self.button)
        self.button.clicked.connect(self._submit)

    def _submit(self) -> None:
        self.submitted.emit(self.percent.text(), self.low.text(), self.high.text())
