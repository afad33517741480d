"""The form that corrects how a table is read. The table behind it is the preview."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from core.data import Reading, Table
from core.data.reading import DELIMITERS, join_words, split_words
from gui.eliding import DropDown
from gui.widgets import Card, label

_DELIMITER_NAMES = {mark: name.capitalize() for name, mark in DELIMITERS.items()}


class ReadingForm(Card):
    chosen = Signal(object)  # a Reading

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowFlag(Qt.WindowType.Popup)
        self.setAccessibleName("How the table is read")
        self._reading = Reading()
        self.sheet, self.delimiter, self.decimal = DropDown(letters=16), QComboBox(), QComboBox()
        self.header_row = QSpinBox(maximum=1_000_000)
        self.header_row.setSpecialValueText("None")
        self.header_row.setKeyboardTracking(False)
        self.missing = QLineEdit(placeholderText="such as -999, unknown")
        self.missing.setToolTip(
            "Words or numbers that mark a missing value, beside NA and its kin."
        )
        self._remark = label(style="muted", wrap=True)
        for text, mark in (("Automatic", None), ("Point: 1,234.5", "."), ("Comma: 1.234,5", ",")):
            self.decimal.addItem(text, mark)
        self._form = QFormLayout(self)
        for caption, field in (
            ("&Sheet", self.sheet),
            ("&Delimiter", self.delimiter),
            ("&Header row", self.header_row),
            ("Decimal &mark", self.decimal),
            ("&Also missing", self.missing),
        ):
            self._form.addRow(caption, field)
            field.setAccessibleName(caption.replace("&", ""))
        self._form.addRow(self._remark)
        self.setMinimumWidth(320)
        self.sheet.activated.connect(self._choose_sheet)
        self.delimiter.activated.connect(
            lambda: self._choose(delimiter=self.delimiter.currentData())
        )
        self.decimal.activated.connect(lambda: self._choose(decimal=self.decimal.currentData()))
        self.header_row.valueChanged.connect(lambda row: self._choose(header_row=row))
        self.missing.editingFinished.connect(
            lambda: self._choose(missing=split_words(self.missing.text()))
        )

    def show_table(self, table: Table) -> None:
        self._reading, layout = table.reading, table.layout
        self.sheet.fill(layout.sheets, layout.sheet)
        self.delimiter.clear()
        found = _DELIMITER_NAMES.get(layout.delimiter or "", "")
        is_found = table.reading.delimiter is None
        self.delimiter.addItem(f"Automatic ({found.lower()})" if is_found else "Automatic", None)
        for mark, name in _DELIMITER_NAMES.items():
            self.delimiter.addItem(name, mark)
        for box, value in (
            (self.delimiter, table.reading.delimiter),
            (self.decimal, table.reading.decimal),
        ):
            box.setCurrentIndex(0 if value is None else max(0, box.findData(value)))
        self.header_row.blockSignals(True)
        self.header_row.setValue(layout.header_row)
        self.header_row.blockSignals(False)
        self.missing.setText(join_words(table.reading.missing))
        has_source = table.source is not None
        self._form.setRowVisible(self.sheet, has_source and len(layout.sheets) > 1)
        self._form.setRowVisible(self.delimiter, has_source and layout.delimiter is not None)
        self._form.setRowVisible(self.header_row, has_source)
        if not has_source:
            remark = "Open the table's file to choose its sheet, delimiter or header row."
        elif table.edited:
            remark = "Another sheet, delimiter or header row drops your edits, until you undo it."
        else:
            remark = "Your file is never changed."
        self._remark.setText(remark)

    def _choose_sheet(self) -> None:
        self._choose(sheet=self.sheet.currentText(), header_row=None)

    def _choose(self, **changes: Any) -> None:
        reading = replace(self._reading, **changes)
        if reading != self._reading:
            self._reading = reading
            self.chosen.emit(reading)
