"""The samplers by themselves: first draw, steps a second, threads, large inputs and growth."""

import math
import time
import tracemalloc

import numpy as np

from core.data.table import Column, Table
from core.engines.sampling import METROPOLIS, NUTS, load_kernels
from core.graph.machine import loader
from core.language import build_model
from core.settings import Settings
from tests.benchmarks import race_cases
from tests.benchmarks.harness import SHARED, Measurement, best_time, case_folder, case_model


def finish(engine, model, **settings):
    run = engine.start(model, Settings(seed=1, **settings))
    while not run.finished:
        run.advance()
    return run.fit()


def fit_case(case, **settings):
    table = Table(tuple(Column(name, 1.0 * values) for name, values in case.columns.items()))
    return finish(NUTS, build_model(case.model, table), **settings)


def bench_first_draw():
    from core.examples import examples

    load_kernels()
    waits = {}
    for example in examples().values():
        table = example.table()
        loader.load.cache_clear()
        began = time.perf_counter()
        model = build_model(example.text, table)
        if METROPOLIS.objection(model, Settings()) is None:
            METROPOLIS.start(model, Settings()).advance(1)
            waits[example.name] = 1000 * (time.perf_counter() - began)
    slowest = max(waits, key=waits.get)
    yield Measurement(
        "Model text to first draw, slowest example", waits[slowest], "ms", under=100, note=slowest
    )


def bench_metropolis_steps():
    from scipy import stats

    def plain(steps=2000):
        rng, p, height = np.random.default_rng(1), 0.5, -math.inf
        for _ in range(steps):
            proposal = p + 0.3 * rng.normal()
            reached = stats.binom.logpmf(6, 9, proposal) + stats.uniform.logpdf(proposal)
            if math.log(rng.random()) < reached - height:
                p, height = proposal, reached

    globe = build_model("W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)")
    ours = 1e6 / best_time(lambda: finish(METROPOLIS, globe, chains=1, draws=1_000_000))
    ratio = ours * best_time(plain) / 2000
    yield Measurement(
        "Metropolis steps, over a scipy.stats loop",
        ratio,
        "x",
        at_least=500,
        note=f"{ours:,.0f} a second",
    )


def bench_two_threads():
    for name, draws in (("eight_schools", 250_000), ("radon", 100_000), ("wells", 15_000)):
        model = case_model(name)
        one, two = (
            min(finish(NUTS, model, draws=draws, threads=threads).sample_seconds for _ in range(3))
            for threads in (1, 2)
        )
        yield Measurement(
            f"Two threads against one, {name}",
            one / two,
            "x",
            at_least=1.8,
            note=f"{one:.1f} s on one",
        )


def bench_time_by_phase():
    """Where each race case spends its time, in one warm process."""
    case_folder("radon")
    load_kernels()
    for name in sorted(path.parent.name for path in SHARED.glob("cases/*/model_pymc.py")):
        run = NUTS.start(case_model(name), Settings(seed=1, threads=1))
        run.advance(0)
        start = run.sample_seconds
        while run.progress[0] < run.warmup:
            run.advance(run.warmup - run.progress[0])
        warm = run.sample_seconds
        while not run.finished:
            run.advance()
        steps = sum(chain.stats["n_steps"].sum() for chain in run.fit().chains)
        compiled, points = run.target.compiled, np.tile(run.walkers[0].point, (50, 1))
        gradient = (
            best_time(lambda c=compiled, p=points: c(p), 20)
            - best_time(lambda c=compiled, p=points: c(p[:1]), 20)
        ) / 49
        note = (
            f"compile {1e3 * run.prepare_seconds:.0f} ms, start {1e3 * start:.1f}, warm-up "
            f"{1e3 * (warm - start):.1f}, draws {1e3 * (run.sample_seconds - warm):.1f}; "
            f"{steps / 4000:.1f} gradients a draw at {1e6 * gradient:.2f} µs"
        )
        yield Measurement(
            f"Leapfrog step, {name}", 1e6 * (run.sample_seconds - warm) / steps, "µs", note=note
        )


def bench_million_rows():
    load_kernels()
    case = race_cases.regression(np.random.default_rng(1), 1_000_000, 10, 0.3)
    yield Measurement(
        "NUTS, a million rows by 10 predictors", best_time(lambda: fit_case(case), 1), "s", under=2
    )


def bench_ten_times():
    """Time and peak memory when one thing grows tenfold. The work grows tenfold too, or more."""
    load_kernels()
    rng = np.random.default_rng(1)
    growths = {
        "rows": lambda k: (race_cases.large_multilevel(rng, 2000 * k, 20), {}),
        "levels, with their rows": lambda k: (
            race_cases.large_multilevel(rng, 1000 * k, 200 * k),
            {},
        ),
        "coefficients": lambda k: (race_cases.regression(rng, 2000, 20 * k, 0.3), {}),
        "draws": lambda k: (race_cases.growth(rng), {"draws": 5000 * k}),
    }
    for what, make in growths.items():
        figures = []
        for case, settings in (make(1), make(10)):
            loader.load.cache_clear()
            seconds = best_time(lambda c=case, s=settings: fit_case(c, **s), 1)
            tracemalloc.start()
            fit = fit_case(case, **settings)
            steps = sum(chain.stats["n_steps"].mean() for chain in fit.chains) / 4
            figures.append((seconds, tracemalloc.get_traced_memory()[1] / 1e6, steps))
            tracemalloc.stop()
        (seconds, memory, steps), (later, more, longer) = figures
        note = f"{seconds:.2f} to {later:.2f} s; {steps:.0f} to {longer:.0f} gradients a draw"
        yield Measurement(
            f"Ten times the {what}: time",
            later / seconds,
            "x",
            under=12 * max(longer / steps, 1),
            note=note,
        )
        yield Measurement(
            f"Ten times the {what}: memory",
            more / memory,
            "x",
            under=12,
            note=f"{memory:.0f} to {more:.0f} MB",
        )
