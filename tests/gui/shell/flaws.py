"""Finds what an eye would: text that is cut or overlaps, and panes that scroll sideways."""

from itertools import combinations
from unittest.mock import patch

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPolygonF
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QCheckBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QTabBar,
    QWidget,
)

from gui.data.grid import Grid
from gui.plots import FigureView
from gui.plots.look import Lettering
from gui.plots.painting import paint_figure

_PADDING = 16
_SHARES = {"left": 0, "top": 0, "centre": 0.5, "middle": 0.5, "right": 1, "bottom": 1}


def window_flaws(window):
    shown = [each for each in window.findChildren(QWidget) if not each.visibleRegion().isEmpty()]
    return [
        f"{type(each).__name__} {_name(each)!r}: {flaw}" for each in shown for flaw in _flaws(each)
    ]


def _name(widget):
    return (widget.accessibleName() or str(widget.property("text") or ""))[:50]


def _flaws(widget):
    is_plain = type(widget) in (QLabel, QPushButton, QCheckBox, QRadioButton)
    if isinstance(widget, QLabel) and widget.wordWrap():
        if widget.heightForWidth(widget.width()) > widget.height():
            yield "its last lines are cut"
        if widget.minimumSizeHint().width() > widget.width() + 1:
            yield "a word is cut"
    elif is_plain and widget.text() and widget.sizeHint().width() > widget.width() + 6:
        yield "its text is cut"
    elif type(widget) is QComboBox and widget.sizeHint().width() > widget.width():
        yield "its choice is cut"
    elif type(widget) is QLineEdit and not widget.hasFocus() and widget.hasFrame():
        words = widget.text() or widget.placeholderText()
        if widget.fontMetrics().horizontalAdvance(words) + _PADDING > widget.width():
            yield "its text is cut"
    elif isinstance(widget, QTabBar) and widget.sizeHint().width() > widget.width() + 1:
        yield "its tabs do not fit"
    may_be_wide = isinstance(widget, Grid)  # the user's own table
    if (
        isinstance(widget, QAbstractScrollArea)
        and not may_be_wide
        and widget.horizontalScrollBar().maximum() > 0
    ):
        yield "it scrolls sideways"
    if isinstance(widget, FigureView):
        layout = widget.arrangement()
        if widget.compact and widget.verticalScrollBar().maximum() > 0:
            yield "it scrolls"
        yield from figure_flaws(layout, widget.picture.look, may_shorten=True)
    elif widget.layout() is not None:
        parts = [c for c in widget.children() if isinstance(c, QWidget) and c.isVisible()]
        parts = [part for part in parts if not part.isWindow() and not part.size().isEmpty()]
        for one, other in combinations(parts, 2):
            if one.geometry().adjusted(1, 1, -1, -1).intersects(other.geometry()):
                yield f"{_name(one)!r} overlaps {_name(other)!r}"


def figure_flaws(layout, look, may_shorten=False):
    drawn = []

    def note(letters, painter, x, y, text, align="left", valign="top"):
        width, height = letters.width(text), letters.height * (text.count("\n") + 1)
        box = QRectF(x - _SHARES[align] * width, y - _SHARES[valign] * height, width, height)
        ink = box.adjusted(0.5, letters.height * 0.2, -0.5, -letters.height * 0.2)
        if text.strip():
            ink.setTop(ink.top() + letters.height * (len(text) - len(text.lstrip("\n"))))
            drawn.append((text, painter.transform().map(QPolygonF(ink))))

    nowhere = QImage(1, 1, QImage.Format.Format_RGB32)
    with patch.object(Lettering, "draw", note), QPainter(nowhere) as painter:
        paint_figure(painter, layout, look)
    page = QRectF(-1, -1, layout.width + 2, layout.height + 2)
    drawn.sort(key=lambda each: each[1].boundingRect().top())
    boxes = [shape.boundingRect() for _, shape in drawn]
    for at, (text, shape) in enumerate(drawn):
        if "…" in text and not (may_shorten or "… " in text):
            yield f"{text!r} is shortened"
        if not page.contains(boxes[at]):
            yield f"{text!r} runs off the edge"
        for later in range(at + 1, len(drawn)):
            if boxes[later].top() > boxes[at].bottom():
                break
            if boxes[at].intersects(boxes[later]) and shape.intersects(drawn[later][1]):
                yield f"{text!r} overlaps {drawn[later][0]!r}"
