"""Estimates as marks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.analysis.estimate import Estimate
from core.cancel import checkpoint
from core.diagnostics.intervals import Interval
from core.fit import Array
from core.plots.figure import (
    Axis,
    Bars,
    Colour,
    Dash,
    Figure,
    Line,
    Mark,
    Panel,
    Points,
    Rule,
    Segments,
)

Ticks = Sequence[tuple[float, str]]
Series = tuple[str, Colour, Sequence[Estimate | None]]
_PANEL_ROWS = 15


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
    labels: Sequence[str], series: Sequence[Series], prob: float, x_label: str
) -> list[Panel]:
    """A row for each label, and in it the mean and interval from each series that has one."""
    figures = np.full((len(series), 3, len(labels)), np.nan)
    for at, (_, _, estimates) in enumerate(series):
        for row, estimate in enumerate(estimates):
            checkpoint()
            if estimate is not None:
                figures[at, :, row] = estimate.mean, *estimate.interval(prob)
    start, stop = np.nanmin(figures), np.nanmax(figures)
    x = Axis(x_label, (start - 0.05 * (stop - start), stop + 0.05 * (stop - start)))
    gap = min(0.2, 0.7 / len(series))
    panels = []
    for rows, y in label_axes(labels):
        marks: list[Mark] = [Rule("x", 0)] if start < 0 < stop else []
        for at, (name, colour, _) in enumerate(series):
            mean, low, high = figures[at][:, rows]
            heights = np.arange(len(mean)) + gap * (at - (len(series) - 1) / 2)
            marks.append(Segments(low, heights, high, heights, 2.0, colour=colour))
            marks.append(Points(mean, heights, 7, colour=colour, label=name))
        tooltip = "Each dot is a mean, and each line the interval around it."
        panels.append(Panel(marks, x=x, y=y, tooltip=tooltip))
    return panels


def label_axes(labels: Sequence[str]) -> list[tuple[slice, Axis]]:
    """A long list is cut into panels, so that each keeps its own axis in sight."""
    panels = -(-len(labels) // _PANEL_ROWS)
    step = -(-len(labels) // panels)
    return [
        (rows, Axis(range=(step - 0.4, -0.6), ticks=list(enumerate(labels[rows]))))
        for start in range(0, len(labels), step)
        for rows in [slice(start, start + step)]
    ]


def label_figure(panels: Sequence[Panel], name: str, series: int = 1) -> Figure:
    """For panels with an axis from `label_axes`."""
    rows = len(panels[0].y.ticks or ())
    height = 50 + rows * max(16, 8 * series)
    return Figure(panels, columns=min(len(panels), 3), row_height=height, name=name)
