"""Finding where a posterior lies, so that a grid can be laid over it.

Climbs find the peaks, however narrow. Coarse scans then widen or tighten a box around them, with
each parameter stretched over the real line.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from core.engines.climb import Aim
from core.engines.density import Density
from core.engines.frame import Frame
from core.engines.interpolation import interpolated
from core.engines.mesh import along, margin, over_mesh
from core.engines.real_line import RealLine, Stretch
from core.engines.search import Search, search
from core.errors import Refusal
from core.fit import Array

# By the number of continuous parameters: cells in a scan, and the mass that a side may leave out.
_CELLS = {1: 400, 2: 48, 3: 22, 4: 14}
_TAILS = {1: 1e-10, 2: 1e-8, 3: 1e-6, 4: 1e-5}
_MOST_SCANS = 30
_RIVAL = 15  # a point this far below the highest, in log density, is still kept in the box
_TALL = 12  # and a peak this far below it, in log mass, gets fine cells of its own


@dataclass(frozen=True, eq=False)
class Extent:
    """Where one continuous parameter's posterior lies."""

    stretch: Stretch
    frame: Frame
    values: Array  # rising, on the parameter's own scale
    below: Array  # the mass below each of them
    has_pole: bool  # the density grows without limit towards a bound
    is_clipped: bool  # real mass lies closer to a bound than numbers can tell apart
    peaks: Array  # on its own scale, a row for each: the place, the sd with all else held, the sd

    def widened(self, low: bool, high: bool) -> Extent:
        """Further out at the low end or the high one, on the parameter's own scale."""
        frame = self.frame
        first, last = self.stretch.from_real(np.array([frame.low, frame.high]))
        low, high = (low, high) if first <= last else (high, low)
        ends = frame.beyond(-1) if low else frame.low, frame.beyond(1) if high else frame.high
        return replace(self, frame=replace(frame, low=ends[0], high=ends[1]))

    def mass_outside(self, low: float, high: float) -> float:
        return float(1 - np.diff(np.interp([low, high], self.values, self.below))[0])


@np.errstate(all="ignore")
def survey(density: Density) -> dict[int, Extent]:
    """An Extent for each continuous parameter, by its column."""
    line = RealLine(density)
    free = [int(column) for column in np.flatnonzero(~density.discrete)]
    limits = {column: _limits(density.low[column], density.high[column]) for column in free}
    found = search(line, Aim(0.05, basin=0.5))
    peaks = _tall_peaks(found)
    frames, kept = _first_frames(density, found, peaks, limits)
    axes = [
        np.arange(low, high + 1) if discrete else np.empty(0)
        for low, high, discrete in zip(density.low, density.high, density.discrete, strict=True)
    ]
    crowded = math.prod(len(axis) or 1 for axis in axes) > 20
    count, tail = _CELLS[min(len(free) + crowded, 4)], _TAILS[len(free)]
    for _ in range(_MOST_SCANS):
        cells = {column: frame.cells(count) for column, frame in frames.items()}
        axes = [cells[column][1] if column in cells else axis for column, axis in enumerate(axes)]
        smooth = interpolated(density, line, axes)
        heights = over_mesh(line, axes, density.block) if smooth is None else smooth
        for column in free:
            heights += along(np.log(cells[column][2]), column, len(axes))
        if not heights.max() > -np.inf:
            frames = {column: frame.tightened() for column, frame in frames.items()}
            continue
        masses = np.exp(heights - heights.max())
        masses /= masses.sum()
        scans = {column: (cells[column][0], margin(masses, column)) for column in free}
        steps = {c: _reframed(frames[c], *scans[c], tail, limits[c], kept[c]) for c in free}
        frames = {column: frame for column, (frame, _) in steps.items()}
        if all(settled for _, settled in steps.values()):
            break
    if not heights.max() > -np.inf:
        raise Refusal("No range was found that holds the posterior.", "Give each one a range.")
    best = np.unravel_index(heights.argmax(), heights.shape)
    top = line.stretch.from_real(np.array([axis[i] for axis, i in zip(axes, best, strict=True)]))
    return {
        column: _extent(density, column, frames[column], *scans[column], tail, top, peaks[:, place])
        for place, column in enumerate(free)
    }


