"""Posterior predictive checks as pictures, each offered only for outcomes that it suits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from core.analysis import check
from core.analysis.check import Replicates
from core.analysis.curves import band
from core.analysis.estimate import Estimate
from core.analysis.outcomes import Outcome
from core.cancel import checkpoint
from core.diagnostics.density import bulk_span, kernel_density
from core.diagnostics.intervals import in_order
from core.fit import Array
from core.plots.analysis import marks
from core.plots.analysis.exhibit import Exhibit, rounded
from core.plots.figure import (
    Axis,
    Band,
    Bars,
    Figure,
    Line,
    Mark,
    Panel,
    Points,
    Rug,
    Rule,
    Segments,
    Stems,
)
from core.wording import percent

_CURVES = 50
_MOST_ROWS = 400
_MOST_POINTS = 3_000
_FEW_ROWS = 8
_ROWS_FOR_A_CURVE = 20  # fewer have no shape worth smoothing, and give spikes
_CENSORED = "Censored: at least this"


@dataclass(frozen=True)
class Check:
    title: str
    tooltip: str
    suits: Callable[[Outcome], bool]
    draw: Callable[[Replicates, float, str], tuple[str, Panel]]


def show_check(replicates: Replicates, kind: str, prob: float, statistic: str = "mean") -> Exhibit:
    chosen = CHECKS[kind]
    headline, panel = chosen.draw(replicates, prob, statistic)
    figure = Figure([replace(panel, tooltip=chosen.tooltip)], caption=chosen.tooltip, name=kind)
    return Exhibit(headline, figure, None, replicates.notes)


def checks_for(outcome: Outcome) -> list[str]:
    """The most telling first."""
    return [kind for kind, each in CHECKS.items() if each.suits(outcome)]


def _densities(found: Replicates, prob: float, _: str) -> tuple[str, Panel]:
    of = found.of
    some = found.simulated[:: max(len(found.simulated) // _CURVES, 1)][:_CURVES]
    spans = np.array([bulk_span(*in_order(values)) for values in (of.values, some)])
    start, stop = spans[:, 0].min(), spans[:, 1].max()
    span = start - 0.08 * (stop - start), stop + 0.08 * (stop - start)

    def smooth(values: Array) -> tuple[Array, Array]:
        checkpoint()
        return kernel_density(values, low=of.limits[0], high=of.limits[1], span=span, points=256)

    if len(of.rows) < _ROWS_FOR_A_CURVE:
        x, y = smooth(found.simulated.ravel())
        heights = np.full(len(of.values), 0.12 * y.max(initial=0) or 1.0)
        drawn: list[Mark] = [
            Line(x, y, 2.0, fill=0.15, colour="prediction", label="Simulated"),
            Stems(of.values, heights, 7, colour="data", label="Data"),
        ]
    else:
        curves = [curve for curve in map(smooth, some) if len(curve[0])]
        x, y = np.array(curves).transpose(1, 0, 2)
        drawn = [
            Line(x, y, 1.0, colour="prediction", alpha=0.25, label=f"{len(x)} simulated data sets"),
            Line(*smooth(of.values), 2.4, colour="data", label="Data"),
            Rug(of.values[:: -(-len(of.values) // 1_000)], colour="data", alpha=0.4, framed=False),
        ]
    panel = Panel(drawn, x=Axis(of.name), y=Axis("Density", from_zero=True))
    return f"Does {of.name} look like the model's own data?", panel


def _bars(found: Replicates, prob: float, _: str) -> tuple[str, Panel]:
    of, counts = found.of, check.counts(found)
    step = counts.edges[1] - counts.edges[0] if len(counts.edges) > 1 else 1.0
    x = counts.edges + (step - 1) / 2
    axis = Axis(of.name, ticks=of.labels or None, integer=True)
    note = f"The last bar is {counts.edges[-1]:g} or more" if counts.is_open else ""
    if len(of.rows) == 1:
        shares = counts.simulated.mean(axis=0)
        drawn: list[Mark] = [
            Bars(x, shares, 0.8 * step, colour="prediction", alpha=0.6, label="Simulated"),
            Rule("x", of.values[0], dash="solid", width=2.5, colour="data", label="Data"),
        ]
        tail = check.statistic(found, "mean").tail
        headline = f"The data's {of.values[0]:g} is {_placed(tail)} what the model simulates"
        return headline, Panel(drawn, note=note, x=axis, y=Axis("Probability", from_zero=True))
    if 3 * len(of.rows) < len(x):  # bars of one row or none would show no shape
        shares = counts.simulated.mean(axis=0) / len(of.rows)
        drawn = [
            Bars(x, shares, 0.8 * step, colour="prediction", alpha=0.6, label="Simulated"),
            Stems(of.values, 0.25 * shares.max(), colour="data", label="Data"),
        ]
        panel = Panel(drawn, note=note, x=axis, y=Axis("Probability", from_zero=True))
        return f"Does {of.name} look like the model's own data?", panel
    low, middle, high = band(counts.simulated, prob, discrete=True)
    drawn = [
        Bars(x, counts.observed, 0.8 * step, colour="data", alpha=0.3, label="Data"),
        Segments(x, low, x, high, 2.5, colour="prediction"),
        Points(
            x, middle, 8, colour="prediction", label=f"Simulated, with {percent(prob)} interval"
        ),
    ]
    inside = np.sum((low <= counts.observed) & (counts.observed <= high))
    headline = f"{inside} of {len(x)} bars end inside the simulated {percent(prob)} interval"
    return headline, Panel(drawn, note=note, x=axis, y=Axis("Rows", from_zero=True, integer=True))


def _calibration(found: Replicates, prob: float, _: str) -> tuple[str, Panel]:
    bins, name = check.binned(found), found.of.name
    x, (low, _middle, high) = bins.expected, band(bins.simulated, prob)
    ends = [
        max(min(low.min(), bins.observed.min()) - 0.03, 0),
        min(max(high.max(), bins.observed.max()) + 0.03, 1),
    ]
    drawn = [
        Line(ends, ends, 1.0, "dashed", colour="muted", label="Perfect calibration"),
        Segments(
            x,
            low,
            x,
            high,
            7,
            colour="prediction",
            alpha=0.4,
            label=f"Simulated {percent(prob)} interval",
        ),
        Points(x, bins.observed, 8, colour="data", label="Data, in groups"),
    ]
    inside = np.sum((low - 1e-9 <= bins.observed) & (bins.observed <= high + 1e-9))
    panel = Panel(drawn, x=Axis(f"Predicted Pr({name} = 1)"), y=Axis(f"Share with {name} = 1"))
    return f"{inside} of {len(x)} groups fall inside the simulated {percent(prob)} interval", panel


def _survival(found: Replicates, prob: float, _: str) -> tuple[str, Panel]:
    of = found.of
    times, lasting = check.kaplan_meier(of.values, of.censored)
    start = max(of.limits[0], times[0] - 0.3 * (times[-1] - times[0]))
    x = np.linspace(start, times[-1], 200)
    low, middle, high = band(check.surviving(found, x), prob)
    cut = np.unique(of.values[of.censored])[:_MOST_POINTS]
    stairs = np.repeat(np.r_[start, times], 2)[1:], np.repeat(np.r_[1, lasting], 2)[:-1]
    drawn = [
        Band(x, low, high, colour="prediction", label=f"Simulated {percent(prob)} interval"),
        Line(x, middle, colour="prediction"),
        Line(*stairs, 2.2, colour="data", label="Data (Kaplan–Meier)"),
        Points(
            cut, lasting[np.searchsorted(times, cut)], 9, "tick", colour="caution", label="Censored"
        ),
    ]
    panel = Panel(drawn, x=Axis(of.name), y=Axis("Share that lasts longer", (0, 1.03)))
    return f"Does {of.name} last as long as the model says?", panel


def _statistic(found: Replicates, prob: float, name: str) -> tuple[str, Panel]:
    result = check.statistic(found, name)
    simulated = Estimate(name, result.simulated[np.isfinite(result.simulated)])
    observed = Estimate(name, result.observed[np.isfinite(result.observed)])
    drawn = [marks.shape(simulated, "prediction", "Simulated data sets", fill=0.3)]
    if observed.is_constant:
        text = rounded(observed.mean) if observed.mean % 1 else f"{observed.mean:g}"
        label = f"Data: {text}"  # beside the rule, it would lie on the curve's peak
        drawn.append(Rule("x", observed.mean, "", "solid", 2.5, colour="data", label=label))
    else:
        drawn.append(marks.shape(observed, "data", "Data, with censored rows drawn", fill=0.1))
    above, tied = result.above_and_tied
    ties = f", and {tied:.0%} the same" if tied >= 0.005 else ""
    panel = Panel(
        drawn,
        note=f"{above:.0%} of the simulations are higher{ties}",
        x=Axis(f"{found.of.name}: {name}"),
        y=marks.y_axis(simulated),
    )
    return f"The data's {name} is {_placed(result.tail)} what the model simulates", panel


def _placed(tail: float) -> str:
    if 0.025 <= tail <= 0.975:
        return "in line with"
    return "higher than" if tail < 0.5 else "lower than"


def _intervals(found: Replicates, prob: float, _: str) -> tuple[str, Panel]:
    of = found.of
    low, middle, high = band(found.simulated, prob, of.discrete)
    outside = (of.values > high) | ((of.values < low) & ~of.censored)
    if len(of.rows) > 60:
        order = np.argsort(found.expected, kind="stable")
        shown = order[np.unique(np.linspace(0, len(order) - 1, _MOST_ROWS).astype(int))]
        x, label = np.arange(1.0, len(shown) + 1), "Rows, in order of their expected value"
    else:
        shown = np.arange(len(of.rows))
        x, label = of.rows + 1.0, "Row"
    width = float(np.clip(450 / len(x), 1.5, 10))
    size = float(np.clip(width + 1, 3.5, 8))
    y, cut, far = of.values[shown], of.censored[shown], outside[shown]
    drawn = [
        Segments(
            x,
            low[shown],
            x,
            high[shown],
            width,
            colour="prediction",
            alpha=0.3,
            label=f"Simulated {percent(prob)} interval",
        ),
        Points(x, middle[shown], size * 0.7, colour="prediction"),
        Points(x[~cut & ~far], y[~cut & ~far], size, colour="data", label="Data"),
        Points(
            x[~cut & far], y[~cut & far], size, "diamond", colour="bad", label="Data outside it"
        ),
        Points(
            x[cut],
            y[cut],
            size + 1,
            "triangle",
            colour="caution",
            label=_CENSORED if cut.any() else "",
        ),
    ]
    note = f"{len(shown):,} of {len(of.rows):,} rows shown" if len(shown) < len(of.rows) else ""
    axis = Axis(label, (x.min() - 0.8, x.max() + 0.8), integer=True)
    panel = Panel(drawn, note=note, x=axis, y=Axis(of.name, ticks=of.labels or None))
    inside = np.mean((low <= found.completed) & (found.completed <= high))
    headline = f"{inside:.0%} of the rows lie inside their {percent(prob)} interval"
    if of.discrete:  # an interval takes in the whole of each end, so it holds more than its width
        due = np.mean((low <= found.simulated) & (found.simulated <= high))
        headline += f"; the model expects {due:.0%}"
    return headline, panel


def _residuals(found: Replicates, prob: float, _: str) -> tuple[str, Panel]:
    of, bins = found.of, check.binned(found)
    drawn: list[Mark] = [Rule("y", 0)]
    if not of.is_binary:
        step = -(-len(of.rows) // _MOST_POINTS)
        x, y, cut = found.expected[::step], of.values[::step], of.censored[::step]
        size, alpha = (5.0, 0.6) if len(x) < 300 else (3.0, 0.3)
        drawn.append(
            Points(x[~cut], (y - x)[~cut], size, colour="muted", alpha=alpha, label="Rows")
        )
        label = _CENSORED if cut.any() else ""
        drawn.append(
            Points(x[cut], (y - x)[cut], size + 2, "triangle", colour="caution", label=label)
        )
    x = bins.expected
    low, _middle, high = band(bins.simulated, prob) - x
    drawn += [
        Segments(
            x,
            low,
            x,
            high,
            7,
            colour="prediction",
            alpha=0.45,
            label=f"Simulated {percent(prob)} interval",
        ),
        Points(x, bins.observed - x, 8, colour="data", label="Mean of a group of rows"),
    ]
    panel = Panel(drawn, x=Axis(f"Expected {of.name}"), y=Axis("Observed less expected"))
    return "Is there a pattern left in the residuals?", panel


def _has_predictors(outcome: Outcome) -> bool:
    varies = any(node.dim for line in outcome.lines for node in line.distribution.nodes)
    return len(outcome.rows) >= _FEW_ROWS and (varies or len(outcome.lines) > 1)


CHECKS = {
    "survival": Check(
        "Survival curves",
        "The data's curve, which allows for censoring, should stay within the simulated band.",
        lambda outcome: bool(outcome.censored.any()),
        _survival,
    ),
    "calibration": Check(
        "Calibration",
        "Of the rows given a chance of 0.3, about 30% should be ones: points near the diagonal.",
        lambda outcome: outcome.is_binary and _has_predictors(outcome),
        _calibration,
    ),
    "densities": Check(
        "Overlaid densities",
        "The data should look as if they were one of the simulated sets.",
        lambda outcome: not outcome.discrete and not outcome.censored.any(),
        _densities,
    ),
    "bars": Check(
        "Bars",
        "The data should fall where the simulations do.",
        lambda outcome: outcome.discrete,
        _bars,
    ),
    "statistic": Check(
        "A statistic",
        "The data's value should lie in the bulk of the simulated ones, not far out in a tail.",
        lambda outcome: len(outcome.rows) > 1,
        _statistic,
    ),
    "intervals": Check(
        "Intervals by row",
        "About as many rows should lie inside as the model expects, with no run of misses.",
        lambda outcome: not outcome.is_binary and len(outcome.rows) > 1,
        _intervals,
    ),
    "residuals": Check(
        "Residuals",
        "The groups' means should scatter about zero, within their intervals, with no curve.",
        _has_predictors,
        _residuals,
    ),
}
