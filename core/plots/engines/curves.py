"""A posterior as a curve or as contours, whichever engine it came from."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy import special

from core.diagnostics.density import kernel_density
from core.engines.layout import unknowns
from core.fit import Array, Fit, Quantity
from core.marginals import Masses
from core.plots.figure import Range

POINTS = 400
_SIDE = 70  # points along each side of a surface
_KERNELS = 3_000


def span_of(fit: Fit, name: str) -> Range:
    """Nearly all of the posterior, with a margin, out to any bound that is near."""
    levels = [0.0005, 0.025, 0.975, 0.9995]
    marginal = fit.marginals.get(name)
    ends = marginal.quantile(levels) if marginal else np.nanquantile(fit.pooled(name), levels)
    low, near, far, high = ends
    reach = (far - near) or abs(near) or 1.0
    low, high = max(low, near - reach * 0.6) - reach / 12, min(high, far + reach * 0.6) + reach / 12
    quantity = fit.quantity(name)
    return (
        float(quantity.low if low - quantity.low < reach / 2 else low),
        float(quantity.high if quantity.high - high < reach / 2 else high),
    )


def curve_of(fit: Fit, name: str, span: Range) -> tuple[Array, Array]:
    """Densities or, for a count, masses."""
    marginal, quantity = fit.marginals.get(name), fit.quantity(name)
    if isinstance(marginal, Masses) and (marginal.discrete or len(marginal.points) < 50):
        return marginal.points, marginal.heights
    if marginal:
        x = np.linspace(*span, POINTS)
        return x, marginal.density(x)
    draws = fit.pooled(name)
    worth = len(draws) / 4 if fit.is_markov else None
    return kernel_density(
        draws[np.isfinite(draws)], low=quantity.low, high=quantity.high, span=span, ess=worth
    )


def surface_of(fit: Fit, across: str, up: str) -> tuple[Array, Array, Array]:
    """Evenly spaced x and y, and heights `z[j, i]` in proportion to the joint density."""
    names = [quantity.name for quantity in unknowns(fit.model)] if fit.model else []
    if fit.engine == "grid" and across in names and up in names:
        return _surface_of_grid(fit, [names.index(across), names.index(up)], [across, up])
    x, y = (np.linspace(*span_of(fit, name), _SIDE) for name in (across, up))
    if fit.engine == "exact" and across in names and up in names:
        return x, y, np.outer(fit.marginals[up].density(y), fit.marginals[across].density(x))
    draws = np.column_stack([fit.pooled(across), fit.pooled(up)])
    draws = draws[:: -(-len(draws) // _KERNELS)]
    # A kernel shaped like the cloud keeps a thin ridge thin.
    variances, directions = np.linalg.eigh(np.corrcoef(draws.T))
    whiten = directions / np.sqrt(np.maximum(variances, 1e-6)) / draws.std(axis=0)[:, None]
    bandwidth = 1.1 / len(draws) ** (1 / 6)
    whiten /= bandwidth
    centre = draws.mean(axis=0)
    scores, rows = (draws - centre) @ whiten, []
    for height in y:
        places = (np.column_stack([x, np.full_like(x, height)]) - centre) @ whiten
        squares = (places[:, :1] - scores[:, 0]) ** 2 + (places[:, 1:] - scores[:, 1]) ** 2
        rows.append(np.exp(-np.minimum(squares, 100) / 2).sum(axis=1))
    wide, tall = bandwidth * draws.std(axis=0)
    inside = np.outer(_inside(fit.quantity(up), y, tall), _inside(fit.quantity(across), x, wide))
    return x, y, np.array(rows) / inside


def _inside(quantity: Quantity, places: Array, sd: float) -> Array:
    """The share of a kernel that lies within the bounds. Without it, contours would close there."""
    below = special.ndtr((np.array([[quantity.low], [quantity.high]]) - places) / sd)
    return np.asarray(below[1] - below[0])


def _surface_of_grid(fit: Fit, places: list[int], names: list[str]) -> tuple[Array, Array, Array]:
    masses = np.asarray(fit.details["masses"])
    heights = np.einsum(masses, range(masses.ndim), places)
    sides = []
    for side, (place, name) in enumerate(zip(places, names, strict=True)):
        marginal = fit.marginals[name]
        assert isinstance(marginal, Masses)
        points = marginal.points
        cells = np.arange(0, len(points), -(-len(points) // POINTS))
        shown = points[cells]
        if fit.details["found"][place] and marginal.edges is not None:
            shown = np.linspace(*span_of(fit, name), 2 * _SIDE)
            heights = heights / np.expand_dims(np.diff(marginal.edges), 1 - side)
            heights = np.apply_along_axis(partial(np.interp, shown, points), side, heights)
        else:
            heights = np.take(heights, cells, side)
        sides.append(shown)
    return sides[0], sides[1], heights.T
