"""Asking where a file should go, and saying how it went."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from core.errors import InputError
from gui.jobs import Jobs
from gui.widgets import Level, Message

GIF = {".gif": "Animated GIF"}
TABLES = {".csv": "CSV", ".md": "Markdown", ".tex": "LaTeX"}
_NOTICE_MS = 4_000
_ABOVE_THE_FOOT = 44  # clear of the status line
_last_folder = Path()


def ask_path(parent: QWidget, title: str, stem: str, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` names each ending on offer. A name typed without one gets the chosen kind's."""
    global _last_folder
    filters = {f"{name} (*{ending})": ending for ending, name in kinds.items()}
    suggestion = _last_folder / (stem + next(iter(kinds)))
    typed, chosen = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(filters))
    if not typed:
        return None
    path = Path(typed)
    _last_folder = path.parent
    if path.suffix.lower() in kinds:
        return path
    path = path.with_name(path.name + filters.get(chosen, next(iter(kinds))))
    # The dialog asked about replacing the name as typed, not this one.
    return (
        ask_path(parent, title, path.stem, {path.suffix: kinds[path.suffix]})
        if path.exists()
        else path
    )


def ask_folder(parent: QWidget, title: str) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, str(_last_folder))
    return Path(chosen) if chosen else None


class FileJobs(Jobs):
    """A window's files that are being written. Opening another model leaves them be."""

    failed = Signal()

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window

    def write(
        self,
        path: Path,
        work: Callable[[], object],
        ended: Callable[[InputError | None], object] = lambda error: None,
    ) -> None:
        def end(words: str, error: InputError | None = None) -> None:
            tell(self._window, words, "bad" if error else "good")
            if error:
                self.failed.emit()
            ended(error)

        def stop() -> None:
            self.cancel(str(path))
            end(f"Stopped writing {path.name}.")

        tell(self._window, f"Writing {path.name}…", action=("Stop", stop))
        self.submit(
            str(path),
            work,
            lambda _: end(f"Saved {path}."),
            on_error=lambda error: end(str(error), error),
        )


def file_jobs(widget: QWidget) -> FileJobs:
    if (parent := widget.parentWidget()) is not None:
        return file_jobs(parent)
    direct = Qt.FindChildOption.FindDirectChildrenOnly
    return widget.findChild(FileJobs, options=direct) or FileJobs(widget)


def tell(
    over: QWidget,
    text: str,
    level: Level = "info",
    action: tuple[str, Callable[[], object]] | None = None,
) -> None:
    """Float a sentence over the foot of a widget. A failure stays until it is dismissed, and one
    with an action until the next.
    """
    for older in over.findChildren(Message, "notice"):
        if older.level == "bad" and level == "good" and older.isVisible():
            return
        older.hide()
        older.deleteLater()
    notice = Message(over)
    notice.setObjectName("notice")
    action = ("Close", notice.deleteLater) if level == "bad" else action
    notice.show_message(text, level, action)
    width = min(over.width() - 16, 460)
    height = notice.heightForWidth(width)
    top = max(over.height() - height - _ABOVE_THE_FOOT, 0)
    notice.setGeometry((over.width() - width) // 2, top, width, height)
    if action is None:
        QTimer.singleShot(_NOTICE_MS, notice, notice.deleteLater)
