"""A smooth, costly log density over a mesh, from its values at a few points.

With many rows of data it is all but a parabola, so a polynomial of low degree holds it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.engines.density import Density
from core.engines.form import is_smooth
from core.engines.mesh import over_mesh
from core.fit import Array

_COSTLY = 100_000_000  # operations for the whole mesh
_MANY_ROWS = 1_000  # operations for a point
_NODES = (5, 7, 10, 14, 20)  # along each axis, tried in turn
_TRIALS = 40
_ERROR = 1e-5  # allowed in the log density, for each unit that a point lies below the top
_ROUGH_ERROR, _DEPTH = 1e-3, 20  # the same, for points so far below it that they have no mass


def interpolated(
    density: Density, function: Callable[[Array], Array], axes: Sequence[Array]
) -> Array | None:
    """None unless it saves much time, and agrees with `function` at points all over the mesh."""
    shape = [len(axis) for axis in axes]
    size, operations = np.prod(shape), density.operations
    if operations < _MANY_ROWS or size * operations < _COSTLY:
        return None
    if density.discrete.any() or not is_smooth(density.model.priors, density.likelihoods):
        return None
    random = np.random.default_rng(0)
    cells = tuple(random.integers(length, size=_TRIALS) for length in shape)
    truth = function(_points(axes, cells))
    for count in _NODES:
        if count ** len(axes) > size / 4:
            break
        heights = _through_nodes(function, axes, count, density.block)
        top = heights.max()
        if not np.isfinite(top + truth.sum()):
            break
        misses, depths = np.abs(heights[cells] - truth), 1 + top - truth
        if np.all(misses < _ERROR * depths):
            return heights
        if np.all(misses < _ROUGH_ERROR * depths):
            near = heights > top - _DEPTH
            if np.count_nonzero(near) <= min((1.7 * count) ** len(axes), size / 2):
                # Fewer than the next tries would take, and they hold all the mass.
                heights[near] = function(_points(axes, np.nonzero(near)))
                return heights
    return None


def _points(axes: Sequence[Array], cells: Sequence[NDArray[np.integer]]) -> Array:
    return np.column_stack([axis[places] for axis, places in zip(axes, cells, strict=True)])


@np.errstate(all="ignore")
def _through_nodes(
    function: Callable[[Array], Array], axes: Sequence[Array], count: int, block: int
) -> Array:
    nodes = chebyshev.chebpts1(count)
    spans = [((axis[-1] + axis[0]) / 2, (axis[-1] - axis[0]) / 2) for axis in axes]
    heights = over_mesh(function, [middle + half * nodes for middle, half in spans], block)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, count - 1))
    for axis, (middle, half) in zip(axes, spans, strict=True):
        checkpoint()
        spreading = chebyshev.chebvander((axis - middle) / half, count - 1) @ to_series
        heights = np.tensordot(heights, spreading, (0, 1))  # the first axis becomes the last
    return heights
