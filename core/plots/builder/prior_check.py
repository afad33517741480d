"""The prior predictive check: what the priors alone expect, against the real data's range."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.builder.predictive import Trend, predictors, prior_outcomes, trend
from core.errors import InputError
from core.fit import Array
from core.model import Likelihood, Model
from core.plots.figure import (
    Axis,
    Bars,
    Colour,
    Figure,
    Line,
    Mark,
    Panel,
    Points,
    Range,
    Rug,
    Rule,
    Shade,
    Steps,
)
from core.simulate import draw_priors

Subject = tuple[int, str]
"""A likelihood's position, and a predictor to draw lines along, or ""."""

_LINES = 40
_BINS, _MOST_BARS, _MOST_SUBJECTS = 36, 60, 40
_TOOLTIP = "Good priors cover the real data with room to spare, and give little to the absurd."


def subjects(model: Model) -> dict[str, Subject]:
    """What can be checked, by its name in a menu."""
    found: dict[str, Subject] = {}
    for at, likelihood in enumerate(model.likelihoods[:_MOST_SUBJECTS]):
        name = likelihood.label
        name += f" (line {likelihood.span.line})" * any(key.startswith(name) for key in found)
        for predictor in predictors(model, likelihood)[:_MOST_SUBJECTS] or [""]:
            found[f"{name} by {predictor}" if predictor else name] = at, predictor
    return found


@np.errstate(all="ignore")
def prior_check_figure(model: Model, subject: Subject = (0, "")) -> Figure:
    if not model.likelihoods:
        return Figure(
            message="Once something is observed, this shows what the priors expect of it."
        )
    likelihood, predictor = model.likelihoods[subject[0]], subject[1]
    try:
        panels = [_outcomes_panel(likelihood, prior_outcomes(model, likelihood))]
        values = draw_priors(model.priors, {}, _LINES, np.random.default_rng(1))
        if predictor and values and (lines := trend(model, likelihood, predictor, values)):
            panels.append(trend_panel(lines, likelihood.label, "prior", "Simulated"))
    except InputError as error:
        return Figure(message=error.sentences)
    return Figure(panels, columns=len(panels), name="prior predictive check")


def trend_panel(lines: Trend, outcome: str, colour: Colour, label: str, room: float = 1.5) -> Panel:
    """`room` is how far past the data's range the lines are followed, in widths of that range."""
    low, high = float(lines.y.min()), float(lines.y.max())
    finite = lines.lines[np.isfinite(lines.lines)]
    frame = _around(np.quantile(finite, [0.02, 0.98]), (low, high), room)
    reach = 10 * (frame[1] - frame[0])
    drawn = np.clip(lines.lines, frame[0] - reach, frame[1] + reach)
    marks = [
        Line(lines.grid, drawn, 1, colour=colour, alpha=0.45, label=label),
        Points(lines.x, lines.y, size=3.5, colour="data", alpha=0.7, label="Real data"),
    ]
    return Panel(marks, x=Axis(lines.predictor), y=Axis(outcome, range=frame), tooltip=_TOOLTIP)


def _around(simulated: Sequence[float] | Array, real: Range, room: float) -> Range:
    """The real data and the simulated, but not so much of those that the real shrink to a dot."""
    reach = room * (real[1] - real[0]) or np.inf
    low = max(min(simulated[0], real[0]), real[0] - reach)
    high = min(max(simulated[1], real[1]), real[1] + reach)
    margin = 0.04 * (high - low) or 1.0
    return float(low - margin), float(high + margin)


def _outcomes_panel(likelihood: Likelihood, simulated: Array) -> Panel:
    if len(simulated) < 20:
        return Panel(message="These priors give almost no possible data.")
    real, name = np.ravel(likelihood.observed.value), likelihood.label
    span = float(real.min()), float(real.max())
    low, high = _around(np.quantile(simulated, [0.005, 0.995]), span, 4)
    beyond = np.mean((simulated < low) | (simulated > high))
    is_count = likelihood.distribution.discrete
    marks: list[Mark] = []
    if is_count and high - low <= _MOST_BARS:
        x = np.arange(np.ceil(low), np.floor(high) + 1)
        edges = np.append(x - 0.5, x[-1] + 0.5)
        shares = np.histogram(simulated, edges)[0] / len(simulated)
        marks.append(Bars(x, shares, colour="prior", alpha=0.55, label="Simulated"))
        if len(real) > 1:
            seen = np.histogram(real, edges)[0] / len(real)
            marks.append(Points(x[seen > 0], seen[seen > 0], colour="data", label="Real data"))
        low, high = edges[0], edges[-1]
    else:
        least, most = likelihood.distribution.limits()
        edges = np.linspace(max(low, least), min(high, most), _BINS + 1)
        if is_count:  # each bin must hold as many whole numbers as the next
            step = np.ceil(edges[1] - edges[0])
            edges = np.ceil(edges[0]) - 0.5 + step * np.arange(_BINS + 1)
        shares = np.histogram(simulated, edges)[0] / len(simulated)
        marks.append(Steps(edges, shares, 1.2, 0.25, colour="prior", label="Simulated"))
        if len(real) > 1:
            marks.append(Rug(real[:: len(real) // 200 + 1], colour="data", label="Real data"))
            marks.append(Shade("x", *span, colour="data", alpha=0.1, label="Real range"))
    top = shares.max() if len(real) == 1 else 0.0  # room for the rule's word
    if len(real) == 1:
        marks.append(Rule("x", span[0], "observed", "solid", 1.5, colour="data"))
    return Panel(
        marks,
        note=f"{beyond:.0%} lie further out" if beyond > 0.05 else "",
        x=Axis(name, range=(low, high), integer=is_count),
        y=Axis("Share", ticks=(), from_zero=True, range=(0, 1.3 * top) if top else None),
        tooltip=_TOOLTIP,
    )
