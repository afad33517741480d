"""The four tabs, each built in steps: ahead of need, or when it is first shown."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter, QTabWidget, QVBoxLayout, QWidget

from gui.document import Document
from gui.frame.preferences import preferences, remember
from gui.steps import Steps
from gui.widgets import Message, Placeholder

TABS = {
    "model": ("gui.builder", "ModelTab"),
    "engine": ("gui.engine", "EngineTab"),
    "diagnostics": ("gui.diagnostics", "DiagnosticsTab"),
    "explore": ("gui.explore", "ExploreTab"),
}
_AHEAD = ("diagnostics", "engine", "explore")  # Run goes to the first
_SHOW_RESULTS = ("diagnostics", "explore")


class Tabs(QTabWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._waiting: dict[str, Placeholder] = {}
        self._built: dict[str, QWidget] = {}
        self._building = {name: Steps(self._build(name), self) for name in TABS}
        self._may_build, self._builds_ahead = True, False
        self.out_of_date_notices: dict[str, Message] = {}
        self.tabBar().setAccessibleName("Tabs")
        for name in TABS:
            page = QWidget()
            layout = QVBoxLayout(page)
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
            self._waiting[name] = Placeholder("Getting ready…")
            layout.addWidget(self._waiting[name], 1)
            self.addTab(page, name.capitalize())
        self.currentChanged.connect(self._build_next)
        document.tab_requested.connect(self.show_tab)
        document.out_of_date_changed.connect(self._mark_results)
        document.assessment_changed.connect(self._mark_results)
        document.plot_requested.connect(self._pass_on_plot)

    @property
    def current_name(self) -> str:
        return list(TABS)[self.currentIndex()]

    def show_tab(self, name: str) -> None:
        self.setCurrentIndex(list(TABS).index(name))

    def tab(self, name: str) -> QWidget:
        self._building[name].finish()
        return self._built[name]

    def hold(self) -> None:
        """Until `build_all`, as their code is being loaded on another thread."""
        self._may_build = False

    def build_all(self) -> None:
        self._may_build = self._builds_ahead = True
        self._build_next()

    def _build(self, name: str) -> Iterator[None]:
        module, kind = TABS[name]
        page = self.widget(list(TABS).index(name))
        tab = getattr(import_module(module), kind)(self._document, page)
        layout = page.layout() if page else None
        assert isinstance(layout, QVBoxLayout)
        if name in _SHOW_RESULTS:
            notice = self.out_of_date_notices[name] = Message()
            layout.addWidget(notice)
            self._mark_results()
        # In its place before it is filled, since Qt restyles all that a widget holds when it moves.
        tab.hide()
        layout.addWidget(tab, 1)
        yield from tab.assemble() if name in _AHEAD else ()
        self._built[name] = tab
        for key, splitter in self._splitters(name).items():
            if isinstance(state := preferences().value(key), QByteArray):
                splitter.restoreState(state)
        self._waiting.pop(name).setParent(None)
        tab.show()
        self._build_next()

    def _pass_on_plot(self, kind: str, names: tuple[str, ...]) -> None:
        if "diagnostics" not in self._built:
            self.tab("diagnostics")
            self._document.show_plot(kind, names)

    def remember_layout(self) -> None:
        for name in self._built:
            for key, splitter in self._splitters(name).items():
                remember(key, splitter.saveState())

    def _splitters(self, name: str) -> dict[str, QSplitter]:
        found = self._built[name].findChildren(QSplitter)
        return {f"layout/{name}-{n}-of-{len(found)}": each for n, each in enumerate(found)}

    def _build_next(self) -> None:
        wanted = (self.current_name, *(_AHEAD if self._builds_ahead else ()))
        name = next((name for name in wanted if name not in self._built), None)
        if name is not None and self._may_build:
            self._building[name].start()

    def _mark_results(self) -> None:
        verdict = self._document.verdict
        for name, notice in self.out_of_date_notices.items():
            if self._document.out_of_date:
                notice.show_message(
                    "Out of date: the model or the data have changed since this fit.",
                    "caution",
                    ("Run Again", lambda: self._document.request_run(show_diagnostics=False)),
                )
            elif name == "explore" and verdict is not None and verdict.level == "bad":
                notice.show_message(
                    "This fit failed its checks, so the answers here cannot be trusted.",
                    "bad",
                    ("See Why", lambda: self.show_tab("diagnostics")),
                )
            elif notice.text():
                notice.clear()
