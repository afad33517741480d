"""Fuzz a file reader with atheris: any input must end in a result or an InputError.

    python -m tests.fuzz.readers table|sheet|draws|netcdf|project [-max_total_time=60 ...]

The other options are libFuzzer's. Most changes to a zip only break its checksum, so for
spreadsheets and projects the input is one member of an otherwise sound archive.
"""

import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["core.data", "core.files"]):
    import core.data.sheets
    import core.files.draws.netcdf_in  # noqa: F401
    from core.data import Reading, edit, read, read_table
    from core.errors import InputError
    from core.files.draws import holds_draws, read_draws
    from core.files.draws.follow import FollowedRun
    from core.files.project import Project, open_project, save_project

FIXTURES = Path(__file__).parents[1] / "fixtures"
TABLES = [
    b'A title, here\n\n"","g","x"\n"1","a",1.5\n"2","b",NA\nTotal,,1.5\n',
    b"sep=;\r\nx;y;ok\r\n(cm);;\r\n1;1,234;-0,5;TRUE\r\n2;oops;12%;no\r\n",
    b"x,y,g\n1,2.5,a\n3,4e2,b\n5,,c\n",
    "x\ty\n1 234,5\tGenève\n".encode("utf-16"),
]


def check_table(table):
    for column in table.columns:
        known = column.values[~np.isnan(column.values)]
        assert len(column.values) == len(table)
        assert column.labels is None or set(known) <= set(range(len(column.labels)))
        if column.doubt:
            table.place(column.doubt.row)
            for choice in column.doubt.choices:
                edit.correct_reading(table, choice.apply(table.reading))
    list(edit.cell_texts(table, range(len(table)), range(len(table.columns))))


def check_fit(fit):
    for chain in fit.chains:
        assert chain.draws.shape[1] == len(fit.names)
        assert all(len(values) == len(chain.draws) for values in chain.stats.values())


def try_table(path):
    size = path.stat().st_size
    read.BULK_BYTES = 0 if size % 8 == 0 else 10**9
    reading = Reading(header_row=size % 3) if size % 5 == 0 else Reading()
    table = read_table(path, reading)
    check_table(table)
    check_table(edit.set_cells(table, len(table), 0, [["1.234"]]))


def try_draws(path):
    holds_draws(path)
    check_fit(read_draws([path, path]))
    if path.read_bytes().startswith(b"#"):
        run = FollowedRun([path])
        run.advance(seconds=0)
        check_fit(run.fit())


def try_project(path):
    project = open_project(path)
    if project.table:
        check_table(project.table)
    for fit in filter(None, [project.fit, *project.kept.values()]):
        check_fit(fit)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def sample_project(path):
    from core.data import read_pasted
    from core.language import build_model
    from core.running import fit_model
    from core.settings import Settings

    table = read_pasted("g,y,z\na,1,1\nb,2,oops\n")
    model = build_model("y ~ Normal(a[g], 1)\na[g] ~ Normal(0, 1)", table)
    fit = fit_model(model, Settings("grid", draws=3, grid_points=4))
    save_project(path, Project(model.text, table, fit=fit, kept={"first": fit}))
    return path


def main(folder):
    path, corpus, members = folder / "input", folder / "corpus", {}
    match sys.argv.pop(1):
        case "table":
            attempt, seeds = try_table, TABLES
        case "draws":
            attempt = try_draws
            seeds = [(FIXTURES / "draws" / "fixed.csv").read_bytes()]
            seeds += [
                b".chain,.iteration,lp__,a[x]\n1,1,0,2\n2,1,0,Inf\n",
                b"state\ta\n0\t1\n9\t2\n",
            ]
        case "netcdf":
            attempt, seeds = try_draws, [(FIXTURES / "draws" / "nutpie.nc").read_bytes()]
        case "sheet":
            attempt, members = try_table, members_of(FIXTURES / "tables" / "plots.xlsx")
            seeds = [(FIXTURES / "tables" / f"plots{end}").read_bytes() for end in (".xls", ".ods")]
        case "project":
            attempt, members = try_project, members_of(sample_project(path))
            seeds = [path.read_bytes()]
    names = list(members)
    seeds = [b"\xff" + seed for seed in seeds]
    seeds += [bytes([number]) + members[name] for number, name in enumerate(names)]
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)

    def one_input(data):
        """The first byte says which member the rest is, or that it is the whole file."""
        if data and data[0] < len(names):
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in (members | {names[data[0]]: data[1:]}).items():
                    archive.writestr(name, content)
        else:
            path.write_bytes(data[1:])
        try:
            attempt(path)
        except InputError as error:
            assert str(error)

    warnings.simplefilter("error", RuntimeWarning)
    replaying = any(not argument.startswith("-") for argument in sys.argv[1:])
    atheris.Setup(sys.argv + ([] if replaying else [str(corpus)]), one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
