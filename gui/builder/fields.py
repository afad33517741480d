"""The small controls of a card: its name, and a row for each argument."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QFont, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMenu,
    QSizePolicy,
    QSlider,
    QSpacerItem,
    QStyle,
    QToolButton,
    QWidget,
)

from core.builder.cards import VALUE, Field
from core.builder.numbers import Ladder, is_number, nearest_rung
from core.wording import number_text
from gui.eliding import TextBox
from gui.widgets import plain_tooltip

_HANDLE = 14
_TYPING_PAUSE_MS = 250


def passed_to_history(event: QEvent) -> bool:
    """Leave Undo and Redo to the window, since the model text's history is the only one."""
    history = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo
    if isinstance(event, QKeyEvent) and any(map(event.matches, history)):
        event.ignore()
        return True
    return False


class Box(TextBox):
    """Shows a piece of the model text, and reports what was typed over it once that is finished."""

    entered = Signal(str)
    stepped = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._shown = ""
        self.editingFinished.connect(self._finish)

    def show_text(self, text: str) -> None:
        is_being_typed_in = self.hasFocus() and self.isModified()
        self._shown = text
        if not is_being_typed_in and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def _finish(self) -> None:
        self.setModified(False)
        if self.text() != self._shown:
            self._shown = self.text()
            self.entered.emit(self._shown)

    def event(self, event: QEvent) -> bool:
        return (self.isModified() or not passed_to_history(event)) and super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.isModified():
            self.setText(self._shown)
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._finish()
            self.stepped.emit(1 if event.key() == Qt.Key.Key_Up else -1)
        else:
            super().keyPressEvent(event)


class NameBox(Box):
    """The left side of a line. With the focus, it offers the variable's name alone."""

    renamed = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self._title = self._name = ""
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        font.setPointSizeF(font.pointSizeF() * 1.1)
        self.setFont(font)
        self.setProperty("bare", True)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.textChanged.connect(self.updateGeometry)
        self.entered.connect(lambda new: self.renamed.emit(self._name, new))

    def show_title(self, title: str, name: str) -> None:
        """With no `name`, it cannot be changed."""
        if (title, bool(name)) == (self._title, not self.isReadOnly()):
            return
        self._title, self._name = title, name
        self.setReadOnly(not name)
        self.setAccessibleName(f"Name of {title}")
        self.setToolTip(plain_tooltip(title + "\nType to rename it everywhere." * bool(name)))
        self.show_text(name if self.hasFocus() else title)

    def begin(self, name: str) -> None:
        self._name = name
        self.setFocus()
        self.show_text(name)
        self.selectAll()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.show_text(self._name or self._title)
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.show_text(self._title)

    def sizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance(self.text()) + 15
        return QSize(min(width, 640), super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(40, 100))


class _Slider(QSlider):
    """Jumps to wherever it is pressed, and counts everything until the release as one gesture."""

    gesture_ended = Signal()

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.is_held = False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.is_held = True
            along, length = int(event.position().x()) - _HANDLE // 2, self.width() - _HANDLE
            handle = QStyle.sliderPositionFromValue(0, self.maximum(), self.value(), length)
            if abs(along - handle) > _HANDLE // 2:
                self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), along, length))
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.is_held = False
        self.gesture_ended.emit()


class FieldRow(QWidget):
    """A name with a menu of what it could be, a slider if it is a number, and a box."""

    slid = Signal(str, bool)  # the number as text, and whether the same gesture goes on
    gesture_ended = Signal()

    def __init__(self, key: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.chooser = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.menu = QMenu(self)
        self.slider = _Slider()
        self.box = Box()
        self._rungs: Ladder = ()
        self._has_moved = False
        self.chooser.setText("value" if key == VALUE else key)
        self.chooser.setMenu(self.menu)
        self.chooser.setToolTip("Use a number, a new parameter, another variable or a column")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(6)
        self._padding = QSpacerItem(0, 0, QSizePolicy.Policy.Fixed)
        row.addWidget(self.chooser)
        row.addItem(self._padding)
        row.addWidget(self.slider, 1)
        row.addWidget(self.box)
        self.slider.valueChanged.connect(self._slide)
        self.slider.gesture_ended.connect(self._end_gesture)
        self.box.stepped.connect(self._step)
        self._typing_pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typing_pause.timeout.connect(self._take_typed_number)
        self.box.textEdited.connect(lambda: self._typing_pause.start())
        self.box.editingFinished.connect(self._end_typing)

    def align_at(self, width: int) -> None:
        """Leave this much room for the name, so that the sliders of a card line up."""
        padding = max(width - self.chooser.sizeHint().width(), 0)
        self._padding.changeSize(padding, 0, QSizePolicy.Policy.Fixed)
        self.updateGeometry()

    def show_field(self, field: Field, owner: str) -> None:
        if self.slider.is_held:
            return
        subject = f"Value of {owner}" if field.key == VALUE else f"{field.key} of {owner}"
        self.box.setAccessibleName(subject)
        self.slider.setAccessibleName(f"{subject}, slider")
        self.chooser.setAccessibleName(f"{subject}, choices")
        self.box.show_text(field.source[:300] if not field.is_editable else field.source)
        self.box.setReadOnly(not field.is_editable)
        self.box.setToolTip("" if field.is_editable else "Edit this in the model text")
        self.slider.setVisible(field.number is not None)
        if field.number is None:
            self._rungs = ()
            self.box.setMinimumWidth(40)
            self.box.setMaximumWidth(16_777_215)
            return
        needed = self.box.fontMetrics().horizontalAdvance(field.source) + 22
        self.box.setFixedWidth(max(62, min(needed, 130)))
        # The scale holds still while it is in use, so that the handle stays where it was left.
        if not (self._has_focus() and field.number in self._rungs[1:-1]):
            self._rungs = field.rungs
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, len(self._rungs) - 1)
            self.slider.setPageStep(max(len(self._rungs) // 10, 1))
            self.slider.setValue(nearest_rung(self._rungs, field.number))

    def _has_focus(self) -> bool:
        return self.slider.hasFocus() or self.box.hasFocus()

    def _step(self, by: int) -> None:
        if self._rungs:
            self.slider.setValue(self.slider.value() + by)

    def _slide(self, rung: int) -> None:
        source = number_text(self._rungs[rung])
        self.box.show_text(source)
        self.slid.emit(source, self._has_moved)
        self._has_moved = self.slider.is_held

    def _take_typed_number(self) -> None:
        """A number counts as it is typed; a formula waits until it is finished."""
        source = self.box.text().strip()
        if self._rungs and self.box.isModified() and is_number(source):
            self.box.show_text(self.box.text())
            self.slid.emit(source, self._has_moved)
            self._has_moved = True

    def _end_typing(self) -> None:
        self._typing_pause.stop()
        self._has_moved = False

    def _end_gesture(self) -> None:
        self._has_moved = False
        self.gesture_ended.emit()
