"""The colours, pens and lettering that one drawing of a figure uses."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from core.plots.colours import hex_colour
from core.plots.figure import Colour, Dash

Medium = Literal["draft", "screen", "image", "vector"]
"""A draft is the screen while frames come quickly: dense traces are not smoothed."""

_DASHES = {"dashed": (5.0, 3.5), "dotted": (1.5, 2.5)}
_ALIGN = {"left": 0.0, "centre": 0.5, "right": 1.0, "top": 0.0, "middle": 0.5, "bottom": 1.0}
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_REMEMBERED_WIDTHS = 4_000
_SMALLEST = 0.75  # of the body's size


class Lettering:
    """One font, and text measured and drawn in it. Measures are the same on every device."""

    def __init__(self, family: str, pixels: int, bold: bool) -> None:
        self.font = QFont(family)
        self.font.setPixelSize(pixels)
        self.font.setBold(bold)
        self.font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
        self._metrics = QFontMetricsF(self.font)
        self.height = pixels * 1.25
        self._baseline = pixels * 0.97
        self._widths: dict[str, float] = {}

    def width(self, text: str) -> float:
        if text not in self._widths:
            if len(self._widths) > _REMEMBERED_WIDTHS:
                self._widths.clear()
            self._widths[text] = max(map(self._metrics.horizontalAdvance, _lines(text)))
        return self._widths[text]

    def elide(self, text: str, room: float) -> str:
        """A sentence loses its end, but a name its middle: levels often differ only at the end."""
        if self.width(text) <= room:
            return text
        is_name = text[-1:] in "]0123456789" or " " not in text
        where = Qt.TextElideMode.ElideMiddle if is_name else Qt.TextElideMode.ElideRight
        return self._metrics.elidedText(" ".join(_lines(text)), where, room)

    def wrap(self, text: str, room: float, most: int) -> list[str]:
        lines: list[str] = []
        for paragraph in text.splitlines():
            line = ""
            for word in paragraph.split():
                if line and self.width(f"{line} {word}") > room:
                    lines.append(line)
                    line = ""
                line = f"{line} {word}" if line else word
            lines.append(line)
        if len(lines) > most:
            lines[most - 1 :] = [" ".join(lines[most - 1 :])]
        return [self.elide(line, room) for line in lines]

    def use(self, painter: QPainter, colour: QColor) -> None:
        painter.setFont(self.font)
        painter.setPen(colour)

    def draw(
        self,
        painter: QPainter,
        x: float,
        y: float,
        text: str,
        align: str = "left",
        valign: str = "top",
    ) -> None:
        lines = _lines(text)
        y += self._baseline - _ALIGN[valign] * self.height * len(lines)
        for line in lines:
            if line:
                painter.drawText(QPointF(x - _ALIGN[align] * self.width(line), y), line)
            y += self.height


def _lines(text: str) -> list[str]:
    return _UNPRINTABLE.sub(" ", text).split("\n")


@dataclass
class Look:
    """Holds fonts, so it belongs to the thread that made it."""

    family: str
    pixels: int = 12
    dark: bool = False
    compact: bool = False
    medium: Medium = "screen"
    weight: float = 1.0  # of lines and points
    _letterings: dict[tuple[int, bool], Lettering] = field(default_factory=dict)

    @property
    def on_screen(self) -> bool:
        return self.medium in ("draft", "screen")

    @property
    def body(self) -> Lettering:
        return self.lettering()

    @property
    def small(self) -> Lettering:
        return self.lettering(0.84 if self.compact else 0.92)

    @property
    def strong(self) -> Lettering:
        return self.lettering(bold=True)

    @property
    def title(self) -> Lettering:
        return self.lettering(1.15, bold=True)

    def fitted(self, letters: Lettering, text: str, room: float) -> tuple[Lettering, str]:
        """A label that is too long is set a little smaller, and only then shortened."""
        pixels, bold = letters.font.pixelSize(), letters.font.bold()
        for smaller in range(pixels - 1, round(self.pixels * _SMALLEST) - 1, -1):
            if letters.width(text) <= room:
                break
            letters = self.lettering(smaller / self.pixels, bold)
        return letters, letters.elide(text, room)

    def lettering(self, scale: float = 1.0, bold: bool = False) -> Lettering:
        key = max(round(self.pixels * scale), 4), bold
        if key not in self._letterings:
            self._letterings[key] = Lettering(self.family, *key)
        return self._letterings[key]

    def colour(self, colour: Colour | str, alpha: float = 1.0) -> QColor:
        made = QColor(hex_colour(colour, self.dark))
        if alpha < 1:
            made.setAlphaF(max(alpha, 0.0))
        return made

    def pen(
        self, colour: Colour | str, width: float = 1.0, alpha: float = 1.0, dash: Dash = "solid"
    ) -> QPen:
        pen = QPen(self.colour(colour, alpha), width)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if dash != "solid":
            pen.setDashPattern([length / max(width, 1.0) ** 0.5 for length in _DASHES[dash]])
        return pen
