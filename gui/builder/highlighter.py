"""Colours for model text, a line at a time."""

from __future__ import annotations

from PySide6.QtGui import QFont, QSyntaxHighlighter, QTextCharFormat, QTextDocument
from PySide6.QtWidgets import QApplication

from core.builder.colouring import Style, colour_line
from gui.theme import colour

_COLOURS: dict[Style, str] = {
    "comment": "muted",
    "number": "approximation",
    "label": "good",
    "distribution": "posterior",
    "function": "prediction",
    "keyword": "accent",
    "target": "ink",
}


def qt_length(text: str) -> int:
    """Qt counts UTF-16 units, so a character such as 𝜇 is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Highlighter(QSyntaxHighlighter):
    def __init__(self, text: QTextDocument) -> None:
        super().__init__(text)
        self._formats = _formats()

    def follow_theme(self) -> None:
        self._formats = _formats()
        self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        is_plain = qt_length(text) == len(text)
        for start, end, style in colour_line(text):
            if not is_plain:
                start, end = qt_length(text[:start]), qt_length(text[:end])
            self.setFormat(start, end - start, self._formats[style])


def _formats() -> dict[Style, QTextCharFormat]:
    formats = {style: QTextCharFormat() for style in _COLOURS}
    for style, role in _COLOURS.items():
        formats[style].setForeground(colour(role))
    for style in ("distribution", "keyword", "target"):
        formats[style].setFontWeight(QFont.Weight.DemiBold)
    # Comments are sentences, and take much less room in the ordinary face.
    formats["comment"].setFont(QApplication.font())
    return formats
