"""A first metric, from differences of the gradient around one point."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.engines.sampling.metric import Metric
from core.engines.sampling.target import Target
from core.fit import Array

_NUDGE = 1e-3  # of a coordinate's own spread
_FEW_LEVELS = 20  # a vector this short is always probed element by element
_MOST_PROBES = 600
_MOST_NUMBERS = 4_000_000  # in the probes; past this, further scalars are nudged together
_MOST_PATTERNS = 100
_BATCH_NANOSECONDS = 3e7
_BATCH_NUMBERS = 10_000  # larger arrays come fresh from the system, which is slow


def affords_dense(target: Target, eigenproblems: int = 1) -> bool:
    """Whether a matrix over all the coordinates costs little beside an ordinary run."""
    size, run = target.size, 30_000 * (target.compiled.cost + 5 * target.size)
    return size <= 40 or (size <= _MOST_PROBES and eigenproblems * size**3 < 0.02 * run)


def slopes_at(target: Target, point: Array, free: Array) -> Array:
    """The gradient at each row of free coordinates, under the tuning of `point`."""
    slopes = np.empty_like(free)
    batch = max(int(min(_BATCH_NANOSECONDS / target.compiled.cost, _BATCH_NUMBERS / len(point))), 1)
    for start in range(0, len(free), batch):
        checkpoint()
        part = free[start : start + batch]
        points = np.empty((len(part), len(point)))
        points[:, : target.size], points[:, target.size :] = part, point[target.size :]
        slopes[start : start + batch] = target.compiled(points)[:, : target.size]
    return slopes


class Probe:
    """Nudges most coordinates singly, but all the levels of a long vector at once.

    Those levels hardly interact with one another, so their block is taken as diagonal.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._together: list[NDArray[np.intp]] = []
        single = np.ones(target.size, bool)
        if not affords_dense(target):
            for block in sorted(target.blocks, key=lambda b: b.free.start - b.free.stop):
                levels = block.free.stop - block.free.start
                if levels > _FEW_LEVELS or (levels > 1 and single.sum() > _MOST_PROBES):
                    self._together.append(np.arange(block.free.start, block.free.stop))
                    single[block.free] = False
        most = max(_MOST_PROBES, _MOST_NUMBERS // target.size)
        self._single, rest = np.split(np.flatnonzero(single), [most])
        if len(rest):
            self._together.append(rest)

    def metric(self, point: Array, scales: Array, jitter: Array) -> Metric:
        """`scales` is a guess at each coordinate's spread given the others."""
        single, size = self._single, len(scales)
        axes = np.zeros((len(single) + len(self._together), size))
        axes[np.arange(len(single)), single] = 1
        for row, block in enumerate(self._together, len(single)):
            # Signs that alternate, so that what two vectors share does not add up.
            axes[row, block] = np.resize([1, -1, -1, 1], len(block))
        for _ in range(4):
            rows = self._bends(point, axes, scales, jitter)
            diagonal = np.where(axes != 0, rows * axes, 0).sum(axis=0)
            # No curvature: a flat stretch. No finite answer: a wall, so feel closer in.
            factors = np.where(diagonal == 0, 1, np.abs(diagonal) ** -0.5)
            factors = np.where(factors > 0, factors, _NUDGE)
            scales = scales * factors
            if factors.min() > 0.03 and factors.max() < 1e3:
                break
        rows = _finite(rows[: len(single)] * factors * factors[single, None])
        rows[np.arange(len(single)), single] = np.where(diagonal[single] < 0, -1, 1)
        cost = self._target.compiled.cost
        if not self._together:
            return Metric.from_precision(scales, 0.5 * (rows + rows.T), cost)
        if not len(single):
            return Metric.diagonal(scales)
        # What matters of a long vector is the few patterns of levels that the others pull on.
        patterns = []
        for block in self._together:
            reached = np.linalg.qr(rows[:_MOST_PATTERNS, block].T)[0].T
            patterns.append(np.zeros((len(reached), size)))
            patterns[-1][:, block] = reached
        basis = np.concatenate([axes[: len(single)], *patterns])
        more = _finite(self._bends(point, basis[len(single) :], scales, jitter))
        small = np.concatenate([rows, more]) @ basis.T
        return Metric.from_precision(scales, 0.5 * (small + small.T), cost, basis)

    def _bends(self, point: Array, axes: Array, scales: Array, jitter: Array) -> Array:
        """The precision times each axis, all in units of `scales`."""
        free = point[: len(scales)]
        # A nudge must be long enough to survive being added to its coordinate.
        lengths = np.maximum((np.abs(axes) * (1e-11 * np.abs(free) / scales)).max(axis=1), _NUDGE)
        offsets = lengths[:, None] * axes * scales
        centres = (free + jitter, free - jitter) if len(jitter) else (free,)
        probes = np.concatenate([side for c in centres for side in (c - offsets, c + offsets)])
        slopes = slopes_at(self._target, point, probes).reshape(len(centres), 2, *axes.shape)
        change = (slopes[:, 0] - slopes[:, 1]).sum(axis=0)
        bends: Array = change * scales / (2 * len(centres) * lengths[:, None])
        return bends


def _finite(rows: Array) -> Array:
    return np.where(np.isfinite(rows), rows, 0)
