"""Run, pause, step, stop and more draws."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from core.cancel import checkpoint
from core.errors import InputError
from core.fit import Fit
from core.pace import SLOW_SECONDS_A_MOVE, Brake
from core.timing import TimeLeft
from gui.document import Document

if TYPE_CHECKING:
    from core.running import SupervisedRun

LONG_JOBS = ("explore.", "compare.", "long.", "open")  # Stop ends these kinds of job too
_FULL_SPEED_FRAME_SECONDS = 0.1  # drawing less often leaves the cores to the chains


@dataclass(frozen=True)
class Frame:
    fit: Fit | None  # an engine without chains has nothing to show until it ends
    done: int
    planned: int
    finished: bool


@dataclass(eq=False)
class _Drive:
    """One run. The GUI thread writes the wishes; the run's thread reads them between chunks."""

    begin: Callable[[], SupervisedRun]
    pace: str
    record: bool
    playing: bool = True
    steps: deque[None] = field(default_factory=deque)
    extensions: deque[int] = field(default_factory=deque)
    unseen: deque[None] = field(default_factory=deque)  # frames that the window has yet to take
    run: SupervisedRun | None = None
    origin: int = 0

    def frames(self) -> Iterator[Frame]:
        """Go on until the run ends or is paused."""
        run = self.run = self.run or self.begin()
        brake, shown_at = None, 0.0
        while True:
            while self.extensions:
                self.origin, brake = run.progress[0], None
                run.extend(self.extensions.popleft())
            if run.finished:
                break
            if not run.has_chains and (self.playing or self.steps):
                run.advance()  # with no moves to show, a step goes all the way
            elif self.playing:
                if brake is None or brake.pace != self.pace:
                    brake = Brake(self.pace, run, self.origin)
                if not brake.advance(record=self.record):
                    continue
            elif self.steps:
                self.steps.popleft()
                self._step(run)
            else:
                break
            wait = _FULL_SPEED_FRAME_SECONDS if self.pace == "full" else 0.0
            if not (self.unseen or run.finished) and time.monotonic() - shown_at >= wait:
                shown_at = time.monotonic()
                yield self._frame(run)
        yield self._frame(run)

    def _step(self, run: SupervisedRun) -> None:
        # The first calls may go on finding a start, and move no chain.
        before = run.progress[0]
        while run.progress[0] == before and not run.finished:
            checkpoint()
            run.advance(1, record=self.record)

    def _frame(self, run: SupervisedRun) -> Frame:
        self.unseen.append(None)
        fit = run.fit() if run.has_chains or run.finished else None
        return Frame(fit, *run.progress, run.finished)


