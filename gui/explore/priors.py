"""Priors: the same data under other priors, and which results lean on them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from core.analysis.posterior import model_of
from core.analysis.priors import Alternative, PriorLine, alternatives, prior_lines
from core.analysis.refit import is_quick
from core.analysis.sensitivity import power_scale
from core.analysis.suggested_priors import suggested_priors
from core.analysis.suggested_questions import headline_result
from core.fit import Fit
from core.plots.analysis.exhibit import Exhibit
from core.plots.analysis.priors import show_alternatives, show_sensitivity
from gui.document import Document
from gui.eliding import TextBox
from gui.explore.controls import Choices, Picker, button
from gui.explore.view import View
from gui.widgets import ElidedLabel, plain_tooltip, primary

_MODES = {
    "beside": ("Other priors, side by side", "A panel for each prior, with its posterior."),
    "overlaid": (
        "Other priors, overlaid",
        "The priors on one plot, and the posteriors on another.",
    ),
    "scaling": ("Which results lean on the priors?", "Power-scaling: it needs no refit."),
}
_BOXES = 4
_MOST_NAMES = 2_000
_MOST_LINES = 200


@dataclass(frozen=True)
class _Offer:
    lines: dict[str, PriorLine]
    suggested: dict[str, list[str]]
    usual: str


class PriorsView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Priors", "Then see how much rests on its priors.")
        self._offer = _Offer({}, {}, "")
        self._tried: dict[tuple[str, str], Alternative] = {}  # used by this view's jobs alone

        what = self.side.group("How much do the priors matter?")
        self.modes = what.add(Choices("What to show", _MODES))
        self.modes.chosen.connect(self.refresh)
        self._others = self.side.group()
        self.target = self._others.field("The prior of", Picker(self._change_target))
        self.own = self._others.field("In the model", ElidedLabel())
        self._others.hint("Try instead:")
        self.boxes = [self._others.add(TextBox()) for _ in range(_BOXES)]
        for number, box in enumerate(self.boxes, start=1):
            box.setAccessibleName(f"Other prior {number}")
            box.setPlaceholderText("Another prior")
            box.returnPressed.connect(self._refit)
        self._others.add(
            primary(button("Refit", self._refit, "These priors then go into the report."))
        )
        self.result = self._others.field("Show", Picker(self.refresh))
        self._others.hide()

    def prepare(self, fit: Fit) -> _Offer:
        lines = prior_lines(model_of(fit, "give another prior"))
        suggested = {target: suggested_priors(fit, target) for target in list(lines)[:_MOST_LINES]}
        name = headline_result(fit, [q for q in fit.quantities if q.is_parameter]).name
        usual = next((target for target, line in lines.items() if line.first_result == name), "")
        return _Offer(lines, suggested, usual)

    def adopt(self, found: _Offer) -> None:
        self._offer, self._tried = found, {}
        asked = [target for target in self.questions.priors if target in found.lines]
        self.target.offer(found.lines, asked[-1] if asked else found.usual)
        is_soon = self.fit is not None and is_quick(self.fit)
        self.modes.offer(list(_MODES) if is_soon else ["scaling", "beside", "overlaid"])
        self._fill_boxes()

    def _fill_boxes(self) -> None:
        target = self.target.currentText()
        line = self._offer.lines[target]
        self.own.setText(line.written)
        self.own.setToolTip(plain_tooltip(line.written))
        others = self.questions.priors.get(target) or self._offer.suggested.get(target, ())
        for box, text in zip(self.boxes, [*others, *[""] * _BOXES], strict=False):
            box.setText(text)
        names = self.fit.names[:_MOST_NAMES] if self.fit else ()
        self.result.offer(dict.fromkeys([*names, line.first_result]))
        self.result.select(line.first_result)
        self._others.show_field(self.result, self.result.count() > 1)

    def _change_target(self) -> None:
        self._fill_boxes()
        self.refresh()

    @property
    def _typed(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (box.text().strip() for box in self.boxes))))

    def _refit(self) -> None:
        asked = {**self.questions.priors, self.target.currentText(): self._typed}
        self.remember(priors={target: others for target, others in asked.items() if others})
        self.refresh()

    def refresh(self) -> None:
        fit, mode, tried, typed = self.fit, self.modes.key, self._tried, self._typed
        if fit is None:
            return
        self._others.setVisible(mode != "scaling")
        if mode == "scaling":
            self.work(lambda: show_sensitivity(power_scale(fit)), self.present)
            return
        target, name = self.target.currentText(), self.result.currentText()
        queries = self.questions.queries

        def work() -> Iterator[Exhibit]:
            for found in alternatives(fit, target, typed, tried):
                is_last = len(found) > len(typed)
                if is_last or not is_quick(fit):
                    asked = queries if is_last else ()
                    yield show_alternatives(found, name, asked, mode == "overlaid")

        self.stream(work, self.present)
