import os
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from core.analysis.compare import on_common_rows
from core.data.table import Table
from core.errors import InputError
from core.files.project import Project
from core.fit import Chain, Fit, Quantity
from core.language import build_model
from core.running import fit_model
from core.settings import Settings
from gui.plots.report import save_report

GLOBE = "W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)"
SCRIPT = "<script>alert(1)</script>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8").split("<body>")[1])

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data + " "


def project_of(text, table=None, **settings):
    fit = fit_model(build_model(text, table), Settings(seed=7, **settings))
    return Project(text, table, fit=fit)


def report(project, folder):
    save_report(folder / "my-study.html", project)
    return Page(folder / "my-study.html")


@pytest.fixture(scope="module")
def study():
    table = Table.of(
        {
            "y": [1.0, 2.2, None, 3.1, 0.4, 2.8, None, None],
            "g": [SCRIPT, "b"] * 4,
            "patient": [f"Private {number}" for number in range(8)],
        },
        "<i>trial</i>.csv",
    )
    text = f"# We asked {SCRIPT} & friends.\ny ~ Normal(a[g], 1)\na[g] ~ Normal(0, 5)"
    project = project_of(text, table, engine="nuts")
    other = project_of("y ~ Normal(m, 1)\nm ~ Normal(0, 5)", table, engine="quap").fit
    return replace(project, kept={SCRIPT: other}, questions={"queries": ['a["b"] > 0']})


def test_the_report_tells_the_whole_story_with_the_users_text_as_text(study, tmp_path):
    page = report(study, tmp_path)
    for words in (
        "My study",
        f"We asked {SCRIPT} & friends.",
        "<i>trial</i>.csv: 5 of 8 rows used",
        "rows 3, 7–8",
        "Seed 7",
        "NumPy",
        f"a[{SCRIPT}]",
        'a["b"] > 0',
        "Comparison",
        "No-U-Turn sampler",
    ):
        assert words in page.text
    assert not {"script", "i", "link", "img"} & set(page.tags)
    assert page.tags.count("svg") >= 5
    assert page.text.index("The story") < page.text.index("Chains agree")
    ids = [value for name, value in page.attributes if name == "id"]
    assert len(ids) == len(set(ids))
    assert "Private" not in page.text, "a column that the model does not read was given away"


def test_the_methods_tell_of_the_checks_and_the_comparison(tmp_path):
    table = Table.of({"y": [0, 0, 0, 0, 0, 0, 9, 12, 0, 0, 14, 0]})
    text = "y ~ Poisson(rate)\nrate ~ Gamma(1, 1)"
    project = project_of(text, table)
    assert "leave-one-out" not in report(project, tmp_path).text
    kept = {"wide": project_of(text.replace("1, 1", "1, 0.1"), table).fit}
    methods = report(replace(project, kept=kept), tmp_path).text.split("Methods")[-1]
    odd = methods.split("The observed")[1].split("lay outside")[0]
    assert "sd" in odd and "share of zeros" in odd and "mean" not in odd
    assert "We compared 2 fits" in methods and "leave-one-out" in methods


def test_a_bad_verdict_stands_at_the_top(tmp_path):
    page = report(project_of(GLOBE, engine="metropolis", step=1e-9, draws=300), tmp_path)
    assert page.text.index("Do not trust it") < page.text.index("The model")
    assert "checks were not passed" in page.text


def test_it_says_what_was_left_out_and_what_has_changed_since(tmp_path):
    project = project_of(GLOBE, engine="metropolis")
    project = replace(project, dropped_draws=50, left_out=frozenset({1}), text=GLOBE + "\nq = p")
    text = report(project, tmp_path).text
    assert "the first 50 draws of each chain, and chain 2" in text.split("Methods")[-1]
    assert "edited since" in text and "q = p" not in text


@pytest.mark.parametrize(
    ("engine", "words"), [("exact", "closed form"), ("grid", "points from"), ("quap", "its mode")]
)
def test_fits_without_chains(tmp_path, engine, words):
    page = report(project_of(GLOBE, engine=engine), tmp_path)
    assert words in page.text and "R-hat" not in page.text and "figure" in page.tags


