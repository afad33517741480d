"""Weighted points that stand for an exact or grid posterior far more closely than draws do."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import special

from core.cancel import checkpoint
from core.engines.layout import columns_of_unknowns, unknowns
from core.fit import Array, Fit
from core.graph import Node, variables
from core.marginals import Marginal, Masses
from core.model import Model

_POINTS = 1_000_000
_VALUES = 8_000_000
_NEGLIGIBLE = 1e-12  # of the heaviest mass
_SCORES = np.linspace(-7, 7, 4001)  # standard Normal scores, at which quantiles are tabled


def weighted_points(fit: Fit, nodes: Sequence[Node] | None = None) -> tuple[Array, Array] | None:
    """Rows laid out as the fit's draws are, and weights that sum to 1; None if draws must do.

    Only the parameters' columns are filled. Given the `nodes` that will be evaluated, an exact fit
    spends all its points on the parameters that those mention.
    """
    model = fit.model
    if model is None or not fit.marginals or fit.engine not in ("exact", "grid"):
        return None
    quantities, width = unknowns(model), len(fit.quantities)
    count = min(_POINTS, _VALUES // width)
    if not quantities or count < fit.total_draws:
        return None
    marginals = [fit.marginals[quantity.name] for quantity in quantities]
    columns = columns_of_unknowns(model)
    if fit.engine == "grid":
        points, weights = _points_of_grid(fit, model, marginals, count)
        rows = np.full((len(points), width), np.nan)
        rows[:, columns] = points
        return rows, weights
    wanted = {p.node for p in model.parameters} if nodes is None else set(variables(nodes))
    used = np.array([p.node in wanted for p in model.parameters for _ in p.quantities])
    chosen = [marginal for marginal, is_used in zip(marginals, used, strict=True) if is_used]
    points, weights = points_of_marginals(chosen, count if chosen else 1)
    rows = np.full((len(points), width), np.nan)
    rows[:, columns[~used]] = np.array([marginal.mean for marginal in marginals])[~used]
    rows[:, columns[used]] = points
    return rows, weights


def points_of_marginals(marginals: Sequence[Marginal], count: int) -> tuple[Array, Array]:
    """For independent, continuous quantities."""
    if len(marginals) == 1:
        scores = np.linspace(_SCORES[0], _SCORES[-1], count)[:, None]
        weights = np.exp(-0.5 * scores[:, 0] ** 2)
    else:
        scores, weights = special.ndtri(_lattice(count, len(marginals))), np.ones(count)
    table = _SCORES if count > 100_000 else _SCORES[::4]
    for column, marginal in enumerate(marginals):
        checkpoint()
        quantiles = marginal.quantile(special.ndtr(table))
        scores[:, column] = np.interp(scores[:, column], table, quantiles)
    return scores, weights / weights.sum()


def _lattice(count: int, size: int) -> Array:
    """Points spread evenly over the unit cube: multiples of the square roots of primes."""
    sieve = np.ones(16 * size + 16, bool)
    for factor in range(2, int(len(sieve) ** 0.5) + 1):
        sieve[2 * factor :: factor] = False
    multiples = (np.arange(count)[:, None] + 0.5) * np.sqrt(np.flatnonzero(sieve)[2 : size + 2])
    return np.asarray(multiples - np.floor(multiples))


def heavy_points(axes: Sequence[Array], masses: Array) -> tuple[Array, Array]:
    """A grid's points and their masses, without those too light to matter."""
    cells = np.nonzero(masses > _NEGLIGIBLE * masses.max())
    points = np.column_stack([axis[index] for axis, index in zip(axes, cells, strict=True)])
    return points, masses[cells] / masses[cells].sum()


def _points_of_grid(
    fit: Fit, model: Model, marginals: Sequence[Marginal], count: int
) -> tuple[Array, Array]:
    """The user's own grid is taken as it stands. A found one has each mass spread over its cell."""
    from core.engines.density import density_of

    axes = [marginal for marginal in marginals if isinstance(marginal, Masses)]
    masses, found = np.asarray(fit.details["masses"]), np.flatnonzero(fit.details["found"]).tolist()
    if not found:
        return heavy_points([axis.points for axis in axes], masses)
    empty = masses == 0
    at_a_wall = np.zeros_like(empty)
    for place in found:
        at_a_wall |= np.roll(empty, 1, place) | np.roll(empty, -1, place)
    for place in found:
        # Spreading a mass adds to the variance. This takes as much away first.
        ends = [(int(other == place),) * 2 for other in range(masses.ndim)]
        bend = np.diff(np.pad(masses, ends, mode="edge"), 2, axis=place)
        masses = np.maximum(masses - np.where(at_a_wall | empty, 0, bend / 24), 0)
    cells = np.flatnonzero(masses > _NEGLIGIBLE * masses.max())
    copies = np.ceil(masses.flat[cells] * count / 2).astype(int)
    cells, weights = np.repeat(cells, copies), np.repeat(masses.flat[cells] / copies, copies)
    offsets = _lattice(len(cells), len(axes))
    rank = np.arange(len(cells)) - np.repeat(np.cumsum(copies) - copies, copies)
    if len(found) == 1:
        offsets[:, found[0]] = (rank + 0.5) / np.repeat(copies, copies)
    points = np.empty_like(offsets)
    for place, index in enumerate(np.unravel_index(cells, masses.shape)):
        checkpoint()
        edges = axes[place].edges
        if place in found and edges is not None:
            points[:, place] = edges[index] + offsets[:, place] * np.diff(edges)[index]
        else:
            points[:, place] = axes[place].points[index]
    doubtful = np.flatnonzero(at_a_wall.flat[cells])
    if len(doubtful):
        heights = density_of(model, fit.settings.prior_only)(points[doubtful])
        weights[doubtful[heights == -np.inf]] = 0
    return points[weights > 0], weights[weights > 0] / weights.sum()
