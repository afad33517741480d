"""The marginals of a model's definitions, from weighted points of its parameters."""

from __future__ import annotations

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

# The mass below each bin's edge. Values made from several parameters fall less regularly than those
# made from one, and fine bins would show that as spikes.
_FINE_BINS = special.ndtr(np.linspace(-5, 5, 201))
_BROAD_BINS = special.ndtr(
    np.concatenate([[-5, -3.4, -2.9], np.linspace(-2.55, 2.55, 29), [2.9, 3.4, 5]])
)
_MOST_DEFINED_VALUES = 20_000_000  # past this, definitions are summarised from the draws
_FEW_VALUES = 32


def definition_marginals(
    model: Model, points: Array, weights: Array
) -> Generator[float, None, dict[str, Marginal]]:
    """Marginals for as many of the model's definitions as can be afforded."""
    marginals: dict[str, Marginal] = {}
    values, budget = bind_points(model, points), _MOST_DEFINED_VALUES
    counts = {p.node for p in model.parameters if p.quantities[0].discrete}
    bins = _FINE_BINS if points.shape[1] == 1 else _BROAD_BINS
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
            binning = partial(_binned, column, weights, of_counts or quantity.discrete, bins)
            if marginal := stoppable(binning, is_long=is_long):
                marginals[quantity.name] = marginal
    return marginals


def _binned(values: Array, weights: Array, discrete: bool, bins: Array) -> Masses | None:
    finite = np.isfinite(values)
    values, weights = values[finite], weights[finite]
    if not weights.sum() > 0.999:
        return None
    points, places = np.unique(values, return_inverse=True)
    whole = Masses(points, np.bincount(places, weights) / weights.sum())
    if discrete or len(points) <= _FEW_VALUES:
        return whole
    below = np.cumsum(whole.masses) - whole.masses / 2
    edges, first = np.unique(np.interp(bins, below, points), return_index=True)
    if len(edges) < 2:
        return whole
    masses = np.diff(np.concatenate([[0], bins[first[1:-1]], [1]]))
    return Masses((edges[1:] + edges[:-1]) / 2, masses, edges, np.array([whole.mean, whole.sd]))
