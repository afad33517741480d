import csv
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import main
from core.files.project import open_project, save_project

GLOBE = "# Tosses of a globe, in Genève\nW = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)\n"
MAIN = [sys.executable, main.__file__]


@pytest.fixture
def as_json(chainwatch):
    def run(*words):
        status, out, err = chainwatch(*words, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def test_the_summary_is_a_table_and_a_verdict(chainwatch):
    status, out, err = chainwatch("fit", "globe")
    assert (status, err) == (0, "")
    assert "Beta(7, 4)" in out and "0.636" in out and "Verdict: good" in out


def test_the_interval_has_the_width_asked_for(as_json):
    result = as_json("fit", "globe", "--prob", "0.5", "--query", "p < 0.5")
    assert result["params"]["p"]["interval"] == pytest.approx(stats.beta(7, 4).interval(0.5))
    assert result["queries"]["p < 0.5"]["mean"] == pytest.approx(stats.beta(7, 4).cdf(0.5), 1e-3)
    assert result["log_marginal_likelihood"] == pytest.approx(np.log(0.1))


def test_a_grid_of_the_users_own(as_json):
    grid = as_json("fit", "globe", "--engine", "grid", "--grid", "p=0:1:5")["grid"]["p"]
    likelihood = stats.binom.pmf(6, 9, grid["points"])
    assert grid["points"] == [0, 0.25, 0.5, 0.75, 1]
    assert grid["posterior"] == pytest.approx(likelihood / likelihood.sum())


def test_a_table_with_predictions_and_loo(as_json):
    result = as_json(
        *("fit", "line.model", "--data", "line.csv", "--engine", "nuts", "--seed", "1"),
        *("--predict", "x=10", "--loo"),
    )
    slope = result["params"]["b"]
    assert result["rows"] == {"used": 3, "missing": 1}
    assert abs(slope["mean"] - 28 / 14.01) < 4.5 * slope["mcse_mean"]
    assert result["predictions"][0]["expected"]["mean"] == pytest.approx(10 * slope["mean"], 1e-2)
    assert {"elpd", "se", "p_loo", "max_k", "elpd_waic"} <= set(result["loo"])
    assert min(result["seconds"].values()) > 0


def test_saved_draws_and_projects_give_the_same_figures_again(as_json):
    run = ("--engine", "metropolis", "--chains", "3", "--draws", "400", "--seed", "5")
    files = ("--draws-out", "d.csv", "--save", "g.chainwatch", "--summary-out", "s.csv")
    first = as_json("fit", "globe", *run, *files)["params"]["p"]
    with open("d.csv", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[0][:4] == [".chain", ".iteration", ".draw", "p"] and len(rows) == 1 + 3 * 400
    with open("s.csv", newline="", encoding="utf-8-sig") as file:
        assert float(next(csv.DictReader(file))["mean"]) == first["mean"]
    for again in (["diagnose", "d.csv"], ["diagnose", "g.chainwatch"], ["fit", "g.chainwatch"]):
        figures = as_json(*again)["params"]["p"]
        assert (figures["mean"], figures["rhat"]) == (first["mean"], first["rhat"])
    part = as_json("diagnose", "d.csv", "--drop", "100", "--leave-out", "2")["params"]["p"]
    kept = [float(row[3]) for row in rows[1:] if row[0] != "2" and int(row[1]) > 100]
    assert part["mean"] == pytest.approx(np.mean(kept))


def test_a_projects_new_fit_is_compared_though_its_last_was_unticked(as_json):
    as_json("fit", "globe", "--save", "g.chainwatch")
    project = open_project("g.chainwatch")
    questions = {"unticked": ["This fit", "old"]}
    save_project("g.chainwatch", replace(project, kept={"old": project.fit}, questions=questions))
    as_json("fit", "g.chainwatch", "--save", "again.chainwatch")
    assert open_project("again.chainwatch").questions == {"unticked": ["old"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_model_file_as_people_save_it(as_json, encoding, line_end):
    Path("my globe.model").write_bytes(GLOBE.replace("\n", line_end).encode(encoding))
    assert as_json("fit", "my globe.model")["params"]["p"]["mean"] == pytest.approx(7 / 11)


def test_a_model_is_exported_with_its_data(chainwatch):
    status, out, _ = chainwatch(
        "export", "line.model", "--data", "line.csv", "--to", "stan", "--out", "stan"
    )
    written = [Path(line) for line in out.splitlines()]
    assert status == 0 and {".stan", ".json"} <= {path.suffix for path in written}
    assert all(path.stat().st_size for path in written)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("fit glob", "Did you mean globe?"),
        ("fti globe --json", "Did you mean fit?"),
        ("fit", "MODEL"),
        ("fit .", "."),
        ("fit line.csv", "--data"),
        ("fit line.model", "line.model, line 1"),
        ("fit line.model --data absent.csv", "absent.csv"),
        ("fit line.model --data line.csv --draws-out line.csv", "is read by this command"),
        ("fit globe --engine gibbs", "nuts"),
        ("fit globe --draws 0", "--draws"),
        ("fit globe --draws 1e3", "whole number"),
        ("fit globe --engine nuts --draws 99999999999", "thin"),
        ("fit globe --prob 89", "between 0 and 1"),
        ("fit globe --step nan", "not a number"),
        ("fit globe --engine nuts --step 0.1", "--engine metropolis"),
        ("fit globe --grid p=0:1", "LOW:HIGH:POINTS"),
        ("fit globe --grid q=0:1:5", "q"),
        ("fit globe --engine nuts --init q=1", "q"),
        ("fit globe --query q<1", "--query"),
        ("fit globe --params q", "no quantity called q"),
        ("fit globe --plot violin=a.png", "trace"),
        ("fit globe --plot trace=a.jpg", ".png"),
        ("fit globe --plot trace=absent/a.png", "no folder"),
        ("fit globe --plot trace=a.csv", "chains"),
        ("fit globe --plot-option lags=many", "whole number"),
        ("diagnose absent.csv", "absent.csv"),
        ("export globe --to jags --out a", "stan"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(chainwatch, words, named):
    status, out, err = chainwatch(*words.split())
    assert (status, out) == (2, "")
    assert named in err and err.count("\n") == 1
    assert Path("line.csv").read_text().startswith("x,y")


def without_a_screen(*words, **options):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.run(words, env=environment, capture_output=True, text=True, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_with_no_screen_the_window_points_to_the_terminal():
    ended = without_a_screen(*MAIN)
    assert ended.returncode == 2 and "./run fit globe" in ended.stderr


def test_an_exact_fit_loads_neither_qt_nor_numba():
    code = "import sys, main; main.main(['fit', 'globe']); print(*sys.modules)"
    loaded = without_a_screen(sys.executable, "-c", code, cwd=Path(main.__file__).parent).stdout
    assert "core.running" in loaded
    assert not {"PySide6", "numba", "scipy.stats", "pandas"} & set(loaded.split())


def test_figures_and_a_report_need_no_screen(tmp_path):
    plots = ["trace=a.png", "trank=a.svg", "overlay=a.pdf"]
    ended = without_a_screen(
        *(*MAIN, "fit", "globe", "--engine", "nuts", "--report", "a.html", "--title", "Our globe"),
        *(f"--plot={plot}" for plot in plots),
        cwd=tmp_path,
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.width >= 1_600
    assert "Our globe" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert "<svg" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_long_run_shows_its_progress_and_ends_at_ctrl_c(tmp_path):
    ours, theirs = os.openpty()
    endless = ("--engine", "metropolis", "--thin", "100000", "--draws", "100000", "--threads", "1")
    command = [*MAIN, "fit", "globe", *endless, "--draws-out", "d.csv"]
    with subprocess.Popen(command, stderr=theirs, cwd=tmp_path) as process:
        os.close(theirs)
        try:
            assert b"%" in os.read(ours, 1_000)
        finally:
            process.send_signal(signal.SIGINT)
    os.close(ours)
    assert process.returncode == -signal.SIGINT and not list(tmp_path.iterdir())
