"""The model's text: coloured and numbered, with its mistakes underlined."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QMimeData, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QFontMetrics,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QTextEdit, QToolTip, QWidget

from core.errors import InputError
from gui.builder.completer import Completer
from gui.builder.highlighter import Highlighter
from gui.document import Document
from gui.theme import colour, mono_font
from gui.widgets import Level, growth, plain_tooltip

_LEAST_REMARK_WIDTH = 90
_RESTYLED = (QEvent.Type.FontChange, QEvent.Type.StyleChange)


@dataclass(frozen=True)
class _Mark:
    place: QTextCursor  # a cursor, so that it follows the text as that is edited
    mistake: InputError
    level: Level


class Editor(QPlainTextEdit):
    def __init__(self, document: Document, variables: Callable[[], Iterable[str]]) -> None:
        super().__init__()
        self._document = document
        self._marks: list[_Mark] = []
        self._scale = 1.0
        self._gutter = _Gutter(self)
        self.setDocument(document.text_document)
        self.setFont(mono_font())
        document.text_document.setDefaultFont(mono_font())
        self._highlighter = Highlighter(document.text_document)
        self.completer = Completer(self, document, variables)
        self.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.setProperty("bare", True)
        self.setTabChangesFocus(True)
        self.setAccessibleName("Model text")
        self.setPlaceholderText(
            "Type a model as a textbook writes it:\n\nW = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)"
        )
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(self._follow_view)
        self.cursorPositionChanged.connect(self._decorate)
        self._place_gutter()

    def mark(self, mistakes: Sequence[tuple[InputError, Level]]) -> None:
        """Underline these. Their places must be in the text as it is now."""
        if not (mistakes or self._marks):
            return
        self._marks = [
            _Mark(self._cursor_over(mistake.span.start, mistake.span.end), mistake, level)
            for mistake, level in mistakes
            if mistake.span is not None
        ]
        self._decorate()
        self.viewport().update()

    def go_to(self, offset: int) -> None:
        cursor = self.textCursor()
        cursor.setPosition(self._document.position_of(offset))
        self.setTextCursor(cursor)
        self.ensureCursorVisible()
        self.setFocus()

    def _cursor_over(self, start: int, end: int) -> QTextCursor:
        text = self._document.text
        start = min(start, len(text))
        if not text[start:end].strip():  # something is missing here: mark what came before it
            start, end = max(start - 1, 0), start
        cursor = QTextCursor(self.document())
        cursor.setPosition(self._document.position_of(start))
        cursor.setPosition(self._document.position_of(end), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _decorate(self) -> None:
        selections = []
        if self.hasFocus():
            line = QTextCursor(self.textCursor())
            line.clearSelection()
            look = QTextCharFormat()
            look.setBackground(colour("grid"))
            look.setProperty(QTextFormat.Property.FullWidthSelection, True)
            selections.append(_selection(line, look))
        for mark in self._marks:
            look = QTextCharFormat()
            look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            look.setUnderlineColor(colour(mark.level))
            look.setBackground(colour(f"{mark.level}_wash"))
            selections.append(_selection(mark.place, look))
        self.setExtraSelections(selections)

    def _visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block = self.firstVisibleBlock()
        while block.isValid():
            area = self.blockBoundingGeometry(block).translated(self.contentOffset())
            if area.top() > self.viewport().height():
                return
            yield block, area
            block = block.next()

    def _marks_by_line(self) -> dict[int, _Mark]:
        return {mark.place.blockNumber(): mark for mark in reversed(self._marks)}

    def gutter_width(self) -> int:
        digits = "9" * max(2, len(str(self.blockCount())))
        return 14 + QFontMetrics(self.document().defaultFont()).horizontalAdvance(digits)

    def paint_gutter(self, painter: QPainter) -> None:
        marks, width = self._marks_by_line(), self.gutter_width() - 7
        for block, area in self._visible_blocks():
            mark = marks.get(block.blockNumber())
            painter.setPen(colour(mark.level if mark else "disabled"))
            first_row = block.layout().lineAt(0).rect()
            box = QRectF(0, area.top() + first_row.top(), width, first_row.height())
            where = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(box, where, str(block.blockNumber() + 1))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not (marks := self._marks_by_line()):
            return
        with QPainter(self.viewport()) as painter:
            painter.setFont(QApplication.font())
            for block, area in self._visible_blocks():
                if mark := marks.get(block.blockNumber()):
                    self._paint_remark(painter, block, area, mark)

    def _paint_remark(
        self, painter: QPainter, block: QTextBlock, area: QRectF, mark: _Mark
    ) -> None:
        """The cause, in whatever room is left at the end of its line."""
        layout = block.layout()
        last_row = layout.lineAt(layout.lineCount() - 1).naturalTextRect()
        box = last_row.translated(area.topLeft())
        box.setLeft(box.right() + 16)
        box.setRight(self.viewport().width() - 4)
        if box.width() >= _LEAST_REMARK_WIDTH:
            words = painter.fontMetrics().elidedText(
                mark.mistake.cause, Qt.TextElideMode.ElideRight, int(box.width())
            )
            painter.setPen(colour(mark.level))
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, words)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.completer.intercepts(event):
            return
        super().keyPressEvent(event)
        is_typing = event.text().isprintable() and bool(event.text())
        if is_typing or self.completer.list.isVisible():
            self.completer.offer()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            mark = self._marks_by_line().get(self.cursorForPosition(event.pos()).blockNumber())
            words = mark.mistake.sentences if mark else ""
            QToolTip.showText(event.globalPos(), plain_tooltip(words), self)
            return True
        return super().viewportEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        # A dropped file is for the window to open, not a path to type in.
        return not source.hasUrls() and super().canInsertFromMimeData(source)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # A message that appears below must not hide the line that is being typed.
        was_in_view = 0 <= self.cursorRect().top() < event.oldSize().height()
        super().resizeEvent(event)
        self._grow()
        self._place_gutter()
        if was_in_view and self.hasFocus():
            self.ensureCursorVisible()

    def _grow(self) -> None:
        """The text's font and not the widget's, which a new theme would put back."""
        scale, font = growth(self), mono_font()
        font.setPointSizeF(font.pointSizeF() * scale)
        if font.pointSizeF() != self.document().defaultFont().pointSizeF():
            self.document().setDefaultFont(font)
            self._place_gutter()
        if scale != self._scale:
            self._scale = scale
            self._highlighter.restyle(scale)

    def showEvent(self, event: QShowEvent) -> None:
        """Qt does not wrap the lines again for a scroll bar that came while they were hidden."""
        super().showEvent(event)
        if self.horizontalScrollBar().maximum():
            super().resizeEvent(QResizeEvent(self.viewport().size(), QSize()))

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._decorate()
            self.completer.show_hint()
        elif event.type() == QEvent.Type.PaletteChange and hasattr(self, "_highlighter"):
            self._highlighter.restyle(self._scale)
            self._decorate()
        elif event.type() in _RESTYLED and hasattr(self, "_highlighter"):
            self._grow()
        return handled

    def _follow_view(self, area: QRect, _scrolled: int) -> None:
        if area.width() > self.cursorWidth() + 10:  # more than the cursor's blink
            self._gutter.update(0, area.y(), self._gutter.width(), area.height())

    def _place_gutter(self) -> None:
        self.setViewportMargins(self.gutter_width(), 0, 0, 0)
        area = self.contentsRect()
        self._gutter.setGeometry(area.left(), area.top(), self.gutter_width(), area.height())


class _Gutter(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._editor = editor

    def sizeHint(self) -> QSize:
        return QSize(self._editor.gutter_width(), 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            font = self._editor.document().defaultFont()
            font.setPointSizeF(font.pointSizeF() - 1.5)
            painter.setFont(font)
            self._editor.paint_gutter(painter)


def _selection(cursor: QTextCursor, look: QTextCharFormat) -> QTextEdit.ExtraSelection:
    selection = QTextEdit.ExtraSelection()
    selection.cursor, selection.format = cursor, look
    return selection
