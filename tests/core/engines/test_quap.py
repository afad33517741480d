import numpy as np
import pytest
from scipy import optimize, special, stats

from core.data.table import Column, Table
from core.engines import function
from core.engines.density import Density
from core.errors import Refusal
from core.language import build_model
from core.running import fit_model
from core.settings import Settings

GLOBE = "W = 6; W ~ Binomial(9, p); p ~ Uniform(0, 1)"
HEIGHTS = "h = [150, 155, 160, 148, 162]; h ~ Normal(m, s); m ~ Normal(178, 20); s ~ Uniform(0, 50)"


def moments(fit, name):
    return fit.marginals[name].mean, fit.marginals[name].sd


def on_table(text, **columns):
    table = Table(tuple(Column(name, np.asarray(v, float)) for name, v in columns.items()))
    return fit_model(build_model(text.replace("; ", "\n"), table), Settings(engine="quap", seed=1))


def test_curvature_is_taken_on_the_parameters_own_scale(fitted):
    fit = fitted(GLOBE, "quap")
    assert moments(fit, "p") == pytest.approx((0.66667, 0.15713), abs=1e-5)
    assert fit.marginals["p"].interval(0.89) == pytest.approx((0.42, 0.92), abs=5e-3)


def test_every_seed_gives_the_same_answer(fitted):
    first, second = (fitted(HEIGHTS, "quap", seed=seed) for seed in (1, 2))
    assert (first.marginals, first.problems) == (second.marginals, second.problems)
    assert moments(first, "m") == pytest.approx((155.337, 2.429), abs=1e-3)
    assert moments(first, "s") == pytest.approx((5.451, 1.730), abs=1e-3)
    assert "poor fit" in first.problems[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("W = 3; W ~ Binomial(3, p); p ~ Uniform(0, 1)", "no interior peak.*p reaches 1.*the grid"),
        ("W = 0; W ~ Binomial(5, p); p ~ Beta(0.5, 0.5)", "p reaches 0"),
        ("s ~ HalfNormal(1)", "s reaches 0"),
        ("s ~ Exponential(1)", "s reaches 0"),
        ("p ~ Uniform(0, 1)", "flat.* p"),
        ("m ~ Laplace(1, 2)", "no interior peak.* m"),
        ("W = 2; W ~ Binomial(9, p); p ~ Density(p >= 0.5, 0, 1)", "edge of the values that p"),
        ("y = [1, 1, 1]; logit(p) = a; y ~ Bernoulli(p); a ~ Flat()", "keeps rising, along a"),
        ("y = [1, 2]; y ~ Normal(a + b, 1); c(a, b) ~ Flat()", "along a and b"),
        (
            "y = [-1, 0, 1]; y ~ Normal(t[row], 1); t[row] ~ Normal(0, tau); tau ~ HalfNormal(1)",
            "as tau shrinks.*NUTS",
        ),
        ("y = 1; y ~ Bernoulli(k / 4); k ~ DiscreteUniform(0, 4)", "whole numbers.*the grid"),
    ],
)
def test_with_no_interior_peak_it_refuses(fitted, text, message):
    with pytest.raises(Refusal, match=message):
        fitted(text, "quap")


def test_draws_stay_inside_the_support(fitted):
    fit = fitted("W = 1; W ~ Binomial(10, p); p ~ Uniform(0, 1); odds = p / (1 - p)", "quap")
    assert "14.6% of the approximation lies below 0" in fit.problems[0]
    assert fit.pooled("odds").min() > 0
    assert fit.total_draws == 10_000

    step = fitted("W = 6; W ~ Binomial(9, p); p ~ Density(p >= 0.5, 0, 1)", "quap")
    assert step.pooled("p").min() >= 0.5
    assert "rules out" in step.problems[0]


def test_a_second_peak_is_reported(fitted):
    fit = fitted("y = 4; y ~ Normal(m^2, 0.5); m ~ Normal(0.1, 2)", "quap")
    assert fit.marginals["m"].mean > 0
    assert "another peak, at m = -1.9" in fit.problems[0]


@pytest.mark.parametrize("seed", range(6))
def test_a_mixtures_switched_labels_are_reported(seed):
    random = np.random.default_rng(seed)
    y = random.normal(size=40) + 40 * (random.random(40) < 0.3)
    fit = on_table(
        "y ~ Mixture(w, Normal(a, s), Normal(b, s)); c(a, b) ~ Normal(0, 30); "
        "w ~ Beta(2, 2); s ~ LogNormal(0, 1)",
        y=y,
    )
    means = sorted(fit.marginals[name].mean for name in "ab")
    assert means == pytest.approx([y[y < 20].mean(), y[y > 20].mean()], abs=0.01)
    assert "another peak" in fit.problems[0]


def test_the_highest_of_many_peaks_is_found():
    random = np.random.default_rng(0)
    x = random.uniform(0, 5, 300)
    y = np.sin(3 * x) + random.normal(0, 0.5, 300)
    fit = on_table("y ~ Normal(sin(f * x), 0.5); f ~ Normal(0, 3)", x=x, y=y)
    assert fit.marginals["f"].mean == pytest.approx(3, abs=0.05)


