"""L-BFGS in whitened coordinates (Nocedal and Wright 2006, algorithm 7.4).

The line search is the bracketing one of Lewis and Overton (2013), which needs no smoothness and
backs away from a point where the density is not finite.
"""

from __future__ import annotations

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from core.engines.sampling.kernels.lanes import (
    DENSITY,
    INTEGERS,
    ROW,
    Density,
    Pointer,
    add_scaled,
    aligned,
    at,
    call,
    copy,
    dot,
    inlined,
    kernel,
    pointer_to,
    transform,
    whole,
)
from core.fit import Array
from core.graph.machine.assembly import LANES

_MEMORY = 12
_TRIALS = 40
_ENOUGH_GAIN, _FLAT_ENOUGH = 1e-4, 0.9  # Wolfe's conditions


@inlined
def _measure(
    density: Density, point: Pointer, jitter: Array, spare: Pointer, out: Pointer, other: Pointer
) -> None:
    """The density's output or, given a jitter, its mean on either side of the point."""
    size = len(jitter)
    if size == 0:
        call(density, point, out)
        return
    for side, result in ((1.0, out), (-1.0, other)):
        for i in range(size):
            spare[i] = point[i] + side * jitter[i]
        call(density, spare, result)
    for i in range(size + 1):
        out[i] = 0.5 * (out[i] + other[i])


@kernel(
    types.float64, DENSITY, INTEGERS, ROW, ROW, ROW, types.int64, types.int64, types.int64,
    types.int64, types.float64,
)  # fmt: skip
def climb(
    density: Density,
    stop: NDArray[np.int64],
    position: Array,
    jitter: Array,
    metric: Array,
    rank: int,
    size: int,
    out_size: int,
    iterations: int,
    tolerance: float,
) -> float:
    """Move `position` uphill until steps gain under `tolerance`, and return its log density."""
    width, point_size = whole(size), whole(len(position)) + LANES
    room = np.zeros(
        3 * point_size + (4 + 2 * _MEMORY) * width + 2 * (_MEMORY + out_size) + 3 * LANES
    )
    point = aligned(room)
    trial = at(point, point_size)
    spare = at(trial, point_size)
    slope = at(spare, point_size)
    trial_slope = at(slope, width)
    direction = at(trial_slope, width)
    stride = at(direction, width)
    moves = at(stride, width)
    changes = at(moves, _MEMORY * width)  # the fall in slope over each move
    curvatures = at(changes, _MEMORY * width)
    shares = at(curvatures, _MEMORY)
    out = at(shares, _MEMORY)
    other = at(out, out_size + LANES)
    packed = pointer_to(metric)

    for i in range(len(position)):
        point[i] = trial[i] = spare[i] = position[i]
    _measure(density, point, jitter, spare, out, other)
    transform(packed, rank, size, out, slope, True)
    height, steepness = out[size], dot(slope, slope, width)
    if not (math.isfinite(height) and math.isfinite(steepness)):
        return -math.inf
    scale = 1 / max(math.sqrt(steepness), 1.0)
    kept = idle = 0

    for _ in range(iterations):
        copy(slope, direction, width)
        for k in range(kept - 1, max(kept - _MEMORY, 0) - 1, -1):
            slot = k % _MEMORY
            shares[slot] = dot(at(moves, slot * width), direction, width) / curvatures[slot]
            add_scaled(direction, -shares[slot], at(changes, slot * width), width)
        for i in range(size):
            direction[i] *= scale
        for k in range(max(kept - _MEMORY, 0), kept):
            slot = k % _MEMORY
            share = dot(at(changes, slot * width), direction, width) / curvatures[slot]
            add_scaled(direction, shares[slot] - share, at(moves, slot * width), width)
        transform(packed, rank, size, direction, stride, False)
        promise = dot(slope, direction, width)
        if not promise > 1e-6 * tolerance:
            break

        length, short, long = 1.0, 0.0, math.inf
        for attempt in range(_TRIALS + 1):
            if attempt == _TRIALS:
                length = short
            copy(point, trial, width)
            add_scaled(trial, length, stride, width)
            _measure(density, trial, jitter, spare, out, other)
            transform(packed, rank, size, out, trial_slope, True)
            onward = dot(trial_slope, direction, width)
            rose = height + _ENOUGH_GAIN * length * promise <= out[size] < math.inf
            if pointer_to(stop)[0]:
                return height
            if attempt == _TRIALS:
                break
            if not (rose and math.isfinite(onward)):
                long = length
            elif onward > _FLAT_ENOUGH * promise:
                short = length
            else:
                break
            length = 4 * length if math.isinf(long) else short + 0.3 * (long - short)

        gain, height = out[size] - height, out[size]
        if onward < promise:
            move, change = at(moves, kept % _MEMORY * width), at(changes, kept % _MEMORY * width)
            for i in range(size):
                move[i], change[i] = length * direction[i], slope[i] - trial_slope[i]
            curvatures[kept % _MEMORY] = length * (promise - onward)
            scale = curvatures[kept % _MEMORY] / dot(change, change, width)
            kept += 1
        point, trial, slope, trial_slope = trial, point, trial_slope, slope
        idle = idle + 1 if gain < tolerance else 0
        if idle == 3 or length == 0:
            break

    for i in range(size):
        position[i] = point[i]
    # numba would otherwise free it after its last mention, with pointers still in use.
    room[0] = 0.0
    return height
