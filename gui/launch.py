"""The ways in to Qt from the command line. Qt loads only when one is taken."""

from __future__ import annotations

import builtins
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import Refusal
from gui import system_libraries

if TYPE_CHECKING:
    from core.files.project import Project
    from core.plots.figure import Figure
    from gui.plots.page import Page


def launch(arguments: Namespace) -> None:
    # Qt aborts the process when its X11 plugin fails, so neither cause can wait for an error.
    x11 = system_libraries.has_screen() and system_libraries.uses_x11()
    if x11 and (missing := system_libraries.missing_libraries()):
        raise Refusal(system_libraries.advice(missing))
    if not system_libraries.has_screen() or (x11 and not system_libraries.x11_answers()):
        raise Refusal(
            "There is no screen to open a window on.",
            "Fit a model in the terminal instead: ./run fit globe",
        )
    if sys.platform == "linux" and "DBUS_SESSION_BUS_ADDRESS" in os.environ:
        # Qt's own choice misses the dark setting on several desktops; their portal tells it.
        os.environ.setdefault("QT_QPA_PLATFORMTHEME", "xdgdesktopportal")
    with _qt_loads():
        from gui.app import run_window

    run_window(arguments)


class Painter:
    """Draws for the command line, with no screen."""

    def check(self) -> None:
        with _qt_loads():
            from gui.plots.export import ensure_application

        ensure_application()

    def save_figure(self, figure: Figure, path: Path, arguments: Namespace) -> None:
        from gui.plots.export import save_figure

        save_figure(figure, path, self._page(arguments))

    def save_animation(self, figures: Iterable[Figure], path: Path, arguments: Namespace) -> None:
        from gui.plots.gif import save_gif

        save_gif(figures, path, page=self._page(arguments, dpi=130))

    def save_figures(self, figures: Iterable[Figure], folder: Path, arguments: Namespace) -> None:
        from gui.plots.export import save_figures

        save_figures(figures, folder, f".{arguments.format}", self._page(arguments))

    def save_report(self, project: Project, path: Path) -> None:
        from gui.plots.report import save_report

        save_report(path, project)

    def _page(self, arguments: Namespace, dpi: int | None = None) -> Page:
        from gui.plots.page import PRESETS, Page

        presets = {title.split()[0].lower(): page for title, page in PRESETS.items()}
        page = presets.get(arguments.preset, Page(dpi=dpi or Page.dpi))
        fields = ("width_cm", "height_cm", "dpi", "font_pt", "background")
        given = {name: value for name in fields if (value := getattr(arguments, name)) is not None}
        return replace(page, **given)


@contextmanager
def _qt_loads() -> Iterator[None]:
    plain_import = builtins.__import__
    try:
        import_module("PySide6.QtCore")
        # PySide would read the source of every later module, for a `__feature__` that we never use.
        builtins.__import__ = plain_import
        yield
    except ImportError as error:
        if missing := system_libraries.missing_libraries():
            raise Refusal(system_libraries.advice(missing)) from error
        raise
