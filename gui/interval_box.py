"""The box that sets the width of every interval."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox

from gui.document import Document


class IntervalBox(QDoubleSpinBox):
    def __init__(self, document: Document, suffix: str = "%") -> None:
        super().__init__(minimum=1, maximum=99.9, decimals=1, suffix=suffix)
        self._document = document
        self.setKeyboardTracking(False)
        self.setAccessibleName("Interval width")
        self.setToolTip("How much of the posterior each interval holds, in every table and plot")
        self.valueChanged.connect(self._set_prob)
        document.prob_changed.connect(self._show_prob)
        self._show_prob()

    def _show_prob(self) -> None:
        with QSignalBlocker(self):
            self.setValue(100 * self._document.prob)

    def _set_prob(self, percent: float) -> None:
        self._document.set_prob(round(percent / 100, 4))
