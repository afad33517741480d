import itertools
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from core.fit import Chain, Fit, Quantity
from core.plots.kinds import KINDS
from core.plots.request import PlotRequest
from tests.benchmarks.harness import Measurement, application, best_time, wait_until


def noise(parameters, draws):
    return np.random.default_rng(0).normal(size=(4, draws, parameters))


def fit_of(block, draws=None, running=False):
    quantities = tuple(Quantity(f"x{number}") for number in range(block.shape[2]))
    chains = tuple(Chain(chain[:draws]) for chain in block)
    return Fit("nuts", quantities, chains, running=running, key=str(id(block)))


def open_view():
    application()
    from gui.plots import FigureView
    from gui.plots.strokes import pyqtgraph

    pyqtgraph()  # the application loads it on a worker; see bench_just_launched
    view = FigureView()
    view.resize(1060, 640)
    view.show()
    wait_until(lambda: view.picture.complete)
    return view


def paints(view, figure):
    """The seconds of each stretch for which showing this figure holds the GUI thread."""
    start = time.perf_counter()
    view.set_figure(figure)
    stretches = []
    while not view.picture.complete:
        view.viewport().repaint()
        stretches.append(time.perf_counter() - start)
        start = time.perf_counter()
    return stretches


def bench_frame_time():
    view = open_view()
    for draws in (10_000, 1_000_000):
        block = noise(4, draws)
        frames = []
        for count in np.linspace(0.98 * draws, draws, 40).astype(int):
            figure = KINDS["trace"].build(PlotRequest(fit_of(block, count, running=True)))
            frames.append(sum(paints(view, figure)))
        name = f"Frame, 16 traces of {draws:,} draws"
        yield Measurement(name, 1000 * median(frames), "ms", under=16)


def bench_new_layouts():
    view, fit = open_view(), fit_of(noise(12, 2_000))
    kinds = [kind for kind in KINDS.values() if kind.listed and kind.applies(fit)]
    pauses = {kind.name: max(paints(view, kind.build(PlotRequest(fit)))) for kind in kinds}
    worst = max(pauses, key=pauses.get)
    name = "Longest pause on changing view, 12 parameters"
    yield Measurement(name, 1000 * pauses[worst], "ms", under=50, note=worst)


def bench_streaming():
    """A run of a minute or more at full speed, watched for its first ten seconds."""
    application()
    from gui.window import MainWindow

    window = MainWindow()
    window.resize(1280, 720)
    window.show()
    window.files.open_first_example()
    document, view = window.document, window.tab("diagnostics").views.view
    document.request_pace("full")
    document.request_run()  # the first run of all waits for the samplers' cache
    wait_until(lambda: document.fit and document.run_state == "idle", 300)
    wait_until(lambda: document.jobs.idle)
    earlier = document.fit
    document.update_settings(draws=200_000, thin=5_000, warmup=1_000)
    figures = []

    def note_frame():
        panels = view.figure.panels
        is_new = document.fit.key != earlier.key and not (figures and figures[-1][1] is view.figure)
        if is_new and panels and not any(each.message for each in panels) and view.picture.complete:
            figures.append((time.perf_counter(), view.figure))
        return time.perf_counter() - start > 10

    view.show_message("Starting")
    start = time.perf_counter()
    document.request_run()
    wait_until(note_frame)
    assert document.run_state == "running"
    window.control.stop()
    document.jobs.close(5)
    times = [moment for moment, _ in figures]
    yield Measurement("Run to draws in trace, trank and overlay", times[0] - start, "s", under=1)
    gap = max(after - before for before, after in itertools.pairwise(times))
    yield Measurement("Longest wait between frames of a long run", gap, "s", under=1)


def bench_exports():
    from gui.plots.export import save_figure

    figure = KINDS["trace"].build(PlotRequest(fit_of(noise(1, 1_000_000))))
    with tempfile.TemporaryDirectory() as folder:
        for ending in ("png", "svg", "pdf"):
            path = Path(folder, f"trace.{ending}")
            seconds = best_time(lambda path=path: save_figure(figure, path))
            note = f"{path.stat().st_size / 1000:.0f} kB"
            name = f"Saving 4 traces of a million draws as {ending.upper()}"
            yield Measurement(name, 1000 * seconds, "ms", note=note)
