"""A model's density with each bounded parameter stretched over the whole real line."""

from __future__ import annotations

import math
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from core.fit import Array

if TYPE_CHECKING:
    from core.engines.density import Density


class Stretch:
    """One parameter's map from the real line to between its fixed bounds; all may be arrays.

    It is an exponential from one bound, and a logistic curve between two.
    """

    def __init__(self, low: Array, high: Array) -> None:
        has_low, has_high = np.isfinite(low), np.isfinite(high)
        self._bounded, both = has_low | has_high, has_low & has_high
        self._both = both * 1.0
        self._origin = np.where(has_low, low, np.where(has_high, high, 0.0))
        self._factor = np.where(both, high - low, np.where(has_high, -1.0, 1.0))

    def _unit(self, real: Array) -> Array:
        return np.where(self._bounded, np.reciprocal(self._both + np.exp(-real)), real)

    @np.errstate(all="ignore")
    def from_real(self, real: Array) -> Array:
        return np.asarray(self._origin + self._factor * self._unit(real))

    def to_real(self, values: Array) -> Array:
        unit = (values - self._origin) / self._factor
        return np.where(self._bounded, np.log(unit / (1 - self._both * unit)), unit)

    def apply(self, real: Array) -> tuple[Array, Array, Array]:
        """The values, their slopes, and the slopes of the logs of those slopes."""
        unit = self._unit(real)
        used = self._both * unit
        slopes = np.where(self._bounded, unit * (1 - used), 1.0)
        return self._origin + self._factor * unit, self._factor * slopes, self._bounded - 2 * used


class RealLine:
    """With the Jacobian, which keeps a climb away from the bounds. Counts stay as they are."""

    def __init__(self, density: Density) -> None:
        self.density, self.operations = density, density.operations
        free = ~density.discrete
        low, high = np.where(free, density.low, -np.inf), np.where(free, density.high, np.inf)
        self.stretch = Stretch(low, high)
        self._runs: list[tuple[slice | int, float, float]] = []  # neighbours with the same bounds
        start = 0
        for ends, run in groupby(zip(low.tolist(), high.tolist(), strict=True)):
            stop = start + len(list(run))
            if ends != (-math.inf, math.inf):
                self._runs.append((start if stop == start + 1 else slice(start, stop), *ends))
            start = stop

    def __call__(self, points: Array) -> Array:
        """Up to a constant. Climbs spend their time here, so each run gets only its own formula."""
        rows, heights = points.T.copy(), np.zeros(len(points))
        for run, low, high in self._runs:
            real = rows[run]
            if high - low < math.inf:
                unit = special.expit(real)
                log_slopes, values = np.log(unit * (1 - unit)), low + (high - low) * unit
            else:
                log_slopes, values = (
                    real,
                    low + np.exp(real) if low > -math.inf else high - np.exp(real),
                )
            heights += log_slopes if real.ndim == 1 else log_slopes.sum(axis=0)
            rows[run] = values
        heights += self.density.inside(rows.T)[:, 0]
        heights[~np.isfinite(heights)] = -np.inf
        return heights

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        values, slopes, bends = self.stretch.apply(points)
        heights, gradients = self.density.with_gradient(values)
        return heights + np.log(np.abs(slopes)).sum(axis=1), gradients * slopes + bends
