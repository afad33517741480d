"""How each kind of mark is painted."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import singledispatch

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from core.plots import figure as marks
from core.plots.framing import cell_edges
from core.plots.scales import Scale
from core.plots.thinning import thin_curve, thin_points
from gui.plots import strokes
from gui.plots.look import Look
from gui.plots.strokes import Array

_SCREEN_BIN, _PAGE_BIN = 2.0, 1.2  # device pixels, and units of the page
_CROWD = 10_000
_ARROW = 8.0
_HEAT_PIXELS = 600


@dataclass(frozen=True)
class Canvas:
    """A painter, clipped to the inside of one panel's axes."""

    painter: QPainter
    area: QRectF
    x: Scale
    y: Scale
    look: Look

    def pen(self, mark: marks.Line | marks.Steps | marks.Segments | marks.Rule) -> QPen:
        width = mark.width * self.look.weight if mark.width > 1 else mark.width  # thin is quick
        return self.look.pen(mark.colour, width, mark.alpha, getattr(mark, "dash", "solid"))

    def thinned(self, x: Array, y: Array) -> tuple[Array, Array]:
        ratio = self.painter.deviceTransform().m11()
        x, y = thin_curve(x, y, self.x, _SCREEN_BIN / ratio if self.look.on_screen else _PAGE_BIN)
        return self.x.to_page(x), self.y.to_page(y)


def _flat(*values: ArrayLike) -> list[Array]:
    return [each.ravel() for each in np.broadcast_arrays(*(np.asarray(v, float) for v in values))]


def _rows(*columns: ArrayLike) -> Array:
    table = np.column_stack(_flat(*columns))
    return table[~np.isnan(table).any(axis=1)]


@singledispatch
def paint_mark(mark: marks.Mark, canvas: Canvas) -> None:
    raise TypeError(f"Nothing paints a {type(mark).__name__}.")


@paint_mark.register
def _line(mark: marks.Line, canvas: Canvas) -> None:
    xs, ys = np.asarray(mark.x, float), np.asarray(mark.y, float)
    curves = [(xs, ys)] if ys.ndim == 1 else zip(*np.broadcast_arrays(xs, ys), strict=True)
    pen = canvas.pen(mark)
    if ys.ndim > 1 and len(ys) > 8 and canvas.look.on_screen:
        pen = strokes.hairline(pen, canvas.painter.deviceTransform().m11())
    for x, y in curves:
        _outline(canvas, *canvas.thinned(x, y), mark, pen)


@paint_mark.register
def _steps(mark: marks.Steps, canvas: Canvas) -> None:
    x = np.asarray(mark.edges, float).repeat(2)[1:-1]
    y = np.asarray(mark.heights, float).repeat(2)
    pen = canvas.pen(mark)
    pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin if len(x) < 200 else Qt.PenJoinStyle.BevelJoin)
    _outline(canvas, *canvas.thinned(x, y), mark, pen)


def _outline(canvas: Canvas, x: Array, y: Array, mark: marks.Line | marks.Steps, pen: QPen) -> None:
    if mark.fill:
        colour = canvas.look.colour(mark.colour, mark.fill)
        strokes.fill_between(canvas.painter, x, np.full_like(y, canvas.y.place(0)), y, colour)
    if mark.width:
        for along, up in strokes.unbroken(x, y):
            strokes.draw_curve(canvas.painter, along, up, pen, canvas.look)


@paint_mark.register
def _band(mark: marks.Band, canvas: Canvas) -> None:
    x, low, high = _flat(mark.x, mark.low, mark.high)
    (along, under), (_, over) = canvas.thinned(x, low), canvas.thinned(x, high)
    colour = canvas.look.colour(mark.colour, mark.alpha)
    strokes.fill_between(canvas.painter, along, under, over, colour)


@paint_mark.register
def _bars(mark: marks.Bars, canvas: Canvas) -> None:
    centre, height, width, base = _flat(mark.x, mark.heights, mark.width, mark.base)
    across, along = (centre - width / 2, centre + width / 2), (base, base + height)
    xs, ys = (along, across) if mark.horizontal else (across, along)
    (left, right), (top, foot) = np.sort(canvas.x.to_page(xs), 0), np.sort(canvas.y.to_page(ys), 0)
    boxes = _rows(left, top, right - left, foot - top)
    strokes.fill_rectangles(canvas.painter, boxes, canvas.look.colour(mark.colour, mark.alpha))


