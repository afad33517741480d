"""The picture of figures.md."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gui.diagnostics import DiagnosticsTab

if TYPE_CHECKING:
    from docs.pictures.__main__ import Camera


def make(camera: Camera) -> None:
    window = camera.window("globe")
    camera.run(window)
    tab = window.tab("diagnostics")
    assert isinstance(tab, DiagnosticsTab)
    dialog = tab.views.view.menu.open_dialog()
    camera.settle(window)
    dialog.scope.setCurrentIndex(dialog.scope.count() - 1)
    dialog.preset.setCurrentText("Journal column")
    dialog.title.setText("Six waters in nine tosses")
    dialog.x_label.setText("Share of water")
    dialog.resize(880, 450)
    camera.settle(window)
    camera.save(dialog, "figures-dialog")
    dialog.reject()
