"""From a table to a model: choose an outcome, predictors and groups, and read what they give."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from core.builder.from_table import (
    KINDS,
    Recipe,
    can_group,
    starting_order,
    suggest_kind,
    write_model,
)
from core.builder.story import read_story
from core.data.table import Table
from core.errors import InputError
from gui.builder.highlighter import Highlighter
from gui.builder.sentences import sentence_for
from gui.document import Document
from gui.eliding import DropDown
from gui.theme import mono_font
from gui.widgets import Message, heading, label, primary


class TableDialog(QDialog):
    def __init__(self, document: Document, table: Table, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._table = document, table
        self._story = read_story(document.text)
        if document.example and self._story == read_story(document.example.text):
            self._story = ""  # it tells of the example's model, not of this one
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("A Model from the Table")
        self.resize(940, 560)
        self.outcome, self.kind, self.trials = DropDown(), DropDown(), DropDown()
        self.order, self.predictors, self.groups = QListWidget(), QListWidget(), QListWidget()
        self.raise_level = QPushButton("Move Up")
        self.order_is_right = QCheckBox("This order is right")
        self._doubt = ""  # why the order has to be confirmed, if it has
        self.slopes = QCheckBox("Let the slopes vary by group too")
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.message = Message()
        buttons = QDialogButtonBox()
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.use = primary(
            buttons.addButton("Use This Model", QDialogButtonBox.ButtonRole.AcceptRole)
        )

        self.outcome.addItems(table.names)
        self.trials.addItems([column.name for column in table.columns if not column.is_text])
        for kind, words in KINDS.items():
            self.kind.addItem(words, kind)
        for name in table.names:
            for choices in (self.predictors, self.groups):
                QListWidgetItem(name, choices).setCheckState(Qt.CheckState.Unchecked)
        self._ungroupable = {column.name for column in table.columns if not can_group(column)}
        self.order.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.order.setMaximumHeight(100)
        self.raise_level.setAutoDefault(False)
        self.text.setFont(mono_font())
        self.text.setAccessibleName("The model")
        self._highlighter = Highlighter(self.text.document())

        self._trials_part = _part("Out of", self.trials)
        under_order = QWidget()
        row = QHBoxLayout(under_order)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.raise_level)
        row.addWidget(self.order_is_right)
        self._order_part = _part("From lowest to highest", self.order, under_order)
        lists = QHBoxLayout()
        lists.addWidget(_part("Predictors", self.predictors))
        lists.addWidget(_part("Groups", self.groups))
        choices_side = QVBoxLayout()
        choices_side.setSpacing(10)
        for part in (_part("Outcome", self.outcome), _part("It is", self.kind)):
            choices_side.addWidget(part)
        choices_side.addWidget(self._trials_part)
        choices_side.addWidget(self._order_part)
        choices_side.addLayout(lists, 1)
        choices_side.addWidget(self.slopes)
        sides = QHBoxLayout()
        sides.setSpacing(16)
        sides.addLayout(choices_side, 2)
        sides.addWidget(_part("The model", self.text, self.message), 4)
        foot = QHBoxLayout()
        foot.addWidget(
            label("It takes the place of the model text. Undo brings that back.", "muted")
        )
        foot.addWidget(buttons)
        column = QVBoxLayout(self)
        column.setContentsMargins(16, 14, 16, 14)
        column.addLayout(sides, 1)
        column.addLayout(foot)

        self.outcome.setCurrentIndex(len(table.names) - 1)
        self.outcome.currentIndexChanged.connect(self._take_outcome)
        self.kind.currentIndexChanged.connect(self._write)
        self.trials.currentIndexChanged.connect(self._write)
        self.slopes.toggled.connect(self._write)
        self.order_is_right.toggled.connect(self._write)
        self.order.model().rowsMoved.connect(self._write)
        self.raise_level.clicked.connect(self._raise_level)
        self.predictors.itemChanged.connect(self._tick)
        self.groups.itemChanged.connect(self._tick)
        buttons.accepted.connect(self._use)
        buttons.rejected.connect(self.reject)
        self._take_outcome()

    def _take_outcome(self) -> None:
        column = self._table[self.outcome.currentText()]
        with QSignalBlocker(self.kind):
            self.kind.setCurrentIndex(self.kind.findData(suggest_kind(column)))
        self.order.clear()
        order, is_known = starting_order(column, self._document.text)
        self.order.addItems(order)
        how = (
            "alphabetically"
            if order == tuple(sorted(order))
            else "as in the levels line, then the rest"
        )
        self._doubt = (
            ""
            if is_known
            else (
                f"The order of {column.name} is not known, so its levels were listed {how}. "
                "Put them from lowest to highest, then tick “This order is right”."
            )
        )
        self.order_is_right.setVisible(not is_known)
        with QSignalBlocker(self.order_is_right):
            self.order_is_right.setChecked(is_known)
        self._write()

    def _raise_level(self) -> None:
        if (row := self.order.currentRow()) > 0:
            self.order.insertItem(row - 1, self.order.takeItem(row))
            self.order.setCurrentRow(row - 1)
            self._write()

    def _tick(self, item: QListWidgetItem) -> None:
        """A column is a predictor or a group, never both."""
        if item.checkState() == Qt.CheckState.Checked:
            other = self.groups if item.listWidget() is self.predictors else self.predictors
            other.item(item.listWidget().row(item)).setCheckState(Qt.CheckState.Unchecked)
        self._write()

    def _write(self) -> None:
        kind = self.kind.currentData()
        recipe = Recipe(
            self.outcome.currentText(),
            kind,
            trials=(self.trials.currentText() or None) if kind == "trials" else None,
            order=tuple(item.text() for item in _items(self.order)),
            varying_slopes=self.slopes.isChecked(),
        )
        taken = {recipe.outcome, recipe.trials}
        for choices, hidden in ((self.predictors, taken), (self.groups, taken | self._ungroupable)):
            for item in _items(choices):
                item.setHidden(item.text() in hidden)
        recipe = replace(recipe, predictors=_ticked(self.predictors), groups=_ticked(self.groups))
        self._trials_part.setVisible(kind == "trials")
        self._order_part.setVisible(kind == "ordered" and bool(recipe.order))
        self.slopes.setEnabled(bool(recipe.predictors and recipe.groups))
        self.use.setEnabled(False)
        table, story = self._table, self._story
        self._document.jobs.submit(
            "recipe", lambda: write_model(table, recipe, story), self._show, on_error=self._refuse
        )

    def _show(self, text: str) -> None:
        self.text.setPlainText(text)
        is_settled = self.kind.currentData() != "ordered" or self.order_is_right.isChecked()
        self.message.show_message("" if is_settled else self._doubt, "caution")
        self.use.setEnabled(is_settled)

    def _refuse(self, error: InputError) -> None:
        self.text.clear()
        self.message.show_message(sentence_for(error), "bad")

    def _use(self) -> None:
        self._document.set_text(self.text.toPlainText())
        self.accept()


def _items(choices: QListWidget) -> list[QListWidgetItem]:
    return [choices.item(row) for row in range(choices.count())]


def _ticked(choices: QListWidget) -> tuple[str, ...]:
    shown = (item for item in _items(choices) if not item.isHidden())
    return tuple(item.text() for item in shown if item.checkState() == Qt.CheckState.Checked)


def _part(title: str, control: QWidget, *below: QWidget) -> QWidget:
    part = QWidget()
    control.setAccessibleName(title)
    column = QVBoxLayout(part)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(4)
    for widget in (heading(title), control, *below):
        column.addWidget(widget)
    return part
