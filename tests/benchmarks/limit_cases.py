"""For each limit, work of a given size: `python -m tests.benchmarks.limit_cases NAME SIZE`.

A case sets its input up, and returns the work to time. It runs under a cap on memory and time.
"""

import json
import resource
import sys
import tempfile
import time
import zipfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import h5netcdf
import numpy as np

from core.analysis.ask import ask_each
from core.analysis.predict import forecast
from core.data import Table, read_table
from core.errors import InputError
from core.files.draws import read_draws
from core.files.project import Project, open_project, save_project
from core.fit import Chain, Fit, Quantity
from core.language import build_model
from core.plots.figure import Figure, Line, Panel
from core.running import fit_model
from core.settings import Settings
from tests.benchmarks.harness import ROOT, peak_megabytes

MOST_BYTES, MOST_SECONDS = 14_000_000_000, 300
GLOBE = "W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)"
BY_LEVEL = "y ~ Normal(a[g], 1)\na[g] ~ Normal(0, 1)"
CASES = {}
FAULTY = ("junk", "unknown_names")  # these get a message at any size


def case(limit, title):
    def register(function):
        CASES[function.__name__] = limit, title, function
        return function

    return register


def padded(start, unit, size):
    return (start + unit * ((size - len(start)) // len(unit))).ljust(size)


def grouped(levels, rows=2):
    rng = np.random.default_rng(1)
    return Table.of({"y": rng.normal(size=rows * levels), "g": np.arange(rows * levels) % levels})


def text_file(head, line, count):
    path = Path("input.csv")
    with path.open("wb") as file:
        file.write(head.encode())
        step = 1 + 10_000_000 // len(line)
        for start in range(0, count, step):
            file.write(line.encode() * min(step, count - start))
    return path


def names(count):
    return ",".join(f"x{column}" for column in range(count)) + "\n"


def fitting(text, table=None, **settings):
    if settings["engine"] in ("nuts", "metropolis"):
        fit_model(build_model(GLOBE), Settings(settings["engine"], draws=1))  # loads the kernels
    return partial(fit_model, build_model(text, table), Settings(seed=1, **settings))


@case("MODEL_CHARACTERS", "characters of a typed-in list")
def typed_list(size):
    return partial(
        build_model, padded("m ~ Flat(); y ~ Normal(m, 1); y = [0", ", 1.25", size - 1) + "]"
    )


@case("MODEL_CHARACTERS", "characters of definitions")
def definitions(size):
    lines = "".join(f"\nq{number:06} = m + {number:06}" for number in range(size // 21 - 1))
    return partial(build_model, f"m ~ Normal(0, 1){lines}".ljust(size))


@case("MODEL_CHARACTERS", "characters of junk")
def junk(size):
    return partial(build_model, padded("", "a ~ ( ] ; $ , ? 1 x\n", size))


@case("MODEL_CHARACTERS", "characters of unknown names")
def unknown_names(size):
    lines = "".join(f"q{number:06} ~ Normal(r{number:06}, 1)\n" for number in range(size // 29))
    return partial(build_model, lines.ljust(size))


@case("MODEL_NESTING", "nested functions")
def nesting(size):
    return partial(build_model, f"m ~ Normal(0, 1)\nq = {'tanh(' * (size - 1)}m{')' * (size - 1)}")


@case("LEVELS", "levels")
def levels(size):
    return partial(build_model, BY_LEVEL, grouped(size))


@case("IDENTIFIER_LEVELS", "levels of one row each")
def identifiers(size):
    return partial(build_model, BY_LEVEL, grouped(size, rows=1))


@case("PARAMETERS", "parameters")
def parameters(size):
    text = "y ~ Normal(a[g] + b[g], 1)\na[g] ~ Normal(0, 1)\nb[g] ~ Normal(0, 1)"
    return partial(build_model, text + "\nc ~ Normal(0, 1)" * (size % 2), grouped(size // 2))


@case("CUTPOINTS", "cutpoints")
def cutpoints(size):
    text = "y ~ OrderedLogistic(0, cut)\ncut ~ Ordered(Normal(0, 2))"
    return partial(build_model, text, Table.of({"y": np.arange(1_000) % (size + 1) + 1}))


@case("CORRELATED_EFFECTS", "correlated effects")
def correlated(size):
    effects = [f"a{number}" for number in range(max(size, 2))]
    text = (
        f"y ~ Normal({' + '.join(f'{name}[g]' for name in effects)}, 1)\nRho ~ LKJ(2)\n"
        f"({', '.join(effects)})[g] ~ MVNormal({[0] * len(effects)}, {[1] * len(effects)}, Rho)"
    )
    return partial(build_model, text, grouped(10))


@case("SKETCH_HEIGHTS", "heights in a Sketch")
def sketch(size):
    return partial(build_model, f"p ~ Sketch(0, 1, {[1 + at % 7 for at in range(size)]})")


@case("TABLE_BYTES", "bytes of CSV")
def table_bytes(size):
    line = ",".join(["0.12345678901234567"] * 10) + "\n"
    return partial(
        read_table,
        text_file(padded(names(10)[:-1], " ", 199 + size % 200) + "\n", line, size // 200 - 1),
    )


@case("TABLE_ROWS", "rows")
def rows(size):
    return partial(read_table, text_file("x,g\n", "1.5,a\n", size))


@case("TABLE_ROWS", "rows between spaces")
def spaced_rows(size):
    return partial(read_table, text_file("x g\n", "1.5 2\n", size))


@case("TABLE_COLUMNS", "columns")
def columns(size):
    return partial(read_table, text_file(names(size), "1.5," * (size - 1) + "2\n", 3))


@case("TABLE_CELLS", "cells")
def cells(size):
    return partial(read_table, text_file(names(100), "1," * 99 + "2\n", -(-size // 100)))


@case("TABLE_COLUMNS", "columns from CmdStan")
def cmdstan_columns(size):
    head = f"# method = sample\nlp__,{names(size - 1)}"
    return partial(read_draws, [text_file(head, "1.5," * (size - 1) + "2\n", 3)])


@case("TABLE_CELLS", "cells from CmdStan")
def cmdstan_cells(size):
    head = f"# method = sample\nlp__,{names(99)}"
    return partial(read_draws, [text_file(head, "1," * 99 + "2\n", -(-size // 100))])


@case("SHEET_BYTES", "bytes of spreadsheet")
def sheet_bytes(size):
    row = b"<row>" + b"<c><v>0.12345678901234567</v></c>" * 10 + b"</row>"
    head, foot = b"<worksheet><sheetData>", b"</sheetData></worksheet>"
    with (
        zipfile.ZipFile(ROOT / "tests/fixtures/tables/plots.xlsx") as source,
        zipfile.ZipFile("input.xlsx", "w") as target,
    ):
        first = "xl/worksheets/sheet1.xml"
        for name in set(source.namelist()) - {first}:
            target.writestr(name, source.read(name))
            size -= source.getinfo(name).file_size
        count, spare = divmod(size - len(head + foot), len(row))
        with target.open(first, "w") as member:
            member.write(head + b" " * spare)
            for start in range(0, count, 10_000):
                member.write(row * min(10_000, count - start))
            member.write(foot)
    return partial(read_table, "input.xlsx")


def saved_and_opened(project):
    save_project("work.chainwatch", project)
    return open_project("work.chainwatch")


@case("PROJECT_BYTES", "bytes of project")
def project_bytes(size):
    draws = np.zeros((size // 8 + 1 if size % 10 else size // 8 - 1_000, 1))
    save = partial(save_project, "work.chainwatch")
    projects = [Project(fit=Fit("imported", (Quantity("x"),), (Chain(draws),)))]
    return lambda: (save(projects.pop()), open_project("work.chainwatch"))


@case("PROJECT_JSON_BYTES", "bytes of a project's description")
def description_bytes(size):
    return partial(saved_and_opened, Project("x" * (size if size % 10 else size - 1_000)))


@case("PROJECT_BYTES", "bytes declared by NetCDF")
def netcdf_bytes(size):
    with h5netcdf.File("input.nc", "w") as file:
        group = file.create_group("posterior")
        group.dimensions = {
            "chain": 4,
            "draw": size // 32_000 + (1 if size % 10 else -100),
            "d": 1_000,
        }
        group.create_variable("a", ("chain", "draw", "d"), "f8", chunks=(1, 1_000, 1_000))
    return partial(read_draws, ["input.nc"])


@case("CHAINS_READ", "chains read")
def chains_read(size):
    lines = (f"{at // 50},{at / 7}\n" for at in range(50 * size))
    return partial(read_draws, [text_file(".chain,a\n", "".join(lines), 1)])


@case("GRID_PARAMETERS", "parameters on a grid")
def grid_parameters(size):
    return fitting(BY_LEVEL, grouped(max(size, 1)), engine="grid")


@case("GRID_POINTS", "points of a grid")
def grid_points(size):
    return fitting(GLOBE, engine="grid", grid_points=size)


@case("QUADRATIC_PARAMETERS", "parameters for quap")
def quadratic(size):
    return fitting(BY_LEVEL, grouped(size), engine="quap")


@case("DIRECT_VALUES", "exact draws")
def direct_values(size):
    return fitting(GLOBE, engine="exact", draws=size)


@case("DRAW_BYTES", "bytes of a run's draws")
def draw_bytes(size):
    row = 8 * (997 + 3)  # with Metropolis' three figures
    settings = {"chains": 1, "warmup": 0, "draws": -(-size // row)}
    return fitting(BY_LEVEL, grouped(997), engine="metropolis", **settings)


@case("CHAINS", "chains")
def chains(size):
    return fitting(GLOBE, engine="nuts", chains=size)


@case("THINNING", "iterations for each draw")
def thinning(size):
    return fitting(GLOBE, engine="metropolis", chains=1, draws=10, thin=size)


@case("TREE_DEPTH", "doublings")
def tree_depth(size):
    return fitting(GLOBE, engine="nuts", max_depth=size)


@case("ASKED_AT_ONCE", "levels in a question")
def asked(size):
    fit = fitting(BY_LEVEL, grouped(size), engine="exact")()
    return partial(ask_each, fit, "exp(a[g])")


@case("PREDICTED_ROWS", "rows predicted")
def predicted(size):
    fit = fitting(BY_LEVEL, grouped(5), engine="exact")()
    return partial(forecast, fit, Table.of({"g": np.arange(size) % 5}))


def picture(width, height):
    from gui.plots.export import ensure_application, save_figure
    from gui.plots.page import Page

    ensure_application()
    page = Page(width_cm=width / 1_000, height_cm=height / 1_000, dpi=2_540)
    return partial(save_figure, Figure([Panel([Line([0, 1], [0, 1])])]), "plot.png", page)


@case("IMAGE_PIXELS", "pixels")
def pixels(size):
    return picture(15_000, -(-size // 15_000))


@case("IMAGE_SIDE", "pixels along a side")
def side(size):
    return picture(size, 3_000)


@case("GIF_FRAMES", "frames")
def frames(size):
    from gui.plots.export import ensure_application
    from gui.plots.gif import save_gif

    ensure_application()
    figures = [Figure([Panel([Line([0, 1], [0, at % 9])])]) for at in range(size)]
    return partial(save_gif, figures, "plot.gif")


def main(name, size):
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        work, message = CASES[name][2](int(size)), ""
        began = time.process_time()
        try:
            work()
        except InputError as error:
            message = str(error)
        seconds = time.process_time() - began
    print(json.dumps({"seconds": seconds, "megabytes": peak_megabytes(), "message": message}))


if __name__ == "__main__":
    main(*sys.argv[1:])
