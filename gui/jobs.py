"""Work on other threads, with its results brought back to the GUI thread."""

from __future__ import annotations

import itertools
import os
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from core.cancel import Cancelled, checkpoint, stopped_by
from core.errors import InputError, Refusal
from gui.pulse import Pulse

T = TypeVar("T")
ErrorHandler = Callable[[InputError], object]
_Lane = tuple[int, str]
_NICENESS, _RUN_NICENESS = 5, 8
_FIRST_KINDS = ("libraries", "open", "model", "cards")

libraries_loaded = Event()
"""Clear for a moment at launch. Most jobs wait, since their results could not be drawn yet."""
libraries_loaded.set()


@dataclass(eq=False)
class _Job:
    id: int
    lane: _Lane
    owner: QObject | None
    work: Callable[[], Iterable[Any]]
    on_result: Callable[[Any], object]
    on_error: ErrorHandler | None
    on_done: Callable[[], object] | None
    stop: Event = field(default_factory=Event)
    error: Exception | None = None
    holds_lane: bool = True

    @property
    def wanted(self) -> bool:
        return not self.stop.is_set() and (self.owner is None or isValid(self.owner))


class Jobs(QObject):
    """Call it from the GUI thread only; every callback comes on that thread too.

    A request belongs to a lane: its `kind` and its `owner`, which is by default the QObject whose
    method takes the result. A lane runs one request at a time and keeps only the newest waiting, so
    work in one lane may share a cache without a lock, unless it can be abandoned. `work` must not
    touch Qt widgets.
    """

    refused = Signal(object)  # an InputError from a request that has no handler of its own
    crashed = Signal(object)  # any other exception
    busy_changed = Signal()

    _produced = Signal(int, object)
    _ended = Signal(int)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._ids = itertools.count(1)
        self._running: dict[int, tuple[_Job, Thread]] = {}
        self._waiting: dict[_Lane, _Job] = {}
        self._closed = False
        self._pulse = Pulse(self)
        self._produced.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._retire, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        kind: str,
        work: Callable[[], T],
        on_result: Callable[[T], object],
        *,
        on_error: ErrorHandler | None = None,
        owner: QObject | None = None,
        let_finish: bool = False,
    ) -> int:
        """Run `work` on a worker thread, and return the request's id.

        The lane's older request is cancelled, and nothing more is heard from it. With `let_finish`
        it ends and reports first, so that a stream of requests still gives a stream of results.
        """
        return self.stream(
            kind,
            lambda: (work(),),
            on_result,
            on_error=on_error,
            owner=owner,
            let_finish=let_finish,
        )

    def stream(
        self,
        kind: str,
        work: Callable[[], Iterable[T]],
        on_result: Callable[[T], object],
        *,
        on_error: ErrorHandler | None = None,
        on_done: Callable[[], object] | None = None,
        owner: QObject | None = None,
        let_finish: bool = False,
    ) -> int:
        """Like `submit`, for a generator: `on_result` gets each value that it yields."""
        if owner is None:
            receiver = getattr(on_result, "__self__", None)
            owner = receiver if isinstance(receiver, QObject) else None
        job = _Job(next(self._ids), (id(owner), kind), owner, work, on_result, on_error, on_done)
        if self._closed:
            return job.id
        older = self._running_in(job.lane)
        if older is None:
            self._start(job)
        else:
            self._waiting[job.lane] = job
            if not let_finish:
                older.stop.set()
        return job.id

    def cancel(self, kind: str, owner: QObject | None = None) -> None:
        """Stop that owner's requests of this kind or, with no owner, everyone's."""
        for job in self._matching(kind, owner):
            self._drop(job)

    def abandon(self, kind: str, owner: QObject | None = None) -> None:
        """Cancel, and free the lane now: the next request does not wait for a checkpoint.

        It is for what the user asks in person. Done at each key or drag, it would pile up threads.
        """
        for job in self._matching(kind, owner):
            self._drop(job)
            job.holds_lane = False

    def cancel_all(self) -> None:
        for job in self._matching(None, None):
            self._drop(job)

    def busy(self, kind: str | None = None, owner: QObject | None = None) -> bool:
        """Whether a result is still to come."""
        return any(job.wanted for job in self._matching(kind, owner))

    def busy_kinds(self) -> set[str]:
        return {job.lane[1] for job in self._matching(None, None) if job.wanted}

    @property
    def idle(self) -> bool:
        """No thread is left, not even a cancelled one."""
        return not self._running

    def close(self, seconds: float) -> bool:
        """Cancel everything for good. True if the threads ended within `seconds`."""
        self._closed = True
        self.cancel_all()
        deadline = time.monotonic() + seconds
        for _, thread in self._running.values():
            thread.join(max(0.0, deadline - time.monotonic()))
        return not any(thread.is_alive() for _, thread in self._running.values())

    def _matching(self, kind: str | None, owner: QObject | None) -> list[_Job]:
        jobs = [job for job, _ in self._running.values()] + list(self._waiting.values())
        return [
            job
            for job in jobs
            if kind in (None, job.lane[1]) and (owner is None or job.owner is owner)
        ]

    def _running_in(self, lane: _Lane) -> _Job | None:
        holders = (job for job, _ in self._running.values() if job.holds_lane)
        return next((job for job in holders if job.lane == lane), None)

    def _drop(self, job: _Job) -> None:
        job.stop.set()
        if self._waiting.get(job.lane) is job:
            del self._waiting[job.lane]

    def _start(self, job: _Job) -> None:
        thread = Thread(target=self._work, args=(job,), name=f"job {job.lane[1]}", daemon=True)
        self._running[job.id] = job, thread
        self._pulse.begin()
        thread.start()
        self.busy_changed.emit()

    def _work(self, job: _Job) -> None:
        if sys.platform == "linux":
            # Here niceness belongs to a thread, and the chains' threads inherit it. They fill every
            # core, and the window must not queue behind them.
            os.nice(_RUN_NICENESS if job.lane[1] == "run" else _NICENESS)
        if job.lane[1] not in _FIRST_KINDS:
            libraries_loaded.wait()
        try:
            with stopped_by(job.stop, self._pulse.give_way):
                self._pulse.give_way(job.stop)
                for value in job.work():
                    # Boxed, since Qt would turn a bare dict or list into its own kind of container.
                    self._produced.emit(job.id, _Box(value))
                    checkpoint()
        except Cancelled:
            pass
        except MemoryError:
            job.error = Refusal("There is not enough memory for this.", "Try a smaller job.")
        except Exception as error:
            job.error = error
        finally:
            if isValid(self):
                self._ended.emit(job.id)

    def _deliver(self, job_id: int, box: _Box) -> None:
        job, _ = self._running[job_id]
        if job.wanted:
            job.on_result(box.value)
        else:
            job.stop.set()

    def _retire(self, job_id: int) -> None:
        job, thread = self._running.pop(job_id)
        # The job's closures may hold the last reference to a widget: let go of them on this thread.
        thread.join()
        successor = self._waiting.pop(job.lane, None) if job.holds_lane else None
        if successor is not None and successor.wanted:
            self._start(successor)
        if not self._running:
            self._pulse.stop()
        if job.error is not None and not isinstance(job.error, InputError):
            self.crashed.emit(job.error)
        if job.wanted:
            self._report_end(job)
        self.busy_changed.emit()

    def _report_end(self, job: _Job) -> None:
        if job.error is None:
            if job.on_done is not None:
                job.on_done()
        elif isinstance(job.error, InputError):
            (job.on_error or self.refused.emit)(job.error)
        elif job.on_error is not None:
            job.on_error(InputError("An unexpected error stopped this.", "Your work is unchanged."))


@dataclass(frozen=True)
class _Box:
    value: Any
