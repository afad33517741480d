"""Predict: at typed values, against a predictor, or for a table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QLineEdit

from core.analysis.curves import curves, usual_axes
from core.analysis.outcomes import outcomes_of
from core.analysis.posterior import observed_model_of
from core.analysis.predict import forecast, predict
from core.analysis.request import Request, read_request, write_request
from core.analysis.typed import NEW_LEVEL, Field, fields_of
from core.data import TABLE_ENDINGS, read_pasted, read_table
from core.data.table import Table
from core.errors import InputError
from core.fit import Fit
from core.plots.analysis.exhibit import Exhibit
from core.plots.analysis.predict import show_curves, show_forecast, show_prediction
from core.wording import listed
from gui.document import Document
from gui.explore.controls import Choices, Group, Picker, TextList, button, entry
from gui.explore.view import View

_MODES = {
    "curve": ("Against a predictor", "The outcome along one predictor, with the data."),
    "values": ("At these values", "The expected value and a new observation, kept apart."),
    "table": ("For a table", "A prediction for each row of a file, or of pasted cells."),
}
_TESTS = {"at least": ">=", "at most": "<=", "exactly": "==", "over": ">", "under": "<"}
_NO_GROUP = "(nothing)"
_MOST_LISTED = 2_000


@dataclass(frozen=True)
class _Form:
    fields: list[Field]
    example: str  # a value of the outcome


class PredictView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Predict", "Then see what it expects at new values.")
        self._forms: dict[str, _Form] = {}
        self._fields: list[Field] | None = None
        self._read: Callable[[], Table] | None = None
        self.boxes: dict[str, QLineEdit | Picker] = {}

        self._what = self.side.group("Predict new data")
        self._invitation_to_change = self._what.hint("Change a value, and the prediction follows.")
        self.outcome = self._what.field("Outcome", Picker(self._change_outcome))
        self.modes = self._what.add(Choices("What to predict", _MODES))
        self.modes.chosen.connect(self.refresh)
        self._axes = self.side.group()
        self.against = self._axes.field("Against", Picker(self.refresh))
        self.by = self._axes.field("Grouped by", Picker(self.refresh))
        self._holder = self.side.group()
        self._values = self._holder.add(Group())

        self._chance = self.side.group("The chance that a new one is")
        self.test = Picker(self.refresh, _TESTS)
        self.test.setAccessibleName("Comparison")
        self.limit = entry("Value to compare with", self.refresh)
        self._chance.beside(self.test, self.limit)
        self.keep_button = self._chance.add(
            button("Keep for the Report", self._keep, "It is saved with the project, too.")
        )
        self.kept = self._chance.add(TextList("Kept predictions", 4))
        self.kept.setToolTip("Delete removes the chosen one.")
        self.kept.currentTextChanged.connect(self._recall)
        self.kept.removal_requested.connect(self._forget)

        self._files = self.side.group()
        self.open_button = button("Open…", self._open)
        self.paste_button = button("Paste", self._paste, "Cells copied from a spreadsheet.")
        self._files.beside(self.open_button, self.paste_button)
        self.save_button = self._files.add(button("Save the Predictions…", self._save))
        self._what.show_field(self.outcome, False)
        self._arrange("")
        document.questions_changed.connect(self._list_kept)
        document.replaced.connect(self._start_afresh)

    def prepare(self, fit: Fit) -> dict[str, _Form]:
        outcomes = outcomes_of(observed_model_of(fit, "predict"))
        return {name: _Form(fields_of(each), each.example) for name, each in outcomes.items()}

    def adopt(self, found: dict[str, _Form]) -> None:
        self._forms = found
        self.outcome.offer(found)
        self._what.show_field(self.outcome, len(found) > 1)
        self._fill_form()
        self._list_kept()

    def _fill_form(self) -> None:
        form = self._forms[self.outcome.currentText()]
        varying = [field for field in form.fields if field.varies]
        against, by = usual_axes(form.fields)
        self.against.offer([field.name for field in varying], against)
        self.by.offer([_NO_GROUP, *(field.name for field in varying if field.choices)], by)
        self.modes.offer(list(_MODES) if varying else ["values"])
        self.modes.setVisible(bool(varying))
        self.limit.setPlaceholderText(f"such as {form.example}")
        if form.fields == self._fields:
            return  # what the user typed still applies
        self._fields = form.fields
        self.limit.clear()
        self._values.hide()
        self._values.deleteLater()
        self._values = self._holder.add(Group())
        self.boxes = {f.name: self._values.field(f.name, self._box(f)) for f in form.fields}

    def _box(self, field: Field) -> QLineEdit | Picker:
        if not field.is_label or len(field.choices) > _MOST_LISTED:
            box = entry(field.name, self.refresh)
            box.setText(field.typical)
            return box
        picker = Picker(self.refresh)
        picker.offer([*[NEW_LEVEL] * field.is_group, *field.choices], field.typical)
        return picker

    def _change_outcome(self) -> None:
        self._fill_form()
        self.refresh()

    def _arrange(self, mode: str) -> None:
        self._axes.setVisible(mode == "curve")
        groups = {self.by.itemText(at) for at in range(1, self.by.count())}
        self._axes.show_field(self.by, bool(groups - {self.against.currentText()}))
        self._invitation_to_change.setVisible(bool(self.boxes) and mode != "table")
        self._chance.setVisible(mode == "values")
        self._files.setVisible(mode == "table")
        plotted = (self.against.currentText(), self.by.currentText()) if mode == "curve" else ()
        for name, box in self.boxes.items():
            self._values.show_field(box, name not in plotted)
        self._holder.setVisible(mode != "table" and any(name not in plotted for name in self.boxes))

    @property
    def request(self) -> Request:
        values = {
            name: box.text() if isinstance(box, QLineEdit) else box.currentText()
            for name, box in self.boxes.items()
        }
        limit, sign = self.limit.text().strip(), _TESTS[self.test.currentText()]
        return Request(values, (self.outcome.currentText(), sign, limit) if limit else None)

    def refresh(self) -> None:
        fit, mode, prob = self.fit, self.modes.key, self.document.prob
        if fit is None:
            return
        self._arrange(mode)
        name, request, read = self.outcome.currentText(), self.request, self._read
        self.save_button.setEnabled(False)
        if mode == "values":
            self.work(partial(_at_values, fit, name, request, prob), self.present)
        elif mode == "curve":
            against, by = self.against.currentText(), self.by.currentText()
            by = by if self.by.currentIndex() else ""
            self.work(
                lambda: show_curves(curves(fit, against, by, request.values, name, prob)),
                self.present,
            )
        elif read is None:
            self.cancel()
            self.say(f"Open or paste a table whose columns include {listed([*self.boxes], 40)}.")
        else:
            self.work(lambda: show_forecast(forecast(fit, read(), name), prob), self._show_table)

    def _show_table(self, exhibit: Exhibit) -> None:
        self.present(exhibit)
        self.save_button.setEnabled(True)

    def complain(self, error: InputError) -> None:
        self.say(str(error) if error.span is None else error.sentences)

    def _open(self) -> None:
        endings = " ".join(f"*{ending}" for ending in TABLE_ENDINGS)
        chosen, _ = QFileDialog.getOpenFileName(
            self, "Predict for a Table", "", f"Tables ({endings})"
        )
        if chosen:
            self._read = partial(read_table, Path(chosen))
            self.refresh()

    def _paste(self) -> None:
        self._read = partial(read_pasted, QGuiApplication.clipboard().text())
        self.refresh()

    def _save(self) -> None:
        if self.exhibit is not None and self.exhibit.figure.numbers is not None:
            self.table.save(self.exhibit.figure.numbers, "predictions")

    def _keep(self) -> None:
        text = write_request(self.request)
        self.remember(predictions=tuple(dict.fromkeys([*self.questions.predictions, text])))

    def _forget(self) -> None:
        kept = self.questions.predictions
        self.remember(predictions=tuple(each for each in kept if each != self.kept.current_text))

    def _list_kept(self) -> None:
        self.kept.show_texts(self.questions.predictions)
        self.kept.setVisible(bool(self.questions.predictions))

    def _recall(self, text: str) -> None:
        try:
            request = read_request(text)
        except InputError as error:
            self.complain(error)
            return
        name, sign, limit = request.test or ("", ">=", "")
        if name in self._forms:
            self.outcome.select(name)
            self._fill_form()
            self.modes.choose("values")
        for field, box in self.boxes.items():
            if field in request.values:
                with QSignalBlocker(box):
                    setter = box.setText if isinstance(box, QLineEdit) else box.select
                    setter(request.values[field])
        self.test.select(next((words for words, each in _TESTS.items() if each == sign), ""))
        self.limit.setText(limit)
        self.refresh()

    def _start_afresh(self) -> None:
        self._read = self._fields = None
        self._arrange("")
        self._holder.hide()


def _at_values(fit: Fit, outcome: str, request: Request, prob: float) -> Exhibit:
    prediction = predict(fit, request.values, outcome)
    chance = prediction.chance(*request.test[1:]) if request.test else None
    return show_prediction(prediction, request, chance, prob)
