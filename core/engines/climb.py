"""Climbing a log density by Newton's method, from several starts at once.

Curvature is differenced along the axes that the last step found, each one sd long. So predictors
that are unscaled or nearly collinear cost no accuracy.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.fit import Array

_PROBE = 1e-4  # in sds
_LENGTHS = np.array([8, 4, 2, 1, 0.5, 0.25, 0.1, 1e-2, 1e-3, 1e-5])  # of Newton's step
_REACHES = np.array([2, 0.5, 0.1, 1e-2])  # cautious steps, in units of the starts' spread
_MOST_STEPS = 200
_PATIENCE = 15  # steps allowed to the lower starts once the highest has arrived
_LONGEST_AXIS = 1e14  # in units of the starts' spread


class Surface(Protocol):
    """A log density over rows of points. It is minus infinity where it is undefined."""

    def __call__(self, points: Array) -> Array: ...

    def with_gradient(self, points: Array) -> tuple[Array, Array]: ...


@dataclass(frozen=True, eq=False)
class Slice:
    """A surface over the coordinates in `free`, with the others held as they are in `through`."""

    surface: Surface
    through: Array
    free: NDArray[np.intp]

    def _whole(self, points: Array) -> Array:
        whole = np.tile(self.through, (len(points), 1))
        whole[:, self.free] = points
        return whole

    def __call__(self, points: Array) -> Array:
        return self.surface(self._whole(points))

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        heights, gradients = self.surface.with_gradient(self._whole(points))
        return heights, gradients[:, self.free]


@dataclass(frozen=True, eq=False)
class Summit:
    """Where one climb ended."""

    path: Array  # a row for each step, the start first
    height: float
    axes: Array  # columns, each one sd long: the covariance is axes @ axes.T
    curvatures: Array  # along each axis before its last rescaling; 1 at a settled peak
    slopes: Array  # along each axis, per sd

    @property
    def point(self) -> Array:
        return np.asarray(self.path[-1])

    @property
    def sds(self) -> Array:
        return np.asarray(np.linalg.norm(self.axes, axis=1))

    @property
    def is_peak(self) -> bool:
        return bool(_is_settled(self.curvatures).all() and self.slopes @ self.slopes < 1e-2)


def _is_settled(curvatures: Array) -> Array:
    return np.asarray((curvatures > 0.5) & (curvatures < 2))


def curvature(surface: Surface, points: Array, axes: Array, probe: float) -> tuple[Array, Array]:
    """The gradient at each point, and minus the Hessian, both in units of that point's axes."""
    count, size = points.shape
    along = axes.transpose(0, 2, 1)
    resolved = np.max(np.abs(along) / (np.abs(points[:, None]) + 1e-100), axis=2, keepdims=True)
    lengths = np.maximum(probe, 1e-11 / resolved)  # a shorter step would be lost in rounding
    offsets = lengths * along
    probes = points[:, None] + np.concatenate([np.zeros((count, 1, size)), offsets, -offsets], 1)
    heights, gradients = surface.with_gradient(probes.reshape(-1, size))
    slopes = gradients.reshape(count, -1, size) @ axes
    usable = np.isfinite(heights.reshape(count, -1, 1) + slopes)
    if not usable.all():
        slopes = np.where(usable, slopes, np.where(usable[:, :1], slopes[:, :1], 0.0))
    bend = (slopes[:, size + 1 :] - slopes[:, 1 : size + 1]) / (4 * lengths)
    return slopes[:, 0], np.clip(bend + bend.transpose(0, 2, 1), -1e150, 1e150)


@np.errstate(all="ignore")
def climb(
    surface: Surface, starts: Array, spread: Array, tolerance: float, axes: Array | None = None
) -> list[Summit]:
    """Climb from each start until Newton's step is under `tolerance` sds. The highest is first.

    `spread` is a rough scale for each coordinate, and `axes` a first guess at the peak's.
    """
    count, size = starts.shape
    points, heights = starts.copy(), surface(starts)
    frames = np.tile(np.diag(spread) * 1e-2 if axes is None else axes, (count, 1, 1))
    curvatures, slopes = np.zeros((count, size)), np.zeros((count, size))
    paths = [[start] for start in starts]
    stalls = np.zeros(count, int)
    active = np.arange(count)
    for step in range(_MOST_STEPS):
        checkpoint()
        here = points[active]
        slope, bend = curvature(surface, here, frames[active], _PROBE)
        values, vectors = np.linalg.eigh(bend)
        turned = frames[active] @ vectors
        reach = np.max(np.abs(turned) / spread[:, None], axis=1)
        # A curvature's size is used whatever its sign, so that a step always leads uphill.
        stretch = np.minimum(np.maximum(np.abs(values), 1e-4) ** -0.5, _LONGEST_AXIS / reach)
        frame = turned * stretch[:, None]
        slope = (slope[:, None] @ vectors)[:, 0] * stretch
        frames[active], curvatures[active], slopes[active] = frame, values, slope

        limits = _REACHES[:, None] / (reach * stretch)[:, None]
        cautious = np.minimum(np.maximum(slope[:, None], -limits), limits)
        moves = np.concatenate([_LENGTHS[:, None] * slope[:, None], cautious], axis=1)
        trials = here[:, None] + moves @ frame.transpose(0, 2, 1)
        reached = surface(trials.reshape(-1, size)).reshape(len(active), -1)
        for index, trial, tried in zip(active, trials, reached, strict=True):
            best = tried.argmax()
            gain = tried[best] - heights[index]
            stalls[index] = 0 if gain > tolerance**2 / 4 else stalls[index] + 1
            if gain > 0:
                points[index], heights[index] = trial[best], tried[best]
                paths[index].append(trial[best])

        arrived = _is_settled(values).all(axis=1) & ((slope * slope).sum(axis=1) < tolerance**2)
        active = active[~arrived & (stalls[active] < 6) & (heights[active] < np.inf)]
        if not len(active) or (step >= _PATIENCE and heights.argmax() not in active):
            break
    return [
        Summit(np.array(paths[i]), float(heights[i]), frames[i], curvatures[i], slopes[i])
        for i in np.argsort(-heights, kind="stable")
    ]
