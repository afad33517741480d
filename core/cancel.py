"""Stopping long work part-way, without passing a flag through every call."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class Cancelled(Exception):
    """Raised at a checkpoint once the work's stop event is set."""


@contextmanager
def stopped_by(event: Event) -> Iterator[None]:
    """Make this thread's checkpoints answer to `event`."""
    token = _stop.set(event)
    try:
        yield
    finally:
        _stop.reset(token)


def checkpoint() -> None:
    """Long loops call this at least every 50 ms."""
    event = _stop.get()
    if event is not None and event.is_set():
        raise Cancelled