def _limits(low: float, high: float) -> tuple[float, float]:
    """How far along the real line values can still be told apart, and squared."""

    def nearest(bound: float, width: float) -> float:
        return math.log(max(1e-12 * abs(bound) / width, 1e-100))

    if math.isfinite(low) and math.isfinite(high):
        return nearest(low, high - low), -nearest(high, high - low)
    if math.isfinite(low) or math.isfinite(high):
        return nearest(low if math.isfinite(low) else high, 1), math.log(1e100)
    return -1e60, 1e60


def _tall_peaks(found: Search) -> Array:
    """For each distinct peak that matters and each parameter: three numbers, as in an Extent."""
    peaks = [summit for summit in found.distinct(_TALL) if summit.is_peak]
    rows = [(p.point, 1 / np.linalg.norm(np.linalg.inv(p.axes), axis=0), p.sds) for p in peaks]
    return np.reshape(rows, (len(peaks), 3, len(found.spread))).transpose(0, 2, 1)


def _first_frames(
    density: Density, found: Search, peaks: Array, limits: dict[int, tuple[float, float]]
) -> tuple[dict[int, Frame], dict[int, tuple[float, float]]]:
    """Boxes around everything promising, and the stretches that no scan may give up."""
    best, spread, free = found.summits[0], found.spread, list(limits)
    level = np.all(np.abs(best.slopes) < 1e-3 * np.max(np.abs(best.axes) / spread[:, None], axis=0))
    if not density.proper and not best.is_peak and level and np.max(best.sds / spread) > 1e6:
        raise _runaway(density, free[np.argmax(best.sds / spread)])
    rivals = [summit for summit in found.summits if summit.rivals(best, _RIVAL) or summit is best]
    sds = np.array([s.sds if s.is_peak else np.minimum(s.sds, spread) for s in rivals])
    tops = np.array([summit.point for summit in rivals])
    promising = found.candidates[found.heights > best.height - _RIVAL][:, free]
    box = np.concatenate([tops - 7 * sds, tops + 7 * sds, promising])
    frames, kept = {}, {}
    for place, column in enumerate(free):
        low, high = np.clip([box[:, place].min(), box[:, place].max()], *limits[column])
        if low == high:
            low, high = limits[column]
        centres, scales = _separate(peaks[:, place])
        apart = len(centres) > 1
        kept[column] = (
            (min(centres - 5 * scales), max(centres + 5 * scales)) if apart else (np.inf, -np.inf)
        )
        if not apart or density.discrete.any():  # other counts may have peaks in between
            centres = np.clip(tops[:1, place], low, high)
            scales = np.maximum(sds[:1, place], max(1e-3 * (high - low), 1e-13 * abs(low)))
        frames[column] = Frame(low, high, centres, 2 * scales)
    return frames, kept


def _separate(peaks: Array) -> tuple[Array, Array]:
    """The places and sds of those peaks that a narrower one's cells would not serve as well."""
    kept: list[tuple[float, float]] = []
    for centre, _, sd in peaks[np.argsort(peaks[:, 2])]:
        if all(abs(centre - other) > 4 * sd for other, _ in kept):
            kept.append((centre, sd))
    centres, sds = np.reshape(kept, (-1, 2)).T
    return centres, sds


def _held(masses: Array, tail: float) -> tuple[int, int]:
    """The first and last cells that are needed to leave out no more than `tail` on a side."""
    first = np.searchsorted(np.cumsum(masses), tail)
    return int(first), len(masses) - 1 - int(np.searchsorted(np.cumsum(masses[::-1]), tail))


