"""Arrays of page coordinates onto a painter, each by the quickest way that its medium has."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from types import ModuleType
from typing import Any, cast

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF

from core.fit import Array
from gui.plots.look import Look

_JAGGED_INK = 2_500.0  # pixels travelled up and down
_FEW_POINTS, _SMOOTH_TURNS = 48, 12
_MOST_INK = 500_000.0  # device pixels to a curve, in all its passes
_STAMPED_FROM = 48
_CORNERS = {
    "square": ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    "diamond": ((0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0)),
    "triangle": ((0, -1.2), (1.15, 0.85), (-1.15, 0.85)),
}
_STROKES = {"cross": ((-1, -1, 1, 1), (-1, 1, 1, -1)), "tick": ((0, -1, 0, 1),)}


@cache
def pyqtgraph() -> ModuleType:
    """It takes a quarter of a second to load, which the window does not wait for."""
    import pyqtgraph as library

    library.setConfigOption("exitCleanup", False)  # it walks every object in the process
    return cast(ModuleType, library)


def polygon(x: Array, y: Array) -> QPolygonF:
    made: QPolygonF = pyqtgraph().functions.create_qpolygonf(len(x))
    points = pyqtgraph().functions.ndarray_from_qpolygonf(made)
    points[:, 0], points[:, 1] = x, y
    return made


def unbroken(*coordinates: Array) -> Iterator[tuple[Array, ...]]:
    """The stretches of two or more points that have no NaN."""
    total = sum(coordinates[1:], coordinates[0])
    gaps = np.flatnonzero(np.isnan(total)).tolist()
    for before, after in pairwise([-1, *gaps, len(total)]):
        if after - before > 2:
            yield tuple(values[before + 1 : after] for values in coordinates)


def hairline(pen: QPen, strength: float) -> QPen:
    """One device pixel wide. Where those are fine, it needs more opacity to look as strong."""
    thin, colour = QPen(pen), pen.color()
    colour.setAlphaF(min(colour.alphaF() * strength, 1.0))
    thin.setColor(colour)
    thin.setWidth(0)
    return thin


def draw_curve(painter: QPainter, x: Array, y: Array, pen: QPen, look: Look) -> None:
    """A wide pen on a jagged curve costs hundreds of times a thin one, so such curves get care."""
    jagged = len(x) > _FEW_POINTS and _travel(y) > _JAGGED_INK and _turns(y) > _SMOOTH_TURNS
    if jagged and look.on_screen:
        _draw_jagged(painter, x, y, pen, look)
        return
    is_plain = pen.style() == Qt.PenStyle.SolidLine and pen.color().alpha() == 255
    if look.on_screen and is_plain and _SMOOTH_TURNS < len(x) <= _FEW_POINTS and _turns(y) > 4:
        # Qt fills one wide zigzag far more slowly than its strokes, whose square ends then join.
        pen = QPen(pen)
        pen.setCapStyle(Qt.PenCapStyle.SquareCap)
        draw_segments(painter, np.column_stack([x[:-1], y[:-1], x[1:], y[1:]]), pen, look)
        return
    if jagged:
        pen = QPen(pen)
        pen.setWidthF(pen.widthF() * 0.6)
    if jagged and look.medium == "image" and pen.widthF() * painter.deviceTransform().m11() > 1:
        draw_segments(painter, np.column_stack([x[:-1], y[:-1], x[1:], y[1:]]), pen, look)
    else:
        painter.setPen(pen)
        painter.drawPolyline(polygon(x, y))


def _travel(y: Array) -> float:
    return float(np.abs(y[1:] - y[:-1]).sum())


def _turns(y: Array) -> int:
    steps = np.diff(y)
    return int(np.count_nonzero(np.diff(steps[steps != 0] > 0)))


def _draw_jagged(painter: QPainter, x: Array, y: Array, pen: QPen, look: Look) -> None:
    """In hairlines: as many side by side as the pen is wide, if there is room and time."""
    ratio, travel = painter.deviceTransform().m11(), _travel(y)
    # Strokes that touch lose no ink, and if wider or more opaque would hide the curves under them.
    pitch = ratio * abs(x[-1] - x[0]) * 2 * float(y.std()) / travel
    width = max(min(pitch, ratio * max(pen.widthF(), look.weight)), 1.0) if pen.widthF() else 1.0
    passes = max(min(int(width + 0.75), int(_MOST_INK / (travel * ratio))), 1)
    painter.setPen(hairline(pen, max(width / passes, 1.0)))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, look.medium == "screen")
    reach = (min(width, passes) - 1) / ratio / 2
    for shift in np.linspace(-reach, reach, passes):
        painter.drawPolyline(polygon(x + shift, y + shift))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def fill_between(painter: QPainter, x: Array, low: Array, high: Array, colour: QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    for along, under, over in unbroken(x, low, high):
        painter.drawPolygon(polygon(np.append(along, along[::-1]), np.append(over, under[::-1])))


def draw_segments(painter: QPainter, ends: Array, pen: QPen, look: Look) -> None:
    """`ends` has a row (x0, y0, x1, y1) for each segment."""
    if not len(ends):
        return
    painter.setPen(pen)
    if look.medium == "vector" and pen.color().alpha() == 255:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        x, y = ends.reshape(-1, 2).T
        painter.drawPath(pyqtgraph().arrayToQPath(x, y, connect="pairs", finiteCheck=False))
    else:
        lines = _primitives(QLineF, ends)
        painter.drawLines(*lines.drawargs())


def fill_rectangles(painter: QPainter, boxes: Array, colour: QColor) -> None:
    """`boxes` has a row (left, top, width, height) for each."""
    if len(boxes):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        rectangles = _primitives(QRectF, boxes)
        painter.drawRects(*rectangles.drawargs())


def draw_points(
    painter: QPainter, x: Array, y: Array, symbol: str, size: float, colour: QColor, look: Look
) -> None:
    if not look.on_screen or len(x) < _STAMPED_FROM:
        draw_symbol(painter, x.tolist(), y.tolist(), symbol, size, colour)
        return
    ratio = painter.deviceTransform().m11()
    side = math.ceil((size * 1.3 + 2) * ratio)
    stamp = QPixmap(side, side)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as stamper:
        stamper.setRenderHint(QPainter.RenderHint.Antialiasing)
        stamper.scale(ratio, ratio)
        draw_symbol(stamper, [side / ratio / 2], [side / ratio / 2], symbol, size, colour)
    fields = np.empty((len(x), 10))
    fields[:, 0], fields[:, 1] = x, y
    fields[:, 2:] = 0, 0, side, side, 1 / ratio, 1 / ratio, 0, 1
    fragments = _primitives(QPainter.PixmapFragment, fields)
    first, count = fragments.drawargs()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.drawPixmapFragments(first, count, stamp)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def draw_symbol(
    painter: QPainter,
    xs: Sequence[float],
    ys: Sequence[float],
    symbol: str,
    size: float,
    colour: QColor,
) -> None:
    r = size / 2
    outlined = symbol == "ring" or symbol in _STROKES
    painter.setPen(QPen(colour, 1.3) if outlined else Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush if outlined else colour)
    for x, y in zip(xs, ys, strict=True):
        if symbol in _CORNERS:
            painter.drawPolygon([QPointF(x + a * r, y + b * r) for a, b in _CORNERS[symbol]])
        elif symbol in _STROKES:
            for a, b, c, d in _STROKES[symbol]:
                painter.drawLine(QLineF(x + a * r, y + b * r, x + c * r, y + d * r))
        else:
            painter.drawEllipse(QPointF(x, y), r, r)


def _primitives(kind: type, fields: Array) -> Any:
    """Its `drawargs` point into it, so the caller must hold it while drawing."""
    array = pyqtgraph().Qt.internals.PrimitiveArray(kind, fields.shape[1])
    array.resize(len(fields))
    array.ndarray()[:] = fields
    return array
