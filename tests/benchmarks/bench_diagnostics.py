import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.diagnostics.live import LiveSummary
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.engines import ENGINES
from core.fit import Chain
from core.language import build_model
from core.plots.kinds import KINDS
from core.plots.request import PlotRequest
from core.settings import Settings
from tests.benchmarks.harness import Measurement, best_time, run_python
from tests.core.diagnostics.chains import autoregressive, fit_of_block

ARVIZ = """
import sys, time, numpy, arviz_base, arviz_stats
def seconds(draws):
    data = arviz_base.from_dict({"posterior": {"a": draws}})
    start = time.perf_counter()
    arviz_stats.summary(data)
    return time.perf_counter() - start
draws = numpy.load(sys.argv[1])
print(min(seconds(draws), seconds(draws)))
"""


def against_arviz(quantities, draws):
    block = autoregressive(np.random.default_rng(0), 0.5, quantities, 4, draws)
    fit = fit_of_block(block)
    ours = best_time(lambda: summarise(fit))
    name = f"Full summary, 4 x {draws:,} draws of {quantities:,}"
    yield Measurement(name, ours, "s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "draws.npy"
        np.save(path, block.transpose(1, 2, 0))
        theirs = float(run_python(ARVIZ, path, peers=True))
    yield Measurement(f"{name}, speed against arviz-stats", theirs / ours, "x", at_least=5)


def bench_summary_of_many_parameters():
    yield from against_arviz(1000, 1000)


def bench_summary_of_long_chains():
    yield from against_arviz(4, 250_000)


def slowing(text, settings):
    """The diagnostics are made between the sampler's turns, so none of their cost is hidden."""
    run = ENGINES[settings.engine].start(build_model(text), settings)
    live, sampling, judging = LiveSummary(), 0.0, 0.0
    while not run.finished:
        start = time.perf_counter()
        run.advance()
        middle = time.perf_counter()
        if live.due and (fit := run.fit()).running:
            judge(fit, live.update(fit))
        sampling, judging = sampling + middle - start, judging + time.perf_counter() - middle
    return 100 * judging / sampling


def bench_live_diagnostics():
    readings = np.random.default_rng(0).normal(size=5000).round(2).tolist()
    few = f"y = {readings[:50]}\ny ~ StudentT(4, m, s)\nm ~ Normal(0, 5)\ns ~ Exponential(1)"
    many = f"y = {readings}\ny ~ StudentT(4, a[row], 1)\na[row] ~ Normal(0, 1)"
    long_run = Settings(engine="metropolis", draws=2_000_000, seed=1)
    slowing(few, replace(long_run, draws=100_000))
    for name, text, settings in (
        ("4 x 2,000,000 draws", few, long_run),
        ("5,000 parameters", many, Settings(engine="nuts", draws=2000, seed=1)),
    ):
        yield Measurement(f"Live diagnostics slow a run, {name}", slowing(text, settings), "%", 10)


def bench_building_a_frame():
    whole = fit_of_block(np.random.default_rng(0).normal(size=(4, 4, 1_000_000)))
    for kind in ("trace", "overview"):
        for draws in (10_000, 1_000_000):
            seconds = []
            for length in range(draws - 5000, draws, 500):
                chains = tuple(Chain(chain.draws[:length]) for chain in whole.chains)
                request = PlotRequest(replace(whole, chains=chains, running=True))
                start = time.perf_counter()
                KINDS[kind].build(request)
                seconds.append(time.perf_counter() - start)
            name = f"Next {kind} figure, 16 traces of {draws:,} draws"
            yield Measurement(name, 1000 * float(np.median(seconds)), "ms", under=16)
