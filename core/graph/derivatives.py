"""Reverse-mode differentiation. The gradient is a graph like any other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

from core.graph.nodes import LITERAL, Node, as_node, intern, is_data, literal, walk
from core.graph.operations import add_all, multiply, negate, power, times
from core.graph.vectors import (
    GATHER,
    MATVEC,
    SCATTER,
    STACK,
    TOTAL,
    VECMAT,
    gather,
    index,
    repeated,
    scatter,
    total,
)

_MINUS_ONE = literal(-1)


def gradient(output: Node, inputs: Sequence[Node]) -> list[Node]:
    """The derivative of a scalar by each input, which may be any node beneath it."""
    shares: dict[Node, list[Node]] = {output: [literal(1)]}
    masked: set[Node] = set()  # beneath a branch that may not be taken
    adjoints: dict[Node, Node] = {}
    for node in reversed(walk([output], is_data)):
        if node not in shares:
            continue
        adjoint = adjoints[node] = add_all(shares.pop(node))
        # A power may be infinite where it has no effect, as (half / dose) ^ hill is at a dose of 0.
        for arg, share in _shares(node, adjoint, node in masked or node.op is power):
            shares.setdefault(arg, []).append(share)
            if node.op.masks or node in masked:
                masked.add(arg)
    return [repeated(adjoints.get(node, literal(0)), node.dim) for node in inputs]


def _shares(node: Node, adjoint: Node, masked: bool) -> Iterator[tuple[Node, Node]]:
    """What a node passes back to each argument that is not data."""
    op, args = node.op, node.args
    if node.is_data:
        return
    if op.partials is not None:
        for arg, partial in zip(args, op.partials(node, *args), strict=True):
            if partial is not None and not arg.is_data:
                share = _chain(adjoint, as_node(partial), masked)
                yield arg, total(share, node.dim) if arg.dim is None else share
    elif op is TOTAL:
        yield args[0], adjoint
    elif op is GATHER and args[0].dim:
        yield args[0], scatter(adjoint, args[1], args[0].dim)
    elif op is SCATTER:
        yield args[0], gather(adjoint, args[1])
    elif op is STACK:
        for position, arg in enumerate(args):
            if not arg.is_data:
                yield arg, gather(adjoint, index(position))
    elif op is MATVEC or op is VECMAT:
        whole = repeated(adjoint, node.dim)
        yield args[0], intern(VECMAT if op is MATVEC else MATVEC, (whole, args[1]), args[0].dim)


def _chain(adjoint: Node, partial: Node, masked: bool) -> Node:
    """adjoint * partial, with the scalar factors of both gathered in front of the vectors.

    There `total` finds them, and keeps them out of its loop.
    """
    if masked and partial.op is not LITERAL:
        return times(adjoint, partial)
    if partial.number == 1:
        return adjoint
    scalars: list[Node] = []
    vectors: list[Node] = []
    for factor in (adjoint, partial):
        if factor.op is negate:
            scalars.append(_MINUS_ONE)
            factor = factor.args[0]
        if factor.op is multiply and factor.args[0].dim is None and factor.dim:
            scalars.append(factor.args[0])
            factor = factor.args[1]
        (vectors if factor.dim else scalars).append(factor)
    return reduce(multiply, [reduce(multiply, part) for part in (scalars, vectors) if part])
