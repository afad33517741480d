"""Keeps the cards' curves in step with the model, by refitting on a worker after every change."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtCore import QObject, QTimer, Signal

from core import kernels
from core.builder.curves import Curves, curves_of
from core.builder.preview import PATIENCE_SECONDS, Preview, is_large, preview, preview_from
from core.errors import InputError
from core.fit import Fit
from core.model import Model
from gui.builder.sentences import sentence_for
from gui.document import Document

Wanted = Mapping[str, tuple[str, ...]]
"""The names on each card that is in view, by the card's key."""

_REFINED = 5  # times the draws
_OVERRUN = 3  # times the patience


@dataclass(frozen=True, eq=False)
class Shown:
    model: Model
    preview: Preview | None  # None when only the priors are drawn
    curves: dict[str, list[Curves]]
    obstacle: str = ""


class LivePosterior(QObject):
    """Each change is fitted in one lane, whose results come in order, so none replaces a newer.

    Work that improves on a result is in other lanes, and is dropped at the next change.
    """

    changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._jobs = document, document.jobs
        self.shown: Shown | None = None
        self.is_slow = False
        self._wanted: Wanted = {}
        self._asked_for: Model | None = None
        self._borrowed: Fit | None = None
        self._deadline = QTimer(self, singleShot=True)
        self._deadline.timeout.connect(self._give_up)
        document.replaced.connect(self._forget)
        document.table_changed.connect(self._hope)
        document.stopped.connect(self.changed)

    @property
    def is_stale(self) -> bool:
        return self.shown is None or self.shown.model is not self._document.model

    @property
    def is_refitting(self) -> bool:
        return self._jobs.busy("long.preview", self)

    def want(self, wanted: Wanted) -> None:
        self._wanted = wanted
        self._fill_in()

    def follow(self) -> None:
        """Fit the document's model, unless that is already in hand."""
        model, wanted = self._document.model, self._wanted
        if model is not None and model is not self._asked_for:
            self.is_slow |= is_large(model)
        run = self._finished_run() if self.is_slow else None
        if model is self._asked_for and (run is None or run is self._borrowed):
            return
        self._asked_for, self._borrowed = model, run
        for kind in ("preview.more", "long.preview"):
            self._jobs.cancel(kind, self)
        if model is None:
            return
        patience = None if self.is_slow else PATIENCE_SECONDS
        if not self._jobs.busy("preview", self):
            self._watch()
        self._jobs.submit(
            "preview",
            lambda: _borrowing(model, wanted, run) if run else _fitted(model, wanted, patience),
            self._take,
            on_error=lambda error: self._take(Shown(model, None, {}, sentence_for(error))),
            let_finish=True,  # so that curves keep coming during a drag
        )

    def _finished_run(self) -> Fit | None:
        document = self._document
        fit = document.fit
        if fit is None or fit.model is None or fit.running or document.out_of_date:
            return None
        is_posterior = fit.total_draws and not fit.settings.prior_only
        return fit if is_posterior and document.model_is_current else None

    def refit(self) -> None:
        """However long it takes. Stop cancels it."""
        if (model := self._document.model) is not None:
            wanted = self._wanted
            self._jobs.cancel("preview", self)
            self._jobs.submit("long.preview", lambda: _fitted(model, wanted, math.inf), self._take)
            self.changed.emit()

    def _take(self, shown: Shown) -> None:
        self._jobs.cancel("preview.curves", self)
        self._watch()
        self.shown, found = shown, shown.preview
        if found is not None and found.effort == 1:
            self.is_slow = found.seconds >= PATIENCE_SECONDS
        if self.is_slow and self.is_stale:  # the fit that is waiting would be as slow
            self._start_again()
        elif found is not None and found.can_refine and not self.is_stale:
            model, wanted = shown.model, self._wanted
            self._jobs.submit(
                "preview.more", lambda: _fitted(model, wanted, math.inf, _REFINED), self._take
            )
        self._fill_in()
        self.changed.emit()

    def _watch(self) -> None:
        """A fit gives up by itself between its steps, but one step of a huge model can be long."""
        self._deadline.start(round(1000 * _OVERRUN * PATIENCE_SECONDS))

    def _give_up(self) -> None:
        if self.is_slow or not self._jobs.busy("preview", self):
            return
        if kernels.seconds_since_loading() < _OVERRUN * PATIENCE_SECONDS:
            self._watch()
        else:
            self.is_slow = True
            self._start_again()

    def _start_again(self) -> None:
        self._jobs.cancel("preview", self)
        self._asked_for = None
        self.follow()

    def _fill_in(self) -> None:
        """Curves for the cards that have come into view since the fit."""
        shown = self.shown
        if shown is None or self.is_stale:
            return
        missing = {key: names for key, names in self._wanted.items() if key not in shown.curves}

        def take(curves: dict[str, list[Curves]]) -> None:
            shown.curves.update(curves)
            self.changed.emit()

        if missing:
            self._jobs.submit(
                "preview.curves",
                lambda: _curves(shown.model, shown.preview, missing),
                take,
                owner=self,
            )

    def _hope(self) -> None:
        self.is_slow = False

    def _forget(self) -> None:
        self.shown, self.is_slow, self._asked_for, self._borrowed = None, False, None, None
        self.changed.emit()


def _fitted(model: Model, wanted: Wanted, patience: float | None, effort: int = 1) -> Shown:
    found, obstacle = None, ""
    try:
        if patience is not None:
            found = preview(model, effort, patience)
    except InputError as error:
        obstacle = sentence_for(error)
    return Shown(model, found, _curves(model, found, wanted), obstacle)


def _borrowing(model: Model, wanted: Wanted, run: Fit) -> Shown:
    found = preview_from(model, run)
    return Shown(model, found, _curves(model, found, wanted))


def _curves(model: Model, found: Preview | None, wanted: Wanted) -> dict[str, list[Curves]]:
    fit = found.fit if found else None
    return {key: curves_of(model, fit, names) for key, names in wanted.items()}
