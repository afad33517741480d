"""One quantity's distribution, known without draws: a closed form, or masses on points."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from core.fit import Array, Record

MAD_TO_SD = 1.4826  # as in R, so that a Normal's mad is its sd
ROUNDING = 1e-9  # slack when a sum of masses is compared with a probability


class Marginal(ABC):
    """`density`, `cdf` and `quantile` take a number or an array, and return an array."""

    @property
    @abstractmethod
    def mean(self) -> float: ...

    @property
    @abstractmethod
    def sd(self) -> float: ...

    @property
    @abstractmethod
    def label(self) -> str:
        """For a legend, such as `Beta(7, 4)`."""

    @abstractmethod
    def density(self, x: ArrayLike) -> Array:
        """Zero outside the support. For a discrete quantity, the mass at `x`."""

    @abstractmethod
    def cdf(self, x: ArrayLike) -> Array: ...

    @abstractmethod
    def quantile(self, probability: ArrayLike) -> Array: ...

    def sf(self, x: ArrayLike) -> Array:
        """The mass above `x`. A closed form keeps its digits far out in that tail."""
        return np.asarray(1 - self.cdf(x))

    @property
    def discrete(self) -> bool:
        return False

    @property
    def median(self) -> float:
        return float(self.quantile(0.5))

    @property
    def mad(self) -> float:
        """The median distance from the median, scaled to match a Normal's sd."""
        low, middle, high = self.quantile([0.25, 0.5, 0.75])
        distance = _minimise(
            lambda d: np.abs(self.cdf(middle + d) - self.cdf(middle - d) - 0.5),
            *sorted([middle - low, high - middle]),
        )
        return MAD_TO_SD * distance

    def interval(self, prob: float) -> tuple[float, float]:
        """The interval that leaves equal mass out on each side."""
        low, high = self.quantile([(1 - prob) / 2, (1 + prob) / 2])
        return float(low), float(high)

    def bulk(self, tail: float, reach: float) -> tuple[float, float]:
        """The range to draw: all but each `tail`, and at most `reach` 95% intervals further out."""
        low, near, far, high = self.quantile([tail, 0.025, 0.975, 1 - tail])
        room = reach * (far - near) or math.inf
        return float(max(low, near - room)), float(min(high, far + room))

    def hpdi(self, prob: float) -> tuple[float, float]:
        """The shortest single interval that holds `prob`."""

        def ends(below: ArrayLike) -> tuple[Array, Array]:
            return self.quantile(below), self.quantile(np.minimum(np.add(below, prob), 1.0))

        low, high = ends(_minimise(lambda below: -np.subtract(*ends(below)), 0.0, 1 - prob))
        return float(low), float(high)

    def to_record(self) -> Record:
        this: Any = self
        return {"kind": type(self).__name__} | {f.name: getattr(self, f.name) for f in fields(this)}

    @staticmethod
    def from_record(record: Record) -> Marginal:
        """Raises KeyError, TypeError or ValueError if the record is damaged."""
        kinds: dict[str, Any] = {kind.__name__: kind for kind in Marginal.__subclasses__()}
        arguments = {name: value for name, value in record.items() if name != "kind"}
        marginal: Marginal = kinds[record["kind"]](**arguments)
        return marginal


def _minimise(function: Callable[[Array], Array], low: float, high: float) -> float:
    """Zoom in on the lowest of a row of points. It finds a minimum at either end exactly."""
    for _ in range(6):
        points = np.linspace(low, high, 41)
        best = int(np.argmin(function(points)))
        low, high = points[max(best - 1, 0)], points[min(best + 1, 40)]
    return float(points[best])


def _require_positive(*arguments: float) -> None:
    if not all(0 < argument < math.inf for argument in arguments):
        raise ValueError("a shape, rate or scale must be positive")


