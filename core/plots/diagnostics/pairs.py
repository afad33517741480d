"""Pairs: every two quantities against each other, with their correlation and the divergences."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from core.diagnostics.summary import LOG_DENSITY, log_densities
from core.fit import Array
from core.marginals import Masses
from core.plots.diagnostics.distribution import draws_span, histogram_of
from core.plots.diagnostics.series import Series, chain_label, series_of, stride_for, waiting
from core.plots.figure import HIDDEN, Axis, Figure, Mark, Panel, Points, Steps, Text
from core.plots.request import PlotRequest

_MOST_QUANTITIES = 6
_MOST_POINTS, _MOST_IN_A_PANEL = 20_000, 4_000
_MOST_DIVERGENCES = 300


def build(request: PlotRequest) -> Figure:
    fit, names = request.fit, list(request.names)
    if fit.total_draws < 2:
        return Figure(message=waiting(fit))
    if len(names) == 1:
        others = [*(q.name for q in fit.quantities if q.is_parameter), *fit.names]
        others += [LOG_DENSITY.name] if log_densities(fit) else []
        names = list(dict.fromkeys(names + others))[:2]
    caption = ""
    if len(names) > _MOST_QUANTITIES:
        caption = f"The first {_MOST_QUANTITIES} of {len(names):,} quantities are shown."
    shown = [series_of(request, name) for name in names[:_MOST_QUANTITIES]]
    if len(shown) < 2:
        return Figure(message="Pairs need two quantities, and this fit has only one.")

    count = len(shown)
    most = min(_MOST_POINTS // math.comb(count, 2), _MOST_IN_A_PANEL)
    stride = stride_for(fit.total_draws, most)
    divergent = [np.flatnonzero(chain.stats.get("diverging", ())) for chain in fit.chains]
    few = stride_for(sum(map(len, divergent)), _MOST_DIVERGENCES)
    divergent = [rows[::few] for rows in divergent]
    axes = [_axis(series, divergent) for series in shown]
    panels = []
    for row, upright in enumerate(shown):
        for column, across in enumerate(shown):
            x = axes[column] if row == count - 1 else replace(axes[column], label="", ticks=())
            y = axes[row] if column == 0 else replace(axes[row], label="", ticks=())
            if column > row:
                panels.append(_correlation(across, upright))
            elif column == row:
                panels.append(_histogram(across, x))
            else:
                panels.append(_scatter(across, upright, x, y, stride, divergent))
    return Figure(panels, columns=count, caption=caption, row_height=56)


def _grid_of(series: Series) -> Masses | None:
    """A grid's draws sit on its points, and would be drawn as a comb. Each stands for a cell."""
    marginal = series.fit.marginals.get(series.name)
    return marginal if isinstance(marginal, Masses) and not marginal.discrete else None


def _axis(series: Series, divergent: Sequence[NDArray[np.intp]]) -> Axis:
    if series.obstacle:
        return Axis(series.name)
    low, high = draws_span(series)
    may_be_scale = series.quantity.low >= 0 or series.fit.model is None
    if series.ordered[0] > 0 and may_be_scale and any(map(len, divergent)):
        # A funnel's neck is at a scale's smallest values, which only a log axis opens up.
        is_wide = series.ordered[-1] > 8 * series.ordered[0]
        if is_wide and math.isinf(series.quantity.high):
            return Axis(series.name, (series.ordered[0] / 1.3, series.ordered[-1] * 1.3), log=True)
    margin = 0.6 if series.is_count else 0.05 * (high - low)
    is_whole = (low, high) == (series.ordered[0], series.ordered[-1])
    span = None if is_whole and series.fit.running else (low - margin, high + margin)
    return Axis(series.name, range=span, integer=series.is_count)


