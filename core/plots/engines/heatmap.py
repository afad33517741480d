"""A grid's joint posterior, two parameters at a time."""

from __future__ import annotations

from itertools import combinations

from core.engines.layout import unknowns
from core.fit import Fit
from core.plots.contours import contours
from core.plots.engines.curves import surface_of
from core.plots.figure import Axis, Figure, HeatMap, Mark, Panel
from core.plots.request import PlotRequest


def build(request: PlotRequest) -> Figure:
    fit = request.fit
    names = [quantity.name for quantity in unknowns(fit.model)] if fit.model else []
    panels = [heat_panel(fit, across, up) for across, up in combinations(names, 2)]
    return Figure(panels, columns=min(max(len(panels), 1), 3), row_height=220)


def heat_panel(fit: Fit, across: str, up: str) -> Panel:
    x, y, z = surface_of(fit, across, up)
    marks: list[Mark] = [HeatMap(x, y, z)]
    if min(z.shape) >= 30:
        marks.append(contours(x, y, z, colour="ink", alpha=0.35))
    return Panel(
        marks,
        title=f"{up} and {across}",
        x=Axis(across, integer=fit.quantity(across).discrete),
        y=Axis(up, integer=fit.quantity(up).discrete),
        tooltip="The stronger the colour, the more probable the pair of values.",
        key=f"heat {across} {up}",
    )
