"""The answer to a question: a distribution with a shaded stretch, or a hypothesis and its odds."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from core.analysis.ask import ask_each
from core.analysis.estimate import Estimate
from core.analysis.odds import Odds, Subject, odds, subject_of
from core.diagnostics.digits import UNDEFINED, supported
from core.diagnostics.intervals import Interval
from core.errors import Refusal
from core.fit import Array, Fit
from core.plots.analysis import marks
from core.plots.analysis.exhibit import (
    Exhibit,
    number,
    probability,
    rounded,
    span_text,
    summary_cells,
    summary_header,
)
from core.plots.figure import Axis, Band, Bars, Figure, Mark, Numbers, Panel, Rule, Text
from core.wording import decimal_places, percent

Shading = Literal["percentile", "highest", "between"]
PANEL = "answer"
_MOST_LEVELS = 180
_LONG_TAIL = "Its tail is so long that the mean and SD say little, and may in truth be infinite."


@dataclass(frozen=True, eq=False)
class Answer:
    """All the slow work for one question, so that shading it again is quick."""

    text: str
    estimates: list[Estimate]
    subject: Subject | None = None
    odds: Odds | None = None
    no_odds: str = ""

    @property
    def takes_bounds(self) -> bool:
        first = self.estimates[0]
        return len(self.estimates) == 1 and not first.is_event and not first.is_constant

    def ends(self, shading: Shading, prob: float) -> Interval:
        """Where the bounds stand when an interval is shaded."""
        pieces = _pieces(self.estimates[0], shading, prob)
        return pieces[0][0], pieces[-1][1]


def answer(fit: Fit, text: str) -> Answer:
    text = text.strip()
    estimates = ask_each(fit, text)
    if len(estimates) > 1 or not estimates[0].is_event:
        return Answer(text, estimates)
    subject = subject_of(fit, text)
    try:
        return Answer(text, estimates, subject, odds(fit, text))
    except Refusal as error:
        return Answer(text, estimates, subject, no_odds=error.cause)


def show_answer(
    found: Answer, prob: float, shading: Shading = "percentile", bounds: Interval | None = None
) -> Exhibit:
    first = found.estimates[0]
    if len(found.estimates) > 1:
        return _each(found, prob)
    if first.is_event:
        return _hypothesis(found)
    if first.is_constant:
        message = f"{found.text} is {first.mean:.10g} throughout the posterior."
        return Exhibit(
            f"{found.text} = {first.mean:.10g}", Figure(message=message), None, first.notes
        )
    return _distribution(first, prob, shading, bounds)


def _pieces(estimate: Estimate, shading: Shading, prob: float) -> list[Interval]:
    return estimate.highest_density(prob) if shading == "highest" else [estimate.interval(prob)]


def _distribution(
    estimate: Estimate, prob: float, shading: Shading, bounds: Interval | None
) -> Exhibit:
    name = estimate.name
    if shading == "between" and bounds:
        low, high = sorted(bounds)
        pieces, label = [(low, high)], "Between the bounds"
        chance = probability(estimate.between(low, high))
        headline = f"Pr({low:.10g} ≤ {name} ≤ {high:.10g}) = {chance}"
    else:
        pieces = _pieces(estimate, shading, prob)
        kind = "highest-density" if shading == "highest" else "percentile"
        label = f"{percent(prob)} {kind} interval"
        headline = (
            f"{name} is {number(estimate.mean, estimate)} on average, with {percent(prob)} "
            f"from {span_text(pieces, estimate)}"
        )
        if estimate.has_long_tail:
            headline = (
                f"{name} has a median of {_median(estimate)}, with {percent(prob)} "
                f"from {span_text(pieces, estimate)}"
            )
    drawn = shaded(estimate, lambda x: np.any([(a <= x) & (x <= b) for a, b in pieces], 0), label)
    ends = bounds if shading == "between" and bounds else (pieces[0][0], pieces[-1][1])
    narrowest = min(high - low for low, high in pieces)
    for handle, end in zip(("low", "high"), ends, strict=True):
        text = f"{end:.10g}" if shading == "between" else number(end, estimate, narrowest)
        drawn.append(Rule("x", end, text, handle=handle, colour="accent", framed=False))
    panel = Panel(
        drawn,
        x=marks.x_axis(name, [estimate]),
        y=marks.y_axis(estimate),
        tooltip="Drag either dashed line to read the probability between them.",
        key=PANEL,
    )
    header = (*summary_header(prob), f"{percent(prob)} highest density", "Median", "MC error")
    row = (
        *summary_cells(estimate, prob),
        span_text(estimate.highest_density(prob), estimate),
        _median(estimate),
        rounded(estimate.mcse, 2) if estimate.mcse else "none",
    )
    notes = (*estimate.notes, *[_LONG_TAIL] * estimate.has_long_tail)
    return Exhibit(headline, Figure([panel], name="answer"), Numbers(header, [row]), notes)


def _median(estimate: Estimate) -> str:
    return number(estimate.median, estimate, math.inf)


def shaded(
    estimate: Estimate,
    holds: Callable[[Array], Array],
    label: str,
    colour: Literal["posterior", "prediction"] = "posterior",
) -> list[Mark]:
    """The estimate's shape, filled in where a test holds."""
    x, y = estimate.curve
    if estimate.is_stems:
        on, width = holds(x) != 0, 0.8 * marks.spacing(x)
        return [
            Bars(x[~on], y[~on], width, colour=colour, alpha=0.22),
            Bars(x[on], y[on], width, colour=colour, alpha=0.85, label=label),
        ]
    fine = np.linspace(x[0], x[-1], 2_000)
    heights = np.where(holds(fine), np.interp(fine, x, y), 0.0)
    return [
        Band(fine, 0, heights, colour=colour, alpha=0.32, label=label, framed=False),
        marks.shape(estimate, colour, fill=0.05),
    ]


