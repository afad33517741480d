"""Effective sample size and Monte Carlo error, for each series of a block.

The estimators are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), with the edge
cases of R's posterior. A figure that is undefined is NaN.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.diagnostics.autocovariance import MOST_DIRECT_LAGS, autocovariance
from core.diagnostics.chains import split, varies
from core.fit import Array

_FIRST_LAGS = 16
_LONG_CHAIN = 20_000  # from here on, it pays to try more lags in stages


def ess_basic(block: Array) -> Array:
    """The ESS for the mean."""
    return ess_of_halves(split(block))


def mcse_sd(block: Array) -> Array:
    if block.size == 0:
        return np.full(len(block), np.nan)
    with np.errstate(all="ignore"):
        squares = block - block.mean(axis=(1, 2), keepdims=True)
        squares *= squares
        flat = squares.reshape(len(block), -1)
        variance = flat.mean(axis=1)
        spread = np.einsum("ij,ij->i", flat, flat) / flat.shape[1] - variance**2
        return np.asarray(np.sqrt(np.maximum(spread, 0) / ess_basic(squares) / variance / 4))


def ess_quantile(halves: Array, quantile: Array) -> Array:
    """The ESS for one quantile of each series, whose value is given, from split chains."""
    return ess_of_halves((halves <= quantile[:, None, None]).astype(float))


def mcse_quantile(ordered: Array, prob: float, ess: Array) -> Array:
    """From each series' sorted draws and the ESS for that quantile."""
    from scipy.special import betaincinv

    count = ordered.shape[1]
    known = np.isfinite(ess)
    size = np.where(known, ess, 1.0)[:, None]
    places = count * betaincinv(size * prob + 1, size * (1 - prob) + 1, [0.1586553, 0.8413447])
    rows = np.arange(len(ordered))
    lower = ordered[rows, np.maximum(np.floor(places[:, 0]).astype(int), 1) - 1]
    upper = ordered[rows, np.minimum(np.ceil(places[:, 1]).astype(int), count) - 1]
    with np.errstate(invalid="ignore"):
        return np.where(known, (upper - lower) / 2, np.nan)


def ess_of_halves(halves: Array) -> Array:
    """The ESS of chains that are already split.

    Most chains forget within a few lags, so more are computed only for series that need them.
    """
    series, chains, draws = halves.shape
    ess = np.full(series, np.nan)
    if draws < 3:
        return ess
    total = chains * draws
    middle = [MOST_DIRECT_LAGS, draws // 32] if draws > _LONG_CHAIN else []
    stages = [lags for lags in (_FIRST_LAGS, *middle) if lags <= draws // 4] + [draws]
    pending = np.flatnonzero(varies(halves))
    with np.errstate(all="ignore"):
        means = halves.mean(axis=2)
        between = means.var(axis=1, ddof=min(chains - 1, 1))
        for lags in stages:
            if len(pending) == 0:
                break
            checkpoint()
            block = halves if len(pending) == series else halves[pending]
            covariance = autocovariance(block, means[pending], lags)
            within = covariance[:, :1] * draws / (draws - 1)
            correlation = 1 - (within - covariance) / (covariance[:, :1] + between[pending, None])
            time, settled = _autocorrelation_time(correlation, draws)
            ess[pending[settled]] = total / np.maximum(time[settled], 1 / math.log10(total))
            pending = pending[~settled]
    return ess


def _autocorrelation_time(correlation: Array, draws: int) -> tuple[Array, NDArray[np.bool_]]:
    """Geyer's initial monotone sequence, and whether it ended within the lags given."""
    correlation[:, 0] = 1
    count = correlation.shape[1] // 2
    even = correlation[:, 0 : 2 * count : 2]
    pairs = even + correlation[:, 1 : 2 * count : 2]
    ends = ~(pairs > 0) | (2 * np.arange(count) >= draws - 5)
    last = np.argmax(ends, axis=1)
    rows = np.arange(len(pairs))
    sums = np.cumsum(np.minimum.accumulate(pairs[:, : last.max() + 1], axis=1), axis=1)
    body = np.where(last > 0, sums[rows, last - 1], 1.0)
    tail = np.where((pairs[rows, last] >= 0) | (even[rows, last] > 0), even[rows, last], 0.0)
    return np.where(np.isnan(pairs[:, 0]), np.nan, 2 * body + tail - 1), ends[rows, last]
