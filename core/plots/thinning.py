"""Leaving out of a mark what the page is too coarse to show."""

from __future__ import annotations

import math

import numpy as np

from core.fit import Array
from core.plots.scales import Scale


def thin_curve(x: Array, y: Array, scale: Scale, bin_width: float) -> tuple[Array, Array]:
    """Cut a curve whose x rises to what `scale` shows, and to its least and most in each bin."""
    if len(x) < 64 or not (x[1:] >= x[:-1]).all():
        return x, y
    first, last = x.searchsorted(sorted((scale.low, scale.high)))
    x, y = x[max(first - 1, 0) : last + 1], y[max(first - 1, 0) : last + 1]
    if not math.isfinite(x[-1] - x[0]) or (scale.log and x[0] <= 0):
        return x, y
    bins = int(abs(scale.place(x[-1]) - scale.place(x[0])) / bin_width) + 1
    if len(x) <= 2 * bins or bins < 3:
        return x, y
    page = scale.to_page(x) if scale.log else x
    page = page if page[-1] > page[0] else -page
    cuts = page.searchsorted(page[0] + np.arange(bins) * ((page[-1] - page[0]) / bins))
    starts = cuts[np.append(True, cuts[1:] != cuts[:-1])]
    stops = np.append(starts[1:], len(x)) - 1
    y = np.where(np.isinf(y), np.nan, y)
    least, most = np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)
    # Taking the ends in strict turns would use less ink, but draws a wave that is not there.
    rising = y[stops] > y[starts]
    thin_x, thin_y = np.empty((2, len(starts), 2))
    thin_x[:, 0], thin_x[:, 1] = x[starts], x[stops]
    thin_y[:, 0], thin_y[:, 1] = np.where(rising, least, most), np.where(rising, most, least)
    return thin_x.ravel(), thin_y.ravel()


def thin_points(x: Array, y: Array, cell: float) -> tuple[Array, Array]:
    """One point for each square of the page that has any."""
    squares = np.round(x / cell) * 1e6 + np.round(y / cell)
    kept = np.unique(squares, return_index=True)[1]
    return x[kept], y[kept]
