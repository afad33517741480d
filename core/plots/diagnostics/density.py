"""Densities: the posterior of each quantity, pooled or by chain, with its interval shaded."""

from __future__ import annotations

from core.plots.diagnostics.distribution import distribution_panel
from core.plots.diagnostics.series import panel_grid
from core.plots.figure import Figure
from core.plots.request import PlotRequest


def build(request: PlotRequest) -> Figure:
    options = request.options
    tooltip = "Good chains give much the same curve. " * request.fit.is_markov
    tooltip += "The shaded part is the central interval."
    return panel_grid(
        request,
        lambda series: distribution_panel(
            series,
            "density",
            tooltip,
            prior=options["prior"],
            histogram=options["histogram"],
            by_chain=options["by_chain"] and len(series.chains) > 1,
            interval=True,
        ),
    )
