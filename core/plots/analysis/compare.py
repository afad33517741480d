"""Fits side by side: their ranking, their parameters, and the rows that sway them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from core.analysis.ask import result_of
from core.analysis.compare import Comparison, Entry, influential, rows_of
from core.analysis.loo import loo
from core.analysis.outcomes import outcomes_of
from core.fit import Fit
from core.language.places import label_number
from core.plots.analysis import marks
from core.plots.analysis.exhibit import Exhibit, fixed, rounded, summary_cells, summary_header
from core.plots.figure import Axis, Figure, Mark, Numbers, Panel, Points, Rule, Segments, Text
from core.wording import counted, percent

_MOST_PANELS = 12
_MOST_LEVELS = 90
_MOST_POINTS = 4_000
_LISTED_ROWS = 200


def show_ranking(comparison: Comparison, by_waic: bool = False) -> Exhibit:
    entries = sorted(comparison.entries, key=lambda e: -(e.waic if by_waic else e.loo).difference)
    scores = [e.criteria.waic if by_waic else e.criteria.loo for e in entries]
    ranks = [e.waic if by_waic else e.loo for e in entries]
    method = "WAIC" if by_waic else "PSIS-LOO"
    y = np.arange(len(entries), dtype=float)
    elpd, se, fitted = np.array([(s.elpd, s.se, s.elpd + s.penalty) for s in scores]).T
    spread = np.array([rank.difference_se for rank in ranks])[1:]
    drawn: list[Mark] = [
        Rule("x", elpd[0]),
        Points(fitted, y, 8, "ring", colour="muted", label="On the rows it was fitted to"),
        Segments(elpd - se, y, elpd + se, y, 2.0),
        Points(elpd, y, 10, label=f"On new rows, by {method}, ± 1 SE"),
    ]
    if len(entries) > 1:
        above, label = y[1:] - 0.25, "± 1 SE of the difference from the best"
        drawn.append(
            Segments(elpd[1:] - spread, above, elpd[1:] + spread, above, 2.0, colour="likelihood")
        )
        drawn.append(Points(elpd[1:], above, 9, "triangle", colour="likelihood", label=label))
    panel = Panel(
        drawn,
        x=Axis("Expected log predictive density (higher is better)"),
        y=Axis(range=(len(y) - 0.4, -0.6), ticks=[(at, e.name) for at, e in enumerate(entries)]),
        tooltip="A difference of less than two of its own standard errors could be chance.",
    )
    header = ["Fit", f"elpd ({'WAIC' if by_waic else 'LOO'})", "SE", "Difference", "Its SE"]
    header += ["Parameters", "Weight", "Stacking", "Highest k"]
    rows = [
        [
            entry.name,
            *map(fixed, (score.elpd, score.se, rank.difference, rank.difference_se, score.penalty)),
            *(fixed(x, 2) for x in (rank.weight, rank.stacking_weight, entry.criteria.max_k)),
        ]
        for entry, score, rank in zip(entries, scores, ranks, strict=True)
    ]
    if any(entry.fit.log_marginal_likelihood is not None for entry in entries):
        header += ["Log marginal", "Bayes factor"]
        rows = [row + _evidence(entry) for row, entry in zip(rows, entries, strict=True)]
    notes = list(comparison.notes)
    if len(entries) == 1:
        headline = f"{entries[0].name} has an elpd of {fixed(elpd[0])}"
    else:
        gap, error = -ranks[1].difference, ranks[1].difference_se
        is_clear = gap > 2 * error and gap > 4
        verdict = "predicts best" if is_clear else f"is ahead of {entries[1].name}, but not clearly"
        headline = f"{entries[0].name} {verdict}: by {fixed(gap)}" + (
            f" ± {fixed(error)}" * math.isfinite(error)
        )
        if gap < 0.05:
            headline = f"{entries[0].name} and {entries[1].name} predict equally well"
    figure = Figure([panel], row_height=60 + 34 * len(y), name="comparison")
    return Exhibit(
        headline, figure, Numbers(header, rows), notes, "caution" if comparison.notes else "info"
    )


def _evidence(entry: Entry) -> list[str]:
    log = entry.fit.log_marginal_likelihood
    return [fixed(math.nan if log is None else log, 3), rounded(math.exp(entry.log_bayes_factor))]


def variables_of(fits: Mapping[str, Fit]) -> list[str]:
    """Those with levels, which get a plot of their own."""
    found = (q.variable for fit in fits.values() for q in fit.quantities if q.labels)
    return list(dict.fromkeys(found))


def show_parameters(fits: Mapping[str, Fit], prob: float, variable: str = "") -> Exhibit:
    """Every scalar result, overlaid; or the levels of one variable, as intervals."""
    quantities = {q.name: q for fit in fits.values() for q in fit.quantities}
    if not quantities:
        message = "With no parameters, there is no posterior to draw."
        return Exhibit("There are no parameters to compare", Figure(message=message))
    variable = variable or (
        "" if any(not q.labels for q in quantities.values()) else variables_of(fits)[0]
    )
    names = [
        n for n, q in quantities.items() if (q.variable == variable if variable else not q.labels)
    ]
    names.sort(key=lambda name: -sum(name in fit.columns for fit in fits.values()))
    most = _MOST_LEVELS if variable else _MOST_PANELS
    notes = [f"The first {most} of {len(names):,} are shown."] if len(names) > most else []
    names = names[:most]
    notes += [f"{label} has no parameters." for label, fit in fits.items() if not fit.quantities]
    found = {
        label: [result_of(fit, name) if name in fit.columns else None for name in names]
        for label, fit in fits.items()
    }
    header = ("Result", "Fit", *summary_header(prob))
    numbers = Numbers(
        header,
        [
            (name, label, *summary_cells(estimate, prob))
            for at, name in enumerate(names)
            for label, estimates in found.items()
            if (estimate := estimates[at])
        ],
    )
    if variable:
        series = [(label, at, estimates) for at, (label, estimates) in enumerate(found.items())]
        panels = marks.forest(names, series, prob, f"Mean and {percent(prob)} interval")
        figure = replace(marks.label_figure(panels, "parameters", len(fits)), numbers=numbers)
    else:
        panels = []
        for row, name in enumerate(names):
            present = [
                (at, label, e) for at, (label, each) in enumerate(found.items()) if (e := each[row])
            ]
            drawn = [
                marks.shape(e, at, label, fill=0.1, place=(place, len(present)))
                for place, (at, label, e) in enumerate(present)
            ]
            x, y = marks.x_axis(name, [e for *_, e in present]), marks.y_axis(present[0][2])
            panels.append(
                Panel(drawn, x=x, y=y, tooltip="One curve for each fit that has this result.")
            )
        columns = 2 if len(panels) == 4 else min(len(panels), 3)
        figure = Figure(panels, columns=columns, row_height=140, name="parameters", numbers=numbers)
    what = f"The levels of {variable}" if variable else "The parameters"
    where = counted(len(fits), "fit") if len(fits) > 1 else "one fit, with none to compare yet"
    return Exhibit(f"{what} in {where}", figure, None, notes)


def show_influence(name: str, fit: Fit) -> Exhibit:
    found, model = loo(fit), fit.model
    assert model is not None
    places, limit = rows_of(model), found.k_limit
    worst, is_high = influential(fit)
    x, k = places + 1.0, np.where(np.isinf(found.pareto_k), 2.0, found.pareto_k)
    low = np.flatnonzero(~(k > limit))[:: -(-len(k) // _MOST_POINTS)]
    low = np.union1d(low, worst[: 0 if is_high else 1]).astype(int)  # it is named, so it is drawn
    high = np.flatnonzero(k > limit)[:_MOST_POINTS]
    drawn: list[Mark] = [
        Rule("y", limit, f"{limit:.2g}", colour="bad"),
        Points(x[low], k[low], 6 if len(k) < 300 else 3.5, alpha=0.6, label="Reliable"),
        Points(
            x[high], k[high], 8, "diamond", colour="bad", label="Influential" if is_high else ""
        ),
        *(
            Text(x[at], k[at], f"  {x[at]:.0f}", "left", scale=0.9, framed=False)
            for at in worst[: 5 if is_high else 1]
        ),
    ]
    panel = Panel(
        drawn,
        x=Axis(
            "Row",
            (x.min() - 0.5 - 0.01 * np.ptp(x), x.max() + 0.5 + 0.04 * np.ptp(x)),
            integer=True,
        ),
        y=Axis("Pareto k", from_zero=True),
        tooltip="Leaving out a row above the line would change the posterior a good deal.",
        message="" if np.isfinite(k).any() else "No row's weights have a tail to fit.",
    )
    outcome = next(iter(outcomes_of(model).values()))
    shown = [
        n for n in (outcome.name, *outcome.input_names) if model.table and n in model.table.names
    ]
    columns = (
        [model.table[n] for n in dict.fromkeys(shown)][:6]
        if model.rows.reasons is not None and model.table
        else []
    )
    rows = [
        [
            f"{places[at] + 1:,}",
            *(_cell(column.text(int(places[at]))) for column in columns),
            fixed(found.pareto_k[at], 2),
            fixed(found.loo.pointwise[at], 2),
        ]
        for at in worst[:_LISTED_ROWS]
    ]
    header = ["Row", *(column.name for column in columns), "Pareto k", "elpd"]
    if len({line.name for line in model.likelihoods}) > 1:  # each outcome has its own row 1
        ends = np.cumsum([len(line.rows) for line in model.likelihoods])
        lines = ends.searchsorted(worst[:_LISTED_ROWS], "right")
        header.insert(0, "Outcome")
        rows = [[model.likelihoods[at].name, *row] for at, row in zip(lines, rows, strict=True)]
    table = Numbers(header, rows)
    headline = f"{name}: no row is too influential"
    if is_high:
        headline = f"{name}: {counted(len(worst), 'row')} with Pareto k above {limit:.2g}"
    return Exhibit(headline, Figure([panel], name="pareto-k"), table if rows else None)


def _cell(text: str) -> str:
    number = label_number(text)
    return text if number is None or len(text) < 9 else f"{number:.6g}"