@dataclass(frozen=True)
class Normal(Marginal):
    location: float
    scale: float

    def __post_init__(self) -> None:
        _require_positive(self.scale, 1 + abs(self.location))

    @property
    def mean(self) -> float:
        return self.location

    @property
    def sd(self) -> float:
        return self.scale

    @property
    def label(self) -> str:
        digits = 4 + math.floor(math.log10(min(max(abs(self.location) / self.scale, 1), 1e13)))
        location = self.location if abs(self.location) > 1e-6 * self.scale else 0  # not -2e-16
        return f"Normal({location:.{digits}g}, {self.scale:.4g})"

    def density(self, x: ArrayLike) -> Array:
        z = (np.asarray(x, float) - self.location) / self.scale
        return np.asarray(np.exp(-0.5 * z * z) / (self.scale * math.sqrt(2 * math.pi)))

    def cdf(self, x: ArrayLike) -> Array:
        return np.asarray(special.ndtr((np.asarray(x, float) - self.location) / self.scale))

    def sf(self, x: ArrayLike) -> Array:
        return np.asarray(special.ndtr((self.location - np.asarray(x, float)) / self.scale))

    def quantile(self, probability: ArrayLike) -> Array:
        return np.asarray(self.location + self.scale * special.ndtri(probability))

    @property
    def mad(self) -> float:
        return MAD_TO_SD * self.scale * float(special.ndtri(0.75))

    def hpdi(self, prob: float) -> tuple[float, float]:
        return self.interval(prob)


@dataclass(frozen=True)
class Beta(Marginal):
    a: float
    b: float

    def __post_init__(self) -> None:
        _require_positive(self.a, self.b)

    @property
    def mean(self) -> float:
        return self.a / (self.a + self.b)

    @property
    def sd(self) -> float:
        total = self.a + self.b
        return math.sqrt(self.a * self.b / (total + 1)) / total

    @property
    def label(self) -> str:
        return f"Beta({self.a:.10g}, {self.b:.10g})"

    def density(self, x: ArrayLike) -> Array:
        inside = np.clip(np.asarray(x, float), 0, 1)
        kernel = special.xlogy(self.a - 1, inside) + special.xlog1py(self.b - 1, -inside)
        return np.where(inside == x, np.exp(kernel - special.betaln(self.a, self.b)), 0.0)

    def cdf(self, x: ArrayLike) -> Array:
        return np.asarray(special.betainc(self.a, self.b, np.clip(np.asarray(x, float), 0, 1)))

    def sf(self, x: ArrayLike) -> Array:
        return np.asarray(special.betaincc(self.a, self.b, np.clip(np.asarray(x, float), 0, 1)))

    def quantile(self, probability: ArrayLike) -> Array:
        return np.asarray(special.betaincinv(self.a, self.b, probability))


@dataclass(frozen=True)
class Gamma(Marginal):
    shape: float
    rate: float

    def __post_init__(self) -> None:
        _require_positive(self.shape, self.rate)

    @property
    def mean(self) -> float:
        return self.shape / self.rate

    @property
    def sd(self) -> float:
        return math.sqrt(self.shape) / self.rate

    @property
    def label(self) -> str:
        return f"Gamma({self.shape:.10g}, {self.rate:.10g})"

    def density(self, x: ArrayLike) -> Array:
        scaled = np.maximum(np.asarray(x, float), 0) * self.rate
        kernel = special.xlogy(self.shape - 1, scaled) - scaled - special.gammaln(self.shape)
        return np.where(np.asarray(x) >= 0, self.rate * np.exp(kernel), 0.0)

    def cdf(self, x: ArrayLike) -> Array:
        scaled = np.maximum(np.asarray(x, float), 0) * self.rate
        return np.asarray(special.gammainc(self.shape, scaled))

    def sf(self, x: ArrayLike) -> Array:
        scaled = np.maximum(np.asarray(x, float), 0) * self.rate
        return np.asarray(special.gammaincc(self.shape, scaled))

    def quantile(self, probability: ArrayLike) -> Array:
        return np.asarray(special.gammaincinv(self.shape, probability) / self.rate)


