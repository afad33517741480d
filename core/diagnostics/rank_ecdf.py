"""Each chain's ECDF of ranks, and a band that healthy chains all stay inside.

After Säilynoja, Bürkner and Vehtari (2022). They thin the chains first; here the band is widened
by each quantile's own ESS, so that every draw is used.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.diagnostics.chains import as_block, split
from core.diagnostics.ess import ess_of_halves
from core.fit import Array

_RANKS = np.linspace(0, 1, 51)
_ANCHORS = np.array([0.04, 0.2, 0.5, 0.8, 0.96])  # where the ESS is measured


@dataclass(frozen=True, eq=False)
class RankEcdf:
    ranks: Array
    differences: Array  # a row for each chain: its ECDF less the uniform one
    band: Array  # half the band's height at each rank

    @property
    def is_inside(self) -> bool:
        return bool(np.all(np.abs(self.differences) <= self.band + 1e-12))


def fractional_ranks(chains: Sequence[Array]) -> list[Array]:
    """Each draw's rank among all of them, between 0 and 1. Ties are broken at random."""
    pooled = np.concatenate(chains)
    shuffled = np.random.default_rng(0).permutation(len(pooled))
    ranks = np.empty(len(pooled))
    ranks[shuffled[np.argsort(pooled[shuffled])]] = (np.arange(len(pooled)) + 0.5) / len(pooled)
    return np.split(ranks, np.cumsum([len(chain) for chain in chains[:-1]]))


def rank_ecdf(chains: Sequence[Array]) -> RankEcdf:
    """For two or more chains, over as many draws as the shortest has."""
    block = as_block(chains)[0]
    ranks = np.array(fractional_ranks(list(block)))
    count, draws = ranks.shape
    below = [np.histogram(chain, len(_RANKS) - 1, (0, 1))[0].cumsum() for chain in ranks]
    differences = np.pad(np.array(below) / draws, ((0, 0), (1, 0))) - _RANKS

    # About its own mean, so that chains which disagree cannot widen the band that tests them.
    halves = split((ranks <= _ANCHORS[:, None, None]).astype(float))
    ess = ess_of_halves(halves - halves.mean(axis=2, keepdims=True))
    each = np.interp(_RANKS, _ANCHORS, np.nan_to_num(ess, nan=ranks.size)) / count
    error = np.sqrt(_RANKS * (1 - _RANKS) * (1 - 1 / count) / each)
    return RankEcdf(_RANKS, differences, _critical_value(count) * error)


@lru_cache(maxsize=16)
def _critical_value(chains: int) -> float:
    """The most standard errors that any of so many Brownian bridges strays, 95 times in 100."""
    steps = np.random.default_rng(0).standard_normal((1000, chains, len(_RANKS) - 1))
    steps -= steps.mean(axis=2, keepdims=True)
    steps -= steps.mean(axis=1, keepdims=True)
    bridges = steps.cumsum(axis=2)[:, :, :-1]
    return float(np.quantile(np.abs(bridges / bridges.std(axis=(0, 1))).max(axis=(1, 2)), 0.95))