def _hypothesis(found: Answer) -> Exhibit:
    event, subject, weighed = found.estimates[0], found.subject, found.odds
    panels = [_chances(found)]
    if subject and not subject.estimate.is_constant:
        about = subject.estimate
        panel = Panel(
            shaded(about, subject.holds, f"Where {found.text}"),
            x=marks.x_axis(about.name, [about]),
            y=marks.y_axis(about),
            tooltip="The shaded share of the posterior is the probability.",
            key=PANEL,
        )
        panels.insert(0, panel)
    figure = Figure(
        panels, columns=len(panels), column_weights=(3, 1)[: len(panels)], name="hypothesis"
    )
    headline = f"Pr({found.text}) = {probability(event)}"
    if weighed is None:
        return Exhibit(headline, figure, None, (*event.notes, found.no_odds))
    header = ("Prior probability", "Prior odds", "Posterior probability", "Posterior odds")
    factor, sentence = _bayes_factor(weighed)
    row = (
        probability(weighed.prior),
        rounded(weighed.prior_odds, 3 if weighed.prior.mcse else 4),
        probability(event),
        rounded(weighed.posterior_odds, 3 if event.mcse else 4)
        if weighed.posterior_odds < math.inf
        else UNDEFINED,
        factor,
    )
    table = Numbers((*header, "Bayes factor"), [row])
    return Exhibit(headline, figure, table, (*event.notes, sentence))


def _bayes_factor(weighed: Odds) -> tuple[str, str]:
    factor, event = weighed.bayes_factor, weighed.posterior
    if not 0 < factor < math.inf:
        side = "large" if factor else "small"
        source = "draws" if event.weights is None else "points"
        return f"too {side} to measure", f"All the posterior's {source} fall on one side."
    error = factor * weighed.relative_error
    text = f"{supported(factor, error / 2)} ± {rounded(error, 1)}" if error else rounded(factor, 4)
    change = (
        f"multiply the odds by {rounded(factor)}"
        if factor >= 1
        else (f"divide the odds by {rounded(1 / factor)}")
    )
    return text, f"The Bayes factor is posterior odds over prior odds: the data {change}."


def _chances(found: Answer) -> Panel:
    after = found.estimates[0].mean
    bars: list[tuple[str, Literal["prior", "posterior"], float]] = [
        ("Posterior", "posterior", after)
    ]
    if found.odds:
        bars.insert(0, ("Prior", "prior", found.odds.prior.mean))
    drawn: list[Mark] = []
    for at, (_, colour, chance) in enumerate(bars):
        drawn.append(Bars([at], [chance], 0.6, colour=colour, alpha=0.85))
        drawn.append(Text(at, chance + 0.01, f"{chance:.3f}", valign="bottom"))
    ticks = [(float(at), bar[0]) for at, bar in enumerate(bars)]
    return Panel(
        drawn,
        x=Axis(range=(-0.6, len(bars) - 0.4), ticks=ticks),
        y=Axis("Probability", range=(0, 1.08)),
        tooltip="How probable the hypothesis was before the data, and how probable it is now.",
    )


def _each(found: Answer, prob: float) -> Exhibit:
    estimates, first = found.estimates, found.estimates[0]
    labels = [estimate.name.removeprefix(found.text)[1:-1] for estimate in estimates]
    notes = list(first.notes)
    if len(labels) > _MOST_LEVELS:
        notes.append(f"The plot shows the first {_MOST_LEVELS}, and the table all of them.")
    if first.is_event:
        chances, x = [each.mean for each in estimates], Axis(f"Pr({found.text})", range=(0, 1))
        panels = [
            Panel(
                [Bars(range(len(y.ticks or ())), chances[:_MOST_LEVELS][rows], horizontal=True)],
                x=x,
                y=y,
            )
            for rows, y in marks.label_axes(labels[:_MOST_LEVELS])
        ]
        rows = [(label, probability(each)) for label, each in zip(labels, estimates, strict=True)]
        table = Numbers(("", "Probability"), rows)
    else:
        legend = f"Mean and {percent(prob)} interval"
        series: marks.Series = legend, "posterior", estimates[:_MOST_LEVELS]
        panels = marks.forest(labels[:_MOST_LEVELS], [series], prob, found.text)
        table = Numbers(
            ("", *summary_header(prob)),
            [(label, *summary_cells(e, prob)) for label, e in zip(labels, estimates, strict=True)],
        )
    figure = replace(marks.label_figure(panels, "answers"), numbers=table)
    subject = f"Pr({found.text})" if first.is_event else found.text
    return Exhibit(f"{subject}, for each of {len(labels):,}", figure, table, notes)


def snapped(found: Answer, value: float) -> float:
    """A dragged bound, at a round number."""
    estimate = found.estimates[0]
    start, stop = estimate.span
    if estimate.is_stems:
        places = estimate.masses[0]
        return float(places[np.argmin(np.abs(places - value))])
    value = min(max(value, estimate.low), estimate.high)
    return round(value, decimal_places((stop - start) / 1.5, 3)) + 0.0
