"""The application as a whole: starting, watching, stopping, and memory."""

import gc
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.harness import (
    ROOT,
    Measurement,
    Skip,
    best_time,
    median_time,
    peak_megabytes,
    wait_until,
)
from tests.benchmarks.window import open_window, run, settle

MAIN = [sys.executable, str(ROOT / "main.py")]
LAUNCH = """
import os, time, main
import gui.launch
def until_ready(app):
    (window,) = (each for each in app.topLevelWidgets() if each.isVisible())
    variables = window.tab("model").variables
    while not ({ready}):
        app.processEvents()
        time.sleep(0.001)
    window.repaint()
    os._exit(0)
def launch(arguments, real=gui.launch.launch):
    with gui.launch._qt_loads():  # no sooner than the application loads it
        from PySide6.QtWidgets import QApplication
    QApplication.exec = until_ready
    real(arguments)
gui.launch.launch = launch
main.main([])
"""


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

    def launch(ready):
        return whole(sys.executable, "-c", LAUNCH.format(ready=ready))

    usable = launch("window.document.model_is_current")
    yield Measurement("Launch to a usable window", usable, "s", under=1)
    yield Measurement("Launch to the first posterior curve", launch("variables.live.shown"), "s")
    yield Measurement("chainwatch fit globe", whole(*MAIN, "fit", "globe"), "s", under=1)
    nuts = whole(*MAIN, "fit", "globe", "--engine", "nuts")
    yield Measurement("chainwatch fit globe --engine nuts", nuts, "s")


def bench_watched_run():
    from core.running import fit_model

    window = open_window("bangladesh")
    document = window.document
    run(window, engine="nuts", seed=1)
    settle(window)
    document.update_settings(draws=10_000)

    def unwatched():
        return best_time(lambda: fit_model(document.model, document.settings), 1)

    for seconds in (1.1, 5):
        settle(window)
        for _ in range(2):  # the second time mends the first's guess at the fixed costs
            document.update_settings(draws=int(document.settings.draws * seconds / unwatched()))
        pairs = []
        for _ in range(5):
            settle(window, 1.2)  # the autosave, and the last plot's fine drawing
            pairs.append((unwatched(), best_time(lambda: run(window), 1)))
        alone, watched = map(median, zip(*pairs, strict=True))
        ratio, note = watched / alone, f"{alone:.1f} s unwatched"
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
