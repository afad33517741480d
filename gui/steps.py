"""Long work that only the GUI thread may do, cut up so that the window keeps moving."""

from __future__ import annotations

import time
from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer

_SECONDS_A_TURN = 0.005


class Steps(QObject):
    """Runs a generator a little at each turn of the event loop; it yields where it may rest."""

    def __init__(self, work: Iterator[object], parent: QObject) -> None:
        super().__init__(parent)
        self._work = work
        self.is_done = False
        self._turns = QTimer(self, interval=1)  # at 0, painting and other timers could starve
        self._turns.timeout.connect(self._take_turn)

    def start(self) -> None:
        if not self.is_done:
            self._turns.start()

    def finish(self) -> None:
        """Do the rest now."""
        self._advance(float("inf"))

    def cancel(self) -> None:
        self._turns.stop()
        self.is_done = True

    def _take_turn(self) -> None:
        self._turns.stop()  # so that the rest between turns is counted from the end of this one
        self._advance(time.perf_counter() + _SECONDS_A_TURN)
        self.start()

    def _advance(self, deadline: float) -> None:
        if self.is_done:
            return
        self.is_done = True  # and so it stays, if the work ends or fails
        for _ in self._work:
            if time.perf_counter() > deadline:
                self.is_done = False
                return
