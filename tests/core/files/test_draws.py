"""The fixtures were written by CmdStan 2.39, PyMC 6.5 and nutpie 0.16."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import h5netcdf
import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from core import limits
from core.data import Table
from core.errors import InputError, Refusal
from core.files.draws import holds_draws, is_being_written, read_draws, write_draws
from core.files.draws.follow import FollowedRun
from core.fit import Chain, Fit, Quantity
from core.language import build_model
from core.settings import Settings

FIXTURES = Path(__file__).parents[2] / "fixtures" / "draws"
STAN = [FIXTURES / "schools_1.csv", FIXTURES / "schools_2.csv"]


def written(tmp_path, *texts):
    paths = [tmp_path / f"chain{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    return paths


def test_cmdstan_files_give_their_draws_warmup_and_statistics():
    fit = read_draws(STAN)
    assert fit.names[:3] == ("mu", "tau", "theta[1]")
    assert fit.names[-3:] == ("odd", "z.real", "z.imag")
    assert set(fit.pooled("m[2,1]")) == {21}
    assert (fit.settings.thin, fit.settings.seed, fit.settings.chains) == (2, 1, 2)
    for path, chain in zip(STAN, fit.chains, strict=True):
        lines = [line for line in path.read_text().splitlines() if line[0] != "#"]
        values = np.loadtxt(lines[1:], delimiter=",")
        assert_array_equal(chain.warmup, values[:31, 7:])  # 61 iterations, thinned by 2
        assert_array_equal(chain.draws, values[31:, 7:])
        assert_array_equal(chain.stats["energy"], values[31:, 6])
        assert_array_equal(chain.warmup_stats["diverging"], values[:31, 5])
    assert not fit.notes and not fit.problems and not is_being_written(STAN)


def test_fixed_param_writes_no_warmup_though_asked_to():
    assert read_draws([FIXTURES / "fixed.csv"]).total_draws == 5


def test_old_spellings_and_windows_line_ends(tmp_path):
    text = STAN[0].read_text().replace("= true", "= 1").replace("\n", "\r\n")
    old = text.replace(",inf,", ",1.#INF,").replace(",nan,", ",-1.#IND,")
    assert_array_equal(read_draws(written(tmp_path, old)).matrix(), read_draws(STAN[:1]).matrix())


def test_a_cmdstan_file_saved_by_a_spreadsheet(tmp_path):
    lines = [*STAN[0].read_text().splitlines(), ""]
    text = "".join('"{}",,\n'.format(line.replace(",", '","')) for line in lines)
    assert_array_equal(read_draws(written(tmp_path, text)).matrix(), read_draws(STAN[:1]).matrix())


def test_cmdstan_names_with_tuples_and_complex_parts(tmp_path):
    text = "# method = sample\nlp__,t:1,t:2.1,at.2:1,z.1.real,m.2.1\n0,1,2,3,4,5\n"
    names = ("t:1", "t:2[1]", "at:1[2]", "z.real[1]", "m[2,1]")
    assert read_draws(written(tmp_path, text)).names == names


@pytest.mark.parametrize(
    "settings",
    [
        "# iter=5\n# warmup=2\n# save_warmup=1\n# max_treedepth=12",  # as RStan writes them
        "# num_samples = 3,,\n# num_warmup = 2,,\n# save_warmup = true,,\n# max_depth = 12,,",
    ],
    ids=["rstan", "spreadsheet"],
)
def test_saved_warmup_is_never_taken_for_draws(tmp_path, settings):
    rows = "".join(f"0,1,{row}\n" for row in range(5))
    fit = read_draws(
        written(tmp_path, f"# stan_version_major=2\n{settings}\nlp__,stepsize__,a\n{rows}")
    )
    assert list(fit.pooled("a")) == [2, 3, 4] and fit.settings.max_depth == 12 and not fit.notes


def test_a_cut_last_line_is_held_back(tmp_path):
    text = STAN[0].read_text()
    paths = written(tmp_path, text[: text.index("\n# \n") - 3])
    fit = read_draws(paths)
    assert fit.total_draws == 19 and "unfinished" in fit.notes[0]
    assert is_being_written(paths)
    os.utime(paths[0], (0, 0))
    assert not is_being_written(paths)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([(FIXTURES / "optimize.csv").read_text()], "method=sample"),
        (["# method = sample\nlp__,a\n1,2\n3\n"], "line 4: This line has 1 values"),
        (["# method = sample\nlp__,a\n1,x\n"], 'line 3: "x" is not a number'),
        (["# method = sample\nlp__,a\n"], "no draws"),
        (["# method = sample\nlp__,a\n1,2\n#NAME?,3\n"], "line 4: .*is not a number"),
        (["# method = sample\nlp__,a,p_a,g_a\n1,2,3,4\n"], "diagnostic file"),
        (["a,b\n1,2\n", "a,c\n1,2\n"], "not chains of one model"),
        ([".chain,.iteration,a\n1,1,2\n1,1,3\n"], "line 3: This row repeats"),
        ([".chain,a\n1,2\n,3\n"], "line 3: This draw has no"),
        (["a\n1\noops\n3\n"], "oops"),
        ([".draw,.log_weight,a\n1,0,2\n"], "weighted"),
    ],
)
def test_mistakes_are_named(tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        read_draws(written(tmp_path, *texts))


def test_one_file_given_twice_is_a_problem():
    assert "copies" in read_draws([STAN[0], STAN[0]]).problems[0]


def test_tidy_rows_are_put_in_order(tmp_path):
    text = (
        "a[x];.iteration;.chain;lp__\n0,4;2;2;-4\n0,2;2;1;-2\n0,1;1;1;-1\n0,3;1;2;-3\n0,5;3;2;-5\n"
    )
    fit = read_draws(written(tmp_path, text))
    assert fit.quantities == (Quantity("a", ("x",)),)
    assert [list(draws) for draws in fit.by_chain("a[x]")] == [[0.1, 0.2], [0.3, 0.4, 0.5]]
    assert_array_equal(fit.chains[1].stats["lp"], [-3, -4, -5])


def test_plain_tables_are_one_chain_each_matched_by_name(tmp_path):
    fit = read_draws(written(tmp_path, "state\ta\tb.1\n0\t1\t2\n10\t3\t4\n", "b.1,a\n6,5\n"))
    assert fit.names == ("a", "b.1")
    assert_array_equal(fit.matrix(), [[1, 2], [3, 4], [5, 6]])


def test_draws_are_told_from_data(tmp_path):
    data, tidy = written(tmp_path, "chain,sales,draw_rate\nA,1,2\n", '"a",".chain"\n1,1\n')
    assert [holds_draws(path) for path in (data, tidy, STAN[0], FIXTURES / "pymc.nc")] == [
        False,
        *[True] * 3,
    ]


def test_netcdf_from_pymc():
    fit = read_draws([FIXTURES / "pymc.nc"])
    # As xarray gave them.
    assert fit.pooled("theta[Zürich]").mean() == pytest.approx(5.127419867877897, rel=1e-14)
    assert fit.by_chain("m[1,0]")[1][3] == -0.015578854986115442
    assert fit.divergences == 1
    assert fit.quantities[fit.columns["theta[A]"]].dims == ("school",)
    assert [(len(chain.warmup), len(chain.draws)) for chain in fit.chains] == [(30, 25)] * 2


def test_netcdf_from_nutpie():
    stats = read_draws([FIXTURES / "nutpie.nc"]).chains[0].stats
    assert_array_equal(stats["tree_depth"][:3], [2, 1, 1])
    assert {"lp", "energy", "diverging", "acceptance_rate"} <= stats.keys()


def one_variable(path, labels, values, label_attributes=(), **attributes):
    """In the file's root, as xarray saves one group alone."""
    with h5netcdf.File(path, "w") as file:
        file.dimensions = {"chain": 1, "draw": 1, "d": 2, "letters": 2}
        dims = ("d", "letters")[: labels.ndim]
        file.create_variable("d", dims, data=labels).attrs.update(dict(label_attributes))
        file.create_variable("a", ("d", "draw", "chain"), data=values).attrs.update(attributes)
    return read_draws([path])


