"""Every engine that suits the model, on one plot and in one table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QPushButton, QTableWidget, QTableWidgetItem

from core.errors import InputError
from core.model import Model
from core.plots.figure import Figure, Numbers
from core.settings import Settings
from gui.document import Document
from gui.engine.view import View
from gui.tables import alignment, as_plain_rows
from gui.widgets import ElidedLabel, dot_icon, plain_tooltip, primary

if TYPE_CHECKING:
    from core.engines.comparison import Comparison

_JOB = "compare.engines"
_INTERVAL = 3  # the one wide column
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
        self.table = QTableWidget()
        as_plain_rows(self.table, "The engines compared")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.verticalHeader().setMinimumSectionSize(0)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.hide()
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
        table = self.table
        table.setRowCount(len(numbers.rows))
        table.setColumnCount(len(numbers.header))
        for column, (title, tooltip) in enumerate(zip(numbers.header, _TOOLTIPS, strict=True)):
            table.setHorizontalHeaderItem(column, _item(title, column, tooltip))
        for row, (cells, entry) in enumerate(zip(numbers.rows, comparison.entries, strict=False)):
            items = [_item(str(cell), column, entry.doubt) for column, cell in enumerate(cells)]
            items[0].setIcon(dot_icon("caution" if entry.doubt else "good"))
            for column, item in enumerate(items):
                table.setItem(row, column, item)
        table.horizontalHeader().setSectionResizeMode(_INTERVAL, QHeaderView.ResizeMode.Fixed)
        table.setColumnWidth(_INTERVAL, table.sizeHintForColumn(_INTERVAL) + 56)
        heights = table.horizontalHeader().sizeHint().height() + table.verticalHeader().length()
        table.setFixedHeight(heights + 2 * table.frameWidth() + 2)


def _item(text: str, column: int, tooltip: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setTextAlignment(alignment(column))
    item.setToolTip(plain_tooltip(tooltip))
    return item
