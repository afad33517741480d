"""Painting a laid-out figure. The screen, PNG, SVG and PDF all come through here."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from core.cancel import checkpoint
from gui.plots.layout import SLANT_DEGREES, TICK_GAP, Layout, PlacedPanel
from gui.plots.legend import paint_legend
from gui.plots.look import Lettering, Look
from gui.plots.marks import Canvas, paint_mark

_NOTHING_YET = "There is nothing to draw yet."


def paint_figure(painter: QPainter, layout: Layout, look: Look) -> None:
    paint_surround(painter, layout, layout.height, look)
    for placed in layout.panels:
        checkpoint()
        paint_panel(painter, placed, look)


def paint_surround(painter: QPainter, layout: Layout, height: float, look: Look) -> None:
    """The title, legend and caption, for a window `height` tall on the figure."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    figure, left = layout.figure, layout.margin + 4
    if not layout.panels:
        box = QRectF(0, 0, layout.width, height)
        _paint_message(painter, box, figure.message or _NOTHING_YET, look)
        return
    if figure.title and not look.compact:
        letters, title = look.fitted(look.title, figure.title, layout.width - 2 * left)
        letters.use(painter, look.colour("ink"))
        letters.draw(painter, left, layout.margin * 0.8, title)
    paint_legend(painter, layout.legend, left, layout.header_height - layout.legend.height, look)
    if layout.caption:
        look.small.use(painter, look.colour("muted"))
        look.small.draw(painter, left, height - layout.footer_height + 2, "\n".join(layout.caption))


@np.errstate(all="ignore")  # whatever is not finite is skipped
def paint_panel(painter: QPainter, placed: PlacedPanel, look: Look) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if not look.compact:
        _paint_heading(painter, placed, look)
    if placed.panel.message:
        box = QRectF(placed.cell)
        box.setTop(placed.area.top())
        _paint_message(painter, box, placed.panel.message, look)
        return
    _paint_grid(painter, placed, look)
    _paint_level_labels(painter, placed, look)
    _paint_upright_labels(painter, placed, look)
    painter.save()
    painter.setClipRect(placed.area.adjusted(-1, -1, 1, 1))
    canvas = Canvas(painter, placed.area, placed.x.scale, placed.y.scale, look)
    for mark in placed.panel.marks:
        paint_mark(mark, canvas)
    painter.restore()


def paint_pinned_axis(painter: QPainter, placed: PlacedPanel, foot: float, look: Look) -> None:
    """The ticks of a tall panel whose own axis is scrolled out of sight."""
    area, cell = QRectF(placed.area), placed.cell
    area.setBottom(foot - look.small.height - TICK_GAP)
    strip = QRectF(cell.left(), area.bottom(), cell.width(), foot - area.bottom())
    painter.fillRect(strip, look.colour("paper"))
    painter.fillRect(QRectF(area.left(), strip.top(), area.width(), 1), look.colour("outline"))
    _paint_level_labels(painter, replace(placed, area=area, x=replace(placed.x, label="")), look)


def _paint_message(painter: QPainter, box: QRectF, message: str, look: Look) -> None:
    letters = look.small if box.height() < 110 or box.width() < 240 else look.body
    most = max(int(box.height() / letters.height), 1)
    shown = "\n".join(letters.wrap(message, min(box.width() - 16, 520 * look.weight), most))
    letters.use(painter, look.colour("muted"))
    letters.draw(painter, box.center().x(), box.center().y(), shown, "centre", "middle")


def _paint_heading(painter: QPainter, placed: PlacedPanel, look: Look) -> None:
    panel, area = placed.panel, placed.area
    foot = area.top() - placed.legend.height - 3
    letters, title = look.fitted(look.strong, panel.title, placed.cell.width() - 8)
    taken = letters.width(title)
    if title:
        letters.use(painter, look.colour("ink"))
        left = min(area.left(), placed.cell.right() - taken - 4)
        letters.draw(painter, left, foot - 2 * (left < area.left()), title, "left", "bottom")
    note, room = panel.note, area.width() - (taken + 10 if title else 0)
    while look.small.width(note) > room and " · " in note:
        note = note.rpartition(" · ")[0]
    if note and room > min(100, look.small.width(note)):
        letters, note = look.fitted(look.small, note, room)
        letters.use(painter, look.colour("muted"))
        letters.draw(painter, area.right(), foot, note, "right", "bottom")
    paint_legend(painter, placed.legend, area.left(), foot + 3, look)


