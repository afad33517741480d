"""A progress bar for long runs, on a terminal's stderr only."""

from __future__ import annotations

import sys
import time

from core.timing import TimeLeft, time_left_text

_QUIET_SECONDS = 1.0
_WIDTH = 30


class ProgressBar:
    def __init__(self) -> None:
        self._next_drawing = time.monotonic() + _QUIET_SECONDS
        self._time_left = TimeLeft()
        self._drawn = 0

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            print(f"\r{' ' * self._drawn}\r", end="", file=sys.stderr, flush=True)

    def __call__(self, done: int, planned: int) -> None:
        self._time_left.note(done, planned)
        if time.monotonic() < self._next_drawing or not (sys.stderr and sys.stderr.isatty()):
            return
        self._next_drawing = time.monotonic() + 0.2
        share, seconds = done / max(planned, 1), self._time_left.seconds
        line = f"[{'#' * int(share * _WIDTH):-<{_WIDTH}}] {share:4.0%}"
        line += "" if seconds is None else f"  {time_left_text(seconds)}"
        print(f"\r{line:<{self._drawn}}", end="", file=sys.stderr, flush=True)
        self._drawn = max(self._drawn, len(line))
