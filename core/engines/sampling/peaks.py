"""Where the chains start: around each peak that climbs from scattered points can find.

With its groups blended, a multilevel model has a true peak, close to that of its hyperparameters'
marginal posterior.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.distributions import Standard
from core.engines.sampling.crew import Crew
from core.engines.sampling.curvature import Probe
from core.engines.sampling.guesses import scattered
from core.engines.sampling.kernels.climb import climb
from core.engines.sampling.kernels.retune import retune
from core.engines.sampling.metric import Metric
from core.engines.sampling.target import Handle, Target, on_real_line
from core.fit import Array
from core.graph import variables
from core.model import Model

_CLIMBS = 8
_ROUNDS = 12
_ITERATIONS = 200
_NEGLIGIBLE = 15.0  # a peak with under exp(-15) of the best one's mass gets no chain
_DISPERSION = 2.0  # chains start this many standard deviations out


@dataclass(frozen=True)
class Peak:
    point: Array
    height: float
    metric: Metric
    data_shares: Array  # for each blended parameter: near 1 is centred, near 0 non-centred

    @property
    def log_mass(self) -> float:
        return self.height + self.metric.log_volume


class Search:
    def __init__(self, target: Target, crew: Crew) -> None:
        self._target, self._crew = target, crew
        self._handle, self._probe = Handle(target), Probe(target)
        self._moving = ~_funnel_necks(target)
        self.has_funnel = not self._moving.all()

    def peaks(self, rng: np.random.Generator, most: int) -> list[Peak]:
        """The distinct peaks that hold any mass, greatest first."""
        size = self._target.size
        first, *others = scattered(self._target, rng, max(_CLIMBS, most))
        if self.has_funnel:  # a climb that holds the necks still compares nothing
            return [self._summit(first)]
        found = [self._summit(first)]
        for point in others:
            best = max(found, key=lambda peak: peak.height)
            point[size:] = best.point[size:]
            height = self._climb(point, best.metric)
            if height > best.height - 3 * _NEGLIGIBLE - size and self._is_new(point, found):
                peak = self._summit(point)
                if self._is_new(peak.point, found):
                    found.append(peak)
        found.sort(key=lambda peak: -peak.log_mass)
        return [peak for peak in found if peak.log_mass >= found[0].log_mass - _NEGLIGIBLE][:most]

    def _is_new(self, point: Array, peaks: list[Peak]) -> bool:
        size = self._target.size
        with np.errstate(all="ignore"):
            offsets = (peak.metric.whiten(point[:size] - peak.point[:size]) for peak in peaks)
            return all(offset @ offset > 4 + 0.1 * size for offset in offsets)

    def _climb(self, point: Array, metric: Metric, tolerance: float = 1e-3) -> float:
        target = self._target
        if self.has_funnel:
            metric = Metric.diagonal(metric.outer * self._moving)
        args = (*metric.packed, target.size, target.compiled.output_size, _ITERATIONS, tolerance)
        worst = 3e-9 * _ITERATIONS * (target.compiled.cost + 20 * target.size)
        task = lambda: float(climb(self._handle.addresses, self._crew.stop, point, *args))  # noqa: E731
        return self._crew.run([task], 0, worst)[0]

    def _retune(self, point: Array, reach: float, shares: Array) -> None:
        target, before = self._target, point.copy()
        retune(
            self._handle.addresses, point, target.compiled.output_size, target.groups, reach, shares
        )
        if np.isinf(target.log_density(point[None])[0]):
            point[:] = before

    def _summit(self, point: Array) -> Peak:
        """Climb, measure the curvature, and climb again in its units until nothing is gained."""
        target = self._target
        shares = np.zeros(len(target.groups))
        metric = Metric.diagonal(np.ones(target.size))
        height = self._climb(point, metric)
        for reach in (0.01, 1.0) if len(shares) else ():
            self._retune(point, reach, shares)
            height = self._climb(point, metric)
        scales = 1e-3 * np.maximum(np.abs(point[: target.size]), 1)
        for _ in range(_ROUNDS):
            metric = self._probe.metric(point, scales)
            scales, before = metric.outer, height
            if len(shares):
                self._retune(point, 1.0, shares)
            height = self._climb(point, metric)
            if abs(height - before) < 0.05 + 0.01 * target.size:
                break
        if self.has_funnel:  # this is no peak, so its correlations mean little
            metric = Metric.diagonal(np.where(self._moving, scales, np.minimum(scales, 1)))
        return Peak(point, height, metric, shares)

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


def _funnel_necks(target: Target) -> np.typing.NDArray[np.bool_]:
    """The unknown scales of groups that are not blended, along which the density has no peak."""
    scales = []
    for block in target.blocks:
        prior = block.prior.distribution
        if block.blended or block.parameter.node.dim is None or all(n.is_data for n in prior.nodes):
            continue
        if isinstance(prior, Standard) and prior.family.location:
            names = [argument.name for argument in prior.family.arguments]
            scales.append(prior.arguments[names.index(str(prior.family.scale))])
        else:
            scales += prior.nodes
    necks, held = set(variables(scales)), np.zeros(target.size, bool)
    for block in target.blocks:
        held[block.free] = block.parameter.node in necks
    return held


def data_shares(model: Model) -> dict[str, float]:
    """For each group, the share of a typical level's precision that comes from the data."""
    if any(prior.distribution.discrete for prior in model.priors) or not model.priors:
        return {}
    target = on_real_line(model, prior_only=False, blend=True)
    if not target.members:
        return {}
    [peak] = Search(target, Crew(1)).peaks(np.random.default_rng(0), 1)
    return {m.name: float(s) for m, s in zip(target.members, peak.data_shares, strict=True)}
