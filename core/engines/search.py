"""Looking for a posterior's peaks on the real line: where to start, and how many climbs to make."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from core.engines.climb import Aim, Summit, climb, is_costly
from core.engines.curvature import Surface
from core.engines.density import Density
from core.engines.form import label_switches
from core.engines.glide import glide
from core.engines.layout import bind_points
from core.engines.real_line import RealLine
from core.fit import Array
from core.graph import Node, inv_logit

# For a regression, and for any other model as far as is affordable.
_CANDIDATES, _MORE_CANDIDATES = 64, 512
_CLIMBS, _MORE_CLIMBS = 4, 24
_OPERATIONS = 20_000_000  # for the candidates, and for one step of all the climbs
_COUNTS = 16  # combinations of the counts' values, that each get a climb
_FEW = 40  # with more parameters than this there is one climb
_AT_ODDS = 0.6  # the slope of a log prior at the peak, for each sd of the posterior


@dataclass(frozen=True, eq=False)
class Search:
    """Counts are held still in each climb, and are left out of `summits` and `spread`."""

    candidates: Array  # the highest first
    heights: Array
    spread: Array  # a rough scale for each parameter
    summits: list[Summit]  # the highest first; several may stand on one peak

    def distinct(self, margin: float) -> list[Summit]:
        """The highest summit, and one for each other peak that rivals it."""
        kept = self.summits[:1]
        for summit in self.summits[1:]:
            is_new = summit.is_peak and not any(other.is_near(summit.point) for other in kept)
            if is_new and summit.rivals(kept[0], margin):
                kept.append(summit)
        return kept


@np.errstate(all="ignore")
def search(line: RealLine, aim: Aim) -> Search:
    """Climbs from the priors' draws, and then from wherever else a peak is likely."""
    density = line.density
    [free] = (~density.discrete).nonzero()
    size, affordable = len(free), _OPERATIONS // (line.operations + 1)
    count, climbs = _CANDIDATES, _CLIMBS if size <= _FEW else 1
    if size <= _FEW and not density.is_regression:
        count = min(max(affordable, count), _MORE_CANDIDATES)
        climbs = min(max(affordable // (2 * size), climbs), _MORE_CLIMBS)
    candidates, heights, spread, quartiles = _candidates(line, count)
    # The best few, and others from among all but the worst.
    gap = (0.5 if density.is_regression else 0.85) * (len(heights) - 1) / max(climbs - 1, 1)
    ranks = sorted({*range(min(climbs // 4, len(heights))), *(int(k * gap) for k in range(climbs))})
    held, spread = candidates[0], spread[free]

    def over(line: RealLine, through: Array) -> Surface:
        return line if size == len(held) else _Slice(line, through, free, line.operations)

    def with_climb_from(start: Array, through: Array) -> list[Summit]:
        surface = over(line, through)
        return _climb(surface, start[None], surface(start[None]), spread, aim, summits)

    surface, starts = over(line, held), candidates[ranks][:, free]
    summits = _climb(
        surface, starts, heights[ranks] if surface is line else surface(starts), spread, aim, []
    )
    best = summits[0]
    if (
        size <= _FEW
        and density.likelihoods
        and (climbs > _CLIMBS or _at_odds(density, best, quartiles[:, free]))
    ):
        faint, start = over(RealLine(density.with_faint_priors()), held), best.path[-1:]
        for by_data in _climb(faint, start, faint(start), spread, Aim(1), []):
            if by_data.is_peak and not best.is_near(by_data.point):
                summits = with_climb_from(by_data.point, held)
    for weight, pairs in label_switches(density.likelihoods):
        point = held.copy()
        point[free] = summits[0].point
        summits = with_climb_from(_switched(line, point, weight, pairs)[0, free], held)
    for through in _at_other_counts(line, candidates):
        summits = with_climb_from(through[free], through)
    return Search(candidates, heights, spread, summits)


def _at_odds(density: Density, best: Summit, quartiles: Array) -> bool:
    """Whether the priors pull so hard that a wide scale may be covering for a peak at the data."""
    if all(sum(not n.is_data for n in line.distribution.nodes) < 2 for line in density.likelihoods):
        return False
    lower, middle, upper = quartiles
    pull = np.abs(best.point - middle) * best.sds * (1.35 / (upper - lower)) ** 2
    if pull.max() <= _AT_ODDS:
        return False
    priors = density.model.priors
    proper = [p.distribution.proper for p in priors for r in p.parameters for _ in r.quantities]
    return bool(np.any((pull > _AT_ODDS) & np.array(proper)[~density.discrete]))


def _at_other_counts(line: RealLine, candidates: Array) -> Iterator[Array]:
    """A start for each of some values of the counts, since each may have its peak elsewhere."""
    density = line.density
    if not density.discrete.any():
        return
    low, high = np.ceil(density.low[density.discrete]), np.floor(density.high[density.discrete])
    shape = (high - low + 1).astype(int)
    chosen = np.unique(np.linspace(0, shape.prod() - 1, _COUNTS).astype(int))
    for counts in low + np.transpose(np.unravel_index(chosen, shape)):
        starts = candidates[:_COUNTS].copy()
        starts[:, density.discrete] = counts
        yield starts[line(starts).argmax()]


def _climb(
    surface: Surface, starts: Array, heights: Array, spread: Array, aim: Aim, found: list[Summit]
) -> list[Summit]:
    """The summits `found`, and those reached from the starts that are possible."""
    starts, heights = starts[heights > -np.inf], heights[heights > -np.inf]
    if len(starts) and not is_costly(surface, len(spread)):
        found = found + climb(surface, starts, heights, spread, aim)
        return sorted(found, key=lambda summit: -summit.height)
    for start, height in zip(starts, heights, strict=True):
        # A start that glides to a known peak is spared the measuring of its curvature.
        if found and found[0].is_peak:
            start, height = glide(surface, start, found[0].axes, 1)
            if any(summit.is_peak and summit.is_near(start) for summit in found):
                continue
        found = found + climb(surface, start[None], np.array([height]), spread, aim)
        found.sort(key=lambda summit: -summit.height)
    return found


def _candidates(line: RealLine, count: int) -> tuple[Array, Array, Array, Array]:
    """Possible points and their heights, the highest first; a scale; the priors' quartiles.

    The points are always the same draws from the prior, some pulled towards its middle or the
    origin, since a vague prior's own are mostly absurd. Failing those, some are pushed outwards.
    """
    density = line.density
    for size, reach in ((count, 1e-3), (64 * count, 1e3)):
        points = line.stretch.to_real(density.prior_points(size))
        if not np.abs(points).max() < 1e100:
            points = np.clip(np.nan_to_num(points, posinf=30, neginf=-30), -1e100, 1e100)
        quarter = size // 4
        quartiles = np.sort(points, axis=0)[quarter : 4 * quarter : quarter]
        middle = quartiles[1]
        pulled = middle + _falling(reach, quarter) * (points[:quarter] - middle)
        near = 32 * _falling(1e-3, quarter) ** 3 * np.tanh(points[quarter : 2 * quarter])
        np.copyto(points[: 2 * quarter], np.concatenate([pulled, near]), where=~density.discrete)
        heights = line(points)
        order = np.argsort(-heights, kind="stable")[: np.count_nonzero(heights > -np.inf)]
        if len(order):
            ordered = np.sort(points[order], axis=0)
            spread = ordered[3 * len(order) // 4] - ordered[len(order) // 4]
            spread[~(spread > 0)] = 1
            return points[order], heights[order], spread, quartiles
    raise density.impossibility()


@lru_cache(maxsize=8)
def _falling(last: float, count: int) -> Array:
    return np.geomspace(0.5, last, count)[:, None]


def _switched(line: RealLine, point: Array, weight: Node, pairs: dict[Node, Node]) -> Array:
    """A mixture has a peak for each way of naming its components, which few starts would find."""
    image = line.stretch.from_real(point[None])
    values = bind_points(line.density.model, image)  # views: writing to them changes the image
    for one, other in pairs.items():
        values[one][:], values[other][:] = values[other].copy(), values[one].copy()
    if weight in values:
        values[weight][:] = 1 - values[weight]
    elif weight.op is inv_logit and weight.args[0] in values:
        values[weight.args[0]] *= -1
    return line.stretch.to_real(image)


@dataclass(eq=False)
class _Slice:
    """A surface over the coordinates in `free`, with the others held as they are in `through`."""

    surface: Surface
    through: Array
    free: NDArray[np.intp]
    operations: int

    def _whole(self, points: Array) -> Array:
        whole = np.tile(self.through, (len(points), 1))
        whole[:, self.free] = points
        return whole

    def __call__(self, points: Array) -> Array:
        return self.surface(self._whole(points))

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        heights, gradients = self.surface.with_gradient(self._whole(points))
        return heights, gradients[:, self.free]
