"""The tab's parts, put together."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QPushButton, QSplitter, QStackedLayout, QVBoxLayout, QWidget

from core import kernels
from gui.diagnostics.findings import FindingsView
from gui.diagnostics.parameters import ParameterList
from gui.diagnostics.selection import SelectionControls
from gui.diagnostics.tables import TablesPanel
from gui.diagnostics.views import ViewsPanel
from gui.document import Document
from gui.widgets import NO_LIMIT, Card, label, primary

_LEAST_ROWS = 7
_COMPILING = (
    "The samplers are being compiled for this computer. That happens only once.\n"
    "The run will start by itself, and you can use the other tabs meanwhile."
)
_INVITATION = (
    "Run the model to watch its chains here, and learn whether to trust them.\n"
    "Or open the draws of another tool: CmdStan CSV, tidy CSV or ArviZ NetCDF."
)


class DiagnosticsTab(QWidget):
    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self.run_button = primary(QPushButton("Run"))
        self._headline = label(style="title")
        self._hint = label(style="muted")
        self._again = QTimer(self, interval=500, singleShot=True)
        self._again.timeout.connect(self._choose_page)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._invitation())

    def assemble(self) -> Iterator[None]:
        document = self._document
        yield from self._lay_out_desk()
        self.parameters.ticks_changed.connect(self._plot_ticked)
        self.parameters.listed.connect(self._tabulate_listed)
        self.parameters.pointed_at.connect(self.views.reveal)
        self.tables.name_activated.connect(self._show_only)
        self.run_button.clicked.connect(lambda: document.request_run())
        document.plot_requested.connect(self.show_plot)
        document.assessment_changed.connect(self._limit_foot)
        document.fit_changed.connect(self._choose_page)
        document.run_state_changed.connect(self._choose_page)
        self._choose_page()
        self._limit_foot()

    def show_plot(self, kind: str, names: tuple[str, ...] = ()) -> None:
        if names:
            self.parameters.tick_only(names)
        self.views.show_kind(kind)

    def _show_only(self, name: str) -> None:
        self.parameters.tick_only((name,))

    def _plot_ticked(self) -> None:
        self.views.set_names(self.parameters.ticked())

    def _tabulate_listed(self) -> None:
        self.tables.set_rows(self.parameters.summary_rows())

    def _limit_foot(self) -> None:
        """In a tall window, the plots take what a short table and a good verdict do not need."""
        summary, verdict = self._document.summary, self._document.verdict
        if summary is not None:
            rows = max(len(summary.names) + 1, _LEAST_ROWS)
            rows += _LEAST_ROWS * bool(verdict and verdict.level != "early" and verdict.findings)
            self.tables.setMaximumHeight(min(self.tables.height_for(rows), NO_LIMIT))

    def _choose_page(self) -> None:
        starting = self._document.run_state != "idle"
        self._headline.setText("Getting ready…" if starting else "Nothing to diagnose yet")
        if starting and self._document.fit is None:
            self._again.start()  # nothing signals that the compile has begun
        waiting = _COMPILING if kernels.compiling() else "The results will appear here."
        self._hint.setText(waiting if starting else _INVITATION)
        self.run_button.setVisible(not starting)
        self._pages.setCurrentIndex(int(self._document.fit is not None))

    def _invitation(self) -> QWidget:
        page = QWidget()
        column = QVBoxLayout(page)
        column.setSpacing(12)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        column.addStretch(2)
        for widget in (self._headline, self._hint, self.run_button):
            column.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addStretch(3)
        return page

    def _lay_out_desk(self) -> Iterator[None]:
        """From the outside in, since Qt restyles all that a widget holds whenever it moves."""
        document = self._document
        desk, foot = (QSplitter(childrenCollapsible=False) for _ in range(2))
        main = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        side, verdict = QWidget(), Card()
        desk.setContentsMargins(10, 8, 10, 8)
        self._pages.addWidget(desk)
        desk.addWidget(side)
        desk.addWidget(main)
        column = QVBoxLayout(side)
        column.setContentsMargins(0, 0, 0, 0)
        self.parameters = ParameterList(document)
        column.addWidget(self.parameters, 1)
        yield
        self.selection = SelectionControls(document)
        column.addWidget(self.selection)
        yield
        self.views = ViewsPanel(document)
        main.addWidget(self.views)
        main.addWidget(foot)
        self.views.enlarge_button.toggled.connect(foot.setHidden)
        yield
        self.tables = TablesPanel(document)
        yield
        foot.addWidget(self.tables)
        foot.addWidget(verdict)
        yield
        inside = QVBoxLayout(verdict)
        inside.setContentsMargins(4, 4, 2, 4)
        self.findings = FindingsView(document)
        inside.addWidget(self.findings)
        _share(foot, (660, 3), (390, 2))
        _share(main, (420, 4), (170, 1))
        _share(desk, (190, 0), (1060, 1))
        yield


def _share(splitter: QSplitter, *parts: tuple[int, int]) -> None:
    """Each part's first size, and its share of any more room."""
    for index, (_, stretch) in enumerate(parts):
        splitter.setStretchFactor(index, stretch)
    splitter.setSizes([size for size, _ in parts])
