"""How soon a live plot may be drawn again without slowing the run that it shows."""

from __future__ import annotations

import time

from core.fit import Fit

_QUICKEST, _SLOWEST = 1 / 30, 0.6
_SHARE_BESIDE_BUSY_CHAINS, _SHARE_OTHERWISE = 0.1, 0.6  # of one core


class FrameRate:
    def __init__(self) -> None:
        self._started = 0.0
        self._sampled = 0.0
        self._chains_are_busy = False
        self.cost = 0.0  # seconds of work in the last frame

    def start_frame(self, fit: Fit) -> None:
        """A braked run leaves the processor mostly idle, which shows in its sampling time."""
        now = time.monotonic()
        self._chains_are_busy = fit.sample_seconds - self._sampled > 0.5 * (now - self._started)
        self._started, self._sampled = now, fit.sample_seconds

    @property
    def milliseconds_to_wait(self) -> int:
        share = _SHARE_BESIDE_BUSY_CHAINS if self._chains_are_busy else _SHARE_OTHERWISE
        period = min(max(self.cost / share, _QUICKEST), _SLOWEST)
        return max(round(1000 * (self._started + period - time.monotonic())), 0)
