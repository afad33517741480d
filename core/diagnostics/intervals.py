"""Quantiles and intervals of draws, which may carry weights."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from core.cancel import checkpoint
from core.fit import Array
from core.marginals import ROUNDING, Masses, shortest

Interval = tuple[float, float]

_AT_BOUND = 0.005  # an end this near a bound, as a share of the width, is taken to be on it


def sorted_quantile(ordered: Array, prob: float) -> Array:
    """R's default quantile along the last axis of sorted values."""
    place = (ordered.shape[-1] - 1) * prob
    below, above = ordered[..., math.floor(place)], ordered[..., math.ceil(place)]
    share = place - math.floor(place)
    with np.errstate(invalid="ignore"):
        return np.where(below == above, below, (1 - share) * below + share * above)


def sorted_shortest(ordered: Array, prob: float) -> Array:
    """The ends of the shortest interval that holds `prob` of each row of sorted values."""
    count = ordered.shape[1]
    reach = max(math.ceil(prob * count - ROUNDING), 1) - 1
    with np.errstate(invalid="ignore"):
        start = np.argmin(ordered[:, reach:] - ordered[:, : count - reach], axis=1)
    return np.take_along_axis(ordered, np.stack([start, start + reach], axis=1), axis=1)


def reach_bounds(ends: Array, low: ArrayLike, high: ArrayLike) -> Array:
    """Draws only come near a bound, so move an end that all but touches one onto it."""
    start, stop = ends[..., 0], ends[..., 1]
    with np.errstate(invalid="ignore"):
        near = _AT_BOUND * (stop - start)
        start = np.where(np.abs(np.subtract(start, low)) < near, low, start)
        stop = np.where(np.abs(np.subtract(high, stop)) < near, high, stop)
    return np.stack([start, stop], axis=-1)


def in_order(values: ArrayLike, weights: ArrayLike | None = None) -> tuple[Array, Array]:
    """The values that carry weight, sorted, and their weights scaled to sum to 1."""
    flat = np.asarray(values, dtype=float).ravel()
    if weights is None:
        return np.sort(flat), np.full(len(flat), 1 / max(len(flat), 1))
    mass = np.asarray(weights, dtype=float).ravel()
    flat, mass = flat[mass > 0], mass[mass > 0]
    checkpoint()
    order = np.argsort(flat)
    checkpoint()
    return flat[order], mass[order] / mass.sum()


def quantiles(
    values: ArrayLike, probs: ArrayLike, weights: ArrayLike | None = None, *, discrete: bool = False
) -> Array:
    """Quantiles, interpolated between the values unless these are `discrete`."""
    ordered, mass = in_order(values, weights)
    wanted = np.atleast_1d(np.asarray(probs, dtype=float))
    if len(ordered) == 0 or np.isnan(ordered[-1]):
        return np.full(len(wanted), np.nan)
    if discrete:
        return Masses(ordered, mass).quantile(wanted)
    if weights is None:
        return np.array([sorted_quantile(ordered, prob) for prob in wanted])
    return np.asarray(np.interp(wanted, np.cumsum(mass) - mass / 2, ordered))


def highest_density_interval(
    values: ArrayLike,
    prob: float,
    weights: ArrayLike | None = None,
    *,
    low: float = -math.inf,
    high: float = math.inf,
) -> Interval:
    """The shortest single interval that holds `prob`. See `regions` for two modes."""
    ordered, mass = in_order(values, weights)
    if len(ordered) == 0 or np.isnan(ordered[-1]):
        return math.nan, math.nan
    start, stop = reach_bounds(np.array(shortest(ordered, mass, prob)), low, high)
    return float(start), float(stop)
