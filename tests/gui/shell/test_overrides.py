"""An error in any method that Qt calls leaves the window running, with the details on offer."""

import os
import subprocess
import sys
from pathlib import Path

# In a process of its own, since without the guard it ends in a segmentation fault.
SCRIPT = """
import os, sys
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication
from core.cli.arguments import parse
from gui import app
from gui.data.cells import CellsModel

def turn():
    loop = QEventLoop()
    QTimer.singleShot(1, loop.quit)
    loop.exec()

def fails(self, *given):
    raise ZeroDivisionError("on purpose")

def exercise(application):
    (window,) = (each for each in application.topLevelWidgets() if each.isVisible())
    window.document.set_text("x ~ Normal(0, 7)")
    from gui.text_table import TextTable  # made after the guard was set
    from gui.data.grid import Grid, _Header
    from gui.plots import FigureView
    for kind, name in (
        (CellsModel, "flags"), (CellsModel, "rowCount"), (CellsModel, "headerData"),
        (Grid, "paintEvent"), (_Header, "sizeHint"), (FigureView, "viewportEvent"),
        (TextTable, "resizeEvent"), (type(window), "closeEvent"),
    ):
        method = vars(kind)[name].__wrapped__
        code = method.__code__
        method.__code__ = (fails_with_one_cell(1) if method.__closure__ else fails).__code__
        window.notices.fault.clear()
        window.resize(window.width() + 1, 700)
        window.tab("model").data.grid.updateGeometries()
        window.grab()
        if name == "closeEvent":
            window.close()
        if kind is TextTable:
            TextTable("A table").grab()
        for _ in range(3):
            turn()
        method.__code__ = code
        assert "ZeroDivisionError" in window.notices.fault.text(), name
    window.notices.fault.button.click()
    assert "Traceback" in application.clipboard().text()
    assert window.isVisible() and window.document.text == "x ~ Normal(0, 7)"
    print("survived")
    return 0

def fails_with_one_cell(cell):
    # The code of a method that calls super() has a cell, and so must any put in its place.
    return lambda *given: cell and 1 / 0

QApplication.exec = exercise
app.run_window(parse(["regression"]))
"""


def test_the_window_survives_errors_in_what_qt_calls(tmp_path):
    ended = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=Path(__file__).parents[3],
        env={**os.environ, "QT_QPA_PLATFORM": "offscreen", "CHAINWATCH_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (ended.returncode, ended.stdout) == (0, "survived\n"), ended.stderr[-2_000:]
