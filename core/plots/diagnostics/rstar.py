"""R* with its uncertainty, and which half-chains the classifier could pick out."""

from __future__ import annotations

import numpy as np

from core.diagnostics.chains import comparable
from core.diagnostics.rstar import rstar
from core.diagnostics.selection import chain_numbers
from core.marginals import Normal
from core.plots.figure import Axis, Bars, Figure, Line, Mark, Panel, Rule
from core.plots.request import PlotRequest


def build(request: PlotRequest) -> Figure:
    result = rstar(request.fit)
    error = max(result.error, 0.005)
    x = result.value + error * np.linspace(-4, 4, 161)
    x = x[x >= 0]
    curve = Line(x, Normal(result.value, error).density(x), fill=0.25)
    uncertainty = Panel(
        [curve, Rule("x", 1, label="No better than a guess")],
        title="R* and its uncertainty",
        note=f"{result.value:.2f}",
        x=Axis("R*", range=(min(x[0], 0.8), max(x[-1], 1.2))),
        y=Axis("Density", from_zero=True),
        tooltip="For good chains the curve covers 1.",
        key="rstar",
    )

    compared, _ = comparable([len(chain.draws) for chain in request.fit.chains])
    numbers = [chain_numbers(request.fit)[place] for place in compared]
    hits = np.diag(result.confusion).reshape(-1, 2)
    marks: list[Mark] = [
        Bars([place - 0.2, place + 0.2], hits[place], width=0.36, colour=number)
        for place, number in enumerate(numbers)
    ]
    by_chain = Panel(
        [*marks, Rule("y", 1 / hits.size)],
        title="Draws traced to their own half-chain",
        x=Axis("Chain", ticks=[(place, str(number + 1)) for place, number in enumerate(numbers)]),
        y=Axis("Share", from_zero=True),
        tooltip="A chain whose two bars stand well above the line differs from the rest.",
        key="rstar chains",
    )
    return Figure([uncertainty, by_chain], columns=2, caption=result.sentence)
