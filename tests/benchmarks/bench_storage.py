"""Reading tables, showing them, and saving and opening projects."""

import tempfile
import warnings
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import Measurement, application, best_time, median_time


def write_csv(path, rows, form, mixed=False):
    rng = np.random.default_rng(1)
    with path.open("w") as file:
        file.write(",".join(f"x{column}" for column in range(10)) + "\n")
        for _ in range(rows // 10_000):
            for row in rng.normal(size=(10_000, 10)).tolist():
                cells = [format(value, form) for value in row]
                if mixed:
                    cells[0] = '"treated"' if row[0] > 0 else '"control"'
                    cells[1] = str(round(100 * row[1]))
                    cells[2] = "NA" if row[2] > 2 else cells[2]
                file.write(",".join(cells) + "\n")
    return path


def bench_reading_csv():
    import pandas

    from core.data import read_table

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for title, form, mixed in (("17 digits", ".17g", False), ("text and NA", ".3f", True)):
            write_csv(path, 1_000_000, form, mixed)
            ours = best_time(lambda: read_table(path))
            theirs = best_time(lambda: pandas.read_csv(path))
            name = f"CSV of 1,000,000 x 10 ({title}), over pandas.read_csv"
            yield Measurement(name, ours / theirs, "x", under=2, note=f"{ours:.2f} s")
        with path.open("a") as file:
            file.write(",".join(["oops"] * 10) + "\n")
        ours = best_time(lambda: read_table(path))
        with warnings.catch_warnings(action="ignore"):
            theirs = best_time(lambda: pandas.read_csv(path))
        name = "The same with a stray word in every column"
        yield Measurement(name, ours / theirs, "x", under=2, note=f"{ours:.2f} s")
        small = write_csv(Path(folder) / "small.csv", 10_000, ".3f", mixed=True)
        yield Measurement("CSV of 10,000 x 10", 1000 * best_time(lambda: read_table(small)), "ms")


def bench_scrolling():
    from core.data import Table
    from gui.data import DataPanel
    from gui.document import Document

    app, rng = application(), np.random.default_rng(1)
    document = Document()
    panel = DataPanel(document)
    panel.resize(1200, 360)
    panel.show()
    app.processEvents()
    table = Table.of({f"x{column}": rng.normal(size=1_000_000) for column in range(10)})
    shown = best_time(lambda: (document.set_table(table), app.processEvents()), 1)
    yield Measurement("Showing a table of 1,000,000 rows", 1000 * shown, "ms", under=50)

    def jump():
        panel.grid.verticalScrollBar().setValue(int(rng.integers(1_000_000)))
        app.processEvents()

    yield Measurement("A frame of scrolling it", 1000 * median_time(jump, 30), "ms", under=16)
    document.jobs.close(10)


def bench_projects_and_draws():
    from core.data import Table
    from core.files.draws import read_draws, write_draws
    from core.files.project import Project, open_project, save_project
    from core.fit import Chain, Fit
    from core.language import build_model

    rng = np.random.default_rng(1)
    table = Table.of({"y": rng.normal(size=10_000), "g": np.arange(10_000) % 1_000})
    model = build_model("y ~ Normal(a[g], 1)\na[g] ~ Normal(0, 1)", table)
    chains = tuple(
        Chain(rng.normal(size=(1_000, 1_000)), warmup=rng.normal(size=(1_000, 1_000)))
        for _ in range(4)
    )
    project = Project(model.text, table, fit=Fit("nuts", model.quantities, chains, model))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "work.chainwatch"
        saving = median_time(lambda: save_project(path, project), 3)
        yield Measurement("Saving 4 x 1,000 draws of 1,000 parameters", saving, "s", under=1)
        yield Measurement("Opening them", median_time(lambda: open_project(path), 3), "s", under=1)
        for title, ending in (("tidy CSV", ".csv"), ("NetCDF", ".nc")):
            draws = path.with_suffix(ending)
            writing = best_time(lambda draws=draws: write_draws(draws, project.fit), 1)
            yield Measurement(f"Writing them as {title}", writing, "s")
            reading = best_time(lambda draws=draws: read_draws([draws]), 1)
            yield Measurement(f"Reading them from {title}", reading, "s")
