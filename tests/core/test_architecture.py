"""The three additions that docs/architecture.md shows are all that it takes."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

ROOT = Path(__file__).resolve().parents[2]
USE_THEM = """
import json
from core.api import Settings, build_model, fit_model, summarise
from core.builder.laws import choices
from core.builder.latex import model_latex
from core.files.programs import program_files
from core.plots.kinds import plot_kind
from core.plots.request import PlotRequest

model = build_model("y = [3.1, 4.5, 2.2]\\ny ~ Gumbel(m, 1)\\nm ~ Gumbel(2, 3)")
fits = [fit_model(model, Settings(engine=name, seed=1)) for name in ("grid", "nuts", "resampling")]
print(json.dumps({
    "means": [summarise(fit).figures("m")["mean"] for fit in fits],
    "cards": [form.name for form in choices(True)],
    "latex": model_latex(model),
    "programs": [" ".join(program_files(model, to, ()).values()) for to in ("stan", "pymc")],
    "curves": len(plot_kind("cumulative").build(PlotRequest(fits[1])).panels[0].marks),
}))
"""


def insert(path, after, text):
    source = path.read_text(encoding="utf-8")
    assert source.count(after) == 1
    path.write_text(source.replace(after, after + text), encoding="utf-8")


def test_a_distribution_an_engine_and_a_plot_are_added_as_the_manual_says(tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    family, engine, engine_line, plot, plot_line = re.findall(r"```python\n(.*?)```", page, re.S)
    core = Path(shutil.copytree(ROOT / "core", tmp_path / "core"))
    insert(core / "distributions" / "families.py", "_TABLE = (\n", family)
    insert(core / "engines" / "__init__.py", "        NUTS,\n", engine_line)
    insert(core / "plots" / "kinds.py", "_ALL = (\n", plot_line)
    (core / "engines" / "resampling.py").write_text(engine, encoding="utf-8")
    (core / "plots" / "diagnostics" / "ecdf.py").write_text(plot, encoding="utf-8")
    done = subprocess.run([sys.executable, "-c", USE_THEM], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    found = json.loads(done.stdout)

    m = np.linspace(-5, 10, 3001)
    likelihood = stats.gumbel_r.pdf([[3.1], [4.5], [2.2]], m).prod(axis=0)
    mean = np.average(m, weights=stats.gumbel_r.pdf(m, 2, 3) * likelihood)
    assert found["means"] == pytest.approx([mean] * 3, abs=0.07)  # 4.5 errors of the sampler's
    assert "Gumbel" in found["cards"] and "Gumbel" in found["latex"]
    assert "gumbel(" in found["programs"][0] and "Gumbel(" in found["programs"][1]
    assert found["curves"] == 4
