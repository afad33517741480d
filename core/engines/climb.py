"""Climbing a log density by Newton's method, from several starts at once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from core.cancel import checkpoint
from core.engines.curvature import Surface, curvature, from_gradients
from core.engines.glide import glide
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

    def move(self, point: Array, height: float) -> None:
        if height > self.height:
            self.path.append(point)
            self.height = height

    def has_joined(self, top: Summit, basin: float) -> bool:
        close = top.is_peak and top.height - self.height < basin**2 / 2
        return close and top.is_near(self.path[-1], basin)


class _Parabolas:
    """The one that fits at each of some points."""

    def __init__(
        self, here: Array, frames: Array, slope: Array, bend: Array, spread: Array
    ) -> None:
        self.here = here[:, None]
        self.curvatures, vectors = eigen(bend)
        turned = product(frames, vectors)
        self._reach = np.maximum.reduce(np.abs(turned) / spread[:, None], axis=1, keepdims=True)
        # A curvature's size is used whatever its sign, so that a step always leads uphill.
        stretch = np.maximum(np.abs(self.curvatures[:, None]), 1e-4) ** -0.5
        self._stretch = np.minimum(stretch, _LONGEST_AXIS / self._reach)
        self.frames, self.slopes = (
            turned * self._stretch,
            (slope[:, None] @ vectors) * self._stretch,
        )
        self.squares: list[float] = (self.slopes @ self.slopes.transpose(0, 2, 1)).ravel().tolist()
        self.settled = [row[0] > 0.5 and row[-1] < 2 for row in self.curvatures.tolist()]

    def tops(self) -> Array:
        return self.here + self.slopes @ self.frames.transpose(0, 2, 1)

    def trials(self) -> Array:
        limits = _LIMITS / (self._reach * self._stretch)
        moves = np.minimum(np.maximum(_MULTIPLES * self.slopes, -limits), limits)
        return self.here + moves @ self.frames.transpose(0, 2, 1)

    def summit(self, place: int, path: list[Array], height: float, is_peak: bool) -> Summit:
        measured = self.frames[place], self.curvatures[place], self.slopes[place, 0]
        return Summit(np.array(path), height, *measured, is_peak)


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
    costly, measure = is_costly(surface, size), from_gradients if aim.exactly else curvature
    climbers = active = [_Climber([s], h) for s, h in zip(starts, heights.tolist(), strict=True)]
    frames = (np.diag(spread * 1e-2) if axes is None else axes)[None].repeat(count, axis=0)
    for step in range(_MOST_STEPS):
        checkpoint()
        for climber, frame in zip(active, frames, strict=True) if costly else ():
            climber.move(*glide(surface, climber.path[-1], frame, aim.tolerance))
        here = np.array([climber.path[-1] for climber in active])
        fits = _Parabolas(here, frames, *measure(surface, here, frames), spread)
        trials = fits.tops() if costly and max(fits.squares) < aim.tolerance**2 else fits.trials()
        reached = surface(trials.reshape(-1, size)).reshape(len(active), -1).tolist()
        late = step >= _PATIENCE and max(climbers, key=_HEIGHT).summit is not None
        for place, climber in enumerate(active):
            height, settled, square = max(reached[place]), fits.settled[place], fits.squares[place]
            gained = height - climber.height > min(aim.tolerance, 0.05) ** 2 / 4
            climber.stalls = 0 if gained else climber.stalls + 1
            climber.move(trials[place, reached[place].index(height)], height)
            # A glide has done the work, and the last climb will measure the curvature again.
            settled = settled or (costly and not aim.exactly and fits.curvatures[place, 0] > 1e-4)
            arrived = settled and square < aim.tolerance**2
            if (
                arrived
                or late
                or climber.stalls >= 6
                or height == np.inf
                or step == _MOST_STEPS - 1
            ):
                is_peak = bool(arrived or (settled and square < 1e-2))
                climber.summit = fits.summit(place, climber.path, climber.height, is_peak)
        top = max(climbers, key=_HEIGHT).summit
        going = [
            place
            for place, climber in enumerate(active)
            if not (climber.summit or (top and climber.has_joined(top, aim.basin)))
        ]
        if not going:
            break
        frames = fits.frames if len(going) == len(active) else fits.frames[going]
        active = [active[place] for place in going]
    return _summits(climbers, aim.basin)


def _summits(climbers: list[_Climber], basin: float) -> list[Summit]:
    best, *others = sorted((c.summit for c in climbers if c.summit), key=_HEIGHT, reverse=True)
    # The path from the last start that reached the top stands for it, since it shows the most.
    last = next(c for c in reversed(climbers) if c.summit is best or c.has_joined(best, basin))
    if last.summit is not best:
        best = replace(best, path=np.array([*last.path, best.point]))
    return [best, *(summit for summit in others if summit is not last.summit)]
