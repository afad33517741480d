"""Which rows are alike to an expression, and the expression on one row of each kind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.graph.nodes import Dim, Node, data, walk
from core.graph.vectors import GATHER, INDEX, gather, index, rebuild

Positions = NDArray[np.intp]
_SAMPLE = 2048


def _is_edge(dim: Dim) -> Callable[[Node], bool]:
    return lambda node: node.dim is not dim or node.is_data or node.op.llvm is None


def row_inputs(roots: Sequence[Node], dim: Dim) -> dict[Node, Dim | None] | None:
    """The data through which the roots differ from row to row, an index with its levels.

    None if a variable has a value for each row, for then no two rows are alike.
    """
    inputs: dict[Node, Dim | None] = {}
    for node in walk(roots, _is_edge(dim)):
        if node.dim is not dim:
            continue
        if node.is_data:
            inputs[node] = None
        elif node.op is GATHER:
            inputs[node.args[1]] = node.args[0].dim
        elif node.op.llvm is None:
            return None
    return inputs


def at_rows(
    roots: Sequence[Node], dim: Dim, rows: Positions, new_dim: Dim, own: Node | None = None
) -> list[Node]:
    """The roots on some rows. `own` is an index whose levels are `new_dim` itself."""
    new: dict[Node, Node] = {}
    for node in walk(roots, _is_edge(dim)):
        if node.dim is not dim:
            continue
        if node.is_data:
            new[node] = data(node.value[rows], new_dim)
        elif node.op is GATHER:
            source, positions = node.args
            if positions not in new:
                new[positions] = index(positions.value[rows], new_dim)
            direct = positions is own and source.dim is new_dim
            new[node] = source if direct else gather(source, new[positions])
        else:
            new[node] = rebuild(node, [new.get(arg, arg) for arg in node.args])
    return [new.get(root, root) for root in roots]


@dataclass(frozen=True)
class Patterns:
    """The kinds of row. They are the levels of `own`, if that index alone tells them apart."""

    rows: Dim
    dim: Dim
    of_row: Positions
    example: Positions
    own: Node | None

    @classmethod
    def find(cls, inputs: dict[Node, Dim | None], rows: Dim, most: float) -> Patterns | None:
        """None if there are more kinds than `most`."""
        codes, count = np.zeros(rows.size, np.intp), 1
        sizes = {}
        for node in inputs:
            checkpoint()
            values = node.value
            if node.op is not INDEX and len(values) > 4 * _SAMPLE:
                sample = values[:: len(values) // _SAMPLE]
                if len(np.unique(sample)) == len(sample):  # a measurement: spare the full sort
                    return None
            own_codes, sizes[node] = _numbered(values)
            codes, count = _numbered(codes * sizes[node] + own_codes)
            if count > max(most, *(size for n, size in sizes.items() if inputs[n]), 0):
                return None
        for node, levels in inputs.items():
            if levels and sizes[node] == count == levels.size:
                return cls._of(rows, levels, node.value, node)
        return cls._of(rows, Dim("patterns", count), codes, None) if count <= most else None

    @classmethod
    def _of(cls, rows: Dim, dim: Dim, codes: Positions, own: Node | None) -> Patterns:
        example = np.zeros(dim.size, np.intp)
        example[codes] = np.arange(rows.size)
        return cls(rows, dim, codes, example, own)

    def at_examples(self, roots: Sequence[Node]) -> list[Node]:
        return at_rows(roots, self.rows, self.example, self.dim, self.own)

    def sums(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        weights = np.broadcast_to(values, self.rows.size)
        return np.bincount(self.of_row, weights, self.dim.size).astype(np.float64, copy=False)


def _numbered(values: NDArray[np.generic]) -> tuple[Positions, int]:
    """Each value's rank among the distinct ones, and their number."""
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.intp, copy=False)
    small = whole.min() >= 0 and whole.max() < 8 * len(whole)
    if small and (whole is values or np.array_equal(whole, values)):  # counting beats sorting
        ranks = np.cumsum(np.bincount(whole) > 0)
        return ranks[whole] - 1, int(ranks[-1])
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, len(distinct)
