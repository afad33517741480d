"""The list of distributions, each with a small picture and a line on when to use it."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from core.language.spellings import Form
from core.plots.builder.card import family_shape
from gui.tables import Index
from gui.theme import colour

_FORM = Qt.ItemDataRole.UserRole
_SIZE = QSize(470, 420)


class Picker(QFrame):
    """Pops up under a button, and deletes itself when it closes."""

    chosen = Signal(str)

    def __init__(self, button: QWidget, forms: Sequence[Form], current: str) -> None:
        super().__init__(button, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.list = QListWidget()
        self.list.setAccessibleName("Distributions")
        self.list.setItemDelegate(_Entry(self))
        self.list.setMouseTracking(True)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.list)
        for form in forms:
            item = QListWidgetItem(form.name, self.list)
            item.setData(_FORM, (", ".join(form.arguments), form.kind, form.use))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, form.use)
            if form.name == current:
                self.list.setCurrentItem(item)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)

        screen, corner = button.screen().availableGeometry(), button.rect().bottomLeft()
        place = button.mapToGlobal(corner)
        self.resize(_SIZE)
        self.move(
            max(screen.left(), min(place.x(), screen.right() - _SIZE.width())),
            max(screen.top(), min(place.y() + 2, screen.bottom() - _SIZE.height())),
        )
        self.show()
        self.list.setFocus()
        self.list.scrollTo(self.list.currentIndex(), QListWidget.ScrollHint.PositionAtCenter)

    def _choose(self, item: QListWidgetItem) -> None:
        if self.isVisible():  # one click can be both a click and an activation
            self.close()
            self.chosen.emit(item.text())


class _Entry(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 3 * option.fontMetrics.height() + 8)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: Index,
    ) -> None:
        name, (arguments, kind, use) = index.data(), index.data(_FORM)
        area, line = QRectF(option.rect).adjusted(3, 1, -3, -1), option.fontMetrics.height()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        is_current = option.state & QStyle.StateFlag.State_Selected
        if is_current or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setBrush(colour("selection" if is_current else "hover"))
            painter.drawRoundedRect(area, 6, 6)
        _paint_shape(painter, name, QRectF(area.left() + 8, area.center().y() - 15, 56, 30))

        words, font = area.adjusted(76, 3, -8, 0), QFont(option.font)
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(colour("ink"))
        painter.drawText(words, name)
        after_name = words.adjusted(painter.fontMetrics().horizontalAdvance(name) + 1, 0, 0, 0)
        painter.setFont(option.font)
        painter.drawText(after_name, f"({arguments})")
        font = QFont(option.font)
        font.setPointSizeF(font.pointSizeF() * 0.92)
        painter.setFont(font)
        painter.setPen(colour("muted"))
        painter.drawText(words, Qt.AlignmentFlag.AlignRight, kind)
        painter.drawText(words.adjusted(0, line + 1, 0, 0), Qt.TextFlag.TextWordWrap, use)
        painter.restore()


def _paint_shape(painter: QPainter, name: str, box: QRectF) -> None:
    (along, up), is_count = family_shape(name)
    points = [
        QPointF(box.left() + x * box.width(), box.bottom() - y * box.height())
        for x, y in zip(along, up, strict=True)
    ]
    ink = colour("posterior")
    if is_count:
        painter.setPen(QPen(ink, 2.5, c=Qt.PenCapStyle.FlatCap))
        for point in points:
            painter.drawLine(point, QPointF(point.x(), box.bottom()))
        return
    wash = colour("posterior")
    wash.setAlphaF(0.2)
    painter.setBrush(wash)
    feet = QPointF(points[-1].x(), box.bottom()), QPointF(points[0].x(), box.bottom())
    painter.drawPolygon(QPolygonF([*points, *feet]))
    painter.setPen(QPen(ink, 1.4))
    painter.drawPolyline(QPolygonF(points))