def test_a_prior_at_odds_with_the_data_gives_two_peaks_even_in_a_regression():
    y = 9 + 0.3 * np.array([-1.5, -1, -0.5, -0.2, 0, 0, 0.2, 0.5, 1, 1.5, 1, -1])
    fit = on_table("y ~ Normal(m, s); m ~ Normal(0, 1); s ~ HalfFlat()", y=y)
    assert fit.marginals["m"].mean == pytest.approx(8.95, abs=0.01)
    assert "another peak, at s = 7.38" in fit.problems[0]


@pytest.mark.parametrize("digits", range(1, 13))
def test_rounding_in_a_huge_density_does_not_reach_the_curvature(fitted, digits):
    trials = 10**digits
    fit = fitted(f"W = {3 * trials // 10}; W ~ Binomial({trials}, p); p ~ Uniform(0, 1)", "quap")
    sd = (0.21 / trials) ** 0.5
    # Within `level` sds of the peak, the heights differ by less than their last digit.
    level = (2 * np.spacing(0.61 * trials)) ** 0.5
    assert fit.marginals["p"].mean == pytest.approx(0.3, abs=max(5e-3, level) * sd)
    assert fit.marginals["p"].sd == pytest.approx(sd, 2e-4)


def test_a_costly_model_with_many_parameters_gives_each_level_its_own_peak():
    g = np.arange(1800) % 300 + 1
    y = np.random.default_rng(0).poisson(8, 1800)
    fit = on_table("y ~ Poisson(r[g]); r[g] ~ Gamma(2, 1)", g=g, y=y)
    shape = 1 + np.bincount(g, y)[1:]
    found = np.array([moments(fit, f"r[{level}]") for level in range(1, 301)])
    assert found == pytest.approx(np.column_stack([shape / 7, np.sqrt(shape) / 7]), 1e-5)


@pytest.mark.parametrize("prior", ["Flat()", "Normal(0, 1e9)"])
def test_an_unscaled_cubic_gives_least_squares(prior):
    random = np.random.default_rng(0)
    year = random.uniform(1900, 2000, 200)
    y = 5000 + 3 * year + random.normal(0, 40, 200)
    text = f"y ~ Normal(a + b * x + d * x^2 + e * x^3, s); c(a, b, d, e) ~ {prior}; s ~ HalfFlat()"
    fit = on_table(text, x=year, y=y)
    (cubic, *_), covariance = np.polyfit((year - 1950) / 50, y, 3, cov=True)
    expected = cubic / 50**3, np.sqrt(covariance[0, 0] * 196 / 200) / 50**3
    assert moments(fit, "e") == pytest.approx(expected, 1e-3)


def test_a_poisson_regression_under_vague_priors():
    random = np.random.default_rng(0)
    x = random.uniform(1000, 300_000, 30)
    y = random.poisson(np.exp(2 + x * 6e-6))
    fit = on_table("y ~ Poisson(exp(a + b * x)); c(a, b) ~ Normal(0, 100)", x=x, y=y)
    best = optimize.minimize(
        lambda t: -stats.poisson.logpmf(y, np.exp(t[0] + t[1] * x / 1e5)).sum(), [2, 0.5]
    )
    assert [fit.marginals[name].mean for name in "ab"] == pytest.approx(best.x / [1, 1e5], 1e-4)
    assert not fit.problems
    assert np.corrcoef(fit.pooled("a"), fit.pooled("b"))[0, 1] < -0.8


@pytest.mark.parametrize(
    "name", ["howell", "waffle", "kidiq", "earnings", "wells", "ucbadmit", "arK", "trolley", "fish"]
)
def test_textbook_models_come_close_to_their_references(case, name):
    fit = fit_model(case(name).model(), Settings(engine="quap"))
    for parameter, reference in case(name).reference["params"].items():
        if parameter in fit.marginals:
            mean, sd = moments(fit, parameter)
            assert mean == pytest.approx(reference["mean"], abs=0.7 * reference["sd"])
            assert sd == pytest.approx(reference["sd"], 0.15)


def test_a_large_matrix_taken_in_batches_gives_the_density_and_its_gradient(monkeypatch):
    monkeypatch.setattr(function, "_UNCACHED_CELLS", 0)
    monkeypatch.setattr(function, "_BATCH_VALUES", 30_000)
    monkeypatch.setattr(function.Function, "_compiled", None)
    random = np.random.default_rng(0)
    x, y = random.normal(0, 0.1, (1_000, 300)), random.integers(2, size=1_000)
    table = Table.of({f"x{at}": column for at, column in enumerate(x.T)} | {"y": y})
    text = f"y ~ Bernoulli(inv_logit({'+'.join(f'b{at}*x{at}' for at in range(300))}))"
    text += "".join(f"\nb{at} ~ Normal(0, 1)" for at in range(300))
    points = random.normal(size=(70, 300))
    heights, slopes = Density(build_model(text, table), False).with_gradient(points)
    fits = special.log_expit((2 * y - 1) * (points @ x.T)).sum(axis=1)
    assert heights == pytest.approx(fits + stats.norm.logpdf(points).sum(axis=1))
    assert slopes == pytest.approx((y - special.expit(points @ x.T)) @ x - points)


def test_a_misfit_just_past_the_limit_is_not_lost_in_the_checks_noise(fitted):
    fit = fitted("W = 6; W ~ Binomial(9, p); p ~ Density(exp(-5 * abs(p - 0.5)), 0, 1)", "quap")
    assert fit.marginals["p"].sd / 0.11913 > 1.4
    assert "poor fit for p" in fit.problems[0]
