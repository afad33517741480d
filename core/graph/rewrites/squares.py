"""Reduce a sum of squares of a linear predictor to its triangular factor.

A slot that varies between groups of rows is projected out within each group, which leaves one row
a group. What remains involves scalars alone, and one QR factor holds it.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.graph.nodes import Dim, Node, bounds, data, literal
from core.graph.operations import add_all, square
from core.graph.rewrites.linear import Slots, combined, linear_form
from core.graph.rewrites.rows import Patterns, row_inputs
from core.graph.rewrites.terms import ONE, Product
from core.graph.vectors import total

_MOST_BY_GROUP = 6  # the code grows with the square of the slots that are projected by group
_BLOCK = 2**20  # numbers in one QR, so that it stays in cache and can be stopped


def compress(term: Product, dim: Dim) -> Node | None:
    """The term's total, if it is a square whose rows can be reduced."""
    squares = [f for f in term.factors if f.op is square]
    low, high = bounds(term.weight)
    if not squares or term.masked or low < 0 < high:
        return None
    scalar, weight = (-term.scalar, -term.weight) if low < 0 else (term.scalar, term.weight)
    others = list(term.factors)
    others.remove(squares[-1])
    form = linear_form(squares[-1].args[0], expand=True)
    if form is None or not form[0]:
        return None
    slots, constant = form
    common = math.prod(others, start=ONE)
    result = _reduced(slots, constant, weight, common, dim)
    if result is None and len(slots) > 1:  # the whole predictor may still repeat
        whole = combined(slots, literal(0), dim)
        result = _reduced([(ONE, whole)], constant, weight, common, dim)
    return result and scalar * result


def _reduced(slots: Slots, constant: Node, weight: Node, common: Node, dim: Dim) -> Node | None:
    """The total of weight * common * (constant + the slots) squared."""
    slots = sorted(slots, key=lambda pair: pair[1].dim is None)
    by_group = len(slots) + 1 if common.dim else sum(slot.dim is not None for _, slot in slots)
    inputs = row_inputs([common, *(slot for _, slot in slots)], dim)
    if inputs is None or by_group > _MOST_BY_GROUP or (not inputs and dim.size <= len(slots) + 1):
        return None
    patterns = Patterns.find(inputs, dim, 0.75 * dim.size / by_group) if by_group else None
    if by_group and patterns is None:
        return None
    columns = np.empty((len(slots) + 1, dim.size))
    for column, node in zip(columns, [*(w for w, _ in slots), constant], strict=True):
        column[:] = node.value
    if weight is not ONE:
        columns *= np.sqrt(weight.value)
    if not np.isfinite(columns).all():
        return None
    nodes, parts = [slot for _, slot in slots], []
    if patterns:
        common, *nodes = patterns.at_examples([common, *nodes])
        for k in range(by_group):
            row = _project(columns[k:], patterns)
            line = _line(nodes[k:], row, patterns.dim)
            parts.append(total(common * square(line), patterns.dim))
    if by_group < len(columns):
        factor = _triangle(columns[by_group:])
        rows = Dim("factor", len(factor))
        parts.append(total(square(_line(nodes[by_group:], factor.T, rows)), rows))
    return add_all(parts)


def _line(slots: list[Node], columns: NDArray[np.float64], dim: Dim) -> Node:
    *weights, constant = (data(column, dim) for column in columns)
    return combined(list(zip(weights, slots, strict=True)), constant, dim)


def _project(columns: NDArray[np.float64], patterns: Patterns) -> NDArray[np.float64]:
    """One Gram-Schmidt step in every group: takes the first column's share out of the others."""
    length = np.sqrt(patterns.sums(columns[0] ** 2))
    unit = columns[0] / np.where(length > 0, length, 1)[patterns.of_row]
    row = [length]
    for column in columns[1:]:
        checkpoint()
        row.append(patterns.sums(unit * column))
        column -= unit * row[-1][patterns.of_row]
    return np.array(row)


def _triangle(columns: NDArray[np.float64]) -> NDArray[np.float64]:
    width, length = columns.shape
    step = max(_BLOCK // width // 8, 4 * width)
    factor = np.empty((0, width))
    for start in range(0, length, step):
        checkpoint()
        stacked = np.vstack([factor, columns[:, start : start + step].T])
        factor = np.asarray(np.linalg.qr(stacked, mode="r"))
    return factor
