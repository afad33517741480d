"""The race against CmdStan and nutpie: the shared cases, and our own kinds of model."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from tests.benchmarks import race_cases
from tests.benchmarks.harness import (
    ROOT,
    SHARED,
    Measurement,
    case_folder,
    peers_folder,
    run_python,
)

RACE = SHARED / "race" / "race.py"
# Our own cases have no published answer, so a run of nutpie on another seed stands as one. It
# compiles in a cache of its own, or the race would not time nutpie's first build of the model.
REFERENCE = """
import json, os, runpy, sys
from pathlib import Path
race = runpy.run_path(sys.argv[1])
os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={sys.argv[2]}"
for folder in Path(sys.argv[3]).iterdir():
    case = race["Case"](folder)
    built = race["compile_nutpie"](runpy.run_path(str(folder / "model_pymc.py"))["build"](case.df))
    draws = race["nuts_rs"](case, (built, 0), "diag")(2027).draws
    for wanted in case.reference["score"]:
        name = next(name for name in draws if wanted in (name, name.split("[")[0]))
        x, error = draws[name], float(race["array_stats"].mcse(draws[name], method="mean"))
        case.reference["params"][name] = {"mean": x.mean(), "sd": x.std(), "mcse_mean": error}
    (folder / "reference.json").write_text(json.dumps(case.reference))
"""


def race(cases, seeds):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "race.json"
        command = [
            peers_folder() / "venv" / "bin" / "python",
            RACE,
            cases,
            "--peers",
            peers_folder(),
        ]
        command += ["--product", f'"{sys.executable}" "{ROOT / "main.py"}"']
        subprocess.run(
            [*command, "--seeds", str(seeds), "--json", out], stdout=sys.stderr, check=False
        )
        return json.loads(out.read_text())


def own_race(makers, seeds):
    case_folder("radon")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        race_cases.write_cases(makers, Path(folder))
        run_python(REFERENCE, RACE, cache, folder, peers=True)
        return race(folder, seeds)


def standing(title, result, means=True):
    lines = result["summary"]
    for name, line in lines.items():
        note = f"{line['product']:,.0f} ESS/s; {line['best_peer']} {line['best']:,.0f}"
        yield Measurement(
            f"{name}, over the best peer", line["product/best"], "x", at_least=3, note=note
        )
    wrong = [name for name, case in result["cases"].items() if not case["product"]["agrees"]]
    yield Measurement(f"{title} that disagree", len(wrong), "cases", under=1, note=", ".join(wrong))
    if means:
        speed = geometric_mean(line["product/best"] for line in lines.values())
        edit = geometric_mean(
            line["peer_edit_to_result"] / line["product_edit_to_result"] for line in lines.values()
        )
        yield Measurement(f"{title}: ESS a second, geometric mean", speed, "x", at_least=10)
        yield Measurement(f"{title}: edit to result, geometric mean", edit, "x", at_least=100)


def bench_shared_race():
    yield from standing("Shared cases", race(case_folder("radon").parent, seeds=3))


def bench_own_race():
    yield from standing("Other kinds", own_race(race_cases.KINDS, seeds=3))


def bench_large_race():
    yield from standing("Large cases", own_race(race_cases.LARGE, seeds=1), means=False)
