"""What the tab's views share: a row of controls over a plot, redrawn only while it can be seen."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from core.engines.layout import unknowns
from core.errors import InputError
from core.model import Model
from core.plots.figure import Figure
from gui.document import Document
from gui.eliding import DropDown
from gui.plots import FigureView

_MOST_NAMES = 2_000


class View(QWidget):
    title: ClassVar[str]
    engines: ClassVar[tuple[str, ...]] = ()  # those that it shows at work

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.plot = FigureView(name=self.title)
        self.controls = QHBoxLayout()
        self.controls.setSpacing(8)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 2, 0, 0)
        self.column.setSpacing(8)
        self.column.addLayout(self.controls)
        self.column.addWidget(self.plot, 1)
        self._model: Model | None = None
        document.model_changed.connect(self.refresh)
        document.settings_changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        model = self.document.model
        names = listed_names(model) if model else []
        if model is not self._model:
            self._model = model
            self.take_model(model, names)
        for index in range(self.controls.count()):
            if (item := self.controls.itemAt(index)) and (control := item.widget()):
                control.setEnabled(bool(names))
        if model and names:
            self.redraw(model)
        elif model is None and self.document.text.strip():
            self.say("Mend the model on the Model tab, and it will appear here.")
        else:
            self.say("Write a model with a parameter on the Model tab, and it will appear here.")

    def take_model(self, model: Model | None, names: list[str]) -> None:
        """Set the controls up for a new model."""

    def redraw(self, model: Model) -> None:
        raise NotImplementedError

    def draw(self, work: Callable[[], Figure], *, let_finish: bool = False) -> None:
        self.document.jobs.submit(
            "figure", work, self.show_figure, on_error=self.show_error, let_finish=let_finish
        )

    def say(self, sentence: str) -> None:
        self.document.jobs.cancel("figure", self)
        self.show_figure(Figure(message=sentence))

    def show_figure(self, figure: Figure) -> None:
        self.plot.set_figure(figure)

    def show_error(self, error: InputError) -> None:
        self.show_figure(Figure(message=str(error)))

    def add_list(self, name: str, choices: dict[str, str] | None = None) -> DropDown:
        """`choices` has a label for each value."""
        box = DropDown(letters=12)
        box.setAccessibleName(name)
        box.setToolTip(name)
        if choices is None:
            box.hide()  # until there is a model to fill it from
        else:
            box.setSizeAdjustPolicy(DropDown.SizeAdjustPolicy.AdjustToContents)
            box.setMinimumContentsLength(0)
        for value, text in (choices or {}).items():
            box.addItem(text, value)
        box.currentIndexChanged.connect(self.refresh)
        self.controls.addWidget(box)
        return box


def listed_names(model: Model) -> list[str]:
    """The parameters, lone ones first."""
    quantities = sorted(unknowns(model), key=lambda quantity: bool(quantity.labels))
    return [quantity.name for quantity in quantities[:_MOST_NAMES]]
