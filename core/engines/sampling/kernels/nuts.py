"""Multinomial NUTS (Hoffman and Gelman 2014; Betancourt 2017), with an iterative tree.

Momenta and gradients are kept in whitened coordinates, where the mass matrix is the identity. The
U-turn test is the generalised one, applied also across the seam between two subtrees.

There are two departures. A pair of neighbouring points is never tested, since it turns at every
peak of a one-dimensional path and so ends it early. And the leapfrog may be matched to a Normal:
its drift is shortened and its kick lengthened by one factor, which keeps it reversible and
volume-preserving, and makes each step an exact rotation if the posterior is a standard Normal.
"""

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
    Pointer,
    across,
    add,
    add_scaled,
    aligned,
    at,
    call,
    copy,
    dot,
    fill_normals,
    inlined,
    kernel,
    load,
    pointer_to,
    splat,
    store,
    transform,
    uniform,
    whole,
)
from core.engines.sampling.kernels.step_size import LOG_LIMIT, adapt
from core.fit import Array
from core.graph.machine.assembly import LANES

_DIVERGENT = 1000.0  # the error in energy at which a trajectory is given up
_MOST_GAIN = 500.0  # keeps the weights finite while a chain falls in from far away


@inlined
def _turns(
    older: Pointer, first: Pointer, last: Pointer, summed: Pointer, merged: Pointer, width: int
) -> bool:
    """Join a newer stretch to an older one, which is packed as (first, last, summed) momenta."""
    a = b = c = d = e = f = splat(0.0)
    for i in range(0, width, LANES):
        old_first, old_last = load(older, i), load(older, width + i)
        old_sum, new_sum = load(older, 2 * width + i), load(summed, i)
        new_first, new_last = load(first, i), load(last, i)
        both, early, late = old_sum + new_sum, old_sum + new_first, new_sum + old_last
        store(merged, i, both)
        a, b = a + both * old_first, b + both * new_last
        c, d = c + early * old_first, d + early * new_first
        e, f = e + late * old_last, f + late * new_last
    least = min(min(across(a), across(b)), min(across(c), across(d)), min(across(e), across(f)))
    return bool(least <= 0)


@inlined
def _kick(momentum: Pointer, length: float, slope: Pointer, width: int) -> float:
    """Returns the kinetic energy afterwards."""
    scale, even, odd = splat(length), splat(0.0), splat(0.0)
    for i in range(0, width, LANES):
        kicked = load(momentum, i) + scale * load(slope, i)
        store(momentum, i, kicked)
        even, odd = odd, even + kicked * kicked
    return float(0.5 * across(even + odd))


@inlined
def _keep(
    state: Pointer, point: Pointer, slope: Pointer, report: Pointer, width: int, reported: int
) -> None:
    """A state is a position, its whitened gradient, and its log density and results."""
    copy(point, state, width)
    copy(slope, at(state, width), width)
    copy(report, at(state, 2 * width), reported)


@inlined
def _note(path: Pointer, row: int, doubling: int, report: Pointer, results: int) -> None:
    path[row * (results + 1)] = doubling
    for i in range(1, results + 1):
        path[row * (results + 1) + i] = report[i]


