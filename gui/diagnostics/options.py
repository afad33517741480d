"""The controls for a plot kind's options."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QSpinBox, QWidget

from core.plots.kinds import Option
from gui.widgets import label, plain_tooltip


class OptionsRow(QWidget):
    changed = Signal()

    def __init__(self, options: Sequence[Option]) -> None:
        super().__init__()
        self._options = options
        self._has_chains = True
        self.controls = {option.name: self._control(option) for option in options}
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(10)
        for option in options:
            control = self.controls[option.name]
            control.setAccessibleName(option.label)
            control.setToolTip(plain_tooltip(option.tooltip))
            if option.choices:
                row.addWidget(label(option.label, "muted"))
            row.addWidget(control)
        self._hide_unneeded()

    def values(self) -> dict[str, Any]:
        return {name: _value(control) for name, control in self.controls.items()}

    def suit(self, has_chains: bool) -> None:
        self._has_chains = has_chains
        self._hide_unneeded()

    def _control(self, option: Option) -> QWidget:
        if option.choices:
            choice = QComboBox()
            for value, title in option.choices:
                choice.addItem(title, value)
            choice.setCurrentIndex(choice.findData(option.default))
            choice.currentIndexChanged.connect(self._change)
            return choice
        if option.limits:
            number = QSpinBox(prefix=f"{option.label}: ")
            number.setKeyboardTracking(False)
            number.setRange(*option.limits)
            number.setValue(option.default)
            number.valueChanged.connect(self._change)
            return number
        switch = QCheckBox(option.label)
        switch.setChecked(option.default)
        switch.toggled.connect(self._change)
        return switch

    def _change(self) -> None:
        self._hide_unneeded()
        self.changed.emit()

    def _hide_unneeded(self) -> None:
        values = self.values()
        for option in self._options:
            if option.shown_if:
                other, wanted = option.shown_if
                self.controls[option.name].setVisible(values[other] == wanted)
            elif option.needs_chains:
                self.controls[option.name].setVisible(self._has_chains)


def _value(control: QWidget) -> Any:
    if isinstance(control, QComboBox):
        return control.currentData()
    return control.value() if isinstance(control, QSpinBox) else control.property("checked")
