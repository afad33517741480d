"""One quantity's posterior as a panel: curves for a measure, and bars for a count."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from core.diagnostics.density import bulk_span, kernel_density
from core.diagnostics.intervals import quantiles
from core.fit import Array
from core.marginals import Marginal, Masses
from core.plots.diagnostics.priors import MarginalPrior, closed_form_prior, prior_of
from core.plots.diagnostics.series import Series, chain_label, join_notes
from core.plots.figure import Axis, Band, Bars, Line, Mark, Panel, Points, Range, Shade
from core.wording import percent

_MOST_BARS = 150  # a count that ranges wider is drawn as a curve
_MOST_DOTS = 60  # a grid this coarse shows its points
_CURVE_POINTS = 400


@dataclass(frozen=True, eq=False)
class _Subject:
    series: Series
    marginal: Marginal | None  # the posterior, where the engine knows it without draws
    exact: Marginal | None
    prior: MarginalPrior | None
    span: Range  # of the posterior
    frame: Range
    histogram: bool
    by_chain: bool
    interval: Range | None

    @property
    def label(self) -> str:
        fit = self.series.fit
        if fit.is_prior:
            return "Prior, as fitted"
        return "Posterior, as a Gaussian" if fit.engine == "quap" and self.marginal else "Posterior"

    @property
    def interval_label(self) -> str:
        return f"{percent(self.series.request.prob)} interval"


def distribution_panel(
    series: Series,
    key: str,
    tooltip: str,
    *,
    prior: bool,
    histogram: bool,
    whole_prior: bool = False,
    by_chain: bool = False,
    interval: bool = False,
) -> Panel:
    fit, key = series.fit, f"{key} {series.name}"
    marginal = fit.marginals.get(series.name)
    if marginal is None and series.obstacle:
        return Panel(title=series.name, message=series.obstacle, key=key)
    belief = prior_of(fit.model, series.name) if prior and fit.model and not series.stat else None
    span = marginal.bulk(tail=0.0003, reach=0.75) if marginal else draws_span(series)
    if not math.isfinite(4 * (span[1] - span[0])):
        return Panel(title=series.name, message="The posterior is too wide to draw.", key=key)
    frame, exact = span, _exact(series)
    if exact and not span[0] <= exact.quantile([0.5])[0] <= span[1]:
        # Chains that have not arrived are shown beside where they should be.
        low, high = exact.bulk(tail=0.0003, reach=0.75)
        frame = min(span[0], low), max(span[1], high)
    if whole_prior and belief and belief.span:
        frame = min(frame[0], belief.span[0]), max(frame[1], belief.span[1])
    ends = _interval(series, marginal) if interval else None
    subject = _Subject(series, marginal, exact, belief, span, frame, histogram, by_chain, ends)
    is_count = marginal.discrete if marginal else series.is_count
    if is_count and span[1] - span[0] <= _MOST_BARS:
        marks, x = _bars(subject)
        y = Axis("Probability", from_zero=True)
    else:
        marks, x = _curves(subject)
        y = Axis("Density", from_zero=True)
    note = join_notes([series.warmup_note, belief.note if belief else ""])
    return Panel(marks, title=series.name, note=note, x=x, y=y, tooltip=tooltip, key=key)


def histogram_of(ordered: Array, span: Range, worth: float, bounds: Range) -> tuple[Array, Array]:
    """Edges and densities. The edges are round numbers, so they hold still as draws arrive."""
    wanted = (span[1] - span[0]) / np.clip(2.6 * worth ** (1 / 3), 8, 70)
    wanted = max(wanted, 4 * math.ulp(max(map(abs, span))), 1e-300)  # floats come no finer
    unit = 10.0 ** math.floor(math.log10(wanted))
    width = unit * min((1, 2, 2.5, 5, 10), key=lambda step: abs(math.log(step * unit / wanted)))
    steps = np.arange(math.floor(span[0] / width), math.floor(span[1] / width) + 2, dtype=float)
    edges = np.unique(np.clip(steps * width, *bounds))
    below = np.append(
        np.searchsorted(ordered, edges[:-1]), np.searchsorted(ordered, edges[-1], "right")
    )
    return edges, np.diff(below) / (len(ordered) * np.diff(edges))


def draws_span(series: Series) -> Range:
    return bulk_span(series.ordered, np.ones(len(series.ordered)))


def _interval(series: Series, marginal: Marginal | None) -> Range:
    prob = series.request.prob
    if marginal:
        return marginal.interval(prob)
    low, high = quantiles(series.ordered, [(1 - prob) / 2, (1 + prob) / 2])
    return float(low), float(high)


def _exact(series: Series) -> Marginal | None:
    fit = series.fit
    if fit.model is None or fit.engine == "exact":
        return None
    from core.engines.exact import exact_posterior

    return exact_posterior(fit.model, fit.settings.prior_only).get(series.name)


def _bounds(subject: _Subject) -> Range:
    """The quantity's bounds, unless the posterior drawn, such as a Gaussian, spills over them."""
    quantity = subject.series.quantity
    return min(quantity.low, subject.span[0]), max(quantity.high, subject.span[1])


