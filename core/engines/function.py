"""A graph's outputs at rows of points, in NumPy or in machine code, whichever is done sooner."""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from core.cancel import checkpoint
from core.cores import in_threads
from core.engines.stoppable import stoppable
from core.fit import Array
from core.graph import Node, evaluate, walk
from core.graph.nodes import Op, compute, is_data
from core.graph.operations import require
from core.graph.vectors import GATHER, MATVEC, SCATTER, TOTAL, VECMAT

if TYPE_CHECKING:
    from core.graph.compile import Compiled

# Within all three, a whole fit in NumPy takes less time than compiling would.
_LIGHT_NODES, _LIGHT_OPERATIONS, _LIGHT_CALL = 250, 600, 600_000
_BLOCK_NANOSECONDS = 10_000_000
_BLOCK_POINTS = 32_768
_UNCACHED_CELLS, _BATCH_VALUES, _LEAST_BATCH = 2_000_000, 500_000, 24
# The operations whose form differs when points run along the last axis, or has a quicker one here.
_FORMS: dict[Op, Any] = {
    require: lambda condition, value: np.where(condition, value, -np.inf),
    TOTAL: np.add.reduce,
    GATHER: lambda values, positions: values[positions[:, 0] if positions.ndim else positions],
}


class Function:
    """The way is chosen from sizes alone, so the same call always gives the same digits.

    NumPy's warnings are the caller's to silence.
    """

    def __init__(self, inputs: list[Node], outputs: list[Node]) -> None:
        self._inputs, self._outputs = inputs, outputs
        checkpoint()
        self._nodes = walk(outputs, is_data)
        work = [node for node in self._nodes if not node.is_data]
        self.operations = sum(map(_operations, work))  # for each point
        self._is_light = (
            len(work) <= _LIGHT_NODES
            and self.operations <= _LIGHT_OPERATIONS
            and all(node.op.llvm or node.is_variable or node.op in _FORMS for node in work)
        )
        self._batch = _batch_size(work, self.operations)

    @cached_property
    def block(self) -> int:
        """Points that take about a hundredth of a second."""
        cost = self.operations if self._is_light else max(self._compiled.cost, 1)
        return min(max(int(_BLOCK_NANOSECONDS / (cost + 1)), 1), _BLOCK_POINTS)

    def __call__(self, points: Array) -> Array:
        if self._is_light and len(points) * self.operations <= _LIGHT_CALL:
            return self._in_numpy(points)
        if min(len(points), self._batch) >= _LEAST_BATCH:
            parts = np.array_split(points, -(-len(points) // self._batch))
            return np.concatenate(list(in_threads(self._in_batch, parts)))
        if len(points) <= self.block:
            checkpoint()
            return self._compiled(points)
        results = np.empty((len(points), self._compiled.output_size))
        for start in range(0, len(points), self.block):
            checkpoint()
            results[start : start + self.block] = self._compiled(points[start : start + self.block])
        return results

    def _in_batch(self, points: Array) -> Array:
        places = zip(self._inputs, accumulate(node.size for node in self._inputs), strict=True)
        values = {node: points[:, end - node.size : end] for node, end in places}
        return np.concatenate(evaluate(self._outputs, values), axis=1)

    @cached_property
    def _compiled(self) -> Compiled:
        from core.graph.compile import Compiled

        is_long = len(self._nodes) > 2_000
        return stoppable(lambda: Compiled(self._inputs, self._outputs), is_long=is_long)

    @cached_property
    def _in_numpy(self) -> _Steps:
        return _Steps(self._inputs, self._outputs, self._nodes)


def _batch_size(work: list[Node], operations: int) -> int:
    """Points to take together where a large data matrix is nearly all the work; otherwise 0.

    Machine code fetches the whole matrix from memory for each point, and NumPy once for them all.
    """
    products = [node for node in work if node.op in (MATVEC, VECMAT)]
    cells = max((node.args[1].value.size for node in products), default=0)
    if cells < _UNCACHED_CELLS or sum(map(_operations, products)) < 0.9 * operations:
        return 0
    return _BATCH_VALUES // max(node.size for node in work)


def _operations(node: Node) -> int:
    if node.op is MATVEC or node.op is VECMAT:
        return node.args[1].value.size // 2
    return node.args[0].size if node.op is SCATTER else node.size


class _Steps:
    """A list of NumPy calls, made once. Points run along the last axis, where NumPy is quickest."""

    def __init__(self, inputs: list[Node], outputs: list[Node], nodes: list[Node]) -> None:
        places = {node: place for place, node in enumerate(nodes)}
        self._inputs = [(places[node], rows) for node, rows in _packed(inputs) if node in places]
        self._outputs = [(places[node], rows) for node, rows in _packed(outputs)]
        self._width = sum(node.size for node in outputs)
        self._data: list[Any] = [None] * len(nodes)
        self._steps: list[tuple[int, Any, int, int, list[int]]] = []
        fixed = [node for node in nodes if node.is_data]
        for node, value in zip(fixed, compute(fixed, {}), strict=True):
            self._data[places[node]] = value[:, None] if node.dim else np.asarray(value)
        for place, node in enumerate(nodes):
            if node.args and not node.is_data:
                step = _FORMS.get(node.op, node.op.numpy)
                first, *others = [places[arg] for arg in node.args]
                self._steps.append((place, step, len(others), first, others))

    def __call__(self, points: Array) -> Array:
        values, columns = self._data.copy(), np.ascontiguousarray(points.T)
        for place, rows in self._inputs:
            values[place] = columns[rows]
        for place, step, more, first, others in self._steps:
            if more == 1:
                values[place] = step(values[first], values[others[0]])
            elif more == 0:
                values[place] = step(values[first])
            else:
                values[place] = step(values[first], *[values[other] for other in others])
        results = np.empty((self._width, len(points)))
        for place, rows in self._outputs:
            results[rows] = values[place]
        return results.T


def _packed(nodes: list[Node]) -> list[tuple[Node, slice | int]]:
    packed: list[tuple[Node, slice | int]] = []
    start = 0
    for node in nodes:
        packed.append((node, slice(start, start + node.size) if node.dim else start))
        start += node.size
    return packed