def _paint_grid(painter: QPainter, placed: PlacedPanel, look: Look) -> None:
    area = placed.area
    left, right, top, foot = area.left(), area.right(), area.top(), area.bottom()
    xs = [_crisp(placed.x.scale.place(at), look) for at, _ in placed.x.ticks]
    ys = [_crisp(placed.y.scale.place(at), look) for at, _ in placed.y.ticks]
    grid = [QLineF(left, y, right, y) for y in ys]
    if not look.compact and placed.panel.x.ticks is None:
        grid += [QLineF(x, top, x, foot) for x in xs]
    foot = _crisp(foot, look)
    frame = [QLineF(x, foot, x, foot + 3.5) for x in xs]
    if placed.x.shown:
        frame.append(QLineF(left, foot, right, foot))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, not look.on_screen)
    for lines, role in ((grid, "grid"), (frame, "outline")):
        if lines:
            painter.setPen(look.pen(role))
            painter.drawLines(lines)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def _crisp(position: float, look: Look) -> float:
    return math.floor(position) + 0.5 if look.on_screen else position


def _paint_level_labels(painter: QPainter, placed: PlacedPanel, look: Look) -> None:
    axis, cell, area, letters = placed.x, placed.cell, placed.area, look.small
    letters.use(painter, look.colour("muted"))
    top = area.bottom() + TICK_GAP - 2
    for at, text in axis.ticks:
        x = axis.scale.place(at)
        if axis.slanted:
            _paint_turned(painter, x + 2, top + 5, -SLANT_DEGREES, text, "right", letters)
        else:
            half = letters.width(text) / 2
            x = min(max(x, cell.left() + half), cell.right() - half - 1)
            letters.draw(painter, x, top, text, "centre")
    if axis.label:
        letters, label = look.fitted(letters, axis.label, cell.width() - placed.y.gutter - 8)
        letters.use(painter, look.colour("ink"))
        foot = area.bottom() + placed.depth - 4
        x = min(area.center().x(), cell.right() - letters.width(label) / 2 - 4)
        letters.draw(painter, x, foot, label, "centre", "bottom")


def _paint_upright_labels(painter: QPainter, placed: PlacedPanel, look: Look) -> None:
    axis, cell, area, letters = placed.y, placed.cell, placed.area, look.small
    letters.use(painter, look.colour("ink" if placed.panel.y.ticks else "muted"))
    for at, text in axis.ticks:
        x, y = area.left() - TICK_GAP + 1, axis.scale.place(at)
        letters.draw(painter, x, y, text, "right", "middle")
    if axis.label and axis.gutter:
        letters, label = look.fitted(letters, axis.label, axis.gutter)
        letters.use(painter, look.colour("ink"))
        letters.draw(
            painter, cell.left() + axis.gutter, area.center().y(), label, "right", "middle"
        )
    elif axis.label:
        is_said = axis.label == placed.panel.title and letters.width(axis.label) > area.height()
        # It may pass the axes' ends, unless a long title or label across has taken that corner.
        across = cell.width() - letters.height - 8
        top = area.top() if look.strong.width(placed.panel.title) > across else cell.top()
        foot = cell.bottom() - (letters.height + 2) * (letters.width(placed.x.label) > across)
        x = cell.left() + letters.height / 2
        letters, label = look.fitted(letters, "Value" if is_said else axis.label, foot - top - 4)
        letters.use(painter, look.colour("ink"))
        half = letters.width(label) / 2
        y = min(max(area.center().y(), top + half + 2), foot - half - 2)
        _paint_turned(painter, x, y, -90, label, "centre", letters)


def _paint_turned(
    painter: QPainter, x: float, y: float, degrees: float, text: str, align: str, letters: Lettering
) -> None:
    upright = painter.transform()
    painter.translate(x, y)
    painter.rotate(degrees)
    letters.draw(painter, 0, 0, text, align, "middle")
    painter.setTransform(upright)
