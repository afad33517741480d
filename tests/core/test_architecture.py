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
USE_THE_ENGINE_TAB = """
import json
from core.settings import Settings
from gui.app import application
from gui.document import Document
from gui.engine import EngineTab
from gui.engine.compare_view import CompareView

def settle():
    while not (document.model_is_current and document.jobs.idle):
        app.processEvents()
        app.thread().msleep(2)

app, document, crashes = application(), Document(), []
document.jobs.crashed.connect(crashes.append)
tab = EngineTab(document)
list(tab.assemble())
tab.show()
document.reset("W = 6\\nW ~ Binomial(9, p)\\np ~ Beta(1, 1)", settings=Settings(seed=1))
settle()
card, view = tab.cards.cards["resampling"], tab.view(CompareView)
card.choice.click()
view.button.click()
settle()
print(json.dumps({
    "crashes": list(map(repr, crashes)),
    "advice": [card.why.text(), card.cost.text()],
    "title": tab.settings.title.text(),
    "boxes": [name for name, box in tab.settings.boxes.items() if box.isVisible()],
    "means": {view.table.name_at(row): float(view.table.rows.index(row, 1).data())
              for row in range(view.table.rows.rowCount())},
}))
"""


def insert(path, after, text):
    source = path.read_text(encoding="utf-8")
    assert source.count(after) == 1
    path.write_text(source.replace(after, after + text), encoding="utf-8")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """A copy of the source, with the additions made."""
    copy = tmp_path_factory.mktemp("source")
    shutil.copy(ROOT / "main.py", copy)
    for folder in ("core", "gui", "resources"):
        shutil.copytree(ROOT / folder, copy / folder)
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    family, engine, engine_line, plot, plot_line = re.findall(r"```python\n(.*?)```", page, re.S)
    core = copy / "core"
    insert(core / "distributions" / "families.py", "_TABLE = (\n", family)
    insert(core / "engines" / "__init__.py", "        NUTS,\n", engine_line)
    insert(core / "plots" / "kinds.py", "_ALL = (\n", plot_line)
    (core / "engines" / "resampling.py").write_text(engine, encoding="utf-8")
    (core / "plots" / "diagnostics" / "ecdf.py").write_text(plot, encoding="utf-8")
    return copy


def printed(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_a_distribution_an_engine_and_a_plot_are_added_as_the_manual_says(extended):
    found = printed(extended, "-c", USE_THEM)

    m = np.linspace(-5, 10, 3001)
    likelihood = stats.gumbel_r.pdf([[3.1], [4.5], [2.2]], m).prod(axis=0)
    mean = np.average(m, weights=stats.gumbel_r.pdf(m, 2, 3) * likelihood)
    assert found["means"] == pytest.approx([mean] * 3, abs=0.07)  # 4.5 errors of the sampler's
    assert "Gumbel" in found["cards"] and "Gumbel" in found["latex"]
    assert "gumbel(" in found["programs"][0] and "Gumbel(" in found["programs"][1]
    assert found["curves"] == 4


@pytest.mark.parametrize(("options", "mean"), [((), 7 / 11), (("--prior-only",), 1 / 2)])
def test_the_command_line_runs_judges_and_reports_the_added_engine(extended, options, mean):
    command = ["main.py", "fit", "globe", "--engine", "resampling", "--seed", "1", *options]
    found = printed(extended, *command, "--json", "--report", "report.html")
    assert found["engine"] == "resampling" and found["verdict"]["ok"]
    assert found["params"]["p"]["mean"] == pytest.approx(mean, abs=0.015)  # 5 errors, or more
    assert "Resampling" in (extended / "report.html").read_text(encoding="utf-8")


def test_the_engine_tab_offers_advises_on_and_compares_the_added_engine(extended):
    found = printed(extended, "-c", USE_THE_ENGINE_TAB)
    assert found["crashes"] == []
    why, cost = found["advice"]
    assert why and "gradient" not in why and "about" in cost
    assert (found["title"], found["boxes"]) == ("Resampling settings", ["draws", "seed"])
    assert found["means"]["Resampling"] == pytest.approx(7 / 11, abs=0.01)
