"""`./run pictures [AREA...]`: remake the manual's pictures, with no screen.

Each other file here has `make(camera)`.
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from PIL import Image
from PySide6.QtWidgets import QWidget

from core.opening import example_project
from core.plots.figure import Figure
from gui.app import application
from gui.frame.projects import load_project
from gui.jobs import Jobs
from gui.plots.export import save_figure
from gui.plots.page import Page
from gui.theme import apply_theme
from gui.window import MainWindow

_STILL_SECONDS = 0.5  # longer than any pause that a view makes before it redraws


class Camera:
    folder = Path(__file__).resolve().parent

    def __init__(self) -> None:
        self._app = application()
        self._windows: list[MainWindow] = []

    def window(
        self, example: str = "globe", dark: bool = False, size: tuple[int, int] = (1280, 720)
    ) -> MainWindow:
        apply_theme(self._app, "dark" if dark else "light").finish()
        window = MainWindow()
        self._windows.append(window)
        window.resize(*size)
        window.show()
        load_project(window.document, example_project(example, in_window=True), None)
        window.document.update_settings(seed=1)
        self.settle(window)
        return window

    def run(self, window: MainWindow) -> None:
        window.document.request_pace("full")
        window.document.request_run()
        self.settle(window)

    def settle(self, window: MainWindow) -> None:
        busy_at = time.monotonic()
        while time.monotonic() - busy_at < _STILL_SECONDS:
            self._app.processEvents()
            time.sleep(0.005)
            if not all(jobs.idle for jobs in window.findChildren(Jobs)):
                busy_at = time.monotonic()
        if failure := window.notices.fault.text():
            raise RuntimeError(failure)

    def save(self, widget: QWidget, name: str) -> None:
        widget.grab().save(str(self.folder / f"{name}.png"))
        self._shrink(name)

    def figure(self, figure: Figure, name: str, page: Page | None = None) -> None:
        save_figure(figure, self.folder / f"{name}.png", page or Page(dpi=130))
        self._shrink(name)

    def close_windows(self) -> None:
        while self._windows:
            window = self._windows.pop()
            window.control.stop()
            window.document.set_modified(False)
            window.close()
            window.deleteLater()

    def _shrink(self, name: str) -> None:
        path = self.folder / f"{name}.png"
        with Image.open(path) as picture:
            few_colours = picture.convert("RGB").quantize(
                256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE
            )
        few_colours.save(path, optimize=True)
        print(path.name, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["CHAINWATCH_HOME"] = home
        camera = Camera()
        for area in sys.argv[1:] or sorted(path.stem for path in camera.folder.glob("[!_]*.py")):
            import_module(f"{__package__}.{area}").make(camera)
            camera.close_windows()
