"""Fuzz a file reader with atheris: any input must end in a result or an InputError.

    python -m tests.fuzz.readers table|sheet|draws|netcdf|project [-max_total_time=60 ...]

The other options are libFuzzer's. What is read is then used: edited, judged, plotted, run on.
"""

import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["core.data", "core.files", "core.marginals"]):
    import core.data.sheets
    import core.files.draws.netcdf_in  # noqa: F401
    from core.data import Reading, edit, read, read_table
    from core.files.draws import holds_draws, read_draws
    from core.files.draws.follow import FollowedRun
    from core.files.project import open_project

from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.errors import InputError
from core.files.summary_text import summary_text
from core.plots.kinds import kinds_for
from core.plots.request import PlotRequest
from core.running import resume_run
from tests.fuzz import inputs

TEXTS = [
    b'A title, here\n\n"","g","x"\n"1","a",1.5\n"2","b",NA\nTotal,,1.5\n',
    b"sep=;\r\nx;y;ok\r\n(cm);;\r\n1;1,234;-0,5;TRUE\r\n2;oops;12%;no\r\n",
    b"x,y,g\n1,2.5,a\n3,4e2,b\n5,,c\n",
    "x\ty\n1 234,5\tGenève\n".encode("utf-16"),
    b".chain,.iteration,lp__,a[x]\n1,1,0,2\n2,1,0,Inf\n",
    b"state\ta\n0\t1\n9\t2\n",
    b"# method = sample\n# num_warmup = 1\n# save_warmup = 1\nlp__,stepsize__,a.1\n1,1,2\n2,1,3\n",
]


def use_table(table):
    for column in table.columns:
        known = column.values[~np.isnan(column.values)]
        assert len(column.values) == len(table)
        assert column.labels is None or set(known) <= set(range(len(column.labels)))
        if column.doubt:
            table.place(column.doubt.row)
            for choice in column.doubt.choices:
                edit.correct_reading(table, choice.apply(table.reading))
    list(edit.cell_texts(table, range(len(table)), range(len(table.columns))))


def use_fit(fit):
    for chain in fit.chains:
        assert chain.draws.shape[1] == len(fit.names)
        assert all(len(values) == len(chain.draws) for values in chain.stats.values())
    with warnings.catch_warnings(action="ignore"):
        summary = summarise(fit)
        summary_text(fit, summary, judge(fit, summary), full=True)
        for kind in () if fit.is_markov else kinds_for(fit):
            with suppress(InputError):
                kind.build(PlotRequest(fit))
        if fit.state:
            run = resume_run(fit)
            run.extend(3)
            for _ in range(5):
                run.advance(40, seconds=1)
            run.fit()


def try_table(path):
    """The quick way for large files must give what the ordinary way gives."""
    size = path.stat().st_size
    reading = Reading(header_row=size % 3) if size % 5 == 0 else Reading()
    read.BULK_BYTES = 10**9
    table = read_table(path, reading)
    read.BULK_BYTES = 0
    for ours, quick in zip(table.columns, read_table(path, reading).columns, strict=True):
        assert (ours.name, ours.labels, ours.doubt) == (quick.name, quick.labels, quick.doubt)
        assert np.allclose(ours.values, quick.values, rtol=1e-14, atol=0, equal_nan=True)
    use_table(table)
    use_table(edit.set_cells(table, len(table), 0, [["1.234"]]))


def try_draws(path):
    holds_draws(path)
    use_fit(read_draws([path] * (1 + path.stat().st_size // 8 % 2)))
    if path.read_bytes().startswith(b"#"):
        run = FollowedRun([path])
        run.advance(seconds=0)
        use_fit(run.fit())


def try_project(path):
    project = open_project(path)
    if project.table:
        use_table(project.table)
    for fit in filter(None, [project.fit, *project.kept.values()]):
        use_fit(fit)


READERS = {
    "table": (try_table, [inputs.as_given, inputs.grid_of_cells]),
    "sheet": (
        try_table,
        [
            *[inputs.overwritten_file("tables/plots.xls")] * 2,
            inputs.reworded_member("tables/plots.xlsx", "xl/worksheets/sheet2.xml"),
            inputs.reworded_member("tables/plots.xlsx", "xl/workbook.xml", "xl/styles.xml"),
            inputs.reworded_member("tables/plots.ods", "content.xml"),
            inputs.spliced_member("tables/plots.xlsx", "tables/plots.ods"),
        ],
    ),
    "draws": (
        try_draws,
        [
            inputs.as_given,
            inputs.grid_of_cells,
            inputs.spliced_file("draws/fixed.csv", "draws/schools_1.csv"),
        ],
    ),
    "netcdf": (
        try_draws,
        [
            *[inputs.built_netcdf] * 4,
            inputs.edited_netcdf,
            inputs.overwritten_file("draws/nutpie.nc"),
        ],
    ),
    "project": (
        try_project,
        [*[inputs.edited_project] * 15, inputs.spliced_member("format-1.chainwatch")],
    ),
}


def main(folder):
    attempt, makers = READERS[sys.argv.pop(1)]
    path, corpus = folder / "input", folder / "corpus"
    corpus.mkdir()
    for number, text in enumerate(TEXTS if makers[0] is inputs.as_given else []):
        (corpus / str(number)).write_bytes(b"\0" + text)

    def one_input(data):
        """The first byte chooses the maker."""
        makers[sum(data[:1]) % len(makers)](path, atheris.FuzzedDataProvider(data[1:]))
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
