"""Collecting reference cycles on the GUI thread alone."""

from __future__ import annotations

import gc
import sys
import threading

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 100
_YOUNG_OBJECTS = 5_000
_YOUNG_ROUNDS, _MIDDLE_ROUNDS = 2, 30  # before the next generation is searched too
_MODULES_OF_A_LIBRARY = 10
_PATIENCE = 10  # a full search of a huge model's graph would hold up Stop, so it waits for a lull


class GarbageCollector(QObject):
    """Python collects on whichever thread happens to allocate; a widget freed there crashes Qt."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._modules = 0
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        young, middle, old = gc.get_count()
        if len(sys.modules) >= self._modules + _MODULES_OF_A_LIBRARY:
            # A library is many thousands of objects that last for good. Frozen, they are still
            # freed when nothing refers to them, but are never searched for cycles.
            self._modules = len(sys.modules)
            gc.freeze()
        elif old > _MIDDLE_ROUNDS * (1 if threading.active_count() == 1 else _PATIENCE):
            gc.collect()
        elif middle > _YOUNG_ROUNDS:
            gc.collect(1)
        elif young > _YOUNG_OBJECTS:
            gc.collect(0)
