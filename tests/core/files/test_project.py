import io
import json
import math
import subprocess
import sys
import zipfile
from dataclasses import fields, replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal, assert_equal

from core import limits
from core.data import Reading, Table, edit, read_pasted, read_table
from core.engines import ENGINES
from core.errors import InputError, Refusal
from core.files.project import Project, open_project, save_project
from core.fit import Chain, Fit, Quantity
from core.language import build_model
from core.marginals import Beta, Gamma, Normal
from core.plots.diagnostics.distribution import histogram_of
from core.plots.kinds import kinds_for
from core.plots.request import PlotRequest
from core.running import fit_model
from core.settings import GridRange, Settings

ROOT = Path(__file__).parents[3]
MODEL = "# The story.\ny ~ Normal(a[g], 1)\na[g] ~ Normal(0, 5)\n"
CELLS = "g;y;other\nb;0,5;1\na;1,5;oops\nb;NA;3\n"


def plain(thing):
    """Nested dicts and lists that `assert_equal` can compare."""
    if isinstance(thing, Fit):
        model = thing.model and [thing.model.text, plain(thing.model.table)]
        return plain(
            {f.name: getattr(thing, f.name) for f in fields(Fit)} | {"key": 0, "model": model}
        )
    if hasattr(thing, "__dataclass_fields__"):
        return {f.name: plain(getattr(thing, f.name)) for f in fields(thing) if f.name != "source"}
    if isinstance(thing, dict):
        return {key: plain(value) for key, value in thing.items()}
    return [plain(item) for item in thing] if isinstance(thing, list | tuple) else thing


def reopened(project, folder):
    save_project(folder / "work.chainwatch", project)
    return open_project(folder / "work.chainwatch")


@pytest.fixture
def project():
    table = read_pasted(CELLS)
    model = build_model(MODEL, table)
    draws = np.arange(10.0).reshape(5, 2)
    fit = Fit("nuts", model.quantities, (Chain(draws, {"lp": draws[:, 0]}),) * 2, model)
    return Project(MODEL, table, fit=fit, kept={"first": fit}, left_out=frozenset({1}))


TEXT = st.text(max_size=6) | st.sampled_from(["$array", "$float", "$$", "\ud800"])
ARRAYS = arrays.arrays(
    st.sampled_from(["f8", "f4", ">f8", "i8", "u1", "?"]),
    arrays.array_shapes(min_dims=0, min_side=0),
)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | TEXT | ARRAYS
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=4
)
RECORDS = st.dictionaries(TEXT, VALUES, max_size=2)
COUNTS = st.none() | st.integers(0, 2**70)
SETTINGS = st.builds(
    Settings,
    engine=st.sampled_from(["auto", "nuts"]),
    seed=COUNTS,
    draws=COUNTS,
    prior_only=st.booleans(),
    init=st.dictionaries(TEXT, st.floats(), max_size=2),
    grid=st.dictionaries(
        TEXT, st.builds(GridRange, st.floats(), st.floats(), st.just(9)), max_size=1
    ),
)
TABLES = st.lists(st.tuples(st.floats(), st.none() | TEXT), min_size=1, max_size=4).map(
    lambda rows: Table.of(dict(zip("xg", zip(*rows, strict=True), strict=True)))
)
CHAINS = arrays.arrays("f8", st.tuples(st.integers(0, 4), st.just(2))).map(
    lambda draws: Chain(draws, {"lp": draws[:, 1]}, draws[::-1])
)
FITS = st.builds(
    Fit,
    engine=TEXT,
    quantities=st.tuples(st.builds(Quantity, TEXT, st.tuples(TEXT)), st.just(Quantity("s", low=0))),
    chains=st.lists(CHAINS, min_size=1, max_size=2).map(tuple),
    settings=SETTINGS,
    details=RECORDS,
    state=RECORDS,
    log_marginal_likelihood=st.none() | st.floats(),
)


