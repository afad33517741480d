"""Finding where a posterior lies, so that a grid can be laid over it.

Climbs find the peaks, however narrow. Coarse scans then widen or tighten a box around them. A scan
is even in asinh((u - centre) / scale), where u is the parameter stretched over the real line, so it
follows heavy tails and densities that are infinite at a bound.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from core.engines.density import Density
from core.engines.mesh import over_mesh
from core.engines.real_line import RealLine, Stretch, spread_of
from core.errors import Refusal
from core.fit import Array

# By the number of continuous parameters: cells in a scan, and the mass that a side may leave out.
_CELLS = {1: 400, 2: 48, 3: 22, 4: 14}
_TAILS = {1: 1e-10, 2: 1e-8, 3: 1e-6, 4: 1e-5}
_MOST_SCANS = 30
_RIVAL = 15  # a point this far below the highest, in log density, is still kept in the box


@dataclass(frozen=True)
class Frame:
    """A stretch of the real line, from `low` to `high`, with its finest cells around `centre`."""

    low: float
    high: float
    centre: float
    scale: float

    def cells(self, count: int) -> tuple[Array, Array, Array]:
        """Edges, middles and widths."""
        ends = np.arcsinh((np.array([self.low, self.high]) - self.centre) / self.scale)
        steps = np.linspace(ends[0], ends[1], 2 * count + 1)
        places = self.centre + self.scale * np.sinh(steps)
        return places[::2], places[1::2], self.scale * np.cosh(steps[1::2]) * (steps[2] - steps[0])

    def beyond(self, side: int) -> float:
        """A new end, well past the low (-1) or high (1) one."""
        ends = np.arcsinh((np.array([self.low, self.high]) - self.centre) / self.scale)
        step = ends[int(side > 0)] + side * max(0.7, (ends[1] - ends[0]) / 4)
        return float(self.centre + self.scale * np.sinh(step))


@dataclass(frozen=True, eq=False)
class Extent:
    """Where one continuous parameter's posterior lies."""

    stretch: Stretch
    frame: Frame
    values: Array  # rising, on the parameter's own scale
    below: Array  # the mass below each of them
    has_pole: bool  # the density grows without limit towards a bound
    is_clipped: bool  # real mass lies closer to a bound than numbers can tell apart

    def mass_outside(self, low: float, high: float) -> float:
        return float(1 - np.diff(np.interp([low, high], self.values, self.below))[0])


def along(values: Array, axis: int, axes: int) -> Array:
    """`values`, shaped to broadcast along one axis of a grid."""
    return values.reshape([-1 if other == axis else 1 for other in range(axes)])


def margin(masses: Array, axis: int) -> Array:
    return np.asarray(masses.sum(axis=tuple(a for a in range(masses.ndim) if a != axis)))


@np.errstate(all="ignore")
def survey(density: Density) -> dict[int, Extent]:
    """An Extent for each continuous parameter, by its column."""
    line = RealLine(density)
    free = [int(column) for column in np.flatnonzero(~density.discrete)]
    limits = {column: _limits(density.low[column], density.high[column]) for column in free}
    frames, kept = _first_frames(density, line, free, limits)
    axes = [
        np.arange(low, high + 1) if discrete else np.empty(0)
        for low, high, discrete in zip(density.low, density.high, density.discrete, strict=True)
    ]
    crowded = math.prod(len(axis) or 1 for axis in axes) > 20
    count, tail = _CELLS[min(len(free) + crowded, 4)], _TAILS[len(free)]
    for _ in range(_MOST_SCANS):
        cells = {column: frame.cells(count) for column, frame in frames.items()}
        axes = [cells[column][1] if column in cells else axis for column, axis in enumerate(axes)]
        heights = over_mesh(line, axes, density.block)
        for column in free:
            heights += along(np.log(cells[column][2]), column, len(axes))
        if not heights.max() > -np.inf:
            frames = {column: _tightened(frame) for column, frame in frames.items()}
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
    return {c: _extent(density, c, frames[c], *scans[c], tail, top) for c in free}


def _limits(low: float, high: float) -> tuple[float, float]:
    """How far along the real line values can still be told apart, and squared."""

    def nearest(bound: float, width: float) -> float:
        return math.log(max(1e-12 * abs(bound) / width, 1e-100))

    if math.isfinite(low) and math.isfinite(high):
        return nearest(low, high - low), -nearest(high, high - low)
    if math.isfinite(low) or math.isfinite(high):
        return nearest(low if math.isfinite(low) else high, 1), math.log(1e100)
    return -1e60, 1e60


def _first_frames(
    density: Density, line: RealLine, free: list[int], limits: dict[int, tuple[float, float]]
) -> tuple[dict[int, Frame], dict[int, tuple[float, float]]]:
    """Boxes around everything promising, and the stretches that hold rival peaks."""
    candidates, heights = line.candidates(256)
    summits = line.summits(candidates, 6)
    best, spread = summits[0], spread_of(candidates)[free]
    level = np.all(np.abs(best.slopes) < 1e-3 * np.max(np.abs(best.axes) / spread[:, None], axis=0))
    if not density.proper and not best.is_peak and level and np.max(best.sds / spread) > 1e6:
        raise _runaway(density, free[np.argmax(best.sds / spread)])
    rivals = [summit for summit in summits if summit.height >= best.height - _RIVAL]
    sds = np.array([s.sds if s.is_peak else np.minimum(s.sds, spread) for s in rivals])
    peaks = np.array([summit.point for summit in rivals])
    promising = candidates[heights > best.height - _RIVAL][:, free]
    box = np.concatenate([peaks - 7 * sds, peaks + 7 * sds, promising])
    tall = [summit.is_peak and summit.height > best.height - _RIVAL / 2 for summit in rivals]
    frames, kept = {}, {}
    for place, column in enumerate(free):
        low, high = np.clip([box[:, place].min(), box[:, place].max()], *limits[column])
        if low == high:
            low, high = limits[column]
        scale = max(sds[0, place], 1e-3 * (high - low), 1e-13 * abs(low))
        frames[column] = Frame(low, high, np.clip(peaks[0, place], low, high), 2 * scale)
        centres, reach = peaks[tall, place], 6 * sds[tall, place]
        apart = len(centres) > 1 and np.ptp(centres) > reach.min()
        kept[column] = (min(centres - reach), max(centres + reach)) if apart else (np.inf, -np.inf)
    return frames, kept


def _tightened(frame: Frame) -> Frame:
    """Closer around the centre, for when the support is so narrow that a scan misses it."""
    low, high = frame.centre + (np.array([frame.low, frame.high]) - frame.centre) / 8
    return Frame(low, high, frame.centre, frame.scale / 8)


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
    reframed = Frame(max(low, limits[0]), min(high, limits[1]), centre, scale)
    return reframed, resolved and not open_low and not open_high


def _extent(
    density: Density,
    column: int,
    frame: Frame,
    edges: Array,
    masses: Array,
    tail: float,
    top: Array,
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
    return Extent(stretch, frame, values, below, bool(np.any(close - far > 0.3)), is_clipped)


def _runaway(density: Density, column: int) -> Refusal:
    name = density.names[column]
    if density.proper:
        return Refusal(
            f"No range was found for {name} that holds the posterior.",
            "Look for an extreme number in the priors, or give the grid its ranges.",
        )
    return Refusal(
        f"The posterior of {name} does not die away, so no grid can hold it.",
        f"Give {name} a proper prior, such as a Normal.",
    )
