"""Measure what the rest of the model says about each level of each group, as a Gaussian."""

from __future__ import annotations

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from core.engines.sampling.kernels.lanes import DENSITY, ROW, Density, call, kernel, pointer_to
from core.engines.sampling.layout import FREE, LEVELS, MEMBERS, PULL, SHARPNESS, TUNING, VALUE
from core.fit import Array


@kernel(types.void, DENSITY, ROW, types.int64, types.int64[:, ::1], types.float64, ROW)
def retune(
    density: Density,
    position: Array,
    out_size: int,
    groups: NDArray[np.int64],
    reach: float,
    data_shares: Array,
) -> None:
    """Rewrite the tuning in `position`, and put each group at its new centre.

    Levels are independent given everything else, so one nudge of them all measures them all.
    `data_shares` gets, for each member, the mean share of its precision that is not its prior's.
    """
    end = len(groups)
    while end > 0:  # inner groups first, since they shape the pull on their parents
        members, levels = groups[end - 1, MEMBERS], groups[end - 1, LEVELS]
        start = end - members
        outs = np.zeros((members, 2, out_size))
        for m in range(members):
            for side in range(2):
                nudged = position.copy()
                for level in range(levels):
                    nudged[groups[start + m, FREE] + level] += reach * (2 * side - 1)
                call(density, pointer_to(nudged), pointer_to(outs[m, side]))
                nudged[0] = 0.0  # keeps it alive until here
        sharpness = outs[0, 0, groups[start, SHARPNESS]]
        moved, precision = np.zeros((members, members)), np.zeros((members, members))
        root, value, pull = np.zeros((members, members)), np.zeros(members), np.zeros(members)
        for m in range(members):
            data_shares[start + m] = 0.0
        for level in range(levels):
            check = 0.0
            for i in range(members):
                value_at, pull_at = (
                    groups[start + i, VALUE] + level,
                    groups[start + i, PULL] + level,
                )
                value[i] = pull[i] = 0.0
                for m in range(members):
                    moved[i, m] = outs[m, 1, value_at] - outs[m, 0, value_at]
                    precision[i, m] = outs[m, 0, pull_at] - outs[m, 1, pull_at]
                    value[i] += (outs[m, 0, value_at] + outs[m, 1, value_at]) / (2 * members)
                    pull[i] += (outs[m, 0, pull_at] + outs[m, 1, pull_at]) / (2 * members)
            for i in range(members):  # divide by `moved`, which is lower-triangular
                for m in range(members - 1, -1, -1):
                    for k in range(m + 1, members):
                        precision[i, m] -= precision[i, k] * moved[k, m]
                    precision[i, m] /= moved[m, m]
                    check += precision[i, m] + value[i] + pull[i]
            if not math.isfinite(check):
                continue
            for i in range(members):  # a Cholesky factor, less any part that curves upward
                left = max(precision[i, i], 0.0)
                for m in range(i):
                    entry = 0.5 * (precision[i, m] + precision[m, i])
                    for k in range(m):
                        entry -= root[i, k] * root[m, k]
                    entry = entry / root[m, m] if root[m, m] > 0 else 0.0
                    root[i, m] = min(max(entry, -math.sqrt(left)), math.sqrt(left))
                    left = max(left - root[i, m] ** 2, 0.0)
                root[i, i] = math.sqrt(left)
            for i in range(members):
                tuning = groups[start + i, TUNING] + level
                for m in range(i + 1):
                    position[tuning + (m + 1) * levels] = root[i, m] / sharpness
                    for k in range(m, members):
                        pull[i] += root[i, m] * root[k, m] * value[k]
                position[tuning] = pull[i] / sharpness**2
                position[groups[start + i, FREE] + level] = 0.0
                share = 0.0  # from the level's covariance times the data's precision
                for m in range(members):
                    for k in range(members):
                        share += moved[i, k] * moved[m, k] * precision[m, i] / (2 * reach) ** 2
                data_shares[start + i] += min(max(share, 0.0), 1.0) / levels
        end = start