def test_the_methods_of_a_prior_only_fit_claim_no_posterior(tmp_path):
    text = report(project_of(GLOBE, prior_only=True), tmp_path).text.split("Methods")[-1]
    assert "observations ignored" in text and "posterior" not in text


def test_another_tools_draws_and_no_fit_at_all(tmp_path):
    chains = tuple(map(Chain, np.random.default_rng(0).normal(size=(4, 500, 1))))
    page = report(Project(fit=Fit("imported", (Quantity("x"),), chains)), tmp_path)
    assert "another program" in page.text and "The model" not in page.text
    with pytest.raises(InputError, match="Run the model first"):
        report(Project(GLOBE), tmp_path)


@pytest.mark.slow
def test_a_browser_prints_it(study, tmp_path):
    if not (shutil.which("chromium") and shutil.which("pdftotext")):
        pytest.skip("needs chromium and poppler")
    report(study, tmp_path)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    places = [f"--user-data-dir={tmp_path / 'profile'}", "--print-to-pdf=report.pdf"]
    command = ["chromium", *flags.split(), *places, "my-study.html"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120, capture_output=True)
    printed = subprocess.check_output(["pdftotext", "report.pdf", "-"], cwd=tmp_path, text=True)
    assert SCRIPT in printed and "Rank among all draws" in printed and "Methods" in printed


def test_each_compared_fit_is_shown_with_its_model_and_its_verdict(tmp_path):
    other = GLOBE.replace("Uniform(0, 1)", "Beta(7, 3)")
    stuck = project_of(other, engine="metropolis", step=1e-4, draws=200).fit
    page = report(replace(project_of(GLOBE), kept={"stuck": stuck}), tmp_path)
    compared = page.text.split("The fits compared")[1]
    assert "p ~ Beta(7, 3)" in compared
    assert "Do not trust it" in compared


def test_the_methods_name_the_compared_fits_and_the_rows_that_they_share(tmp_path):
    table = Table.of({"y": [1.0, 2.2, 0.3, 3.1, 0.4, 2.8], "x": [1, None, 0, 3, None, 2]})
    project = project_of("y ~ Normal(m, 1)\nm ~ Normal(0, 5)", table)
    full = project_of("y ~ Normal(b * x, 1)\nb ~ Normal(0, 5)", table).fit
    kept = dict(on_common_rows({"full": full, "cut": project.fit}))

    def methods(project, *unticked):
        project = replace(project, kept=kept, questions={"unticked": [*unticked]})
        return report(project, tmp_path).text.split("Methods")[-1]

    text = methods(project, "This fit")
    assert "used 6 rows" in text and "only the 4 rows" in text
    assert "“full”" in text and "reported model as refitted (“cut”)" in text
    later = project_of("y ~ Normal(c + x, 1)\nc ~ Normal(0, 5)", table)
    assert "the reported fit was not part of it" in methods(later, "This fit")
    text = methods(later, "cut")
    assert "he reported model" in text and "This fit" not in text and "refitted" not in text


def test_every_column_that_the_model_reads_is_listed_and_censoring_is_told_of(tmp_path):
    columns = {"months": [1, 2, 3, 4, 5], "status": ["alive", None, "dead", "dead", "alive"]}
    table = Table.of(columns | {"age": [30, 40, 50, 60, 70], "unread": [1, 2, 3, 4, 5]})
    text = 'keep age > 18\nmonths ~ Exponential(r) censored if status == "alive"\nr ~ Gamma(2, 2)'
    page = report(project_of(text, table), tmp_path).text
    assert "status 1 alive and dead" in page and "age 0 30 to 70" in page and "unread" not in page
    assert "For the 2 censored rows" in page.split("Methods")[-1]


def test_a_model_with_no_parameters_is_reported_and_compared(tmp_path):
    fair, globe = project_of("W = 6\nW ~ Binomial(9, 0.5)"), project_of(GLOBE)
    alone = report(fair, tmp_path).text
    assert not any(words in alone for words in ("We report means", "The summary", "The plots"))
    for project, other in ((fair, globe), (globe, fair)):
        text = report(replace(project, kept={"other": other.fit}), tmp_path).text
        assert "We compared 2 fits" in text and "-1.8" in text  # log(84 / 512)
