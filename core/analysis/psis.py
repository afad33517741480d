"""Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).

Every function takes many sets of importance ratios at once, one set a row.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.fit import Array

_SHORTEST_TAIL = 5


@dataclass(frozen=True, eq=False)
class Smoothed:
    """The largest ratios of each row, in rising order, before and after smoothing.

    Rows with a shorter tail than others begin with ratios that smoothing left as they were.
    """

    raw: Array
    smooth: Array
    pareto_k: Array  # NaN where the largest ratios are ties, which have no tail to fit


def reliable_k(draws: int) -> float:
    """The largest Pareto k at which this many draws still give a usable estimate."""
    return min(1 - 1 / math.log10(max(draws, 2)), 0.7)


def tail_lengths(draws: int, relative_efficiency: Array) -> NDArray[np.int64]:
    lengths = np.minimum(draws / 5, 3 * np.sqrt(draws / relative_efficiency))
    return np.ceil(lengths).astype(np.int64)


def smooth_tails(ratios: Array, lengths: NDArray[np.int64]) -> Smoothed:
    """Put the quantiles of a fitted generalised Pareto in place of each row's largest ratios."""
    width = min(int(lengths.max()) + 1, ratios.shape[1])
    raw = np.sort(np.partition(ratios, -width, axis=1)[:, -width:], axis=1)
    smooth = raw.copy()
    pareto_k = np.full(len(raw), np.inf)
    # The fit tries a number of shapes that goes with the root of the length, so rows with one
    # root can be fitted together.
    roots = np.where(lengths >= _SHORTEST_TAIL, np.sqrt(lengths).astype(np.int64), 0)
    for root in np.unique(roots[roots > 0]):
        rows = np.flatnonzero(roots == root)
        kept = int(lengths[rows].max()) + 1
        smooth[rows, -kept:], pareto_k[rows] = _smooth(raw[rows, -kept:], lengths[rows], 30 + root)
    return Smoothed(raw, smooth, pareto_k)


def _smooth(top: Array, lengths: NDArray[np.int64], tries: int) -> tuple[Array, Array]:
    cut = top.shape[1] - lengths - 1
    cutoff = top[np.arange(len(top)), cut][:, None]
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(np.maximum(top - cutoff, 0.0), lengths, tries)
        place = np.arange(top.shape[1]) - cut[:, None]
        log_survival = np.log1p(-(place - 0.5) / lengths[:, None])
        quantiles = (scale / shape)[:, None] * np.expm1(-shape[:, None] * log_survival)
    fitted = (place > 0) & np.isfinite(quantiles)
    # With nearly all the weight on a few draws the rest underflow: ties of another kind.
    shape[np.isnan(shape) & (cutoff[:, 0] < 1e-100 * top[:, -1])] = np.inf
    return np.where(fitted, np.minimum(cutoff + quantiles, top[:, -1:]), top), shape


def _fit_pareto(excess: Array, lengths: NDArray[np.int64], tries: int) -> tuple[Array, Array]:
    """Zhang and Stephens (2009), with the shape pulled towards 0.5 as if by ten more draws.

    Rows are padded in front with zeros, which add nothing to any sum here.
    """
    first = excess.shape[1] - lengths
    quartile = excess[np.arange(len(excess)), first + (lengths / 4 + 0.5).astype(np.int64) - 1]
    spread = (1 - np.sqrt(tries / (np.arange(tries) + 0.5))) / 3
    thetas = 1 / excess[:, -1:] + spread / quartile[:, None]
    count = lengths[:, None]
    shapes = np.log1p(-thetas[:, :, None] * excess[:, None, :]).sum(axis=2) / count
    profile = count * (np.log(-thetas / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    theta = (thetas * weights).sum(axis=1) / weights.sum(axis=1)
    shape = np.log1p(-theta[:, None] * excess).sum(axis=1) / lengths
    return (shape * lengths + 5) / (lengths + 10), -shape / theta
