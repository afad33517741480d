"""A model's sums on the user's own scale, rewritten for speed. Loads no numba."""

from __future__ import annotations

from core.graph import Node
from core.graph.rewrites import summed
from core.model import Model


def log_likelihood(model: Model) -> Node:
    return summed((line.log_density, line.observed.dim) for line in model.likelihoods)


def log_prior(model: Model) -> Node:
    return summed((prior.log_density, prior.parameters[0].node.dim) for prior in model.priors)
