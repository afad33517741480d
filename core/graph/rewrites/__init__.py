"""Exact rewrites of a sum of log densities: the same value, for far less work."""

from __future__ import annotations

from collections.abc import Iterable

from core.cancel import checkpoint
from core.graph.nodes import Dim, Node
from core.graph.operations import add_all, require
from core.graph.rewrites.folding import fold
from core.graph.rewrites.squares import compress
from core.graph.rewrites.terms import Terms


def summed(densities: Iterable[tuple[Node, Dim | None]]) -> Node:
    """The total of each density over its Dim, all added together."""
    terms = Terms()
    for density, dim in densities:
        checkpoint()
        terms.add(density, dim)
    parts = list(terms.scalars)
    for dim, over_rows in terms.by_dim.items():
        compressed = [compress(term, dim) for term in over_rows]
        parts += [part for part in compressed if part is not None]
        parts += fold([t for t, part in zip(over_rows, compressed, strict=True) if not part], dim)
    # Data first, so that all the constants become one number.
    result = add_all(sorted(parts, key=lambda part: not part.is_data))
    for condition in terms.conditions:
        result = require(condition, result)
    return result
