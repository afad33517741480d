"""Every engine that suits the model, on one plot and in one table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QPushButton

from core.errors import InputError
from core.model import Model
from core.plots.figure import Figure, Numbers
from core.settings import Settings
from gui.document import Document
from gui.engine.view import View
from gui.text_table import Contents, ShortTable
from gui.widgets import ElidedLabel, dot_icon, primary

if TYPE_CHECKING:
    from core.engines.comparison import Comparison

_JOB = "compare.engines"
_TOOLTIPS = (
    "The light shows whether the engine's own verdict was good.",
    "For the quadratic approximation, this is the mode.",
    "Engines that suit the model agree on this too.",
    "The interval that leaves equal mass out on each side.",
    "The most that any probability of lying below a value differs from the reference's. "
    "Under 0.03 is close.",
    "From the model text to the last draw.",
    "Effective draws for each second of sampling. More is better.",
)


class CompareView(View):
    title = "Compare engines"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.comparison: Comparison | None = None
        self._compared_with = Settings()
        self.button = primary(QPushButton("Compare Engines"))
        self.controls.addWidget(self.button)
        self.name = self.add_list("Parameter")
        self.status = ElidedLabel(style="muted")
        self.controls.addWidget(self.status, 1)
        self.table = ShortTable("The engines compared")
        self.column.addWidget(self.table)
        self.button.clicked.connect(self._compare)
        document.stopped.connect(self._stopped)

    def take_model(self, model: Model | None, names: list[str]) -> None:
        self.document.jobs.cancel(_JOB, self)
        self.comparison = None
        self.status.clear()
        self.name.fill(names, self.name.currentText())
        self.name.setVisible(len(names) > 1)

    def _compare(self) -> None:
        model, settings, prob = self.document.model, self.document.settings, self.document.prob
        if model is None:
            return

        def work() -> Iterator[Comparison]:
            from core.engines.comparison import compare_engines

            return compare_engines(model, settings, prob)

        self._compared_with = replace(settings, engine="auto")
        self.document.jobs.stream(_JOB, work, self._take, on_error=self._fail)

    def _take(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.refresh()

    def _stopped(self) -> None:
        if self.comparison:
            self._take(replace(self.comparison, running=""))

    def _fail(self, error: InputError) -> None:
        self.comparison = None
        self.status.clear()
        self.show_error(error)

    def redraw(self, model: Model) -> None:
        comparison, name = self.comparison, self.name.currentText()
        if comparison is None:
            self.say("Press Compare Engines to run every engine that suits this model.")
            return
        if comparison.running:
            self.status.setText(f"Running {comparison.running}…")
        elif replace(self.document.settings, engine="auto") != self._compared_with:
            self.status.setText("Out of date: the settings have changed since this comparison.")
        else:
            self.status.setText(comparison.headline)
        if not comparison.entries:
            self.say(" ".join(comparison.refusals) or "No engine has finished yet.")
            return

        def work() -> Figure:
            from core.plots.engines.comparison import comparison_figure

            return comparison_figure(comparison, name)

        self.draw(work)

    def show_figure(self, figure: Figure) -> None:
        super().show_figure(figure)
        self.table.setVisible(figure.numbers is not None)
        if figure.numbers and self.comparison:
            self._fill_table(figure.numbers, self.comparison)

    def _fill_table(self, numbers: Numbers, comparison: Comparison) -> None:
        doubts = [entry.doubt for entry in comparison.entries]
        contents = Contents.of(
            numbers.header,
            numbers.rows[: len(doubts)],
            tooltips=_TOOLTIPS,
            icon=lambda row: dot_icon("caution" if doubts[row] else "good"),
            remark=doubts.__getitem__,
        )
        self.table.show_contents(contents)