@pytest.mark.parametrize(
    ("labels", "attributes", "names"),
    [
        (np.array([[b"a", b"b"], [b"c", b""]]), {}, ("a[ab]", "a[c]")),
        (np.array([0.1, 2], "f4"), {}, ("a[0.1]", "a[2.0]")),
        (np.array([1, 0], "i1"), {"dtype": "bool"}, ("a[True]", "a[False]")),
        (
            np.array([0, 36]),
            {"units": "hours since 2020-02-28 00:00:00"},
            ("a[2020-02-28]", "a[2020-02-29T12:00]"),
        ),
    ],
    ids=["letters", "single precision", "truths", "dates"],
)
def test_netcdf_labels_are_decoded(tmp_path, labels, attributes, names):
    assert one_variable(tmp_path / "d.nc", labels, np.ones((2, 1, 1)), attributes).names == names


def test_netcdf_values_are_unpacked(tmp_path):
    values = np.array([-9999, 15], "i2").reshape(2, 1, 1)
    packing = {"missing_value": -9999, "scale_factor": 0.5, "add_offset": 1.0}
    fit = one_variable(tmp_path / "d.nc", np.arange(2), values, **packing)
    assert_array_equal(fit.matrix(), [[np.nan, 8.5]])
    assert not fit.quantities[0].discrete