@paint_mark.register
def _stems(mark: marks.Stems, canvas: Canvas) -> None:
    x, y = canvas.thinned(*_flat(mark.x, mark.y))
    pitch = canvas.area.width() / max(len(x), 1)
    pen = canvas.look.pen(mark.colour, 1.5 if pitch > 6 else 1.0, mark.alpha)
    strokes.draw_segments(canvas.painter, _rows(x, canvas.y.place(0), x, y), pen, canvas.look)
    _scatter(canvas, x, y, "circle", min(mark.size, max(pitch, 2.0)), mark)


@paint_mark.register
def _points(mark: marks.Points, canvas: Canvas) -> None:
    x, y = _flat(mark.x, mark.y)
    _scatter(canvas, canvas.x.to_page(x), canvas.y.to_page(y), mark.symbol, mark.size, mark)


def _scatter(
    canvas: Canvas, x: Array, y: Array, symbol: str, size: float, mark: marks.Mark
) -> None:
    box = canvas.area.adjusted(-0.5, -0.5, 0.5, 0.5)
    inside = (x >= box.left()) & (x <= box.right()) & (y >= box.top()) & (y <= box.bottom())
    x, y = x[inside], y[inside]
    if len(x) > _CROWD:
        x, y = thin_points(x, y, max(size / 2, 1.0))
    colour = canvas.look.colour(mark.colour, mark.alpha)
    # A point on the edge is drawn whole.
    canvas.painter.setClipping(False)
    size *= canvas.look.weight
    strokes.draw_points(canvas.painter, x, y, symbol, size, colour, canvas.look)
    canvas.painter.setClipping(True)


@paint_mark.register
def _rug(mark: marks.Rug, canvas: Canvas) -> None:
    x, foot = np.unique(np.round(canvas.x.to_page(mark.x) * 2) / 2), canvas.area.bottom()
    pen = canvas.look.pen(mark.colour, 1.0, mark.alpha)
    strokes.draw_segments(canvas.painter, _rows(x, foot, x, foot - 7), pen, canvas.look)


@paint_mark.register
def _segments(mark: marks.Segments, canvas: Canvas) -> None:
    across, up = canvas.x.to_page, canvas.y.to_page
    ends = _rows(across(mark.x0), up(mark.y0), across(mark.x1), up(mark.y1))
    if mark.arrow:
        canvas.painter.setPen(Qt.PenStyle.NoPen)
        canvas.painter.setBrush(canvas.look.colour(mark.colour, mark.alpha))
        for row in ends:
            tail, tip = complex(*row[:2]), complex(*row[2:])
            if tip != tail:
                back = (tail - tip) * min(_ARROW / abs(tail - tip), 0.6)
                head = tip + back * np.array([0, 1 + 0.38j, 1 - 0.38j])
                canvas.painter.drawPolygon(strokes.polygon(head.real, head.imag))
                row[2:] = (tip + back).real, (tip + back).imag
    strokes.draw_segments(canvas.painter, ends, canvas.pen(mark), canvas.look)


@paint_mark.register
def _rule(mark: marks.Rule, canvas: Canvas) -> None:
    painter, area, look = canvas.painter, canvas.area, canvas.look
    upright = mark.axis == "x"
    at = (canvas.x if upright else canvas.y).place(mark.at)
    start, end = (area.left(), area.right()) if upright else (area.top(), area.bottom())
    if not start - 0.5 <= at <= end + 0.5:
        return
    at = math.floor(at) + 0.5 if look.on_screen else at
    line = (
        QLineF(at, area.top(), at, area.bottom())
        if upright
        else QLineF(area.left(), at, area.right(), at)
    )
    painter.setPen(canvas.pen(mark))
    painter.drawLine(line)
    if mark.handle and look.on_screen:
        grip = QRectF(0, 0, *((8, 22) if upright else (22, 8)))
        grip.moveCenter(line.center())
        painter.setClipping(False)
        painter.setPen(look.pen(mark.colour, 1.5))
        painter.setBrush(look.colour("paper"))
        painter.drawRoundedRect(grip, 4, 4)
        painter.setClipping(True)
    if mark.text and not look.compact:
        look.small.use(painter, look.colour(mark.colour))
        if not upright:
            under = at - look.small.height < area.top()
            look.small.draw(
                painter, area.right() - 3, at, mark.text, "right", "top" if under else "bottom"
            )
        elif at + 4 + look.small.width(mark.text) < end:
            look.small.draw(painter, at + 4, area.top() + 1, mark.text)
        else:
            look.small.draw(painter, at - 4, area.top() + 1, mark.text, "right")


