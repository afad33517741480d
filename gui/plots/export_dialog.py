"""Choosing a figure's size, lettering and format, with a preview of the file."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import get_args

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QBrush, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)
from shiboken6 import isValid

from core.errors import InputError
from core.plots.figure import Figure
from core.plots.selection import panel_name, relabelled, single_panel, standing_alone
from gui.eliding import DropDown
from gui.jobs import Jobs
from gui.plots.export import figure_image, file_stem, save_figure, save_figures
from gui.plots.page import CM_PER_INCH, PRESETS, Background, Page
from gui.plots.saving import ask_folder, ask_path, file_jobs
from gui.theme import colour
from gui.widgets import Message, label, primary

_FORMATS = {".pdf": "PDF", ".svg": "SVG", ".png": "PNG"}
_UNITS = {"cm": 1.0, "inches": CM_PER_INCH}
_CUSTOM = "Custom"
_PREVIEW_PIXELS = 1_300


class ExportDialog(QDialog):
    """`build` gives the figure, and `every` all of a fit's figures. Both run on a worker."""

    _last: tuple[str, Page, str] = (next(iter(PRESETS)), Page(), ".pdf")

    def __init__(
        self,
        build: Callable[[], Figure],
        parent: QWidget | None = None,
        every: Callable[[], Iterable[Figure]] | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save Plot")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._every = every
        self._figure: Figure | None = None
        self._cm_per_unit = 1.0
        self.jobs = Jobs(self)
        self.jobs.refused.connect(self._fail)
        self.jobs.crashed.connect(self._fail)
        self._make_controls()
        self._arrange_controls()
        preset, page, ending = self._last
        self.preset.setCurrentText(preset)
        self.format.setCurrentIndex(self.format.findData(ending))
        self._show_page(page)
        self._connect_controls()
        self.resize(960, 560)
        self.jobs.submit("build", build, self._take_figure)

    def _make_controls(self) -> None:
        self.scope = DropDown(["The whole view"])
        if self._every is not None:
            self.scope.addItem("Every plot, into a folder", "every")
        self.preset = DropDown([*PRESETS, _CUSTOM])
        self.format = DropDown()
        for ending, name in _FORMATS.items():
            self.format.addItem(name, ending)
        self.unit = DropDown(_UNITS)
        self.unit.setAccessibleName("Unit")
        self.page_width = QDoubleSpinBox(minimum=1, maximum=500, singleStep=0.5)
        self.page_height = QDoubleSpinBox(minimum=1, maximum=500, singleStep=0.5)
        self.page_width.setAccessibleName("Width")
        self.page_height.setAccessibleName("Height")
        self.auto_height = QCheckBox("Auto")
        self.auto_height.setToolTip("Let the number of rows set the height")
        self.dpi = QSpinBox(minimum=36, maximum=2400, singleStep=50, suffix=" dpi")
        self.font_size = QDoubleSpinBox(minimum=4, maximum=48, decimals=1, suffix=" pt")
        self.background = DropDown(map(str.capitalize, get_args(Background)))
        self.title, self.x_label, self.y_label = (
            QLineEdit(placeholderText="As on the plot") for _ in range(3)
        )
        self.preview = _Preview()
        self.size_note = label(style="muted")
        self.message = Message()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.save_button = primary(
            self.buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        )
        self.save_button.setEnabled(False)

    def _arrange_controls(self) -> None:
        form = QFormLayout()
        form.setVerticalSpacing(8)
        form.setHorizontalSpacing(12)
        rows: list[tuple[str, list[QWidget]]] = [
            ("&What", [self.scope]),
            ("&Format", [self.format]),
            ("&Preset", [self.preset]),
            ("Wi&dth", [self.page_width, self.unit]),
            ("&Height", [self.page_height, self.auto_height]),
            ("&Resolution", [self.dpi]),
            ("Font si&ze", [self.font_size]),
            ("&Background", [self.background]),
            ("&Title", [self.title]),
            ("&x label", [self.x_label]),
            ("&y label", [self.y_label]),
        ]
        for caption, (first, *others) in rows:
            row, name = QHBoxLayout(), label(caption)
            row.addWidget(first, 1)
            for other in others:
                other.setFixedWidth(80)
                row.addWidget(other)
            name.setBuddy(first)
            first.setAccessibleName(caption.replace("&", ""))
            form.addRow(name, row)
        grid = QGridLayout(self)
        grid.setContentsMargins(14, 14, 14, 14)
        grid.setHorizontalSpacing(16)
        grid.addLayout(form, 0, 0)
        grid.addWidget(self.preview, 0, 1)
        grid.addWidget(self.message, 1, 0, 1, 2)
        foot = QHBoxLayout()
        foot.addWidget(self.size_note, 1)
        foot.addWidget(self.buttons)
        grid.addLayout(foot, 2, 0, 1, 2)
        grid.setColumnMinimumWidth(0, 290)
        grid.setColumnStretch(1, 1)

    def _connect_controls(self) -> None:
        self.unit.currentTextChanged.connect(self._change_unit)
        for box in (self.page_width, self.page_height, self.dpi, self.font_size):
            box.valueChanged.connect(self._customise)
        self.auto_height.toggled.connect(self._customise)
        for choice in (self.scope, self.preset, self.format, self.background):
            choice.currentIndexChanged.connect(self._refresh)
        for line in (self.title, self.x_label, self.y_label):
            line.textChanged.connect(self._refresh)
        self.buttons.accepted.connect(self._save)
        self.buttons.rejected.connect(self.reject)

    def page(self) -> Page:
        page = PRESETS.get(self.preset.currentText()) or Page(
            self.page_width.value() * self._cm_per_unit,
            None if self.auto_height.isChecked() else self.page_height.value() * self._cm_per_unit,
            self.dpi.value(),
            self.font_size.value(),
        )
        return replace(page, background=get_args(Background)[self.background.currentIndex()])

    def chosen_figure(self) -> Figure:
        assert self._figure is not None
        index = self.scope.currentData()
        figure = single_panel(self._figure, index) if isinstance(index, int) else self._figure
        if self._saves_every:
            return figure
        return relabelled(figure, self.title.text(), self.x_label.text(), self.y_label.text())

    def choose_every(self) -> None:
        """Start on every plot, rather than on the view."""
        self.scope.setCurrentIndex(self.scope.findData("every"))

    @property
    def _saves_every(self) -> bool:
        return bool(self.scope.currentData() == "every")

    def _take_figure(self, figure: Figure) -> None:
        self._figure = figure
        panels = standing_alone(figure)
        if len(panels) > 1:
            for index, panel in panels.items():
                self.scope.addItem(panel_name(panel, index), index)
        self.save_button.setEnabled(True)
        self._refresh()

    def _show_page(self, page: Page) -> None:
        width, height = page.size_cm(self.chosen_figure() if self._figure else Figure())
        for box, value in (
            (self.page_width, width / self._cm_per_unit),
            (self.page_height, height / self._cm_per_unit),
            (self.font_size, page.font_pt),
        ):
            if abs(box.value() - value) > 1e-6:
                with QSignalBlocker(box):
                    box.setValue(value)
        with QSignalBlocker(self.dpi), QSignalBlocker(self.auto_height):
            if self.dpi.value() != page.dpi:
                self.dpi.setValue(page.dpi)
            self.auto_height.setChecked(page.height_cm is None)
        self.page_height.setEnabled(page.height_cm is not None)

    def _customise(self) -> None:
        self.preset.setCurrentText(_CUSTOM)
        self._refresh()

    def _change_unit(self, unit: str) -> None:
        page = self.page()
        self._cm_per_unit = _UNITS[unit]
        self._show_page(page)

    def _refresh(self) -> None:
        if self._figure is None:
            return
        figure, page = self.chosen_figure(), self.page()
        self._show_page(page)
        self.message.clear()
        is_png = self.format.currentData() == ".png"
        self.dpi.setEnabled(is_png)
        for line in (self.title, self.x_label, self.y_label):
            line.setEnabled(not self._saves_every)
        inches = [cm / CM_PER_INCH for cm in page.size_cm(figure)]
        pixels = " × ".join(f"{round(side * page.dpi):,}" for side in inches)
        note = f"{pixels} pixels" if is_png else "Vectors and text: sharp at any size"
        if (points := page.fitted_to(figure).font_pt) < page.font_pt - 0.05:
            note += f" · Lettered at {points:.1f} pt, so that it all fits"
        self.size_note.setText(note)
        rough = replace(page, dpi=max(round(_PREVIEW_PIXELS / max(inches)), 1))
        self.jobs.submit("preview", lambda: figure_image(figure, rough), self.preview.show_image)

    def _save(self) -> None:
        figure, page, ending = self.chosen_figure(), self.page(), self.format.currentData()
        ExportDialog._last = self.preset.currentText(), page, ending
        if self._saves_every and (every := self._every):
            if folder := ask_folder(self, "Save every plot into"):
                self._write(folder, lambda: save_figures(every(), folder, ending, page))
            return
        kinds = {ending: _FORMATS[ending], **_FORMATS}
        if path := ask_path(self, "Save Plot", file_stem(figure), kinds):
            self._write(path, lambda: save_figure(figure, path, page))

    def _write(self, path: Path, work: Callable[[], object]) -> None:
        """The dialog steps aside meanwhile, and comes back as it was if that fails."""
        self.hide()
        file_jobs(self).write(path, work, self._end_writing)

    def _end_writing(self, error: InputError | None) -> None:
        if not isValid(self):
            return
        if error is None:
            self.accept()
        else:
            self._fail(error)
            self.open()

    def _fail(self, error: Exception) -> None:
        self.message.show_message(str(error), "bad")

    def done(self, result: int) -> None:
        self.jobs.close(0.04)
        super().done(result)


class _Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.setAccessibleName("Preview")
        self.setMinimumSize(360, 280)

    def show_image(self, image: QImage) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("border"))
            if self.image.isNull():
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")
                return
            ratio = self.devicePixelRatioF()
            room = self.rect().adjusted(12, 12, -12, -12).size() * ratio
            fitted = self.image.scaled(
                room, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            )
            box = QRectF(0, 0, fitted.width() / ratio, fitted.height() / ratio)
            box.moveTopLeft((QRectF(self.rect()).center() - box.center()).toPoint())
            painter.fillRect(box, Qt.GlobalColor.white)
            painter.fillRect(box, QBrush(Qt.GlobalColor.lightGray, Qt.BrushStyle.Dense6Pattern))
            painter.drawImage(box, fitted)