@given(
    st.builds(
        Project,
        text=TEXT,
        table=st.none() | TABLES,
        settings=SETTINGS,
        fit=st.none() | FITS,
        kept=st.dictionaries(TEXT, FITS, max_size=1),
        questions=RECORDS,
    )
)
def test_any_project_comes_back_as_it_was(tmp_path_factory, project):
    assert_equal(plain(reopened(project, tmp_path_factory.getbasetemp())), plain(project))


def test_fits_come_back_on_their_own_tables(project, tmp_path):
    older = edit.set_cells(project.table, 0, 1, [["7"]])
    kept = {**project.kept, "older": replace(project.fit, model=build_model(MODEL, older))}
    project = replace(project, kept=kept)
    back = reopened(project, tmp_path)
    assert_equal(plain(back), plain(project))
    assert back.fit is back.kept["first"] and back.fit.model.table is back.table
    assert_array_equal(back.kept["older"].model.likelihoods[0].observed.value, [7, 1.5])
    assert edit.correct_reading(back.table, Reading(missing=("oops",))).use("other").missing == 1
    assert [file.name for file in tmp_path.iterdir()] == ["work.chainwatch"]


@pytest.mark.parametrize("engine", ["exact", "grid", "quap", "metropolis", "nuts"])
def test_each_engines_fit_comes_back(tmp_path, engine):
    model = build_model("W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)")
    project = Project(model.text, fit=fit_model(model, Settings(engine, draws=50, seed=1)))
    assert_equal(plain(reopened(project, tmp_path)), plain(project))


def extended(fit, draws):
    run = ENGINES[fit.engine].resume(fit)
    run.extend(draws)
    while not run.finished:
        run.advance()
    return run.fit()


@pytest.mark.parametrize("engine", ["metropolis", "nuts"])
def test_a_reopened_run_goes_on_as_if_never_closed(project, tmp_path, engine):
    fit = fit_model(project.fit.model, Settings(engine, draws=40, seed=3))
    back = reopened(replace(project, fit=fit), tmp_path).fit
    assert_array_equal(extended(back, 30).matrix(), extended(fit, 30).matrix())
    assert extended(back, 30).total_draws == 4 * 70


def test_the_path_of_the_users_file_stays_out(tmp_path):
    (tmp_path / "data.csv").write_text(CELLS)
    back = reopened(Project(table=read_table(tmp_path / "data.csv")), tmp_path)
    assert back.table.source is None
    assert tmp_path.name.encode() not in (tmp_path / "work.chainwatch").read_bytes()


def rewritten(project, path, change, compression=zipfile.ZIP_STORED):
    """Save, and then let `change` alter the description and the archive's members."""
    save_project(path, project)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    description = json.loads(members.pop("project.json"))
    change(description, members)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in ({"project.json": json.dumps(description)} | members).items():
            archive.writestr(name, content)
    return path


def npy(values):
    np.save(file := io.BytesIO(), np.array(values))
    return file.getvalue()


def first_column(content):
    def change(description, members):
        members[description["tables"][0]["columns"][0]["values"]["$array"]] = content

    return change


def fit_part(**parts):
    return lambda description, members: description["fits"][0].update(parts)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda description, _: description.update(format=2), "newer Chainwatch"),
        (lambda description, _: description.update(text=7), "wrong kind"),
        (lambda description, _: description.update(fit=7), "missing"),
        (lambda description, _: description.update(left_out=[2]), "impossible"),
        (lambda _, members: members.popitem(), "missing"),
        (lambda _, members: members.update({"project.json": "[" * 100_000}), "cannot be read"),
        (lambda _, members: members.update(bomb=bytes(30_000_000)), "far more"),
        (first_column(npy([0.0, 2.0, 1.0])), "none of its labels"),
        (first_column(npy([0.0, -1.0, math.inf])), "none of its labels"),
        (first_column(npy([0.0, 1.0])), "differ in length"),
        (first_column(npy([None, 1, 1])), "not a plain array"),
        (first_column(npy([0.0] * 3).replace(b"(3,), }     ", b"(999999,), }")), "size"),
        (fit_part(quantities=[]), "wrong type or size"),
        (lambda d, _: d["fits"][0]["quantities"][0].update(low={"$float": "nan"}), "bounds"),
    ],
    ids=range(14),
)
def test_a_damaged_or_newer_project_is_named_with_the_cause(project, tmp_path, change, message):
    path = rewritten(project, tmp_path / "work.chainwatch", change, zipfile.ZIP_DEFLATED)
    with pytest.raises(InputError, match=rf"work\.chainwatch: .*{message}"):
        open_project(path)


