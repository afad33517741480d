"""Keeping exceptions out of Qt.

When a method that Qt calls raises, PySide lets Qt go on with the exception still set, and the next
call into Python can end the process. So each such method reports its error instead of raising it.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QCloseEvent


def guard_overrides() -> None:
    """In every class of ours that is a QObject, whether it exists yet or not."""
    QObject.__init_subclass__ = classmethod(_guard_class)  # type: ignore[assignment]
    found, waiting = set(), QObject.__subclasses__()
    while waiting:
        found.add(kind := waiting.pop())
        waiting += kind.__subclasses__()
    for kind in found:
        _guard_class(kind)


def _guard_class(kind: type, /) -> None:
    if not kind.__module__.startswith("gui."):
        return
    qt = next(base for base in kind.__mro__ if base.__module__.startswith("PySide6."))
    for name, method in list(vars(kind).items()):
        is_bare = isinstance(method, FunctionType) and not hasattr(method, "__wrapped__")
        if is_bare and not name.startswith("_") and hasattr(qt, name):
            setattr(kind, name, _guarded(method, getattr(qt, name)))


def _guarded(method: Callable[..., Any], qts_own: Callable[..., Any]) -> Callable[..., Any]:
    reported: set[type] = set()  # once each, as a paint that fails would fail at every frame

    @wraps(method)
    def guarded(*arguments: Any, **named: Any) -> Any:
        try:
            return method(*arguments, **named)
        except Exception as error:
            if type(error) not in reported:
                reported.add(type(error))
                _report_later(error)
                if isinstance(arguments[-1], QCloseEvent):
                    arguments[-1].ignore()  # the user may not have been asked about saving
        if method.__annotations__.get("return") == "None":
            return None
        try:
            return qts_own(*arguments, **named)
        except Exception:  # Qt has no answer of its own
            return 0 if method.__name__.endswith("Count") else None

    return guarded


def _report_later(error: Exception) -> None:
    """A notice cannot be shown in the middle of a paint or a layout."""
    QTimer.singleShot(0, lambda: sys.excepthook(type(error), error, error.__traceback__))
