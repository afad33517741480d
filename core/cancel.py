"""Stopping long work part-way, without passing a flag through every call."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

Pause = Callable[[Event], None]
_stop: ContextVar[tuple[Event | None, Pause | None]] = ContextVar("stop", default=(None, None))


class Cancelled(Exception):
    """Raised at a checkpoint once the work's stop event is set."""


@contextmanager
def stopped_by(event: Event, pause: Pause | None = None) -> Iterator[None]:
    """Make this thread's checkpoints answer to `event`, which each first hands to `pause`."""
    token = _stop.set((event, pause))
    try:
        yield
    finally:
        _stop.reset(token)


def checkpoint() -> None:
    """Long loops call this at least every 50 ms."""
    event, pause = _stop.get()
    if event is not None and pause is not None:
        pause(event)
    if event is not None and event.is_set():
        raise Cancelled