def test_netcdf_keeps_a_prior_in_its_own_group_and_counts_as_integers(tmp_path):
    chain = Chain(np.array([[1.0], [4.0]]), {"n_steps": np.array([3.0, 7.0])})
    fit = Fit("nuts", (Quantity("k", discrete=True),), (chain,), None, Settings(prior_only=True))
    write_draws(tmp_path / "d.nc", fit)
    with h5py.File(tmp_path / "d.nc") as file:
        assert set(file) == {"prior", "sample_stats_prior"} and "created_at" in file["prior"].attrs
        assert file["prior/k"].dtype == file["sample_stats_prior/n_steps"].dtype == np.int64
    back = read_draws([tmp_path / "d.nc"])
    assert list(back.pooled("k")) == [1, 4] and "from the prior" in back.notes[0]


def test_netcdf_that_is_cut_too_large_or_points_elsewhere_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "draws.nc"
    path.write_bytes((FIXTURES / "pymc.nc").read_bytes()[:30_000])
    with pytest.raises(InputError, match="cut short"):
        read_draws([path])
    with h5py.File(path, "w") as file:
        file["posterior"] = h5py.ExternalLink(str(FIXTURES / "pymc.nc"), "posterior")
    with pytest.raises(InputError, match="damaged"):
        read_draws([path])
    monkeypatch.setattr(limits, "PROJECT_BYTES", 1_000)
    with pytest.raises(Refusal, match="limit"):
        read_draws([FIXTURES / "pymc.nc"])


@pytest.fixture
def awkward_fit():
    quantities = (
        Quantity("chain", low=-9e9, high=9e9),
        Quantity("=1+1", is_parameter=False),
        Quantity("a/b"),
        *(Quantity("a", (label,), ("county",)) for label in ("St. Louis, MO", 'é "x"', "007")),
        *(Quantity("Rho", pair) for pair in (("1", "2"), ("1", "3"), ("2", "3"))),
        *(Quantity("g", (a, b), ("g", "g")) for a in "12" for b in "12"),
    )
    rng = np.random.default_rng(1)

    def chain(length):
        draws = rng.normal(size=(length, len(quantities)))
        draws[:4, 1] = [np.nan, np.inf, -np.inf, 5e-324]
        stats = {"lp": rng.normal(size=length), "diverging": rng.integers(0, 2, length) * 1.0}
        return Chain(draws, stats, rng.normal(size=(3, len(quantities))), {"lp": np.arange(3.0)})

    return Fit("nuts", quantities, (chain(9), chain(6)))


@pytest.mark.parametrize("ending", [".csv", ".nc"])
def test_draws_come_back_unchanged(tmp_path, awkward_fit, ending):
    path = tmp_path / f"draws{ending}"
    write_draws(path, awkward_fit)
    back = read_draws([path])
    assert holds_draws(path) and back.names == awkward_fit.names
    for ours, theirs in zip(awkward_fit.chains, back.chains, strict=True):
        assert_array_equal(ours.draws, theirs.draws)
        if ending == ".nc":
            np.testing.assert_equal(vars(ours), vars(theirs))
    if ending == ".nc":
        assert back.engine == "nuts" and back.quantities[:6] == awkward_fit.quantities[:6]
    else:
        header, first, *_, last = path.read_text(encoding="utf-8").splitlines()
        assert header.startswith(".chain,.iteration,.draw,chain,'=1+1,")
        assert ",NaN," in first and last.startswith("2,6,15,")


def test_netcdf_holds_the_log_likelihood_of_each_row(tmp_path):
    text = "y ~ Normal(m, 1) if g == 1\ny ~ Normal(m, 2) if g == 2\nm ~ Normal(0, 1)"
    model = build_model(text, Table.of({"y": [1, None, 2, 3], "g": [2, 1, 1, 2]}))
    draws = np.array([[0.5], [1.5]])
    fit = Fit("nuts", model.quantities, (Chain(draws),), model)
    write_draws(tmp_path / "d.nc", fit, log_likelihood=True)
    with h5py.File(tmp_path / "d.nc") as file:
        assert_array_equal(file["log_likelihood/y_row"], [1, 3, 4])
        assert_array_equal(file["observed_data/y"], [1, 2, 3])
        assert_allclose(file["log_likelihood/y"][0], stats.norm.logpdf([1, 2, 3], draws, [2, 1, 2]))
    with pytest.raises(Refusal, match="no model"):
        write_draws(tmp_path / "d.nc", replace(fit, model=None), log_likelihood=True)


