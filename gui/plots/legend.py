"""A legend: a swatch and a label for each kind of mark, flowing in rows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from core.plots import figure as marks
from core.plots.figure import Mark, Panel
from gui.plots.look import Look
from gui.plots.strokes import draw_symbol

_SWATCH = 16.0
_GAP = 5.0
_BETWEEN = 14.0
_MOST_ROWS = 3


@dataclass(frozen=True)
class Legend:
    entries: list[tuple[float, float, str, Mark | None]]  # x, y, label, and a mark to mimic
    height: float


def lay_out_legend(panels: Iterable[Panel], width: float, look: Look) -> Legend:
    labelled: dict[str, Mark] = {}
    for panel in panels:
        for mark in () if panel.message else panel.marks:
            if mark.label and not (isinstance(mark, marks.Points) and np.size(mark.x) == 0):
                labelled.setdefault(mark.label, mark)
    pitch = look.small.height + 3
    entries: list[tuple[float, float, str, Mark | None]] = []
    x, row = 0.0, 0
    for label, mark in labelled.items():
        text = look.small.elide(label, width - _SWATCH - _GAP)
        needed = _SWATCH + _GAP + look.small.width(text)
        if x and x + needed > width:
            if row + 1 == _MOST_ROWS:
                entries[-1] = (*entries[-1][:2], f"+{len(labelled) - len(entries) + 1} more", None)
                break
            x, row = 0.0, row + 1
        entries.append((x, row * pitch, text, mark))
        x += needed + _BETWEEN
    return Legend(entries, (row + 1) * pitch if entries else 0.0)


def paint_legend(painter: QPainter, legend: Legend, left: float, top: float, look: Look) -> None:
    for x, y, text, mark in legend.entries:
        middle = top + y + look.small.height / 2
        if mark is not None:
            _paint_swatch(painter, mark, QRectF(left + x, middle - 4.5, _SWATCH, 9), look)
        look.small.use(painter, look.colour("ink" if mark else "muted"))
        look.small.draw(painter, left + x + (_SWATCH + _GAP if mark else 0), top + y, text)


def _paint_swatch(painter: QPainter, mark: Mark, box: QRectF, look: Look) -> None:
    centre = box.center()
    if isinstance(mark, marks.Points | marks.Stems | marks.Rug):
        symbol = "tick" if isinstance(mark, marks.Rug) else getattr(mark, "symbol", "circle")
        colour = look.colour(mark.colour, max(mark.alpha, 0.7))
        draw_symbol(painter, [centre.x()], [centre.y()], symbol, 7.0, colour)
    elif isinstance(mark, marks.Line | marks.Steps | marks.Segments | marks.Rule):
        fill = getattr(mark, "fill", 0.0)
        if fill:
            painter.fillRect(box, look.colour(mark.colour, fill))
        if mark.width:
            dash = "solid" if isinstance(mark, marks.Steps) else mark.dash
            width = min(max(mark.width, 2.0), 4.0)
            painter.setPen(look.pen(mark.colour, width, max(mark.alpha, 0.7), dash))
            level = box.top() if fill else centre.y()
            painter.drawLine(QLineF(box.left(), level, box.right(), level))
    else:
        painter.fillRect(box, look.colour(mark.colour, max(mark.alpha, 0.15)))
