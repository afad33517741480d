"""Hypotheses about a grid that the user chose, where a bound often falls on a point."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from core.distributions import Distribution
from core.fit import Array, Fit
from core.graph import Node, absolute, at_each, maximum, walk, where
from core.graph.nodes import is_data
from core.graph.operations import equal, less, less_equal, not_equal
from core.graph.vectors import rebuild
from core.marginals import Masses
from core.model import Model
from core.textbook_grid import chosen_axis

COMPARISONS = (less, less_equal, equal, not_equal)
_ROUNDING = 1e-13  # of the larger side


def with_ties(fit: Fit, root: Node) -> Node:
    """Sides that differ only by rounding compare as equal, as `1 - p` and 0.3 do at p = 0.7."""
    if not fit.is_on_users_grid:
        return root
    new: dict[Node, Node] = {}
    for node in walk([root], is_data):
        args = [new.get(arg, arg) for arg in node.args]
        if node.op in COMPARISONS and not node.is_data:
            left, right = args
            slack = _ROUNDING * maximum(absolute(left), absolute(right))
            new[node] = node.op(where(less(absolute(left - right), slack), right, left), right)
        elif any(arg in new for arg in node.args):
            new[node] = rebuild(node, args)
    return new.get(root, root)


def at_nearest_points(fit: Fit, model: Model, values: dict[Node, Array]) -> dict[Node, Array]:
    """Draws from the prior, with those inside a chosen range moved to its points."""
    moved = dict(values)
    for parameter in model.parameters if fit.is_on_users_grid else ():
        if parameter.node in values:
            moved[parameter.node] = draws = np.array(values[parameter.node])
            for column, quantity in zip(draws.T, parameter.quantities, strict=True):
                if axis := chosen_axis(fit, quantity.name):
                    points = axis.points
                    inside = (points[0] <= column) & (column <= points[-1])
                    middles = (points[1:] + points[:-1]) / 2
                    column[inside] = points[np.searchsorted(middles, column[inside])]
    return moved


def share_of_points(prior: Distribution, axis: Masses, holds: Callable[[Array], Array]) -> float:
    """Of the prior's weights in the grid's table. At a pole, the cell's average stands in."""
    assert axis.edges is not None
    low, high = prior.limits()
    inside = (low <= axis.points) & (axis.points <= high)
    heights = np.exp(at_each(prior.log_density, np.clip(axis.points, low, high))) * inside
    if (poles := np.isinf(heights)).any():
        below = np.exp(at_each(prior.log_cdf, np.clip(axis.edges, low, high)))
        heights[poles] = np.diff(below)[poles] / (axis.points[1] - axis.points[0])
    return float(heights @ holds(axis.points) / heights.sum())
