"""Improve a metric from a window of warm-up draws, pooled over the chains that share it."""

from __future__ import annotations

import numpy as np

from core.engines.sampling.curvature import affords_dense
from core.engines.sampling.metric import Metric
from core.engines.sampling.target import Target
from core.engines.stoppable import eigen
from core.fit import Array

# Matched steps with which that many turn through more than half a circle.
THREE_STEPS, _SEVEN_STEPS = 1.08, 0.7
_MANY = 30  # coordinates
_TRUST = 5.0  # the metric in use counts as this many draws
_MOST_DENSE = 1500
_LONG_TRAJECTORY = 20  # leapfrog steps a draw that make a dense estimate worth any cost


def _centred(rows: Array) -> Array:
    flat = rows.reshape(-1, rows.shape[-1])
    result: Array = flat - flat.mean(axis=0)
    return result


def _whitened(metric: Metric, draws: Array, slopes: Array) -> tuple[Array, Array]:
    return metric.whiten(_centred(draws)), metric.whiten_slopes(_centred(slopes))


def _from_whitened(metric: Metric, root: Array, cost: float) -> Metric:
    """The metric whose precision, in the old one's coordinates, is root @ root.T."""
    factor = metric.whiten(np.eye(len(root))) @ root
    scales = 1 / np.sqrt(np.einsum("ij,ij->i", factor, factor))
    if not np.isfinite(np.log(scales)).all():
        return metric
    factor *= scales[:, None]
    return Metric.from_precision(scales, factor @ factor.T, cost)


def from_slopes(
    target: Target, metric: Metric, draws: Array, slopes: Array, steps: float
) -> tuple[Metric, float, float]:
    """Balance the draws' spread against their gradients' (Seyboldt et al., nutpie).

    Both are exact for a Gaussian whatever the draws, so few are needed. Also returns the log of
    the largest change of scale, and the largest product of the two spreads beyond what chance
    explains, which is 1 for a Gaussian.
    """
    white, pulls = _whitened(metric, draws, slopes)
    count, size = white.shape
    spreads, strengths = (
        np.sqrt((_TRUST + (a**2).sum(axis=0)) / (_TRUST + count)) for a in (white, pulls)
    )
    factors = np.sqrt(spreads / strengths)
    if not np.isfinite(np.log(factors)).all():
        return metric, np.inf, np.inf
    change = float(np.abs(np.log(factors)).max())
    excess = float((spreads * strengths).max() / (1 + 4 / np.sqrt(count)))
    worthwhile = affords_dense(target, 4) or (steps > _LONG_TRAJECTORY and size <= _MOST_DENSE)
    if size == 1 or not worthwhile:
        return metric.rescaled(factors), change, excess
    # The geometric mean of one covariance and the other's inverse, from their triangular factors.
    metric, trust = metric.rescaled(factors), np.sqrt(_TRUST + size / 10) * np.eye(size)
    spread, pull = (
        np.asarray(np.linalg.qr(np.concatenate([rows, trust]), mode="r"))
        for rows in (white / factors, pulls * factors)
    )
    left, values, _ = np.linalg.svd(pull @ spread.T)
    root = pull.T @ left / np.sqrt(values)
    if not np.isfinite(root).all():
        return metric, np.inf, np.inf
    lengths = np.linalg.svd(root, compute_uv=False)
    change = max(change, 0.5 * float(np.abs(np.log(lengths)).max()))
    return _from_whitened(metric, root, target.compiled.cost), change, excess


def matched_step(metric: Metric, draws: Array, slopes: Array) -> float:
    """The longest step for a leapfrog matched to a Normal, or 0 if the plain one will do better.

    For a Normal each slope is a multiple of its coordinate. Where one is far from that, three long
    steps seldom reach its tail. The plain leapfrog does, but crawls among many coordinates.
    """
    white, pulls = _whitened(metric, draws, slopes)
    explained = (white * pulls).sum(axis=0) ** 2 / ((white**2).sum(axis=0) * (pulls**2).sum(axis=0))
    size = len(explained)
    if 1 - explained.min() < 0.16 + min(size, 100) / 1000:
        return THREE_STEPS
    return _SEVEN_STEPS if size >= _MANY and explained.min() > 0.4 - size / 250 else 0.0


def from_draws(target: Target, metric: Metric, draws: Array) -> Metric:
    """The draws' own covariance, for a random walk, whose density may have no useful gradient."""
    white = metric.whiten(_centred(draws))
    count, size = white.shape
    # A random walk takes about `size` accepted moves to forget where it was.
    informative = np.any(np.diff(draws, axis=1) != 0, axis=2).sum() / size
    variances = (white**2).mean(axis=0)
    if not (informative >= 2 and np.isfinite(np.log(variances)).all()):
        return metric
    weight = informative / (informative + _TRUST * size)
    typical = np.exp(np.log(variances).mean())
    if not affords_dense(target, 4):
        weight = informative / (informative + _TRUST)
        return metric.rescaled(np.sqrt(weight * variances + (1 - weight) * typical))
    covariance = weight * (white.T @ white) / count + (1 - weight) * typical * np.eye(size)
    values, vectors = eigen(covariance)
    return _from_whitened(metric, vectors / np.sqrt(values), target.compiled.cost)


def have_settled(log_densities: Array, white: Array) -> bool:
    """Whether the chains have stopped climbing and overlap. Arrays run over (chain, draw)."""
    half = log_densities.shape[1] // 2
    early, late = log_densities[:, :half], log_densities[:, half:]
    if np.abs(late.mean() - early.mean()) > 0.75 * late.std(axis=1).mean():
        return False
    between, within = white.mean(axis=1).var(axis=0), white.var(axis=1).mean(axis=0)
    return bool(np.all(between < 0.4 * within))
