"""The application as a whole: starting, stalling, stopping, and memory."""

import gc
import signal
import subprocess
import sys
import threading
import time
from itertools import pairwise
from pathlib import Path

from tests.benchmarks.harness import (
    ROOT,
    Measurement,
    Skip,
    case_model,
    median_time,
    peak_megabytes,
    wait_until,
)

MAIN = [sys.executable, str(ROOT / "main.py")]
LAUNCH = """
import os, main
from core.cli.arguments import parse
from gui.app import application, open_window
window = open_window(parse([]))
while not window.document.model_is_current:
    application().processEvents()
window.repaint()
os._exit(0)
"""


def open_window(case=None):
    from core import kernels
    from core.cli.arguments import parse
    from gui import app

    window = app.open_window(parse([]))
    window.resize(1280, 720)
    window.control.set_pace("full")
    kernels.load()
    if case:
        model = case_model(case)
        window.document.reset(model.text, model.table)
    settle(window)
    return window


def settle(window, seconds=0.3):
    """Until nothing has been at work for a while."""
    from gui.jobs import Jobs

    busy_at = time.monotonic()

    def every_jobs():
        return [window.document.jobs, *(j for j in window.children() if isinstance(j, Jobs))]

    def still():
        nonlocal busy_at
        if not all(jobs.idle for jobs in every_jobs()):
            busy_at = time.monotonic()
        return time.monotonic() - busy_at >= seconds

    wait_until(still, 600)


def run(window, **settings):
    window.document.update_settings(**settings)
    window.document.request_run()
    wait_until(lambda: window.document.run_state == "idle", 600)


def longest_pause(work):
    """The longest that a 2 ms timer on the GUI thread had to wait, in ms."""
    from PySide6.QtCore import Qt, QTimer

    ticks = [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    work()
    timer.stop()
    return 1000 * max(later - earlier for earlier, later in pairwise(ticks))


def resident_megabytes():
    statm = Path("/proc/self/statm")
    if not statm.exists():
        raise Skip("only Linux tells the memory in use at this moment")
    gc.collect()
    return int(statm.read_text().split()[1]) * 4096 / 1e6


def bench_start():
    def whole(*command):
        return median_time(
            lambda: subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
        )

    yield Measurement(
        "Launch to a usable window", whole(sys.executable, "-c", LAUNCH), "s", under=1
    )
    yield Measurement("chainwatch fit globe", whole(*MAIN, "fit", "globe"), "s", under=1)
    nuts = whole(*MAIN, "fit", "globe", "--engine", "nuts")
    yield Measurement("chainwatch fit globe --engine nuts", nuts, "s")


def bench_pauses():
    from gui.frame.tabs import TABS

    window = open_window()
    for name in TABS:
        pause = longest_pause(lambda name=name: (window.tab(name), settle(window)))
        yield Measurement(f"Longest pause, first showing the {name} tab", pause, "ms")
    window.control.set_pace("watch")
    pause = longest_pause(lambda: (run(window), settle(window)))
    yield Measurement("Longest pause, watching globe", pause, "ms", under=50)
    window.control.set_pace("full")
    pause = longest_pause(lambda: (run(window, draws=2_000_000), settle(window)))
    yield Measurement("Longest pause, 4 x 2,000,000 draws of globe", pause, "ms", under=50)
    for case in ("radon", "election88"):
        model = case_model(case)
        window.document.reset(model.text, model.table)
        pause = longest_pause(lambda: (run(window, draws=4_000), settle(window)))
        yield Measurement(f"Longest pause, fitting {case}", pause, "ms", under=50)


def bench_watched_run():
    from core.running import fit_model

    window = open_window("bangladesh")
    document = window.document
    run(window, engine="nuts", seed=1)
    settle(window)
    document.update_settings(draws=10_000)
    draws_a_second = 10_000 / fit_model(document.model, document.settings).sample_seconds
    for seconds in (1.2, 5):
        document.update_settings(draws=int(seconds * draws_a_second))
        unwatched = median_time(lambda: fit_model(document.model, document.settings), 3)
        watched = []
        for _ in range(3):
            watched.append(median_time(lambda: run(window), 1))
            settle(window)
        ratio, note = sorted(watched)[1] / unwatched, f"{unwatched:.1f} s unwatched"
        yield Measurement("Watched against unwatched, bangladesh", ratio, "x", under=1.2, note=note)


def bench_stopping():
    window = open_window("election88")
    document = window.document
    for engine, settings in (("nuts", {"draws": 50_000}), ("metropolis", {"thin": 1_000})):
        document.update_settings(engine=engine, **settings)
        document.request_run()
        wait_until(lambda: document.run_state == "running")
        began = time.perf_counter()
        window.control.stop()
        wait_until(lambda: not any(t.name == "job run" for t in threading.enumerate()))
        waited = 1000 * (time.perf_counter() - began)
        yield Measurement(f"Stop to an ended thread, {engine}", waited, "ms", under=200)
    endless = ["fit", "globe", "--engine", "metropolis", "--thin", "100000"]
    with subprocess.Popen([*MAIN, *endless]) as process:
        time.sleep(3)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
    yield Measurement("Ctrl-C to exit", 1000 * (time.perf_counter() - began), "ms", under=200)


def bench_memory():
    window = open_window("radon")
    run(window)
    settle(window)
    yield Measurement("Peak memory, radon fitted and shown", peak_megabytes(), "MB", under=400)
    before = peak_megabytes()
    run(window, draws=50_000)
    settle(window)
    size = sum(chain.draws.nbytes for chain in window.document.fit.chains) / 1e6
    added, note = (peak_megabytes() - before) / size, f"{size:.0f} MB of draws"
    yield Measurement("Memory that a long run adds, over its draws", added, "x", under=3, note=note)


def bench_leaks():
    window = open_window()
    window.document.update_settings(engine="nuts", draws=200)

    def edit_and_refit(numbers):
        for number in numbers:
            # Each power is a new structure, so that compiled code comes and goes too.
            mean = " * ".join(["m"] * (1 + number % 50))
            text = (
                f"y = [1, 2, {number}]\ny ~ Normal(m + 0.001 * tanh({mean}), 9)\nm ~ Normal(0, 9)"
            )
            window.document.set_text(text)
            run(window)
        settle(window)
        return resident_megabytes()

    before = edit_and_refit(range(200))
    grown = edit_and_refit(range(200, 1_200)) - before
    yield Measurement("Memory added by 1,000 edits and refits", grown, "MB", under=20)
