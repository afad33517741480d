"""Compare: keep named fits, overlay them, and rank them."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidgetItem

from core.analysis.compare import CURRENT, compare, influential_rows, on_common_rows, with_current
from core.analysis.same_data import DifferentData
from core.errors import InputError
from core.fit import Fit
from core.plots.analysis.compare import show_influence, show_parameters, show_ranking, variables_of
from core.plots.analysis.exhibit import Exhibit
from core.wording import unused_name
from gui.document import Document
from gui.eliding import TextBox
from gui.explore.controls import Choices, Picker, TextList, button
from gui.explore.view import View
from gui.widgets import primary

_MODES = {
    "ranking": ("Ranking", "Which fit predicts new rows best."),
    "parameters": ("Parameters", "Each fit's posterior, overlaid."),
    "influence": ("Influential rows", "Pareto k: how much each row sways a fit."),
}
_FEW_ROWS = 8
_SCALARS = "Single numbers"


class CompareView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Compare", "Keep it here, change the model, and run again.")
        self._fits: dict[str, Fit] = {}
        self._rows: list[int] = []

        keeping = self.side.group("Compare fits")
        keeping.hint("Keep this fit, change the model, and run it again: the two then meet here.")
        self.fits = keeping.add(TextList("Fits to compare", 6))
        self.fits.setToolTip("Tick the fits to compare. Double-click a kept one to rename it.")
        self.fits.itemChanged.connect(self._change_item)
        self.fits.currentRowChanged.connect(self._offer_removal)
        self.fits.removal_requested.connect(self._remove)
        self.fits.show_texts([])
        self.name = TextBox()
        self.name.setAccessibleName("A name for this fit")
        self.name.returnPressed.connect(self._keep)
        self.keep_button = primary(button("Keep This Fit", self._keep))
        keeping.beside(self.name, self.keep_button)
        self.remove_button = keeping.add(button("Remove the Chosen Fit", self._remove))

        showing = self._showing = self.side.group("Show")
        self.modes = showing.add(Choices("What to compare", _MODES))
        self.modes.chosen.connect(self.refresh)
        self.method = showing.field("By", Picker(self._rank_by, ["PSIS-LOO", "WAIC"]))
        self.variable = showing.field("Results", Picker(self.refresh))
        self.which = showing.field("Fit", Picker(self.refresh))
        self.rows_button = showing.add(button("Show These Rows in the Data", self._highlight))
        self._arrange("")
        self._offer_removal()
        document.kept_changed.connect(self.invalidate)

    def subject(self) -> Fit | None:
        return self.document.fit or next(iter(self.document.kept.values()), None)

    def prepare(self, fit: Fit) -> None:
        """The list needs no work."""

    def adopt(self, found: None) -> None:
        kept = self.document.kept
        self._fits = with_current(kept, self.document.fit)
        self.fits.show_texts(list(self._fits), self.fits.current_text)
        with QSignalBlocker(self.fits):
            for row, name in enumerate(self._fits):
                item = self.fits.item(row)
                item.setData(Qt.ItemDataRole.UserRole, name)
                flags = item.flags() & ~Qt.ItemFlag.ItemIsEditable
                item.setFlags(flags | Qt.ItemFlag.ItemIsEditable if name in kept else flags)
                is_out = name in self._unticked
                item.setCheckState(Qt.CheckState.Unchecked if is_out else Qt.CheckState.Checked)
        can_keep = len(self._fits) > len(kept)
        self.name.setVisible(can_keep)
        self.keep_button.setVisible(can_keep)
        names = (f"Model {number}" for number in range(len(kept) + 1, 2 * len(kept) + 2))
        stems = {name.partition(",")[0] for name in kept}  # a refit holds its model's name too
        self.name.setPlaceholderText(next(name for name in names if name not in stems))
        models = [fit.model for fit in self._fits.values()]
        usual = "parameters"
        if all(model and model.likelihoods for model in models):
            is_long = models[0] is not None and models[0].rows.used >= _FEW_ROWS
            usual = "ranking" if len(models) > 1 else "influence" if is_long else usual
        self.method.select("WAIC" if self.questions.by_waic else "PSIS-LOO")
        self.modes.offer([usual, *_MODES])
        self._offer_removal()

    def _rank_by(self) -> None:
        self.remember(by_waic=self.method.currentIndex() == 1)
        self.refresh()

    @property
    def _unticked(self) -> set[str]:
        return set(self.questions.unticked)

    def _untick_only(self, names: set[str]) -> None:
        self.remember(unticked=tuple(sorted(names)))

    @property
    def _chosen(self) -> dict[str, Fit]:
        return {name: fit for name, fit in self._fits.items() if name not in self._unticked}

    def _arrange(self, mode: str) -> None:
        self._showing.show_field(self.method, mode == "ranking")
        self._showing.show_field(self.variable, mode == "parameters" and self.variable.count() > 1)
        self._showing.show_field(self.which, mode == "influence" and self.which.count() > 1)
        self.rows_button.hide()

    def refresh(self) -> None:
        fits, mode, prob = self._chosen, self.modes.key, self.document.prob
        if self.fit is None:
            return
        self.which.offer(fits, next(reversed(fits), None))
        self.variable.offer([_SCALARS, *variables_of(fits)])
        self._arrange(mode)
        by_waic, name = self.questions.by_waic, self.which.currentText()
        variable = self.variable.currentText() if self.variable.currentIndex() else ""
        if not fits:
            self.cancel()
            self.say("Tick the fits to compare.")
        elif mode == "ranking":
            self.work(lambda: show_ranking(compare(fits), by_waic), self.present)
        elif mode == "parameters":
            self.work(lambda: show_parameters(fits, prob, variable), self.present)
        else:
            fit, table = fits[name], self.document.table
            self.work(
                lambda: (show_influence(name, fit), influential_rows(fit, table)), self._show_rows
            )

    def _show_rows(self, shown: tuple[Exhibit, list[int]]) -> None:
        exhibit, self._rows = shown
        self.present(exhibit)
        self.rows_button.setVisible(bool(self._rows))

    def _highlight(self) -> None:
        self.document.set_highlighted_rows(self._rows)
        self.document.show_tab("model")

    def complain(self, error: InputError) -> None:
        super().complain(error)
        if isinstance(error, DifferentData) and error.can_refit:
            self.plot.show_message(error.cause)
            action = "Refit on the Common Rows", self._refit
            self.message.show_message(
                "A fair ranking needs the same rows in each.", "caution", action
            )

    def _refit(self) -> None:
        fits = self._chosen
        self.say("Refitting on the common rows…")
        self.work(lambda: list(on_common_rows(fits)), self._keep_refits)

    def _keep_refits(self, refits: list[tuple[str, Fit]]) -> None:
        for name, fit in [(name, fit) for name, fit in refits if fit is not self._fits[name]]:
            stem = name if name in self.document.kept else self._name_for_current()
            new = self._free(f"{stem}, common rows")
            self._untick_only((self._unticked | {name}) - {new})
            self.document.keep(new, fit)

    def _free(self, name: str) -> str:
        """A kept fit is never replaced unasked."""
        return unused_name(name, self.document.kept)

    def _name_for_current(self) -> str:
        typed = self.name.text().strip()
        return typed if _can_name(typed) else self.name.placeholderText()

    def _keep(self) -> None:
        if self.document.fit is not None:
            name = self._free(self._name_for_current())
            self.name.clear()
            self._untick_only(self._unticked.intersection(self.document.kept))
            self.document.keep(name, self.document.fit)

    def _remove(self) -> None:
        if (name := self.fits.current_text) in self.document.kept:
            self._untick_only(self._unticked - {name})
            self.document.remove_kept(name)

    def _offer_removal(self) -> None:
        item = self.fits.currentItem()
        self.remove_button.setVisible(bool(self.document.kept))
        self.remove_button.setEnabled(item is not None and item.text() in self.document.kept)

    def _change_item(self, item: QListWidgetItem) -> None:
        old, new = item.data(Qt.ItemDataRole.UserRole), item.text().strip()
        is_out = item.checkState() == Qt.CheckState.Unchecked
        is_renamed = _can_name(new) and new not in self._fits
        others = self._unticked - {old}
        self._untick_only(others | {new if is_renamed else old} if is_out else others)
        if is_renamed:
            self.document.rename_kept(old, new)
        else:
            with QSignalBlocker(self.fits):
                item.setText(old)
            self.refresh()


def _can_name(name: str) -> bool:
    """A kept fit outlasts the model on show, so it must not pass for that one."""
    return bool(name) and not f"{name} ".casefold().replace(",", " ").startswith(
        f"{CURRENT} ".casefold()
    )
