"""The PyMC script runs to its summary just as it is written."""

import os
import subprocess
from pathlib import Path

import pytest

from core.files.programs import write_program
from core.language import build_model

PYTHON = Path(os.environ.get("CHAINWATCH_PEERS", "absent"), "venv/bin/python")


@pytest.mark.slow
@pytest.mark.skipif(not PYTHON.exists(), reason="set CHAINWATCH_PEERS to a folder with PyMC")
def test_the_script_prints_a_summary(tmp_path):
    model = build_model("Y = [2, 8]; Y ~ Poisson(lambda); lambda ~ Gamma(3, 1)")
    script = write_program(model, "pymc", tmp_path)[0]
    flags = {"PYTENSOR_FLAGS": f"base_compiledir={PYTHON.parents[2] / 'cache/pytensor'}"}
    done = subprocess.run([PYTHON, script], env=os.environ | flags, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    [row] = [line.split() for line in done.stdout.splitlines() if line.startswith("lambda")]
    assert float(row[1]) == pytest.approx(13 / 3, abs=0.3)
