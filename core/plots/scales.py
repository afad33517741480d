"""From data to the page, and where an axis has its ticks."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.plots.figure import Axis, Range

Tick = tuple[float, str]
_FAR_OFF_PAGE = 30_000.0  # painters slow down or overflow on anything further out
_LONGEST_LABEL = 11
_MINUS = "−"


@dataclass(frozen=True)
class Scale:
    """Maps `low` to `start` and `high` to `end`, in doubles, so that large offsets lose nothing."""

    low: float
    high: float
    start: float = 0.0
    end: float = 1.0
    log: bool = False

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    def to_page(self, values: ArrayLike) -> NDArray[np.float64]:
        """A value that is not finite becomes NaN."""
        with np.errstate(all="ignore"):
            flat = np.log10(np.asarray(values, float)) if self.log else np.asarray(values, float)
            low, high = self._flat(self.low), self._flat(self.high)
            page = (flat - low) / (high - low) * (self.end - self.start) + self.start
            return np.minimum(np.maximum(page, -_FAR_OFF_PAGE), _FAR_OFF_PAGE) + 0 * flat

    def place(self, value: float) -> float:
        """Like `to_page` for one value, but an infinite one lands far off the page."""
        low, high = self._flat(self.low), self._flat(self.high)
        page = (self._flat(value) - low) / (high - low) * (self.end - self.start) + self.start
        return min(max(page, -_FAR_OFF_PAGE), _FAR_OFF_PAGE)

    def to_data(self, page: float) -> float:
        low, high = self._flat(self.low), self._flat(self.high)
        flat = low + (page - self.start) / (self.end - self.start) * (high - low)
        return 10 ** min(max(flat, -300), 300) if self.log else flat

    def _flat(self, value: float) -> float:
        if not self.log:
            return float(value)
        return math.log10(value) if value > 0 else -math.inf


def ticks_for(
    axis: Axis, span: Range, length: float, room: Callable[[str], float]
) -> tuple[list[Tick], str]:
    """Ticks that fit in `length` when each label takes `room`, and the axis's label.

    Labels always differ. If they would be very long, their common part moves to the axis's label.
    """
    low, high = sorted(span)
    if axis.ticks is not None:
        return [(at, text) for at, text in axis.ticks if low <= at <= high], axis.label
    if axis.log and high / low >= 10:
        return _decades(low, high, length, room), axis.label
    most = max(2.0, min(length / room("0"), 10.0))
    step = _round_step((high - low) / most, axis.integer)
    ticks, offset = _evenly(low, high, step)
    while len(ticks) > 2 and max(room(text) for _, text in ticks) > length * step / (high - low):
        step = _round_step(step * 1.01, axis.integer)
        ticks, offset = _evenly(low, high, step)
    while len(ticks) < 2 and (finer := _round_step(step * 0.39, axis.integer)) < step:
        step = finer
        ticks, offset = _evenly(low, high, step)
    if offset:
        return ticks, f"{axis.label} {_MINUS if offset > 0 else '+'} {abs(offset):.16g}".strip()
    return ticks, axis.label


def _round_step(least: float, integer: bool) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.9999)
    return max(step, 1.0) if integer else step


def _evenly(low: float, high: float, step: float) -> tuple[list[Tick], float]:
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    places = [count * step for count in range(first, last + 1)]
    labels, offset = _labels(places, step), 0.0
    if any(len(text) > _LONGEST_LABEL for text in labels):
        coarse = 10.0 ** math.ceil(math.log10(high - low) + 1)
        offset = round(places[0] / coarse) * coarse
        labels = _labels([round((place - offset) / step) * step for place in places], step)
    return list(zip(places, labels, strict=True)), offset


def _labels(places: list[float], step: float) -> list[str]:
    finest = math.floor(math.log10(step) + 1e-9)
    largest = max([step, *map(abs, places)])
    coarsest = math.floor(math.log10(largest) + 1e-9)
    if finest >= 6 or coarsest <= -5:
        texts = [_scientific(place, coarsest - finest) for place in places]
    else:
        grouping = "," if largest >= 10_000 and finest >= 0 else ""
        texts = [f"{place:{grouping}.{max(0, -finest)}f}" for place in places]
    return [text.replace("-", _MINUS) for text in texts]


def _scientific(value: float, decimals: int) -> str:
    mantissa, exponent = f"{value:.{decimals}e}".split("e")
    return f"{float(mantissa):.16g}e{int(exponent)}" if value else "0"


def _decades(low: float, high: float, length: float, room: Callable[[str], float]) -> list[Tick]:
    powers = range(math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9) + 1)
    ticks = [(10.0**power, _labels([10.0**power], 10.0**power)[0]) for power in powers]
    widest = max(room(text) for _, text in ticks)
    return ticks[:: math.ceil(widest * (math.log10(high) - math.log10(low)) / length)]
