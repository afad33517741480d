"""What the six views share: controls at the side, and an Exhibit worked out on another thread."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from core.analysis.questions import Questions
from core.errors import InputError
from core.fit import Fit
from core.plots.analysis.exhibit import Exhibit
from core.wording import shortened
from gui.document import Document
from gui.explore.controls import Sidebar
from gui.explore.table import ResultTable
from gui.plots import FigureView
from gui.plots.layout import useful_height
from gui.widgets import NO_LIMIT, Card, Message, label, link_button, plain_tooltip

T = TypeVar("T")
_LONGEST_HEADLINE = 160
_PATIENCE_MS = 300  # work that ends sooner never says that it is working


class View(QWidget):
    """For each new fit, `prepare` runs on a worker, `adopt` fills the controls with what it found,
    and `refresh` asks for the Exhibit that the controls describe. A hidden view waits to be shown.
    """

    def __init__(self, document: Document, name: str, invitation: str) -> None:
        super().__init__()
        self.document = document
        self.fit: Fit | None = None  # the one that the controls were filled for
        self.exhibit: Exhibit | None = None
        self._kind = f"explore.{name.lower()}"
        self._invitation = invitation
        self._is_stale = True
        self._is_working = False

        self.side = Sidebar()
        self.headline = label("", "title", wrap=True)
        self.headline.setMinimumWidth(1)  # or one long name would widen the window
        self.headline.setAccessibleName("The answer")
        self._status = label("Working…", "muted")
        self._status.hide()
        self._slow = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._slow.timeout.connect(self._status.show)
        self.plot = FigureView(name=f"{name} plot")
        self.table = ResultTable(f"{name} table")
        self.message = Message()

        self._export = link_button("Save…", "Save this plot as PNG, SVG or PDF")
        self._export.clicked.connect(self.plot.menu.open_dialog)
        self._export.hide()

        top = QHBoxLayout()
        top.addWidget(self.headline, 1)
        top.addWidget(self._status)
        top.addWidget(self._export)
        sheet = Card()
        self.main = QVBoxLayout(sheet)
        self.main.setContentsMargins(14, 10, 14, 10)
        self.main.setSpacing(6)
        self.main.addLayout(top)
        self.main.addWidget(self.plot, 1)
        self.main.addWidget(self.table)
        self.main.addWidget(self.message)
        self.main.addStretch()
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(8)
        row.addWidget(self.side)
        row.addWidget(sheet, 1)
        self.side.hide()

        document.fit_changed.connect(self.invalidate)
        document.run_state_changed.connect(self._notice_run)
        document.prob_changed.connect(self._notice_prob)
        document.replaced.connect(self.side.forget_picks)
        document.stopped.connect(self._notice_stop)

    def prepare(self, fit: Fit) -> Any:
        """On a worker thread, so it must not touch widgets."""
        raise NotImplementedError

    def adopt(self, found: Any) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        raise NotImplementedError

    @property
    def questions(self) -> Questions:
        return Questions.from_record(self.document.questions)

    def remember(self, **changes: Any) -> None:
        self.document.set_questions(replace(self.questions, **changes).to_record())

    def work(
        self, job: Callable[[], T], then: Callable[[T], object], *, let_finish: bool = False
    ) -> None:
        self.stream(lambda: (job(),), then, let_finish=let_finish)

    def stream(
        self,
        job: Callable[[], Iterable[T]],
        then: Callable[[T], object],
        *,
        let_finish: bool = False,
    ) -> None:
        """The view has one lane, so a newer request takes the place of an older one."""
        self._is_working = True
        if not self._slow.isActive():
            self._slow.start()
        self.document.jobs.stream(
            self._kind,
            job,
            then,
            on_error=self._fail,
            on_done=self._finish,
            owner=self,
            let_finish=let_finish,
        )

    def cancel(self) -> None:
        self.document.jobs.cancel(self._kind, self)
        self._finish()

    def present(self, exhibit: Exhibit) -> None:
        self.exhibit = exhibit
        self.headline.setText(shortened(exhibit.headline, _LONGEST_HEADLINE))
        self.headline.setToolTip(plain_tooltip(exhibit.headline))
        self.plot.set_figure(exhibit.figure)
        self.plot.setMaximumHeight(round(min(useful_height(exhibit.figure), NO_LIMIT)))
        self._export.setVisible(bool(exhibit.figure.panels))
        self.table.show_numbers(exhibit.table)
        self.message.show_message(" ".join(filter(None, exhibit.notes)), exhibit.level)

    def say(self, text: str) -> None:
        """In place of any answer."""
        self.exhibit = None
        self._export.hide()
        self.headline.clear()
        self.headline.setToolTip("")
        self.plot.show_message(text)
        self.plot.setMaximumHeight(NO_LIMIT)
        self.table.show_numbers(None)
        self.message.clear()

    def complain(self, error: InputError) -> None:
        self.say(error.sentences)

    def invalidate(self) -> None:
        if not self._is_stale:
            self.cancel()
        self.fit, self._is_stale = None, True
        if self.isVisible():
            self._load()

    def subject(self) -> Fit | None:
        return self.document.fit

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._is_stale:
            self._load()

    def _load(self) -> None:
        fit, is_running = self.subject(), self.document.run_state in ("starting", "running")
        self.side.setEnabled(False)
        if fit is None or is_running:
            waiting = "This fills in when the run ends, or when you pause it."
            text = waiting if is_running else f"Press Run to fit the model. {self._invitation}"
            if not is_running:
                self.side.hide()
            if self.plot.figure.message != text:
                self.say(text)
            return
        self._is_stale = False
        self.say("Working…")
        self.work(lambda: (fit, self.prepare(fit)), self._take)

    def _take(self, prepared: tuple[Fit, Any]) -> None:
        self.fit, found = prepared
        self.adopt(found)
        self.side.setEnabled(True)
        self.side.show()
        self.refresh()

    def _finish(self) -> None:
        if not self.document.jobs.busy(self._kind, self):
            self._is_working = False
            self._slow.stop()
            self._status.hide()

    def _fail(self, error: InputError) -> None:
        self._finish()
        self.side.setVisible(self.fit is not None)
        self.complain(error)

    def _notice_run(self) -> None:
        if self._is_stale and self.isVisible():
            self._load()

    def _notice_prob(self) -> None:
        if self.fit is not None and self.isVisible():
            self.refresh()
        else:
            self.invalidate()

    def _notice_stop(self) -> None:
        if self._is_working:
            self._finish()
            if self.exhibit is None:
                self.say("Stopped.")
            again = self.invalidate if self.fit is None else self.refresh
            self.message.show_message("Stopped before the end.", "caution", ("Start Again", again))
