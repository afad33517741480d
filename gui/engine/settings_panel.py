"""The chosen engine's settings, and what the last run chose for itself."""

from __future__ import annotations

from argparse import ArgumentTypeError
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from core.engines import ENGINES
from core.setting_fields import FIELDS, SAMPLERS, Field
from gui.document import Document
from gui.widgets import Card, Message, heading, label, plain_tooltip

if TYPE_CHECKING:
    from core.engines.advice import Advice

_NOTES_SHOWN = 3
_ROW_WIDTH = 15  # a row of few boxes is padded out to this, in the fields' own units


class SettingsPanel(Card):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._advice: Mapping[str, Advice] = {}
        self._mistake = ""
        self.title = heading("")
        self.boxes: dict[str, QLineEdit] = {}
        self._cells: dict[str, QWidget] = {}
        self.reparameterise = self._switch(
            "reparameterise",
            "Choose each group's form",
            "Sample each group centred or non-centred, whichever suits its data. Turn this off to "
            "see the funnel.",
        )
        self.prior_only = self._switch("prior_only", "Prior only", "Ignore the observations.")
        self.message = Message()
        # The tab puts this under its views, so that a run's start moves no button from the mouse.
        self.notes = label(style="muted", wrap=True)
        self.notes.setParent(self)
        self.notes.setFont(label(style="small").font())
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

        top = QHBoxLayout()
        top.setSpacing(16)
        top.addWidget(self.title, 1)
        top.addWidget(self.reparameterise)
        top.addWidget(self.prior_only)
        self._row = QHBoxLayout()
        self._row.setSpacing(8)
        for field in FIELDS:
            self._row.addWidget(self._cell(field), field.width)
        self._row.addStretch()
        column = QVBoxLayout(self)
        column.setContentsMargins(14, 9, 14, 11)
        column.setSpacing(6)
        column.addLayout(top)
        column.addLayout(self._row)
        column.addWidget(self.message)

        document.settings_changed.connect(self._show_settings)
        document.replaced.connect(self._show_settings)
        document.model_changed.connect(self._show_engine)
        document.fit_changed.connect(self._show_notes)
        document.out_of_date_changed.connect(self._show_notes)
        self._show_settings()

    def take_advice(self, advice: Mapping[str, Advice]) -> None:
        self._advice = advice
        self._show_engine()

    def _switch(self, setting: str, text: str, tooltip: str) -> QCheckBox:
        switch = QCheckBox(text)
        switch.setAccessibleName(text)
        switch.setToolTip(plain_tooltip(tooltip))
        switch.clicked.connect(lambda on: self._document.update_settings(**{setting: on}))
        return switch

    def _cell(self, field: Field) -> QWidget:
        cell, box, caption = QWidget(), QLineEdit(), label(field.label, "small")
        box.setAccessibleName(field.label)
        box.setMinimumWidth(48)
        # The Run button takes no focus, so a value must count before its box is left.
        box.textEdited.connect(partial(self._read, field, False))
        box.editingFinished.connect(partial(self._read, field, True))
        cell.setToolTip(plain_tooltip(field.tooltip))
        column = QVBoxLayout(cell)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(caption)
        column.addWidget(box)
        self.boxes[field.setting], self._cells[field.setting] = box, cell
        return cell

    def _read(self, field: Field, finished: bool, *_: object) -> None:
        try:
            value = field.value(self.boxes[field.setting].text())
        except ArgumentTypeError as error:
            if finished:
                kept = field.text(self._document.settings) or "the default"
                self._mistake = f"{field.label}: {error}. Until it is mended, {kept} is used."
        else:
            self._mistake = ""
            self._document.update_settings(**{field.setting: value})
        self._show_engine()

    def _show_settings(self) -> None:
        settings = self._document.settings
        for field in FIELDS:
            box = self.boxes[field.setting]
            try:
                agrees = field.value(box.text()) == getattr(settings, field.setting)
            except ArgumentTypeError:
                agrees = False
            if not agrees:
                box.setText(field.text(settings))
        self.prior_only.setChecked(settings.prior_only)
        self.reparameterise.setChecked(settings.reparameterise)
        self._mistake = ""
        self._show_engine()

    def _show_engine(self) -> None:
        document = self._document
        chosen = document.settings.engine
        advice = self._advice.get(chosen)
        engine = chosen if chosen in ENGINES else advice.engine if advice else "nuts"
        title = ENGINES[engine].title
        self.title.setText(
            f"{title} settings" + " (chosen by Auto)" * (engine != chosen and bool(advice))
        )
        for field in FIELDS:
            self._cells[field.setting].setVisible(engine in field.engines)
            self.boxes[field.setting].setPlaceholderText(field.hints.get(engine, field.hint))
        used = sum(field.width for field in FIELDS if engine in field.engines)
        self._row.setStretch(len(FIELDS), max(_ROW_WIDTH - used, 0))
        has_groups = document.model is None or any(p.node.dim for p in document.model.parameters)
        self.reparameterise.setVisible(engine in SAMPLERS and has_groups)

        if self._mistake:
            self.message.show_message(self._mistake, "bad")
        elif document.error is not None:
            mend = ("Go to the Model", lambda: document.show_tab("model"))
            if document.text.strip():
                where = ", at" if document.error.span else "."
                words = f"The model has a mistake{where} {document.error}"
                self.message.show_message(words, "bad", mend)
            else:
                self.message.show_message("There is no model yet.", "info", mend)
        elif advice and advice.level == "bad":
            use_auto = ("Use Auto", lambda: document.update_settings(engine="auto"))
            would_help = self._advice.get("auto", advice).level != "bad"
            self.message.show_message(advice.why, "bad", use_auto if would_help else None)
        else:
            self.message.clear()
        self._show_notes()

    def _show_notes(self) -> None:
        fit = self._document.whole_fit
        current = fit and not self._document.out_of_date
        notes = (
            fit.notes
            if fit and current and fit.settings.engine == self._document.settings.engine
            else ()
        )
        more = f" And {len(notes) - _NOTES_SHOWN} more." if len(notes) > _NOTES_SHOWN else ""
        self.notes.setText(f"Latest run: {' '.join(notes[:_NOTES_SHOWN])}{more}" if notes else "")
        self.notes.setToolTip(plain_tooltip("\n".join(notes)))
        self.notes.setVisible(bool(notes))
