"""A model's density with each bounded parameter stretched over the whole real line."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from core.engines.climb import Slice, Summit, climb
from core.fit import Array

if TYPE_CHECKING:
    from core.engines.density import Density


class Stretch:
    """One parameter's map from the real line to between its fixed bounds; all may be arrays."""

    def __init__(self, low: Array, high: Array) -> None:
        has_low, has_high = np.isfinite(low), np.isfinite(high)
        self._both = has_low & has_high
        self._one = has_low ^ has_high
        self._has_one, self._has_both = bool(self._one.any()), bool(self._both.any())
        self._origin = np.where(has_low, low, np.where(has_high, high, 0.0))
        self._factor = np.where(self._both, high - low, np.where(has_high, -1.0, 1.0))

    def _unit(self, real: Array) -> Array:
        unit = np.array(real, float)
        if self._has_one:
            np.exp(unit, out=unit, where=self._one)
        if self._has_both:
            unit = np.where(self._both, special.expit(unit), unit)
        return unit

    def from_real(self, real: Array) -> Array:
        return np.asarray(self._origin + self._factor * self._unit(real))

    def to_real(self, values: Array) -> Array:
        unit = (values - self._origin) / self._factor
        return np.where(self._both, special.logit(unit), np.where(self._one, np.log(unit), unit))

    def apply(self, real: Array) -> tuple[Array, Array, Array]:
        """The values, their slopes, and the slopes of the logs of those slopes."""
        unit = self._unit(real)
        slopes = np.where(self._both, unit * (1 - unit), np.where(self._one, unit, 1.0))
        bends = np.where(self._both, 1 - 2 * unit, self._one)
        return self._origin + self._factor * unit, self._factor * slopes, bends


class RealLine:
    """With the Jacobian, which keeps a climb away from the bounds. Counts stay as they are."""

    def __init__(self, density: Density) -> None:
        self._density = density
        free = ~density.discrete
        self.stretch = Stretch(
            np.where(free, density.low, -np.inf), np.where(free, density.high, np.inf)
        )

    def __call__(self, points: Array) -> Array:
        values, slopes, _ = self.stretch.apply(points)
        heights = self._density(values) + np.log(np.abs(slopes)).sum(axis=1)
        return np.where(heights < np.inf, heights, -np.inf)

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        """The heights only tell where the gradient can be used."""
        values, slopes, bends = self.stretch.apply(points)
        heights, gradients = self._density.with_gradient(values)
        return heights, gradients * slopes + bends

    @np.errstate(all="ignore")
    def candidates(self, count: int) -> tuple[Array, Array]:
        """Points with a finite density and their heights, the highest first; always the same.

        They are draws from the prior, some pulled towards its middle or the origin, since a vague
        prior's own draws are mostly absurd. Failing those, some are pushed outwards.
        """
        for size, reach in ((count, 1e-3), (64 * count, 1e3)):
            points = self.stretch.to_real(self._density.prior_points(size))
            points = np.clip(np.nan_to_num(points, posinf=30, neginf=-30), -1e100, 1e100)
            middle = np.sort(points, axis=0)[size // 2]
            pulled, near = slice(0, size // 4), slice(size // 4, size // 2)
            shrink = np.geomspace(0.5, 1e-3, size // 4)[:, None]
            pull = np.geomspace(0.5, reach, size // 4)[:, None]
            moved = points.copy()
            moved[pulled] = middle + pull * (points[pulled] - middle)
            moved[near] = shrink**3 * np.tanh(points[near]) * 32
            points = np.where(self._density.discrete, points, moved)
            heights = self(points)
            order = np.argsort(-heights, kind="stable")[: np.isfinite(heights).sum()]
            if len(order):
                return points[order], heights[order]
        raise self._density.impossibility()

    def summits(self, candidates: Array, climbs: int) -> list[Summit]:
        """Climbs from the best candidate, and from others spread through all but the worst.

        Counts are held at the best candidate's values, and are left out of the summits.
        """
        free = np.flatnonzero(~self._density.discrete)
        surface = Slice(self, candidates[0], free) if self._density.discrete.any() else self
        ranks = np.unique(np.linspace(0, 0.85 * (len(candidates) - 1), climbs).astype(int))
        starts = candidates[ranks][:, free]
        if surface is not self:
            starts = starts[np.isfinite(surface(starts))]
        return climb(surface, starts, spread_of(candidates)[free], tolerance=0.05)


def spread_of(points: Array) -> Array:
    """A rough scale for each column, untroubled by wild rows."""
    ordered = np.sort(points, axis=0)
    spread = ordered[(3 * len(points)) // 4] - ordered[len(points) // 4]
    return np.where(spread > 0, spread, 1.0)
