"""A card for each engine: its idea, whether it suits the model and why, and its expected time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QGridLayout,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from core.engines import ENGINES
from core.model import Model
from core.settings import Settings
from gui.document import Document
from gui.widgets import Card, ElidedLabel, Light, heading, label, plain_tooltip

if TYPE_CHECKING:
    from core.engines.advice import Advice

_AUTO_IDEA = "Picks the engine that suits the model, and says why."
_VERDICTS = {"good": "Suits this model", "caution": "Use with care", "bad": "Cannot fit this model"}


class EngineCard(Card):
    def __init__(self, title: str, idea: str) -> None:
        super().__init__()
        self.choice = QRadioButton(title)
        self.choice.setFont(heading("").font())
        self.choice.setAccessibleName(f"{title} engine")
        self.cost = label(style="muted")
        self.why = label(style="small", wrap=True)
        self._dot = Light()
        self.cost.setToolTip(plain_tooltip("From a short trial of this model, as it is set up."))
        idea_label = ElidedLabel(idea, "muted")
        idea_label.setFont(self.why.font())
        idea_label.setToolTip(plain_tooltip(idea))
        grid = QGridLayout(self)
        grid.setContentsMargins(11, 7, 12, 7)
        grid.setHorizontalSpacing(6)
        grid.setVerticalSpacing(2)
        grid.addWidget(self.choice, 1, 0, 1, 2)
        grid.addWidget(self.cost, 1, 2, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(idea_label, 2, 1, 1, 2)
        grid.addWidget(self._dot, 3, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(self.why, 3, 1, 1, 2)
        grid.setColumnStretch(2, 1)
        grid.setRowStretch(0, 1)
        grid.setRowStretch(4, 1)
        self.choice.toggled.connect(self.set_selected)

    def show_advice(self, advice: Advice | None) -> None:
        level = advice.level if advice else ""
        self.why.setText(advice.why if advice else "")
        self.cost.setText(" · ".join(filter(None, [advice.cost, advice.time])) if advice else "")
        verdict = _VERDICTS.get(level, "")
        self._dot.setToolTip(plain_tooltip(verdict))
        self.choice.setAccessibleDescription(f"{verdict}. {self.why.text()} {self.cost.text()}")
        self._dot.set_role(level)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.choice.setFocus()
            self.choice.click()


class EngineCards(QWidget):
    advised = Signal(object)  # Advice by engine name; empty while there is no model

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._asked: tuple[Model | None, Settings] | None = None
        self.cards = {"auto": EngineCard("Auto", _AUTO_IDEA)}
        self.cards |= {name: EngineCard(each.title, each.idea) for name, each in ENGINES.items()}
        group = QButtonGroup(self)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(7)
        for name, card in self.cards.items():
            group.addButton(card.choice)
            column.addWidget(card, 1)
            card.setMaximumHeight(10 * self.fontMetrics().height())
            card.choice.clicked.connect(partial(self._choose, name))
        column.addStretch()
        document.settings_changed.connect(self._refresh)
        document.model_changed.connect(self._refresh)
        self._refresh()

    def _choose(self, name: str) -> None:
        self._document.update_settings(engine=name)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._document.jobs.busy("advice", self):
            self._document.jobs.cancel("advice", self)
            self._asked = None

    def _refresh(self) -> None:
        document = self._document
        if card := self.cards.get(document.settings.engine):
            card.choice.setChecked(True)
        model, settings = document.model, replace(document.settings, engine="auto", seed=1)
        if not self.isVisible() or (model, settings) == self._asked:
            return
        if model is None or self._asked is None or model is not self._asked[0]:
            document.jobs.cancel("advice", self)
            self._show({})
        self._asked = model, settings
        if model is not None:
            document.jobs.stream("advice", partial(_advise, model, settings), self._show)

    def _show(self, advice: Mapping[str, Advice]) -> None:
        for name, card in self.cards.items():
            card.show_advice(advice.get(name))
        self.advised.emit(advice)


def _advise(model: Model, settings: Settings) -> Iterator[Mapping[str, Advice]]:
    from core.engines.advice import advise

    return advise(model, settings)
