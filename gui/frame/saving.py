"""Save and Save As, and asking before work is lost."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QObject, Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from core.errors import InputError
from core.files.atomic import write_text
from core.files.project import ENDING, save_project
from core.opening import MODEL_ENDING
from gui.document import Document
from gui.frame.focus import commit_typing
from gui.frame.preferences import add_recent_file
from gui.frame.projects import project_of
from gui.jobs import Jobs
from gui.plots.saving import ask_path

_KINDS = {ENDING: "Project, with the data and fits", MODEL_ENDING: "Model text alone"}
_Button = QMessageBox.StandardButton


def ask(parent: QWidget, question: str, detail: str, buttons: _Button) -> _Button:
    """The one modal box, for when work would be lost."""
    box = QMessageBox(QMessageBox.Icon.Warning, "Chainwatch", "", buttons | _Button.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}")
    box.setDefaultButton(_Button.Save if buttons & _Button.Save else _Button.Cancel)
    answer = _Button(box.exec())
    box.deleteLater()
    return answer


def stamp_of(path: Path | None) -> tuple[int, int] | None:
    try:
        status = path.stat() if path else None
    except OSError:
        return None
    return status and (status.st_mtime_ns, status.st_size)


class Saving(QObject):
    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._window = document, window
        self._stamp: tuple[int, int] | None = None
        self._all_was_saved = False
        self.jobs = Jobs(self)  # apart from the document's, which opening a file cancels
        self.jobs.crashed.connect(document.jobs.crashed)
        document.replaced.connect(self._note_stamp)

    def save(self) -> bool:
        """False if the user drew back. The file is written off this thread."""
        commit_typing()
        document = self._document
        if document.path is None or not (document.is_project or self._text_is_all()):
            return self.save_as()
        if stamp_of(document.path) not in (None, self._stamp):
            answer = ask(
                self._window,
                f"{document.path.name} was changed by another window or program.",
                "Save under a new name to keep both, or discard the other changes.",
                _Button.Save | _Button.Discard,
            )
            if answer != _Button.Discard:
                return answer == _Button.Save and self.save_as()
        self.save_to(document.path)
        return True

    def save_as(self) -> bool:
        path = ask_path(self._window, "Save", self._document.name, _KINDS)
        if path is not None:
            self.save_to(path)
        return path is not None

    def save_to(self, path: Path) -> None:
        document = self._document
        whole = path.suffix.lower() == ENDING
        if whole:
            work = partial(save_project, path, project_of(document))
        else:
            work = partial(write_text, path, document.text)

        def save() -> None:
            work()
            add_recent_file(path)

        done = partial(self._finish, path, document.revision, whole or self._text_is_all())
        self.wait()
        self.jobs.submit("save", save, lambda _: done(), on_error=self._fail, owner=self)

    def may_discard(self) -> bool:
        """Ask, if there is unsaved work, and save it if the user wishes."""
        self.wait()
        if not self._document.modified:
            return True
        question = f"Save the changes to {self._document.name}?"
        choices = _Button.Save | _Button.Discard
        answer = ask(self._window, question, "Otherwise they will be lost.", choices)
        if answer != _Button.Save:
            return answer == _Button.Discard
        self._all_was_saved = False  # `modified` cannot tell, since a run may go on meanwhile
        self.save()
        self.wait()
        return self._all_was_saved

    def wait(self) -> None:
        """Until a save under way has ended. The window is painted meanwhile, but takes no input."""
        loop = QEventLoop()
        self.jobs.busy_changed.connect(loop.quit)
        while not self.jobs.idle:
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    def _text_is_all(self) -> bool:
        """Whether a .model file would lose nothing that cannot be had again at once."""
        document, table = self._document, self._document.table
        own_table = table is not None and (table.edited or isinstance(table.source, str))
        asked = any(document.questions.values())
        return not (own_table or document.kept or asked or document.has_costly_fit)

    def _finish(self, path: Path, revision: int, complete: bool) -> None:
        document = self._document
        self._all_was_saved = complete
        if complete:
            document.path = path
            document.renamed.emit()
            self._note_stamp()
            if revision == document.revision:
                document.set_modified(False)
        else:
            document.post(f"{path.name} holds the text alone. Save a project to keep the rest.")

    def _fail(self, error: InputError) -> None:
        self._document.post(str(error), "bad")

    def _note_stamp(self) -> None:
        self._stamp = stamp_of(self._document.path)
