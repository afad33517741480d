"""Small matrices of nodes, unrolled. A lower-triangular one has rows of length 1, 2, 3..."""

from __future__ import annotations

from collections.abc import Sequence

from core.graph import Node, add_all, sqrt

Matrix = list[list[Node]]


def dot(a: Sequence[Node], b: Sequence[Node]) -> Node:
    """Over the length of the shorter, the rest of which is zero."""
    return add_all([x * y for x, y in zip(a, b, strict=False)])


def solve_lower(lower: Matrix, right: Sequence[Node]) -> list[Node]:
    solution: list[Node] = []
    for row, value in zip(lower, right, strict=False):
        solution.append((value - dot(row, solution)) * (1 / row[-1]))
    return solution


def cholesky(symmetric: Matrix) -> Matrix:
    lower: Matrix = []
    for position, row in enumerate(symmetric):
        start = solve_lower(lower, row)
        lower.append([*start, sqrt(row[position] - dot(start, start))])
    return lower
