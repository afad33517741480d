"""Estimates as marks."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from core.analysis.estimate import Estimate
from core.cancel import checkpoint
from core.diagnostics.intervals import Interval
from core.fit import Array
from core.plots.figure import Axis, Bars, Colour, Dash, Line, Mark, Panel, Points, Rule, Segments

Ticks = Sequence[tuple[float, str]]
_MOST_LABELS = 300
ROW_PIXELS = 18


def spacing(places: Array) -> float:
    return float(np.diff(places).min()) if len(places) > 1 else 1.0


def shape(
    estimate: Estimate,
    colour: Colour = "posterior",
    label: str = "",
    *,
    fill: float = 0.15,
    dash: Dash = "solid",
    place: tuple[int, int] = (0, 1),
) -> Mark:
    """A density or, for few values, bars. `place` is which of how many bars stand side by side."""
    x, y = estimate.curve
    if not estimate.is_stems:
        width = 2.0 if dash == "solid" else 1.5
        return Line(x, y, width, dash, fill, colour=colour, label=label)
    return bars(x, y, colour, label, place, 0.85 if dash == "solid" else 0.45)


def bars(
    x: Array, y: Array, colour: Colour, label: str, place: tuple[int, int], alpha: float
) -> Bars:
    width = 0.8 * spacing(x) / place[1]
    shift = (place[0] - (place[1] - 1) / 2) * width
    return Bars(x + shift, y, width, colour=colour, label=label, alpha=alpha)


def frame(estimates: Sequence[Estimate]) -> Interval:
    """Room for them all, and the whole of a bounded range if they fill much of it."""
    spans = np.array([estimate.span for estimate in estimates])
    start, stop = float(spans[:, 0].min()), float(spans[:, 1].max())
    low, high = min(e.low for e in estimates), max(e.high for e in estimates)
    if stop - start > 0.35 * (high - low) or (estimates[0].is_stems and high - low <= 12):
        start, stop = min(low, start), max(high, stop)
    margin = max((0.7 * spacing(e.masses[0]) for e in estimates if e.is_stems), default=0.0)
    return start - margin, stop + margin


def x_axis(name: str, estimates: Sequence[Estimate], ticks: Ticks = ()) -> Axis:
    is_count = all(e.is_stems and not np.any(e.masses[0] % 1) for e in estimates)
    return Axis(name, frame(estimates), ticks or None, integer=is_count)


def y_axis(estimate: Estimate) -> Axis:
    return Axis("Probability" if estimate.is_stems else "Density", from_zero=True)


def forest(
    labels: Sequence[str],
    series: Sequence[tuple[str, Colour, Sequence[Estimate | None]]],
    prob: float,
    x_label: str,
) -> Panel:
    """A row for each label, and in it the mean and interval from each series that has one."""
    marks: list[Mark] = []
    gap = min(0.2, 0.7 / len(series))
    extent = [math.inf, -math.inf]
    for at, (name, colour, estimates) in enumerate(series):
        rows = []
        for row, estimate in enumerate(estimates):
            checkpoint()
            if estimate is not None:
                height = row + gap * (at - (len(series) - 1) / 2)
                rows.append((height, estimate.mean, *estimate.interval(prob)))
        y, mean, low, high = np.reshape(rows, (-1, 4)).T
        marks += [
            Segments(low, y, high, y, 2.0, colour=colour),
            Points(mean, y, 7, colour=colour, label=name),
        ]
        extent = [low.min(initial=extent[0]), high.max(initial=extent[1])]
    if extent[0] < 0 < extent[1]:
        marks.insert(0, Rule("x", 0))
    ticks = list(enumerate(labels))[:: -(-len(labels) // _MOST_LABELS)]
    return Panel(
        marks,
        x=Axis(x_label),
        y=Axis(range=(len(labels) - 0.4, -0.6), ticks=ticks),
        tooltip="Each dot is a mean, and each line the interval around it.",
    )


def forest_height(labels: int, series: int = 1) -> float:
    return 60 + min(labels, _MOST_LABELS) * max(ROW_PIXELS, 9 * series)
