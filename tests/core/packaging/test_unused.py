"""The application leaves some modules of its libraries out, and must not miss them."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from resources.packaging.unused import is_unused

ROOT = Path(__file__).resolve().parents[3]
WITHOUT_THEM = """
import json
from resources.packaging.unused import stand_in_for_unused
stand_in_for_unused()

import numpy as np
from core.analysis.criteria import stacking_weights
from core.builder.intervals import solve_interval
from core.diagnostics.rstar import rstar
from core.distributions import FAMILIES
from core.fit import Chain, Fit, Quantity
from scipy.stats import norm

try:
    norm.cdf(0)
    refusal = ""
except NotImplementedError as error:
    refusal = str(error)
draws = np.random.default_rng(1).normal([[[0]], [[9]]], size=(2, 100, 1))
print(json.dumps({
    "rstar": rstar(Fit("imported", (Quantity("a"),), tuple(map(Chain, draws)))).value,
    "refusal": refusal,
    "weights": list(stacking_weights(np.array([[0.0, 0, 0, -50], [-50, -50, -50, 0]]))),
    "rate": solve_interval(FAMILIES["Exponential"], 1, 1000, 0.5),
    "shapes": solve_interval(FAMILIES["Beta"], 0.05, 0.95, 0.9),
}))
"""


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_our_source_imports_none_of_them():
    paths = [path for package in ("core", "gui") for path in (ROOT / package).rglob("*.py")]
    names = {name for path in paths for name in imported_names(path)}
    assert "scipy.special" in names
    assert not set(filter(is_unused, names))


def test_the_optimisers_and_the_forest_work_without_them():
    ran = subprocess.run([sys.executable, "-c", WITHOUT_THEM], cwd=ROOT, stdout=subprocess.PIPE)
    found = json.loads(ran.stdout)
    assert found["refusal"] == "scipy.stats.norm.cdf was left out of this application"
    assert found["weights"] == pytest.approx([0.75, 0.25], abs=1e-5)
    assert found["rstar"] == pytest.approx(2, abs=0.5)  # it can name the chain, but not its half
    (rate,) = found["rate"]
    assert np.exp(-rate) - np.exp(-1000 * rate) == pytest.approx(0.5, abs=0.01)  # it is rounded
    assert found["shapes"] == pytest.approx([1, 1], abs=1e-4)
