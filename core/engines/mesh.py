"""A density at every combination of some axes' points."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from core.cancel import checkpoint
from core.engines.density import Density
from core.fit import Array
from core.graph import Node, walk
from core.graph.nodes import compute, is_data
from core.graph.operations import add, divide, multiply, negate, require, square, subtract
from core.graph.vectors import SCATTER, TOTAL

_NUMPY_SLOWNESS = 2.0  # against machine code, for each element of plain arithmetic
_PLAIN = (add, subtract, multiply, divide, negate, square, require, TOTAL)
_OTHER_OPERATIONS = 10  # times as slow again


def _tiles(axes: Sequence[Array], size: int) -> Iterator[tuple[slice, list[Array]]]:
    """Each axis's values in a tile of about `size` points: a column each, but the last a row."""
    *outer, last = axes
    shape = [len(axis) for axis in outer]
    rows, height = math.prod(shape), max(size // len(last), 1)
    for row in range(0, rows, height):
        _, *indices = np.unravel_index(np.arange(row, min(row + height, rows)), [1, *shape])
        columns = [axis[index, None] for axis, index in zip(outer, indices, strict=True)]
        for start in range(0, len(last), size):
            checkpoint()
            part, first = last[None, start : start + size], row * len(last) + start
            yield slice(first, first + min(height, rows - row) * part.size), [*columns, part]


def _as_rows(tile: list[Array]) -> Array:
    return np.stack(np.broadcast_arrays(*tile), axis=-1).reshape(-1, len(tile))


def _blocks(axes: Sequence[Array], size: int) -> Iterator[tuple[slice, Array]]:
    """Every combination of the axes' points, as rows, with the last axis running fastest."""
    return ((block, _as_rows(tile)) for block, tile in _tiles(axes, size))


def over_mesh(function: Callable[[Array], Array], axes: Sequence[Array], block: int) -> Array:
    heights = np.concatenate([function(points) for _, points in _blocks(axes, block)])
    return heights.reshape([len(axis) for axis in axes])


def density_blocks(density: Density, axes: Sequence[Array]) -> Iterator[tuple[slice, Array]]:
    """The log density a block at a time, with the last axis running fastest.

    Where little of it involves both the last axis and the others, as with a mean and an sd, NumPy
    works each part out once for its own axis, and beats machine code that goes point by point.
    """
    variables = [parameter.node for parameter in density.model.parameters]
    limits = zip(axes, density.low, density.high, strict=True)
    inside = all(low <= axis.min() and axis.max() <= high for axis, low, high in limits)
    if not (inside and len(variables) == len(axes) and _separates(density, variables, axes)):
        yield from ((block, density(points)) for block, points in _blocks(axes, density.block))
        return
    for block, tile in _tiles(axes, 4 * density.block):
        values = {node: part[..., None] for node, part in zip(variables, tile, strict=True)}
        shape = np.broadcast_shapes(*(part.shape for part in values.values()))
        heights = np.broadcast_to(compute([density.node], values)[0], shape)
        yield block, np.fmax(heights, -np.inf).ravel()


def _separates(density: Density, variables: list[Node], axes: Sequence[Array]) -> bool:
    # The share of a tile's points at which a node has a value of its own, down and across.
    down, across = 1 / len(axes[-1]), len(axes[-1]) / (4 * density.block)
    uses = {node: (node is not variables[-1], node is variables[-1]) for node in variables}
    work = 0.0
    for node in walk([density.node], is_data):
        if node.op is SCATTER:
            return False
        if not (node.is_data or node in uses):
            outer, last = (any(uses[a][k] for a in node.args if a in uses) for k in (0, 1))
            uses[node] = outer, last
            weight = 1 if node.op in _PLAIN else _OTHER_OPERATIONS
            work += weight * node.size * (1 if outer and last else down if outer else across)
    return len(axes) > 1 and work * _NUMPY_SLOWNESS < density.operations


def along(values: Array, axis: int, axes: int) -> Array:
    """`values`, shaped to broadcast along one axis of a grid."""
    return values.reshape([-1 if other == axis else 1 for other in range(axes)])


def margin(masses: Array, axis: int) -> Array:
    return np.asarray(masses.sum(axis=tuple(a for a in range(masses.ndim) if a != axis)))
