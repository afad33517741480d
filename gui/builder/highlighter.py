"""Colours for model text, a line at a time."""

from __future__ import annotations

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFont, QSyntaxHighlighter, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QApplication

from core.builder.colouring import Style, colour_line
from gui.theme import colour

_LINES_A_TURN = 80  # more than a tall screen holds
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
    """A long text is coloured over several turns of the event loop.

    Qt goes on to the next line whenever a line's state changes, so a state is the number of a pass.
    """

    def __init__(self, text: QTextDocument) -> None:
        super().__init__(text)
        self._formats = _formats(1.0)
        self._pass = self._lines_this_turn = 0
        self._resume_at: QTextCursor | None = None
        self._is_resuming = False
        self._next_turn = QTimer(self, singleShot=True, interval=1)
        self._next_turn.timeout.connect(self._resume)

    def restyle(self, scale: float) -> None:
        self._formats = _formats(scale)
        self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        self._lines_this_turn += 1
        if self._lines_this_turn == 1:
            self._next_turn.start()
        if self._lines_this_turn > _LINES_A_TURN:
            if self._lines_this_turn == _LINES_A_TURN + 1:
                self._put_off_the_rest()
            return
        self.setCurrentBlockState(self._pass)
        is_plain = qt_length(text) == len(text)
        for start, end, style in colour_line(text):
            if not is_plain:
                start, end = qt_length(text[:start]), qt_length(text[:end])
            self.setFormat(start, end - start, self._formats[style])

    def _put_off_the_rest(self) -> None:
        self._resume_at = QTextCursor(self.currentBlock())
        if not self._is_resuming:
            self._pass += 1
            self._resume_at.setPosition(0)
        self._resume_at.setKeepPositionOnInsert(True)

    def _resume(self) -> None:
        cursor, self._resume_at, self._lines_this_turn = self._resume_at, None, 0
        if cursor is not None:
            self._is_resuming = True
            self.rehighlightBlock(cursor.block())
            self._is_resuming = False


def _formats(scale: float) -> dict[Style, QTextCharFormat]:
    formats = {style: QTextCharFormat() for style in _COLOURS}
    for style, role in _COLOURS.items():
        formats[style].setForeground(colour(role))
    for style in ("distribution", "keyword", "target"):
        formats[style].setFontWeight(QFont.Weight.DemiBold)
    # Comments are sentences, and take much less room in the ordinary face.
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    formats["comment"].setFont(font)
    return formats
