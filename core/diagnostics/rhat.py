"""R-hat, and the normal scores of ranks that make it robust."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.fit import Array


@dataclass(frozen=True)
class Moments:
    """The mean and variance of each half-chain, as (series, half-chains)."""

    means: Array
    variances: Array
    draws: int

    @classmethod
    def of(cls, halves: Array) -> Moments:
        draws = halves.shape[2]
        # Measured from its first draw, a half-chain that never moves has a variance of exactly 0.
        offsets = halves - halves[:, :, :1]
        shift = offsets.mean(axis=2)
        squares = np.einsum("ijk,ijk->ij", offsets, offsets) - draws * shift**2
        return cls(halves[:, :, 0] + shift, np.maximum(squares, 0) / (draws - 1), draws)

    @property
    def rhat(self) -> Array:
        ratio = self.means.var(axis=1, ddof=1) / self.variances.mean(axis=1)
        return np.asarray(np.sqrt(ratio + (self.draws - 1) / self.draws))


class Ranking:
    """The order of each series' draws. One sort serves the ranks and the folded ranks."""

    def __init__(self, halves: Array, scores: Array) -> None:
        """`scores` is `score_table` of the number of draws in a series."""
        checkpoint()
        self._shape = halves.shape
        self._scores = scores
        flat = halves.reshape(len(halves), -1)
        self._row_starts = np.arange(len(flat))[:, None] * flat.shape[1]
        self._order = _nearly_in_order(flat)
        self._order += self._row_starts
        checkpoint()
        self.ordered: Array = flat.take(self._order)
        if not np.all(self.ordered[:, 1:] >= self.ordered[:, :-1]):
            mended = np.argsort(self.ordered, axis=1, kind="stable")  # linear when nearly sorted
            mended += self._row_starts
            self._order, self.ordered = self._order.take(mended), self.ordered.take(mended)

    def normal_scores(self) -> Array:
        """The block, with each draw replaced by the normal quantile of its rank."""
        return self._scatter(self.ordered, self._order)

    def folded_scores(self, centre: Array) -> Array:
        """The same for each draw's distance from its series' centre."""
        checkpoint()
        middle = self.ordered.shape[1] // 2

        def outwards(values: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate([values[:, middle - 1 :: -1], values[:, middle:]], axis=1)

        distances = np.abs(outwards(self.ordered) - centre[:, None])
        merged = np.argsort(distances, axis=1, kind="stable")  # two sorted runs: linear time
        merged += self._row_starts
        checkpoint()
        return self._scatter(distances.take(merged), outwards(self._order).take(merged))

    def _scatter(self, ordered: Array, order: NDArray[Any]) -> Array:
        count = ordered.shape[1]
        scores = np.empty(ordered.size)
        is_new = np.ones(ordered.shape, dtype=bool)
        np.not_equal(ordered[:, 1:], ordered[:, :-1], out=is_new[:, 1:])
        # Neither np.tile nor np.repeat: they hold the GIL, and would stall the window.
        ranked = np.broadcast_to(self._scores[::2], ordered.shape).flatten()
        # Ties share their mean rank. Only the runs of equal draws are visited.
        edges = np.flatnonzero(np.diff(is_new.ravel(), append=True))
        if len(edges):
            first, last = edges[::2], edges[1::2]
            lengths = last - first + 1
            shared = self._scores[2 * (first % count) + lengths - 1]
            tied = ~is_new.ravel()
            tied[first] = True
            ranked[tied] = shared[np.cumsum(is_new.ravel()[tied].astype(np.intp)) - 1]
        checkpoint()
        scores[order.ravel()] = ranked
        return scores.reshape(self._shape)


def _nearly_in_order(rows: Array) -> NDArray[np.int64]:
    """Like argsort, but blind to the last few bits of each value, and several times as quick.

    Those bits carry the value's place through a plain sort.
    """
    places = (1 << rows.shape[1].bit_length()) - 1
    bits = rows.view(np.int64)
    keys = bits >> 63
    keys &= np.iinfo(np.int64).max
    keys ^= bits  # now negative numbers are in order too
    keys &= ~places
    keys |= np.arange(rows.shape[1])
    keys.sort(axis=1)
    keys &= places
    return keys


def score_table(count: int) -> Array:
    """Blom's normal scores for ranks 1, 1.5, 2, ... up to `count`."""
    from scipy.special import ndtri

    lower = ndtri((np.arange(2, count + 2) / 2 - 3 / 8) / (count + 1 / 4))
    return np.concatenate([lower, -lower[-2::-1]])