@pytest.mark.parametrize("text", ["a ~ Normal(0, 1)", "not a model ("])
def test_draws_outlive_a_model_that_no_longer_matches_them(project, tmp_path, text):
    change = fit_part(model={"text": text, "table": None})
    fit = open_project(rewritten(project, tmp_path / "work.chainwatch", change)).fit
    assert fit.model is None and fit.total_draws == 10 and "no longer" in fit.notes[-1]


@pytest.mark.parametrize(
    ("engine", "details"),
    [
        ("grid", {"masses": np.full((4, 5), 0.05)}),
        ("grid", {"masses": np.full((5, 5), np.nan)}),
        ("grid", {"found": [True]}),
        ("quap", {"axes": np.eye(3)}),
        ("quap", {"names": ["a[a]", "b"]}),
        ("quap", {"path": np.empty((0, 2))}),
        ("exact", {"updates": [{"name": "a[a]"}]}),
        ("exact", {"selection": {"drop": "all", "without": []}}),
    ],
    ids=range(8),
)
def test_draws_outlive_details_of_the_wrong_shape(project, tmp_path, engine, details):
    fit = fit_model(project.fit.model, Settings(engine, draws=9, seed=1, grid_points=5))
    assert reopened(Project(fit=fit), tmp_path).fit.model
    back = reopened(Project(fit=replace(fit, details=fit.details | details)), tmp_path).fit
    assert back.model is None and not back.details and "no longer" in back.notes[-1]
    assert_array_equal(back.matrix(), fit.matrix())


@pytest.mark.parametrize("part", ["points", "edges"])
def test_draws_outlive_a_grid_that_lies_at_infinity(project, tmp_path, part):
    fit = fit_model(project.fit.model, Settings("grid", draws=9, seed=1, grid_points=5))
    far = {
        name: replace(masses, **{part: getattr(masses, part) + np.inf})
        for name, masses in fit.marginals.items()
    }
    back = reopened(Project(fit=replace(fit, marginals=far)), tmp_path).fit
    assert not back.marginals and "no longer" in back.notes[-1]
    assert_array_equal(back.matrix(), fit.matrix())


@pytest.mark.parametrize("engine", ["exact", "quap"])
def test_draws_outlive_the_marginals_of_another_engine(project, tmp_path, engine):
    fit, grid = (fit_model(project.fit.model, Settings(e, draws=9)) for e in (engine, "grid"))
    back = reopened(Project(fit=replace(fit, marginals=grid.marginals)), tmp_path).fit
    assert not back.marginals and "no longer" in back.notes[-1]


def test_a_count_of_divergences_that_is_none_is_left_out(project, tmp_path):
    chain = replace(project.fit.chains[0], stats={"diverging": np.full(5, np.inf)})
    back = reopened(Project(fit=replace(project.fit, chains=(chain,))), tmp_path).fit
    assert not back.chains[0].stats and back.divergences == 0


@pytest.mark.parametrize(("location", "scale"), [(2.0**63, 0.5), (1e308, 1e-9)])
def test_a_spread_finer_than_floats_can_be_drawn(location, scale):
    marginal = Normal(location, scale)
    assert float(marginal.label.split("(")[1].split(",")[0]) == location
    edges, _ = histogram_of(np.full(9, location), marginal.interval(0.9), 9, (-np.inf, np.inf))
    assert edges[0] <= location <= edges[-1] and len(edges) > 1


