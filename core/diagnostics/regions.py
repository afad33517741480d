"""The highest-density region of draws, in as many pieces as it has modes."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from core.diagnostics.density import kernel_density
from core.diagnostics.intervals import (
    Interval,
    highest_density_interval,
    in_order,
    reach_bounds,
)
from core.fit import Array
from core.marginals import shortest

_LEAST_PIECE = 0.015  # a piece with less mass is noise in a tail
_CLEAR_DIP = 0.7  # a valley parts two pieces when it is under this share of the lower peak


def highest_density_regions(
    values: ArrayLike,
    prob: float,
    weights: ArrayLike | None = None,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    discrete: bool = False,
    ess: float | None = None,
) -> list[Interval]:
    """Intervals, left to right, that together hold `prob`. One mode gives one interval."""
    ordered, mass = in_order(values, weights)
    if discrete and len(ordered) and np.isfinite(ordered).all():
        return _likeliest_counts(ordered, mass, prob)
    places, density = kernel_density(ordered, mass, low=low, high=high, ess=ess, points=2048)
    if len(places) and np.isfinite(ordered).all():
        heights = np.interp(ordered, places, density, left=0, right=0)
        densest = np.argsort(-heights)
        needed = int(np.searchsorted(np.cumsum(mass[densest]), prob))
        level = float(heights[densest[min(needed, len(mass) - 1)]])
        cuts = np.searchsorted(ordered, places[_valleys(density, level)])
        chosen = mass * (heights >= level)
        pieces = [slice(*ends) for ends in pairwise([0, *cuts, len(ordered)])]
        pieces = [piece for piece in pieces if chosen[piece].sum() >= _LEAST_PIECE]
        if len(pieces) > 1:
            scale = prob / sum(chosen[piece].sum() for piece in pieces)
            ends = [shortest(ordered[at], mass[at], scale * chosen[at].sum()) for at in pieces]
            return [(float(a), float(b)) for a, b in reach_bounds(np.array(ends), low, high)]
    return [highest_density_interval(ordered, prob, mass, low=low, high=high)]


def _valleys(density: Array, level: float) -> list[int]:
    """The lowest point between each two clear peaks that rise above `level`."""
    edges = np.flatnonzero(np.diff(density >= level, prepend=False, append=False))
    valleys, peak, last = [], 0.0, 0
    for start, stop in edges.reshape(-1, 2):
        height = density[start:stop].max()
        if peak:
            bottom = last + int(np.argmin(density[last:start]))
            if density[bottom] < _CLEAR_DIP * min(peak, height):
                valleys.append(bottom)
                peak = 0.0
        peak, last = max(peak, height), stop
    return valleys


def _likeliest_counts(ordered: Array, mass: Array, prob: float) -> list[Interval]:
    counts, first = np.unique(ordered, return_index=True)
    masses = np.add.reduceat(mass, first)
    likeliest = np.argsort(-masses, kind="stable")
    needed = np.searchsorted(np.cumsum(masses[likeliest]), prob - 1e-9) + 1
    chosen = np.sort(counts[likeliest[:needed]])
    runs = np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1)
    return [(float(run[0]), float(run[-1])) for run in runs]
