"""Check: the data against the model's own, and whether it recovers its parameters."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtWidgets import QSpinBox

from core.analysis.check import Replicates, replicate, statistics_for
from core.analysis.outcomes import outcomes_of
from core.analysis.posterior import observed_model_of
from core.analysis.recovery import recover
from core.fit import Fit
from core.plots.analysis.check import CHECKS, checks_for, show_check
from core.plots.analysis.exhibit import Exhibit
from core.plots.analysis.recovery import show_recovery
from core.simulate import improper
from gui.document import Document
from gui.explore.controls import Choices, Picker, button
from gui.explore.view import View
from gui.widgets import primary

_RECOVERY = "recovery"
_SOURCES = ("the prior", "the posterior")
_Offers = dict[str, tuple[list[str], list[str]]]  # for each outcome: its checks and its statistics


class CheckView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Check", "Then see whether it could have produced the data.")
        self._offers: _Offers = {}
        self._replicates: Replicates | None = None
        self._recovery: Exhibit | None = None

        self._what = self.side.group("Check the model")
        self._what.hint("Data simulated from the fit should look like the real data.")
        self.outcome = self._what.field("Outcome", Picker(self._change_outcome))
        options = {kind: (check.title, check.tooltip) for kind, check in CHECKS.items()}
        options[_RECOVERY] = ("Recover its own parameters", "Simulate data, refit, and see.")
        self.kinds = self._what.add(Choices("Kind of check", options))
        self.kinds.chosen.connect(self.refresh)
        self._which = self.side.group()
        self.statistic = self._which.field("Statistic", Picker(self.refresh))
        self._rounds = self.side.group()
        self._rounds.hint(
            "Each round picks true values, simulates data like yours from them, and fits the "
            "model again. Its intervals should usually hold the truth."
        )
        self.source = self._rounds.field("True values from", Picker(self._forget_recovery))
        self.rounds = self._rounds.field("Rounds", QSpinBox())
        self.rounds.setRange(1, 1_000)
        self.rounds.setValue(20)
        self.start_button = self._rounds.add(primary(button("Simulate and Refit", self._recover)))
        self._what.show_field(self.outcome, False)
        self._which.hide()
        self._rounds.hide()
        document.prob_changed.connect(self._forget_recovery)

    def prepare(self, fit: Fit) -> tuple[_Offers, bool]:
        model = observed_model_of(fit, "check")
        outcomes = outcomes_of(model).items()
        offers = {name: (checks_for(each), statistics_for(each)) for name, each in outcomes}
        return offers, bool(improper(model))

    def adopt(self, found: tuple[_Offers, bool]) -> None:
        self._offers, is_improper = found
        self._recovery = None
        self.outcome.offer(self._offers)
        self._what.show_field(self.outcome, len(self._offers) > 1)
        self.source.offer(_SOURCES[is_improper:])
        self._offer_checks()

    def _offer_checks(self) -> None:
        kinds, statistics = self._offers[self.outcome.currentText()]
        self._replicates = None
        self.kinds.offer([*kinds, _RECOVERY])
        self.statistic.offer(statistics)

    def _change_outcome(self) -> None:
        self._offer_checks()
        self.refresh()

    def refresh(self) -> None:
        fit, kind, prob, known = self.fit, self.kinds.key, self.document.prob, self._replicates
        if fit is None:
            return
        self._which.setVisible(kind == "statistic")
        self._rounds.setVisible(kind == _RECOVERY)
        name, statistic = self.outcome.currentText(), self.statistic.currentText()

        def work() -> tuple[Replicates, Exhibit]:
            replicates = known or replicate(fit, name)
            return replicates, show_check(replicates, kind, prob, statistic)

        if kind != _RECOVERY:
            self.work(work, self._show_check)
            return
        self.cancel()
        if self._recovery is not None:
            self.present(self._recovery)
        else:
            self.say("Can this model recover its own parameters? Press Simulate and Refit to see.")

    def _show_check(self, shown: tuple[Replicates, Exhibit]) -> None:
        self._replicates, exhibit = shown
        self.present(exhibit)

    def _recover(self) -> None:
        fit, rounds, prob = self.fit, self.rounds.value(), self.document.prob
        from_prior = self.source.currentText() == _SOURCES[0]
        if fit is None:
            return

        def work() -> Iterator[Exhibit]:
            return map(show_recovery, recover(fit, rounds, prob, from_prior))

        self._recovery = None
        self.say("Simulating and refitting…")
        self.stream(work, self._show_recovery)

    def _show_recovery(self, exhibit: Exhibit) -> None:
        self._recovery = exhibit
        self.present(exhibit)

    def _forget_recovery(self) -> None:
        self._recovery = None
        if self.kinds.key == _RECOVERY:
            self.refresh()
