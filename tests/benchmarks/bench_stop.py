"""Stop and Ctrl-C from request to answer, at random moments, on inputs near the limits.

Stop has answered when the window is idle and has had the result of a new job in the same lane.
Each note gives the longest pause of the window before any request, which Stop could have met, and
the longest that a stopped worker lived on.
"""

import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import ROOT, Measurement, Skip, best_time, run_python, wait_until
from tests.benchmarks.window import longest_pause, open_window, settle

GLOBE = "W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)\nq = p * p"
ROBUST = "y = [1, 2, 4]\ny ~ StudentT(4, m, s)\nm ~ Normal(0, 1)\ns ~ Exponential(1)\nr = m / s"
COUNTS = "y ~ Poisson(exp(a[g] + b * x))\na[g] ~ Normal(0, 1)\nb ~ Normal(0, 1)"
ORDERED = "y ~ OrderedLogistic(b * x, cut)\ncut ~ Ordered(Normal(0, 2))\nb ~ Normal(0, 1)"
MOMENTS = 5
moments = random.Random(0)


def regression(terms, rows):
    from core.data import Table

    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=rows) / terms**0.5 for at in range(terms)}
    priors = "".join(f"\nb{at} ~ Normal(0, 1)" for at in range(terms))
    text = f"y ~ Bernoulli(inv_logit({'+'.join(f'b{at}*x{at}' for at in range(terms))})){priors}"
    return text, Table.of(columns | {"y": rng.integers(2, size=rows)})


def made_up_fit(text, rows, draws, levels=4):
    from core.data import Table
    from core.fit import Chain, Fit
    from core.language import build_model

    rng = np.random.default_rng(0)
    columns = {"y": 1 + np.arange(rows) % 5, "x": rng.normal(size=rows)}
    model = build_model(text, Table.of(columns | {"g": np.arange(rows) % levels}))
    centre = [float(q.labels[0]) - 2.5 if q.variable == "cut" else 0 for q in model.quantities]
    chains = [Chain(rng.normal(centre, 0.02, (draws, len(centre)))) for _ in range(4)]
    return Fit("nuts", model.quantities, tuple(chains), model)


def stop_once(window, kind, owner, delay):
    """Milliseconds of the answer, the longest pause and the worker's end; None if it was done."""
    from gui.jobs import libraries_loaded

    libraries_are_in = partial(wait_until, libraries_loaded.is_set)
    jobs, due, heard = window.document.jobs, time.perf_counter() + delay, []
    control = window.control
    pause = longest_pause(
        lambda: wait_until(lambda: time.perf_counter() >= due or not control.can_stop)
    )
    if not control.can_stop:
        return None
    workers = [thread for thread in threading.enumerate() if thread.name == f"job {kind}"]
    window.run_bar.commands["stop"].trigger()
    assert not control.can_stop
    # Just after launch every job waits for the plotting library, whether or not one was stopped.
    launching = 0 if libraries_loaded.is_set() else best_time(libraries_are_in, 1)
    jobs.submit(kind, list, heard.append, owner=owner)
    wait_until(lambda: heard)
    answer = time.perf_counter() - due - launching
    wait_until(lambda: not any(thread.is_alive() for thread in workers), 600)
    return 1000 * answer, pause, 1000 * (time.perf_counter() - due)


def measurement(name, trials):
    answer, pause, end = np.max(trials, axis=0)
    note = f"pause {pause:,.0f} ms, worker {end:,.0f} ms"
    return Measurement(f"Stop, {name}", answer, "ms", under=200, note=note)


def stopping(window, name, start, kind, owner, seconds=3.0):
    trials = []
    while len(trials) < MOMENTS:
        start()
        delay = moments.uniform(0, seconds)
        if trial := stop_once(window, kind, owner, delay):
            trials.append(trial)
        else:
            seconds = delay
        window.document.set_fit(None)
        settle(window, 0.05)
    return measurement(name, trials)


