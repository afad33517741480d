"""A first metric, from differences of the gradient around one point."""

from __future__ import annotations

import numpy as np

from core.cancel import checkpoint
from core.engines.sampling.metric import Metric
from core.engines.sampling.target import Target
from core.fit import Array

_NUDGE = 1e-3  # of a coordinate's own spread
_FEW_LEVELS = 20  # a vector this short is always probed element by element
_MOST_PROBES = 600
_BATCH_NANOSECONDS = 3e7


def affords_dense(target: Target, eigenproblems: int = 1) -> bool:
    """Whether a matrix over all the coordinates costs little beside an ordinary run."""
    size, run = target.size, 30_000 * (target.compiled.cost + 5 * target.size)
    return size <= 40 or (size <= _MOST_PROBES and eigenproblems * size**3 < 0.02 * run)


def slopes_at(target: Target, point: Array, free: Array) -> Array:
    """The gradient at each row of free coordinates, under the tuning of `point`."""
    slopes = np.empty_like(free)
    batch = max(int(_BATCH_NANOSECONDS / (target.compiled.cost + 10 * len(point))), 1)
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
        self._together: list[slice] = []
        single = np.ones(target.size, bool)
        if not affords_dense(target):
            for block in sorted(target.blocks, key=lambda b: b.free.start - b.free.stop):
                levels = block.free.stop - block.free.start
                if levels > _FEW_LEVELS or (levels > 1 and single.sum() > _MOST_PROBES):
                    self._together.append(block.free)
                    single[block.free] = False
        self._single, self._rest = np.flatnonzero(single), np.flatnonzero(~single)

    def metric(self, point: Array, scales: Array) -> Metric:
        """`scales` is a guess at each coordinate's spread given the others."""
        for _ in range(4):
            rows, diagonal = self._differences(point, _NUDGE * scales)
            with np.errstate(all="ignore"):
                found = np.abs(diagonal) ** -0.5
            # No curvature: a flat stretch. No finite answer: a wall, so feel closer in.
            found = np.where(diagonal == 0, scales, np.where(found > 0, found, _NUDGE * scales))
            settled, scales = np.all((found < 1e3 * scales) & (found > 0.03 * scales)), found
            if settled:
                break
        single, rest = self._single, self._rest
        scaled = rows * scales * scales[single, None]
        scaled[~np.isfinite(scaled)] = 0
        scaled[np.arange(len(single)), single] = np.where(diagonal[single] < 0, -1, 1)
        core = 0.5 * (scaled[:, single] + scaled[:, single].T)
        cost = self._target.compiled.cost
        if not len(rest):
            return Metric.from_precision(scales, core, cost)
        if not len(single):
            return Metric.diagonal(scales)
        # The precision differs from the identity only where the single coordinates reach.
        reached, coupling = np.linalg.qr(scaled[:, rest].T)
        basis = np.zeros((len(single) + len(coupling), len(scales)))
        basis[np.arange(len(single)), single] = 1
        basis[len(single) :, rest] = reached.T
        small = np.eye(len(basis))
        small[: len(single), : len(single)] = core
        small[len(single) :, : len(single)] = coupling  # the lower triangle is all that is read
        return Metric.from_precision(scales, small, cost, basis)

    def _differences(self, point: Array, nudges: Array) -> tuple[Array, Array]:
        """The precision's rows for the single coordinates, and its whole diagonal."""
        single, free = self._single, point[: self._target.size]
        nudges = (free + np.maximum(nudges, 1e-13 * np.abs(free))) - free  # as they will round
        offsets = np.zeros((len(single) + len(self._together), len(free)))
        offsets[np.arange(len(single)), single] = nudges[single]
        for row, block in enumerate(self._together, len(single)):
            offsets[row, block] = nudges[block]
        slopes = slopes_at(self._target, point, np.concatenate([free - offsets, free + offsets]))
        with np.errstate(all="ignore"):
            change = 0.5 * (slopes[: len(offsets)] - slopes[len(offsets) :])
            diagonal = np.where(offsets != 0, change, 0).sum(axis=0) / nudges
            return change[: len(single)] / nudges[single, None], diagonal