def _hard_edges(series: Series, span: Range, bounds: Range) -> Range:
    """Tighter bounds, where a prior such as a step rules out all that lies beyond the draws."""
    model = series.fit.model
    prior = closed_form_prior(model, series.name) if model and not series.stat else None
    edges = list(bounds)
    if prior is None or prior.density is None:
        # Another tool's draws and a definition come without bounds, but may stop short at 0 or 1.
        least, most = series.ordered[[0, -1]]
        if span[0] < 0 <= least:
            edges[0] = 0.0
        if least >= 0 and most <= 1 < span[1]:
            edges[1] = 1.0
        return edges[0], edges[1]
    for side, last in enumerate(series.ordered[[0, -1]]):
        outwards = np.linspace(last, span[side], 200)
        is_possible = prior.density(outwards) > 0
        if is_possible[0] and not is_possible[-1] and (span[side] > last) == bool(side):
            edges[side] = float(outwards[np.flatnonzero(is_possible)[-1]])
    return edges[0], edges[1]


def _curves(subject: _Subject) -> tuple[list[Mark], Axis]:
    series, marginal = subject.series, subject.marginal
    low, high = bounds = _bounds(subject)
    margin = 0.06 * (subject.span[1] - subject.span[0])
    span = max(subject.span[0] - margin, low), min(subject.span[1] + margin, high)
    start, stop = min(span[0], subject.frame[0]), max(span[1], subject.frame[1])
    if stop - start > 0.4 * (high - low):
        start, stop = bounds
    if span[1] - span[0] > 0.4 * (stop - start):
        span = start, stop
    low, high = edges = bounds if marginal else _hard_edges(series, span, bounds)

    def smooth(draws: Array, share: float = 1.0) -> tuple[Array, Array]:
        ess = series.sample_ess * share
        return kernel_density(draws, low=low, high=high, span=span, ess=ess, points=_CURVE_POINTS)

    if marginal is None:
        x, y = smooth(series.ordered)
    elif marginal.discrete:
        x = np.unique(np.round(np.linspace(*span, _CURVE_POINTS)))
        y = marginal.density(x)
    else:
        x = np.linspace(*span, _CURVE_POINTS)
        y = marginal.density(x)

    marks: list[Mark] = []
    if subject.histogram and not series.obstacle:
        cuts, heights = histogram_of(series.ordered, subject.span, series.sample_ess, edges)
        widths, label = np.diff(cuts), "Draws"
        if isinstance(marginal, Masses) and not marginal.discrete:
            # Draws that sit on a grid's points would fill the bins unevenly, like a comb.
            heights, label = np.diff(marginal.cdf(cuts)) / widths, "Binned"
        marks.append(Bars(cuts[:-1] + widths / 2, heights, widths * 0.92, alpha=0.22, label=label))
    if subject.interval and subject.histogram:
        marks.insert(0, Shade("x", *subject.interval, label=subject.interval_label))
    elif subject.interval and len(x):
        inside = np.unique(np.clip(x, *subject.interval))
        label = subject.interval_label
        marks.append(Band(inside, 0, np.interp(inside, x, y), label=label, alpha=0.22))
    if subject.prior:
        marks += _prior_curve(subject.prior, (start, stop), span, bounds, y)
    if subject.by_chain:
        for number, draws in zip(series.numbers, series.samples, strict=True):
            curve = smooth(draws, 1 / len(series.samples))
            marks.append(Line(*curve, width=1.4, colour=number, label=chain_label(number)))
    else:
        fill = 0.0 if subject.histogram or subject.interval else 0.22
        marks.append(Line(x, y, width=2, fill=fill, label=subject.label))
    # A definition's bins, which keep its moments, are no points of a grid.
    if (
        isinstance(marginal, Masses)
        and marginal.moments is None
        and len(marginal.points) <= _MOST_DOTS
    ):
        marks.append(Points(marginal.points, marginal.heights, size=6))
    if subject.exact:
        at = np.union1d(*(np.linspace(*ends, _CURVE_POINTS) for ends in (span, (start, stop))))
        marks.append(
            Line(at, subject.exact.density(at), dash="dashed", colour="exact", label="Exact")
        )
    return marks, Axis(series.name, range=_steady(start, stop, bounds, series.fit.running))


