"""Which fit the tabs show: the latest run, or one that was kept."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QToolButton

from core.fit import Fit
from core.wording import unused_name
from gui.document import Document

_WIDEST_NAME_PIXELS = 300


def engine_title(fit: Fit) -> str:
    from core.engines import ENGINES

    return ENGINES[fit.engine].title if fit.engine in ENGINES else fit.engine


class FitChooser(QToolButton):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.setAccessibleName("The fit that is shown")
        self.setToolTip("Keep this fit, or show one that you kept.")
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill_menu)
        document.fit_changed.connect(self._refresh)
        document.kept_changed.connect(self._refresh)
        document.renamed.connect(self._refresh)
        self._refresh()

    @property
    def can_keep(self) -> bool:
        document = self._document
        return document.fit is not None and document.run_state == "idle" and not self._kept_name()

    def keep(self) -> None:
        fit = self._document.fit
        if fit is not None and self.can_keep:
            self._document.keep(self._describe(fit), fit)

    def restore_model(self) -> None:
        """Undo brings back the text that this replaces, and the data view's undo the table."""
        document = self._document
        if document.fit is not None and (model := document.fit.model) is not None:
            if model.table is not document.table:
                document.set_table(model.table)
            document.set_text(model.text)
            document.show_tab("model")

    def _kept_name(self) -> str | None:
        shown = (self._document.fit, self._document.whole_fit)
        return next((name for name, fit in self._document.kept.items() if fit in shown), None)

    def _describe(self, fit: Fit) -> str:
        """The name that it would be kept under, which is no other fit's."""
        return unused_name(f"{self._document.name}, {engine_title(fit)}", self._document.kept)

    def _caption(self, name: str) -> str:
        short = self.fontMetrics().elidedText(
            name, Qt.TextElideMode.ElideMiddle, _WIDEST_NAME_PIXELS
        )
        return short.replace("&", "&&")

    def _refresh(self) -> None:
        fit = self._document.fit
        name = "none yet" if fit is None else self._kept_name() or self._describe(fit)
        self.setText(f"Fit: {self._caption(name)}{' (kept)' * bool(self._kept_name())}")
        self.setEnabled(fit is not None or bool(self._document.kept))

    def _fill_menu(self) -> None:
        document, menu = self._document, self.menu()
        menu.clear()
        choices = list(document.kept.items())
        if document.latest_fit is not None and document.latest_fit not in document.kept.values():
            choices.insert(
                0, (f"Latest run ({engine_title(document.latest_fit)})", document.latest_fit)
            )
        for name, fit in choices:
            action = menu.addAction(self._caption(name), partial(document.set_fit, fit))
            action.setCheckable(True)
            action.setChecked(fit in (document.fit, document.whole_fit))
            action.setEnabled(document.run_state == "idle")
        menu.addSeparator()
        menu.addAction("Keep This Fit", self.keep).setEnabled(self.can_keep)
        restoring = menu.addAction("Go Back to Its Model and Data", self.restore_model)
        restoring.setEnabled(document.out_of_date)
