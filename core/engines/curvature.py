"""A log density's slope and curvature at some points, by differences along each point's axes.

The axes are about one sd long, so unscaled or nearly collinear predictors cost no accuracy.
Both results are in the axes' units, and the curvature is minus the Hessian.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import combinations
from typing import Protocol

import numpy as np

from core.engines.stoppable import product
from core.fit import Array

_GRADIENT_PROBE, _HEIGHT_PROBE = 1e-4, 1e-2  # in sds
_TALLEST = 1e9  # past this, rounding swamps a second difference of heights
_FEW, _CHEAP = 12, 200_000  # coordinates, and operations for one point's differences of heights


class Surface(Protocol):
    """A log density over rows of points. It is minus infinity where it is undefined."""

    operations: int  # for each point

    def __call__(self, points: Array) -> Array: ...

    def with_gradient(self, points: Array) -> tuple[Array, Array]: ...


def heights_will_do(surface: Surface, size: int) -> bool:
    """Whether differencing heights is quicker than working out the gradient's graph."""
    return size <= _FEW and (size * size + size + 1) * surface.operations <= _CHEAP


def curvature(surface: Surface, points: Array, axes: Array) -> tuple[Array, Array]:
    count, size = points.shape
    if heights_will_do(surface, size):
        offsets, weights = stencil(size, _HEIGHT_PROBE)
        probes = points[:, None] + offsets @ axes.transpose(0, 2, 1)
        heights = surface(probes.reshape(-1, size))
        if heights @ heights < _TALLEST**2:
            derivatives = heights.reshape(count, -1) @ weights
            return derivatives[:, :size], derivatives[:, size:].reshape(count, size, size)
    return from_gradients(surface, points, axes)


@lru_cache(maxsize=32)
def stencil(size: int, probe: float) -> tuple[Array, Array]:
    """Offsets, 0 first, and the weights that turn their heights into the slope and curvature."""
    unit, pairs = np.eye(size), list(combinations(range(size), 2))
    steps = np.array([*unit, *(unit[i] + unit[j] for i, j in pairs)])
    bends = np.zeros((len(steps), size, size))  # the weights of each step's second difference
    for i in range(size):
        bends[i, i, i] = -1
    for step, (i, j) in enumerate(pairs, size):
        for place, weight in ((step, -0.5), (i, 0.5), (j, 0.5)):
            bends[place, i, j] = bends[place, j, i] = weight
    slopes, bends = np.eye(len(steps), size) / (2 * probe), bends.reshape(len(steps), -1) / probe**2
    centre = [np.zeros((1, size)), -2 * bends.sum(axis=0, keepdims=True)]
    weights = np.block([centre, [slopes, bends], [-slopes, bends]])
    return probe * np.vstack([np.zeros(size), steps, -steps]), weights


def from_gradients(surface: Surface, points: Array, axes: Array) -> tuple[Array, Array]:
    """Good at any height, and beside a wall."""
    count, size = points.shape
    along = axes.transpose(0, 2, 1)
    resolved = np.max(np.abs(along) / (np.abs(points[:, None]) + 1e-100), axis=2, keepdims=True)
    lengths = np.maximum(_GRADIENT_PROBE, 1e-11 / resolved)  # a shorter step is lost in rounding
    offsets = lengths * along
    probes = points[:, None] + np.concatenate([np.zeros((count, 1, size)), offsets, -offsets], 1)
    heights, gradients = surface.with_gradient(probes.reshape(-1, size))
    gradients = gradients.reshape(count, -1, size)
    usable = np.isfinite(heights.reshape(count, -1) + gradients.sum(axis=2))[..., None]
    if not usable.all():
        gradients = np.where(usable, gradients, np.where(usable[:, :1], gradients[:, :1], 0.0))
    bend = product((gradients[:, size + 1 :] - gradients[:, 1 : size + 1]) / (4 * lengths), axes)
    bend = np.clip(np.nan_to_num(bend + bend.transpose(0, 2, 1)), -1e150, 1e150)
    return (gradients[:, :1] @ axes)[:, 0], bend
