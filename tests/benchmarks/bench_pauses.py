"""The longest pause of the GUI thread, through everything that a user does."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import Measurement, application, case_model, wait_until
from tests.benchmarks.window import longest_pause, open_window, run, settle

LONG_MODEL = "\n".join(
    f"y{n} = {n % 7}\ny{n} ~ Normal(m{n}, 1)\nm{n} ~ Normal(0, 5)" for n in range(67)
)
MANY_LEVELS = """y ~ Normal(a[group] + b * x, s)
a[group] ~ Normal(0, t)
b ~ Normal(0, 1)
s ~ Exponential(1)
t ~ Exponential(1)"""


def pause(window, name, *steps):
    """Each step has a turn of the event loop to itself, as a click has."""

    def work():
        for step in steps:
            step()
            settle(window)

    return Measurement(f"Longest pause, {name}", longest_pause(work), "ms", under=50)


def opening(window, case):
    model = case_model(case)
    return partial(window.document.reset, model.text, model.table)


def each_view(bar):
    return [partial(bar.setCurrentIndex, place) for place in range(bar.count())]


def many_levels():
    from core.data import Table

    rng = np.random.default_rng(0)
    group, x = rng.integers(1_000, size=20_000), rng.normal(size=20_000)
    y = rng.normal(size=1_000)[group] + x + rng.normal(size=20_000)
    return Table.of({"y": y, "x": x, "group": group + 1})


def tour(window, of):
    for name in ("diagnostics", "explore", "engine"):
        yield pause(window, f"the {name} tab of {of}", partial(window.tab, name))
        tab = window.tab(name)
        bar = tab.views.bar if name == "diagnostics" else tab.bar
        yield pause(window, "each of its views", *each_view(bar), partial(bar.setCurrentIndex, 0))
    yield pause(window, f"the model tab of {of}", partial(window.tab, "model"))


def bench_first_steps():
    window = open_window()
    for name in ("engine", "diagnostics", "explore", "model"):
        yield pause(window, f"first showing the {name} tab", partial(window.tab, name))
    window.control.set_pace("watch")
    yield pause(window, "watching globe", partial(run, window))
    window.control.set_pace("full")
    for case in ("radon", "election88"):
        steps = opening(window, case), partial(run, window, draws=4_000)
        yield pause(window, f"fitting {case}", *steps)


def bench_long_run():
    """Apart, since a virtual machine may stall some seconds after much memory is freed."""
    window = open_window()
    yield pause(window, "4 x 2,000,000 draws of globe", partial(run, window, draws=2_000_000))


def bench_just_launched():
    from core.cli.arguments import parse
    from gui import app

    window = app.open_window(parse([]))
    wait_until(lambda: window.document.model_is_current)
    yield pause(window, "while the rest loads after launch", lambda: None)
    yield pause(window, "a first run", partial(run, window))


def bench_every_view():
    window = open_window()
    yield pause(window, "opening radon", opening(window, "radon"))
    yield pause(window, "its first run", partial(run, window))
    yield from tour(window, "radon")


def bench_many_parameters():
    window = open_window()
    reset = partial(window.document.reset, MANY_LEVELS, many_levels())
    yield pause(window, "opening 1,000 parameters", reset)
    yield pause(window, "fitting them", partial(run, window))
    yield from tour(window, "1,000 parameters")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "many.chainwatch")
        save = partial(window.saving.save_to, path)
        yield pause(window, "saving their project", save)
        yield pause(window, "opening it", window.files.new, partial(window.files.open, [path]))


def bench_long_model():
    from PySide6.QtTest import QTest

    window = open_window()
    tab = window.tab("model")
    yield pause(window, "opening 200 lines", partial(window.document.reset, LONG_MODEL))
    editor = tab.text.editor

    def type_a_line():
        for key in "z ~ Normal(m1, 2) ":
            QTest.keyClick(editor, key)
            settle(window, 0.05)
        QTest.keyClick(editor, "\r")

    yield pause(window, "typing in them", type_a_line)
    bar = tab.variables.cards.verticalScrollBar()
    jumps = [partial(bar.setValue, bar.maximum() * part // 3) for part in (1, 2, 3)]
    yield pause(window, "scrolling their cards", *jumps)
    yield pause(window, "fitting them", partial(run, window))


def bench_large_table():
    from core.data import Table

    window, rng = open_window(), np.random.default_rng(0)
    table = Table.of({f"x{column}": rng.normal(size=1_000_000) for column in range(10)})
    text = "x0 ~ Normal(a + b * x1, s)\na ~ Normal(0, 1)\nb ~ Normal(0, 1)\ns ~ Exponential(1)"
    yield pause(window, "a table of a million rows", partial(window.document.set_table, table))
    yield pause(window, "a model of it", partial(window.document.set_text, text))
    yield pause(window, "fitting it", partial(run, window))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.csv")
        rows = "\n".join(",".join(map(str, row)) for row in rng.normal(size=(1_000, 10)).round(5))
        path.write_text(",".join(table.names) + f"\n{rows}" * 1_000)
        window.document.set_modified(False)
        yield pause(window, "reading one from CSV", partial(window.files.open, [path]))


def bench_whole_window():
    from gui.frame.tabs import TABS
    from gui.theme import apply_theme

    window = open_window("radon")
    run(window)
    for name in TABS:
        window.tab(name)
        settle(window)
    themes = [partial(apply_theme, application(), scheme) for scheme in ("dark", "light")]
    yield pause(window, "changing the theme", *themes)
    sizes = [partial(window.resize, 2560 - 40 * step, 1440 - 20 * step) for step in (2, 1, 0)]
    for name in TABS:
        shown = partial(window.tab, name)
        yield pause(window, f"resizing the {name} tab at 2560 x 1440", shown, *sizes)
    window.control.set_pace("watch")
    yield pause(window, "watching radon at that size", partial(run, window))


def bench_dialogs():
    from gui.builder.gallery import Gallery

    window = open_window("radon")
    yield pause(window, "the gallery of examples", window.show_gallery)
    window.findChild(Gallery).close()
    yield pause(window, "opening the manual", window.show_manual)
    contents = window.manual.contents
    pages = [partial(contents.setCurrentRow, row) for row in range(contents.count())]
    yield pause(window, "each of its pages", *pages)
    window.manual.close()
    run(window)
    settle(window)
    yield pause(window, "the dialog that saves a plot", window.exports.plot)
    application().activeModalWidget().close()


def bench_exports():
    from gui.frame import exports
    from gui.plots.export import save_figure

    window = open_window("radon")
    run(window)
    settle(window)
    figure, jobs = window.exports.plot_in_view().figure, window.exports.jobs
    with tempfile.TemporaryDirectory() as folder:
        for ending in ("png", "svg", "pdf"):
            save = partial(save_figure, figure, Path(folder, f"plot.{ending}"))
            start = partial(jobs.submit, "save", save, lambda _: None)
            yield pause(window, f"saving a plot as {ending.upper()}", start)
        for what, name in (
            ("draws", "draws.csv"),
            ("draws", "draws.nc"),
            ("summary", "summary.csv"),
            ("report", "report.html"),
            ("animation", "run.gif"),
        ):
            exports.ask_path = lambda *_, name=name: Path(folder, name)
            yield pause(window, f"saving {name}", getattr(window.exports, what))