def _reframed(
    frame: Frame,
    edges: Array,
    masses: Array,
    tail: float,
    limits: tuple[float, float],
    kept: tuple[float, float],
) -> tuple[Frame, bool]:
    """The frame for the next scan, and whether this one was good enough."""
    first, last = _held(masses, tail)
    first = min(first, max(int(np.searchsorted(edges, kept[0])) - 2, 1))
    last = max(last, min(int(np.searchsorted(edges, kept[1])), len(masses) - 2))
    open_low = first == 0 and frame.low > limits[0]
    open_high = last == len(masses) - 1 and frame.high < limits[1]
    low = frame.beyond(-1) if open_low else edges[first - 1] if first else frame.low
    high = (
        frame.beyond(1) if open_high else edges[last + 2] if last + 2 < len(edges) else frame.high
    )
    below = np.concatenate([[0], np.cumsum(masses)])
    lower, centre, upper = np.interp([0.16, 0.5, 0.84], below, edges)
    scale = max(upper - lower, 1e-13 * abs(centre), 1e-200)
    resolved = last - first >= len(masses) / 3 or masses.max() < 0.1
    reframed = replace(frame, low=max(low, limits[0]), high=min(high, limits[1]))
    # Long tails leave few cells for the middle, which the last frame then knew better.
    is_blurred = masses.max() > 0.25 and (open_low or open_high or last - first >= len(masses) / 3)
    if len(frame.centres) == 1 and not is_blurred:
        reframed = replace(reframed, centres=np.array([centre]), scales=np.array([scale]))
    return reframed, resolved and not open_low and not open_high


def _extent(
    density: Density,
    column: int,
    frame: Frame,
    edges: Array,
    masses: Array,
    tail: float,
    top: Array,
    peaks: Array,
) -> Extent:
    bounds = np.array([density.low[column], density.high[column]])
    stretch = Stretch(bounds[0], bounds[1])
    first, last = _held(masses, tail)
    is_clipped = False
    for end, spills in ((0, masses[0] > 1e-5), (1, masses[-1] > 1e-5)):
        if spills and not np.isfinite(stretch.from_real(np.array([-np.inf, np.inf])[end])):
            raise _runaway(density, column)
        is_clipped |= bool(spills)
    # A cell that was empty at its middle may have a wall inside it, and mass beyond.
    first -= bool(first and masses[first - 1] == 0)
    last += bool(last + 1 < len(masses) and masses[last + 1] == 0)
    # The frame keeps a spare cell on each side, and more where a rival peak lies.
    spare_low, spare_high = edges[max(first - 1, 0)], edges[min(last + 2, len(masses))]
    frame = replace(
        frame,
        low=edges[first] if frame.low >= spare_low else frame.low,
        high=edges[last + 1] if frame.high <= spare_high else frame.high,
    )
    values, below = stretch.from_real(edges), np.concatenate([[0], np.cumsum(masses)])
    if values[0] > values[-1]:
        values, below = values[::-1], 1 - below[::-1]
    probes = np.tile(top, (4, 1))
    middle = np.interp(0.5, below, values)
    probes[:, column] = (bounds[:, None] + np.outer(middle - bounds, [1e-9, 1e-6])).ravel()
    close, far = density(probes).reshape(2, 2).T
    has_pole = bool(np.any(close - far > 0.3))
    places, slopes, _ = stretch.apply(peaks[:, :1])
    peaks = np.hstack([places, np.abs(slopes) * peaks[:, 1:]])
    return Extent(stretch, frame, values, below, has_pole, is_clipped, peaks)


def _runaway(density: Density, column: int) -> Refusal:
    name = density.names[column]
    if density.proper:
        return Refusal(
            f"No range was found for {name} that holds the posterior.",
            "Look for an extreme number in the priors, give the grid its ranges, or use NUTS.",
        )
    return Refusal(
        f"The posterior of {name} does not die away, so no grid can hold it.",
        f"Give {name} a proper prior, such as a Normal.",
    )
