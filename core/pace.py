"""The brake on a run. It decides only when the chains advance, so it never changes the draws."""

from __future__ import annotations

import time
from dataclasses import dataclass

from core.cancel import checkpoint
from core.engines.base import Run

WATCH_SECONDS = 4.0
SLOW_SECONDS_A_MOVE = 0.5
FRAME_SECONDS = 1 / 30
# At the end of each stretch the chains wait for the slowest, and the window has work to do.
_FIRST_UNBRAKED_SECONDS, _UNBRAKED_SECONDS = 0.05, 0.15


@dataclass(frozen=True)
class Pace:
    title: str
    tip: str


PACES = {
    "slow": Pace("Slow", "Show single moves, two a second."),
    "watch": Pace("Watch", "Spread a quick run over four seconds. A longer run is not slowed."),
    "full": Pace("Full speed", "No brake."),
}


class Brake:
    """Used by the run's thread. Make a new one when the pace or the user's plan changes."""

    def __init__(self, pace: str, run: Run, origin: int) -> None:
        self.pace = pace
        self._run = run
        self._origin = origin  # where the stretch that Watch spreads out began
        self._done_at_start = run.progress[0]
        self._start = time.monotonic()
        self._unbraked_seconds = _FIRST_UNBRAKED_SECONDS

    def advance(self, *, record: bool) -> bool:
        """Spend about a frame. False if the chains were held still."""
        frame_ends = time.monotonic() + FRAME_SECONDS
        allowed = self._allowed()
        moves = allowed is None or allowed > 0
        if moves:
            seconds = self._unbraked_seconds if allowed is None else FRAME_SECONDS
            self._unbraked_seconds = _UNBRAKED_SECONDS
            self._run.advance(allowed, seconds=seconds, record=record)
        still_allowed = self._allowed()
        if still_allowed is not None and not self._run.finished:
            planned = self._run.progress[1]
            # Only a run that is keeping up may rest.
            if still_allowed <= max(1, (planned - self._origin) * FRAME_SECONDS / WATCH_SECONDS):
                time.sleep(max(0.0, frame_ends - time.monotonic()))
        checkpoint()
        return moves

    def _allowed(self) -> int | None:
        if self.pace == "full":
            return None
        done, planned = self._run.progress
        elapsed = time.monotonic() - self._start
        if self.pace == "slow":
            return min(1, self._done_at_start + 1 + int(elapsed / SLOW_SECONDS_A_MOVE) - done)
        due = (planned - self._origin) * (elapsed + FRAME_SECONDS) / WATCH_SECONDS
        return self._done_at_start + max(1, int(due)) - done
