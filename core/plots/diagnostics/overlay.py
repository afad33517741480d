"""The overlay: prior, posterior and, where it is known, the exact posterior, on one plot."""

from __future__ import annotations

from core.plots.diagnostics.distribution import distribution_panel
from core.plots.diagnostics.series import Series, panel_grid
from core.plots.figure import Figure, Panel
from core.plots.request import PlotRequest


def build(request: PlotRequest) -> Figure:
    return panel_grid(request, overlay_panel)


def overlay_panel(series: Series) -> Panel:
    whole_prior = series.request.options["whole_prior"]
    return distribution_panel(
        series,
        "whole prior" if whole_prior else "overlay",
        "The posterior is the prior, reshaped by the data. Where they differ, the data spoke.",
        prior=True,
        whole_prior=whole_prior,
        histogram=series.name not in series.fit.marginals,
    )
