"""Filling numba's cache from another process, as compiling holds the GIL and cannot be stopped."""

from __future__ import annotations

import hashlib
import math
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from threading import Event, Lock

from platformdirs import user_cache_path

from core.cancel import checkpoint

_CORE = Path(__file__).resolve().parent
_KERNEL_SOURCES = (
    "engines/sampling/kernels/*.py",
    "engines/sampling/layout.py",
    "graph/machine/assembly.py",
)
_FROZEN = bool(getattr(sys, "frozen", False))
_elsewhere, _starting = Event(), Lock()
_compiler: subprocess.Popen[bytes] | None = None
_loaded_at = -math.inf  # infinite while they load


def cache_folder() -> Path:
    """Beside the source where that can be written, as numba has it, and otherwise the user's."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen)
    if not _FROZEN and os.access(_CORE, os.W_OK):
        return _CORE / "__pycache__"
    folder = user_cache_path("chainwatch", appauthor=False) / "kernels"
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    return folder


def load() -> None:
    """Load every kernel, compiling those that are not in the cache."""
    from core.engines.sampling import load_kernels

    load_kernels()


def compile_here() -> None:
    stamp = _stamp()
    load()
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.touch()


def compile_elsewhere() -> None:
    """From now on, whoever first needs the kernels has another process fill the cache."""
    _elsewhere.set()


def own_command() -> list[str]:
    """The command line that starts another Chainwatch."""
    return [sys.executable] if _FROZEN else [sys.executable, str(_CORE.parent / "main.py")]


def compiling() -> bool:
    return _compiler is not None and _compiler.poll() is None


def seconds_since_loading() -> float:
    """0 while the kernels are being compiled or read, so that a wait for them can be told apart."""
    return max(time.monotonic() - _loaded_at, 0)


@contextmanager
def loading() -> Iterator[None]:
    global _loaded_at
    _loaded_at = math.inf
    try:
        yield
    finally:
        _loaded_at = time.monotonic()


def wait_for_cache() -> None:
    global _compiler
    with _starting:
        if _elsewhere.is_set() and not _stamp().exists():
            _compiler = subprocess.Popen(
                [*own_command(), "compile"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        _elsewhere.clear()
    while compiling():
        checkpoint()
        with loading():
            time.sleep(0.02)


def _stamp() -> Path:
    """A file whose name changes whenever numba would find its cache stale."""
    numba = find_spec("numba")
    sources = sorted(path for pattern in _KERNEL_SOURCES for path in _CORE.glob(pattern))
    programs = [Path(sys.executable), *([] if _FROZEN or not numba else [Path(numba.origin or "")])]
    versions = [(str(path), path.stat().st_mtime_ns) for path in sources + programs]
    digest = hashlib.sha256(repr((platform.node(), versions)).encode()).hexdigest()
    return cache_folder() / f"compiled-{digest[:16]}"