@paint_mark.register
def _shade(mark: marks.Shade, canvas: Canvas) -> None:
    scale, look = canvas.x if mark.axis == "x" else canvas.y, canvas.look
    start, end = sorted((scale.place(mark.low), scale.place(mark.high)))
    box = QRectF(canvas.area)
    if mark.axis == "x":
        box.setLeft(max(start, box.left()))
        box.setRight(min(end, box.right()))
    else:
        box.setTop(max(start, box.top()))
        box.setBottom(min(end, box.bottom()))
    if box.isValid():
        canvas.painter.fillRect(box, look.colour(mark.colour, mark.alpha))
        if mark.text and not look.compact and look.small.width(mark.text) + 6 < box.width():
            look.small.use(canvas.painter, look.colour("muted"))
            look.small.draw(canvas.painter, box.left() + 3, box.top() + 1, mark.text)


@paint_mark.register
def _text(mark: marks.Text, canvas: Canvas) -> None:
    area = canvas.area
    if mark.relative:
        x, y = area.left() + mark.x * area.width(), area.bottom() - mark.y * area.height()
    else:
        x, y = canvas.x.place(mark.x), canvas.y.place(mark.y)
    if area.adjusted(-1, -1, 1, 1).contains(x, y) and not math.isnan(x + y):
        letters = canvas.look.lettering(mark.scale, mark.bold)
        text = mark.text
        if mark.relative and "\n" not in text.lstrip("\n"):
            words = text.lstrip("\n")
            letters, fitted = canvas.look.fitted(letters, words, area.width())
            text = text.removesuffix(words) + fitted
        letters.use(canvas.painter, canvas.look.colour(mark.colour, mark.alpha))
        canvas.painter.setClipping(False)
        letters.draw(canvas.painter, x, y, text, mark.align, mark.valign)
        canvas.painter.setClipping(True)


@paint_mark.register
def _shape(mark: marks.Shape, canvas: Canvas) -> None:
    painter, look = canvas.painter, canvas.look
    left, right = (canvas.x.place(mark.x + side * mark.width) for side in (-0.5, 0.5))
    top, foot = (canvas.y.place(mark.y + side * mark.height) for side in (0.5, -0.5))
    box = QRectF(left, top, right - left, foot - top).normalized()
    painter.setPen(look.pen(mark.colour, 1.2, mark.alpha, mark.dash))
    painter.setBrush(
        Qt.BrushStyle.NoBrush if mark.fill is None else look.colour(mark.fill, mark.fill_alpha)
    )
    if mark.form == "ellipse":
        painter.drawEllipse(box)
    else:
        radius = min(7.0, box.height() / 3) if mark.form == "rounded" else 0.0
        painter.drawRoundedRect(box, radius, radius)
    if not mark.text:
        return
    room = box.width() * (0.84 if mark.form == "ellipse" else 0.9)
    tall = look.body.height * (mark.text.count("\n") + 1.25)  # with air above and below
    most = min(max(box.height() / 40, 1.0), 1.4)
    if mark.text_at == "corner":
        room, most = min(room, box.width() - 10), min(max(box.height() / 250, 0.84), 1.1)
    letters = look.lettering(
        max(min(most, room / look.body.width(mark.text), box.height() / tall), 0.6)
    )
    text = letters.elide(mark.text, room * 1.08)
    letters.use(painter, look.colour("muted" if mark.text_at == "corner" else "ink"))
    if mark.text_at == "corner":
        letters.draw(painter, box.right() - 4, box.bottom() - 1, text, "right", "bottom")
    else:
        letters.draw(painter, box.center().x(), box.center().y(), text, "centre", "middle")


@paint_mark.register
def _heat_map(mark: marks.HeatMap, canvas: Canvas) -> None:
    z = np.asarray(mark.z, float)
    if not np.isfinite([*cell_edges(mark.x), *cell_edges(mark.y)] if z.size else np.nan).all():
        return
    z = z[:: math.ceil(z.shape[0] / _HEAT_PIXELS), :: math.ceil(z.shape[1] / _HEAT_PIXELS)]
    finite = z[np.isfinite(z)]
    if not finite.size:
        return
    least, most = finite.min(), finite.max()
    share = np.clip(np.nan_to_num((z - least) / (most - least or 1.0)), 0, 1)
    opacity = (share * mark.alpha * 255).astype(np.uint32)
    pixels = opacity << 24 | canvas.look.colour(mark.colour).rgb() & 0xFFFFFF
    left, right = map(canvas.x.place, cell_edges(mark.x))
    foot, top = map(canvas.y.place, cell_edges(mark.y))
    pixels = pixels[:: -1 if foot > top else 1, :: 1 if left < right else -1]
    if canvas.look.medium == "vector":  # viewers blur an image with few pixels
        for axis in (0, 1):
            pixels = pixels.repeat(_HEAT_PIXELS // pixels.shape[axis], axis)
    pixels = np.ascontiguousarray(pixels)
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_ARGB32)
    canvas.painter.drawImage(QRectF(left, top, right - left, foot - top).normalized(), image.copy())