def stopping_work(window, name, work):
    kind = "long.benchmark"
    start = partial(window.document.jobs.submit, kind, work, lambda _: None, owner=window)
    return stopping(window, name, start, kind, window)


def bench_engines():
    from core.engines.advice import advise
    from core.engines.comparison import compare_engines
    from core.settings import Settings

    window, many = open_window(), {"draws": 10_000_000}
    document, endless = window.document, {"draws": 10_000, "thin": 10_000}
    for name, model, engines in (
        ("10 million draws", (GLOBE,), {"exact": many, "quap": many}),
        ("a long run", (GLOBE,), {"metropolis": endless, "nuts": endless}),
        ("3,160 x 3,160 points", (ROBUST,), {"grid": {"grid_points": 3_160}}),
        ("5 million rows", regression(3, 5_000_000), {"grid": {}, "quap": {}, "nuts": {}}),
        ("10,000 terms", regression(10_000, 100), {"metropolis": {}, "nuts": {}}),
        ("1,000 coefficients", regression(1_000, 3_000), {"quap": {}, "nuts": {}}),
    ):
        document.reset(*model)
        settle(window)
        for engine, settings in engines.items():
            document.update_settings(**vars(Settings(engine, **settings)))
            start = document.request_run
            yield stopping(window, f"{engine}, {name}", start, "run", window.control)
    model = document.model
    yield stopping_work(window, f"advice, {name}", lambda: list(advise(model, Settings())))
    comparing = partial(compare_engines, model, Settings(), 0.89)
    yield stopping_work(window, f"Compare engines, {name}", lambda: list(comparing()))


def stop_a_first_run(delay):
    from core.cli.arguments import parse
    from gui import app

    window = app.open_window(parse([]))
    wait_until(lambda: window.document.model_is_current)
    window.document.update_settings(engine="nuts", draws=10_000, thin=10_000)
    window.document.request_run()
    print(*stop_once(window, "run", window.control, delay), flush=True)
    settle(window)


def bench_while_the_libraries_load():
    code = f"import {__name__} as bench; bench.stop_a_first_run({{}})"
    delays = [moments.uniform(start, start + 0.3) for start in np.arange(0, 1.8, 0.3)]
    trials = [list(map(float, run_python(code.format(delay)).split())) for delay in delays]
    yield measurement("a first run, just after launch", trials)


def bench_analyses():
    from core.analysis.predict import forecast
    from core.diagnostics.summary import summarise
    from core.diagnostics.verdict import judge
    from core.language import build_model
    from core.plots.collections import every_figure
    from core.plots.request import PlotRequest
    from core.running import fit_model
    from core.settings import Settings
    from tests.core.analysis.everything import EVERYTHING

    def judging(fit):
        yield judge(fit, summarise(fit))

    def plotting(fit):
        return every_figure(PlotRequest(fit))

    def forecasting(fit):
        yield forecast(fit, fit.model.table)

    window, every = open_window(), (judging, plotting, *EVERYTHING)
    grid = Settings("grid", grid_points=2_500)
    for name, make, analyses in (
        ("4 million draws", partial(made_up_fit, COUNTS, 200, 1_000_000), every),
        ("a million rows", partial(made_up_fit, COUNTS, 1_000_000, 1_000), EVERYTHING[1:]),
        ("10,000 levels", partial(made_up_fit, COUNTS, 200_000, 1_000, 10_000), every[:4]),
        ("20,000 ordered rows", partial(made_up_fit, ORDERED, 20_000, 1_000), [forecasting]),
        ("2,500 x 2,500 points", lambda: fit_model(build_model(ROBUST), grid), EVERYTHING[:2]),
    ):
        fit = make()
        for analysis in analyses:
            work = partial(lambda analysis, fit: list(analysis(replace(fit))), analysis, fit)
            yield stopping_work(window, f"{analysis.__name__}, {name}", work)


