"""Nearing a peak by L-BFGS, which needs one gradient a step where Newton's method needs many."""

from __future__ import annotations

from importlib import import_module

import numpy as np

from core.cancel import checkpoint
from core.engines.curvature import Surface
from core.engines.stoppable import stoppable
from core.fit import Array


def glide(surface: Surface, start: Array, axes: Array, tolerance: float) -> tuple[Array, float]:
    """A point nearer the peak and its height. `tolerance` is in the lengths of `axes`."""
    minimize = stoppable(lambda: import_module("scipy.optimize"), is_long=True).minimize

    def depth(offset: Array) -> tuple[float, Array]:
        checkpoint()
        [height], [slope] = surface.with_gradient((start + axes @ offset)[None])
        if not np.isfinite(height + slope.sum()):
            return np.inf, np.zeros(len(start))
        return -height, -(slope @ axes)

    closeness = tolerance / (10 * len(start) ** 0.5)
    options = {"maxfun": 40 + len(start) // 2, "ftol": 0, "gtol": closeness, "maxls": 10}
    found = minimize(depth, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
    point = start + axes @ found.x
    return point, float(surface(point[None])[0])
