"""Lets workers stand aside while the GUI thread is behind."""

from __future__ import annotations

import sys
import time
from threading import Event, local

from PySide6.QtCore import QObject, Qt, QTimer

_BEAT_MS = 8
_LATE, _AWAY = 0.011, 0.1  # seconds without a beat
_worker = local()


class Pulse(QTimer):
    """Qt calls into Python hundreds of times in one paint, and each call queues for the GIL behind
    any worker that is running Python. Beside one, a turn of the event loop takes twice as long.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._last = 0.0
        self.timeout.connect(self._beat)

    def begin(self) -> None:
        if not self.isActive():
            self._beat()
            self.start()

    def give_way(self, stop: Event) -> None:
        """On a worker, as it starts and at each checkpoint."""
        _worker.pulse = self
        while self.is_late() and not stop.wait(0.003):
            pass

    def is_late(self) -> bool:
        """A GUI thread that is away for long may be waiting for this very work."""
        return _LATE < time.monotonic() - self._last < _AWAY

    def _beat(self) -> None:
        self._last = time.monotonic()


def give_way_in_imports() -> None:
    """A library has no checkpoints, and loading one on a worker is up to a second of Python."""
    sys.meta_path.insert(0, _BetweenModules())


class _BetweenModules:
    def find_spec(self, *_: object, **__: object) -> None:
        """Only briefly, since it holds a lock that the GUI thread's own imports need."""
        if hasattr(_worker, "pulse") and _worker.pulse.is_late():
            time.sleep(_LATE)
