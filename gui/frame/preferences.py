"""What is remembered from one start to the next."""

from __future__ import annotations

import os
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QSettings

_RECENT_FILES = 10


def user_folder() -> Path:
    return Path(os.environ.get("CHAINWATCH_HOME") or user_data_path("chainwatch", appauthor=False))


def preferences() -> QSettings:
    return QSettings(str(user_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def remembered(key: str, default: str = "") -> str:
    return str(preferences().value(key, default))


def remember(key: str, value: object) -> None:
    preferences().setValue(key, value)


def recent_files() -> list[Path]:
    names = preferences().value("recent", [], list)
    return [Path(name) for name in names] if isinstance(names, list) else []


def add_recent_file(path: Path) -> None:
    paths = dict.fromkeys([path.resolve(), *recent_files()])
    remember("recent", [str(path) for path in paths][:_RECENT_FILES])
    remember("folder", str(path.resolve().parent))
