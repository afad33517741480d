"""Recognising an expression that is a straight line in one parameter."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.fit import Array
from core.graph import Node, walk
from core.graph.nodes import is_data
from core.graph.operations import add, divide, multiply, negate, subtract
from core.graph.vectors import GATHER


@dataclass(frozen=True, eq=False)
class Linear:
    """offset + slope * parameter[level]. Each array is one number, or has one for each row."""

    parameter: Node
    level: NDArray[np.intp]
    slope: Array
    offset: Array

    def scaled(self, factor: Array | float) -> Linear:
        return replace(self, slope=self.slope * factor, offset=self.offset * factor)


def as_linear(root: Node) -> Linear | None:
    lines: dict[Node, Linear] = {}
    with np.errstate(all="ignore"):
        for node in walk([root], is_data):
            if not node.is_data:
                line = _line(node, [lines.get(arg) for arg in node.args])
                if line is None:
                    return None
                lines[node] = line
    return lines.get(root)


def _line(node: Node, args: list[Linear | None]) -> Linear | None:
    """`args` has None for each argument that is data."""
    if node.is_variable:
        level = np.arange(node.size) if node.dim else np.zeros((), np.intp)
        return Linear(node, level, np.ones(()), np.zeros(()))
    first, last = args[0], args[-1]
    if node.op is negate and first:
        return first.scaled(-1)
    if node.op is GATHER and first:
        size, picked = node.args[0].size, node.args[1].value
        arrays = (first.level, first.slope, first.offset)
        return Linear(first.parameter, *(np.broadcast_to(a, size)[picked] for a in arrays))
    if node.op is add or node.op is subtract:
        return _sum(node, first, last, 1 if node.op is add else -1)
    if node.op is multiply and first and not last:
        return first.scaled(node.args[1].value)
    if node.op is multiply and last and not first:
        return last.scaled(node.args[0].value)
    if node.op is divide and first and not last:
        return first.scaled(1 / node.args[1].value)
    return None


def _sum(node: Node, left: Linear | None, right: Linear | None, sign: int) -> Linear | None:
    right = right and right.scaled(sign)
    if left and right:
        if left.parameter is not right.parameter or np.any(left.level != right.level):
            return None
        return replace(left, slope=left.slope + right.slope, offset=left.offset + right.offset)
    if left:
        return replace(left, offset=left.offset + sign * node.args[1].value)
    return right and replace(right, offset=right.offset + node.args[0].value)
