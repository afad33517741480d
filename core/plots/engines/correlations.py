"""The correlations among the parameters of a quadratic approximation."""

from __future__ import annotations

import numpy as np

from core.plots.figure import Axis, Figure, Mark, Numbers, Panel, Shape
from core.plots.request import PlotRequest

_MOST = 16


def build(request: PlotRequest) -> Figure:
    every = list(request.fit.details["names"])
    names = [name for name in request.names if name in every]
    names = (names if len(names) > 1 else every)[:_MOST]
    axes = np.asarray(request.fit.details["axes"])[[every.index(name) for name in names]]
    axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    correlations = axes @ axes.T
    marks: list[Mark] = [
        Shape(
            column,
            row,
            0.94,
            0.94,
            "rounded",
            f"{round(value, 2) + 0.0:.2f}",
            fill="faint" if row == column else "posterior" if value > 0 else "approximation",
            fill_alpha=0.3 if row == column else 0.04 + 0.6 * abs(value),
            colour="faint",
        )
        for (row, column), value in np.ndenumerate(correlations)
    ]
    ticks, end = list(enumerate(names)), len(names) - 0.5
    panel = Panel(
        marks,
        title="Correlations in the Gaussian",
        x=Axis("Parameter", (-0.5, end), ticks),
        y=Axis("Parameter", (end, -0.5), ticks),
        tooltip="Near 0, learning one parameter would say nothing of the other.",
    )
    rows = [[name, *row] for name, row in zip(names, correlations.tolist(), strict=True)]
    return Figure([panel], row_height=26.0 * len(names), numbers=Numbers(["", *names], rows))