@kernel(
    types.int64, DICE, DENSITY, INTEGERS, ROW, ROW, ROW, types.int64, types.int64,
    types.int64, types.float64, types.int64, types.int64, ROWS, ROWS, ROWS, ROWS,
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
    matched: float,
    max_depth: int,
    thin: int,
    draws: Array,
    stats: Array,
    visited: Array,
    trajectory: Array,
) -> int:
    """Fill `draws` and `stats`, and `visited` with free coordinates if it has rows.

    `matched` is the longest step of a matched leapfrog, or 0 for the plain one.
    If `trajectory` has rows it receives the last iteration's points, each as its doubling and its
    results; the row that was chosen is returned, with its sign flipped and less one at the limit
    of depth. Gives up at once if `stop` is set.
    """
    results, width = draws.shape[1], whole(size)
    reported, edge_size = whole(results + 1), whole(len(position)) + 2 * width
    state_size = 2 * width + reported
    room = np.zeros(
        2 * edge_size + 2 * state_size + (3 * max_depth + 5) * width + out_size + 3 * LANES
    )
    left = aligned(room)  # an edge: whitened gradient, momentum, point
    right = at(left, edge_size)
    chosen = at(right, edge_size)
    candidate = at(chosen, state_size)
    velocity = at(candidate, state_size)
    merged = at(velocity, width)
    tree = at(merged, width)  # the momenta at its far and near ends, and their sum
    tree_sum = at(tree, 2 * width)
    subtrees = at(tree, 3 * width)  # the same for the one waiting at each height
    out = at(subtrees, 3 * max_depth * width)
    report = at(out, size)
    packed = pointer_to(metric)
    stepper, path, stopped = pointer_to(stepper_state), pointer_to(trajectory), pointer_to(stop)
    recording = len(trajectory) > 0

    for i in range(len(position)):
        left[2 * width + i] = right[2 * width + i] = position[i]
    call(density, at(left, 2 * width), out)
    transform(packed, rank, size, out, left, True)
    _keep(chosen, at(left, 2 * width), left, report, width, reported)
    longest = math.log(matched) if matched else LOG_LIMIT
    chosen_row = 0

    for draw in range(len(draws)):
        any_diverged = False
        for _ in range(thin):
            step = math.exp(min(stepper[layout.LOG_STEP], longest))
            factor = math.sqrt(1 - step * step / 4) if matched else 1.0
            momentum = tree_sum
            fill_normals(dice, size, momentum)
            for i in range(size, width):
                momentum[i] = 0.0
            for edge in (left, right):
                copy(at(chosen, width), edge, width)
                copy(momentum, at(edge, width), width)
                copy(chosen, at(edge, 2 * width), width)
            start_energy = energy = 0.5 * dot(momentum, momentum, width) - chosen[2 * width]
            if recording:
                _note(path, 0, 0, at(chosen, 2 * width), results)
            tree_weight, acceptance = 1.0, 0.0
            depth = steps = chosen_row = 0
            ended = False

            while depth < max_depth and not ended:
                onward = uniform(dice) < 0.5
                slope, far = (right, left) if onward else (left, right)
                momentum, point = at(slope, width), at(slope, 2 * width)
                signed_step = step if onward else -step
                drift, kick = signed_step * factor, 0.5 * signed_step / factor
                if depth:
                    copy(at(far, width), tree, width)
                    copy(momentum, at(tree, width), width)
                weight, candidate_energy, candidate_row = 0.0, 0.0, 0
                first = summed = momentum
                leaves = 1 << depth
                for leaf in range(leaves):
                    add_scaled(momentum, kick, slope, width)
                    transform(packed, rank, size, momentum, velocity, False)
                    add_scaled(point, drift, velocity, width)
                    call(density, point, out)
                    transform(packed, rank, size, out, slope, True)
                    leaf_energy = _kick(momentum, kick, slope, width) - report[0]
                    steps += 1
                    if stopped[0]:
                        return 0
                    if recording:
                        _note(path, steps, depth + 1 if onward else -depth - 1, report, results)
                    if not -math.inf < leaf_energy - start_energy < _DIVERGENT:
                        any_diverged = ended = True
                        break
                    leaf_weight = math.exp(min(start_energy - leaf_energy, _MOST_GAIN))
                    acceptance += min(leaf_weight, 1.0)
                    weight += leaf_weight
                    if leaf == 0 or uniform(dice) * weight < leaf_weight:
                        _keep(candidate, point, slope, report, width, reported)
                        candidate_energy, candidate_row = leaf_energy, steps
                    # Each trailing 1 in the leaf's number completes a subtree.
                    first = summed = momentum
                    waiting, pending = subtrees, leaf
                    while pending & 1 and not ended:
                        if pending == leaf:
                            add(waiting, momentum, merged, width)
                        else:
                            ended = _turns(waiting, first, momentum, summed, merged, width)
                        first, summed = waiting, merged
                        waiting, pending = at(waiting, 3 * width), pending >> 1
                    if ended:
                        break
                    if leaf + 1 < leaves:
                        copy(first, waiting, width)
                    if leaf + 1 < leaves and leaf & 1:  # a lone leaf is its own end and sum
                        copy(momentum, at(waiting, width), width)
                        copy(summed, at(waiting, 2 * width), width)
                if not ended:
                    depth += 1
                    # Favouring the newer half moves the chain further.
                    if weight >= tree_weight or uniform(dice) * tree_weight < weight:
                        chosen, candidate = candidate, chosen
                        energy, chosen_row = candidate_energy, candidate_row
                    tree_weight += weight
                    if depth == 1:
                        add(tree_sum, momentum, tree_sum, width)
                    else:
                        ended = _turns(tree, first, momentum, summed, tree_sum, width)

            if not ended:
                chosen_row = -chosen_row - 1
            stats[draw, layout.ACCEPTANCE] = acceptance / steps
            stats[draw, layout.STEP_SIZE] = step
            stats[draw, layout.ENERGY] = energy
            stats[draw, layout.TREE_DEPTH] = depth
            stats[draw, layout.N_STEPS] = steps
            adapt(stepper, acceptance / steps, longest)

        stats[draw, layout.LP] = chosen[2 * width]
        stats[draw, layout.DIVERGING] = any_diverged  # thinning must not hide one
        for i in range(results):
            draws[draw, i] = chosen[2 * width + 1 + i]
        if len(visited):
            for i in range(size):
                visited[draw, i] = chosen[i]

    for i in range(size):
        position[i] = chosen[i]
    # numba would otherwise free it after its last mention, with pointers still in use.
    room[0] = 0.0
    return chosen_row
