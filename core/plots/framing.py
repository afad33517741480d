"""What range each axis of a panel shows."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from core.plots import figure as marks
from core.plots.figure import Axis, Mark, Panel, Range

Frame = tuple[Range, Range]
_MARGIN = 0.045
_HEADROOM = 0.15
_LEAST_FILL = 0.6
_LARGEST = 1e300
_REACH_THE_SIDES = (marks.Line, marks.Steps, marks.Band, marks.HeatMap, marks.Shade, marks.Rug)


@np.errstate(all="ignore")
def frame(panel: Panel, previous: Frame | None = None) -> Frame:
    """Ranges that hold the panel's marks.

    Given the ranges that it had a moment ago, they stay while they will do and then leap ahead,
    so that the axes of a live plot move in occasional steps.
    """
    framed = [mark for mark in panel.marks if mark.framed]
    reaches = [_reach(mark) for mark in framed]
    ranges = []
    for side, axis in enumerate((panel.x, panel.y)):
        if axis.range is not None and all(map(math.isfinite, axis.range)):
            ranges.append(opened(axis.range, axis.log))
            continue
        flush = _REACH_THE_SIDES if side == 0 else (marks.HeatMap,)
        extents = [
            (extent, isinstance(mark, flush))
            for mark, reach in zip(framed, reaches, strict=True)
            for values in reach[side]
            if (extent := _extent(values, axis.log))
        ]
        wanted = _padded(extents, axis)
        ranges.append(_stepped(wanted, previous[side]) if previous and not axis.log else wanted)
    return ranges[0], ranges[1]


def opened(span: Range, log: bool = False) -> Range:
    """The range, widened if its ends are too close for doubles to draw anything between them."""
    low, high = (min(max(float(end), 1 / _LARGEST if log else -_LARGEST), _LARGEST) for end in span)
    size = max(abs(low), abs(high))
    if abs(high - low) > max(size * 1e-14, 1 / _LARGEST):
        return low, high
    if log:
        return low / 2, low * 2
    half = size * 0.05 if size > 1 / _LARGEST else 0.5
    return low - half, high + half


def _reach(mark: Mark) -> tuple[list[ArrayLike], list[ArrayLike]]:
    match mark:
        case marks.Line():
            return [mark.x], [mark.y, 0.0] if mark.fill else [mark.y]
        case marks.Points():
            return [mark.x], [mark.y]
        case marks.Stems():
            return [mark.x], [mark.y, 0.0]
        case marks.Steps():
            return [mark.edges], [mark.heights, 0.0] if mark.fill else [mark.heights]
        case marks.Band():
            return [mark.x], [mark.low, mark.high]
        case marks.Bars():
            centres, half = np.asarray(mark.x, float), np.asarray(mark.width, float) / 2
            across: list[ArrayLike] = [centres - half, centres + half]
            along: list[ArrayLike] = [mark.base, np.add(mark.base, mark.heights)]
            return (along, across) if mark.horizontal else (across, along)
        case marks.Rug():
            return [mark.x], []
        case marks.Segments():
            return [mark.x0, mark.x1], [mark.y0, mark.y1]
        case marks.Rule():
            return ([mark.at], []) if mark.axis == "x" else ([], [mark.at])
        case marks.Shade():
            return ([mark.low, mark.high], []) if mark.axis == "x" else ([], [mark.low, mark.high])
        case marks.Text(relative=False):
            return [mark.x], [mark.y]
        case marks.Shape():
            sides = np.array([-0.5, 0.5])
            return [mark.x + sides * mark.width], [mark.y + sides * mark.height]
        case marks.HeatMap() if np.size(mark.z):
            return [cell_edges(mark.x)], [cell_edges(mark.y)]
    return [], []


def cell_edges(centres: ArrayLike) -> Range:
    """The outer edges of evenly spaced cells."""
    values = np.asarray(centres, float)
    half = (values[-1] - values[0]) / (len(values) - 1) / 2 if len(values) > 1 else 0.5
    return float(values[0] - half), float(values[-1] + half)


def _extent(values: ArrayLike, log: bool) -> Range | None:
    array = np.asarray(values, float)
    if log:
        array = np.log10(array[array > 0])
    if not array.size:
        return None
    low, high = float(array.min()), float(array.max())
    if math.isfinite(low) and math.isfinite(high):
        return min(max(low, -_LARGEST), _LARGEST), min(max(high, -_LARGEST), _LARGEST)
    return _extent(array[np.isfinite(array)], False)


def _padded(extents: list[tuple[Range, bool]], axis: Axis) -> Range:
    if not extents:
        return (1.0, 10.0) if axis.log else (0.0, 1.0)
    least, most = min(low for (low, _), _ in extents), max(high for (_, high), _ in extents)
    grounded = axis.from_zero and not axis.log
    if grounded:
        least, most = min(least, 0.0), max(most, 0.0)
    margin = (most - least) * _MARGIN
    low = min(start if flush else start - margin for (start, _), flush in extents)
    high = max(end if flush else end + margin for (_, end), flush in extents)
    if axis.ticks and not axis.log and all(at == round(at) for at, _ in axis.ticks):
        low, high = min(low, least - 0.5), max(high, most + 0.5)
    if grounded:
        low, high = (0.0, high or 1.0) if least == 0 else (low, max(high, 0.0))
    if axis.log:
        return opened((10 ** max(low, -300), 10 ** min(high, 300)), log=True)
    return opened((low - 1, high + 1) if axis.integer and low == high else (low, high))


def _stepped(wanted: Range, previous: Range) -> Range:
    (low, high), (old_low, old_high) = wanted, previous
    room = (high - low) * _HEADROOM
    start = old_low if old_low <= low else low - room
    end = old_high if high <= old_high else high + room
    return (start, end) if high - low >= _LEAST_FILL * (end - start) else wanted
