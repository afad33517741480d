"""Contour lines of a density on a grid, as a mark."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.plots.figure import Colour, Segments

_MASSES = np.array([0.25, 0.5, 0.75, 0.9, 0.99])


def mass_levels(density: ArrayLike) -> list[float]:
    """The heights whose contours enclose a few set shares of an evenly gridded density."""
    heights = np.sort(np.nan_to_num(np.asarray(density, float), posinf=0.0).ravel())[::-1]
    enclosed = np.cumsum(heights)
    places = np.searchsorted(enclosed, _MASSES * enclosed[-1])
    return [float(level) for level in np.unique(heights[np.minimum(places, len(heights) - 1)])]


def contours(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    levels: Sequence[float] | None = None,
    *,
    colour: Colour = "muted",
    label: str = "",
    width: float = 1.0,
    alpha: float = 1.0,
) -> Segments:
    """Contours of `z[j, i]` at `x[i]`, `y[j]`. With no `levels`, `z` is taken as a density."""
    heights = np.asarray(z, float)
    across, up = np.meshgrid(np.asarray(x, float), np.asarray(y, float))
    grid = np.stack([across, up, heights], axis=-1)
    corners = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
    cells = corners[np.isfinite(corners[..., 2]).all(axis=2)]
    pieces = [_cross(cells, level) for level in (mass_levels(z) if levels is None else levels)]
    x0, y0, x1, y1 = np.concatenate([np.empty((0, 4)), *pieces]).T
    return Segments(x0, y0, x1, y1, width, colour=colour, label=label, alpha=alpha)


def _cross(cells: NDArray[np.float64], level: float) -> NDArray[np.float64]:
    """Marching squares: a level crosses two or four of a cell's sides, so crossings pair up."""
    above = cells[..., 2] > level
    cell, side = np.nonzero(above != np.roll(above, -1, axis=1))
    start, end = cells[cell, side], cells[cell, (side + 1) % 4]
    share = (level - start[:, 2:]) / (end[:, 2:] - start[:, 2:])
    return (start[:, :2] + share * (end[:, :2] - start[:, :2])).reshape(-1, 4)
