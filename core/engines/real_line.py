"""A model's density with each bounded parameter stretched over the whole real line."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from core.fit import Array

if TYPE_CHECKING:
    from core.engines.density import Density


class Stretch:
    """One parameter's map from the real line to between its fixed bounds; all may be arrays.

    It is an exponential from one bound, and a logistic curve between two.
    """

    def __init__(self, low: Array, high: Array) -> None:
        has_low, has_high = np.isfinite(low), np.isfinite(high)
        self.bounded, both = has_low | has_high, has_low & has_high
        self._both = both * 1.0
        self._origin = np.where(has_low, low, np.where(has_high, high, 0.0))
        self._factor = np.where(both, high - low, np.where(has_high, -1.0, 1.0))

    def _unit(self, real: Array) -> Array:
        return np.where(self.bounded, np.reciprocal(self._both + np.exp(-real)), real)

    @np.errstate(all="ignore")
    def from_real(self, real: Array) -> Array:
        return np.asarray(self._origin + self._factor * self._unit(real))

    def to_real(self, values: Array) -> Array:
        unit = (values - self._origin) / self._factor
        return np.where(self.bounded, np.log(unit / (1 - self._both * unit)), unit)

    def apply(self, real: Array) -> tuple[Array, Array, Array]:
        """The values, their slopes, and the slopes of the logs of those slopes."""
        unit = self._unit(real)
        used = self._both * unit
        slopes = np.where(self.bounded, unit * (1 - used), 1.0)
        return self._origin + self._factor * unit, self._factor * slopes, self.bounded - 2 * used

    def apply_to_rows(self, rows: Array) -> Array:
        """Stretch a row for each parameter in place. Returns the log Jacobian, up to a constant.

        Climbs spend much of their time here, so it works on the bounded rows alone.
        """
        places, both, origin, factor = self._for_rows
        unit = np.reciprocal(both + np.exp(-rows.take(places, axis=0)))
        rows[places] = origin + factor * unit
        return np.asarray(np.add.reduce(np.log(unit - both * unit * unit)))

    @cached_property
    def _for_rows(self) -> tuple[NDArray[np.intp], Array, Array, Array]:
        [places] = self.bounded.nonzero()
        both, origin, factor = np.array([self._both, self._origin, self._factor])[:, places, None]
        return places, both, origin, factor


class RealLine:
    """With the Jacobian, which keeps a climb away from the bounds. Counts stay as they are."""

    def __init__(self, density: Density) -> None:
        self.density, self.operations = density, density.operations
        free = ~density.discrete
        self.stretch = Stretch(
            np.where(free, density.low, -np.inf), np.where(free, density.high, np.inf)
        )

    def __call__(self, points: Array) -> Array:
        rows = points.T.copy()
        heights = self.stretch.apply_to_rows(rows) + self.density.inside(rows.T)[:, 0]
        return np.where(np.isfinite(heights), heights, -np.inf)

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        values, slopes, bends = self.stretch.apply(points)
        heights, gradients = self.density.with_gradient(values)
        return heights + np.log(np.abs(slopes)).sum(axis=1), gradients * slopes + bends
