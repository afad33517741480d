"""The overview: a row for each quantity, with its trace, its ranks, and its prior and posterior."""

from __future__ import annotations

from dataclasses import replace

from core.plots.diagnostics.overlay import overlay_panel
from core.plots.diagnostics.ranks import trank_panel
from core.plots.diagnostics.series import ROW_HEIGHT, series_of
from core.plots.diagnostics.trace import trace_panel
from core.plots.figure import Figure
from core.plots.request import PlotRequest


def build(request: PlotRequest) -> Figure:
    panels = []
    for name in request.names:
        series = series_of(request, name)
        has_prior = request.fit.model is not None and not series.stat
        panels += [
            trace_panel(series),
            replace(trank_panel(series), title="Ranks", note=series.warmup_note),
            replace(
                overlay_panel(series), title="Prior and posterior" if has_prior else "Posterior"
            ),
        ]
    return Figure(panels, columns=3, column_weights=(5, 3, 4), row_height=ROW_HEIGHT)
