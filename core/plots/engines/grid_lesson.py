"""How a grid works, on the user's own model, at any number of points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.engines import ENGINES
from core.engines.density import density_of
from core.engines.grid_axes import rounded_range
from core.engines.layout import unknowns
from core.engines.reference import reference, title_of
from core.fit import Fit
from core.limits import GRID_PARAMETERS
from core.marginals import Masses
from core.model import Model
from core.plots.engines.bayes import bayes_panels
from core.plots.engines.curves import curve_of, span_of
from core.plots.engines.heatmap import heat_panel
from core.plots.figure import Axis, Bars, Figure, Line, Mark, Panel, Points, Text
from core.running import fit_model
from core.settings import GridRange, Settings
from core.wording import decimal_places, power, time_text

_COSTED = 8  # parameters
_BINS = 50


def lesson_ranges(model: Model, settings: Settings, points: int) -> dict[str, GridRange]:
    """The user's ranges, or ones that hold the posterior. Only the points change."""
    best, ranges = reference(model, settings.prior_only), {}
    for quantity in (each for each in unknowns(model) if not each.discrete):
        found = GridRange(*rounded_range(quantity, *span_of(best, quantity.name)), points)
        ranges[quantity.name] = replace(settings.grid.get(quantity.name, found), points=points)
    return ranges


@np.errstate(all="ignore")
def grid_lesson(
    model: Model, chosen: Settings, view: str, names: Sequence[str], points: int, stems: bool
) -> Figure:
    """`view` is "bayes", "draws", "heat" or "cost". Only the heat map uses both `names`."""
    prior_only = chosen.prior_only
    settings = Settings(engine="grid", seed=1, prior_only=prior_only)
    if view == "cost" or len(unknowns(model)) > GRID_PARAMETERS:
        return _cost(model, prior_only, points)
    if objection := ENGINES["grid"].objection(model, settings):
        return Figure(message=objection)
    fit = fit_model(model, replace(settings, grid=lesson_ranges(model, chosen, points)))
    if view == "bayes":
        panels = bayes_panels(fit, names[0], stems)
    elif view == "draws":
        panels = _draws(fit, reference(model, prior_only), names[0])
    elif names[0] == names[1]:
        return Figure(message="A heat map needs two different parameters.")
    else:
        panels = [heat_panel(fit, *names)]
    return Figure(
        panels,
        columns=len(panels),
        legend=view == "draws",
        caption=_caption(fit, reference(model, prior_only), names[0]),
        name=f"grid-{view}",
    )


def _caption(fit: Fit, best: Fit, name: str) -> str:
    marginal, truth = fit.marginals[name], best.marginals.get(name)
    mean, sd = (
        (truth.mean, truth.sd) if truth else (best.pooled(name).mean(), best.pooled(name).std())
    )
    places = max(0, decimal_places(sd or 1, 4))
    caption = (
        f"With {np.size(fit.details['masses']):,} points, the mean of {name} is "
        f"{marginal.mean:z.{places}f} and its sd is {marginal.sd:.{places}f}."
    )
    if fit.settings.grid:  # a grid of counts alone is its own reference
        caption += f" {title_of(best)}: {mean:z.{places}f} and {sd:.{places}f}."
    return caption


def _draws(fit: Fit, best: Fit, name: str) -> list[Panel]:
    draws, marginal = fit.pooled(name), fit.marginals[name]
    assert isinstance(marginal, Masses)
    points, discrete = marginal.points, fit.quantity(name).discrete
    step = points[1] - points[0] if len(points) > 1 else 1.0
    # A bin holds a whole number of the grid's points, or the bars would ripple.
    width = step * -(-len(points) // _BINS)
    edges = points[0] - step / 2 + width * np.arange(round(len(points) * step / width) + 2)
    heights = np.histogram(draws, edges)[0] / (len(draws) * width)
    middles, filled = edges[:-1] + width / 2, heights > 0
    x, y = curve_of(best, name, (points[0], points[-1]))
    truth: Mark = Points(x, y, 8, "diamond") if discrete else Line(x, y, width=2)
    bars = Bars(middles[filled], heights[filled], 0.9 * width, alpha=0.45, label="Draws")
    return [
        Panel(
            [Points(np.arange(1, 1501), draws[:1500], size=3, alpha=0.45)],
            title="Points drawn by their mass",
            note="the first 1,500",
            x=Axis("Draw"),
            y=Axis(name, integer=discrete),
            tooltip="Every draw is one of the grid's points, so a coarse grid shows as stripes.",
        ),
        Panel(
            [bars, replace(truth, colour="exact", label=title_of(best))],
            title=f"{len(draws):,} draws",
            x=Axis(name, integer=discrete),
            y=Axis("Probability" if discrete else "Density", from_zero=True),
            tooltip="With enough points, the bars follow the curve.",
        ),
    ]


def _time(seconds: float) -> str:
    """Elsewhere the least is 0.1 ms, which would make the first bars seem to cost alike."""
    return time_text(seconds) if seconds >= 1e-4 else f"{float(f'{seconds * 1e6:.2g}'):g} µs"


def _cost(model: Model, prior_only: bool, points: int) -> Figure:
    size = len(unknowns(model))
    seconds = density_of(model, prior_only).seconds_a_point
    counts = np.arange(1, _COSTED + 1)
    places = np.append(counts, _COSTED + 1.5) if size > _COSTED else counts
    counts = np.append(counts, size)[: len(places)]
    digits = counts * math.log10(points)
    heights = np.minimum(digits, digits[_COSTED - 1] * 1.3)
    own = counts == size
    marks: list[Mark] = [
        Bars(places[~own], heights[~own], colour="muted", alpha=0.45, label="Other sizes"),
        Bars(places[own], heights[own], label="This model"),
    ]
    for place, height, exponent in zip(places.tolist(), heights, digits, strict=True):
        years = round(exponent + math.log10(seconds / 3.156e7))
        words = _time(seconds * 10**exponent) if years < 9 else f"{power('10', years)} years"
        marks.append(Text(place, height + 0.015 * heights.max(), words, valign="bottom"))
    stride = max(1, round(digits[_COSTED - 1] / 4))
    ticks = [(tick, power("10", tick)) for tick in range(0, int(digits[_COSTED - 1]) + 1, stride)]
    panel = Panel(
        marks,
        title=f"Each parameter multiplies the work by {points:,}",
        note=f"this model: {power(f'{points:,}', size)} points",
        x=Axis(
            "Parameters",
            ticks=[(p, f"{c:,}") for p, c in zip(places.tolist(), counts, strict=True)],
        ),
        y=Axis("Points", (0, 1.12 * heights.max()), ticks),
        tooltip="A grid's size is its points to the power of its parameters.",
    )
    cut = " The last bar is cut short." if digits[-1] > heights[-1] else ""
    caption = f"Times are at this model's speed for one point.{cut}"
    return Figure([panel], caption=caption, name="grid-cost")
