"""Random-walk Metropolis with Normal proposals, reflected at any bounds."""

from __future__ import annotations

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from core.engines.sampling import layout
from core.engines.sampling.kernels.lanes import (
    DENSITY,
    GENERATOR,
    INTEGERS,
    ROW,
    ROWS,
    Density,
    add_scaled,
    at,
    call,
    copy,
    inlined,
    kernel,
    pointer_to,
    transform,
    whole,
)
from core.engines.sampling.kernels.step_size import LOG_LIMIT, adapt
from core.fit import Array
from core.graph.machine.assembly import LANES


@inlined
def _reflected(x: float, low: float, high: float) -> float:
    if low <= x <= high:
        return x
    if math.isinf(high - low):
        return 2 * (low if x < low else high) - x
    folded = (x - low) % (2 * (high - low))
    return low + min(folded, 2 * (high - low) - folded)


@kernel(
    types.void, GENERATOR, DENSITY, INTEGERS, ROW, ROW, ROWS, types.int64, types.int64,
    types.int64, types.int64, types.int64, ROWS, ROWS, ROWS, ROWS, ROWS,
)  # fmt: skip
def advance(
    rng: np.random.Generator,
    density: Density,
    stop: NDArray[np.int64],
    position: Array,
    stepper_state: Array,
    metric: Array,
    rank: int,
    size: int,
    out_size: int,
    report_at: int,
    thin: int,
    draws: Array,
    stats: Array,
    visited: Array,
    limits: Array,
    move: Array,
) -> None:
    """As for NUTS. `limits` is empty, or a row of lower bounds and a row of upper ones.

    If `move` has rows they receive, for the last iteration: the log density and results where it
    stood; those of the proposal; and the uniform draw and the proposal before reflection.
    """
    results, width = draws.shape[1], whole(size)
    point_size, reported = whole(len(position)) + LANES, whole(out_size) + LANES
    room = np.zeros(2 * point_size + 2 * width + 2 * reported)
    point = pointer_to(room)
    proposal = at(point, point_size)
    noise = at(proposal, point_size)
    jump = at(noise, width)
    out = at(jump, width)
    proposed_out = at(out, reported)
    stepper, stopped = pointer_to(stepper_state), pointer_to(stop)

    for i in range(len(position)):
        point[i] = proposal[i] = position[i]
    call(density, point, out)
    step = math.exp(stepper[layout.LOG_STEP])

    for draw in range(len(draws)):
        accepted = 0
        for _ in range(thin):
            if stopped[0]:
                return
            for i in range(size):
                noise[i] = rng.standard_normal()
            transform(pointer_to(metric), rank, size, noise, jump)
            copy(point, proposal, width)
            add_scaled(proposal, step, jump, width)
            if len(limits):
                for i in range(size):
                    proposal[i] = _reflected(proposal[i], limits[0, i], limits[1, i])
            call(density, proposal, proposed_out)
            change = proposed_out[report_at] - out[report_at]
            ratio = math.exp(change) if math.isfinite(change) else 0.0
            uniform = rng.random()
            if len(move):
                for i in range(results + 1):
                    move[0, i], move[1, i] = out[report_at + i], proposed_out[report_at + i]
                move[2, 0] = uniform
                for i in range(size):
                    move[2, i + 1] = point[i] + step * jump[i]
            if uniform < ratio:
                accepted += 1
                point, proposal, out, proposed_out = proposal, point, proposed_out, out
            stats[draw, layout.STEP_SIZE] = step
            if stepper[layout.TARGET] > 0:
                adapt(stepper, min(ratio, 1.0), LOG_LIMIT)
                step = math.exp(stepper[layout.LOG_STEP])

        stats[draw, layout.LP] = out[report_at]
        stats[draw, layout.ACCEPTANCE] = accepted / thin
        for i in range(results):
            draws[draw, i] = out[report_at + 1 + i]
        if len(visited):
            for i in range(size):
                visited[draw, i] = point[i]

    for i in range(size):
        position[i] = point[i]
    room[0] = (
        0.0  # numba would otherwise free it after its last mention, with pointers still in use
    )
