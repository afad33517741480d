"""The tab's layout: engines on the left; settings, and the views that teach, on the right."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeVar

from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from gui.document import Document
from gui.engine.cards import EngineCards
from gui.engine.compare_view import CompareView
from gui.engine.lesson_views import GridView, QuadraticView
from gui.engine.settings_panel import SettingsPanel
from gui.engine.view import View
from gui.engine.watch_view import WatchView
from gui.widgets import ViewBar, scrolling

_CARDS_WIDTH = 396
_VIEWS = (CompareView, GridView, QuadraticView, WatchView)
_Kind = TypeVar("_Kind", bound=View)


class EngineTab(QWidget):
    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self._engine = ""

    def assemble(self) -> Iterator[None]:
        document = self._document
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 10, 12, 10)
        row.setSpacing(12)
        self.cards = EngineCards(document)
        yield
        side = scrolling(self.cards)
        side.setFixedWidth(round(_CARDS_WIDTH * max(self.fontMetrics().height() / 17, 1)))
        row.addWidget(side)
        yield
        self.settings = SettingsPanel(document)
        yield
        self.bar = ViewBar()
        self.views = QStackedWidget()
        for kind in _VIEWS:
            self.bar.addTab(kind.title)
        right = QVBoxLayout()
        right.setSpacing(6)
        right.addWidget(self.settings)
        right.addWidget(self.bar)
        right.addWidget(self.views, 1)
        right.addWidget(self.settings.notes)
        row.addLayout(right, 1)
        for kind in _VIEWS:
            yield
            self.views.addWidget(kind(document))
        yield

        self.bar.currentChanged.connect(self._show_view)
        self.cards.advised.connect(self.settings.take_advice)
        document.settings_changed.connect(self._follow_engine)
        self._follow_engine()
        yield

    def _follow_engine(self) -> None:
        """Choosing an engine brings up the view that shows it at work."""
        if self._document.settings.engine != self._engine:
            self._engine = self._document.settings.engine
            shown = (place for place, kind in enumerate(_VIEWS) if self._engine in kind.engines)
            self.bar.setCurrentIndex(next(shown, 0))
            self._show_view(self.bar.currentIndex())

    def _show_view(self, place: int) -> None:
        self.views.setCurrentIndex(place)

    def view(self, kind: type[_Kind]) -> _Kind:
        view = self.views.findChild(kind)
        assert view is not None
        return view
