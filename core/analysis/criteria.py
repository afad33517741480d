"""PSIS-LOO and WAIC from log likelihoods, and models ranked by either."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.analysis.psis import reliable_k, smooth_tails, tail_lengths
from core.cancel import checkpoint
from core.cores import in_threads
from core.fit import Array


@dataclass(frozen=True, eq=False)
class Score:
    """Expected log predictive density, and the effective number of parameters, for each row."""

    pointwise: Array
    pointwise_penalty: Array

    def at(self, rows: NDArray[np.intp]) -> Score:
        return Score(self.pointwise[rows], self.pointwise_penalty[rows])

    @property
    def elpd(self) -> float:
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        return standard_error_of_sum(self.pointwise)

    @property
    def penalty(self) -> float:
        return float(self.pointwise_penalty.sum())


@dataclass(frozen=True, eq=False)
class Criteria:
    loo: Score
    waic: Score
    pareto_k: Array  # NaN for a row whose weights needed no smoothing
    draws: int
    refitted: tuple[int, ...] = ()  # rows that were really left out, so whose k does not matter

    def at(self, rows: NDArray[np.intp]) -> Criteria:
        return Criteria(self.loo.at(rows), self.waic.at(rows), self.pareto_k[rows], self.draws)

    @property
    def k_limit(self) -> float:
        return reliable_k(self.draws)

    @property
    def unreliable(self) -> int:
        """How many rows have a score that cannot be trusted."""
        return int(np.sum(np.delete(self.pareto_k, list(self.refitted)) > self.k_limit))

    @property
    def max_k(self) -> float:
        return float(np.fmax.reduce(self.pareto_k))


@dataclass(frozen=True)
class Rank:
    """Where one of several scores stands. `difference` is from the best, so at most 0."""

    index: int
    difference: float
    difference_se: float
    weight: float  # in proportion to exp(elpd), as in Statistical Rethinking
    stacking_weight: float


def standard_error_of_sum(values: Array) -> float:
    return math.sqrt(len(values) * np.var(values, ddof=1)) if len(values) > 1 else math.nan


def criteria(
    blocks: Iterable[Array], relative_efficiency: Callable[[Array], Array] | None = None
) -> Criteria:
    """Each block holds the log likelihoods of some observations, one a row, with a draw a column.

    `relative_efficiency` takes such rows of likelihoods and gives each one's ESS over its draws.
    Without it the draws count as independent.
    """
    draws = 0

    def score(block: Array) -> Array:
        nonlocal draws
        draws = block.shape[1]
        with np.errstate(all="ignore"):
            return _pointwise(block, relative_efficiency)

    parts = list(in_threads(score, blocks))
    fitted, left_out, variance, pareto_k = np.concatenate(parts, axis=1)
    return Criteria(
        Score(left_out, fitted - left_out), Score(fitted - variance, variance), pareto_k, draws
    )


def _pointwise(log_lik: Array, relative_efficiency: Callable[[Array], Array] | None) -> Array:
    draws = log_lik.shape[1]
    most, least = log_lik.max(axis=1), log_lik.min(axis=1)
    likelihood = np.exp(log_lik - most[:, None])
    fitted = np.log(likelihood.mean(axis=1)) + most
    efficiency = relative_efficiency(likelihood) if relative_efficiency else np.ones(len(log_lik))

    ratios = np.exp(least[:, None] - log_lik)
    tail = smooth_tails(ratios, tail_lengths(draws, np.where(efficiency > 0, efficiency, 1.0)))
    # A raw ratio times its likelihood is the same for every draw, so only the tail needs summing.
    gain = np.where(tail.raw > 0, tail.smooth / tail.raw, 1.0)
    weighted = draws + (gain - 1).sum(axis=1)
    total = ratios.sum(axis=1) + (tail.smooth - tail.raw).sum(axis=1)
    left_out = least + np.log(weighted / total)
    return np.stack([fitted, left_out, log_lik.var(axis=1, ddof=1), tail.pareto_k])


def rank(scores: Sequence[Score]) -> list[Rank]:
    """Best first. The scores must be for the same observations, in the same order."""
    pointwise = np.array([score.pointwise for score in scores])
    totals = pointwise.sum(axis=1)
    order = np.argsort(-totals, kind="stable")
    best = order[0]
    weights = np.exp(totals - totals[best])
    stacking = stacking_weights(pointwise)
    return [
        Rank(
            int(index),
            float(totals[index] - totals[best]),
            0.0 if index == best else standard_error_of_sum(pointwise[index] - pointwise[best]),
            float(weights[index] / weights.sum()),
            float(stacking[index]),
        )
        for index in order
    ]


def stacking_weights(pointwise: Array) -> Array:
    """The mix of models that predicts left-out rows best (Yao, Vehtari, Simpson, Gelman, 2018)."""
    models = len(pointwise)
    if models == 1:
        return np.ones(1)
    from scipy.optimize import minimize

    density = np.exp(pointwise - pointwise.max(axis=0))

    def loss(weights: Array) -> tuple[float, Array]:
        checkpoint()
        mixed = np.maximum(weights @ density, 1e-300)
        return -float(np.log(mixed).mean()), -(density / mixed).mean(axis=1)

    found = minimize(
        loss,
        np.full(models, 1 / models),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * models,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1, "jac": np.ones_like},
        options={"ftol": 1e-13, "maxiter": 500},
    )
    weights = np.maximum(found.x, 0)
    return np.asarray(weights / weights.sum())
