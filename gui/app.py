"""Starting and ending the application."""

from __future__ import annotations

import os
import signal
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from core import __version__, kernels
from gui.frame.icons import application_icon
from gui.frame.preferences import remembered
from gui.garbage import GarbageCollector
from gui.overrides import guard_overrides
from gui.pulse import give_way_in_imports
from gui.theme import apply_theme

if TYPE_CHECKING:
    from gui.window import MainWindow

# Each call into Qt gives up the GIL, and a busy worker keeps it this long before giving it back.
_GIL_TURN_SECONDS = 0.0002


def application() -> QApplication:
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        guard_overrides()
        app = QApplication(["chainwatch"])
        app.setApplicationName("Chainwatch")
        app.setApplicationVersion(__version__)
        app.setDesktopFileName("chainwatch")
        app.setWindowIcon(application_icon())
        apply_theme(app, remembered("theme") or None)
        GarbageCollector(app)
        give_way_in_imports()
        sys.setswitchinterval(_GIL_TURN_SECONDS)
    return app


def open_window(arguments: Namespace) -> MainWindow:
    from gui.loading import Loading
    from gui.window import MainWindow

    kernels.compile_elsewhere()
    application()
    window = MainWindow()
    Loading(window)
    window.files.open_at_launch(arguments)
    window.show()
    return window


def run_window(arguments: Namespace) -> NoReturn:
    window = open_window(arguments)
    sys.excepthook = lambda _kind, error, _trace: window.survive(error)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the autosave is offered at the next start
    if sys.platform == "darwin":
        application().installEventFilter(_FinderFiles(window))
    status = application().exec()
    # Everything is saved by now, and a worker deep in machine code cannot be waited for.
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(status)


class _FinderFiles(QObject):
    """macOS sends a double-clicked file as an event, not as an argument."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.files.open([Path(event.file())])
        return False
