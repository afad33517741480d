"""Findings about the posterior's shape: directions that the data say nothing about."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.diagnostics.findings import Finding, Severity
from core.diagnostics.summary import Summary
from core.fit import Array, Fit
from core.wording import listed

if TYPE_CHECKING:
    from core.graph import Node
    from core.model import Model

_MOST_PARAMETERS = 400  # whose correlations are searched
_MOST_TRIED = 6  # pairs, or parameters with a flat prior, at which the model is evaluated
_TIGHT = 0.99
_FAR = 1e6  # times a parameter's own size
_VAST = 1e50  # far enough out to judge a tail by, and far from overflow


def improper_parameters(model: Model) -> set[str]:
    return {
        quantity.name
        for prior in model.priors
        if not prior.distribution.proper
        for parameter in prior.parameters
        for quantity in parameter.quantities
    }


def runaways(fit: Fit, summary: Summary) -> list[Finding]:
    """Parameters with a flat prior, whose posterior has as much mass far out as near the draws.

    R-hat can miss these, so the model itself is asked.
    """
    if fit.model is None or not (flat := improper_parameters(fit.model)):
        return []
    terms = [prior.log_density for prior in fit.model.priors]
    if not fit.settings.prior_only:
        terms += [likelihood.log_density for likelihood in fit.model.likelihoods]
    latest = max((chain.draws for chain in fit.chains), key=len)[-1]
    start = np.clip(np.nan_to_num(latest), -_VAST, _VAST)
    furthest_first = sorted(flat, key=lambda name: -abs(start[fit.columns[name]]))
    escaping = {}
    for name in furthest_first[: 4 * _MOST_TRIED]:
        column = fit.columns[name]
        quantity = fit.quantities[column]
        size = abs(start[column]) + np.fmin(summary.mad[column], _VAST)
        points = np.tile(start, (5, 1))
        points[1:, column] = size * np.array([1, _FAR, -1, -_FAR]) * _FAR
        with np.errstate(all="ignore"):
            heights = _total(fit.model, terms, points)
            for near, bound, way in ((1, quantity.high, "grows"), (3, quantity.low, "falls")):
                # A tail that falls no faster than 1 / x has no finite mass.
                is_heavy = heights[near + 1] - heights[near] > -math.log(_FAR) - 0.1
                if math.isinf(bound) and is_heavy and heights[near] > heights[0] - 50:
                    escaping[name] = way
    if not escaping:
        return []
    names = tuple(escaping)
    text = (
        f"The posterior is improper: nothing in the data or the prior stops {names[0]} as it "
        f"{escaping[names[0]]}, so its draws run away and mean nothing."
    )
    advice = f"Replace the flat prior on {listed(names, 3)} with a proper one."
    return [Finding("runaway", "bad", "The posterior runs away", text, advice, names, (), "trace")]


def ridges(fit: Fit, summary: Summary, concern: NDArray[np.int8]) -> list[Finding]:
    """Two parameters that move in lockstep, because the data fix only a combination of them."""
    usable = ~(summary.constant | summary.nonfinite)
    columns = [c for c, each in enumerate(fit.quantities) if each.is_parameter and usable[c]]
    columns.sort(key=lambda column: (bool(fit.quantities[column].labels), -concern[column]))
    columns = columns[:_MOST_PARAMETERS]
    stride = math.ceil(fit.total_draws / 1000)
    chains = [
        chain.draws[::stride, columns] for chain in fit.chains if len(chain.draws) > 20 * stride
    ]
    if len(columns) < 2 or not chains or fit.settings.prior_only:
        return []
    # A product of positive parameters makes a ridge that is straight only on the log scale.
    positive = np.array([fit.quantities[column].low >= 0 for column in columns])
    for logged in [np.zeros_like(positive), *([positive] if positive.sum() > 1 else [])]:
        with np.errstate(all="ignore"):
            found = _find_ridge(fit, summary, columns, chains, logged)
        if found:
            return [_ridge_finding(fit, *found, concern)]
    return []


def _find_ridge(
    fit: Fit, summary: Summary, columns: list[int], chains: list[Array], logged: NDArray[np.bool_]
) -> tuple[list[int], float] | None:
    chains = [np.where(logged, np.log(chain), chain) for chain in chains]
    # Chains that sit apart would make any two parameters look correlated.
    offsets = np.concatenate([chain - chain.mean(axis=0) for chain in chains])
    scales = offsets.std(axis=0)
    correlation = np.nan_to_num((offsets / scales).T @ (offsets / scales) / len(offsets))
    strength = np.abs(np.triu(correlation, 1))
    tight = np.argwhere(strength > _TIGHT)
    # When a group's levels move as one, the cause is whatever else moves with them.
    groups = np.array([fit.quantities[column].variable for column in columns])
    order = np.lexsort((-strength[tuple(tight.T)], groups[tight[:, 0]] == groups[tight[:, 1]]))
    for first, second in tight[order][:_MOST_TRIED]:
        if fit.model is None:
            # Two drifting parameters are correlated too, but not from one step to the next.
            steps = [np.diff(chain[:, [first, second]], axis=0).T for chain in chains]
            is_ridge = all(abs(np.corrcoef(*step).min()) > 0.9 for step in steps)
        else:
            line = chains[0].mean(axis=0) + np.outer([-1, 0, 1], correlation[first] * scales)
            points = np.tile(summary.mean, (3, 1))
            points[:, columns] = np.where(logged, np.exp(line), line)
            is_ridge = _likelihood_is_level(fit.model, points)
        if is_ridge:
            return [columns[first], columns[second]], float(correlation[first, second])
    return None


def _likelihood_is_level(model: Model, points: Array) -> bool:
    """Whether the data give under a tenth of the precision along three points, an sd apart."""
    if not model.likelihoods:
        return False
    before, middle, after = _total(model, [each.log_density for each in model.likelihoods], points)
    return bool(abs(2 * middle - before - after) < 0.1)


def _ridge_finding(
    fit: Fit, pair: list[int], correlation: float, concern: NDArray[np.int8]
) -> Finding:
    first, second = names = tuple(fit.names[column] for column in sorted(pair))
    # A group's levels trade off against their common mean by design, and so may another tool's.
    may_be_meant = fit.model is None or any(fit.quantities[column].labels for column in pair)
    by_design = may_be_meant and not concern[pair].any()
    level: Severity = "bad" if concern[pair].max() == 2 else "advice" if by_design else "caution"
    text = (
        f"The data cannot separate {first} from {second}: their draws move in lockstep "
        f"(correlation {correlation:.3f}), and only a combination of the two is pinned down."
    )
    advice = "Remove one of them, or give it a prior that says what the data cannot."
    title = f"The data cannot separate {first} and {second}"
    return Finding("inseparable", level, title, text, advice, names, (), "pairs")


def _total(model: Model, terms: Sequence[Node], points: Array) -> Array:
    from core.graph import evaluate, total

    checkpoint()
    values = evaluate([total(term) for term in terms], model.bind(points))
    return sum((np.ravel(value) for value in values), np.zeros(len(points)))
