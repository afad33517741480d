"""What the first picture of the window does not need, loaded once it is up."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QObject, QTimer

from core import kernels
from gui.frame.tabs import TABS
from gui.jobs import Jobs, libraries_loaded
from gui.plots.strokes import pyqtgraph
from gui.steps import Steps

if TYPE_CHECKING:
    from gui.window import MainWindow

_FIRST_PAINT_MS = 50


class Loading(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._jobs = Jobs(self)  # apart from the document's, which opening a file cancels
        self._jobs.crashed.connect(window.survive)
        self._steps = Steps(self._begin(), self)
        libraries_loaded.clear()
        window.destroyed.connect(lambda: libraries_loaded.set())
        window.tabs.hold()
        QTimer.singleShot(_FIRST_PAINT_MS, self, self._steps.start)

    def _begin(self) -> Iterator[None]:
        # PySide makes each class when it is first named, and another thread could meet it half
        # made. pyqtgraph names them all.
        for module in (QtCore, QtGui, QtWidgets):
            for name in dir(module):
                getattr(module, name)
                yield
        self._jobs.stream("libraries", _load, self._go_on)

    def _go_on(self, _: None) -> None:
        self._window.tabs.build_all()
        self._window.autosave.offer_recovery()


def _load() -> Iterator[None]:
    """In the order that a user could need it."""
    try:
        pyqtgraph()
    finally:
        libraries_loaded.set()
    for module in ("core.running", *(module for module, _ in TABS.values())):
        import_module(module)
    from gui.explore.tab import VIEWS

    for view in VIEWS:
        import_module(f"gui.explore.{view}")
    yield
    kernels.load()
