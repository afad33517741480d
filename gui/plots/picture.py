"""A figure as a view shows it.

A PlotItem of pyqtgraph's takes about 20 ms to build, which stalls the window at each new grid of
panels. This paints the same way as the exports do, and keeps a pixmap of each visible panel.
"""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import ClassVar

from PySide6.QtCore import QRectF, QSizeF, QTimer
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from gui.jobs import libraries_loaded
from gui.plots.layout import Layout, PlacedPanel
from gui.plots.look import Look
from gui.plots.painting import paint_panel, paint_pinned_axis, paint_surround

_SECONDS_A_FRAME = 0.010
_LONGEST_TURN = 0.04
_TALLEST_TILE = 1_200.0


@dataclass(frozen=True)
class _Tile:
    placed: PlacedPanel
    box: QRectF
    pixmap: QPixmap
    painted_at: float


class Picture:
    """Panels that do not fit in one frame's time keep their last picture until the next."""

    _shared_deadline: ClassVar[float] = 0.0

    def __init__(self, surface: QWidget, look: Look) -> None:
        self._surface = surface
        self.look = look
        self.layout: Layout | None = None
        self.window = QRectF()  # the part that the view shows
        self.band: QRectF | None = None  # the zoom being dragged out
        self.complete = False
        self.seconds_painting = 0.0  # since the last layout
        self._deadline = 0.0
        self._painted_as = QSizeF(), look.dark
        self._tiles: dict[int, _Tile] = {}
        self._again = QTimer(surface, singleShot=True, interval=1)
        self._again.timeout.connect(surface.update)

    def set_layout(self, layout: Layout) -> None:
        if self.layout is None or _shape(self.layout) != _shape(layout):
            self._tiles.clear()
        self.layout = layout
        self.complete = False
        self.seconds_painting = 0.0
        self.update()

    def update(self) -> None:
        self._surface.update()

    def paint(self, painter: QPainter) -> None:
        layout, window = self.layout, self.window
        if layout is None:
            return
        visible = [placed for placed in layout.panels if placed.cell.intersects(window)]
        start = time.thread_time()
        self._refresh(visible, painter.deviceTransform().m11())
        self.seconds_painting += time.thread_time() - start
        painter.translate(-window.topLeft())
        painter.save()
        painter.setClipRect(window.adjusted(0, layout.header_height, 0, -layout.footer_height))
        for placed in visible:
            if tile := self._tiles.get(placed.index):
                painter.drawPixmap(tile.box.topLeft(), tile.pixmap)
        foot = window.bottom() - layout.footer_height
        for placed in visible:
            cut_off = placed.area.top() + 60 < foot < placed.area.bottom()
            if cut_off and placed.x.ticks and placed.area.height() > window.height() / 2:
                paint_pinned_axis(painter, placed, foot, self.look)
        painter.restore()
        if self.band is not None:
            painter.setPen(self.look.pen("accent"))
            painter.setBrush(self.look.colour("accent", 0.15))
            painter.drawRect(self.band)
        painter.translate(window.topLeft())
        paint_surround(painter, layout, window.height(), self.look)

    def _refresh(self, visible: list[PlacedPanel], ratio: float) -> None:
        size, was_dark = self._painted_as
        self._painted_as = self.window.size(), self.look.dark
        if was_dark != self.look.dark:
            self._tiles.clear()
        tiles = {
            each.index: self._tiles[each.index] for each in visible if each.index in self._tiles
        }
        stale = [each for each in visible if not self._is_fresh(tiles.get(each.index), each, ratio)]
        stale.sort(key=lambda each: tiles[each.index].painted_at if each.index in tiles else 0.0)
        # A new size has Qt paint the whole window, which is work enough for one turn.
        deadline = self._frame_deadline() if size == self.window.size() else 0.0
        hurried = self._surface.isVisible()
        can_draw = libraries_loaded.is_set()  # a sketch comes from no job, so does not wait for it
        while stale and can_draw and not (hurried and tiles and time.perf_counter() > deadline):
            placed = stale.pop(0)
            tiles[placed.index] = self._render(placed, ratio)
        self._tiles = tiles
        self.complete = not stale
        if stale:
            self._again.start()

    def _frame_deadline(self) -> float:
        """Pictures that paint in one turn share it. To meet it twice is to be in a new turn."""
        now, shared = time.perf_counter(), Picture._shared_deadline
        if shared == self._deadline or now > shared + _LONGEST_TURN:
            Picture._shared_deadline = now + _SECONDS_A_FRAME
        self._deadline = Picture._shared_deadline
        return self._deadline

    def _is_fresh(self, tile: _Tile | None, placed: PlacedPanel, ratio: float) -> bool:
        return (
            tile is not None
            and tile.placed is placed
            and tile.pixmap.devicePixelRatio() == ratio
            and tile.box.contains(placed.cell.intersected(self.window))
        )

    def _render(self, placed: PlacedPanel, ratio: float) -> _Tile:
        box = placed.cell
        if box.height() > _TALLEST_TILE:
            box = box.intersected(self.window.adjusted(0, -300, 0, 300))
        pixmap = QPixmap(math.ceil(box.width() * ratio), math.ceil(box.height() * ratio))
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(self.look.colour("paper"))
        with QPainter(pixmap) as painter:
            painter.translate(-box.topLeft())
            paint_panel(painter, placed, self.look)
        return _Tile(placed, box, pixmap, time.perf_counter())


def _shape(layout: Layout) -> tuple[str, int, int]:
    return layout.figure.name, layout.figure.columns, len(layout.figure.panels)
