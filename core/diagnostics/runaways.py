"""Flat priors that the data do not rein in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from core.cancel import checkpoint
from core.diagnostics.findings import Finding
from core.diagnostics.summary import Summary
from core.fit import Array, Fit
from core.wording import listed

if TYPE_CHECKING:
    from core.graph import Node
    from core.model import Model

_MOST_TRIED = 24  # parameters with a flat prior, at which the model is evaluated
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
    for name in furthest_first[:_MOST_TRIED]:
        column = fit.columns[name]
        quantity = fit.quantities[column]
        size = abs(start[column]) + np.fmin(summary.mad[column], _VAST)
        points = np.tile(start, (5, 1))
        points[1:, column] = size * np.array([1, _FAR, -1, -_FAR]) * _FAR
        with np.errstate(all="ignore"):
            heights = summed_at(fit.model, terms, points)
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


def summed_at(model: Model, terms: Sequence[Node], points: Array) -> Array:
    """The terms' total at each point, which is laid out as a draw is."""
    from core.graph import evaluate, total

    checkpoint()
    values = evaluate([total(term) for term in terms], model.bind(points))
    return sum((np.ravel(value) for value in values), np.zeros(len(points)))
