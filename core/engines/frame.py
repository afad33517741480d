"""A stretch of the real line, cut into cells that are finest at a posterior's peaks.

The cells are even in the sum, over the peaks, of asinh((u - centre) / scale). So they follow heavy
tails, and densities that are infinite at a bound.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.fit import Array


@dataclass(frozen=True, eq=False)
class Frame:
    low: float
    high: float
    centres: Array
    scales: Array

    def cells(self, count: int) -> tuple[Array, Array, Array]:
        """Edges, middles and widths."""
        first, last = self._steps(np.array([self.low, self.high]))
        steps = np.linspace(first, last, 2 * count + 1)
        places = self._places(steps)
        crowding = (1 / np.hypot(places[1::2, None] - self.centres, self.scales)).sum(axis=1)
        return places[::2], places[1::2], (steps[2] - steps[0]) / crowding

    def beyond(self, side: int) -> float:
        """A new end, well past the low (-1) or high (1) one."""
        ends = self._steps(np.array([self.low, self.high]))
        further = side * max(0.7 * len(self.centres), (ends[1] - ends[0]) / 4)
        return float(self._places(ends[[int(side > 0)]] + further)[0])

    def tightened(self) -> Frame:
        """Closer around the first peak, for a support so narrow that a scan misses it."""
        low, high = self.centres[0] + (np.array([self.low, self.high]) - self.centres[0]) / 8
        return Frame(low, high, self.centres[:1], self.scales[:1] / 8)

    def _steps(self, places: Array) -> Array:
        return np.asarray(np.arcsinh((places[:, None] - self.centres) / self.scales).sum(axis=1))

    def _places(self, steps: Array) -> Array:
        # Each place lies between those that the peaks would give, were each one alone.
        alone = self.centres + self.scales * np.sinh(steps / len(self.centres))[:, None]
        low, high = alone.min(axis=1), alone.max(axis=1)
        for _ in range(56 if len(self.centres) > 1 else 0):
            middle = (low + high) / 2
            short = self._steps(middle) < steps
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return np.asarray(low)
