"""How long a run has still to go."""

from __future__ import annotations

import math
import time
from collections import deque

from core.wording import time_text

_WINDOW_SECONDS = 5.0  # warm-up and sampling go at different speeds, so only the recent past counts
_LEAST_SECONDS = 0.3


class TimeLeft:
    def __init__(self) -> None:
        self._history: deque[tuple[float, int]] = deque()
        self._planned = 0

    def note(self, done: int, planned: int) -> None:
        now, history = time.monotonic(), self._history
        if history and done < history[-1][1]:
            history.clear()  # the sampler began again
        history.append((now, done))
        while len(history) > 2 and now - history[0][0] > _WINDOW_SECONDS:
            history.popleft()
        self._planned = planned

    @property
    def seconds(self) -> float | None:
        if not self._history:
            return None
        (then, done_then), (now, done) = self._history[0], self._history[-1]
        if done == done_then or now - then < _LEAST_SECONDS:
            return None
        return (self._planned - done) * (now - then) / (done - done_then)


def time_left_text(seconds: float) -> str:
    return f"{time_text(max(math.ceil(seconds), 1))} left"