def _histogram(series: Series, x: Axis) -> Panel:
    if series.obstacle:
        return Panel(message=f"{series.name}: {series.obstacle}")
    values = np.log10(series.ordered) if x.log else series.ordered
    span = (values[0], values[-1]) if x.log else draws_span(series)
    bounds = (-math.inf, math.inf) if x.log else (series.quantity.low, series.quantity.high)
    bounds = min(bounds[0], span[0]), max(bounds[1], span[1])
    if series.is_count and not x.log and span[1] - span[0] < 60:
        edges = np.arange(span[0] - 0.5, span[1] + 1)
        heights = np.histogram(values, edges)[0] / len(values)
    else:
        edges, heights = histogram_of(values, span, min(series.sample_ess, 1500), bounds)
        if grid := _grid_of(series):
            heights = np.diff(grid.cdf(edges)) / np.diff(edges)
    marks = [
        Steps(10**edges if x.log else edges, heights, fill=0.25),
        Text(0.03, 0.97, series.name, "left", "top", bold=True, relative=True),
    ]
    y = Axis(range=(0, 1.6 * heights.max()), ticks=())
    return Panel(marks, x=x, y=y, key=f"pairs {series.name}")


def _scatter(
    across: Series,
    upright: Series,
    x: Axis,
    y: Axis,
    stride: int,
    divergent: Sequence[NDArray[np.intp]],
) -> Panel:
    jitter = np.random.default_rng(0)

    def spread(series: Series, values: Array) -> Array:
        if (grid := _grid_of(series)) and grid.edges is not None:
            cell = np.searchsorted(grid.edges[1:-1], values)
            return jitter.uniform(grid.edges[cell], grid.edges[cell + 1])
        return values + jitter.uniform(-0.25, 0.25, len(values)) if series.is_count else values

    marks: list[Mark] = []
    pairs = list(zip(across.chains, upright.chains, strict=True))
    is_many = len(pairs) > 1
    for number, (xs, ys) in zip(across.numbers, pairs, strict=True):
        marks.append(
            Points(
                spread(across, xs[::stride]),
                spread(upright, ys[::stride]),
                size=3,
                colour=number if across.fit.is_markov else "posterior",
                label=chain_label(number) if is_many else "",
                alpha=0.4,
            )
        )
    failed = [np.array([xs[at], ys[at]]) for (xs, ys), at in zip(pairs, divergent, strict=True)]
    if (points := np.concatenate(failed, axis=1)).size:
        marks.append(
            Points(points[0], points[1], 6, "diamond", colour="divergence", label="Divergence")
        )
    tooltip = (
        "A round cloud is easy to sample; a thin ridge or a cluster of divergences is trouble."
        if across.fit.is_markov
        else "In a round cloud the two are independent; in a thin ridge, hard to tell apart."
    )
    return Panel(marks, x=x, y=y, tooltip=tooltip, key=f"pairs {across.name} {upright.name}")


def _correlation(across: Series, upright: Series) -> Panel:
    stride = stride_for(across.fit.total_draws, 20_000)
    values = np.array([np.concatenate([c[::stride] for c in s.chains]) for s in (across, upright)])
    values = values[:, np.isfinite(values).all(axis=0)]
    with np.errstate(all="ignore"):
        r = float(np.corrcoef(values)[0, 1]) if values.shape[1] > 2 else math.nan
    if math.isnan(r):
        mark = Text(0.5, 0.5, "–", relative=True, colour="muted")
    else:
        is_tight = abs(r) > 0.95
        mark = Text(
            0.5,
            0.5,
            f"r = {r:z.{3 if is_tight else 2}f}".replace("-", "−"),
            scale=1 + 0.7 * abs(r),
            bold=is_tight,
            relative=True,
            colour="caution" if is_tight else "ink" if abs(r) > 0.3 else "muted",
        )
    tooltip = f"Near ±1, {upright.name} and {across.name} are hard to tell apart."
    return Panel([mark], x=HIDDEN, y=HIDDEN, tooltip=tooltip)
