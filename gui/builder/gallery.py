"""The gallery: a picture and a sentence for each example, on shelves by topic."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby
from typing import cast

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QHideEvent,
    QImage,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QShowEvent,
)
from PySide6.QtWidgets import (
    QAbstractButton,
    QDialog,
    QGridLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from core.examples import Example, example, examples
from core.plots.figure import Figure
from gui.jobs import Jobs
from gui.plots.export import figure_image
from gui.plots.page import CM_PER_INCH, Page
from gui.theme import colour, is_dark
from gui.widgets import heading, label, scrolling

_COLUMNS = 4
_PICTURE = QSize(216, 92)
_PADDING = 10


class Gallery(QDialog):
    chosen = Signal(str)  # an example's name

    def __init__(self, jobs: Jobs, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self.tiles: dict[str, _Tile] = {}
        self.setWindowTitle("Examples")
        page = QWidget()
        shelves = QVBoxLayout(page)
        shelves.setContentsMargins(20, 16, 20, 20)
        shelves.addWidget(label("Examples", "title"))
        shelves.addWidget(label("Each opens ready to run, with something to try.", "muted"))
        grid = QGridLayout()
        grid.setSpacing(10)
        shelves.addLayout(grid)
        for topic, shelf in groupby(examples().values(), lambda each: each.topic):
            name, top = heading(topic), grid.rowCount()
            name.setContentsMargins(0, 8, 0, 0)
            grid.addWidget(name, top, 0, 1, _COLUMNS)
            for at, each in enumerate(shelf):
                tile = self.tiles[each.name] = _Tile(each)
                tile.clicked.connect(partial(self._choose, each.name))
                grid.addWidget(tile, top + 1 + at // _COLUMNS, at % _COLUMNS)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(scrolling(page))
        self.setMinimumWidth(page.minimumSizeHint().width() + 14)
        self.resize(self.minimumWidth(), 640)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        pictures = partial(_pictures, is_dark(), self.devicePixelRatioF())
        self._jobs.stream("gallery", pictures, self._take)

    def hideEvent(self, event: QHideEvent) -> None:
        self._jobs.cancel("gallery", self)
        super().hideEvent(event)

    def _take(self, picture: tuple[str, QImage]) -> None:
        self.tiles[picture[0]].set_picture(picture[1])

    def _choose(self, name: str, *_: object) -> None:
        self.accept()
        self.chosen.emit(name)


def _pictures(dark: bool, ratio: float) -> Iterator[tuple[str, QImage]]:
    width, height = (pixels / 96 * CM_PER_INCH for pixels in _PICTURE.toTuple())
    page = Page(width, height, round(96 * ratio), 9, "dark" if dark else "light", compact=True)
    for name in examples():
        yield name, figure_image(_figure(name), page)


@cache
def _figure(name: str) -> Figure:
    from core.plots.builder.thumbnail import thumbnail

    return thumbnail(example(name))


class _Tile(QAbstractButton):
    def __init__(self, shown: Example) -> None:
        super().__init__()
        self._example = shown
        self.picture: QImage | None = None
        self.setAccessibleName(shown.title)
        self.setAccessibleDescription(shown.sentence)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        words = 4 * self.fontMetrics().height() + 10
        self.setMinimumSize(_PICTURE + QSize(2 * _PADDING, 2 * _PADDING + words))

    def set_picture(self, picture: QImage) -> None:
        self.picture = picture
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._move_focus(1 if event.key() == Qt.Key.Key_Down else -1)
        else:
            super().keyPressEvent(event)

    def _move_focus(self, downwards: int) -> None:
        """To the nearest tile of the next row. Qt's own arrows only go through them in order."""
        window = self.window()
        tiles = [
            each for each in window.findChildren(_Tile) if (each.y() - self.y()) * downwards > 0
        ]
        if tiles:
            tile = min(tiles, key=lambda each: (abs(each.y() - self.y()), abs(each.x() - self.x())))
            tile.setFocus(Qt.FocusReason.TabFocusReason)
            cast(QScrollArea, window.findChild(QScrollArea)).ensureWidgetVisible(tile)

    def paintEvent(self, event: QPaintEvent) -> None:
        inset = 1.0 if self.hasFocus() else 0.5
        area = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        inside = area.adjusted(_PADDING, _PADDING, -_PADDING, -_PADDING / 2)
        box = QRectF(inside.center().x() - _PICTURE.width() / 2, inside.top(), 0, 0)
        box.setSize(_PICTURE.toSizeF())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            edge = "accent" if self.hasFocus() else "outline" if self.underMouse() else "border"
            painter.setPen(QPen(colour(edge), 2 if self.hasFocus() else 1))
            painter.setBrush(colour("paper"))
            painter.drawRoundedRect(
                QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), 8, 8
            )
            if self.picture is None:
                painter.fillRect(box, colour("grid"))
            else:
                painter.drawImage(box.toRect(), self.picture)
            inside.setTop(box.bottom() + 6)
            font = self.font()
            font.setWeight(QFont.Weight.DemiBold)
            painter.setFont(font)
            painter.setPen(colour("ink"))
            metrics, width = painter.fontMetrics(), int(inside.width())
            painter.drawText(
                inside, metrics.elidedText(self._example.title, Qt.TextElideMode.ElideRight, width)
            )
            inside.setTop(inside.top() + metrics.height() + 3)
            painter.setFont(self.font())
            painter.setPen(colour("muted"))
            painter.drawText(inside, Qt.TextFlag.TextWordWrap, self._example.sentence)
