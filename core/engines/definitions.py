"""The marginals of a model's definitions, from weighted points of its parameters."""

from __future__ import annotations

import math
from collections.abc import Generator
from functools import partial

import numpy as np
from scipy import special

from core.engines.layout import bind_points
from core.engines.stoppable import MANY_POINTS, stoppable
from core.fit import Array
from core.graph import evaluate, variables
from core.marginals import Marginal, Masses
from core.model import Model
from core.textbook_grid import FEW_POINTS, without_rounding_errors

# The mass below each bin's edge. Values made from several parameters fall less regularly than those
# made from one, and fine bins would show that as spikes.
_FINE_BINS = special.ndtr(np.linspace(-5, 5, 201))
_BROAD_BINS = special.ndtr(
    np.concatenate([[-5, -3.4, -2.9], np.linspace(-2.55, 2.55, 29), [2.9, 3.4, 5]])
)
_MOST_DEFINED_VALUES = 20_000_000  # past this, definitions are summarised from the draws
_FEW_VALUES = 32


def definition_marginals(
    model: Model, points: Array, weights: Array, *, are_chosen: bool = False
) -> Generator[float, None, dict[str, Marginal]]:
    """Marginals for as many of the model's definitions as can be afforded.

    Points that `are_chosen` by the user are the only values that the parameters take.
    """
    marginals: dict[str, Marginal] = {}
    values, budget = bind_points(model, points), _MOST_DEFINED_VALUES
    counts = {p.node for p in model.parameters if p.quantities[0].discrete}
    bins = _FINE_BINS if points.shape[1] == 1 else _BROAD_BINS
    few = FEW_POINTS if are_chosen else _FEW_VALUES
    for result in model.results:
        cost = len(points) * len(result.quantities)
        if result.quantities[0].is_parameter or cost > budget:
            continue
        budget -= cost
        of_counts = counts.issuperset(variables([result.node]))
        is_long = len(points) > MANY_POINTS
        [table] = stoppable(partial(evaluate, [result.node], values), is_long=is_long)
        columns = np.broadcast_to(table, (len(points), len(result.quantities))).T
        for quantity, column in zip(result.quantities, columns, strict=True):
            yield 1.0
            most = math.inf if of_counts or quantity.discrete else few
            values_at = without_rounding_errors(column) if are_chosen else column
            binning = partial(_binned, values_at, weights, most, bins)
            if marginal := stoppable(binning, is_long=is_long):
                marginals[quantity.name] = marginal
    return marginals


def _binned(values: Array, weights: Array, most: float, bins: Array) -> Masses | None:
    """Up to `most` distinct values stand as they are."""
    finite = np.isfinite(values)
    values, weights = values[finite], weights[finite]
    if not weights.sum() > 0.999:
        return None
    points, places = np.unique(values, return_inverse=True)
    whole = Masses(points, np.bincount(places, weights) / weights.sum())
    if len(points) <= most:
        return whole
    below = np.cumsum(whole.masses) - whole.masses / 2
    edges, first = np.unique(np.interp(bins, below, points), return_index=True)
    if len(edges) < 2:
        return whole
    masses = np.diff(np.concatenate([[0], bins[first[1:-1]], [1]]))
    return Masses((edges[1:] + edges[:-1]) / 2, masses, edges, np.array([whole.mean, whole.sd]))
