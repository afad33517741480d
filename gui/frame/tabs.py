"""The four tabs, each built when it is first shown."""

from __future__ import annotations

from importlib import import_module

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter, QTabWidget, QVBoxLayout, QWidget

from gui.document import Document
from gui.frame.preferences import preferences, remember
from gui.widgets import Message

TABS = {
    "model": ("gui.builder", "ModelTab"),
    "engine": ("gui.engine", "EngineTab"),
    "diagnostics": ("gui.diagnostics", "DiagnosticsTab"),
    "explore": ("gui.explore", "ExploreTab"),
}
_SHOW_RESULTS = ("diagnostics", "explore")


class Tabs(QTabWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._built: dict[str, QWidget] = {}
        self.out_of_date_notices: dict[str, Message] = {}
        self.tabBar().setAccessibleName("Tabs")
        for name in TABS:
            page = QWidget()
            layout = QVBoxLayout(page)
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
            self.addTab(page, name.capitalize())
        self.currentChanged.connect(self._build_current)
        document.tab_requested.connect(self.show_tab)
        document.out_of_date_changed.connect(self._mark_out_of_date)
        self._build_current()

    @property
    def current_name(self) -> str:
        return list(TABS)[self.currentIndex()]

    def show_tab(self, name: str) -> None:
        self.setCurrentIndex(list(TABS).index(name))

    def tab(self, name: str) -> QWidget:
        if name not in self._built:
            module, kind = TABS[name]
            tab = self._built[name] = getattr(import_module(module), kind)(self._document)
            page = self.widget(list(TABS).index(name))
            layout = page.layout() if page else None
            assert isinstance(layout, QVBoxLayout)
            if name in _SHOW_RESULTS:
                notice = self.out_of_date_notices[name] = Message()
                layout.addWidget(notice)
                self._mark_out_of_date()
            layout.addWidget(tab, 1)
            for key, splitter in self._splitters(name).items():
                if isinstance(state := preferences().value(key), QByteArray):
                    splitter.restoreState(state)
        return self._built[name]

    def remember_layout(self) -> None:
        for name in self._built:
            for key, splitter in self._splitters(name).items():
                remember(key, splitter.saveState())

    def _splitters(self, name: str) -> dict[str, QSplitter]:
        found = self._built[name].findChildren(QSplitter)
        return {f"layout/{name}-{n}-of-{len(found)}": each for n, each in enumerate(found)}

    def _build_current(self) -> None:
        self.tab(self.current_name)

    def _mark_out_of_date(self) -> None:
        for notice in self.out_of_date_notices.values():
            if self._document.out_of_date:
                notice.show_message(
                    "Out of date: the model or the data have changed since this fit.",
                    "caution",
                    ("Run Again", lambda: self._document.request_run(show_diagnostics=False)),
                )
            else:
                notice.clear()
