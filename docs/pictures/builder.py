"""Pictures of the Model tab and the gallery."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import Qt

from gui.builder.gallery import Gallery
from gui.builder.table_dialog import TableDialog

_TWO_HUMPS = "Sketch(0, 1, [2, 10, 30, 62, 80, 66, 40, 22, 14, 12, 16, 28, 42, 46, 34, 16, 4])"


def make(camera: Any) -> None:
    window = camera.window("globe")
    camera.save(window, "building-globe")
    window.document.set_text(window.document.text.replace("Uniform(0, 1)", _TWO_HUMPS))
    camera.settle(window)
    camera.save(window.tab("model").variables.cards.built["p"], "building-sketch")
    window.show_gallery()
    camera.settle(window)
    camera.save(window.findChild(Gallery), "building-gallery")

    window = camera.window("varying_slopes")
    camera.save(window, "building-tab")
    window.tab("model").from_table.click()
    dialog = window.findChild(TableDialog)
    dialog.resize(940, 380)
    dialog.groups.item(0).setCheckState(Qt.CheckState.Checked)
    dialog.predictors.item(1).setCheckState(Qt.CheckState.Checked)
    camera.settle(window)
    camera.save(dialog, "building-table")
