"""One data set under several priors, and which results lean on the prior."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.analysis.ask import ask, result_of
from core.analysis.estimate import Estimate
from core.analysis.priors import Alternative
from core.analysis.sensitivity import THRESHOLD, Sensitivity
from core.errors import InputError
from core.fit import Fit
from core.plots.analysis import marks
from core.plots.analysis.exhibit import Exhibit, fixed, number
from core.plots.diagnostics.priors import prior_of
from core.plots.figure import Axis, Bars, Colour, Figure, Line, Mark, Numbers, Panel, Rule
from core.wording import listed

_MOST_RESULTS = 12
_FLAT = 1e-9  # a sensitivity that is only rounding
_MOST_BARS = 42


def show_alternatives(
    alternatives: Sequence[Alternative], name: str, questions: Sequence[str], overlaid: bool
) -> Exhibit:
    """The first is the model's own prior, against which the others are measured."""
    fitted = [
        (at, a.prior, a.fit) for at, a in enumerate(alternatives) if a.fit and name in a.fit.columns
    ]
    posteriors = [result_of(fit, name) for _, _, fit in fitted]
    x, y = marks.x_axis(name, posteriors), marks.y_axis(posteriors[0])
    y = Axis(y.label, (0, 1.06 * max(float(each.curve[1].max(initial=0)) for each in posteriors)))
    tooltip = "The closer the posteriors, the less the choice of prior matters."
    if overlaid:
        count, own = len(fitted), fitted[0][2].model
        reach = (prior_of(own, name).span if own else None) or ()
        ends = [*reach, *(x.range or ())]
        wide = replace(x, range=(min(ends), max(ends)))
        drawn = [
            (
                _prior(fit, name, wide, posterior, at, (place, count), ""),
                [marks.shape(posterior, at, prior, fill=0.08, place=(place, count))],
            )
            for place, ((at, prior, fit), posterior) in enumerate(
                zip(fitted, posteriors, strict=True)
            )
        ]
        before, after = ([mark for each in drawn for mark in each[side]] for side in (0, 1))
        panels = [
            Panel(
                before,
                title="Priors",
                x=wide,
                y=marks.y_axis(posteriors[0]),
                message="" if before else "These priors have no curve to draw.",
            ),
            Panel(after, title="Posteriors", x=x, y=y, tooltip=tooltip),
        ]
    else:
        panels = [
            Panel(
                [
                    *_prior(fit, name, x, posterior, "prior", (0, 2), "Prior"),
                    marks.shape(posterior, label="Posterior", fill=0.22, place=(1, 2)),
                ],
                title=prior,
                x=x,
                y=y,
                tooltip=tooltip,
            )
            for (_, prior, fit), posterior in zip(fitted, posteriors, strict=True)
        ]
    figure = Figure(
        panels, columns=len(panels) if len(panels) < 4 else -(-len(panels) // 2), name="priors"
    )
    notes = [f"{each.prior}: {each.problem}" for each in alternatives if each.problem]
    headline = "Type another prior to compare"
    if len(posteriors) > 1:
        shift = max(abs(_shift(posteriors[0], other)) for other in posteriors[1:])
        moves = f"moves by up to {fixed(shift, 2)} posterior sd"
        headline = (
            f"The mean of {name} {'hardly moves' if shift < 0.01 else moves} under these priors"
        )
    table = _moves([(prior, fit) for _, prior, fit in fitted], name, questions)
    return Exhibit(headline, figure, table, notes, "caution")


def _prior(
    fit: Fit, name: str, x: Axis, like: Estimate, colour: Colour, place: tuple[int, int], label: str
) -> list[Mark]:
    assert fit.model is not None and x.range is not None
    density = prior_of(fit.model, name).density
    if density is None:
        return []
    low, high = max(x.range[0], like.low), min(x.range[1], like.high)
    if like.is_stems:
        counts = np.arange(np.ceil(low), np.floor(high) + 1)
        return [marks.bars(counts, density(counts), colour, label, place, 0.55)]
    places = np.linspace(low, high, 602)[1:-1]
    return [Line(places, density(places), 1.6, "dashed", 0.06, colour=colour, label=label)]


def _shift(base: Estimate, other: Estimate) -> float:
    return (other.mean - base.mean) / base.sd if base.sd else np.nan


def _moves(fits: Sequence[tuple[str, Fit]], shown: str, questions: Sequence[str]) -> Numbers:
    scalars = [quantity.name for quantity in fits[0][1].quantities if not quantity.labels]
    rows = []
    for text in dict.fromkeys([shown, *questions, *scalars[:_MOST_RESULTS]]):
        try:
            base, *others = (ask(fit, text) for _, fit in fits)
        except InputError:  # a question about another model, or with a value for each level
            continue
        if base.is_event:
            cells = [f"{e.mean:.3f} ({round(e.mean - base.mean, 3) + 0.0:+.3f})" for e in others]
            rows.append([f"Pr({text})", f"{base.mean:.3f}", *cells])
        else:
            cells = [
                f"{number(e.mean, base)} ({round(_shift(base, e), 2) + 0.0:+.2f} sd)"
                for e in others
            ]
            rows.append([f"Mean of {text}", number(base.mean, base), *cells])
    return Numbers(["Conclusion", *(prior for prior, _ in fits)], rows)


def show_sensitivity(found: Sequence[Sensitivity]) -> Exhibit:
    if not found:
        return Exhibit("No result varies", Figure(message="There is nothing for a prior to move."))
    ranked = sorted(found, key=lambda each: -each.prior)
    shown = ranked[:_MOST_BARS]
    x = Axis(
        "Sensitivity", (0, 1.08 * max(THRESHOLD, *(max(e.prior, e.likelihood) for e in shown)))
    )
    panels = []
    for part, y in marks.label_axes([each.name for each in shown]):
        prior, likelihood = np.array([(each.prior, each.likelihood) for each in shown[part]]).T
        at, width = np.arange(len(prior)), min(0.34, 0.08 * len(prior) + 0.05)
        drawn = [
            Bars(
                at - width / 2, prior, width, horizontal=True, colour="prior", label="To the prior"
            ),
            Bars(
                at + width / 2,
                likelihood,
                width,
                horizontal=True,
                colour="likelihood",
                alpha=0.7,
                label="To the likelihood",
            ),
            Rule("x", THRESHOLD),
        ]
        tooltip = "A prior's bar that stays short of the line has little hold on that result."
        panels.append(Panel(drawn, x=x, y=y, tooltip=tooltip))
    caption = (
        f"Past the line ({THRESHOLD:g}) on both bars, prior and data may conflict; "
        "on the prior's alone, the prior weighs more than further data would. "
        "A prior's bounds are not weighed."
    )
    figure = replace(marks.label_figure(panels, "sensitivity"), caption=caption)
    flagged = [each.name for each in ranked if each.finding]
    few = " or ".join(each.name for each in found[:2])
    everything = f"any of the {len(found):,} results" if len(found) > 2 else few
    headline = f"The priors have little hold on {everything}"
    if flagged:
        headline = f"The priors have a hold on {listed(flagged, 3)}"
    elif ranked[0].prior < _FLAT:
        headline = "The priors are flat here, so only their bounds can matter. Try others to see"
    rows = [
        (e.name, fixed(e.prior, 3), fixed(e.likelihood, 3), e.finding or "fine") for e in ranked
    ]
    return Exhibit(headline, figure, Numbers(("Result", "Prior", "Likelihood", "Finding"), rows))
