"""Rebuilding only the quantities of a tall figure that are in sight."""

from __future__ import annotations

from dataclasses import replace

from core.plots.figure import Figure
from core.plots.kinds import PlotKind
from core.plots.request import PlotRequest


def rebuild_part(kind: PlotKind, request: PlotRequest, old: Figure, in_sight: range) -> Figure:
    """Bring the panels `in_sight` up to date in `old`, a figure from earlier in the same run.

    The whole figure is built if its panels do not each belong to one quantity.
    """
    each, rest = divmod(len(old.panels), len(request.names) or 1)
    is_matrix = len(old.panels) == len(request.names) ** 2
    if rest or not each or not in_sight or old.numbers or is_matrix:
        return kind.build(request)
    first, last = in_sight[0] // each, in_sight[-1] // each + 1
    part = kind.build(replace(request, names=request.names[first:last]))
    before, within, after = (
        old.panels[start:stop]
        for start, stop in ((0, first * each), (first * each, last * each), (last * each, None))
    )
    if [panel and panel.key for panel in within] != [panel and panel.key for panel in part.panels]:
        return kind.build(request)
    return replace(old, panels=[*before, *part.panels, *after], caption=part.caption)
