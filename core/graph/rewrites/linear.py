"""Linear predictors: sums of data times slots, where a slot is anything that is not data."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.graph.nodes import Dim, Node, literal, walk
from core.graph.operations import add, add_all, subtract
from core.graph.rewrites.terms import ONE, Product
from core.graph.vectors import matvec, stack, substitute

_WIDE = 24  # with more coefficients than this, a matrix product is quicker to compile and to run
_MOST_STEPS = 100_000  # multiplying brackets out can double the terms at each level

Slots = list[tuple[Node, Node]]  # (data, slot)


def linear_form(root: Node, *, expand: bool) -> tuple[Slots, Node] | None:
    """The slots and the data-only remainder. With `expand`, brackets are multiplied out."""
    slots: dict[tuple[Node, bool], list[Node]] = {}
    constants: list[Node] = []
    pending = [(ONE, ONE, root)]
    for _ in range(_MOST_STEPS):
        if not pending:
            merged = [(weight, add_all(parts)) for (weight, _), parts in slots.items()]
            return merged, add_all(constants)
        scalar, weight, node = pending.pop()
        if node.dim and not node.is_data and node.op in (add, subtract):
            second = scalar if node.op is add else -scalar
            pending += [(second, weight, node.args[1]), (scalar, weight, node.args[0])]
            continue
        product = Product.of(node, scalar, weight)
        varying = product.varying
        if product.masked:
            slots.setdefault((weight, False), []).append(scalar * node)
        elif expand and varying is not node and varying.op in (add, subtract):
            pending.append((product.scalar, product.weight, varying))
        elif varying is ONE and product.scalar.is_data:
            constants.append(product.scalar * product.weight)
        else:
            slots.setdefault((product.weight, varying is ONE), []).append(product.scalar * varying)
    return None


def combined(slots: Slots, constant: Node, dim: Dim) -> Node:
    wide = [(weight, slot) for weight, slot in slots if weight.dim and slot.dim is None]
    if len(wide) <= _WIDE:
        # Scalars first: they are added once, not on every row.
        parts = [constant, *(slot * weight for weight, slot in slots)]
        return add_all(sorted(parts, key=lambda part: part.dim is not None))
    rows = np.empty((dim.size, len(wide)))
    for column, (weight, _) in enumerate(wide):
        rows[:, column] = weight.value
    coefficients = stack([slot for _, slot in wide], Dim("coefficients", len(wide)))
    others = [(weight, slot) for weight, slot in slots if weight.dim is None or slot.dim]
    return combined([*others, (literal(1), matvec(rows, coefficients, dim))], constant, dim)


def with_tidy_sums(roots: Sequence[Node], dim: Dim) -> list[Node]:
    """Each long sum beneath the roots, with the data in each of its terms multiplied beforehand."""
    order = walk(roots, lambda node: node.dim is not dim or node.is_data or not node.op.llvm)

    def is_sum(node: Node) -> bool:
        return node.dim is dim and not node.is_data and node.op in (add, subtract)

    outermost = [*roots, *(arg for node in order if not is_sum(node) for arg in node.args)]
    tidy = {}
    for node in dict.fromkeys(outermost):
        if is_sum(node) and any(map(is_sum, node.args)):
            form = linear_form(node, expand=False)
            if form and (better := combined(*form, dim)).dim is dim and better is not node:
                tidy[node] = better
    return substitute(roots, tidy) if tidy else list(roots)
