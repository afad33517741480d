"""Pieces of maths that several families share."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from core.errors import Refusal
from core.fit import Array
from core.graph import Dim, Node, data, exp, gather, index, log, scatter, square, total, where
from core.graph.operations import (
    LOG_ROOT_TWO_PI,
    atan2,
    inv_logit,
    lbeta,
    lgamma,
    log1m,
    softplus,
    xlog1my,
    xlogy,
)

_LARGEST_COUNT = 1e15  # NumPy refuses counts near 1e19; by here a Normal is the same thing
_MOST_TERMS = 20_000_000


def z(x: Node, location: Node, scale: Node) -> Node:
    return (x - location) * (1 / scale)


def normal(x: Node, mean: Node | float, sd: Node) -> Node:
    # The square stands apart so that the rewrites can find it.
    return -0.5 * square(1 / sd) * square(x - mean) - log(sd) - LOG_ROOT_TWO_PI


def cauchy(t: Node) -> Node:
    return -log(1 + square(t)) - math.log(math.pi)


def cauchy_log_sf(t: Node) -> Node:
    return log(atan2(1, t) / math.pi)


def laplace_log_cdf(t: Node) -> Node:
    return where(t < 0, t - math.log(2), log1m(0.5 * exp(-t)))


def weibull_hazard(x: Node, shape: Node, scale: Node) -> Node:
    """(x / scale) ^ shape, through exp and log since those vectorise."""
    return where(x > 0, exp(shape * (log(x) - log(scale))), 0)


def beta(x: Node, a: Node, b: Node) -> Node:
    return xlogy(a - 1, x) + xlog1my(b - 1, x) - lbeta(a, b)


def log_choose(n: Node, k: Node) -> Node:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def trials(successes: Node, n: Node | float, p: Node) -> Node:
    """The log probability of one sequence of trials."""
    if p.op is inv_logit:
        return successes * p.args[0] - n * softplus(p.args[0])
    return xlogy(successes, p) + xlog1my(n - successes, p)


def negative_binomial(x: Node, mean: Node, phi: Node) -> Node:
    log_odds = log(mean) - log(phi)
    failures = softplus(log_odds)
    successes = x * log_odds if mean.op is exp else xlogy(x, mean) - x * log(phi)
    return lgamma(x + phi) - lgamma(phi) - lgamma(x + 1) + successes - x * failures - phi * failures


def beta_binomial(x: Node, n: Node, a: Node, b: Node) -> Node:
    return log_choose(n, x) + lbeta(x + a, n - x + b) - lbeta(a, b)


def summed(density: Callable[..., Node], last: Node, n: Node, *others: Node) -> Node:
    """The log of a count's probabilities added from 0 to `last`, for want of a closed form."""
    if not (last.is_data and n.is_data):
        raise Refusal(
            "This distribution can be cut off only at a fixed place.",
            "Use a number or a column for the bound and for the number of trials.",
        )
    rows = next((node.dim for node in (last, n, *others) if node.dim), None)
    counts = np.broadcast_to(np.clip(last.value, -1, n.value) + 1, rows.size if rows else 1)
    if counts.sum() > _MOST_TERMS:
        raise Refusal(
            f"Cutting this distribution off takes a sum of over {_MOST_TERMS:,} terms.",
            "Use Binomial with an effect for each row instead.",
        )
    counts = np.nan_to_num(counts).astype(np.intp)
    terms = Dim("terms", int(counts.sum()))
    row = index(np.repeat(np.arange(len(counts)), counts), terms)
    k = data(np.arange(terms.size) - (np.cumsum(counts) - counts)[row.value], terms)
    masses = exp(density(k, *(gather(node, row) for node in (n, *others))))
    return log(scatter(masses, row, rows) if rows else total(masses))


def draw_poisson(rng: np.random.Generator, rate: Array) -> Array:
    draws = rng.poisson(np.minimum(rate, _LARGEST_COUNT)).astype(np.float64)
    huge = rate > _LARGEST_COUNT
    draws[huge] = np.round(rng.normal(rate[huge], np.sqrt(rate[huge])))
    return draws


def draw_binomial(rng: np.random.Generator, n: Array, p: Array) -> Array:
    draws = rng.binomial(np.minimum(n, _LARGEST_COUNT).astype(np.int64), p).astype(np.float64)
    huge = n > _LARGEST_COUNT
    # The Poisson limit, narrowed to the Binomial's variance.
    mean, common = n[huge] * np.minimum(p, 1 - p)[huge], np.maximum(p, 1 - p)[huge]
    rare = np.round(mean + (draw_poisson(rng, mean) - mean) * np.sqrt(common))
    draws[huge] = np.where(p[huge] < 0.5, rare, n[huge] - rare)
    return draws
