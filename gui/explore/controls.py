"""The controls that stand beside a view's plot."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QButtonGroup,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QPushButton,
    QRadioButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from gui.eliding import DropDown, TextBox
from gui.widgets import Card, ElidedLabel, heading, label, plain_tooltip, scrolling

W = TypeVar("W", bound=QWidget)
_WIDTH = 292
_LABEL_WIDTH = 104


class Group(QWidget):
    """Controls in a column, which show and hide together."""

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(6)
        self._form: QFormLayout | None = None
        if title:
            self.add(heading(title))

    def add(self, widget: W) -> W:
        self._form = None
        self.column.addWidget(widget)
        return widget

    def hint(self, text: str) -> QLabel:
        made = label(text, "small", wrap=True)
        made.setProperty("look", "muted")
        made.setMinimumWidth(1)  # or one long name would widen the sidebar
        return self.add(made)

    def beside(self, *widgets: QWidget) -> None:
        self._form = None
        row = QHBoxLayout()
        row.setSpacing(6)
        for widget in widgets:
            row.addWidget(widget)
        self.column.addLayout(row)

    def field(self, name: str, widget: W) -> W:
        if self._form is None:
            self._form = QFormLayout()
            self._form.setSpacing(6)
            self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
            self.column.addLayout(self._form)
        caption = ElidedLabel(name)
        caption.setFixedWidth(_LABEL_WIDTH)
        caption.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)
        caption.setMaximumHeight(widget.sizeHint().height())
        caption.setToolTip(plain_tooltip(name))
        widget.setAccessibleName(name)
        self._form.addRow(caption, widget)
        return widget

    def show_field(self, widget: QWidget, shown: bool) -> None:
        for form in self.findChildren(QFormLayout):
            if form.indexOf(widget) >= 0:
                form.setRowVisible(widget, shown)


class Sidebar(Card):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(_WIDTH)
        page = QWidget()
        self._column = QVBoxLayout(page)
        self._column.setContentsMargins(12, 10, 12, 10)
        self._column.setSpacing(16)
        self._column.addStretch(1)
        area = scrolling(page)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(1, 1, 1, 1)
        layout.addWidget(area)

    def group(self, title: str = "") -> Group:
        made = Group(title)
        self._column.insertWidget(self._column.count() - 1, made)
        return made

    def forget_picks(self) -> None:
        controls: list[Choices | Picker] = [*self.findChildren(Choices), *self.findChildren(Picker)]
        for control in controls:
            control.was_picked = False


class Choices(QWidget):
    """Radio buttons, each for a key."""

    chosen = Signal()

    def __init__(self, name: str, options: Mapping[Any, tuple[str, str]]) -> None:
        """`options` gives each key its caption and its tooltip."""
        super().__init__()
        self.setAccessibleName(name)
        self.buttons = {key: QRadioButton(caption) for key, (caption, _) in options.items()}
        self._group = QButtonGroup(self)
        self.was_picked = False
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(5)
        for key, button in self.buttons.items():
            button.setToolTip(options[key][1])
            self._group.addButton(button)
            column.addWidget(button)
        self.choose(next(iter(options)))
        self._group.buttonClicked.connect(self._pick)

    @property
    def key(self) -> str:
        return next(key for key, button in self.buttons.items() if button.isChecked())

    def choose(self, key: str) -> None:
        self.buttons[key].setChecked(True)

    def offer(self, keys: Sequence[str]) -> None:
        """Only these, and the first of them unless the user has picked another."""
        for key, button in self.buttons.items():
            button.setVisible(key in keys)
        if not self.was_picked or self.key not in keys:
            self.choose(keys[0])

    def _pick(self) -> None:
        self.was_picked = True
        self.chosen.emit()


class Picker(DropDown):
    """A drop-down list that remembers whether the user has chosen from it."""

    def __init__(self, on_change: Callable[[], object], items: Iterable[str] = ()) -> None:
        super().__init__(items)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.was_picked = False
        self.currentIndexChanged.connect(self._pick)
        self.currentIndexChanged.connect(on_change)

    def offer(self, items: Iterable[str], usual: str | None = None) -> None:
        """New items, with no signal. What the user picked stays, if it is among them."""
        self.fill(items, self.currentText() if self.was_picked else None, usual)

    def select(self, item: str) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(max(self.findText(item), 0))

    def _pick(self) -> None:
        self.was_picked = True


class TextList(QListWidget):
    """Lines of the user's text, as tall as they need. Delete asks to remove the current one."""

    removal_requested = Signal()

    def __init__(self, name: str, most_rows: int = 6) -> None:
        super().__init__()
        self._most_rows = most_rows
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    @property
    def current_text(self) -> str:
        item = self.currentItem()
        return item.text() if item and item.isSelected() else ""

    def show_texts(self, texts: Sequence[str], current: str = "") -> None:
        with QSignalBlocker(self):
            if list(texts) != [self.item(row).text() for row in range(self.count())]:
                self.clear()
                self.addItems(list(texts))
                for row, text in enumerate(texts):
                    self.item(row).setToolTip(plain_tooltip(text))
            self.setCurrentRow(list(texts).index(current) if current in texts else -1)
        rows = min(max(len(texts), 1), self._most_rows)
        self.setFixedHeight(rows * max(self.sizeHintForRow(0), 18) + 2 * self.frameWidth() + 2)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Delete) or event.key() == Qt.Key.Key_Backspace:
            self.removal_requested.emit()
        else:
            super().keyPressEvent(event)


def button(caption: str, act: Callable[[], object], tooltip: str = "") -> QPushButton:
    made = QPushButton(caption)
    made.setToolTip(tooltip)
    made.clicked.connect(act)
    return made


def entry(name: str, act: Callable[[], object]) -> QLineEdit:
    """A line of text that acts on Enter, or when it is left after a change."""
    made = TextBox()
    made.setAccessibleName(name)
    made.editingFinished.connect(act)
    return made
