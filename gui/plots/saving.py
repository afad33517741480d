"""Asking where a file should go, and saying how it went."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog, QWidget

from gui.widgets import Level, Message

GIF = {".gif": "Animated GIF"}
TABLES = {".csv": "CSV", ".md": "Markdown", ".tex": "LaTeX"}
_NOTICE_MS = 4_000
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


def tell(over: QWidget, text: str, level: Level = "info") -> None:
    """Float a sentence over the foot of a widget. A failure stays until it is dismissed."""
    for older in over.findChildren(Message, "notice"):
        older.hide()
        older.deleteLater()
    notice = Message(over)
    notice.setObjectName("notice")
    notice.show_message(text, level, ("Close", notice.deleteLater) if level == "bad" else None)
    width = min(over.width() - 16, 460)
    height = notice.heightForWidth(width)
    notice.setGeometry((over.width() - width) // 2, over.height() - height - 8, width, height)
    if level != "bad":
        QTimer.singleShot(_NOTICE_MS, notice, notice.deleteLater)