class RunControl(QObject):
    changed = Signal()  # the pace or the progress
    started = Signal(bool)  # whether to go to Diagnostics
    failed = Signal(object)  # an InputError

    def __init__(self, document: Document, pace: str, parent: QObject) -> None:
        super().__init__(parent)
        self.pace = pace
        self.progress = (0, 0)
        self._document = document
        self._drive: _Drive | None = None
        self._awaiting_model: Callable[[], None] | None = None
        self._time_left = TimeLeft()
        document.run_requested.connect(self.run)
        document.extend_requested.connect(self.extend)
        document.step_requested.connect(self.step)
        document.pace_requested.connect(self.set_pace)
        document.recording_changed.connect(self._pass_on_wishes)
        document.model_changed.connect(self._begin_if_ready)
        document.about_to_be_replaced.connect(self._let_go)

    @property
    def can_extend(self) -> bool:
        fit = self._document.whole_fit
        return fit is not None and fit.model is not None and bool(fit.state)

    @property
    def can_stop(self) -> bool:
        return self._document.run_state != "idle" or bool(self._long_jobs())

    @property
    def seconds_left(self) -> float | None:
        if self._document.run_state != "running":
            return None
        measured, (done, planned) = self._time_left.seconds, self.progress
        if self.pace == "slow" and planned:  # what was measured may be of an earlier pace
            return max(measured or 0.0, (planned - done) * SLOW_SECONDS_A_MOVE)
        return measured

    def run(self, show_diagnostics: bool = True) -> None:
        self._start(show_diagnostics, playing=True)

    def follow(self, begin: Callable[[], SupervisedRun]) -> None:
        """Show draws that another program is writing."""
        self._let_go()
        self._play(_Drive(begin, "full", record=False))
        self.started.emit(True)

    def set_paused(self, paused: bool) -> None:
        if self._drive is not None and self._drive.playing == paused:
            self._drive.playing = not paused
            if not paused:
                self._play(self._drive)
        self.changed.emit()

    @property
    def paused(self) -> bool:
        return self._drive is not None and not self._drive.playing

    def step(self) -> None:
        if self._drive is None:
            # From the Engine tab, the user is watching the sampler's moves there.
            self._start(not self._document.recording, playing=False)
            return
        self.set_paused(True)
        self._drive.steps.append(None)
        self._play(self._drive)

    def extend(self, draws: int = 0) -> None:
        fit = self._document.whole_fit
        if fit is None or not self.can_extend:
            return
        if self._drive is None:
            self._drive = _Drive(partial(_resume, fit), self.pace, self._document.recording)
        so_far = max(len(chain.draws) for chain in fit.chains)
        self._drive.extensions.append(draws or max(so_far, 1000))
        self._drive.playing = True
        self._play(self._drive)

    def stop(self) -> None:
        """At once, keeping the draws that have been shown."""
        for kind in self._long_jobs():
            self._document.jobs.abandon(kind)
        self._let_go()
        self._document.stopped.emit()

    def set_pace(self, pace: str) -> None:
        self.pace = pace
        self._time_left = TimeLeft()
        self._pass_on_wishes()
        self.changed.emit()

    def _long_jobs(self) -> list[str]:
        return [kind for kind in self._document.jobs.busy_kinds() if kind.startswith(LONG_JOBS)]

    def _pass_on_wishes(self) -> None:
        if self._drive is not None:
            self._drive.pace, self._drive.record = self.pace, self._document.recording

    def _start(self, show_diagnostics: bool, *, playing: bool) -> None:
        self._let_go()
        self._awaiting_model = partial(self._begin, show_diagnostics, playing)
        self._document.set_run_state("starting")
        if not self._document.model_is_current:
            self._document.rebuild()
        self._begin_if_ready()

    def _begin_if_ready(self) -> None:
        if self._awaiting_model is not None and self._document.model_is_current:
            begin, self._awaiting_model = self._awaiting_model, None
            begin()

    def _begin(self, show_diagnostics: bool, playing: bool) -> None:
        document = self._document
        model, settings = document.model, document.settings
        if model is None:
            self._fail(document.error)
            return

        def begin() -> SupervisedRun:
            from core.running import start_run

            return start_run(model, settings)

        drive = _Drive(begin, self.pace, document.recording, playing)
        if not playing:
            drive.steps.append(None)
        self._play(drive)
        self.started.emit(show_diagnostics)

    def _play(self, drive: _Drive) -> None:
        self._drive = drive
        self._time_left = TimeLeft()
        self._document.set_run_state("starting" if drive.run is None else "running")
        self._document.jobs.stream(
            "run",
            drive.frames,
            self._show,
            on_error=self._fail,
            on_done=self._rest,
            let_finish=True,
        )

    def _show(self, frame: Frame) -> None:
        assert self._drive is not None
        self._time_left.note(frame.done, frame.planned)
        self.progress = frame.done, frame.planned
        self._document.set_run_state("running")
        if frame.fit is not None:
            self._document.set_fit(frame.fit)
        self._drive.unseen.clear()
        self.changed.emit()

    def _rest(self) -> None:
        if self._document.jobs.busy("run", self):
            return  # a step or more draws were asked for meanwhile
        if self._drive and self._drive.run and not self._drive.run.finished:
            self._document.set_run_state("paused")
        else:
            self._let_go()

    def _fail(self, error: InputError | None) -> None:
        self._let_go()
        self.failed.emit(error)

    def _let_go(self) -> None:
        self._document.jobs.abandon("run", self)
        self._drive = self._awaiting_model = None
        self.progress = (0, 0)
        fit = self._document.whole_fit
        if fit is not None and fit.running:
            self._document.set_fit(replace(fit, running=False))
        self._document.set_run_state("idle")
        self.changed.emit()


def _resume(fit: Fit) -> SupervisedRun:
    from core.running import resume_run

    return resume_run(fit)
