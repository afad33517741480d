"""Verdicts and priors for fits that the engines really made."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from core.diagnostics.live import rough_series
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.errors import Refusal
from core.examples import example
from core.files.summary_json import summary_record
from core.files.summary_text import summary_text
from core.language import build_model
from core.plots.diagnostics.priors import prior_of
from core.plots.figure import Bars, Line
from core.plots.kinds import KINDS
from core.plots.request import PlotRequest
from core.running import fit_model
from core.settings import Settings

GLOBE = "W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)\n"


def run(text, settings=None, **changes):
    fit = fit_model(build_model(text), replace(settings or Settings(), **{"seed": 1, **changes}))
    summary = summarise(fit)
    return fit, summary, judge(fit, summary)


def curves(fit, name, **options):
    (panel,) = KINDS["overlay"].build(PlotRequest(fit, [name], options=options)).panels
    return panel, {mark.label: mark for mark in panel.marks if isinstance(mark, Line | Bars)}


ILLNESSES = {
    "step_too_small": ("drift", "mu"),
    "step_too_large": ("stuck", "mu"),
    "funnel": ("divergences", "tau"),
    "two_modes": ("modes", "current"),
    "two_intercepts": ("inseparable", "jar"),
}


@pytest.mark.parametrize("name", ILLNESSES)
@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 9))]
)
def test_each_ill_example_gets_its_verdict_and_its_cure_works(name, seed):
    ill, (kind, parameter) = example(name), ILLNESSES[name]
    fit, _, verdict = run(ill.text, ill.settings, seed=seed)
    (finding,) = (each for each in verdict.findings if each.kind == kind)
    assert not verdict.ok and finding.level != "advice"
    assert not verdict.healthy[fit.columns[parameter]] or finding.parameters[0] == parameter
    cured = ill.text
    for old, new in ill.trial.replacements:
        cured = cured.replace(old, new)
    assert run(cured, ill.trial.applied_to(ill.settings), seed=seed)[2].ok
    if not ill.trial.replacements:
        assert run(ill.text, finding.mend.settings)[2].ok


def test_a_constant_quantity_is_labelled_and_the_verdict_is_good():
    fit, summary, verdict = run(GLOBE + "ok = p < 2", engine="nuts")
    assert verdict.ok and summary.constant.tolist() == [False, True]
    assert "constant" in summary_text(fit, summary, verdict)


@pytest.mark.parametrize("init", [{}, {"p": 0.5}])
def test_chains_that_barely_move(init):
    *_, verdict = run(GLOBE, engine="metropolis", step=1e-9, init=init)
    assert verdict.level == "bad" and "barely move" in verdict.line and verdict.more_draws == 0


@pytest.mark.parametrize("draws", [30, 100, 300])
@pytest.mark.parametrize("step", [1e-9, 1e-3, 1e-2])
def test_a_step_that_is_too_small_is_never_taken_for_separate_modes(step, draws):
    for seed in range(70, 82):
        *_, verdict = run(GLOBE, engine="metropolis", step=step, draws=draws, seed=seed)
        first = verdict.findings[0]
        assert first.kind in (("frozen",) if step == 1e-9 else ("frozen", "drift", "place")), seed
        assert first.mend is not None


@pytest.mark.parametrize(("step", "advice"), [(0.01, "larger"), (100, "smaller")])
def test_one_chain_with_a_wrong_step_is_told_which_way_to_change_it(step, advice):
    text = "Y = 6.25\nY ~ Normal(mu, 0.75)\nmu ~ Normal(0, 1)"
    for seed in range(1, 21):
        *_, verdict = run(text, step=step, chains=1, draws=5000, init={"mu": 3}, seed=seed)
        first = verdict.findings[0]
        assert advice in first.advice and "mode" not in first.sentence, seed
        assert first.mend.label == "Tune the Step"


def test_one_chain_has_an_rhat():
    _, summary, verdict = run(GLOBE, engine="nuts", chains=1, draws=3000)
    assert summary.rhat[0] == pytest.approx(1, abs=0.01) and verdict.ok
    assert "too few draws" in run(GLOBE, engine="nuts", chains=1, draws=3)[2].findings[0].text


@pytest.mark.parametrize("engine", ["nuts", "metropolis"])
@pytest.mark.parametrize(
    "text",
    [
        "y = [1, 1, 1]\nlogit(p) = a\ny ~ Bernoulli(p)\na ~ Flat()",
        "y = 1.5\ny ~ Normal(0, a)\na ~ HalfFlat()",
    ],
)
def test_an_improper_posterior_is_named(text, engine):
    try:
        *_, verdict = run(text, engine=engine)
    except Refusal as refusal:
        assert " a " in f" {refusal} "
    else:
        assert verdict.level == "bad"
        assert (verdict.findings[0].kind, verdict.findings[0].parameters) == ("runaway", ("a",))


def test_a_flat_prior_with_enough_data_is_fine():
    text = "y = [3, 5, 4, 6, 2, 4, 5, 3]\ny ~ Normal(m, s)\nm ~ Flat()\ns ~ HalfFlat()"
    fit, _, verdict = run(text, engine="nuts")
    assert verdict.ok
    panel, marks = curves(fit, "m")
    assert panel.note == "improper prior" and "Prior" not in marks


def test_an_uncentred_predictor_is_not_taken_for_a_ridge():
    years = list(range(2000, 2012))
    text = f"x = {years}\ny = {[x % 5 + x // 2 - 1000 for x in years]}\ny ~ Normal(a + b * x, 1)\n"
    fit, _, verdict = run(text + "a ~ Normal(0, 10000)\nb ~ Normal(0, 10)", engine="nuts")
    assert np.corrcoef(fit.matrix().T)[0, 1] < -0.999 and verdict.ok


def test_a_warning_about_the_model_is_a_caution():
    *_, verdict = run("y = [3, 5]\ny ~ dnorm(b, 1)\nb ~ dnorm(0, 0.001)")
    assert (verdict.level, verdict.findings[0].kind) == ("caution", "model")
    assert "line 3" in verdict.findings[0].text


def test_the_json_of_a_grid():
    text = "seen = [1, 0, 1]\nseen ~ Bernoulli(blue / 4)\nblue ~ DiscreteUniform(0, 4)"
    result = run(text)
    record = summary_record(*result)
    assert record["grid"]["blue"]["posterior"] == pytest.approx([0, 0.15, 0.4, 0.45, 0])
    assert record["rows"] == {"used": 3, "missing": 0} and record["verdict"]["ok"]
    _, bars = curves(result[0], "blue")
    assert bars["Prior"].heights == pytest.approx([0.2] * 5)
    assert bars["Posterior"].heights == pytest.approx([0, 0.15, 0.4, 0.45, 0])


def test_the_overlay_holds_prior_posterior_and_exact():
    fit, *_ = run("Y = 140\nY ~ Binomial(1000, pi)\npi ~ Beta(4, 6)", engine="metropolis")
    panel, marks = curves(fit, "pi")
    exact = stats.beta(144, 866)
    assert marks["Prior"].y == pytest.approx(stats.beta(4, 6).pdf(marks["Prior"].x))
    assert marks["Exact"].y == pytest.approx(exact.pdf(marks["Exact"].x))
    assert marks["Posterior"].y == pytest.approx(exact.pdf(marks["Posterior"].x), abs=3)
    assert panel.x.range[1] < 0.25 and curves(fit, "pi", whole_prior=True)[0].x.range == (0, 1)


def test_a_prior_that_rests_on_others_is_the_marginal_one():
    model = build_model(
        "y = [1, 2]\ny ~ Normal(a[row], 1)\na[row] ~ Normal(m, 3)\nm ~ Normal(5, 4)"
    )
    x = np.linspace(-10, 20, 61)
    prior = prior_of(model, "a[2]")
    assert prior.note == "prior simulated"
    assert prior.density(x) == pytest.approx(stats.norm(5, 5).pdf(x), abs=0.005)
    assert integrate.trapezoid(prior_of(model, "m").density(x), x) == pytest.approx(1, abs=1e-3)


def test_each_level_has_its_own_closed_form():
    model = build_model("x = [1, 9]\ny = [1, 2]\ny ~ Normal(a[row], 1)\na[row] ~ Normal(x, 2)")
    x = np.array([8.0, 12.0])
    assert prior_of(model, "a[2]").density(x) == pytest.approx(stats.norm(9, 2).pdf(x))


def test_the_density_stops_where_a_step_prior_does():
    fit, *_ = run(
        GLOBE.replace("Uniform(0, 1)", "Density(p >= 0.5, 0, 1)"), engine="metropolis", draws=50_000
    )
    curve = curves(fit, "p")[1]["Posterior"]
    assert curve.x[0] == pytest.approx(0.5, abs=0.003)
    assert curve.y[0] == pytest.approx(stats.beta(7, 4).pdf(0.5) / 0.828125, rel=0.15)


def test_two_parameters_that_only_their_product_identifies():
    text = "y = [5.9, 6.1, 6.0, 6.2]\ny ~ Normal(a * b, 0.1)\nc(a, b) ~ LogNormal(1, 1)"
    assert run(text, engine="nuts")[2].findings[0].kind == "inseparable"


X1, X2, NOISE = np.random.default_rng(0).normal(size=(3, 40)).round(3)


@pytest.mark.parametrize(
    ("mean", "prior", "expected"),
    [
        ("a + b + c + d * x1", "Normal(0, 10)", ("a", "b", "c")),
        ("a + b + c + d", "Normal(0, 10)", ("a", "b", "c", "d")),
        ("a * b * c + d * x1", "LogNormal(0, 1)", ("a", "b", "c")),
        ("a + b * x1 + c * x2 + d * (x1 + x2)", "Normal(0, 10)", ("b", "c", "d")),
        ("a + b * (x1 + 30) + c * (x2 + 30) + d * x1 * x2", "Normal(0, 500)", None),
    ],
)
def test_a_ridge_of_several_parameters_names_them_all(mean, prior, expected):
    data = f"x1 = {X1.tolist()}\nx2 = {X2.tolist()}\ny = {(5 + X1 + NOISE).tolist()}"
    verdict = run(f"{data}\ny ~ Normal({mean}, 1)\nc(a, b, c, d) ~ {prior}", engine="nuts")[2]
    found = [each.parameters for each in verdict.findings if each.kind == "inseparable"]
    assert found == ([expected] if expected else [])


@pytest.mark.parametrize("changes", [{"engine": "quap"}, {"engine": "grid", "grid_points": 4}])
def test_an_engines_doubt_has_evidence_and_a_mend_that_works(changes):
    text = GLOBE.replace("W = 6", "W = 1")
    fit, _, verdict = run(text, **changes)
    finding = verdict.findings[0]
    assert verdict.level == "caution" and KINDS[finding.plot].applies(fit)
    assert run(text, finding.mend.settings)[2].ok


def test_an_intercept_beside_cutpoints_is_named_and_not_two_cutpoints():
    *_, verdict = run(
        f"y = {[1, 2, 3, 4, 5] * 60}\ny ~ OrderedLogistic(a, cut)\n"
        "cut ~ Ordered(Normal(0, 10))\na ~ Normal(0, 10)"
    )
    (ridge,) = (each for each in verdict.findings if each.kind == "inseparable")
    assert "a" in ridge.parameters


def test_the_rough_ess_of_a_long_run_is_near_the_full_one_in_bulk_and_tail():
    fit, summary, _ = run("x ~ Normal(0, 1)", engine="nuts", draws=20_000)
    rough = rough_series(fit.by_chain("x"), 0.89, fit.quantity("x"))
    assert summary.ess_bulk[0] > 2 * summary.ess_tail[0]
    assert rough.ess_bulk == pytest.approx(summary.ess_bulk, rel=0.25)
    assert rough.ess_tail == pytest.approx(summary.ess_tail, rel=0.25)
