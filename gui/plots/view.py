"""A widget that shows any Figure, and reports what the mouse does in data coordinates."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFontInfo,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QSizePolicy, QToolTip

from core.plots.figure import Figure, Panel, Range
from core.plots.framing import Frame, frame, opened
from gui.plots.gestures import Gestures
from gui.plots.layout import Layout, PlacedPanel, lay_out
from gui.plots.look import Look
from gui.plots.menu import PlotMenu
from gui.plots.picture import Picture
from gui.theme import is_dark
from gui.widgets import growth, plain_tooltip

_STREAMING_SECONDS = 0.3
_SETTLE_MS = 1_000
_AFTER_RESIZE_MS = 15
_Identity = tuple[str | int, str, str]


class FigureView(QAbstractScrollArea):
    """Signals name a panel by its `key`. Call it from the GUI thread."""

    clicked = Signal(str, float, float)
    drag_started = Signal(str, float, float)
    dragged = Signal(str, float, float)
    drag_finished = Signal(str, float, float)
    handle_moved = Signal(str, float)
    zoomed = Signal(str, object)  # the range across, or None when the view is reset

    def __init__(self, *, compact: bool = False, name: str = "Plot") -> None:
        super().__init__()
        self.picture = Picture(self.viewport(), _new_look(compact, 1.0))
        self.figure = Figure()
        self.compact = compact
        self.drag_mode: Literal["zoom", "draw", "none"] = "none" if compact else "zoom"
        self.animation: Callable[[], Iterable[Figure]] | None = None
        self._frames: dict[_Identity, tuple[Panel, Frame]] = {}
        self._zooms: dict[_Identity, tuple[Range, Range | None]] = {}
        self._arranged = self._is_rough = False
        self._changed_at = 0.0
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self._settle)
        self._after_resize = QTimer(self, singleShot=True, interval=_AFTER_RESIZE_MS)
        self._after_resize.timeout.connect(self.arrangement)
        self._gestures = Gestures(self)
        self.menu = PlotMenu(self)
        self.setAccessibleName(name)
        self.setProperty("compact", compact)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(30)
        self.viewport().setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_figure(self, figure: Figure) -> None:
        now = time.monotonic()
        streaming = now - self._changed_at < _STREAMING_SECONDS and figure.name == self.figure.name
        self._changed_at = now
        if figure.name != self.figure.name:
            self._zooms.clear()
            self.verticalScrollBar().setValue(0)
        if not streaming and not self._gestures.dragging and not self._settling.isActive():
            self._frames.clear()
        self.figure = figure
        self.menu.set_enabled(any(figure.panels))
        self.picture.look.medium = "draft" if streaming else "screen"
        self._is_rough = streaming or bool(self._frames)
        self._settling.start()
        self.setAccessibleDescription(figure.message or figure.title or figure.caption)
        self._rearrange()

    def show_message(self, text: str) -> None:
        self.set_figure(Figure(message=text))

    def shown_figure(self) -> Figure:
        """The figure with the user's zoom, as it should be saved."""
        panels = list(self.figure.panels)
        for index, panel in enumerate(panels):
            if panel and (zoom := self._zooms.get(_identity(index, panel))):
                y = replace(panel.y, range=zoom[1] or panel.y.range)
                panels[index] = replace(panel, x=replace(panel.x, range=zoom[0]), y=y)
        return replace(self.figure, panels=panels)

    @property
    def is_zoomed(self) -> bool:
        return bool(self._zooms)

    def zoom(self, placed: PlacedPanel, x: Range, y: Range | None = None) -> None:
        panel = placed.panel
        x = opened(x, panel.x.log)
        self._zooms[_identity(placed.index, panel)] = x, y and opened(y, panel.y.log)
        self._rearrange()
        self.zoomed.emit(panel.key, x)

    def reset_view(self) -> None:
        zooms, self._zooms = self._zooms, {}
        self._frames.clear()
        self._rearrange()
        for key, _, _ in zooms:
            self.zoomed.emit(key if isinstance(key, str) else "", None)

    def arrangement(self) -> Layout:
        """Where everything is now. A hidden view lays nothing out until it is asked."""
        if not self._arranged or self.picture.layout is None:
            return self._arrange()
        return self.picture.layout

    def panels_in_sight(self) -> range:
        """Their places in the figure, with those of a row above and below."""
        window, columns = self.picture.window, self.figure.columns
        seen = [each.index for each in self.arrangement().panels if each.cell.intersects(window)]
        last = min(max(seen, default=0) + columns + 1, len(self.figure.panels))
        return range(max(min(seen, default=0) - columns, 0), last)

    def panel_at(self, point: QPointF) -> PlacedPanel | None:
        """The panel at a point of the scene."""
        return next((each for each in self.arrangement().panels if each.cell.contains(point)), None)

    def to_scene(self, point: QPointF) -> QPointF:
        return point + QPointF(0, self.verticalScrollBar().value())

    def position_of(self, key: str, x: float, y: float) -> QPoint:
        """Where a point of that panel is in the viewport."""
        placed = next(each for each in self.arrangement().panels if each.panel.key == key)
        down = placed.y.scale.place(y) - self.verticalScrollBar().value()
        return QPoint(round(placed.x.scale.place(x)), round(down))

    def _rearrange(self) -> None:
        self._arranged = False
        if self.isVisible():
            self._arrange()

    def _arrange(self) -> Layout:
        held, self._frames = self._frames, {}
        frames: list[Frame | None] = []
        for index, panel in enumerate(self.figure.panels):
            if panel is None:
                frames.append(None)
                continue
            identity = _identity(index, panel)
            framed, previous = held.get(identity, (None, None))
            # The axes must not move under a hand that is dragging.
            holds = framed is panel or self._gestures.dragging
            x, y = previous if previous and holds else frame(panel, previous)
            self._frames[identity] = panel, (x, y)
            zoom_x, zoom_y = self._zooms.get(identity, (x, y))
            frames.append((zoom_x, zoom_y or y))
        if not self.compact and growth(self) != self.picture.look.weight:
            self.picture.look = replace(
                _new_look(False, growth(self)), medium=self.picture.look.medium
            )
        port, look = self.viewport(), self.picture.look
        layout = lay_out(self.figure, frames, port.width(), port.height(), look, may_grow=True)
        self._arranged = True
        self.picture.set_layout(layout)
        self.verticalScrollBar().setRange(0, round(layout.height) - port.height())
        self.verticalScrollBar().setPageStep(port.height())
        self._note_window()
        return layout

    def _settle(self) -> None:
        """Once the figures stop coming, frame the last one closely and draw it finely."""
        if self._gestures.dragging:
            self._settling.start()
        elif self._is_rough:
            self._frames.clear()
            self.picture.look.medium = "screen"
            self._rearrange()

    def _note_window(self) -> None:
        top = self.verticalScrollBar().value()
        self.picture.window = QRectF(self.viewport().rect()).translated(0, top)

    def sizeHint(self) -> QSize:
        return QSize(220, 80) if self.compact else QSize(480, 300)

    def minimumSizeHint(self) -> QSize:
        return QSize(80, 44) if self.compact else QSize(160, 110)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.isVisible() and self.picture.layout is not None:
            # Qt is about to paint the whole window, which is work enough for one turn.
            self._arranged = False
            self._note_window()
            if not self._after_resize.isActive():
                self._after_resize.start()
        else:
            self._rearrange()
        self.menu.place_button()

    def showEvent(self, event: QShowEvent) -> None:
        self.arrangement()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._after_resize.isActive():
            self.arrangement()  # a hidden view may be grabbed
        with QPainter(self.viewport()) as painter:
            self.picture.paint(painter)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._note_window()
        self.picture.update()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        restyled = event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange)
        if restyled and self.picture.look.dark != is_dark():
            self.picture.look = _new_look(self.compact, self.picture.look.weight)
            self._rearrange()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            placed = self.panel_at(self.to_scene(QPointF(event.pos())))
            text = plain_tooltip(placed.panel.tooltip) if placed else ""
            QToolTip.showText(event.globalPos(), text or self.toolTip(), self)
            return True
        return super().viewportEvent(event)

    def enterEvent(self, event: QEvent) -> None:
        self.menu.show_button(True)

    def leaveEvent(self, event: QEvent) -> None:
        self.menu.show_button(False)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu.popup(event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._gestures.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._gestures.move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._gestures.release(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.is_zoomed:
            self.reset_view()
        else:
            self._gestures.press(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self._gestures.wheel(event):
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._gestures.key(event):
            super().keyPressEvent(event)


def _new_look(compact: bool, weight: float) -> Look:
    font = QFontInfo(QApplication.font())
    return Look(font.family(), round(font.pixelSize() * weight), is_dark(), compact, weight=weight)


def _identity(index: int, panel: Panel) -> _Identity:
    return panel.key or index, panel.x.label, panel.y.label
