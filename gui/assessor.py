"""Keeping the summary and the verdict up with a fit, off the GUI thread."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from core.fit import Fit
from gui.jobs import Jobs

if TYPE_CHECKING:
    from core.diagnostics.findings import Verdict
    from core.diagnostics.live import LiveSummary
    from core.diagnostics.summary import Summary

_RETRY_MS = 100


class Assessor(QObject):
    assessed = Signal(object, object)  # a Summary and its Verdict

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._live: LiveSummary | None = None
        self._wanted: tuple[Fit, float, tuple[str, ...]] | None = None
        # A paused run sends nothing more, so the last request that was put off has to come back.
        self._retry = QTimer(self, singleShot=True, interval=_RETRY_MS)
        self._retry.timeout.connect(self._start_if_due)

    def request(self, fit: Fit, prob: float, first: tuple[str, ...]) -> None:
        self._wanted = fit, prob, first
        self._start_if_due()

    def forget(self) -> None:
        self._jobs.cancel("assessment", self)
        self._wanted = self._live = None

    def _start_if_due(self) -> None:
        if self._wanted is None:
            return
        fit, prob, first = self._wanted
        resting = self._live is not None and not self._live.due
        if fit.running and (resting or self._jobs.busy("assessment", self)):
            self._retry.start()
            return
        self._wanted = None
        live = self._live
        self._jobs.submit("assessment", lambda: _assess(live, fit, prob, first), self._deliver)

    def _deliver(self, assessment: tuple[LiveSummary, Summary, Verdict]) -> None:
        self._live, summary, verdict = assessment
        self.assessed.emit(summary, verdict)


def _assess(
    live: LiveSummary | None, fit: Fit, prob: float, first: tuple[str, ...]
) -> tuple[LiveSummary, Summary, Verdict]:
    from core.diagnostics.live import LiveSummary
    from core.diagnostics.verdict import judge

    live = live or LiveSummary()
    summary = live.update(fit, prob, first)
    return live, summary, judge(fit, summary)
