"""What a benchmark is made of.

A file `bench_<area>.py` holds functions named `bench_*`. Each yields Measurements:

    def bench_frame_time():
        yield Measurement("Frame, 16 traces", 1000 * best_time(draw), "ms", under=16)
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


class Skip(Exception):
    """Something that the benchmark needs is not on this machine."""


@dataclass(frozen=True)
class Measurement:
    name: str
    value: float
    unit: str  # "ms", "s", "MB", "x" for a ratio, ...
    under: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def met(self) -> bool:
        return (self.under is None or self.value < self.under) and (
            self.at_least is None or self.value >= self.at_least
        )


def timings(work: Callable[[], object], repeats: int) -> list[float]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return seconds


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """In seconds. For ratios, where noise only ever adds."""
    return min(timings(work, repeats))


def median_time(work: Callable[[], object], repeats: int = 5) -> float:
    """In seconds. For how long a user waits."""
    return median(timings(work, repeats))


def case_folder(name: str) -> Path:
    folder = SHARED / "cases" / name
    if not folder.is_dir():
        raise Skip("the reference cases are not in ../shared")
    return folder


def case_model(name: str) -> Any:
    from core.data import read_table
    from core.language import build_model

    folder = case_folder(name)
    table = read_table(folder / "data.csv") if (folder / "data.csv").exists() else None
    return build_model((folder / "model.model").read_text(encoding="utf-8"), table)


def peers_folder() -> Path:
    """Where CmdStan, PyMC, nutpie, pandas and arviz-stats were installed for the race."""
    folder = os.environ.get("CHAINWATCH_PEERS")
    if not folder or not Path(folder).is_dir():
        raise Skip("set CHAINWATCH_PEERS to the folder that ../shared/race/setup.sh filled")
    return Path(folder)


def run_python(code: str, *arguments: object, peers: bool = False) -> str:
    """Run `code` in a new process, with our Python or the peers', and return what it prints."""
    python = peers_folder() / "venv" / "bin" / "python" if peers else sys.executable
    command = [str(python), "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def peak_megabytes() -> float:
    """The most memory that this process has held. Each benchmark has a process to itself."""
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def application() -> Any:
    """The QApplication, made on first use; offscreen unless QT_QPA_PLATFORM says otherwise."""
    from gui.app import application

    return application()


def wait_until(condition: Callable[[], object], seconds: float = 60) -> None:
    """Run Qt's event loop until the condition holds."""
    from PySide6.QtCore import QEventLoop, QTimer

    application()
    loop, timer = QEventLoop(), QTimer(interval=1)
    deadline = time.monotonic() + seconds
    timer.timeout.connect(lambda: (condition() or time.monotonic() > deadline) and loop.quit())
    timer.start()
    loop.exec()
    if time.monotonic() > deadline:
        raise TimeoutError(f"nothing after {seconds} s")
