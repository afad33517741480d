"""The manual, read from the files that ship with the application."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QKeySequence,
    QShortcut,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QTextBrowser,
    QWidget,
)

from core.data.text import read_text
from gui.theme import colour, mono_font

FOLDER = Path(__file__).resolve().parents[2] / "docs"
_READING_ORDER = (
    *("first-ten-minutes", "tutorial", "window", "notation", "building", "data", "engines"),
    *("samplers", "diagnostics", "exploring", "figures", "files", "stan-and-pymc"),
    *("command-line", "python", "install", "limits", "performance", "architecture"),
)
_PICTURE_WIDTH = 720


def pages() -> list[Path]:
    rank = {name: place for place, name in enumerate(_READING_ORDER)}
    return sorted(FOLDER.glob("*.md"), key=lambda page: (rank.get(page.stem, len(rank)), page))


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Chainwatch Manual")
        self.resize(QSize(1040, 760).boundedTo(parent.size()))
        self._texts = {page: read_text(page) for page in pages()}
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the manual")
        self.contents = QListWidget()
        self.contents.setAccessibleName("Pages")
        self.contents.setWordWrap(True)
        self.contents.addItems([text.split("\n")[0].lstrip("# ") for text in self._texts.values()])
        self.reader = _Reader()
        for widget in (self.search, self.contents):
            widget.setFixedWidth(220)
        grid = QGridLayout(self)
        grid.addWidget(self.search, 0, 0)
        grid.addWidget(self.contents, 1, 0)
        grid.addWidget(self.reader, 0, 1, 2, 1)
        self.contents.currentRowChanged.connect(self._read)
        self.reader.anchorClicked.connect(self._follow)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)

    def show_page(self, name: str) -> None:
        names = [page.stem for page in self._texts]
        self.contents.setCurrentRow(names.index(name) if name in names else 0)
        self.show()
        self.raise_()

    def _read(self, row: int) -> None:
        if row >= 0:
            self.reader.read(list(self._texts.values())[row])
            self._find_next()

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
            return
        if FOLDER / link.path() in self._texts:
            self.show_page(Path(link.path()).stem)
        self.reader.scroll_to_heading(link.fragment())

    def _filter(self, words: str) -> None:
        found = [words.casefold() in text.casefold() for text in self._texts.values()]
        for row, has_it in enumerate(found):
            self.contents.setRowHidden(row, not has_it)
        if any(found) and not found[self.contents.currentRow()]:
            self.contents.setCurrentRow(found.index(True))
        self.reader.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        words = self.search.text()
        if words and not self.reader.find(words):
            self.reader.moveCursor(QTextCursor.MoveOperation.Start)
            self.reader.find(words)


class _Reader(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The page")
        self.setOpenLinks(False)

    def read(self, markdown: str) -> None:
        self.document().setLayoutEnabled(False)  # once at the end, not after every change
        self.setMarkdown(markdown)
        self.document().setDocumentMargin(20)
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for block in self._blocks():
            _typeset(block)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _rule(frame)
        cursor.endEditBlock()
        self.document().setLayoutEnabled(True)

    def scroll_to_heading(self, anchor: str) -> None:
        for block in self._blocks():
            is_heading = block.blockFormat().headingLevel() > 0
            if is_heading and block.text().lower().replace(" ", "-") == anchor:
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(int(top))

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return None
        picture = QImage(str(FOLDER / QUrl(name).path()))
        ratio = self.devicePixelRatioF()
        if picture.width() > _PICTURE_WIDTH:
            smooth = Qt.TransformationMode.SmoothTransformation
            picture = picture.scaledToWidth(int(_PICTURE_WIDTH * ratio), smooth)
            picture.setDevicePixelRatio(ratio)
        return picture

    def _blocks(self) -> list[QTextBlock]:
        document = self.document()
        return [document.findBlockByNumber(number) for number in range(document.blockCount())]


def _rule(table: QTextTable) -> None:
    """A line under each row, and no others."""
    look = table.format()
    look.setBorder(0)
    look.setBorderCollapse(True)
    look.setCellPadding(5)
    look.setTopMargin(6)
    look.setBottomMargin(10)
    table.setFormat(look)
    for row, column in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(row, column)
        edges = cell.format().toTableCellFormat()
        edges.setBottomBorder(1)
        edges.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        edges.setBottomBorderBrush(colour("border"))
        cell.setFormat(edges)


def _typeset(block: QTextBlock) -> None:
    """Qt sets Markdown with no room above a heading and nothing to set code apart."""
    cursor, look = QTextCursor(block), block.blockFormat()
    if look.headingLevel() > 1:
        look.setTopMargin(20)
    is_picture = "\ufffc" in block.text()
    if not (is_picture or cursor.currentTable()):
        look.setLineHeight(125, look.LineHeightTypes.ProportionalHeight.value)
    if look.headingLevel():
        look.setBottomMargin(6)
    if look.hasProperty(QTextFormat.Property.BlockCodeFence):
        look.setBackground(colour("window"))
        look.setNonBreakableLines(False)
        cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
        letters = cursor.charFormat()
        letters.setFont(mono_font())
        cursor.setCharFormat(letters)
    cursor.setBlockFormat(look)
