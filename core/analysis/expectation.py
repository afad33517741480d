"""The mean of an outcome on its own scale, by formula where there is one and otherwise by sums."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from core.analysis.outcomes import is_family
from core.distributions import Distribution, Mixture
from core.distributions.base import Values
from core.fit import Array
from core.graph import Dim, Node, evaluate, variable
from core.graph.nodes import compute
from core.simulate import blocks

_PILOT_DRAWS = 12
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(96)
_SCORES, _SCORE_WEIGHTS = np.polynomial.hermite_e.hermegauss(32)
_REACH = 7.0  # x runs to sinh(7), over 500, times its spread from its middle
_MOST_COUNTS = 1_000
_HEAVY_TAIL = 0.02  # a sum whose last term is this share of it has not converged


def expected_value(
    distribution: Distribution,
    values: Values,
    shape: tuple[int, int],
    change: Callable[[Array], Array] | None = None,
) -> Array:
    """The mean of `change(y)`, or of y, for each draw and row. NaN where there is none."""
    formula = distribution.mean()
    if formula is not None and change is None:
        return mean_by_formula(formula, values, shape)
    if isinstance(distribution, Mixture):
        weight = evaluate([distribution.weight], values)[0]
        first = expected_value(distribution.first, values, shape, change)
        second = expected_value(distribution.second, values, shape, change)
        return np.asarray(weight * first + (1 - weight) * second)
    average = _by_hermite if change and is_family(distribution, "Normal") else _summed
    means = np.empty(shape)
    with np.errstate(all="ignore"):
        for draws, given in blocks(distribution.nodes, values, shape[0], len(_NODES) * shape[1]):
            means[draws] = average(distribution, given, means[draws].shape, change)
    return means


def mean_by_formula(formula: Node, values: Values, shape: tuple[int, int]) -> Array:
    mean = np.empty(shape)
    for draws, given in blocks([formula], values, *shape):
        mean[draws] = evaluate([formula], given)[0]
    mean[np.isinf(mean)] = np.nan
    return mean


def _by_hermite(
    distribution: Distribution,
    values: Values,
    shape: tuple[int, int],
    change: Callable[[Array], Array] | None,
) -> Array:
    mean, sd = (np.broadcast_to(each, shape) for each in evaluate(distribution.nodes, values))
    places = mean + np.where(sd > 0, sd, np.nan) * _SCORES[:, None, None]
    return (
        np.tensordot(_SCORE_WEIGHTS, change(places) if change else places, 1) / _SCORE_WEIGHTS.sum()
    )


def _summed(
    distribution: Distribution,
    values: Values,
    shape: tuple[int, int],
    change: Callable[[Array], Array] | None,
) -> Array:
    # A few draws tell where each element's mass lies; the sum's result hardly depends on them.
    rng = np.random.default_rng(0)
    pilot = np.array([distribution.draw(values, rng, shape) for _ in range(_PILOT_DRAWS)])
    middle = np.median(pilot, axis=0)
    low, high = (
        np.broadcast_to(far if edge is None else evaluate([edge], values)[0], shape)
        for edge, far in zip(distribution.support(), (-np.inf, np.inf), strict=True)
    )
    if distribution.discrete:
        reach = 6 * np.ptp(pilot, axis=0) + 30
        first, last = np.maximum(low, np.floor(middle - reach)), np.minimum(high, middle + reach)
        count = int(np.clip(np.nan_to_num(last - first).max() + 1, 1, _MOST_COUNTS))
        places = first + np.ceil((last - first + 1) / count) * np.arange(count)[:, None, None]
        widths = np.ones_like(places)
    else:
        spread = np.maximum(np.median(np.abs(pilot - middle), axis=0), 1e-300) * 1.5
        first = np.maximum(np.arcsinh((low - middle) / spread), -_REACH)
        last = np.minimum(np.arcsinh((high - middle) / spread), _REACH)
        stretched = first + (last - first) * (_NODES[:, None, None] + 1) / 2
        places = middle + spread * np.sinh(stretched)
        widths = _NODE_WEIGHTS[:, None, None] * np.cosh(stretched)

    x = variable("x", _dim_of(distribution))
    log_density = compute([distribution.log_density(x)], {**values, x: places})[0]
    masses = widths * np.exp(log_density - log_density.max(axis=0))
    terms = np.where(masses > 0, masses * (change(places) if change else places), 0.0)
    mean = terms.sum(axis=0) / masses.sum(axis=0)
    if not distribution.discrete:
        ends = np.abs(terms[0]) * (first == -_REACH) + np.abs(terms[-1]) * (last == _REACH)
        share = ends / _NODE_WEIGHTS[0] / (last - first) * 2 / np.abs(terms).sum(axis=0)
        mean[share > _HEAVY_TAIL] = np.nan
    return np.where(np.isfinite(mean), mean, np.nan)


def _dim_of(distribution: Distribution) -> Dim | None:
    return next((node.dim for node in distribution.nodes if node.dim), None)
