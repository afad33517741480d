"""Random-walk Metropolis with Normal proposals, reflected at any bounds."""

from __future__ import annotations

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from core.engines.sampling import layout
from core.engines.sampling.kernels.lanes import (
    DENSITY,
    DICE,
    INTEGERS,
    ROW,
    ROWS,
    Density,
    Dice,
    add_scaled,
    aligned,
    at,
    call,
    copy,
    fill_normals,
    inlined,
    kernel,
    pointer_to,
    transform,
    uniform,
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
    types.void, DICE, DENSITY, INTEGERS, ROW, ROW, ROW, types.int64, types.int64,
    types.int64, types.int64, types.int64, ROWS, ROWS, ROWS, ROWS, ROWS,
)  # fmt: skip
def advance(
    dice: Dice,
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
    room = np.zeros(2 * point_size + 2 * width + 2 * reported + LANES)
    point = aligned(room)
    proposal = at(point, point_size)
    noise = at(proposal, point_size)
    jump = at(noise, width)
    out = at(jump, width)
    proposed_out = at(out, reported)
    packed, stepper, stopped = pointer_to(metric), pointer_to(stepper_state), pointer_to(stop)

    for i in range(len(position)):
        point[i] = proposal[i] = position[i]
    call(density, point, out)
    step = math.exp(stepper[layout.LOG_STEP])

    for draw in range(len(draws)):
        accepted = 0
        for _ in range(thin):
            if stopped[0]:
                return
            fill_normals(dice, size, noise)
            transform(packed, rank, size, noise, jump, False)
            copy(point, proposal, width)
            add_scaled(proposal, step, jump, width)
            if len(limits):
                for i in range(size):
                    proposal[i] = _reflected(proposal[i], limits[0, i], limits[1, i])
            call(density, proposal, proposed_out)
            change = proposed_out[report_at] - out[report_at]
            ratio = math.exp(change) if math.isfinite(change) else 0.0
            chance = uniform(dice)
            if len(move):
                for i in range(results + 1):
                    move[0, i], move[1, i] = out[report_at + i], proposed_out[report_at + i]
                move[2, 0] = chance
                for i in range(size):
                    move[2, i + 1] = point[i] + step * jump[i]
            if chance < ratio:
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
    # numba would otherwise free it after its last mention, with pointers still in use.
    room[0] = 0.0
