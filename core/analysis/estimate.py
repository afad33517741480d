"""What is known about one number, in the same form whichever engine it came from."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.cancel import checkpoint
from core.diagnostics.chains import as_block
from core.diagnostics.density import bulk_span, kernel_density
from core.diagnostics.ess import ess_basic
from core.diagnostics.intervals import Interval, in_order, quantiles
from core.diagnostics.regions import highest_density_regions
from core.fit import Array
from core.marginals import Marginal
from core.textbook_grid import FEW_POINTS

_CURVE_POINTS = 400
_SLICES = 2_000
_OUTLINE_POINTS = 100_000
COMPARE: dict[str, Callable[..., Array]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


@dataclass(frozen=True, eq=False)
class Estimate:
    """Draws, or values with masses. Where there is a `marginal`, the figures come from it."""

    name: str
    values: Array
    weights: Array | None = None
    chain_lengths: tuple[int, ...] = ()  # empty for independent draws
    low: float = -math.inf
    high: float = math.inf
    marginal: Marginal | None = None
    is_event: bool = False  # a comparison, whose mean is its probability
    notes: tuple[str, ...] = ()

    @cached_property
    def mean(self) -> float:
        if self.marginal:
            return self.marginal.mean
        if self.is_constant:
            return float(self.values[0])
        with np.errstate(all="ignore"):
            return float(np.average(self.values, weights=self.weights))

    @cached_property
    def sd(self) -> float:
        if self.marginal:
            return self.marginal.sd
        with np.errstate(all="ignore"):
            if self.weights is None:
                return float(np.std(self.values, ddof=1))
            return math.sqrt(np.average((self.values - self.mean) ** 2, weights=self.weights))

    @property
    def median(self) -> float:
        return float(self.quantiles([0.5])[0])

    @cached_property
    def ess(self) -> float:
        if not self.chain_lengths:
            return float(len(self.values))
        chains = np.split(self.values, np.cumsum(self.chain_lengths)[:-1])
        return float(ess_basic(as_block(chains))[0])

    @property
    def mcse(self) -> float:
        """The Monte Carlo error of the mean; 0 where no random draws went into it."""
        if self.marginal or self.weights is not None or self.is_constant:
            return 0.0
        return self.sd / math.sqrt(self.ess)

    @cached_property
    def quantile_error(self) -> float:
        """Roughly what `mcse`, or a 200th of the sd, would be without long tails."""
        low, high = self.quantiles([0.25, 0.75])
        return float(high - low) * max(self.mcse / self.sd if self.mcse else 0, 1 / 200)

    @cached_property
    def has_long_tail(self) -> bool:
        """Whether a few far values make up the sd."""
        low, high = self.quantiles([0.05, 0.95])
        return bool(0 < 5 * (high - low) < self.sd)

    @cached_property
    def is_constant(self) -> bool:
        return bool(self.values.min() == self.values.max())

    @cached_property
    def is_discrete(self) -> bool:
        """Whole numbers, or a few values that recur: a function of a count, or a coarse grid."""
        if self.marginal:
            return self.marginal.discrete
        if self._is_whole:
            return True
        distinct = len(self.masses[0])
        recur = self.weights is not None or distinct * 20 < len(self.values)
        return distinct <= FEW_POINTS and recur

    @property
    def is_stems(self) -> bool:
        """Whether `curve` gives masses, not a density."""
        return self.is_discrete and len(self.masses[0]) <= FEW_POINTS

    @cached_property
    def _is_whole(self) -> bool:
        return bool(np.all(self.values == np.round(self.values)))

    @cached_property
    def _ordered(self) -> tuple[Array, Array]:
        checkpoint()
        ordered, mass = in_order(self.values, self.weights)
        checkpoint()
        return ordered, mass

    @cached_property
    def _outline(self) -> tuple[Array, Array | None]:
        """The values in order, with neighbours merged if there are very many."""
        ordered, mass = self._ordered
        if len(ordered) <= _OUTLINE_POINTS or self.is_discrete:
            return ordered, None if self.weights is None else mass
        starts = np.arange(0, len(ordered), -(-len(ordered) // _OUTLINE_POINTS))
        merged = np.add.reduceat(mass, starts)
        return ordered[0] + np.add.reduceat(mass * (ordered - ordered[0]), starts) / merged, merged

    @cached_property
    def masses(self) -> tuple[Array, Array]:
        """Each distinct value, and its probability."""
        ordered, mass = self._ordered
        first = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
        return ordered[first], np.add.reduceat(mass, first)

    def quantiles(self, probabilities: list[float]) -> Array:
        if self.marginal:
            return self.marginal.quantile(probabilities)
        values, weights = self._outline
        return quantiles(values, probabilities, weights, discrete=self.is_discrete)

    def interval(self, prob: float = 0.89) -> Interval:
        """The percentile interval, which leaves equal mass out on each side."""
        start, stop = self.quantiles([(1 - prob) / 2, (1 + prob) / 2])
        return float(start), float(stop)

    def highest_density(self, prob: float = 0.89) -> list[Interval]:
        """The narrowest region that holds `prob`: one interval, or one for each mode."""
        if self.is_discrete:  # by rank, so that neighbours join whatever their spacing
            points, masses = self.masses
            ranks = points if self._is_whole else np.arange(len(points), dtype=float)
            runs = highest_density_regions(ranks, prob, masses, discrete=True)
            return [(float(a), float(b)) for a, b in points[np.searchsorted(ranks, runs)]]
        if self.marginal:
            return _densest(self.marginal, prob)
        values, weights = self._outline
        return highest_density_regions(
            values, prob, weights, low=self.low, high=self.high, ess=self._independent
        )

    def between(self, low: float = -math.inf, high: float = math.inf) -> Estimate:
        """The event that the number lies from `low` to `high`, both included."""
        name = f"{low:g} <= {self.name} <= {high:g}"
        if self.marginal and not self.marginal.discrete:
            below, through = self.marginal.cdf([low, high])
            return event(name, max(float(through - below), 0.0))
        inside = ((self.values >= low) & (self.values <= high)).astype(float)
        return Estimate(name, inside, self.weights, self.chain_lengths, is_event=True)

    @cached_property
    def curve(self) -> tuple[Array, Array]:
        """Places, and the density or the mass at each."""
        if self.is_stems:
            return self.masses
        if self.marginal and not self.marginal.discrete:
            start, stop = self.marginal.quantile([1e-4, 1 - 1e-4])
            margin = 0.15 * (stop - start)
            ends = max(start - margin, self.low), min(stop + margin, self.high)
            # The middles of cells, since a density may be infinite on a bound.
            edges = np.linspace(*ends, _CURVE_POINTS + 1)
            places = (edges[1:] + edges[:-1]) / 2
            return places, self.marginal.density(places)
        values, weights = self._outline
        return kernel_density(values, weights, low=self.low, high=self.high, ess=self._independent)

    @property
    def span(self) -> Interval:
        """The range worth showing."""
        if self.is_stems:
            return bulk_span(*self.masses)
        places = self.curve[0]
        return (float(places[0]), float(places[-1])) if len(places) else (self.mean, self.mean)

    @property
    def _independent(self) -> float | None:
        return self.ess if self.chain_lengths and math.isfinite(self.ess) else None

    def __repr__(self) -> str:
        figures = f"{self.mean:.4g}" if self.is_event else f"mean {self.mean:.4g}, sd {self.sd:.3g}"
        return f"Pr({self.name}) = {figures}" if self.is_event else f"{self.name}: {figures}"


def _densest(marginal: Marginal, prob: float) -> list[Interval]:
    """Cut the distribution into slices of equal mass, and keep the thinnest."""
    edges = marginal.quantile(np.linspace(0, 1, _SLICES + 1))
    widths = np.diff(edges)
    kept = widths <= np.quantile(widths, prob, method="inverted_cdf")
    runs = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2)
    # A level stretch breaks up by rounding; only a clear valley parts two pieces.
    pieces = [runs[0]]
    for run in runs[1:]:
        if widths[pieces[-1][1] : run[0]].max() > 1.05 * widths[kept].max():
            pieces.append(run)
        else:
            pieces[-1] = np.array([pieces[-1][0], run[1]])
    found = [(float(edges[a]), float(edges[b])) for a, b in pieces]
    return found if len(found) > 1 else [marginal.hpdi(prob)]


def event(name: str, probability: float, against: float | None = None) -> Estimate:
    """An event whose probability is known without draws. `against` has the digits of one near 1."""
    weights = np.array([1 - probability if against is None else against, probability])
    return Estimate(name, np.array([0.0, 1.0]), weights, is_event=True)
