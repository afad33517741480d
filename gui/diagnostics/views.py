"""The plot, with the row of views and the options of the chosen one."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from core.errors import InputError
from core.fit import NO_PARAMETERS
from core.plots.collections import every_figure, run_frames
from core.plots.figure import Figure, Range
from core.plots.kinds import KINDS, PlotKind, kinds_for
from core.plots.request import PlotRequest
from core.plots.splicing import rebuild_part
from gui.diagnostics.frame_rate import FrameRate
from gui.diagnostics.options import OptionsRow
from gui.diagnostics.pager import Pager
from gui.document import Document
from gui.plots import FigureView
from gui.widgets import ElidedLabel, ViewBar, link_button, plain_tooltip

_ON_REQUEST = "rstar"
_JOB, _LONG_JOB = "diagnostics.plot", "long.rstar"
_ANIMATED_NAMES = 4


class ViewsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.kind: PlotKind | None = None
        self.options: dict[str, OptionsRow] = {}
        self._kinds: list[PlotKind] = []
        self._chosen = ""  # the view that the user last asked for
        self._names: list[str] | None = None
        self._zoom: dict[str, Range] = {}
        self._run_key = ""
        self._asked: tuple[Any, ...] | None = None  # what the last figure was built from
        self._to_reveal = ""
        self._stale = self._shows_asked = self._sight_moved = False
        self._rate = FrameRate()
        self._next_frame = QTimer(self, singleShot=True)

        self.bar = ViewBar()
        self.save_button = link_button("Save…", "Save this view, one plot of it, or every plot")
        self.enlarge_button = link_button("Enlarge", "Hide the table and the findings for now")
        self.enlarge_button.setCheckable(True)
        self.hint = ElidedLabel(style="muted")
        self.pager = Pager()
        self.view = FigureView(name="Diagnostic plots")
        self.view.menu.every = self._every_figure
        self.view.menu.to_export = self._whole_figure
        self._arrange()

        self.bar.currentChanged.connect(self._choose)
        self.save_button.clicked.connect(self.view.menu.open_dialog)
        self.pager.turned.connect(self._turn_page)
        self.view.zoomed.connect(self._take_zoom)
        self.view.verticalScrollBar().valueChanged.connect(self._follow_sight)
        self.view.verticalScrollBar().rangeChanged.connect(self._follow_sight)
        self._next_frame.timeout.connect(self._catch_up)
        document.jobs.busy_changed.connect(self._catch_up)
        document.fit_changed.connect(self._follow_fit)
        document.assessment_changed.connect(self._follow_fit)
        document.prob_changed.connect(self._redraw)
        document.run_state_changed.connect(self._follow_fit)
        document.replaced.connect(self._start_afresh)
        document.stopped.connect(self._note_stop)

    def _arrange(self) -> None:
        top = QHBoxLayout()
        top.addWidget(self.bar, 1)
        top.setSpacing(2)
        top.addWidget(self.enlarge_button)
        top.addWidget(self.save_button)
        under = QWidget()
        under.setFixedHeight(self.fontMetrics().height() + 14)
        self._options_row = QHBoxLayout(under)
        self._options_row.setContentsMargins(10, 0, 4, 0)
        self._options_row.addWidget(self.hint, 1)
        self._options_row.addWidget(self.pager)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(top)
        column.addWidget(under)
        column.addWidget(self.view, 1)

    @property
    def is_current(self) -> bool:
        """Whether the plot has caught up with the fit."""
        return not self._stale and not self._document.jobs.busy(owner=self)

    def show_kind(self, name: str) -> None:
        self._chosen = name
        self._offer_kinds()
        self._redraw()

    def set_names(self, names: list[str] | None) -> None:
        if names != self._names:
            self._names = names
            self.pager.rewind()
            self._redraw()

    def reveal(self, name: str) -> None:
        """Turn to the page that has this quantity, and scroll to it."""
        if self._names and name in self._names:
            self._to_reveal = name
            self.pager.go_to(self._names.index(name))
            if self.is_current:
                self._scroll_to_revealed()

    def showEvent(self, event: QShowEvent) -> None:
        self._asked = None
        self._follow_fit()

    def _start_afresh(self) -> None:
        self._chosen, self._asked = "", None
        self._offer_kinds()

    def _follow_fit(self) -> None:
        whole, fit = self._document.whole_fit, self._document.fit
        if whole is not None and whole.key != self._run_key:
            self._run_key = whole.key
            self._zoom.clear()
            if not self.isVisible():
                self._abandon("Drawing…")
            with QSignalBlocker(self.view):
                self.view.reset_view()
        if not self.isVisible():
            return
        self._offer_kinds()
        if fit is not None:
            self._rate.note(fit)
        same_run = self._asked and fit and fit.key == self._asked[0].key
        if same_run and self._chosen != _ON_REQUEST:
            self._stale = True
            self._catch_up()
        else:
            self._redraw()

    def _offer_kinds(self) -> None:
        fit = self._document.fit
        offered = (_ON_REQUEST, self._chosen)
        kinds = (
            [each for each in kinds_for(fit) if each.listed or each.name in offered] if fit else []
        )
        with QSignalBlocker(self.bar):
            if is_new := kinds != self._kinds:
                self._kinds = kinds
                while self.bar.count():
                    self.bar.removeTab(0)
                for kind in kinds:
                    tooltip = plain_tooltip(kind.tooltip_for(fit) if fit else "")
                    self.bar.setTabToolTip(self.bar.addTab(kind.title), tooltip)
            place = next((n for n, kind in enumerate(kinds) if kind.name == self._chosen), 0)
            self.bar.setCurrentIndex(place)
        if kinds and (is_new or kinds[place] is not self.kind):
            self._take_kind(kinds[place])

    def _take_kind(self, kind: PlotKind) -> None:
        self.kind, self._asked = kind, None
        self._zoom.clear()
        if kind.name not in self.options:
            row = self.options[kind.name] = OptionsRow(kind.options)
            row.changed.connect(self.view.reset_view)
            row.changed.connect(self._show_hint)
            row.changed.connect(self._redraw)
            self._options_row.insertWidget(1, row)
        for name, row in self.options.items():
            row.setVisible(name == kind.name)
        self._show_hint()

    def _show_hint(self) -> None:
        """Options may make the view into another kind, which has a hint of its own."""
        fit = self._document.fit
        if self.kind is None or fit is None:
            return
        self.options[self.kind.name].suit(fit.is_markov)
        chosen = self.options[self.kind.name].values().items()
        twins = (each for each in KINDS.values() if each.module == self.kind.module)
        kind = next((k for k in twins if k.preset and k.preset.items() <= chosen), self.kind)
        self.hint.setText(kind.tooltip_for(fit))
        self.hint.setToolTip(plain_tooltip(self.hint.text()))

    def _choose(self, place: int) -> None:
        self.show_kind(self._kinds[place].name)

    def _turn_page(self) -> None:
        self.view.verticalScrollBar().setValue(0)
        self._redraw()

    def _take_zoom(self, key: str, span: Range | None) -> None:
        if span is None:
            self._zoom.pop(key, None)
        else:
            self._zoom[key] = span
        self._redraw()

    def _request(self) -> PlotRequest:
        document, kind = self._document, self.kind
        assert document.fit is not None and kind is not None
        names = self._names[self.pager.page] if self._names and kind.most else []
        options = self.options[kind.name].values()
        zoom = dict(self._zoom)
        return PlotRequest(document.fit, names, document.prob, options, zoom, document.summary)

    def _follow_sight(self) -> None:
        """Rows that come into sight mid-run are behind the rest, so they do not wait their turn."""
        if self._document.run_state == "running":
            self._stale = self._sight_moved = True
            self._next_frame.start(0)

    def _catch_up(self) -> None:
        """More draws wait for the frame in hand, and then for the sampler to have its share."""
        fit = self._document.fit
        if not self._stale or fit is None or self._document.jobs.busy(_JOB, self):
            return
        wait = self._rate.milliseconds_to_wait if fit.running and not self._sight_moved else 0
        if wait:
            self._next_frame.start(wait)
        else:
            self._redraw(only_more=True)

    def _redraw(self, *, only_more: bool = False) -> None:
        document, kind = self._document, self.kind
        fit, jobs = document.fit, document.jobs
        self._stale = self._sight_moved = False
        if fit is None or kind is None or not self.isVisible():
            self._abandon("Run the model to see its plots." if fit is None else "")
            return
        self.pager.set_extent(len(self._names or ()) if kind.most else 0, kind.most)
        request, is_long = self._request(), kind.name == _ON_REQUEST
        if not fit.quantities:
            self._abandon(NO_PARAMETERS)
            return
        if kind.most and not request.names:
            self._abandon("Drawing…" if self._names is None else "Tick a parameter to plot it.")
            return
        if is_long and document.run_state == "running":
            self._abandon("R* is worked out when the run ends, or if you pause it.")
            return
        rest = () if is_long else (request.prob, request.options, request.zoom, request.summary)
        # While draws pour in, the rows that are scrolled out of sight wait.
        is_more = only_more and document.run_state == "running" and self._shows_asked
        in_sight = self.view.panels_in_sight() if is_more else None
        asked = (fit, kind.name, request.names, in_sight, *rest)
        if asked == self._asked:
            return
        self._asked, self._shows_asked = asked, False
        document.names_in_view = tuple(request.names)
        jobs.cancel(_JOB if is_long else _LONG_JOB, self)
        if is_long:
            self._show(Figure(message="Training a classifier to tell the chains apart…"))
        self._rate.start_frame()
        work = partial(_timed_build, kind, request, self.view.figure, in_sight)
        jobs.submit(_LONG_JOB if is_long else _JOB, work, self._take_figure, on_error=self._refuse)

    def _abandon(self, message: str) -> None:
        self._asked, self._shows_asked = None, False
        for job in (_JOB, _LONG_JOB):
            self._document.jobs.cancel(job, self)
        if message:
            self._zoom.clear()
            self._show(Figure(message=message))

    def _take_figure(self, built: tuple[Figure, float]) -> None:
        figure, seconds = built
        seconds += self.view.picture.seconds_painting - time.thread_time()
        self._show(figure)
        self._rate.cost = seconds + time.thread_time()
        self._shows_asked = True
        self._scroll_to_revealed()

    def _show(self, figure: Figure) -> None:
        fit = self._document.fit
        animated = fit is not None and fit.is_markov and figure.name != _ON_REQUEST
        self.view.animation = self._animation if animated else None
        self.view.set_figure(figure)
        self.save_button.setEnabled(any(figure.panels))

    def _refuse(self, error: InputError) -> None:
        self._show(Figure(message=str(error)))

    def _note_stop(self) -> None:
        if self.kind is KINDS[_ON_REQUEST] and not any(self.view.figure.panels):
            self._asked = None
            self._show(
                Figure(message="R* was stopped. Choose another view, then R*, to try again.")
            )

    def _scroll_to_revealed(self) -> None:
        name, self._to_reveal = self._to_reveal, ""
        layout = self.view.arrangement()
        for placed in layout.panels if name else ():
            if name in (placed.panel.title, placed.panel.x.label):
                top = placed.cell.top() - layout.header_height
                self.view.verticalScrollBar().setValue(round(top))
                return

    def _whole_figure(self) -> Callable[[], Figure]:
        """Mid-run, the rows out of sight are behind the rest, so they are built again."""
        kind, shown = self.kind, self.view.shown_figure()
        if kind and self._document.run_state == "running" and not self.view.is_zoomed:
            return partial(kind.build, self._request())
        return lambda: shown

    def _every_figure(self) -> Callable[[], Iterable[Figure]]:
        return partial(every_figure, replace(self._request(), options={}, zoom={}))

    def _animation(self) -> Iterable[Figure]:
        assert self.kind is not None
        request = self._request()
        return run_frames(self.kind, replace(request, names=request.names[:_ANIMATED_NAMES]))


def _timed_build(
    kind: PlotKind, request: PlotRequest, old: Figure, in_sight: range | None
) -> tuple[Figure, float]:
    start = time.thread_time()
    figure = rebuild_part(kind, request, old, in_sight) if in_sight else kind.build(request)
    return figure, time.thread_time() - start
