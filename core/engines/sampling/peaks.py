"""Where the chains start: around each peak that climbs from scattered points can find.

A multilevel density is highest where some spread is zero, far from all its mass, and so is that of
a model with enough parameters to pass through every row. There the climb is of the density averaged
over a jitter of one sd in every latent coordinate. That is the EM algorithm, and it ends near the
peak of the spreads' marginal posterior.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from core.distributions import Standard
from core.engines.sampling.crew import Crew
from core.engines.sampling.curvature import Probe
from core.engines.sampling.guesses import scattered
from core.engines.sampling.kernels.climb import climb
from core.engines.sampling.kernels.retune import retune
from core.engines.sampling.metric import Metric
from core.engines.sampling.target import Handle, Target, is_dependent, on_real_line
from core.fit import Array
from core.graph import Node, variables
from core.model import Model

_CLIMBS = 8
_ROUNDS = 20
_ITERATIONS = 200
_TOLERANCE = 1e-3
_NEGLIGIBLE = 15.0  # a peak with under exp(-15) of the best one's mass gets no chain
_ROWS_EACH = 2  # with no more rows for each parameter, the peak's spread is far too small
_MOST_STRETCH = 30.0
_DISPERSION = 2.0  # chains start this many standard deviations out


@dataclass(frozen=True)
class Peak:
    point: Array
    height: float
    metric: Metric
    jitter: Array
    data_shares: Array  # for each blended parameter: near 1 is centred, near 0 non-centred

    @property
    def log_mass(self) -> float:
        return self.height + self.metric.log_volume


class Search:
    def __init__(self, target: Target, crew: Crew) -> None:
        self._target, self._crew = target, crew
        self._handle, self._probe = Handle(target), Probe(target)
        latent = _latent(target)
        # Any irregular pattern will do, so long as it is always the same one.
        self._signs = latent * np.sign(np.sin(np.arange(1, len(latent) + 1) ** 2))
        self._blended = np.zeros(target.size, bool)
        for block in target.blocks:
            self._blended[block.free] = block.blended

    @np.errstate(all="ignore")
    def peaks(self, rng: np.random.Generator, most: int) -> list[Peak]:
        """The distinct peaks that hold any mass, greatest first."""
        size = self._target.size
        first, *others = scattered(self._target, rng, max(_CLIMBS, most))
        found = [self._summit(first)]
        for point in others:
            best = max(found, key=lambda peak: peak.height)
            point[size:] = best.point[size:]
            height = self._climb(point, best.metric, best.jitter)
            if height > best.height - 3 * _NEGLIGIBLE - size and self._is_new(point, found):
                peak = self._summit(point)
                if self._is_new(peak.point, found):
                    found.append(peak)
        found.sort(key=lambda peak: -peak.log_mass)
        return [peak for peak in found if peak.log_mass >= found[0].log_mass - _NEGLIGIBLE][:most]

    def _is_new(self, point: Array, peaks: list[Peak]) -> bool:
        size = self._target.size
        offsets = (peak.metric.whiten(point[:size] - peak.point[:size]) for peak in peaks)
        return all(offset @ offset > 4 + 0.1 * size for offset in offsets)

    def _climb(self, point: Array, metric: Metric, jitter: Array) -> float:
        target = self._target
        task = partial(
            climb, self._handle.addresses, self._crew.stop, point, jitter, *metric.packed,
            target.size, target.compiled.output_size, _ITERATIONS, _TOLERANCE,
        )  # fmt: skip
        worst = 5e-9 * _ITERATIONS * (target.compiled.cost + 20 * target.size)
        return float(self._crew.run([task], 0, worst)[0])

    def _retune(self, point: Array, reach: float, shares: Array) -> None:
        target, before = self._target, point.copy()
        if len(shares):
            out_size = target.compiled.output_size
            retune(self._handle.addresses, point, out_size, target.groups, reach, shares)
            if np.isinf(target.log_density(point[None])[0]):
                point[:] = before

    def _jitter(self, point: Array, scales: Array, *, measured: bool = False) -> Array:
        """One sd either way for each latent coordinate, or as much of it as is possible."""
        if not len(self._signs):
            return self._signs
        jitter: Array = self._signs * np.where(self._blended, 1, scales)
        for _ in range(10):
            points = np.array([point, point, point])
            points[1:, : len(jitter)] += jitter, -jitter
            centre, *sides = self._target.log_density(points)
            if np.isfinite(sides).all():
                break
            jitter = jitter / 4
        fall, count = 2 * centre - sum(sides), np.count_nonzero(jitter)
        # One pattern of signs may happen to cancel, where on average each adds 1 to the fall.
        if measured and 0 < fall < count and not self._blended.any():
            jitter *= min(np.sqrt(count / fall), _MOST_STRETCH)
        return jitter

    def _summit(self, point: Array) -> Peak:
        """Climb, measure the curvature, and climb again in its units until nothing is gained."""
        target = self._target
        shares = np.zeros(len(target.groups))
        metric, guess = Metric.diagonal(np.ones(target.size)), np.full(target.size, 0.3)
        jitter = self._jitter(point, guess) * ~self._blended[: len(self._signs)]
        height = self._climb(point, metric, jitter)
        for reach in (0.01, 1.0) if len(shares) else ():
            self._retune(point, reach, shares)
            jitter = self._jitter(point, guess)
            height = self._climb(point, metric, jitter)
        scales = np.where(self._blended, 1, 1e-3 * np.maximum(np.abs(point[: target.size]), 1))
        for _ in range(_ROUNDS):
            metric = self._probe.metric(point, scales, jitter)
            scales, before = metric.outer, height
            self._retune(point, 1.0, shares)
            jitter = self._jitter(point, scales, measured=True)
            height = self._climb(point, metric, jitter)
            if abs(height - before) < 0.05 + 0.01 * target.size:
                break
        return Peak(point, height, metric, jitter, shares)

    def around(self, peaks: list[Peak], rng: np.random.Generator, chains: int) -> Array:
        """A start for each chain; chain k belongs to peak k modulo their number."""
        size = self._target.size
        own = [peaks[chain % len(peaks)] for chain in range(chains)]
        centres = np.array([peak.point for peak in own])
        noise = _DISPERSION * rng.standard_normal((chains, size))
        offsets = np.array([peak.metric.colour(z) for peak, z in zip(own, noise, strict=True)])
        floors = np.array([peak.height for peak in own]) - 20 - _DISPERSION**2 * size
        for _ in range(60):
            starts = centres.copy()
            starts[:, :size] += offsets
            too_far = self._target.log_density(starts) < floors
            if not too_far.any():
                return starts
            offsets[too_far] /= 2
        return centres


def _interpolating(model: Model) -> set[Node]:
    """Parameters with fixed priors that are enough to take a line through most of its rows."""
    fixed = {p.node for prior in model.priors if not is_dependent(prior) for p in prior.parameters}
    found: set[Node] = set()
    for line in model.likelihoods:
        noise = line.distribution
        if isinstance(noise, Standard) and noise.scale and not noise.scale.is_data:
            movers = fixed.intersection(variables([noise.location] if noise.location else []))
            if line.observed.size <= _ROWS_EACH * sum(node.size for node in movers):
                found |= movers
    return found


def _latent(target: Target) -> Array:
    """1 for each coordinate to average over; empty if the density's own peak will do."""
    interpolating = _interpolating(target.model)
    hierarchical = any(is_dependent(block.prior) for block in target.blocks)
    latent = np.zeros(target.size if hierarchical or interpolating else 0)
    for block in target.blocks:
        node = block.parameter.node
        in_group = hierarchical and (is_dependent(block.prior) or node.dim is not None)
        latent[block.free] = in_group or node in interpolating
    return latent


def data_shares(model: Model) -> dict[str, float]:
    """For each group, the share of a typical level's precision that comes from the data."""
    if any(prior.distribution.discrete for prior in model.priors) or not model.priors:
        return {}
    target = on_real_line(model, prior_only=False, blend=True)
    if not target.members:
        return {}
    [peak] = Search(target, Crew(1)).peaks(np.random.default_rng(0), 1)
    return {m.name: float(s) for m, s in zip(target.members, peak.data_shares, strict=True)}
