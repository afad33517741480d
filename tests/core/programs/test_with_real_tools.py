"""Exported programs, run by CmdStan and PyMC themselves."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from core.files.programs import write_program
from core.files.programs.names import legal
from core.language import build_model
from core.running import fit_model
from core.settings import Settings
from tests.core.programs.tours import TOURS, tour_table

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("target", ["stan", "pymc"])]


@pytest.fixture
def run(target, tmp_path):
    peers = Path(os.environ.get("CHAINWATCH_PEERS", "absent"))
    if not (peers / "venv").is_dir():
        pytest.skip("set CHAINWATCH_PEERS to a folder with CmdStan and PyMC")

    def run(model):
        write_program(model, target, tmp_path)
        script = Path(__file__).with_name("run_peer.py")
        done = subprocess.run(
            [peers / "venv/bin/python", script, target, tmp_path],
            env=os.environ
            | {
                "CMDSTAN": str(peers / "env/bin/cmdstan"),
                "PYTENSOR_FLAGS": f"base_compiledir={peers / 'cache/pytensor'}",
            },
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return by_our_names(model, json.loads(done.stdout.splitlines()[-1]))

    return run


def by_our_names(model, summary):
    found, seen = {}, {}
    for quantity in model.quantities:
        name = legal(quantity.variable)
        rows = summary.get(name) or summary[f"{name}_"]
        at = seen[name] = seen.get(name, -1) + 1
        if quantity.dims[:1] == (f"{quantity.variable}_row",):
            row, column = (int(label) - 1 for label in quantity.labels)
            at = row * round(len(rows) ** 0.5) + column
        found[quantity.name] = rows[at]
    return found


def assert_agrees(found, name, mean, sd, error):
    their_mean, their_sd, their_error = found[name]
    assert abs(their_mean - mean) <= 4.5 * np.hypot(error, their_error), name
    assert their_sd == pytest.approx(sd, rel=0.3), name


def test_a_case_agrees_with_its_reference(run, case, case_name):
    found = run(case(case_name).model())
    for name, known in case(case_name).reference["params"].items():
        assert_agrees(found, name, known["mean"], known["sd"], known.get("mcse_mean", 0))


@pytest.mark.parametrize("tour", TOURS)
def test_the_rest_of_the_notation_agrees_with_chainwatch(run, tour):
    model = build_model(TOURS[tour], tour_table())
    found = run(model)
    fit = fit_model(model, Settings(engine="nuts", seed=1, draws=4000))
    for name in fit.names:
        batches = fit.pooled(name).reshape(40, -1).mean(axis=1)
        error = batches.std(ddof=1) / np.sqrt(len(batches))
        assert_agrees(found, name, batches.mean(), fit.pooled(name).std(), error)
