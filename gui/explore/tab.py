"""The six views, under a row of their names."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module

from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from gui.document import Document
from gui.explore.view import View
from gui.widgets import ViewBar

VIEWS = {
    "ask": "Put a question to the posterior: a probability, a difference, an interval.",
    "predict": "What the model expects at new values.",
    "check": "Whether the model could have produced the data.",
    "update": "Watch the posterior learn, one observation at a time.",
    "priors": "How much the conclusions rest on the priors.",
    "compare": "Which of several fits predicts best.",
}


class ExploreTab(QWidget):
    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self._views: dict[str, View] = {}
        self.bar = ViewBar()
        for at, (name, tooltip) in enumerate(VIEWS.items()):
            self.bar.addTab(name.capitalize())
            self.bar.setTabToolTip(at, tooltip)
        self._pages = QStackedWidget()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(10, 8, 10, 8)
        layout.setSpacing(8)
        layout.addWidget(self.bar)
        layout.addWidget(self._pages, 1)

    def assemble(self) -> Iterator[None]:
        for name in VIEWS:
            kind = getattr(import_module(f"gui.explore.{name}"), f"{name.capitalize()}View")
            yield
            view = self._views[name] = kind(self._document)
            yield
            self._pages.addWidget(view)
        self.bar.currentChanged.connect(self._pages.setCurrentIndex)

    def view(self, name: str) -> View:
        return self._views[name]
