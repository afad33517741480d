"""Ask: type an expression, and get its distribution or its probability."""

from __future__ import annotations

import math

from core.analysis.suggested_questions import suggestions
from core.errors import InputError
from core.fit import Fit
from core.language.places import label_number
from core.plots.analysis.ask import Answer, Shading, answer, show_answer, snapped
from core.plots.analysis.exhibit import Exhibit
from gui.document import Document
from gui.eliding import TextBox
from gui.explore.controls import Choices, TextList, button, entry
from gui.explore.view import View
from gui.interval_box import IntervalBox
from gui.theme import mono_font
from gui.widgets import Message, primary

Bounds = tuple[float, float]
_SHADINGS: dict[Shading, tuple[str, str]] = {
    "percentile": ("Percentile interval", "It leaves the same mass out on each side."),
    "highest": ("Highest-density interval", "The narrowest region with that mass."),
    "between": ("Between two bounds", "Drag the dashed lines, or type the bounds."),
}


class AskView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Ask", "Then ask anything of its posterior, such as p < 0.5.")
        self._text = ""
        self._is_new = False  # typed by the user, and not yet known to be sound
        self._answer: Answer | None = None
        self._bounds: Bounds = (0.0, 0.0)
        self._suggested: list[str] = []

        asking = self.side.group("Ask the posterior")
        self.question = TextBox()
        self.question.setAccessibleName("Question")
        self.question.setFont(mono_font())
        self.question.returnPressed.connect(self._ask_typed)
        self.ask_button = primary(button("Ask", self._ask_typed))
        asking.beside(self.question, self.ask_button)
        asking.hint("Any expression in the model's names. A comparison gives its probability.")
        self.mistake = asking.add(Message())
        self.history = asking.add(TextList("Questions", 7))
        self.history.currentTextChanged.connect(self._ask_listed)
        self.history.removal_requested.connect(self._forget)
        self.forget_button = asking.add(
            button("Remove This Question", self._forget, "Your questions go into the report.")
        )

        self._shading = self.side.group("Shade")
        self.shadings = self._shading.add(Choices("What to shade", _SHADINGS))
        self.shadings.chosen.connect(self.refresh)
        self.width_box = self._shading.field("Width", IntervalBox(document))
        self.low = self._shading.field("From", entry("From", self._take_typed_bounds))
        self.high = self._shading.field("To", entry("To", self._take_typed_bounds))
        self._shading.hide()
        self.history.hide()
        self.forget_button.hide()

        self.plot.handle_moved.connect(self._move_bound)
        document.questions_changed.connect(self._list_questions)
        document.replaced.connect(self._start_afresh)

    def prepare(self, fit: Fit) -> list[str]:
        return suggestions(fit)

    def adopt(self, found: list[str]) -> None:
        self._suggested, self._answer = found, None
        asked = self.questions.queries
        if self._text not in (*asked, *found):
            self._text = asked[-1] if asked else next(iter(found), "")
        self.question.setText(self._text)
        self.question.setPlaceholderText(found[1] if len(found) > 1 else "")
        if self.shadings.key == "between":
            self.shadings.choose("percentile")
        self._list_questions()

    def refresh(self) -> None:
        fit, text, known, prob = self.fit, self._text, self._answer, self.document.prob
        shading = next(key for key in _SHADINGS if key == self.shadings.key)
        bounds = self._bounds
        if fit is None:
            return

        def work() -> tuple[Answer, Bounds, Exhibit]:
            found = known or answer(fit, text)
            is_free = found.takes_bounds and shading != "between"
            ends = (
                tuple(snapped(found, end) for end in found.ends(shading, prob))
                if is_free
                else bounds
            )
            return found, (ends[0], ends[1]), show_answer(found, prob, shading, bounds)

        self.work(work, self._show, let_finish=known is not None)

    def complain(self, error: InputError) -> None:
        super().complain(error)
        self._shading.hide()
        if error.span is not None and self.question.text() == self._text:
            self.question.setSelection(error.span.start, error.span.end - error.span.start)
        if self.fit is not None:
            self.plot.show_message("Mend the question, and ask again.")
            self.mistake.show_message(error.sentences, "bad")

    def _show(self, shown: tuple[Answer, Bounds, Exhibit]) -> None:
        self._answer, ends, exhibit = shown
        if self.shadings.key != "between":
            self._bounds = ends
        self.present(exhibit)
        self.mistake.clear()
        self._shading.setVisible(self._answer.takes_bounds)
        self.width_box.setEnabled(self.shadings.key != "between")
        for box, end in zip((self.low, self.high), self._bounds, strict=True):
            if not box.isModified():
                box.setText(f"{end:.10g}")
        if self._is_new and self._text not in self.questions.queries:
            self.remember(queries=(*self.questions.queries, self._text))
        self._is_new = False

    def _ask(self, text: str, is_new: bool) -> None:
        self._text, self._is_new, self._answer = text, is_new, None
        self.question.setText(text)
        if self.shadings.key == "between":
            self.shadings.choose("percentile")
        self._list_questions()
        self.refresh()

    def _ask_typed(self) -> None:
        self._ask(self.question.text().strip() or self.question.placeholderText(), is_new=True)

    def _ask_listed(self, text: str) -> None:
        if text:
            self._ask(text, is_new=False)

    def _forget(self) -> None:
        self.remember(queries=tuple(q for q in self.questions.queries if q != self._text))

    def _list_questions(self) -> None:
        asked = self.questions.queries
        texts = list(dict.fromkeys([*self._suggested, *asked]))
        self.history.show_texts(texts, self._text)
        self.history.setVisible(bool(texts))
        self.forget_button.setVisible(self._text in asked)

    def _start_afresh(self) -> None:
        self._text, self._suggested = "", []
        self.question.clear()
        self.mistake.clear()
        self._list_questions()

    def _move_bound(self, handle: str, value: float) -> None:
        if self._answer is not None:
            value, (low, high) = snapped(self._answer, value), self._bounds
            self._set_bounds((value, high) if handle == "low" else (low, value))

    def _take_typed_bounds(self) -> None:
        boxes = self.low, self.high
        if not any(box.isModified() for box in boxes):
            return
        low = label_number(self.low.text()) if self.low.text().strip() else -math.inf
        high = label_number(self.high.text()) if self.high.text().strip() else math.inf
        if low is None or high is None:
            self.mistake.show_message("A bound is a number, such as 0.5, or empty for none.", "bad")
            return
        for box in boxes:
            box.setModified(False)
        self._set_bounds((low, high))

    def _set_bounds(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self.shadings.choose("between")
        self.refresh()
