"""Climbing a log density by Newton's method, from several starts at once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from core.cancel import checkpoint
from core.engines.curvature import Surface, curvature, from_gradients
from core.engines.stoppable import eigen, product
from core.fit import Array

_LENGTHS = np.array([8, 4, 2, 1.4, 1, 0.7, 0.5, 0.25, 0.1, 1e-2, 1e-3, 1e-5])  # of Newton's step
_REACHES = np.array([2, 0.5, 0.1, 1e-2])  # cautious steps, in units of the starts' spread
_MULTIPLES = np.concatenate([_LENGTHS, np.ones(len(_REACHES))])[:, None]
_LIMITS = np.concatenate([np.full(len(_LENGTHS), np.inf), _REACHES])[:, None]
_HEIGHT = attrgetter("height")
_MOST_STEPS = 200
_PATIENCE = 15  # steps allowed to the lower starts once the highest has arrived
_LONGEST_AXIS = 1e14  # in units of the starts' spread
_COSTLY = 20_000_000  # operations for one step of one climb


@dataclass(frozen=True)
class Aim:
    """When a climb is over. Lengths are in sds."""

    tolerance: float  # Newton's step is shorter than this
    basin: float = 0  # or it has come this close to the highest summit
    exactly: bool = False  # take curvature from gradients, which rounding harms less than heights


@dataclass(frozen=True, eq=False)
class Summit:
    """Where one climb ended."""

    path: Array  # a row for each step, the start first
    height: float
    axes: Array  # columns, each one sd long: the covariance is axes @ axes.T
    curvatures: Array  # along each axis before its last rescaling; 1 at a settled peak
    slopes: Array  # along each axis, per sd
    is_peak: bool

    @property
    def point(self) -> Array:
        return np.asarray(self.path[-1])

    @cached_property
    def sds(self) -> Array:
        return np.asarray(np.sqrt(np.add.reduce(self.axes * self.axes, axis=1)))

    def is_near(self, point: Array, sds: float = 1) -> bool:
        return bool((np.abs(point - self.point) <= sds * self.sds).all())

    def rivals(self, best: Summit, margin: float) -> bool:
        """Whether it is within `margin` of the best in log height or, if broader, in log mass."""
        if self.height > best.height - margin or not (self.is_peak and best.is_peak):
            return self.height > best.height - margin
        breadth = np.linalg.slogdet(self.axes)[1] - np.linalg.slogdet(best.axes)[1]
        return bool(self.height + breadth > best.height - margin)


def is_costly(surface: Surface, size: int) -> bool:
    """Whether measuring the curvature takes so long that it should be done seldom."""
    return (2 * size + len(_MULTIPLES)) * (surface.operations + size * size // 8) > _COSTLY


@dataclass(eq=False)
class _Climber:
    path: list[Array]
    height: float
    stalls: int = 0
    summit: Summit | None = None


@np.errstate(all="ignore")
def climb(
    surface: Surface,
    starts: Array,
    heights: Array,
    spread: Array,
    aim: Aim,
    axes: Array | None = None,
) -> list[Summit]:
    """Where the climb from each start ends, unless it joins another. The highest is first.

    `spread` is a rough scale for each coordinate, and `axes` a first guess at the peak's.
    """
    count, size = starts.shape
    costly, spreads = is_costly(surface, size), spread[:, None]
    measure = from_gradients if aim.exactly else curvature
    climbers = active = [_Climber([s], h) for s, h in zip(starts, heights.tolist(), strict=True)]
    frames = (np.diag(spread * 1e-2) if axes is None else axes)[None].repeat(count, axis=0)
    for step in range(_MOST_STEPS):
        checkpoint()
        for climber, frame in zip(active, frames, strict=True) if costly else ():
            point, height = glide(surface, climber.path[-1], frame, aim.tolerance)
            if height > climber.height:
                climber.path.append(point)
                climber.height = height
        here = np.array([climber.path[-1] for climber in active])
        slope, bend = measure(surface, here, frames)
        values, vectors = eigen(bend)
        turned = product(frames, vectors)
        reach = np.maximum.reduce(np.abs(turned) / spreads, axis=1, keepdims=True)
        # A curvature's size is used whatever its sign, so that a step always leads uphill.
        stretch = np.maximum(np.abs(values[:, None]), 1e-4) ** -0.5
        stretch = np.minimum(stretch, _LONGEST_AXIS / reach)
        frames, slope = turned * stretch, (slope[:, None] @ vectors) * stretch

        limits = _LIMITS / (reach * stretch)
        moves = np.minimum(np.maximum(_MULTIPLES * slope, -limits), limits)
        squares = (slope @ slope.transpose(0, 2, 1)).ravel().tolist()
        if costly and max(squares) < aim.tolerance**2:
            moves = slope
        trials = here[:, None] + moves @ frames.transpose(0, 2, 1)
        reached = surface(trials.reshape(-1, size)).reshape(len(active), -1).tolist()
        for place, (climber, bends) in enumerate(zip(active, values.tolist(), strict=True)):
            height = max(reached[place])
            gain = height - climber.height
            climber.stalls = 0 if gain > min(aim.tolerance, 0.05) ** 2 / 4 else climber.stalls + 1
            if gain > 0:
                climber.path.append(trials[place, reached[place].index(height)])
                climber.height = height
            settled = bends[0] > 0.5 and bends[-1] < 2
            arrived = settled and squares[place] < aim.tolerance**2
            late = step >= _PATIENCE and max(climbers, key=_HEIGHT).summit is not None
            if (
                arrived
                or late
                or climber.stalls >= 6
                or height == np.inf
                or step + 1 == _MOST_STEPS
            ):
                is_peak = arrived or (settled and squares[place] < 1e-2)
                measured = frames[place], values[place], slope[place, 0]
                climber.summit = Summit(np.array(climber.path), climber.height, *measured, is_peak)
        top = max(climbers, key=_HEIGHT).summit
        going = [
            place
            for place, climber in enumerate(active)
            if not (climber.summit or (top and _has_joined(climber, top, aim.basin)))
        ]
        if not going:
            break
        if len(going) < len(active):
            active, frames = [active[place] for place in going], frames[going]
    best, *others = sorted((c.summit for c in climbers if c.summit), key=_HEIGHT, reverse=True)
    # The path from the last start that reached the top stands for it, since it shows the most.
    for climber in reversed(climbers):
        if climber.summit is best:
            break
        if _has_joined(climber, best, aim.basin):
            best = replace(best, path=np.array([*climber.path, best.point]))
            others = [summit for summit in others if summit is not climber.summit]
            break
    return [best, *others]


def _has_joined(climber: _Climber, top: Summit, basin: float) -> bool:
    close = top.is_peak and top.height - climber.height < basin**2 / 2
    return close and top.is_near(climber.path[-1], basin)


def glide(surface: Surface, start: Array, axes: Array, tolerance: float) -> tuple[Array, float]:
    """A point nearer the peak and its height, by L-BFGS, which needs one gradient a step."""
    from scipy.optimize import minimize

    def depth(offset: Array) -> tuple[float, Array]:
        checkpoint()
        [height], [slope] = surface.with_gradient((start + axes @ offset)[None])
        if not np.isfinite(height + slope.sum()):
            return np.inf, np.zeros(len(start))
        return -height, -(slope @ axes)

    closeness = tolerance / (10 * len(start) ** 0.5)
    options = {"maxfun": 40 + len(start) // 2, "ftol": 0, "gtol": closeness, "maxls": 10}
    found = minimize(depth, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
    point = start + axes @ found.x
    return point, float(surface(point[None])[0])
