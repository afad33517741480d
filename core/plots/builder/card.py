"""A card's plot: the prior with the posterior over it, or the prior as it is being drawn."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from core.builder.curves import Curve, Curves
from core.builder.defaults import Bulk
from core.builder.sketch import Drawing
from core.distributions import FAMILIES
from core.graph import at_each
from core.plots.figure import Axis, Bars, Colour, Figure, Line, Mark, Panel, Points, Text

SKETCH_PANEL = "sketch"
_TOOLTIP = (
    "The prior, and the posterior over it. The more they differ, the more the data have said."
)
_FAINTEST = 0.05  # a prior lower than this share of the posterior's peak is drawn taller


def card_figure(every: Sequence[Curves], is_stale: bool = False) -> Figure:
    panels = [_panel(curves, _ink(is_stale), is_named=len(every) > 1) for curves in every]
    return Figure(panels, columns=max(len(panels), 1), name=" ".join(c.name for c in every))


def sketch_figure(drawing: Drawing, curves: Curves | None, is_stale: bool) -> Figure:
    """In the Sketch's own heights, so that the line stays under the mouse."""
    marks: list[Mark] = [
        Line(drawing.knots, drawing.heights, colour="prior", fill=0.18, label="Prior"),
        Points(drawing.knots, drawing.heights, size=4, colour="prior"),
    ]
    for x, y in curves.posteriors if curves else ():
        if peak := _peak([(x, y)]):
            scaled = y * (0.95 * drawing.top / peak)
            marks.append(Line(x, scaled, fill=0.12, colour=_ink(is_stale), label="Posterior"))
    if curves:
        marks += _notes(curves, marks, _ink(is_stale), is_named=False)
    panel = Panel(
        marks,
        x=Axis(curves.name if curves else "", range=(drawing.low, drawing.high)),
        y=Axis("Relative height", range=(0, 1.04 * drawing.top)),
        tooltip="Drag across the plot to draw the prior.",
        key=SKETCH_PANEL,
    )
    return Figure([panel], name="sketch")


def _ink(is_stale: bool) -> Colour:
    return "muted" if is_stale else "posterior"


def _peak(curves: Sequence[Curve]) -> float:
    return max((float(np.max(y[np.isfinite(y)], initial=0)) for _, y in curves), default=0.0)


def _panel(curves: Curves, colour: Colour, is_named: bool) -> Panel:
    marks = _bars(curves, colour) if curves.is_count else _lines(curves, colour)
    marks += _notes(curves, marks, colour, is_named)
    low, high = curves.frame
    margin = 0.6 if curves.is_count else 0
    return Panel(
        marks,
        x=Axis(curves.name, range=(low - margin, high + margin), integer=curves.is_count),
        y=Axis("Probability" if curves.is_count else "Density", from_zero=True),
        tooltip=_TOOLTIP,
        key=curves.name,
    )


def _named(curves: Curves, colour: Colour) -> list[tuple[str, Colour]]:
    """A colour for each of a few levels."""
    return [(name, n if colour == "posterior" else colour) for n, name in enumerate(curves.labels)]


def _notes(curves: Curves, marks: Sequence[Mark], colour: Colour, is_named: bool) -> list[Mark]:
    """In whichever top corner is further from the posterior."""
    notes = [(curves.name, colour)] * is_named + [(curves.summary, colour)] * bool(curves.summary)
    notes += _named(curves, colour)
    notes += [(mark.label.lower(), "prior") for mark in marks if mark.label.startswith("Prior ×")]
    peaks = [float(x[np.argmax(y)]) for x, y in curves.posteriors]
    on_left = is_named or not peaks or np.mean(peaks) > np.mean(curves.frame)
    x, side = (0.0, "left") if on_left else (1.0, "right")
    return [
        Text(x, 1, "\n" * line + words, side, "top", 0.92, relative=True, colour=ink)  # type: ignore[arg-type]
        for line, (words, ink) in enumerate(notes)
    ]


def _lines(curves: Curves, colour: Colour) -> list[Mark]:
    marks: list[Mark] = []
    peak = _peak(curves.posteriors)
    if curves.prior is not None:
        x, y = curves.prior
        height, label = _peak([curves.prior]), "Prior"
        if peak * 1e-4 < height < _FAINTEST * peak:
            # At its true height it would lie on the axis, and its shape could not be seen.
            times = float(f"{4 * _FAINTEST * peak / height:.1g}")
            y, label = y * times, f"Prior × {times:,.0f}"
        is_framed = not peak or height < 3 * peak
        marks.append(Line(x, y, colour="prior", fill=0.16, label=label, framed=is_framed))
    if len(curves.posteriors) == 1:
        marks.append(Line(*curves.posteriors[0], 2, fill=0.22, colour=colour, label="Posterior"))
    elif curves.labels:
        for (x, y), (name, ink) in zip(curves.posteriors, _named(curves, colour), strict=True):
            marks.append(Line(x, y, fill=0.12, colour=ink, label=name))
    else:
        marks += [
            Line(x, y, 1, colour=colour, alpha=0.55, label="Posterior")
            for x, y in curves.posteriors
        ]
    return marks


def _bars(curves: Curves, colour: Colour) -> list[Mark]:
    marks: list[Mark] = []
    aside = 0.2 if curves.prior is not None and curves.posteriors else 0
    if curves.prior is not None:
        x, y = curves.prior
        marks.append(Bars(x - aside, y, 0.38, colour="prior", alpha=0.6, label="Prior"))
    alpha = 0.9 if len(curves.posteriors) == 1 else 0.25
    for x, y in curves.posteriors:
        marks.append(Bars(x + aside, y, 0.38, colour=colour, alpha=alpha, label="Posterior"))
    return marks


@cache
def family_shape(name: str) -> tuple[Curve, bool]:
    """A family's typical outline within the unit square, and whether it is one of counts."""
    family = FAMILIES.get(name)
    if family is None:  # one that is made of others: a count with a shape of its own
        return (np.linspace(0.1, 0.9, 6), np.array([1, 0.3, 0.5, 0.55, 0.35, 0.15])), True
    defaults = [argument.default for argument in family.arguments]
    distribution, bulk = family(*defaults), Bulk.of_family(family, defaults)
    low, high = distribution.limits()
    start, stop = max(low, bulk.centre - 3.5 * bulk.spread), bulk.centre + 3.5 * bulk.spread
    stop = high if high <= max(2 * stop, 1) else stop
    x = np.arange(np.ceil(start), stop + 0.5) if family.discrete else np.linspace(start, stop, 48)
    with np.errstate(all="ignore"):
        y = np.exp(at_each(distribution.log_density, x))
    y = np.nan_to_num(y, posinf=0)
    along = (np.arange(len(x)) + 0.5) / len(x)
    return (along, y / y.max() * (1 if np.ptp(y) else 0.5)), family.discrete
