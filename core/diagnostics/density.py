"""A kernel density that respects a parameter's bounds."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from core.diagnostics.intervals import Interval, in_order
from core.fit import Array

_KERNEL_REACH = 4  # bandwidths
_NORMAL_QUARTER = 0.637  # the width of a standard normal's middle quarter
_ENOUGH_FOR_A_WALL = 500  # effective draws
_AT_A_WALL = 0.02  # of the mass, within a bandwidth of the last draw; a tail has a tenth of that


def kernel_density(
    values: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    span: Interval | None = None,
    ess: float | None = None,
    points: int = 512,
) -> tuple[Array, Array]:
    """Evenly spaced places and the density at each; both are empty if the values do not vary.

    The curve covers `span`, or else all but far outliers, and never passes a bound. Give `ess`
    for autocorrelated draws, which need a wider kernel.
    """
    ordered, mass = in_order(values, weights)
    finite = np.isfinite(ordered)
    ordered, mass = ordered[finite], mass[finite]
    if len(ordered) < 2 or ordered[0] == ordered[-1]:
        return np.empty(0), np.empty(0)
    width = _bandwidth(ordered, mass, ess)
    if min(len(ordered), ess or math.inf) >= _ENOUGH_FOR_A_WALL:
        # Draws that stop dead, as at a prior's step, have met a bound that nobody stated.
        many = _AT_A_WALL * mass.sum()
        if ordered[0] - low > width and mass[ordered < ordered[0] + width].sum() > many:
            low = ordered[0]
        if high - ordered[-1] > width and mass[ordered > ordered[-1] - width].sum() > many:
            high = ordered[-1]
    if span is None:
        first, last = bulk_span(ordered, mass)
        span = first - 2.5 * width, last + 2.5 * width
    start, stop = max(span[0], low), min(span[1], high)
    step = (stop - start) / (points - 1)
    if not 0 < step < math.inf:
        return np.empty(0), np.empty(0)

    width = min(max(width, step), stop - start)
    margin = math.ceil(_KERNEL_REACH * width / step)
    steps = np.arange(-margin, points + margin)
    binned = _bin_linearly((ordered - start) / step + margin, mass, len(steps))
    # The trapezium rule over the support: a point on a bound stands for half a cell.
    room = np.minimum(steps - (low - start) / step, (high - start) / step - steps)
    inside = np.clip(room + 0.5, 0, 1)
    density = _smooth(binned / step, inside, np.arange(-margin, margin + 1) * step / width)
    held = mass[(ordered >= start) & (ordered <= stop)].sum()
    area = np.trapezoid(density, dx=step)
    return np.linspace(start, stop, points), density * (held / area if area > 0 else 0.0)


def bulk_span(ordered: Array, mass: Array) -> Interval:
    """The range of sorted values, less any so far out that they would squash the rest."""
    through = np.cumsum(mass)
    near, far = ordered[np.searchsorted(through, np.array([0.025, 0.975]) * through[-1])]
    reach = 0.75 * (far - near) or math.inf
    kept = ordered[(ordered >= near - reach) & (ordered <= far + reach)]
    return float(kept[0]), float(kept[-1])


def count_shares(ordered: Array, counts: Array) -> Array:
    """The share of sorted whole numbers that equals each of `counts`."""
    below, through = np.searchsorted(ordered, [counts - 0.5, counts + 0.5])
    return np.asarray((through - below) / len(ordered))


def _bandwidth(ordered: Array, mass: Array, ess: float | None) -> float:
    """Silverman's rule, with a scale from the densest quarter so that two modes stay apart."""
    mass = mass / mass.sum()
    extent = ordered[-1] - ordered[0]
    scaled = (ordered - ordered[0]) / extent
    scale = extent * math.sqrt(np.sum(mass * (scaled - np.sum(mass * scaled)) ** 2))
    marks = np.interp(np.linspace(0, 1, 41), np.cumsum(mass) - mass / 2, ordered)
    quarter = np.min(marks[10:] - marks[:-10])
    if quarter > 0:
        scale = min(scale, 1.2 * quarter / _NORMAL_QUARTER)
    count = 1 / np.sum(mass**2)
    if ess is not None and ess > 0:
        count = min(count, ess)
    return float(0.9 * scale * count**-0.2)


def _bin_linearly(places: Array, mass: Array, size: int) -> Array:
    within = (places >= 0) & (places < size - 1)
    places, mass = places[within], mass[within]
    cells = places.astype(np.intp)
    upper = mass * (places - cells)
    return np.asarray(np.bincount(cells, mass - upper, size) + np.bincount(cells + 1, upper, size))


def _smooth(binned: Array, inside: Array, offsets: Array) -> Array:
    """A linear boundary kernel, kept positive as in Jones and Foster (1996).

    Reflection would flatten every density at its bound; this follows a slope into it.
    """
    kernel = np.exp(-0.5 * offsets**2)
    kernel /= kernel.sum()
    zeroth, first, second = (np.convolve(inside, kernel * offsets**n, "valid") for n in range(3))
    level, slope = (np.convolve(binned, kernel * offsets**n, "valid") for n in range(2))
    plain = level / zeroth
    linear = (second * level - first * slope) / (zeroth * second - first**2)
    ratio = np.divide(linear, plain, out=np.ones_like(plain), where=plain > 0)
    return np.asarray(plain * np.exp(np.minimum(ratio - 1, 1)))
