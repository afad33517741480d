"""Small pieces that every tab shares. Whatever text they are given is shown as plain text."""

from __future__ import annotations

import html
from collections.abc import Callable
from functools import cache
from typing import Literal, TypeVar

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QIcon, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTabBar,
    QWidget,
)

from gui.theme import THEME_FOLDER, colour

Look = Literal["body", "muted", "heading", "title", "small", "tag"]
Level = Literal["info", "good", "caution", "bad"]
_Button = TypeVar("_Button", bound=QAbstractButton)
NO_LIMIT = 2**24 - 1  # Qt's QWIDGETSIZE_MAX
_FONT_SCALE = {"title": 1.35, "heading": 1.05, "small": 0.92}
_ROOMY, _MOST_GROWTH = (110, 60), 1.3  # a window, in lines of text, that needs no growth


def label(text: str = "", style: Look = "body", wrap: bool = False) -> QLabel:
    made = QLabel()
    _dress(made, text, style)
    made.setWordWrap(wrap)
    return made


def heading(text: str) -> QLabel:
    return label(text, "heading")


def _dress(target: QLabel, text: str, style: Look) -> None:
    target.setTextFormat(Qt.TextFormat.PlainText)
    target.setText(text)
    target.setProperty("look", style)
    if style in _FONT_SCALE:
        font = target.font()
        font.setPointSizeF(font.pointSizeF() * _FONT_SCALE[style])
        font.setWeight(QFont.Weight.Normal if style == "small" else QFont.Weight.DemiBold)
        target.setFont(font)


def growth(widget: QWidget) -> float:
    """How much a large window enlarges the model and the plots. Controls keep the system's size."""
    size, line = widget.window().size(), QFontMetrics(QApplication.font()).height()
    lines = min(size.width() / _ROOMY[0], size.height() / _ROOMY[1]) / line
    return min(max(round(lines, 1), 1.0), _MOST_GROWTH)


def plain_tooltip(text: str) -> str:
    """Tooltips guess at rich text, so this escapes it; that also lets a long one wrap."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def primary(button: _Button) -> _Button:
    """Mark the one button that most people want next."""
    button.setProperty("primary", True)
    return button


def link_button(text: str, tooltip: str) -> QPushButton:
    """A quiet button, for a minor command beside the thing that it acts on."""
    button = QPushButton(text, flat=True)
    button.setToolTip(tooltip)
    button.setAccessibleDescription(tooltip)
    return button


def scrolling(widget: QWidget) -> QScrollArea:
    """A frameless page that scrolls when `widget` does not fit."""
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    widget.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def dot_icon(role: str | int) -> QIcon:
    """A status light. Cautions and faults differ in shape too, for those who cannot tell hues."""
    return _dot_icon(colour(role).name(), role)


@cache
def chevron_icon(is_open: bool) -> QIcon:
    return QIcon(str(THEME_FOLDER / ("down.svg" if is_open else "right.svg")))


@cache
def _dot_icon(hex_name: str, role: str | int) -> QIcon:
    picture = QPixmap(48, 48)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(hex_name))
        painter.translate(24, 24)
        painter.rotate(45 if role == "caution" else 0)
        radius = 3 if role in ("caution", "bad") else 13
        painter.drawRoundedRect(QRectF(-13, -13, 26, 26), radius, radius)
    return QIcon(picture)


def _restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet reads."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


class Light(QLabel):
    """A `dot_icon` that follows the theme. With no role, it is blank."""

    def __init__(self, role: str = "", side: int = 16) -> None:
        super().__init__()
        self._size = QSize(side, side)
        self.setFixedWidth(side)
        self.set_role(role)

    def set_role(self, role: str) -> None:
        self._role = role
        self.clear()
        if role:
            self.setPixmap(dot_icon(role).pixmap(self._size, self.devicePixelRatioF()))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.set_role(self._role)
        super().changeEvent(event)


class Card(QFrame):
    """A rounded sheet of paper on the window."""

    def set_selected(self, selected: bool) -> None:
        _restyle(self, "selected", selected)


class Message(QFrame):
    """A sentence beside the thing it concerns, with a button if there is something to do."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.level: Level = "info"
        self.button = QPushButton()
        self._action: Callable[[], object] | None = None
        self._dot = Light()
        self._words = label(wrap=True)
        self._words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button.clicked.connect(self._act)
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 6, 8, 6)
        row.addWidget(self._dot)
        row.addWidget(self._words, 1)
        row.addWidget(self.button)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def show_message(
        self,
        text: str,
        level: Level = "info",
        action: tuple[str, Callable[[], object]] | None = None,
    ) -> None:
        self.level = level
        self._words.setText(text)
        self.setAccessibleName(text)
        caption, self._action = action or ("", None)
        self.button.setText(caption.replace("&", "&&"))
        self.button.setVisible(action is not None)
        self._dot.set_role("accent" if level == "info" else level)
        _restyle(self, "level", level)
        self.setVisible(bool(text))

    def clear(self) -> None:
        self.show_message("")

    def text(self) -> str:
        return self._words.text()

    def _act(self) -> None:
        if self._action:
            self._action()


class Placeholder(QLabel):
    """What an empty panel says: how to get something into it."""

    def __init__(self, text: str = "", parent: QWidget | None = None) -> None:
        super().__init__(parent)
        _dress(self, text, "muted")
        self.setWordWrap(True)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setMargin(16)


class ElidedLabel(QLabel):
    """One line that ends in an ellipsis rather than widen the window."""

    def __init__(self, text: str = "", style: Look = "body") -> None:
        super().__init__()
        _dress(self, text, style)

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, area.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment() | Qt.TextFlag.TextSingleLine, text)


class ViewBar(QTabBar):
    """A flat row of names, for the views within a tab."""

    def __init__(self) -> None:
        super().__init__()
        self.setExpanding(False)
        self.setDrawBase(False)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self.setAccessibleName("Views")