@pytest.mark.parametrize("engine", ["exact", "quap"])
def test_a_marginal_at_the_edge_of_floats_gives_a_plot_or_a_message(project, tmp_path, engine):
    fit, edges = fit_model(project.fit.model, Settings(engine, draws=20)), (1e-320, 0.5, 1e308)
    for kind, pair in product((Normal, Beta, Gamma), product(edges, edges)):
        odd = replace(fit, marginals=dict.fromkeys(fit.marginals, kind(*pair)))
        back = reopened(Project(fit=odd), tmp_path).fit
        for plot in kinds_for(back):
            figure = plot.build(PlotRequest(back))
            assert figure.message or any(figure.panels)


def test_a_cut_file_or_a_changed_byte_never_opens_as_something_else(project, tmp_path):
    path, refused = tmp_path / "work.chainwatch", 0
    save_project(path, project)
    whole = path.read_bytes()
    for position in range(2, len(whole), 53):
        path.write_bytes(whole[:position])
        with pytest.raises(InputError, match="cut short"):
            open_project(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        try:
            assert_equal(plain(open_project(path)), plain(project))
        except InputError:
            refused += 1
    assert refused > 50


def test_an_oversized_project_is_neither_opened_nor_saved(project, tmp_path, monkeypatch):
    path = tmp_path / "work.chainwatch"
    save_project(path, project)
    monkeypatch.setattr(limits, "PROJECT_BYTES", 100)
    for attempt in (lambda: open_project(path), lambda: save_project(path, Project())):
        with pytest.raises(Refusal, match="limit"):
            attempt()


SAVE_UNTIL_KILLED = """
import sys
from core.data import Table
from core.files.project import Project, archive, save_project

def wait(values):
    print("part-way", flush=True)
    sys.stdin.read()

archive._stretches = wait
save_project(sys.argv[1], Project("new " * 99_999, Table.of({"x": [1]})))
"""


def test_a_kill_in_the_middle_of_a_save_leaves_the_old_file_whole(project, tmp_path):
    path = tmp_path / "work.chainwatch"
    save_project(path, project)
    command = [sys.executable, "-c", SAVE_UNTIL_KILLED, path]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as saver:
        assert saver.stdout.readline().strip() == b"part-way"
        saver.kill()
    assert max(file.stat().st_size for file in tmp_path.iterdir()) > 300_000
    assert_equal(plain(open_project(path)), plain(project))


def test_a_file_of_format_1_opens_whole_and_its_chains_go_on():
    """Never write this fixture again: it stands for the files that users already have."""
    project = open_project(ROOT / "tests" / "fixtures" / "format-1.chainwatch")
    assert project.text.startswith("# Seedlings") and project.settings.warmup == 100
    assert (project.prob, project.dropped_draws, project.left_out) == (0.9, 5, {1})
    assert project.table["plot"].labels == ("north", "south", "Öst")
    assert_array_equal(project.table.use("height").values, [4.5, 6, np.nan, 9.25, 7])
    assert project.table["remark"].doubt.row == 2
    assert project.fit.model.table is project.table
    assert project.fit.pooled("mu").mean() == pytest.approx(6.826159472285421, rel=1e-12)
    assert project.kept["exact"].marginals["p"].label == "Beta(7, 4)"
    assert project.kept["grid"].marginals["p"].mean == pytest.approx(7 / 11, abs=0.01)
    assert project.kept["quap"].marginals["p"].sd == pytest.approx(0.15713, abs=1e-5)
    assert project.kept["imported"].model is None
    for fit in (project.fit, *project.kept.values()):
        assert fit.model or fit.engine == "CmdStan"
        for kind in () if fit.is_markov else kinds_for(fit):  # these draw on `details`
            figure = kind.build(PlotRequest(fit))
            assert figure.panels or figure.message
    for fit in (project.fit, project.kept["metropolis"]):
        longer = extended(fit, 20)
        assert [len(chain.draws) for chain in longer.chains] == [50, 50]
        assert_array_equal(longer.chains[1].draws[:30], fit.chains[1].draws)
