"""A card's plot, on which a Sketch can be drawn with the mouse."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal

from core.builder.curves import Curves
from core.builder.sketch import Drawing, Point
from core.plots.builder.card import card_figure, sketch_figure
from gui.plots import FigureView

_ROOM_TO_DRAW = 170


class CardPlot(FigureView):
    drawn = Signal(str, bool)  # the heights as text, and whether the same stroke goes on

    def __init__(self, name: str) -> None:
        super().__init__(compact=True, name=f"Prior and posterior of {name}")
        self.curves: Sequence[Curves] = ()
        self._is_stale = False
        self._drawing: Drawing | None = None
        self._pen_at: Point | None = None
        self._has_drawn = False
        self.drag_started.connect(self._put_pen_down)
        self.dragged.connect(self._move_pen)
        self.drag_finished.connect(self._lift_pen)
        self.clicked.connect(self._dot)
        self._least_height = 0
        self._redraw()

    def show_curves(self, curves: Sequence[Curves], is_stale: bool) -> None:
        if (curves, is_stale) != (self.curves, self._is_stale):
            self.curves, self._is_stale = curves, is_stale
            self._redraw()

    def set_height(self, least: int) -> None:
        self._least_height = least
        self.setFixedHeight(max(least, _ROOM_TO_DRAW) if self._drawing else least)

    def show_drawing(self, drawing: Drawing | None) -> None:
        if self._pen_at is None and drawing != self._drawing:
            self._drawing = drawing
            self.drag_mode = "draw" if drawing else "none"
            shape = Qt.CursorShape.CrossCursor if drawing else Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(shape)
            self.set_height(self._least_height)
            self._redraw()

    def _redraw(self) -> None:
        if self._drawing is not None:
            self.set_figure(
                sketch_figure(self._drawing, next(iter(self.curves), None), self._is_stale)
            )
        elif self.curves:
            self.set_figure(card_figure(self.curves, self._is_stale))
        else:
            self.show_message("Its prior and posterior will show here.")

    def _put_pen_down(self, key: str, x: float, y: float) -> None:
        self._pen_at, self._has_drawn = (x, y), False
        self._move_pen(key, x, y)

    def _move_pen(self, _key: str, x: float, y: float) -> None:
        if self._drawing is None or self._pen_at is None:
            return
        drawing, self._pen_at = self._drawing.stroked(self._pen_at, (x, y)), (x, y)
        if drawing != self._drawing:
            self._drawing = drawing
            self._redraw()
            self.drawn.emit(drawing.source, self._has_drawn)
            self._has_drawn = True

    def _lift_pen(self, key: str, x: float, y: float) -> None:
        self._move_pen(key, x, y)
        self._pen_at = None

    def _dot(self, key: str, x: float, y: float) -> None:
        self._put_pen_down(key, x, y)
        self._pen_at = None
