"""Dropping early draws, and leaving chains out."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSpinBox, QToolButton, QVBoxLayout, QWidget

from gui.document import Document
from gui.widgets import dot_icon, label, scrolling

_IN_A_ROW = 4
_MOST_ROWS = 3


class SelectionControls(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.drop = QSpinBox(singleStep=100, suffix=" draws")
        self.drop.setKeyboardTracking(False)
        self.drop.setMinimumWidth(90)  # or its range during a run would widen the list
        self.drop.setGroupSeparatorShown(True)
        self.drop.setAccessibleName("Drop each chain's first draws")
        self.drop.setToolTip("Leave out the start of each chain, if it had not yet settled")
        self.chains: list[QToolButton] = []
        holder = QWidget()
        self._grid = QGridLayout(holder)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(3)
        self._chain_area = scrolling(holder)

        row = QHBoxLayout()
        row.addWidget(label("Drop first", "muted"))
        row.addWidget(self.drop, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 2, 0, 0)
        column.setSpacing(5)
        column.addWidget(label("Chains in use", "muted"))
        column.addWidget(self._chain_area)
        column.addLayout(row)

        self.drop.valueChanged.connect(self._select)
        document.fit_changed.connect(self._follow_fit)
        document.selection_changed.connect(self._show_selection)
        self._follow_fit()
        self._show_selection()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._show_selection()

    def _follow_fit(self) -> None:
        fit = self._document.whole_fit
        self.setHidden(fit is None or not fit.is_markov)
        if fit is None:
            return
        longest = max((len(chain.draws) for chain in fit.chains), default=0)
        most = 999_999_999 if fit.running else max(longest - 1, 0)
        if most != self.drop.maximum():
            with QSignalBlocker(self.drop):
                self.drop.setMaximum(most)
        if len(self.chains) != len(fit.chains):
            self._make_buttons(len(fit.chains))
            self._show_selection()

    def _make_buttons(self, count: int) -> None:
        for button in self.chains[count:]:
            button.hide()
            button.deleteLater()
        del self.chains[count:]
        for number in range(len(self.chains), count):
            button = QToolButton()
            button.setCheckable(True)
            button.setText(str(number + 1))
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setProperty("chip", True)
            button.setAccessibleName(f"Use chain {number + 1}")
            button.setToolTip(f"Click to leave chain {number + 1} out, or to bring it back")
            button.clicked.connect(self._select)
            self._grid.addWidget(button, *divmod(number, _IN_A_ROW))
            self.chains.append(button)
        self._grid.setColumnStretch(_IN_A_ROW, 1)
        rows = min(-(-count // _IN_A_ROW), _MOST_ROWS)
        self._chain_area.setFixedHeight(rows * (self.fontMetrics().height() + 15))

    def _show_selection(self) -> None:
        with QSignalBlocker(self.drop):
            self.drop.setValue(self._document.dropped_draws)
        for number, button in enumerate(self.chains):
            used = number not in self._document.left_out
            button.setChecked(used)
            button.setIcon(dot_icon(number if used else "outline"))

    def _select(self) -> None:
        left_out = [number for number, button in enumerate(self.chains) if not button.isChecked()]
        if len(left_out) == len(self.chains):
            self._document.post("Keep at least one chain.", "caution")
            self._show_selection()
        else:
            self._document.select(self.drop.value(), left_out)
