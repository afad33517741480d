"""The numbers behind a figure, as one long table."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from core.cancel import checkpoint
from core.plots import figure as marks
from core.plots.figure import Axis, Cell, Figure, Mark, Numbers
from core.plots.selection import panel_name, standing_alone

_COORDINATES = ("x", "x_end", "y", "y_end", "value")


def numbers_of(figure: Figure) -> Numbers:
    """The figure's own table if it has one; otherwise a row for each point of each mark."""
    if figure.numbers is not None:
        return figure.numbers
    blocks = []
    for index, panel in standing_alone(figure).items():
        name = panel_name(panel, index)
        axes = {"x": panel.x, "y": panel.y}
        for mark in panel.marks:
            checkpoint()
            if found := _coordinates(mark):
                arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in found.values()))
                columns = {
                    key: _cells(array, axes.get(key[0]))
                    for key, array in zip(found, arrays, strict=True)
                }
                blocks.append((name, _series(mark), arrays[0].size, columns))
    used = [key for key in _COORDINATES if any(key in block[3] for block in blocks)]
    rows = [
        (name, series, *cells)
        for name, series, size, columns in blocks
        for cells in zip(*(columns.get(key, [None] * size) for key in used), strict=True)
    ]
    return Numbers(("panel", "series", *used), rows)


def _series(mark: Mark) -> str:
    colour = mark.colour if isinstance(mark.colour, str) else f"series {mark.colour + 1}"
    return mark.label or f"{colour} {type(mark).__name__.lower()}"


def _cells(array: np.ndarray, axis: Axis | None) -> list[Cell]:
    categories = dict(axis.ticks or ()) if axis else {}
    return [
        None if value != value else categories.get(value, value) for value in array.ravel().tolist()
    ]


def _coordinates(mark: Mark) -> dict[str, ArrayLike]:
    match mark:
        case marks.Line() | marks.Points() | marks.Stems():
            return {"x": mark.x, "y": mark.y}
        case marks.Steps():
            edges = np.asarray(mark.edges)
            return {"x": edges[:-1], "x_end": edges[1:], "y": mark.heights}
        case marks.Band():
            return {"x": mark.x, "y": mark.low, "y_end": mark.high}
        case marks.Bars(horizontal=True):
            return {"x": mark.heights, "y": mark.x}
        case marks.Bars():
            return {"x": mark.x, "y": mark.heights}
        case marks.Rug():
            return {"x": mark.x}
        case marks.Segments():
            return {"x": mark.x0, "x_end": mark.x1, "y": mark.y0, "y_end": mark.y1}
        case marks.Rule():
            return {mark.axis: mark.at}
        case marks.HeatMap():
            return {"x": mark.x, "y": np.asarray(mark.y)[:, None], "value": mark.z}
    return {}
