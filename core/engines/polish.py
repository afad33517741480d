"""The last steps to a plainly smooth peak, on heights alone, which need no gradient's graph."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from core.engines.climb import Summit
from core.engines.curvature import Surface, stencil
from core.fit import Array

_MOST_STEPS = 8
_NEAR, _FAR = 0.01, 0.023  # the two probes, in sds
_ROUGHNESS = 5e-4  # the most that their results may differ
_DRIFT = 3e-5  # the most that one more step may change the curvature
_LEAST_DROP = 0.05  # one sd from the peak, where a Gaussian's is a half


def polish(surface: Surface, start: Array, axes: Array) -> Summit | None:
    """Newton's steps in full from beside a peak. None at the least sign of trouble.

    The two probes cancel each other's error, and disagree where there is a kink or rounding.
    """
    size, path, height, last_step = len(start), [start], -math.inf, 0.0
    offsets, weights = _probes(size)
    for _ in range(_MOST_STEPS):
        heights = surface(path[-1] + offsets @ axes.T)
        rises = heights - heights[0]
        derivatives, gaps = (rises[: len(weights)] @ weights).reshape(2, -1)
        roughness = np.abs(gaps).max()
        if not (roughness < 1 and heights[0] > height - 1e-7):
            return None
        values, vectors = np.linalg.eigh(derivatives[size:].reshape(size, size))
        if values[0] < 0.1:
            return None
        turn = vectors * values**-0.5
        axes, slopes, height = axes @ turn, derivatives[:size] @ turn, float(heights[0])
        path.append(path[-1] + axes @ slopes)
        step, change = math.sqrt(slopes @ slopes), max(1 - values[0], values[-1] - 1)
        if last_step and step < 1e-3 and change * step < _DRIFT * last_step and change < 0.1:
            if roughness > _ROUGHNESS or rises[len(weights) :].max() > -_LEAST_DROP:
                return None
            return Summit(np.array(path), height + step**2 / 2, axes, values, slopes, True)
        last_step = max(step, 1e-9)
    return None


@lru_cache(maxsize=16)
def _probes(size: int) -> tuple[Array, Array]:
    """Offsets, ending with one sd each way; weights for Richardson's estimate, then for the gap."""
    (near, fine), (far, coarse) = stencil(size, _NEAR), stencil(size, _FAR)
    share = _NEAR**2 / (_FAR**2 - _NEAR**2)
    weights = np.block([[(1 + share) * fine, fine], [-share * coarse, -coarse]])
    return np.vstack([near, far, np.eye(size), -np.eye(size)]), weights
