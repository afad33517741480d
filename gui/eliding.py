"""Boxes and lists whose text ends in an ellipsis when it is too long, and is never just cut."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QRect, QSignalBlocker, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QStyle,
    QStyleOptionComboBox,
    QStyleOptionFrame,
    QStylePainter,
)

_MIDDLE = Qt.TextElideMode.ElideMiddle  # levels and questions often differ only at the end
_MEASURED_ITEMS = 100
_WIDEST_LIST = 560


class TextBox(QLineEdit):
    """With the focus, it is an ordinary box."""

    def _room(self) -> QRect:
        inside = self.style().subElementRect(
            QStyle.SubElement.SE_LineEditContents, self._option(), self
        )
        return inside.adjusted(2, 0, 0, 0)

    def _option(self) -> QStyleOptionFrame:
        option = QStyleOptionFrame()
        self.initStyleOption(option)
        return option

    def shown_text(self) -> str:
        return self.fontMetrics().elidedText(self.text(), _MIDDLE, self._room().width())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.hasFocus() or (shown := self.shown_text()) == self.text():
            super().paintEvent(event)
            return
        painter = QStylePainter(self)
        with painter:
            painter.drawPrimitive(QStyle.PrimitiveElement.PE_PanelLineEdit, self._option())
            painter.setPen(self.palette().text().color())
            painter.drawText(self._room(), Qt.AlignmentFlag.AlignVCenter, shown)


class DropDown(QComboBox):
    """However long its items are, it asks for room for `letters`, and its list opens wider."""

    def __init__(self, items: Iterable[str] = (), letters: int = 4) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.addItems(list(items))

    def fill(self, items: Iterable[str], *wanted: str | None) -> None:
        """New items, with no signal, and on the first of `wanted` that is among them."""
        items = list(items)
        with QSignalBlocker(self):
            self.clear()
            self.addItems(items)
            self.setCurrentIndex(next((items.index(w) for w in wanted if w in items), 0))

    def _option(self) -> QStyleOptionComboBox:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        return option

    def shown_text(self) -> str:
        room = self.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox,
            self._option(),
            QStyle.SubControl.SC_ComboBoxEditField,
            self,
        )
        return self.fontMetrics().elidedText(self.currentText(), _MIDDLE, room.width())

    def paintEvent(self, event: QPaintEvent) -> None:
        option = self._option()
        option.currentText = self.shown_text()
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        texts = map(self.itemText, range(min(self.count(), _MEASURED_ITEMS)))
        widest = max(map(self.fontMetrics().horizontalAdvance, texts), default=0)
        self.view().setMinimumWidth(min(widest + 32, _WIDEST_LIST))
        super().showPopup()
