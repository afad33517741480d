"""Chains as a block: an array of (series, chains, draws), the form that every figure takes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from core.fit import Array

LEAST_DRAWS = 4  # two in each half of a chain: the fewest that give an R-hat


def comparable(lengths: Sequence[int]) -> tuple[list[int], int]:
    """Which chains can be compared, and over how many draws: as many as the shortest has."""
    chosen = [chain for chain, length in enumerate(lengths) if length >= LEAST_DRAWS]
    return chosen, min((lengths[chain] for chain in chosen), default=0)


def as_block(chains: Sequence[Array]) -> Array:
    """A block from chains of one series each, or of a column for each series."""
    chosen, length = comparable([len(chain) for chain in chains])
    series = chains[0].shape[1] if len(chains) and chains[0].ndim == 2 else 1
    block = np.empty((series, len(chosen), length))
    for place, chain in enumerate(chosen):
        block[:, place] = chains[chain][:length].T
    return block


def split(block: Array) -> Array:
    """Each chain as two, its halves side by side. An odd length loses its middle draw."""
    series, chains, draws = block.shape
    if draws % 2:
        block = np.delete(block, draws // 2, axis=2)
    return block.reshape(series, 2 * chains, draws // 2)


def varies(block: Array) -> NDArray[np.bool_]:
    """Which series are finite and not constant, by the test that R's posterior applies."""
    if block.size == 0:
        return np.zeros(len(block), dtype=bool)
    with np.errstate(invalid="ignore", over="ignore"):
        extent = block.max(axis=(1, 2)) - block.min(axis=(1, 2))
    return np.asarray(np.isfinite(extent) & (extent >= np.finfo(float).eps))
