"""The main window, which puts the parts around one Document."""

from __future__ import annotations

import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QMargins, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QMessageBox, QVBoxLayout, QWidget

from core.errors import InputError
from core.pace import PACES
from gui.document import Document
from gui.frame.autosave import Autosave
from gui.frame.exports import Exports
from gui.frame.focus import pass_focus
from gui.frame.menus import fill_menu_bar
from gui.frame.notices import Notices
from gui.frame.opening import Opening
from gui.frame.preferences import preferences, remember, remembered
from gui.frame.run_bar import RunBar
from gui.frame.run_control import RunControl
from gui.frame.saving import Saving, ask
from gui.frame.status_line import StatusLine
from gui.frame.tabs import Tabs

if TYPE_CHECKING:
    from gui.builder.tab import ModelTab
    from gui.frame.manual import Manual

_CLOSING_SECONDS = 0.1  # for workers to notice; the process ends without those that do not
_FIRST_SIZE = QSize(1400, 860)
_MANUAL_PAGES = {
    "model": "notation",
    "engine": "engines",
    "diagnostics": "diagnostics",
    "explore": "exploring",
}


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.document = document = Document(self)
        pace = remembered("pace")
        self.control = RunControl(document, pace if pace in PACES else "watch", self)
        self.notices = Notices()
        self.saving = Saving(document, self)
        self.files = Opening(document, self.control, self.saving, self.notices, self)
        self.exports = Exports(document, self)
        self.autosave = Autosave(document, self.notices, self.saving.may_discard, self)
        self.run_bar = RunBar(document, self.control)
        self.status = StatusLine(document, self.control)
        self.tabs = Tabs(document)
        self.manual: Manual | None = None
        self._is_closing = False  # as soon as the files being written are whole
        self._arrange()
        self._connect()
        fill_menu_bar(self)
        self._show_title()

    def tab(self, name: str) -> QWidget:
        """Show that tab, and return it."""
        self.tabs.show_tab(name)
        return self.tabs.tab(name)

    def show_gallery(self) -> None:
        from gui.builder.gallery import Gallery

        gallery = self.findChild(Gallery)
        if gallery is None:
            gallery = Gallery(self.document.jobs, self)
            gallery.chosen.connect(self.files.open_example)
        gallery.open()

    def show_manual(self, page: str = "") -> None:
        """By default, the page on the tab that is showing."""
        from gui.frame.manual import Manual

        self.manual = self.manual or Manual(self)
        self.manual.show_page(page or _MANUAL_PAGES[self.tabs.current_name])

    def survive(self, error: BaseException) -> None:
        if isinstance(error, InputError):
            self.notices.show_refusal(error)
        else:
            if sys.stderr:
                traceback.print_exception(error)
            self.notices.show_unexpected(error)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return pass_focus(self, forwards)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.files.open([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.exports.jobs.busy() and not self._is_closing:
            self._is_closing = True
            self.notices.post("The window will close as soon as the file is written.")
            event.ignore()
            return
        self._stay_open()
        if not (self._may_abandon_exports() and self.saving.may_discard()):
            event.ignore()
            return
        remember("geometry", self.saveGeometry())
        remember("pace", self.control.pace)
        self.tabs.remember_layout()
        self.control.stop()
        self.autosave.close()
        for jobs in (self.document.jobs, self.exports.jobs):
            jobs.close(_CLOSING_SECONDS)
        event.accept()

    def _close_if_written(self) -> None:
        if self._is_closing and not self.exports.jobs.busy():
            self.close()

    def _stay_open(self) -> None:
        if self._is_closing:
            self._is_closing = False
            self.notices.message.clear()

    def _may_abandon_exports(self) -> bool:
        if not self.exports.jobs.busy():
            return True
        abort = QMessageBox.StandardButton.Abort
        return ask(self, "A file is still being written.", "Quit without it?", abort) == abort

    def _arrange(self) -> None:
        centre = QWidget()
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.notices)
        column.addWidget(self.tabs, 1)
        self.addToolBar(self.run_bar)
        self.setStatusBar(self.status)
        self.setCentralWidget(centre)
        self.tab("model")
        self.tabs.setFocus()
        self.setAcceptDrops(True)
        geometry = preferences().value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableSize().shrunkBy(QMargins(10, 40, 10, 10))  # for the frame
            if QGuiApplication.platformName() == "wayland":  # which does not tell of its panels
                room.setHeight(room.height() - 40)
            self.resize(_FIRST_SIZE.boundedTo(room))

    def _connect(self) -> None:
        document = self.document
        document.jobs.refused.connect(self.notices.show_refusal)
        document.jobs.crashed.connect(self.survive)
        document.message_posted.connect(self.notices.post)
        for moved_on in (document.replaced, document.text_changed, document.settings_changed):
            moved_on.connect(self.notices.message.clear)
        for changed in (document.modified_changed, document.replaced, document.renamed):
            changed.connect(self._show_title)
        self.exports.jobs.busy_changed.connect(self._close_if_written)
        self.exports.jobs.failed.connect(self._stay_open)
        self.control.started.connect(self._show_run)
        self.control.failed.connect(self._show_failure)

    def _show_title(self) -> None:
        path = self.document.path
        name = path.name if path else self.document.name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Chainwatch")
        self.setWindowModified(self.document.modified)

    def _show_run(self, go_to_diagnostics: bool) -> None:
        self.notices.message.clear()
        if go_to_diagnostics:
            self.tabs.show_tab("diagnostics")

    def _show_failure(self, error: InputError) -> None:
        if error is self.document.error or error.span is not None:
            model_tab = cast("ModelTab", self.tab("model"))
            if error.span is not None:
                model_tab.text.go_to(min(error.span.start, len(self.document.text)))
            self.notices.post(
                f"The model cannot run yet{', at' if error.span else '.'} {error}", "bad"
            )
        else:
            settings = ("Engine Settings", lambda: self.tabs.show_tab("engine"))
            self.notices.post(str(error), "bad", settings)
