"""Autocorrelation: how much each draw resembles those before it."""

from __future__ import annotations

import math

import numpy as np

from core.diagnostics.autocovariance import autocorrelation
from core.plots.diagnostics.series import Series, chain_label, panel_grid
from core.plots.figure import Axis, Figure, Line, Mark, Panel, Points, Rule, Shade
from core.plots.request import PlotRequest

_MOST_LIVE, _MOST_FINAL = 8_000, 500_000  # of each chain's latest draws


def build(request: PlotRequest) -> Figure:
    return panel_grid(request, _panel)


def _panel(series: Series) -> Panel:
    key, lags = f"acf {series.name}", series.request.options["lags"]
    if series.obstacle:
        return Panel(title=series.name, message=series.obstacle, key=key)
    most = _MOST_LIVE if series.fit.running else _MOST_FINAL
    chains = [
        chain[-most:] for chain in (series.warmups if series.is_warming_up else series.chains)
    ]
    noise = 1.96 / math.sqrt(max(map(len, chains)))
    marks: list[Mark] = [
        Shade("y", -noise, noise, label="Range for independent draws", alpha=0.2),
        Rule("y", 0, dash="solid"),
    ]
    lowest = 0.0
    for number, chain in zip(series.numbers, chains, strict=True):
        values = autocorrelation(np.ascontiguousarray(chain, dtype=float), lags)
        if len(chain) > 1 and chain.min() == chain.max():
            values = np.ones(len(values))  # a chain that never moves forgets nothing
        x = np.arange(len(values))
        marks.append(Line(x, values, width=1.4, colour=number, label=chain_label(number)))
        if lags <= 40:
            marks.append(Points(x, values, size=3.5, colour=number))
        lowest = np.fmin.reduce(values, initial=lowest)
    return Panel(
        marks,
        title=series.name,
        note=series.warmup_note or series.ess_note,
        x=Axis("Lag", range=(-0.02 * lags, 1.02 * lags), integer=True),
        y=Axis("Autocorrelation", range=(math.floor(4 * lowest - 0.2) / 4, 1.05)),
        tooltip="In good chains it falls into the grey band within a few lags.",
        key=key,
    )
