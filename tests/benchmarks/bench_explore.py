"""The Explore tab: how long each answer takes, and LOO's memory."""

import threading
import time
from dataclasses import replace
from functools import partial

import numpy as np

from tests.benchmarks.harness import Measurement, case_model, median_time, peak_megabytes


def radon_fit():
    from core.running import fit_model
    from core.settings import Settings

    return fit_model(case_model("radon"), Settings(engine="nuts", seed=1))


def bench_answers_on_radon():
    from core.analysis.check import replicate
    from core.analysis.compare import compare
    from core.analysis.curves import curves
    from core.analysis.predict import predict
    from core.analysis.request import Request
    from core.analysis.sensitivity import power_scale
    from core.analysis.update import updating
    from core.plots.analysis.ask import answer, show_answer
    from core.plots.analysis.check import show_check
    from core.plots.analysis.compare import show_ranking
    from core.plots.analysis.predict import show_curves, show_prediction
    from core.plots.analysis.priors import show_sensitivity
    from core.plots.analysis.update import show_step

    fit = radon_fit()
    played = updating(fit)
    new = Request({"county": "NOWHERE", "floor": "1"})
    show_step(played, "b_floor", 500, 0.89)  # its refits are remembered, and not counted
    work = {
        "Ask a hypothesis": lambda: show_answer(answer(fit, "a_bar + b_floor > 0.8"), 0.89),
        "Ask about every county": lambda: show_answer(answer(fit, "exp(a)"), 0.89),
        "Predict for a new county": lambda: show_prediction(
            predict(fit, new.values), new, None, 0.89
        ),
        "Predict by county": lambda: show_curves(curves(fit, "floor", "county")),
        "Check densities": lambda: show_check(replicate(fit), "densities", 0.89),
        "Check intervals by row": lambda: show_check(replicate(fit), "intervals", 0.89),
        "Update, a step": lambda: show_step(played, "b_floor", 500, 0.89),
        "Priors, power-scaling": lambda: show_sensitivity(power_scale(fit)),
        # A copy is a fit whose LOO is not yet known.
        "Compare, with a new fit's LOO": lambda: show_ranking(
            compare({"a": fit, "b": replace(fit)})
        ),
    }
    for name, each in work.items():
        yield Measurement(f"radon: {name}", 1000 * median_time(each), "ms", under=500)


def large_fit(rows):
    from core.data import Table
    from core.language import build_model
    from core.running import fit_model
    from core.settings import Settings

    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    table = Table.of({"x": x, "y": 1 + 2 * x + rng.normal(size=rows)})
    text = "y ~ Normal(a + b * x, s)\nc(a, b) ~ Normal(0, 10)\ns ~ Exponential(1)"
    return fit_model(build_model(text, table), Settings(engine="nuts", seed=1))


def bench_loo_on_many_rows():
    from core.analysis.loo import loo

    seconds = [median_time(partial(loo, large_fit(rows)), 1) for rows in (10_000, 100_000)]
    name = "LOO on 100,000 rows x 4,000 draws"
    yield Measurement(f"{name}: peak memory", peak_megabytes(), "MB", under=1000)
    yield Measurement(f"{name}: time", seconds[1], "s")
    yield Measurement(f"{name}: over a tenth of the rows", seconds[1] / seconds[0], "x", under=12)


def bench_stopping_an_analysis():
    """The longest stretch with no checkpoint is the longest that Stop can have to wait."""
    from core.cancel import Cancelled, stopped_by
    from tests.core.analysis.everything import EVERYTHING

    class Watch(threading.Event):
        def is_set(self):
            times.append(time.perf_counter())
            return times[-1] - times[0] > 2

    for label, fit in (("radon", radon_fit()), ("100,000 rows", large_fit(100_000))):
        longest = 0.0
        for analysis in EVERYTHING * 2:  # the first pass loads libraries, and is not counted
            longest = 0.0 if analysis is EVERYTHING[0] else longest
            times = [time.perf_counter()]
            try:
                with stopped_by(Watch()):
                    list(analysis(replace(fit)))
            except Cancelled:
                pass
            longest = max(longest, np.diff([*times, time.perf_counter()]).max())
        yield Measurement(f"Stop in any analysis, {label}", 1000 * longest, "ms", under=200)
