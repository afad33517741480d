"""From a slider's move to the redrawn posterior, and the window's longest pause on a long model."""

import time
from statistics import median

import numpy as np

from core.data.table import Table
from core.examples import example
from core.running import fit_model
from core.settings import Settings
from tests.benchmarks.harness import Measurement, application, case_model, wait_until

MOVES = (1, 1, -1, -1, -1, 1, 1, 1, -1)


def open_tab(text, table):
    from gui.builder import ModelTab
    from gui.document import Document

    application()
    document = Document()
    tab = ModelTab(document)
    tab.resize(1280, 600)
    tab.show()
    document.reset(text, table)
    rest(document, tab)
    return document, tab


def rest(document, tab):
    def quiet():
        busy = tab.views.is_waiting or tab.variables.cards.is_building
        return document.model_is_current and document.jobs.idle and not busy

    wait_until(quiet, 300)


def error_in_sds(shown):
    """The worst of all the preview's means, against a long run of the same model."""
    fit = shown.preview.fit
    is_sampled = fit.is_markov
    settings = (
        Settings(draws=10_000, seed=2) if is_sampled else Settings(engine="grid", grid_points=9_999)
    )
    right, errors = fit_model(shown.model, settings), []
    for name in fit.names:
        if is_sampled:
            draws = right.pooled(name)
            errors.append(abs(fit.pooled(name).mean() - draws.mean()) / draws.std())
        else:
            marginal = right.marginals[name]
            errors.append(abs(fit.marginals[name].mean - marginal.mean) / marginal.sd)
    return max(errors)


def slide(name, text, table, key, field, under):
    from PySide6.QtCore import QEventLoop

    document, tab = open_tab(text, table)
    cards, live, loop = tab.variables.cards, tab.variables.live, QEventLoop()
    cards.scroll_to(key)
    rest(document, tab)
    slider, seconds, errors = cards.built[key].rows[field].slider, [], []
    live.changed.connect(lambda: live.shown.model.text == document.text and loop.quit())
    for step in MOVES:
        started = time.perf_counter()
        slider.setValue(slider.value() + step)
        loop.exec()
        application().processEvents()  # the paint
        seconds.append(time.perf_counter() - started)
        shown = live.shown
        rest(document, tab)
        errors += [error_in_sds(shown)] if len(errors) < 3 else []
    yield Measurement(f"Slider to posterior, {name}", 1000 * median(seconds), "ms", under=under)
    yield Measurement(f"Worst mean of that preview, {name}", max(errors), "sd", under=0.2)
    document.jobs.close(10)
    tab.close()


def bench_slider_with_one_parameter():
    for name, key, field in (
        ("globe", "W", "="),
        ("globe_step", "W", "="),
        ("globe_peaked", "W", "="),
        ("marbles", "blue", "high"),
        ("beta_binomial", "pi", "a"),
        ("gamma_poisson", "lambda", "rate"),
    ):
        yield from slide(name, example(name).text, None, key, field, 33)


def bench_slider_on_a_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(50, 10, 1000)
    table = Table.of({"x": x, "y": 3 + 0.5 * x + rng.normal(0, 4, 1000)})
    text = "y ~ Normal(a + b * x, s)\na ~ Normal(0, 10)\nb ~ Normal(0, 1)\ns ~ Exponential(0.2)"
    yield from slide("a regression on 1,000 rows", text, table, "a", "sd", 100)


def bench_slider_on_radon():
    model = case_model("radon")
    yield from slide("radon", model.text, model.table, "a_bar", "sd", 300)


def bench_pause_on_a_long_model():
    from PySide6.QtCore import QTimer

    document, tab = open_tab(example("regression").text, example("regression").table())
    lines = [f"y{n} = {n % 7}\ny{n} ~ Normal(m{n}, 1)\nm{n} ~ Normal(0, 5)" for n in range(67)]
    ticks, timer = [time.perf_counter()], QTimer(interval=1)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    document.reset("\n".join(lines))
    rest(document, tab)
    slider = tab.variables.cards.built["m0"].rows["sd"].slider
    for step in MOVES[:3]:
        slider.setValue(slider.value() + step)
        rest(document, tab)
    longest = 1000 * float(np.diff(ticks).max())
    yield Measurement("Longest pause, opening and dragging 200 lines", longest, "ms", under=50)
    document.jobs.close(10)
