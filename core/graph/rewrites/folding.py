"""Fold rows that are alike into one, with their weights added: counts and sufficient statistics."""

from __future__ import annotations

import numpy as np

from core.graph.nodes import Dim, Node, data
from core.graph.operations import multiply, times
from core.graph.rewrites.linear import with_tidy_sums
from core.graph.rewrites.rows import Patterns, row_inputs
from core.graph.rewrites.terms import Product
from core.graph.vectors import total

_WORTHWHILE = 0.6  # weights cost something too, so the rows must shrink to this share
_FEW_ROWS = 8  # two vectors' worth: nothing to gain


def fold(terms: list[Product], dim: Dim) -> list[Node]:
    """The terms' totals. Those that read the same data are folded together, and share a loop."""
    alike: dict[frozenset[Node] | None, list[Product]] = {}
    inputs_of: dict[frozenset[Node] | None, dict[Node, Dim | None] | None] = {}
    for term in terms:
        inputs = row_inputs(term.factors, dim)
        key = None if inputs is None else frozenset(inputs)
        alike.setdefault(key, []).append(term)
        inputs_of[key] = inputs
    totals, unfolded = [], []
    for key, group in alike.items():
        inputs = inputs_of[key]
        most = _WORTHWHILE * dim.size if dim.size > _FEW_ROWS else 0
        patterns = Patterns.find(inputs, dim, most) if inputs else None
        # Weights of both signs could cancel, and hide a factor that is infinite.
        if patterns is None or any(t.masked and np.any(t.weight.value < 0) for t in group):
            unfolded += group
            continue
        varying = patterns.at_examples([term.varying for term in group])
        folded = [
            Product(
                term.scalar,
                data(patterns.sums(term.weight.value), patterns.dim),
                (factor,),
                term.masked,
            )
            for term, factor in zip(group, varying, strict=True)
        ]
        totals += _totals(folded, patterns.dim)
    return totals + _totals(unfolded, dim)


def _totals(terms: list[Product], dim: Dim) -> list[Node]:
    varying = with_tidy_sums([term.varying for term in terms], dim)
    return [
        term.scalar * total((times if term.masked else multiply)(term.weight, factor), dim)
        for term, factor in zip(terms, varying, strict=True)
    ]
