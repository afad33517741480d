"""A metric: the linear map that makes a posterior look like a standard Normal."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.engines.stoppable import eigen
from core.fit import Array
from core.graph.machine.memory import aligned_zeros, padded

_FLATTEST = 1e-14  # an eigenvalue below this share of the largest is rounding error
_IN_CACHE = 8192  # numbers in the directions; beyond this each pass is slower
_SMALL = 12  # up to this many coordinates, a dense metric costs less than choosing directions


@dataclass(frozen=True, eq=False)
class Metric:
    """x = outer * M (inner * y), where M stretches each of some orthonormal directions."""

    outer: Array
    directions: Array  # (rank, size)
    stretches: Array
    inner: Array

    @classmethod
    def diagonal(cls, scales: Array) -> Metric:
        return cls(scales, np.empty((0, len(scales))), np.empty(0), np.ones(len(scales)))

    @classmethod
    def from_precision(
        cls, scales: Array, scaled: Array, cost: float, basis: Array | None = None
    ) -> Metric:
        """From a precision matrix in units of `scales`, perhaps only within the rows of `basis`.

        A direction is kept if it saves more leapfrog steps than it costs, for a gradient of
        `cost` nanoseconds. Curvature of the wrong sign counts by its size.
        """
        size = len(scales)
        if not np.isfinite(scaled).all():
            return cls.diagonal(scales)
        values, vectors = eigen(scaled)
        values = np.abs(values)
        stretches = np.maximum(values, _FLATTEST * max(values.max(), 1)) ** -0.5
        if size > _SMALL:
            oddness = np.abs(np.log(stretches))
            order = np.argsort(-oddness)
            ranks = np.minimum(np.arange(len(order) + 1), size / 2)
            # Steps grow with the worst stretch that is left out; a direction costs nanoseconds.
            applying = size * (2 + ranks * np.where(size * ranks < _IN_CACHE, 0.5, 1.2))
            expense = np.exp(np.append(oddness[order], 0)) * (cost + applying)
            kept = order[: np.argmin(expense)]
            vectors, stretches = vectors[:, kept], stretches[kept]
        directions = vectors.T if basis is None else vectors.T @ basis
        return cls(scales, directions, stretches, np.ones(size))

    def rescaled(self, factors: Array) -> Metric:
        return replace(self, inner=self.inner * factors)

    def _stretched(self, rows: Array, stretches: Array) -> Array:
        result: Array = rows + (rows @ self.directions.T * (stretches - 1)) @ self.directions
        return result

    def colour(self, white: Array) -> Array:
        return self.outer * self._stretched(white * self.inner, self.stretches)

    def whiten(self, offsets: Array) -> Array:
        return self._stretched(offsets / self.outer, 1 / self.stretches) / self.inner

    def whiten_slopes(self, slopes: Array) -> Array:
        return self._stretched(slopes * self.outer, self.stretches) * self.inner

    @property
    def log_volume(self) -> float:
        return float(np.log(self.outer * self.inner).sum() + np.log(self.stretches).sum())

    @property
    def form(self) -> str:
        rank = self.packed[1]
        return "dense" if rank < 0 else f"diagonal plus rank {rank}" if rank else "diagonal"

    @cached_property
    def packed(self) -> tuple[Array, int]:
        """The map and its transpose as the kernels' `transform` reads them, and the rank."""
        rank, size = self.directions.shape
        dense = 2 * rank >= size
        count = 2 * size if dense else 1 + 4 * -(-rank // 2)
        packed = aligned_zeros(count * padded(size))
        rows = packed.reshape(count, -1)[:, :size]
        if dense:
            rows[:size] = self.colour(np.eye(size))
            rows[size:] = rows[:size].T
            return packed, -1
        rows[0] = self.outer * self.inner
        if rank:
            readers = 1 + np.arange(rank) // 2 * 4 + np.arange(rank) % 2
            rows[readers] = self.directions * self.inner
            rows[readers + 2] = self.directions * self.outer * (self.stretches - 1)[:, None]
        return packed, rank