def test_a_followed_run_grows_with_its_files_wherever_they_are_cut(tmp_path):
    paths, sources = written(tmp_path, "", ""), [path.read_bytes() for path in STAN]
    run, whole, totals = FollowedRun(paths), read_draws(STAN), []
    for step in range(100):
        for path, source, size in zip(paths, sources, (211, 97), strict=True):
            with path.open("ab") as file:
                file.write(source[step * size : (step + 1) * size])
        run.advance(seconds=0)
        fit = run.fit()
        totals.append(fit.total_draws)
        assert fit.running == (fit.total_draws < 40)
        for chain, right in zip(fit.chains, whole.chains, strict=True):
            assert_array_equal(chain.draws.ravel(), right.draws[: len(chain.draws)].ravel())
    assert totals == sorted(totals) and len(set(totals)) > 20
    assert run.finished and run.progress == (51, 51)


def test_following_reads_only_new_bytes_and_keeps_the_pace(tmp_path):
    text = STAN[0].read_text()
    (path,) = written(tmp_path, text[:7_000])
    run = FollowedRun([path])
    run.advance(3, seconds=0)
    assert len(run.fit().chains[0].warmup) == 3
    path.write_bytes((text[:3_000] + "?" * 100 + text[3_100:]).encode())
    run.advance(seconds=0)
    assert_array_equal(run.fit().chains[0].warmup, read_draws(STAN[:1]).chains[0].warmup)
    assert run.finished


@pytest.mark.parametrize("length", [2_500, None])
def test_a_restarted_run_is_read_anew(tmp_path, length):
    (path,) = written(tmp_path, STAN[0].read_text()[:7_000])
    run = FollowedRun([path])
    run.advance(seconds=0)
    before = run.fit()
    kept = before.chains[0].warmup.copy()
    path.unlink()
    run.advance(seconds=0)
    path.write_bytes(STAN[1].read_bytes()[:length])
    run.advance(seconds=0)
    warmup = run.fit().chains[0].warmup
    assert run.fit().key != before.key and len(warmup)
    assert_array_equal(warmup, read_draws(STAN[1:]).chains[0].warmup[: len(warmup)])
    assert_array_equal(before.chains[0].warmup, kept)


def test_netcdf_with_a_zeroed_stretch_gets_a_message_and_does_not_hang(tmp_path):
    raw = bytearray((FIXTURES / "nutpie.nc").read_bytes())
    heap = raw.index(b"GCOL")
    raw[heap + 16 : heap + 80] = bytes(64)
    (tmp_path / "draws.nc").write_bytes(raw)
    with pytest.raises(InputError, match="damaged"):
        read_draws([tmp_path / "draws.nc"])


OPEN_IN_ARVIZ = """
import json, sys, arviz
tree = arviz.from_netcdf(sys.argv[1], engine="h5netcdf")
print(json.dumps({
    "draws": tree.posterior["a"].sel(county="007", chain=0).values.tolist(),
    "diverging": str(tree.sample_stats["diverging"].dtype),
    "warmup": tree.warmup_posterior.sizes["draw"],
}))
"""


@pytest.mark.slow
def test_arviz_itself_opens_our_netcdf(tmp_path, awkward_fit):
    """The peers' ArviZ comes without a NetCDF library, so it gets one in a folder of its own."""
    python = Path(os.environ.get("CHAINWATCH_PEERS", "absent")) / "venv" / "bin" / "python"
    if not python.exists():
        pytest.skip("set CHAINWATCH_PEERS to a folder with ArviZ")
    install = [python, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "lib"]
    subprocess.run([*install, "h5netcdf", "h5py"], check=True)
    write_draws(tmp_path / "draws.nc", awkward_fit)
    found = subprocess.check_output(
        [python, "-c", OPEN_IN_ARVIZ, tmp_path / "draws.nc"],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "lib")},
    )
    draws = awkward_fit.by_chain("a[007]")[0].tolist()
    assert json.loads(found) == {"draws": draws, "diverging": "bool", "warmup": 3}


OPEN_IN_R = """
draws <- posterior::as_draws_df(read.csv(commandArgs(TRUE), check.names = FALSE))
cat(posterior::nchains(draws), sprintf("%.17g", c(draws[["a[007]"]], draws[["'=1+1"]][1:3])))
"""


@pytest.mark.slow
def test_r_itself_opens_our_tidy_csv(tmp_path, awkward_fit):
    if not shutil.which("Rscript") or subprocess.call(["Rscript", "-e", "library(posterior)"]):
        pytest.skip("needs R with its package posterior")
    write_draws(tmp_path / "draws.csv", awkward_fit)
    found = subprocess.check_output(["Rscript", "-e", OPEN_IN_R, tmp_path / "draws.csv"])
    right = [2, *awkward_fit.pooled("a[007]"), np.nan, np.inf, -np.inf]
    assert_allclose([float(word) for word in found.split()], right, rtol=1e-15)
