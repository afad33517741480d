"""Watch the sampler: the real run's moves, one at a time, over the posterior."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QSlider

from core.engines import ENGINES
from core.fit import Fit, Move
from core.model import Model
from core.plots.figure import Figure
from core.setting_fields import SAMPLERS
from gui.document import Document
from gui.engine.view import View
from gui.widgets import label, plain_tooltip, primary

if TYPE_CHECKING:
    from core.plots.engines.moves import Backdrop

_ALONE = "alone"
_INVITATION = "Press Watch Slowly to see each move as it is made, or Step to make just one."


class WatchView(View):
    title = "Watch the sampler"
    engines = SAMPLERS

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._wanted: tuple[Model, bool, tuple[str, ...]] | None = None
        self._backdrop: Backdrop | None = None
        self._moves: list[Move] = []
        self.slowly = primary(QPushButton("Watch Slowly"))
        self.slowly.setToolTip(plain_tooltip("Run at the Slow pace. The pace can change mid-run."))
        self.step = QPushButton("Step")
        self.step.setToolTip(plain_tooltip("Make one move of each chain."))
        self.controls.addWidget(self.slowly)
        self.controls.addWidget(self.step)
        self.controls.addSpacing(8)
        self.name = self.add_list("Parameter")
        self.second = self.add_list("Second parameter")
        self.chain = self.add_list("Chain")
        self.chain.setMinimumContentsLength(7)
        self.scrubber = QSlider(Qt.Orientation.Horizontal)
        self.scrubber.setAccessibleName("Earlier moves")
        self.scrubber.setToolTip(plain_tooltip("Go back through the latest moves."))
        self.controls.addSpacing(8)
        self.controls.addWidget(label("Earlier", "muted"))
        self.controls.addWidget(self.scrubber, 1)
        self.controls.addWidget(label("Latest", "muted"))
        self.plot.menu.to_export = self._without_invitation
        self.slowly.clicked.connect(self._watch_slowly)
        self.step.clicked.connect(self._step)
        self.scrubber.valueChanged.connect(self._draw_move)
        document.fit_changed.connect(self._take_fit)

    def showEvent(self, event: QShowEvent) -> None:
        self.document.record_moves(True)
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self.document.record_moves(False)
        if self._backdrop is None:
            self.document.jobs.cancel("backdrop", self)
            self._wanted = None

    def take_model(self, model: Model | None, names: list[str]) -> None:
        self.name.fill(names, self.name.currentText())
        self.second.fill([f"({_ALONE})", *names], *names[1:2])
        self.name.setVisible(len(names) > 1)
        self.second.setVisible(len(names) > 1)

    @property
    def _fit(self) -> Fit | None:
        """The run, if it has chains and is of the model as it now stands."""
        fit = self.document.whole_fit
        current = fit and fit.is_markov and fit.model and not self.document.out_of_date
        return (
            fit
            if current and fit and fit.settings.prior_only == self.document.settings.prior_only
            else None
        )

    def _without_invitation(self) -> Callable[[], Figure]:
        figure = self.plot.shown_figure()
        return lambda: replace(figure, caption=figure.caption.replace(_INVITATION, ""))

    def _choose_a_sampler(self) -> bool:
        """Whether the run in hand, if there is one, is of the chosen sampler."""
        document, fit = self.document, self._fit
        engine = document.settings.engine
        if engine not in SAMPLERS:
            engine = fit.engine if fit else "nuts" if self.name.count() > 1 else "metropolis"
            document.update_settings(engine=engine)
        return fit is not None and fit.engine == engine and document.run_state != "idle"

    def _watch_slowly(self) -> None:
        self._choose_a_sampler()
        self.document.request_pace("slow")
        self.document.request_run(show_diagnostics=False)

    def _step(self) -> None:
        if not self._choose_a_sampler() and self.document.run_state in ("running", "paused"):
            self.document.request_run(show_diagnostics=False)
        self.document.request_step()

    def redraw(self, model: Model) -> None:
        settings = self.document.settings
        if objection := ENGINES["metropolis"].objection(model, settings):
            self._wanted = self._backdrop = None
            self.document.jobs.cancel("backdrop", self)
            for control in (self.slowly, self.step, self.chain, self.scrubber):
                control.setEnabled(False)
            self.say(objection)
            return
        second = [self.second.currentText()] if self.second.currentIndex() > 0 else []
        wanted = (
            model,
            settings.prior_only,
            tuple(dict.fromkeys([self.name.currentText(), *second])),
        )
        if wanted != self._wanted:
            self._wanted, self._backdrop = wanted, None
            self.say("Finding the posterior's shape, to draw the moves over…")

            def work() -> Backdrop:
                from core.plots.engines.moves import backdrop_of

                return backdrop_of(*wanted)

            self.document.jobs.submit(
                "backdrop", work, self._take_backdrop, on_error=self.show_error
            )
        self._take_fit()

    def _take_backdrop(self, backdrop: Backdrop) -> None:
        self._backdrop = backdrop
        self._take_fit()

    def _take_fit(self) -> None:
        if not self.isVisible():
            return
        fit = self._fit
        chains = len(fit.chains) if fit else self.document.settings.chains
        if chains != self.chain.count():
            self.chain.fill((f"Chain {n + 1}" for n in range(chains)), self.chain.currentText())
            self.chain.show()
        moves = (
            [move for move in fit.moves if move.chain == self.chain.currentIndex()] if fit else []
        )
        if moves[-1:] != self._moves[-1:] or not moves:
            self.scrubber.blockSignals(True)
            self.scrubber.setRange(min(1 - len(moves), -1), 0)
            self.scrubber.setValue(0)
            self.scrubber.blockSignals(False)
        self._moves = moves
        self.scrubber.setEnabled(len(moves) > 1)
        self._draw_move()

    def _draw_move(self) -> None:
        fit, backdrop, moves, back = self._fit, self._backdrop, self._moves, self.scrubber.value()
        if backdrop is None or backdrop.model is not self.document.model:
            return

        def work() -> Figure:
            from core.plots.engines.moves import move_figure, posterior_figure

            if fit and moves:
                return move_figure(fit, moves[back - 1], backdrop)
            return posterior_figure(backdrop, _INVITATION)

        def frames() -> Iterator[Figure]:
            from core.plots.engines.moves import move_figures

            yield from move_figures(fit, moves, backdrop) if fit else ()

        self.plot.animation = frames if moves else None
        self.draw(work, let_finish=True)
