"""Collecting reference cycles on the GUI thread alone."""

from __future__ import annotations

import gc

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 250
_YOUNG_OBJECTS = 5_000
_ROUNDS_BEFORE_NEXT_GENERATION = 10


class GarbageCollector(QObject):
    """Python collects on whichever thread happens to allocate; a widget freed there crashes Qt."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        young, middle, old = gc.get_count()
        if old > _ROUNDS_BEFORE_NEXT_GENERATION:
            gc.collect()
        elif middle > _ROUNDS_BEFORE_NEXT_GENERATION:
            gc.collect(1)
        elif young > _YOUNG_OBJECTS:
            gc.collect(0)
