"""What the mouse and the keys do to a plot: zoom, pan, drag a bound, draw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent

from core.plots.figure import Range, Rule
from core.plots.scales import Scale
from gui.plots.layout import PlacedPanel

if TYPE_CHECKING:
    from gui.plots.view import FigureView

_GRAB = 7.0
_LEAST_DRAG = 5.0
_LEAST_TALL = 16.0
_KEY_MOVES = {  # how much wider the range gets, and how far it slides
    Qt.Key.Key_Plus: (0.5, 0.0),
    Qt.Key.Key_Equal: (0.5, 0.0),
    Qt.Key.Key_Minus: (2.0, 0.0),
    Qt.Key.Key_Left: (1.0, -0.25),
    Qt.Key.Key_Right: (1.0, 0.25),
}


@dataclass
class _Drag:
    placed: PlacedPanel
    start: QPointF
    rule: Rule | None
    moved: bool = False


class Gestures:
    def __init__(self, view: FigureView) -> None:
        self._view = view
        self._drag: _Drag | None = None
        self._current = 0  # the panel that the keys act on

    @property
    def dragging(self) -> bool:
        return self._drag is not None

    def press(self, event: QMouseEvent) -> None:
        view = self._view
        point = view.to_scene(event.position())
        placed = view.panel_at(point)
        if event.button() != Qt.MouseButton.LeftButton or placed is None or placed.panel.message:
            event.ignore()
            return
        self._current = placed.index
        self._drag = _Drag(placed, _inside(point, placed), _handle_at(point, placed))
        if view.drag_mode == "draw" and self._drag.rule is None:
            view.drag_started.emit(placed.panel.key, *_data(point, placed))

    def move(self, event: QMouseEvent) -> None:
        view, drag = self._view, self._drag
        point = view.to_scene(event.position())
        if drag is None:
            view.viewport().setCursor(self._cursor(point))
            return
        drag.moved |= (point - drag.start).manhattanLength() >= _LEAST_DRAG
        x, y = _data(point, drag.placed)
        if drag.rule is not None:
            view.handle_moved.emit(drag.rule.handle, x if drag.rule.axis == "x" else y)
        elif view.drag_mode == "draw":
            view.dragged.emit(drag.placed.panel.key, x, y)
        elif view.drag_mode == "zoom" and drag.moved:
            view.picture.band = _band(drag, point)
            view.picture.update()

    def release(self, event: QMouseEvent) -> None:
        view, drag = self._view, self._drag
        if drag is None or event.button() != Qt.MouseButton.LeftButton:
            return
        self._drag = view.picture.band = None
        view.picture.update()
        point, placed = view.to_scene(event.position()), drag.placed
        x, y = _data(point, placed)
        if drag.rule is not None:
            return
        if view.drag_mode == "draw":
            view.drag_finished.emit(placed.panel.key, x, y)
        elif not drag.moved:
            view.clicked.emit(placed.panel.key, x, y)
        elif view.drag_mode == "zoom" and (band := _band(drag, point)).width() >= _LEAST_DRAG:
            across, up = placed.x.scale.to_data, placed.y.scale.to_data
            tall = (
                (up(band.bottom()), up(band.top()))
                if band.height() < placed.area.height()
                else None
            )
            view.zoom(placed, (across(band.left()), across(band.right())), tall)

    def wheel(self, event: QWheelEvent) -> bool:
        """The wheel zooms only with Ctrl held."""
        point = self._view.to_scene(event.position())
        placed = self._view.panel_at(point)
        held = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if not held or placed is None or self._view.drag_mode != "zoom":
            return False
        factor = 0.8 ** (event.angleDelta().y() / 120)
        self._view.zoom(placed, _stretched(placed.x.scale, point.x(), factor, 0.0))
        return True

    def key(self, event: QKeyEvent) -> bool:
        view, key = self._view, Qt.Key(event.key())
        panels = view.arrangement().panels
        if not panels or view.drag_mode != "zoom":
            return False
        if key in (Qt.Key.Key_0, Qt.Key.Key_Escape) and view.is_zoomed:
            view.reset_view()
            return True
        if key not in _KEY_MOVES:
            return False
        placed = next((each for each in panels if each.index == self._current), panels[0])
        view.zoom(placed, _stretched(placed.x.scale, placed.area.center().x(), *_KEY_MOVES[key]))
        return True

    def _cursor(self, point: QPointF) -> Qt.CursorShape:
        placed = self._view.panel_at(point)
        if placed is None or placed.panel.message:
            return Qt.CursorShape.ArrowCursor
        if rule := _handle_at(point, placed):
            return (
                Qt.CursorShape.SizeHorCursor if rule.axis == "x" else Qt.CursorShape.SizeVerCursor
            )
        active = self._view.drag_mode != "none" and placed.area.contains(point)
        return Qt.CursorShape.CrossCursor if active else Qt.CursorShape.ArrowCursor


def _inside(point: QPointF, placed: PlacedPanel) -> QPointF:
    area = placed.area
    x = min(max(point.x(), area.left()), area.right())
    return QPointF(x, min(max(point.y(), area.top()), area.bottom()))


def _data(point: QPointF, placed: PlacedPanel) -> tuple[float, float]:
    point = _inside(point, placed)
    return placed.x.scale.to_data(point.x()), placed.y.scale.to_data(point.y())


def _handle_at(point: QPointF, placed: PlacedPanel) -> Rule | None:
    def distance(rule: Rule) -> float:
        if rule.axis == "x":
            return abs(placed.x.scale.place(rule.at) - point.x())
        return abs(placed.y.scale.place(rule.at) - point.y())

    handles = [mark for mark in placed.panel.marks if isinstance(mark, Rule) and mark.handle]
    return min((rule for rule in handles if distance(rule) <= _GRAB), key=distance, default=None)


def _band(drag: _Drag, point: QPointF) -> QRectF:
    """A level drag zooms across only."""
    band = QRectF(drag.start, _inside(point, drag.placed)).normalized()
    if band.height() < _LEAST_TALL:
        band.setTop(drag.placed.area.top())
        band.setBottom(drag.placed.area.bottom())
    return band


def _stretched(scale: Scale, about: float, factor: float, slide: float) -> Range:
    shift = about + slide * scale.length
    start, end = (shift + (edge - about) * factor for edge in (scale.start, scale.end))
    return scale.to_data(start), scale.to_data(end)
