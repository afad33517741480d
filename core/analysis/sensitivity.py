"""Power-scaling (Kallioinen, Paananen, Bürkner and Vehtari, 2024), with no refit.

It asks how far each posterior moves when the prior, or the likelihood, is raised to a power near
1. The paper steps the power by 1%; this takes the limit, which needs no importance weights.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.analysis.posterior import Sample, draws_of, fitted_model_of
from core.cancel import checkpoint
from core.engines.terms import log_likelihood
from core.fit import Array, Fit
from core.graph import Node, add_all, total, variables
from core.graph.compile import Compiled
from core.model import Model

THRESHOLD = 0.05
_DRAWS = 10_000
_VALUES = 20_000_000  # a fit with very many results or rows is judged on fewer draws


@dataclass(frozen=True)
class Sensitivity:
    name: str
    prior: float
    likelihood: float
    governs_group: bool = False  # so the data reach it only through that group's levels

    @property
    def finding(self) -> str:
        """Empty when the prior hardly matters."""
        if not self.prior >= THRESHOLD:
            return ""
        if self.likelihood >= THRESHOLD:
            return "prior and data may conflict"
        # Once the levels are well known, more of the same data would hardly move their mean or
        # spread. That is no sign that the data have said little about them.
        return "prior matters" if self.governs_group else "prior dominates"


def power_scale(fit: Fit) -> list[Sensitivity]:
    """For each result that varies. A group's own distribution is structure, so it is not scaled."""
    model = fitted_model_of(fit, "weigh the priors against")
    size = len(fit.names) + sum(len(likelihood.rows) for likelihood in model.likelihoods) // 2
    sample = draws_of(fit).thinned(min(_DRAWS, max(_VALUES // size, 1_000)))
    chosen, governors = [], set[Node]()
    for prior in model.priors:
        if prior.parameters[0].node.dim and (above := variables(prior.distribution.nodes)):
            governors.update(above)
        else:
            chosen.append(prior)
    governing = {q.name for p in model.parameters if p.node in governors for q in p.quantities}
    log_prior = add_all([total(prior.log_density) for prior in chosen])
    logs = _at_points(model, [log_prior, log_likelihood(model)], sample).T
    found = []
    for name, values in zip(fit.names, sample.points.T, strict=True):
        checkpoint()
        if np.isfinite(values).all() and values.min() < values.max():
            to_prior, to_likelihood = map(float, sensitivity(values, logs))
            found.append(Sensitivity(name, to_prior, to_likelihood, name in governing))
    return found


def _at_points(model: Model, scalars: Sequence[Node], sample: Sample) -> Array:
    """By machine code, since a log likelihood sums over every row of the data."""
    inputs = [parameter.node for parameter in model.parameters]
    function = Compiled(inputs, scalars)
    rows = sum(len(likelihood.rows) for likelihood in model.likelihoods)
    bound = map(model.bind, sample.blocks(function.input_size + rows // 2))
    return np.concatenate([function(np.hstack([each[node] for node in inputs])) for each in bound])


def sensitivity(values: Array, logs: Array) -> Array:
    """The rate at which the cumulative Jensen-Shannon distance grows with log2 of each power.

    `logs` has a row for each term to be scaled, with its value at each draw.
    """
    order = np.argsort(values)
    gaps = np.diff(values[order])
    below = np.arange(1, len(values)) / len(values)
    centred = logs[:, order] - logs.mean(axis=1, keepdims=True)
    shift = np.cumsum(centred, axis=1)[:, :-1] / len(values)  # of the CDF, for each unit of power
    # The distance is not the same from both ends, and the larger counts.
    squares = [shift**2 @ (gaps / tail) / (gaps @ tail) for tail in (below, 1 - below)]
    return np.asarray(np.sqrt(np.maximum(*squares) * math.log(2) / 8))
