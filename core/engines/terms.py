"""A model's terms on the user's own scale: their sums, and which of them rules a point out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.graph import Node, evaluate
from core.graph.rewrites import summed
from core.model import Likelihood, Model
from core.simulate import Values


def log_likelihood(model: Model) -> Node:
    return summed((line.log_density, line.observed.dim) for line in model.likelihoods)


def log_prior(model: Model) -> Node:
    return summed((prior.log_density, prior.parameters[0].node.dim) for prior in model.priors)


def ruled_out(log_density: Node, values: Values) -> tuple[float, int]:
    """The share of the points that a term rules out, and its element that most often does."""
    failed = ~np.isfinite(evaluate([log_density], values)[0])
    if not failed.any():
        return 0.0, 0
    return float(failed.any(axis=1).mean()), int(failed.sum(axis=0).argmax())


def impossible_row(
    likelihoods: Sequence[Likelihood], values: Values, above: float = 0.0
) -> tuple[Likelihood, int] | None:
    """The line that rules out most points, if their share is `above` that, and its row from 1."""
    found = None
    for line in likelihoods:
        share, element = ruled_out(line.log_density, values)
        if share > above:
            above, found = share, (line, int(line.rows[element]) + 1 if len(line.rows) else 1)
    return found
