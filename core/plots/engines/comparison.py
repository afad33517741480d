"""Every engine's posterior on one plot, and the table that goes with it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.engines import ENGINES
from core.engines.comparison import Comparison
from core.plots.engines.curves import curve_of, span_of
from core.plots.figure import (
    Axis,
    Bars,
    Colour,
    Dash,
    Figure,
    Line,
    Mark,
    Numbers,
    Panel,
    Points,
    Range,
)
from core.wording import decimal_places, percent, time_text

_DASHES: dict[str, Dash] = {"grid": "dashed", "metropolis": "dotted"}
_FURTHEST = 5  # widths of the reference


def _colour_of(engine: str) -> Colour:
    return "approximation" if engine == "quap" else list(ENGINES).index(engine) - 1


@np.errstate(all="ignore")
def comparison_figure(comparison: Comparison, name: str) -> Figure:
    """Its `numbers` are the table, as text."""
    best = comparison.reference
    span, discrete = _span(comparison, name), best.fit.quantity(name).discrete
    x, y = curve_of(best.fit, name, span)
    shade: Mark = Bars(x, y, alpha=0.5) if discrete else Line(x, y, width=1, fill=0.22)
    marks = [replace(shade, colour="muted", label=f"{best.title} (reference)")]
    for entry in comparison.entries:
        if entry is not best:
            x, y = curve_of(entry.fit, name, span)
            dash = _DASHES.get(entry.fit.engine, "solid")
            mark: Mark = Points(x, y, 7) if discrete else Line(x, y, width=2, dash=dash)
            marks.append(replace(mark, colour=_colour_of(entry.fit.engine), label=entry.title))
    panel = Panel(
        marks,
        x=Axis(name, None if discrete else span, integer=discrete),
        y=Axis("Probability" if discrete else "Density", from_zero=True),
        tooltip="Engines that suit the model give curves that lie on top of the reference.",
        key=f"engines {name}",
    )
    return Figure(
        [panel],
        caption=" ".join(comparison.refusals),
        name="engines",
        numbers=_table(comparison, name),
    )


def _span(comparison: Comparison, name: str) -> Range:
    """The reference's, widened to show an engine that went astray, unless that would crush it."""
    low, high = span_of(comparison.reference.fit, name)
    ends, reach = [low, high], _FURTHEST * (high - low)
    for entry in comparison.entries:
        if not low <= entry.quantile(name, np.array([0.5]))[0] <= high:
            start, stop = span_of(entry.fit, name)
            if low - reach < start and stop < high + reach:
                ends += [start, stop]
    return min(ends), max(ends)


def _table(comparison: Comparison, name: str) -> Numbers:
    best = comparison.reference
    scale = best.summary.figures(name)["sd"]
    places = max(0, decimal_places(scale, 3)) if scale and scale > 0 else 3
    rows = []
    for entry in comparison.entries:
        figures, rate = entry.summary.figures(name), entry.ess_a_second(name)
        mean, sd, low, high = (
            f"{value:z.{places}f}"
            for value in (figures["mean"], figures["sd"], *figures["interval"])
        )
        rows.append(
            (
                entry.title,
                mean,
                sd,
                f"{low} to {high}",
                "reference" if entry is best else f"{comparison.distance(entry, name):.3f}",
                time_text(entry.seconds),
                "–" if rate is None else f"{float(f'{rate:.2g}'):,.0f}",
            )
        )
    interval = f"{percent(comparison.prob)} interval"
    return Numbers(("Engine", "Mean", "SD", interval, "Distance", "Time", "ESS a second"), rows)