@dataclass(frozen=True, eq=False)
class Masses(Marginal):
    """Masses that sum to 1, on rising points.

    A continuous quantity has `edges`, one more than it has points: each mass stands for the cell
    between two edges. A discrete one has none. Where the points are only bins of finer
    masses, `moments` keeps the mean and sd of those.
    """

    points: Array
    masses: Array
    edges: Array | None = None
    moments: Array | None = None

    def __post_init__(self) -> None:
        size = len(self.points)
        cells = size if self.edges is None else len(self.edges) - 1
        if size == 0 or np.shape(self.points) != np.shape(self.masses) or cells != size:
            raise ValueError("points, masses and edges do not match")

    @property
    def discrete(self) -> bool:
        return self.edges is None

    @cached_property
    def mean(self) -> float:
        if self.moments is not None:
            return float(self.moments[0])
        origin = self.points[np.argmax(self.masses)]  # keeps the digits of a large offset
        return float(origin + self.masses @ (self.points - origin))

    @cached_property
    def sd(self) -> float:
        if self.moments is not None:
            return float(self.moments[1])
        return math.sqrt(self.masses @ (self.points - self.mean) ** 2)

    @property
    def label(self) -> str:
        return f"Grid of {len(self.points):,} points"

    @cached_property
    def heights(self) -> Array:
        """The density at each point or, for a discrete quantity, the mass."""
        if self.edges is None:
            return self.masses
        widths = np.diff(self.edges)
        for end, inner in ((0, 1), (-1, -2)):
            if self.points[end] == self.edges[end]:  # a textbook weighs an end point in full
                widths[end] = 2 * abs(self.edges[inner] - self.edges[end])
        return self.masses / widths

    @cached_property
    def _below(self) -> Array:
        """The mass below each point's cell, and then 1."""
        running = np.cumsum(self.masses)
        return np.concatenate([[0.0], running / running[-1]])

    def density(self, x: ArrayLike) -> Array:
        x = np.asarray(x, float)
        if self.edges is None:
            index = np.minimum(np.searchsorted(self.points, x), len(self.points) - 1)
            return np.where(self.points[index] == x, self.masses[index], 0.0)
        inside = (x >= self.edges[0]) & (x <= self.edges[-1])
        return np.where(inside, np.interp(x, self.points, self.heights), 0.0)

    def cdf(self, x: ArrayLike) -> Array:
        x = np.asarray(x, float)
        if self.edges is None:
            return np.asarray(self._below[np.searchsorted(self.points, x, side="right")])
        return np.asarray(np.interp(x, self.edges, self._below))

    def quantile(self, probability: ArrayLike) -> Array:
        wanted = np.asarray(probability, float)
        slack = ROUNDING if self.edges is None else 0.0
        cell = np.searchsorted(self._below, np.clip(wanted - slack, 1e-300, 1)) - 1
        if self.edges is None:
            return np.asarray(self.points[cell])
        share = (wanted - self._below[cell]) / (self._below[cell + 1] - self._below[cell])
        return np.asarray(self.edges[cell] + share * (self.edges[cell + 1] - self.edges[cell]))

    @property
    def mad(self) -> float:
        if self.edges is not None:
            return super().mad
        distance = np.abs(self.points - self.median)
        order = np.argsort(distance)
        return MAD_TO_SD * Masses(distance[order], self.masses[order]).median

    def hpdi(self, prob: float) -> tuple[float, float]:
        if self.edges is not None:
            return super().hpdi(prob)
        return shortest(self.points, self.masses, prob)


def shortest(ordered: Array, mass: Array, wanted: float) -> tuple[float, float]:
    """The shortest run of sorted values whose masses add up to `wanted`."""
    through = np.cumsum(mass)
    before = through - mass
    stops = np.searchsorted(through, before + min(wanted, through[-1]) - ROUNDING)
    starts = np.flatnonzero(stops < len(ordered))
    stops = np.maximum(stops[starts], starts)
    with np.errstate(invalid="ignore"):
        widths = ordered[stops] - ordered[starts]
    # Among equally short runs, as counts and grids give, the fullest is the densest.
    tied = np.flatnonzero(~(widths > widths.min() * (1 + ROUNDING)))
    ends = np.searchsorted(ordered, ordered[stops[tied]], side="right") - 1
    best = tied[np.argmax(through[ends] - before[starts[tied]])]
    return float(ordered[starts[best]]), float(ordered[stops[best]])
