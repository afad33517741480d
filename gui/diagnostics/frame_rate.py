"""How soon a live plot may be drawn again without slowing the run that it shows."""

from __future__ import annotations

import time

from core.fit import Fit

_QUICKEST, _SLOWEST = 1 / 30, 0.75
_SHARE_BESIDE_BUSY_CHAINS, _SHARE_OTHERWISE = 0.04, 0.6  # of one core
_LEAST_STRETCH = 0.03  # seconds over which the chains are judged


class FrameRate:
    def __init__(self) -> None:
        self._started = 0.0
        self._noted = "", 0.0, 0.0  # a run's key, when, and how long it had sampled
        self._chains_are_busy = False
        self.cost = 0.0  # seconds of work in the last frame

    def note(self, fit: Fit) -> None:
        """A braked run leaves the processor mostly idle, which shows in its sampling time."""
        now, (key, then, sampled) = time.monotonic(), self._noted
        if fit.key != key:
            self._chains_are_busy = True  # until more is known
        elif fit.sample_seconds != sampled and now - then > _LEAST_STRETCH:
            self._chains_are_busy = fit.sample_seconds - sampled > 0.5 * (now - then)
        else:
            return
        self._noted = fit.key, now, fit.sample_seconds

    def start_frame(self) -> None:
        self._started = time.monotonic()

    @property
    def milliseconds_to_wait(self) -> int:
        share = _SHARE_BESIDE_BUSY_CHAINS if self._chains_are_busy else _SHARE_OTHERWISE
        period = min(max(self.cost / share, _QUICKEST), _SLOWEST)
        return max(round(1000 * (self._started + period - time.monotonic())), 0)