def bench_files():
    from core.data import read_table
    from core.files.draws import read_draws, write_draws
    from core.files.project import Project, open_project, save_project

    window = open_window()
    with tempfile.TemporaryDirectory() as folder:
        for name, fit in (
            ("4 million draws", made_up_fit(COUNTS, 200, 1_000_000)),
            ("100,000 results", made_up_fit(COUNTS, 200_000, 25, 99_999)),
        ):
            project = Project(fit.model.text, fit.model.table, fit=fit)
            for ending, write, content, read in (
                ("csv", write_draws, fit, lambda path: read_draws([path])),
                ("nc", write_draws, fit, lambda path: read_draws([path])),
                ("chainwatch", save_project, project, open_project),
            ):
                path = Path(folder, f"file.{ending}")
                write(path, content)
                yield stopping_work(
                    window, f"writing .{ending}, {name}", partial(write, path, content)
                )
                yield stopping_work(window, f"reading .{ending}, {name}", partial(read, path))
        path, rows = Path(folder, "file.csv"), "".join(f"{at},{at}.5,1\n" for at in range(50_000))
        path.write_text("# method = sample\nlp__,a,b\n" + rows * 200)
        yield stopping_work(window, "reading CmdStan, 10 million rows", partial(read_draws, [path]))
        path.write_text("g,x,y\n" + "".join(f"g{row}" for row in rows.splitlines(True)) * 200)
        yield stopping_work(window, "reading a table, 10 million rows", partial(read_table, path))
        assert not list(Path(folder).glob(".*")), "a stopped write left its draft"


def interrupt_once(folder, words, delay, when_writing):
    """Milliseconds until the process has gone; None if it had already."""
    command = [sys.executable, str(ROOT / "main.py"), *words.split()]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        while when_writing and process.poll() is None and not list(folder.glob(".*")):
            time.sleep(0.002)
        time.sleep(delay)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        status = process.wait()
        waited = 1000 * (time.perf_counter() - began)
        assert status in (0, 130, -signal.SIGINT) and b"Traceback" not in process.stderr.read()
    assert not list(folder.glob(".*")), "a draft was left"
    return waited if status else None


def bench_ctrl_c():
    if sys.platform == "win32":
        raise Skip("it sends a signal")
    from core.files.draws import write_draws
    from core.files.project import Project, save_project

    endless, many = "--draws 10000 --thin 10000", "fit globe --engine exact --draws 10000000"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "robust.model").write_text(ROBUST)
        save_project(folder / "terms.chainwatch", Project(*regression(10_000, 100)))
        save_project(folder / "wide.chainwatch", Project(*regression(1_000, 3_000)))
        write_draws(folder / "long.nc", made_up_fit(COUNTS, 200, 1_000_000))
        for title, words, seconds in (
            ("while the libraries load", f"fit globe --engine nuts {endless}", 1.2),
            ("nuts", f"fit globe --engine nuts {endless}", 3),
            ("metropolis", f"fit globe --engine metropolis {endless}", 3),
            ("exact, 10 million draws", many, 2),
            ("grid, 3,160 x 3,160 points", "fit robust.model --engine grid --grid-points 3160", 3),
            ("quap, 1,000 coefficients", "fit wide.chainwatch --engine quap", 4),
            ("nuts, 10,000 terms", "fit terms.chainwatch --engine nuts", 12),
            ("diagnosing 4 million draws", "diagnose long.nc --report out.html", 6),
            ("writing 10 million draws as CSV", f"{many} --draws-out out.csv", 2),
            ("writing them as NetCDF", f"{many} --draws-out out.nc", 0.2),
            ("writing them in a project", f"{many} --save out.chainwatch", 0.2),
            ("writing a large PNG", "fit globe --engine nuts --plot trace=a.png --dpi 1200", 1),
        ):
            waits = []
            while len(waits) < MOMENTS:
                # Python itself takes the first moments to start.
                delay = moments.uniform(0 if "writing" in title else 0.1, seconds)
                waited = interrupt_once(folder, words, delay, "writing" in title)
                waits, seconds = (waits, delay) if waited is None else ([*waits, waited], seconds)
            yield Measurement(f"Ctrl-C, {title}", max(waits), "ms", under=200)
