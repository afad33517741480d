"""The points that a grid has along each parameter."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from core.engines.survey import Extent
from core.errors import InputError
from core.fit import Array, Quantity
from core.settings import GridRange, Settings
from core.wording import decimal_places, listed

_POINTS = {1: 2_000, 2: 300, 3: 64, 4: 30}  # along each axis, by the number of continuous ones
_USUAL_SIZE = 2_000_000  # beside counts, continuous parameters get fewer points to stay under this
FEWEST_POINTS = 24


@dataclass(frozen=True, eq=False)
class GridAxis:
    points: Array
    edges: Array | None  # of each point's cell; None for a count
    widths: Array  # each point's weight in an integral
    found: bool = False  # if not, the points are weighed alike, as in a textbook
    even: bool = True


def check_ranges(quantities: list[Quantity], settings: Settings) -> None:
    names = [quantity.name for quantity in quantities]
    for name, given in settings.grid.items():
        if name not in names:
            raise InputError(
                f"The grid has a range for {name}, which is not a parameter.",
                f"Give ranges only for {listed(names, 3)}.",
            )
        if not -math.inf < given.low < given.high < math.inf or given.points < 2:
            raise InputError(
                f"The grid for {name} needs a low end under its high end, and at least 2 points.",
                f"Write it like {name}=0:1:100.",
            )
    if settings.grid_points is not None and settings.grid_points < 2:
        raise InputError("A grid needs at least 2 points.", "Ask for more, such as 100.")


def planned_shape(quantities: list[Quantity], settings: Settings) -> list[int]:
    """The number of points along each parameter. Every count must have both bounds."""
    fixed = {name: given.points for name, given in settings.grid.items()}
    fixed |= {q.name: math.floor(q.high) - math.ceil(q.low) + 1 for q in quantities if q.discrete}
    left = sum(quantity.name not in fixed for quantity in quantities)
    points = settings.grid_points
    if points is None and left:
        size = math.prod(fixed.get(quantity.name, 1) for quantity in quantities)
        affordable = int((_USUAL_SIZE / max(size, 1)) ** (1 / left))
        points = max(min(_POINTS[min(left, 4)], affordable), FEWEST_POINTS)
    return [fixed.get(quantity.name, points or 0) for quantity in quantities]


def count_axis(quantity: Quantity) -> GridAxis:
    points = np.arange(math.ceil(quantity.low), math.floor(quantity.high) + 1, dtype=float)
    return GridAxis(points, None, np.ones_like(points))


def textbook_axis(quantity: Quantity, given: GridRange) -> GridAxis:
    """Evenly spaced points, both ends included."""
    points = _as_typed(given)
    half = (given.high - given.low) / (given.points - 1) / 2
    edges = np.append(points - half, given.high + half)
    if not np.all(np.diff(edges) > 0):
        raise InputError(
            f"The grid's points for {quantity.name} are too close to tell apart.",
            "Widen its range, or use fewer points.",
        )
    edges[0], edges[-1] = given.low, given.high
    widths = np.diff(np.clip(edges, quantity.low, quantity.high))
    return GridAxis(points, edges, widths)


def _as_typed(given: GridRange) -> Array:
    """Each point with one rounding, so that it equals a typed 0.6 and is not a hair above it."""
    low, high = Fraction(str(given.low)), Fraction(str(given.high))
    step = (high - low) / (given.points - 1)
    unit = math.lcm(low.denominator, step.denominator)
    if unit > 2**52 / max(abs(given.low), abs(given.high), 1):
        return np.linspace(given.low, given.high, given.points)
    return (int(low * unit) + int(step * unit) * np.arange(given.points, dtype=float)) / unit


def even_range(quantity: Quantity, extent: Extent) -> tuple[float, float]:
    """Round numbers that hold the posterior, reaching out to any bound that is near."""
    low, high = np.sort(extent.stretch.from_real(np.array([extent.frame.low, extent.frame.high])))
    return rounded_range(quantity, float(low), float(high))


def rounded_range(quantity: Quantity, low: float, high: float) -> tuple[float, float]:
    width = max(high - low, 1e-12 * abs(low), 1e-300)
    digits = decimal_places(width / 2, 2)
    unit = 10.0**-digits
    return (
        quantity.low
        if low - quantity.low < width / 4
        else round(math.floor(low / unit) * unit, digits),
        quantity.high
        if quantity.high - high < width / 4
        else round(math.ceil(high / unit) * unit, digits),
    )


def found_axis(quantity: Quantity, extent: Extent, count: int, with_ends: bool) -> GridAxis:
    """Even cells, unless the mass would crowd into a few of them."""
    low, high = even_range(quantity, extent)
    shares = np.diff(np.interp(np.linspace(low, high, 201), extent.values, extent.below))
    crowding = shares.max() * len(shares)  # about 5 for a Normal
    peaks_crowd = (
        len(extent.frame.centres) > 1 and high - low > count * extent.peaks[:, 2].min() / 4
    )
    if extent.has_pole or peaks_crowd or crowding > min(max(count / 4, 8), 30):
        edges, middles, widths = extent.frame.cells(count)
        with np.errstate(all="ignore"):
            points, slopes, _ = extent.stretch.apply(middles)
            edges = extent.stretch.from_real(edges)
        rising = slice(None, None, 1 if edges[0] < edges[-1] else -1)
        if np.all(np.diff(edges[rising]) > 0):
            widths = np.abs(slopes * widths)
            return GridAxis(points[rising], edges[rising], widths[rising], found=True, even=False)
    if with_ends:
        return textbook_axis(quantity, GridRange(low, high, count))
    edges = np.linspace(low, high, count + 1)
    return GridAxis((edges[1:] + edges[:-1]) / 2, edges, np.diff(edges), found=True)
