"""The operations that move between Dims. Each one's derivative is another of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.graph import intervals
from core.graph.nodes import Dim, Node, Op, as_node, data, intern, is_data, walk
from core.graph.operations import STEPS, divide, multiply, negate, sealed


def _gather(node: Node, values: NDArray[Any], positions: NDArray[Any]) -> Any:
    picked = values[..., positions]
    return picked[..., None] if node.dim is None and values.ndim > 1 else picked[()]


def _scatter(node: Node, values: NDArray[Any], positions: NDArray[Any]) -> Any:
    positions = np.atleast_1d(positions)
    if np.ndim(values) < 2:
        return np.bincount(positions, np.broadcast_to(values, positions.shape), node.size)
    sums = np.zeros((len(values), node.size))
    np.add.at(sums.T, positions, np.transpose(values))
    return sums


def _total(node: Node, values: NDArray[Any]) -> Any:
    return values.sum(axis=-1, keepdims=values.ndim > 1)


def _stack(node: Node, *scalars: NDArray[Any]) -> Any:
    return np.concatenate(np.broadcast_arrays(*map(np.atleast_1d, scalars)), axis=-1)


INDEX, MATRIX = Op("index"), Op("matrix")
GATHER = Op("gather", _gather, bounds=lambda values, _: values)
SCATTER = Op("scatter", _scatter)
TOTAL = Op("total", _total)
STACK = Op("stack", _stack, bounds=intervals.either)
MATVEC = Op("matvec", lambda node, vector, rows: vector @ rows.T)
VECMAT = Op("vecmat", lambda node, vector, rows: vector @ rows)


def index(positions: ArrayLike, dim: Dim | None = None) -> Node:
    """Positions from 0, for `gather`: one for each element of `dim`, or a single one."""
    array = np.asarray(positions, dtype=np.intp)
    if array.shape != (() if dim is None else (dim.size,)):
        raise ValueError(f"positions of shape {array.shape} do not run over {dim}")
    return Node(INDEX, (), dim, array)


def _check(positions: Node, levels: Dim) -> None:
    """Machine code trusts an index, so none may point outside its vector."""
    value = positions.value
    if positions.op is not INDEX or (
        value.size and not 0 <= value.min() <= value.max() < levels.size
    ):
        raise ValueError(f"an index points outside {levels.name}")


def gather(values: Node, positions: Node) -> Node:
    """Levels to rows: `values[positions]`. A scalar is the same at every position."""
    if values.dim is None:
        return values
    _check(positions, values.dim)
    if positions.dim is values.dim and np.array_equal(positions.value, np.arange(values.size)):
        return values
    if values.op is STACK and positions.dim is None:
        return values.args[int(positions.value)]
    return intern(GATHER, (values, positions), positions.dim)


def scatter(values: Node, positions: Node, levels: Dim) -> Node:
    """Rows to levels: the sum of the values at each position."""
    _check(positions, levels)
    return intern(SCATTER, (repeated(values, positions.dim), positions), levels)


def repeated(values: Node, dim: Dim | None) -> Node:
    """A true vector over `dim`, even from a scalar."""
    return values if values.dim is dim or dim is None else values + data(np.zeros(dim.size), dim)


def total(values: Node, dim: Dim | None = None) -> Node:
    """The sum of a vector or, given `dim`, of a scalar repeated over it."""
    if values.dim is None:
        return values if dim is None else values * dim.count
    outside: list[Callable[[Node], Node]] = []  # scalar factors, which need not enter the loop
    while True:
        if values.op is negate:
            outside.append(negate)
            values = values.args[0]
        elif values.op is multiply and None in (values.args[0].dim, values.args[1].dim):
            factor, values = values.args if values.args[0].dim is None else values.args[::-1]
            outside.append(factor.__mul__)
        elif values.op is divide and values.args[1].dim is None:
            values, divisor = values.args
            outside.append(divisor.__rtruediv__)
        else:
            break
    result = intern(TOTAL, (values,), None)
    for apply in reversed(outside):
        result = apply(result)
    return result


def stack(scalars: Sequence[Node | float], dim: Dim) -> Node:
    nodes = tuple(map(as_node, scalars))
    if len(nodes) != dim.size or any(node.dim for node in nodes):
        raise ValueError(f"{dim.name} needs {dim.size} scalars")
    return intern(STACK, nodes, dim)


def matvec(rows: NDArray[np.float64], vector: Node, dim: Dim) -> Node:
    """A data matrix, with a row for each element of `dim`, times a vector."""
    if vector.dim is None or rows.shape != (dim.size, vector.size):
        raise ValueError(f"a matrix of shape {rows.shape} does not fit")
    return intern(MATVEC, (vector, Node(MATRIX, (), None, np.ascontiguousarray(rows))), dim)


def rebuild(node: Node, args: Sequence[Node]) -> Node:
    """The same operation on other arguments."""
    if node.op.llvm is not None:
        return node.op(*args)
    if node.op is GATHER:
        return gather(*args)
    if node.op is SCATTER and node.dim:
        return scatter(args[0], args[1], node.dim)
    if node.op is TOTAL:
        return total(args[0], node.args[0].dim)
    return intern(node.op, tuple(args), node.dim)


class Substitution(dict[Node, Node]):
    """Replacements for variables, which may be added as it goes. It remembers its work."""

    def __call__(self, root: Node) -> Node:
        if root.is_data:
            return root
        if root not in self:
            for node in walk([root], lambda node: node.is_data or node in self):
                if not (node.is_data or node in self):
                    self[node] = rebuild(node, [self.get(arg, arg) for arg in node.args])
        return self[root]


def substitute(roots: Sequence[Node], replacements: Mapping[Node, Node]) -> list[Node]:
    """The roots with some nodes replaced, and simplified again. Nothing sealed is changed."""
    new = dict(replacements)
    skip_data = not any(node.is_data for node in replacements)

    def is_edge(node: Node) -> bool:
        return node in replacements or node.op is sealed or (skip_data and node.is_data)

    for node in walk(roots, is_edge):
        if any(arg in new for arg in node.args) and not is_edge(node):
            new[node] = rebuild(node, [new.get(arg, arg) for arg in node.args])
    return [new.get(root, root) for root in roots]


def has_jumps(roots: Sequence[Node]) -> bool:
    """Whether a variable passes through a comparison or is rounded."""
    return any(node.op in STEPS and not node.is_data for node in walk(roots, is_data))
