"""The summary of each parameter, and the sampler's figures for each chain."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QStackedLayout,
    QVBoxLayout,
    QWidget,
)

from core.diagnostics.findings import Verdict
from core.diagnostics.summary import summarise
from core.files.summary import chain_table, summary_table
from core.files.summary_file import write_summary
from gui.diagnostics.parameter_rows import CONCERNS
from gui.document import Document
from gui.interval_box import IntervalBox
from gui.plots.saving import TABLES, ask_path, file_jobs
from gui.text_table import Contents, TextTable
from gui.widgets import Placeholder, ViewBar, dot_icon, link_button

_LEAST_LINES = 8  # of text: room for the header and four rows
_CHAIN_TOOLTIPS = {
    "chain": "Each chain started from its own place.",
    "draws": "Those kept after warm-up.",
    "acceptance": "Near 0.2 to 0.5 is good for Metropolis, and 0.8 or more for NUTS.",
    "step size": "In a good run every chain settles on much the same one.",
    "divergences": "Paths that flew off; a good run has none.",
    "depth hits": "Paths cut short at the greatest tree depth; a good run has few.",
    "E-BFMI": "How freely the chain moves between energy levels; above 0.3 is good.",
}


class TablesPanel(QWidget):
    name_activated = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._rows: list[int] | None = None
        self.bar = ViewBar()
        self.bar.setAccessibleName("Tables")
        self.bar.addTab("Summary")
        self.bar.addTab("Chains")
        self.summary = TextTable("Summary", sorts=True)
        self.chains = TextTable("The sampler's figures for each chain")
        self.full = QCheckBox("All figures")
        self.full.setToolTip("Add the mad, the HPDI and every Monte Carlo error")
        self.prob = IntervalBox(document, "% interval")
        self.copy_button = link_button("Copy", "Copy the selected rows, or the whole table")
        self.save_button = link_button("Save…", "Save the summary as CSV, Markdown or LaTeX")
        self._waiting = Placeholder()
        self._arrange()

        self.bar.currentChanged.connect(self._refresh)
        self.full.toggled.connect(self._refresh)
        self.copy_button.clicked.connect(self._copy)
        self.save_button.clicked.connect(self._save)
        self.summary.activated.connect(self._activate)
        document.assessment_changed.connect(self._refresh)

    def _arrange(self) -> None:
        top = QHBoxLayout()
        top.setSpacing(8)
        top.addWidget(self.bar, 1)
        for widget in (self.full, self.prob, self.copy_button, self.save_button):
            top.addWidget(widget)
        self._pages = QStackedLayout()
        for page in (self.summary, self.chains, self._waiting):
            self._pages.addWidget(page)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        column.addLayout(top)
        column.addLayout(self._pages, 1)
        self.summary.setMinimumHeight(_LEAST_LINES * self.fontMetrics().height())

    def set_rows(self, rows: list[int] | None) -> None:
        """The summary's rows that pass the filter, in the list's order."""
        self._rows = rows
        self._refresh()

    def height_for(self, rows: int) -> int:
        return self.prob.sizeHint().height() + self.summary.height_for(rows + 0.5)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        fit, summary = document.fit, document.summary
        if fit is None or not self.isVisible():
            return
        if self.bar.isTabVisible(1) != fit.is_markov:
            self.bar.setTabVisible(1, fit.is_markov)
        by_chain = self.bar.currentIndex() == 1 and fit.is_markov
        self.full.setEnabled(not by_chain)
        self.save_button.setEnabled(summary is not None and not by_chain)
        if by_chain:
            document.jobs.submit("diagnostics.chains", partial(chain_table, fit), self._show_chains)
        elif summary is None or not self._rows:
            filtered = summary is not None and self._rows is not None
            words = "No name matches the filter." if filtered else "Summing up…"
            self._waiting.setText(words if fit.quantities else "There is nothing to sum up.")
            self._pages.setCurrentWidget(self._waiting)
        else:
            table = summary_table(summary, self.full.isChecked())
            rows = [row for row in self._rows if row < len(table.names)]
            values = [column.values for column in table.columns]
            icon = partial(_warning_icon, document.verdict)
            self.summary.show_contents(
                Contents(table.header, table.tooltips, rows, table.cell, values, icon)
            )
            self._pages.setCurrentWidget(self.summary)

    def _show_chains(self, table: tuple[list[str], list[list[str]]]) -> None:
        header, rows = table
        if self.bar.currentIndex() == 1:
            contents = Contents.of(
                header,
                rows,
                tooltips=[_CHAIN_TOOLTIPS.get(heading, "") for heading in header],
                icon=lambda row: dot_icon(int(rows[row][0]) - 1),
            )
            self.chains.show_contents(contents)
            self._pages.setCurrentWidget(self.chains)

    def _activate(self, index: QModelIndex) -> None:
        self.name_activated.emit(self.summary.name_at(index.row()))

    def _copy(self) -> None:
        if isinstance(table := self._pages.currentWidget(), TextTable):
            table.copy()

    def _save(self) -> None:
        document = self._document
        path = ask_path(self, "Save the summary", f"{document.name}-summary", TABLES)
        fit, prob = document.fit, document.prob
        if path and fit:
            file_jobs(self).write(path, lambda: write_summary(path, fit, summarise(fit, prob)))


def _warning_icon(verdict: Verdict | None, row: int) -> QIcon | None:
    if verdict is None or verdict.level == "early" or row >= len(verdict.concern):
        return None
    return dot_icon(CONCERNS[verdict.concern[row]][0]) if verdict.concern[row] else None