def _steady(start: float, stop: float, bounds: Range, running: bool) -> Range:
    """During a run, a range with round ends, which seldom needs to move."""
    if not running:
        return start, stop
    step = 2.0 ** math.floor(math.log2((stop - start) / 6))
    return max(math.floor(start / step) * step, bounds[0]), min(
        math.ceil(stop / step) * step, bounds[1]
    )


def _prior_curve(
    prior: MarginalPrior, frame: Range, span: Range, bounds: Range, posterior: Array
) -> list[Mark]:
    margin = 0.2 * (frame[1] - frame[0])
    wide = np.linspace(frame[0] - margin, frame[1] + margin, _CURVE_POINTS)
    x = np.unique(np.clip(np.concatenate([wide, np.linspace(*span, 100)]), *bounds))
    peak = np.max(posterior[np.isfinite(posterior)], initial=0.0)
    if prior.density is None:
        if not prior.is_flat:
            return []
        level = np.full(2, 0.05 * peak)  # an improper prior has no height of its own
        return [Line(x[[0, -1]], level, dash="dotted", colour="prior", label="Improper prior")]
    y = prior.density(x)
    # The frame makes room for a prior that is taller than the posterior, but not for a spike.
    shown = y[(x >= frame[0]) & (x <= frame[1]) & np.isfinite(y)]
    framed = bool(np.isfinite(y).all() and np.max(shown, initial=0.0) < 2.5 * peak)
    return [Line(x, y, fill=0.1, colour="prior", label="Prior", framed=framed)]


def _bars(subject: _Subject) -> tuple[list[Mark], Axis]:
    series, quantity = subject.series, subject.series.quantity
    start, stop = subject.frame if np.ptp(subject.frame) <= 4 * _MOST_BARS else subject.span
    if quantity.high - quantity.low <= max(12, 2 * (stop - start)):
        start, stop = quantity.low, quantity.high
    x = np.arange(math.ceil(start), math.floor(stop) + 1, dtype=float)

    def shares(draws: Array) -> Array:
        return np.histogram(draws, len(x), (x[0] - 0.5, x[-1] + 0.5))[0] / max(len(draws), 1)

    marks: list[Mark] = []
    if subject.interval:
        low, high = subject.interval
        label = subject.interval_label
        marks.append(Shade("x", low - 0.5, high + 0.5, label=label))
    masses = subject.marginal.density(x) if subject.marginal else shares(series.ordered)
    if subject.prior and subject.prior.density:
        marks.append(Bars(x - 0.2, subject.prior.density(x), 0.38, colour="prior", label="Prior"))
        marks.append(Bars(x + 0.2, masses, 0.38, label=subject.label))
    else:
        alpha, label = (0.22, "Draws") if subject.by_chain else (0.85, subject.label)
        marks.append(Bars(x, masses, alpha=alpha, label=label))
    if subject.by_chain:
        offsets = np.linspace(-0.2, 0.2, len(series.samples))
        for number, draws, offset in zip(series.numbers, series.samples, offsets, strict=True):
            marks.append(
                Points(x + offset, shares(draws), colour=number, label=chain_label(number))
            )
    return marks, Axis(series.name, range=(x[0] - 0.7, x[-1] + 0.7), integer=True)
