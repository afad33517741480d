"""Beside the cards: the model as maths, its graph, and the prior predictive check."""

from __future__ import annotations

from functools import partial
from typing import cast

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QGraphicsOpacityEffect,
    QHBoxLayout,
    QPushButton,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from core.builder.latex import Equation, equations, model_latex
from core.model import Model
from core.plots.builder.graph import graph_figure
from core.plots.builder.prior_check import prior_check_figure, subjects
from core.plots.figure import Figure
from gui.builder.maths import MathsView
from gui.document import Document
from gui.eliding import DropDown
from gui.plots import FigureView
from gui.widgets import Card, heading, link_button

_PAUSE_MS = 120  # the cards' curves come first; these follow when the hand rests
_WAITING = {
    "maths": "The model will be typeset here.",
    "graph": "Its graph will show here.",
    "check": "Data simulated from its priors will show here.",
}


class Views(QSplitter):
    enlarged = Signal(bool)

    def __init__(self, document: Document) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._document = document
        self._shown: Model | None = None
        self._equations = 0
        self.maths = MathsView(document.jobs)
        self.graph = FigureView(compact=True, name="Graph of the model")
        self.check = FigureView(name="Prior predictive check")
        self.copy = QPushButton("Copy LaTeX", flat=True)
        self.enlarge = self._enlarger(self.graph)
        self.enlarge_check = self._enlarger(self.check)
        self.subject = DropDown(letters=13)
        self.subject.setMinimumWidth(130)
        self.subject.setAccessibleName("What the prior predictive check shows")
        self.addWidget(_sheet("Maths", self.maths, self.copy))
        self.addWidget(_sheet("Graph", self.graph, self.enlarge))
        self.addWidget(_sheet("Prior predictive", self.check, self.subject, self.enlarge_check))
        self.setSizes([1000, 920, 1080])
        self._is_arranged_by_hand = False
        self.splitterMoved.connect(self._leave_sizes)

        self._fadings = []
        for view in (self.maths, self.graph, self.check):
            self._fadings.append(QGraphicsOpacityEffect(view, opacity=0.35))
            view.setGraphicsEffect(self._fadings[-1])

        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._draw)
        self.maths.rows_counted.connect(self._count_equations)
        self.copy.clicked.connect(self._copy)
        self.subject.activated.connect(self._draw_check)
        document.model_changed.connect(self._pause.start)
        document.text_changed.connect(self._pause.stop)
        document.replaced.connect(self._clear)
        self._clear()

    @property
    def is_waiting(self) -> bool:
        return self._pause.isActive()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._pause.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._shown is not None:
            self._share_height()

    def _enlarger(self, view: FigureView) -> QAbstractButton:
        button = link_button("Enlarge", "Hide the cards and the other views for now")
        button.setAccessibleName(f"Enlarge: {view.accessibleName()}")
        button.setCheckable(True)
        button.toggled.connect(partial(self._show_alone, view))
        return button

    def _clear(self) -> None:
        for kind in ("views", "prior check"):
            self._document.jobs.cancel(kind, self)
        self._shown = None
        for button in (self.enlarge, self.enlarge_check):
            button.setChecked(False)
            button.setEnabled(False)
        for fading in self._fadings:
            fading.setEnabled(False)
        self.maths.show_message(_WAITING["maths"])
        self.graph.show_message(_WAITING["graph"])
        self.check.show_message(_WAITING["check"])
        self.subject.hide()
        self.copy.setEnabled(False)

    def _draw(self) -> None:
        model = self._document.model
        # While the text has a mistake, the last whole model stays, faded.
        for fading in self._fadings:
            fading.setEnabled(model is None and self._shown is not None)
        if not self.isVisible() or model is self._shown:
            return
        if model is None and not self._document.text.strip():
            self._clear()
        if model is None:
            return
        self._shown = model
        self.copy.setEnabled(True)
        self.enlarge.setEnabled(True)
        self.enlarge_check.setEnabled(True)
        self.copy.setText("Copy LaTeX")

        def take(parts: tuple[list[Equation], Figure]) -> None:
            self.maths.show_equations(parts[0])
            self.graph.set_figure(parts[1])

        self._document.jobs.submit(
            "views", lambda: (equations(model), graph_figure(model)), take, owner=self
        )
        self._draw_check()

    def _show_alone(self, chosen: FigureView, alone: bool) -> None:
        for view in (self.maths, self.graph, self.check):
            cast(QWidget, view.parentWidget()).setHidden(alone and view is not chosen)
        self.enlarged.emit(alone)
        self._share_height()

    def _count_equations(self, count: int) -> None:
        self._equations = count
        self._share_height()

    def _leave_sizes(self) -> None:
        self._is_arranged_by_hand = True

    def _share_height(self) -> None:
        is_enlarged = self.enlarge.isChecked() or self.enlarge_check.isChecked()
        if not (self._is_arranged_by_hand or is_enlarged):
            whole = sum(self.sizes())
            maths = int(min(max(45 + 21 * self._equations, 0.29 * whole), 0.38 * whole))
            graph = int(0.49 * (whole - maths))
            # Rows of maths can scroll, but half a graph says little.
            needed = round(self.graph.figure.row_height) + self.sizes()[1] + 10
            short = min(max(needed - self.graph.height() - graph, 0), maths - whole // 4)
            maths, graph = maths - short, graph + short
            self.setSizes([maths, graph, whole - maths - graph])

    def _draw_check(self) -> None:
        model, chosen = self._shown, self.subject.currentText()
        if model is None:
            return

        def work() -> tuple[list[str], Figure]:
            found = subjects(model)
            subject = found.get(chosen) or next(iter(found.values()), (0, ""))
            return list(found), prior_check_figure(model, subject)

        self._document.jobs.submit("prior check", work, self._take_check)

    def _take_check(self, parts: tuple[list[str], Figure]) -> None:
        names, figure = parts
        if names != [self.subject.itemText(at) for at in range(self.subject.count())]:
            self.subject.fill(names, self.subject.currentText())
        self.subject.setVisible(len(names) > 1)
        self.check.set_figure(figure)

    def _copy(self) -> None:
        if self._shown is not None:
            QApplication.clipboard().setText(model_latex(self._shown))
            self.copy.setText("Copied")


def _sheet(title: str, body: QWidget, *tools: QWidget) -> Card:
    sheet, header = Card(), QHBoxLayout()
    header.setContentsMargins(4, 2, 0, 0)
    header.addWidget(heading(title))
    header.addStretch()
    for tool in tools:
        header.addWidget(tool)
    column = QVBoxLayout(sheet)
    column.setContentsMargins(6, 4, 6, 4)
    column.setSpacing(0)
    column.addLayout(header)
    column.addWidget(body, 1)
    return sheet
