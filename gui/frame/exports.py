"""File > Export."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from core.files.draws import write_draws
from core.files.project import Project
from core.fit import Fit
from core.plots.request import PlotRequest
from gui.document import Document
from gui.frame.projects import project_of
from gui.plots import FigureView
from gui.plots.export_dialog import ExportDialog
from gui.plots.saving import GIF, TABLES, ask_folder, ask_path, file_jobs

_DRAWS = {".csv": "Tidy CSV, for R's posterior", ".nc": "NetCDF, for ArviZ"}


class Exports(QObject):
    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._window = document, window
        self.jobs = file_jobs(window)
        self.jobs.crashed.connect(document.jobs.crashed)

    def plot_in_view(self) -> FigureView | None:
        """The one with the focus, or else the largest."""
        views = [
            view
            for view in self._window.findChildren(FigureView)
            if view.isVisible() and any(view.figure.panels)
        ]
        focus = QApplication.focusWidget()
        return max(views, key=lambda v: (v is focus, v.width() * v.height()), default=None)

    def plot(self) -> None:
        if view := self.plot_in_view():
            view.menu.open_dialog()
        else:
            self._document.post("There is no plot in view. Run the model, and show a plot.")

    def every_plot(self) -> None:
        from core.plots.collections import every_figure

        every = partial(every_figure, self._request())
        dialog = ExportDialog(lambda: next(every()), self._window, every)
        dialog.choose_every()
        dialog.open()

    def animation(self) -> None:
        if path := self._ask("Save the run as an animation", "run", GIF):
            self.jobs.write(path, partial(_save_run, path, self._request()))

    def draws(self, *, log_likelihood: bool = False) -> None:
        kinds = {".nc": _DRAWS[".nc"]} if log_likelihood else _DRAWS
        if path := self._ask("Save the draws", "draws", kinds):
            self.jobs.write(
                path, partial(write_draws, path, self._fit, log_likelihood=log_likelihood)
            )

    def summary(self) -> None:
        if path := self._ask("Save the summary", "summary", TABLES):
            self.jobs.write(path, partial(_save_summary, path, self._fit, self._document.prob))

    def report(self) -> None:
        if path := self._ask("Save a report", "report", {".html": "Web page"}):
            self.jobs.write(path, partial(_save_report, path, project_of(self._document)))

    def program(self, target: str) -> None:
        from core.files.programs import write_program

        model = self._document.model
        if model and (parent := ask_folder(self._window, "Where the program's folder should go")):
            folder = _unused(parent / f"{self._document.name}-{target}")
            self.jobs.write(folder, partial(write_program, model, target, folder))

    @property
    def _fit(self) -> Fit:
        assert self._document.fit is not None
        return self._document.fit

    def _request(self) -> PlotRequest:
        return PlotRequest(self._fit, prob=self._document.prob)

    def _ask(self, title: str, what: str, kinds: dict[str, str]) -> Path | None:
        return ask_path(self._window, title, f"{self._document.name}-{what}", kinds)


def _unused(folder: Path) -> Path:
    """An earlier export may have been edited since."""
    numbered = (folder.with_name(f"{folder.name}-{number}") for number in range(2, 10_000))
    return next(path for path in (folder, *numbered) if not path.exists())


def _save_run(path: Path, request: PlotRequest) -> None:
    from core.plots.collections import run_frames
    from core.plots.kinds import default_names, plot_kind
    from gui.plots.gif import save_gif

    few = replace(request, names=default_names(request.fit, 3))
    save_gif(run_frames(plot_kind("overview"), few), path)


def _save_summary(path: Path, fit: Fit, prob: float) -> None:
    from core.diagnostics.summary import summarise
    from core.files.summary_file import write_summary

    write_summary(path, fit, summarise(fit, prob))


def _save_report(path: Path, project: Project) -> None:
    from gui.plots.report import save_report

    save_report(path, project)
