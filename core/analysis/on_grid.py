"""Hypotheses about a grid that the user chose, where a bound often falls on a point."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.distributions import Distribution
from core.fit import Array, Fit
from core.graph import Node, absolute, at_each, maximum, walk, where
from core.graph.nodes import is_data
from core.graph.operations import equal, less, less_equal, not_equal
from core.graph.vectors import rebuild
from core.marginals import Masses
from core.model import Prior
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


def on_chosen_points(
    fit: Fit, priors: Sequence[Prior], values: dict[Node, Array], rng: np.random.Generator
) -> dict[Node, Array]:
    """Draws from the priors, with those inside a chosen range moved to its points.

    Independent priors weigh the points as the grid's table does; others take the nearest.
    """
    if not fit.is_on_users_grid:
        return values
    moved = {node: np.array(draws) for node, draws in values.items()}
    nodes = [node for prior in priors for node in prior.distribution.nodes]
    are_apart = all(node.is_data and node.dim is None for node in nodes)
    for law, parameter in [(p.distribution, each) for p in priors for each in p.parameters]:
        for column, quantity in zip(moved[parameter.node].T, parameter.quantities, strict=True):
            if axis := chosen_axis(fit, quantity.name):
                points = axis.points
                inside = (points[0] <= column) & (column <= points[-1])
                if are_apart and isinstance(law, Distribution):
                    drawn = rng.choice(points, inside.sum(), p=weights_of_points(law, axis))
                else:
                    drawn = points[np.searchsorted((points[1:] + points[:-1]) / 2, column[inside])]
                column[inside] = drawn
    return moved


def weights_of_points(prior: Distribution, axis: Masses) -> Array:
    """The prior's, as in the grid's table. At a pole, the cell's average stands in."""
    assert axis.edges is not None
    low, high = prior.limits()
    inside = (low <= axis.points) & (axis.points <= high)
    heights = np.exp(at_each(prior.log_density, np.clip(axis.points, low, high))) * inside
    if (poles := np.isinf(heights)).any():
        below = np.exp(at_each(prior.log_cdf, np.clip(axis.edges, low, high)))
        heights[poles] = np.diff(below)[poles] / (axis.points[1] - axis.points[0])
    return np.asarray(heights / heights.sum())
