"""A copy of unsaved work, offered back after a crash."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile, QObject, QTimer

from core.errors import InputError
from core.files.project import ENDING, Project, open_project, save_project
from gui.document import Document
from gui.frame.notices import Notices
from gui.frame.preferences import preferences, remember, remembered, user_folder
from gui.frame.projects import load_project, project_of
from gui.jobs import Jobs

_DELAY_SECONDS = 1.0
_SHARE_OF_THE_TIME = 0.03  # large projects are saved less often
_LONG_RUN_SECONDS = 2.0
_KEEP_DAYS = 30  # for work whose offer was dismissed


class Autosave(QObject):
    """Each window has a file of its own, and a lock that dies with its process."""

    def __init__(
        self,
        document: Document,
        notices: Notices,
        may_discard: Callable[[], bool],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._document, self._notices, self._may_discard = document, notices, may_discard
        self._root = user_folder() / "recovery"
        self._name = uuid4().hex
        self._lock = _lock_for(self.path)
        self._offered: tuple[Path, QLockFile] | None = None
        self._recovered: tuple[Path, QLockFile] | None = None
        self._has_warned = False
        self._saved_revision = -1
        self.jobs = Jobs(self)  # apart from the document's, which opening a file cancels
        self.jobs.crashed.connect(document.jobs.crashed)
        self._timer = QTimer(self, singleShot=True, interval=int(1000 * _DELAY_SECONDS))
        self._timer.timeout.connect(self._save_if_due)
        notices.offer_declined.connect(self._decline)
        document.work_changed.connect(self._schedule)
        document.modified_changed.connect(self._schedule)

    @property
    def path(self) -> Path:
        return self._root / f"{self._name}{ENDING}"

    def _save_if_due(self) -> None:
        """The first seconds of a run are quicker to draw again than to save as they come."""
        document, fit = self._document, self._document.whole_fit
        is_young = fit is not None and fit.running and fit.sample_seconds <= _LONG_RUN_SECONDS
        if not (is_young and document.modified and document.revision == self._saved_revision):
            self.save_now()

    def save_now(self) -> None:
        document, fit = self._document, self._document.whole_fit
        self._saved_revision = document.revision
        long_run = fit is not None and fit.running and fit.sample_seconds > _LONG_RUN_SECONDS
        if document.modified or long_run:
            work: Callable[[], float | None] = partial(
                self._write, project_of(document), document.name
            )
        else:
            work = partial(_remove, self.path)
        self.jobs.submit("autosave", work, self._saved, on_error=self._warn, let_finish=True)

    def close(self) -> None:
        """The user has saved the work or let it go."""
        self._timer.stop()
        self._timer.blockSignals(True)
        self.jobs.close(0.3)
        _remove(self.path)
        self._lock.unlock()
        self._let_go_of_recovered()
        if self._offered:
            self._offered[1].unlock()

    def offer_recovery(self) -> None:
        for path, saved_at in self._abandoned():
            lock = _lock_for(path)
            if not lock.tryLock(0):
                continue  # its window is still open, or another is offering it
            when = datetime.fromtimestamp(saved_at).strftime("%d %B at %H:%M").lstrip("0")
            self._offered = path, lock
            self._notices.offer.show_message(
                f"Chainwatch closed on {when} with {remembered(_name_key(path), 'work')} unsaved.",
                "caution",
                ("Recover It", partial(self._recover, path, lock)),
            )
            return

    def _abandoned(self) -> list[tuple[Path, float]]:
        found = []
        for path in self._root.glob(f"*{ENDING}*"):
            with suppress(OSError):  # another window may be tidying too
                saved_at = path.stat().st_mtime
                if path.suffix == ENDING and not path.name.startswith("."):
                    found.append((path, saved_at))
                elif path.suffix != ".lock" and time.time() - saved_at > _KEEP_DAYS * 86_400:
                    path.unlink()
        return sorted(found, key=lambda each: -each[1])

    def _recover(self, path: Path, lock: QLockFile) -> None:
        def take(project: Project) -> None:
            if self._may_discard():
                load_project(self._document, project, None)
                self._document.rename(remembered(_name_key(path)))
                self._document.set_modified(True)
                self._let_go_of_recovered()
                self._recovered = path, lock  # until this window has a copy of its own
                self._notices.offer.clear()
                self.save_now()

        self.jobs.submit(
            "recover",
            partial(open_project, path),
            take,
            on_error=self._notices.show_refusal,
            owner=self,
        )

    def _decline(self) -> None:
        assert self._offered is not None
        path, lock = self._offered
        with suppress(OSError):
            path.rename(path.with_name(f"{path.name}.old"))
            preferences().remove(_name_key(path))
        lock.unlock()
        self.offer_recovery()

    def _let_go_of_recovered(self) -> None:
        if self._recovered:
            (path, lock), self._recovered = self._recovered, None
            _remove(path)
            lock.unlock()

    def _write(self, project: Project, name: str) -> float:
        """On a worker: the lock and the preferences wait for the disk too."""
        began = time.perf_counter()
        if not self._lock.isLocked():
            with suppress(OSError):  # the save will say what is wrong
                self._root.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._lock.tryLock(0)
        if remembered(_name_key(self.path)) != name:
            remember(_name_key(self.path), name)
        save_project(self.path, project)
        return time.perf_counter() - began

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _saved(self, seconds: float | None) -> None:
        if seconds is not None:
            self._timer.setInterval(int(1000 * max(_DELAY_SECONDS, seconds / _SHARE_OF_THE_TIME)))
            self._let_go_of_recovered()

    def _warn(self, error: InputError) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._notices.post(f"Autosave is not working, so save often. {error.cause}", "caution")


def _lock_for(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # stale only when its process has gone, however old it is
    return lock


def _name_key(path: Path) -> str:
    return f"recovery/{path.stem}"


def _remove(path: Path) -> None:
    preferences().remove(_name_key(path))
    with suppress(OSError):
        path.unlink()
