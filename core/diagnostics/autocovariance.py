"""Autocovariances of a block, by whichever way is quicker for the lags wanted."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.cancel import checkpoint
from core.fit import Array

MOST_DIRECT_LAGS = 64
_ROWS_AT_ONCE = 30_000


def autocovariance(block: Array, means: Array, lags: int) -> Array:
    """Each series' autocovariance at lags 0 to `lags` - 1, averaged over its chains."""
    _, chains, draws = block.shape
    sums = _by_products if lags <= min(MOST_DIRECT_LAGS, draws // 4) else _by_transform
    return sums(block, means, lags) / (chains * draws)


def autocorrelation(chain: Array, lags: int) -> Array:
    """One chain's autocorrelation from lag 0 to `lags`, or as far as its length allows."""
    if len(chain) == 0:
        return np.empty(0)
    block = chain.reshape(1, 1, -1)
    count = min(lags + 1, len(chain))
    if chain.min() == chain.max():
        return np.full(count, np.nan)
    with np.errstate(invalid="ignore", over="ignore"):
        covariance = autocovariance(block, block.mean(axis=2), count)[0]
        return np.asarray(covariance / covariance[0])


def _by_products(block: Array, means: Array, lags: int) -> Array:
    """Lay the draws in rows of `lags`: the lagged sums are then diagonals of matrix products."""
    series, chains, draws = block.shape
    padded = np.empty((series, chains, (-(-draws // lags) + 1) * lags))
    np.subtract(block, means[:, :, None], out=padded[:, :, :draws])
    padded[:, :, draws:] = 0  # keeps one chain's end from meeting the next one's start
    rows = padded.reshape(series, -1, lags)
    products = np.concatenate([_cross(rows, rows), _cross(rows[:, :-1], rows[:, 1:])], axis=2)
    return np.asarray(np.trace(sliding_window_view(products, lags, axis=2), axis1=1, axis2=2))


def _cross(left: Array, right: Array) -> Array:
    """In pieces, since NumPy holds the GIL through a product whose result is small."""
    pieces = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, left.shape[1], _ROWS_AT_ONCE))
    return np.asarray(sum(left[:, piece].mT @ right[:, piece] for piece in pieces))


def _by_transform(block: Array, means: Array, lags: int) -> Array:
    series, chains, draws = block.shape
    size = min(odd << ((draws + lags - 1) // odd).bit_length() for odd in (1, 3, 5, 9))
    power = np.zeros((series, size // 2 + 1))
    for chain in range(chains):
        checkpoint()
        spectrum = np.fft.rfft(block[:, chain] - means[:, chain, None], size)
        power += spectrum.real**2 + spectrum.imag**2
    return np.fft.irfft(power, size)[:, :lags]
