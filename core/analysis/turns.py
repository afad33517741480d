"""The chances for and against a test of one number, from the CDF wherever its answer turns.

Each is summed from its own tails, so neither is lost when the other is all but 1.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from core.distributions import Distribution
from core.fit import Array
from core.graph import Node, at_each, evaluate
from core.marginals import Marginal

Flags = NDArray[np.bool_]
Test = Callable[[Array], Array]
_MOST_COUNTS = 1_000_000
_PROBES = 4_001


def as_test(node: Node, variable: Node) -> Test:
    return lambda x: evaluate([node], {variable: x[:, None]})[0][:, 0] != 0


def under_prior(prior: Distribution, holds: Test, probes: Array) -> Array:
    low, high = prior.limits()
    if prior.discrete and high - low < _MOST_COUNTS:
        counts = np.arange(low, high + 1)
        return against_and_for(np.exp(at_each(prior.log_density, counts)), holds(counts))
    turns, answers, is_wide = _turns(holds, probes, low, high)
    below, above = (np.exp(at_each(tail, turns)) for tail in (prior.log_cdf, prior.log_sf))
    return against_and_for(_between(below, above) * (is_wide | prior.discrete), answers)


def under_marginal(marginal: Marginal, holds: Test, low: float, high: float) -> Array:
    probes = marginal.quantile((np.arange(_PROBES) + 0.5) / _PROBES)
    turns, answers, is_wide = _turns(holds, probes, low, high)
    masses = _between(marginal.cdf(turns), marginal.sf(turns)) * is_wide
    # A turn is found to its last bit only, which would tip the rounding of 0.171875.
    return np.array([float(f"{chance:.13g}") for chance in against_and_for(masses, answers)])


def against_and_for(masses: Array, answers: Array) -> Array:
    return np.bincount(np.asarray(answers, int), np.maximum(masses, 0), 2).astype(float)


def _turns(holds: Test, probes: Array, low: float, high: float) -> tuple[Array, Array, Flags]:
    """Where the answer changes; then for each stretch, its answer, and if it has any width."""
    probes = np.sort(probes[np.isfinite(probes)])
    reach = np.ptp(probes) * np.logspace(-3, 6, 2_000)
    probes = np.unique(np.clip(np.r_[probes[0] - reach, probes, probes[-1] + reach], low, high))
    answers = holds(probes)
    turns = np.flatnonzero(answers[1:] != answers[:-1])
    before, after = probes[turns], probes[turns + 1]
    for _ in range(60 if len(turns) else 0):
        middle = (before + after) / 2
        same = holds(middle) == answers[turns]
        before, after = np.where(same, middle, before), np.where(same, after, middle)
    is_wide = np.r_[probes[0], after] < np.r_[before, probes[-1]]
    return before, answers[np.r_[0, turns + 1]], is_wide


def _between(below: Array, above: Array) -> Array:
    below, above = np.r_[0, below, 1], np.r_[1, above, 0]
    return np.where(below[:-1] < 0.5, np.diff(below), -np.diff(above))
