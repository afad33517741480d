import numpy as np
import pytest
from scipy import optimize, stats

from core.data.table import Column, Table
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
