"""Changes to the document's table: made in order on a worker, and undone one by one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from core.data import Table
from core.errors import InputError
from gui.document import Document

Change = Callable[[Table], Table]
_MOST_STEPS = 200
_MOST_ROWS_KEPT = 20_000_000  # each step of a long table holds a column of its own


class TableChanges(QObject):
    failed = Signal(object)  # an InputError
    busy_changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._present = document.table
        self._past: deque[Table | None] = deque(maxlen=_MOST_STEPS)
        self._future: list[Table | None] = []
        # A job's lane keeps only its newest request, and no edit may be lost.
        self._queue: deque[Change] = deque()
        self._is_own = False
        document.table_changed.connect(self._record)
        document.replaced.connect(self._forget)

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    @property
    def can_undo(self) -> bool:
        return bool(self._past or self._queue)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def apply(self, change: Change) -> None:
        """`change` gets the table as the earlier changes leave it."""
        self._queue.append(change)
        if len(self._queue) == 1:
            self._start()

    def undo(self) -> None:
        if self._queue:
            self._abandon()
        elif self._past:
            self._future.append(self._present)
            self._present = self._past.pop()
            self._document.set_table(self._present)

    def redo(self) -> None:
        if self._future and not self._queue:
            self._past.append(self._present)
            self._present = self._future.pop()
            self._document.set_table(self._present)

    def _start(self) -> None:
        if self._queue:
            change, table = self._queue[0], self._present or Table(())
            jobs = self._document.jobs
            jobs.submit("table.change", lambda: change(table), self._take, on_error=self._fail)
        self.busy_changed.emit()

    def _take(self, table: Table) -> None:
        self._queue.popleft()
        self._is_own = True
        self._document.set_table(table)
        self._is_own = False
        self._start()

    def _fail(self, error: InputError) -> None:
        self._queue.popleft()
        self._start()
        self.failed.emit(error)

    def _abandon(self) -> None:
        self._queue.clear()
        self._document.jobs.cancel("table.change", self)
        self.busy_changed.emit()

    def _record(self) -> None:
        if self._document.table is self._present:
            return
        self._past.append(self._present)
        self._future.clear()
        self._present = self._document.table
        while len(self._past) > 5 and len(self._past) * len(self._present or ()) > _MOST_ROWS_KEPT:
            self._past.popleft()
        if not self._is_own:
            self._abandon()

    def _forget(self) -> None:
        self._past.clear()
        self._future.clear()
        self._abandon()
