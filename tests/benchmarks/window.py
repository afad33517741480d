"""Driving the real window from a benchmark."""

import time
from itertools import pairwise

from tests.benchmarks.harness import application, case_model, wait_until


def open_window(case=None):
    from core.cli.arguments import parse
    from gui import app

    window = app.open_window(parse([]))
    window.resize(1280, 720)
    window.control.set_pace("full")
    if case:
        model = case_model(case)
        window.document.reset(model.text, model.table)
    settle(window)
    return window


def settle(window, seconds=0.3):
    """Until nothing has been at work for a while."""
    from PySide6.QtCore import QTimer
    from shiboken6 import isValid

    from gui.jobs import Jobs, libraries_loaded
    from gui.steps import Steps

    every_jobs, busy_at = window.findChildren(Jobs), time.monotonic()
    steps = [each for parent in (window, application()) for each in parent.findChildren(Steps)]
    turns = [each.findChild(QTimer) for each in steps]

    def still():
        nonlocal busy_at
        working = not all(jobs.idle for jobs in filter(isValid, every_jobs))
        building = any(timer.isActive() for timer in filter(isValid, turns))
        if working or building or not libraries_loaded.is_set():
            busy_at = time.monotonic()
        return time.monotonic() - busy_at >= seconds

    wait_until(still, 600)


def run(window, **settings):
    """Woken by the run's end, since polling would take time from the chains."""
    from PySide6.QtCore import QEventLoop

    document, loop = window.document, QEventLoop()
    document.run_state_changed.connect(loop.quit)
    document.update_settings(**settings)
    document.request_run()
    while document.run_state != "idle":
        loop.exec()


def longest_pause(work):
    """The longest that a 2 ms timer on the GUI thread had to wait, in ms."""
    from PySide6.QtCore import Qt, QTimer

    ticks = [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    work()
    timer.stop()
    return 1000 * max((later - earlier for earlier, later in pairwise(ticks)), default=0)
