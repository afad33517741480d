from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from core.cancel import Cancelled, stopped_by
from core.engines import ENGINES
from core.engines.density import Density
from core.engines.interpolation import interpolated
from core.engines.points import weighted_points
from core.errors import InputError, Refusal
from core.language import build_model
from core.running import fit_model
from core.settings import GridRange, Settings

TOSSES = "W = 6; W ~ Binomial(9, p)"
GLOBE = f"{TOSSES}; p ~ Uniform(0, 1)"
HEIGHTS = "h = [150, 155, 160, 148, 162]; h ~ Normal(m, s); m ~ Normal(178, 20); s ~ Uniform(0, 50)"


def moments(fit, name):
    return fit.marginals[name].mean, fit.marginals[name].sd


def test_the_textbook_grid_of_six_points(fitted):
    text = "Y = 9; Y ~ Binomial(10, pi); pi ~ Beta(2, 2)"
    fit = fitted(text, "grid", grid={"pi": GridRange(0, 1, 6)})
    assert fit.marginals["pi"].masses == pytest.approx([0, 1.24e-5, 0.00712, 0.183, 0.81, 0], 5e-3)
    assert set(fit.pooled("pi").round(9)) <= {0.2, 0.4, 0.6, 0.8}
    assert "too coarse for pi" in fit.problems[0]


@pytest.mark.parametrize(
    ("text", "mean", "sd"),
    [
        (GLOBE, 0.63636, 0.13887),
        (f"{TOSSES}; p ~ Density(p >= 0.5, 0, 1)", 0.68139, 0.10298),
        (f"{TOSSES}; p ~ Density(exp(-5 * abs(p - 0.5)), 0, 1)", 0.58583, 0.11913),
        (f"y = {[1] * 1400 + [0] * 600}; y ~ Bernoulli(p); p ~ Uniform(0, 1)", 0.69980, 0.010241),
        ("W = 0; W ~ Binomial(5, p); p ~ Beta(0.5, 0.5)", 0.08333, 0.10446),
        ("W = 5; W ~ Binomial(5, p); p ~ Beta(0.5, 0.5)", 0.91667, 0.10446),
        ("p ~ Beta(0.5, 0.5)", 0.5, 0.35355),
        ("y = [10000001, 10000002, 10000003]; y ~ Normal(p, 1); p ~ Flat()", 10000002, 0.57735),
        ("p ~ StudentT(4, 0, 1)", 0, 1.41421),
        ("p ~ Normal(0, 1) T[, 0]", -0.79788, 0.60281),
        ("y = 1; y ~ Normal(p^2, 0.01); p ~ Normal(0, 2)", 0, 0.99997),
    ],
    ids=lambda value: str(value)[-45:],
)
def test_a_found_range_gives_the_right_answer(fitted, text, mean, sd):
    fit = fitted(text, "grid")
    assert fit.marginals["p"].mean == pytest.approx(mean, abs=1e-5)
    assert fit.marginals["p"].sd == pytest.approx(sd, 1e-4)
    assert len(fit.marginals["p"].points) >= 1000
    assert not fit.problems


@given(st.floats(0.3, 1e6), st.floats(0.3, 1e6))
def test_any_beta_is_found(a, b):
    fit = fit_model(build_model(f"p ~ Beta({a}, {b})"), Settings(engine="grid", draws=1))
    truth = stats.beta(a, b)
    assert moments(fit, "p") == pytest.approx((truth.mean(), truth.std()), abs=truth.std() / 20)


def test_a_bound_that_depends_on_the_parameter(fitted):
    fit = fitted("y = [1, 2, 3, 4, 5, 7.3]; y ~ Uniform(0, top); top ~ HalfFlat()", "grid")
    assert fit.marginals["top"].mean == pytest.approx(stats.pareto(5, scale=7.3).mean(), 1e-4)


def test_a_posterior_far_out_in_the_priors_tail(fitted):
    fit = fitted("y = 50; y ~ Uniform(0, top); top ~ Exponential(1)", "grid")
    assert fit.marginals["top"].mean == pytest.approx(np.exp(-50) / special.exp1(50), 1e-5)


def test_a_mean_that_does_not_exist_is_not_passed_off(fitted):
    fit = fitted("a ~ Cauchy(0, 1)", "grid")
    assert "tails of a are so heavy" in fit.problems[0]
    assert fit.marginals["a"].interval(0.5) == pytest.approx((-1, 1), 1e-3)


def test_an_infinite_density_at_the_end_of_the_users_grid(fitted):
    text = "W = 0; W ~ Binomial(5, p); p ~ Beta(0.5, 0.5)"
    fit = fitted(text, "grid", grid={"p": GridRange(0, 1, 1000)})
    assert moments(fit, "p") == pytest.approx((0.08333, 0.10446), abs=3e-4)


def test_marginal_likelihoods(fitted):
    def evidence(text, **settings):
        return np.exp(fitted(text, "grid", **settings).log_marginal_likelihood)

    assert evidence(GLOBE) == pytest.approx(0.1, 1e-6)
    assert evidence(f"{TOSSES}; p ~ Density(p >= 0.5, 0, 1)") == pytest.approx(0.165625, 1e-5)
    half = evidence(GLOBE, grid={"p": GridRange(0.5, 1, 2000)})
    assert half == pytest.approx(0.165625 / 2, 1e-6)
    assert fitted("y = 1; y ~ Normal(m, 1); m ~ Flat()", "grid").log_marginal_likelihood is None


def test_no_weighted_point_crosses_a_jump(fitted):
    rows, _ = weighted_points(fitted(f"{TOSSES}; p ~ Density(p >= 0.5003, 0, 1)", "grid"))
    assert rows.min() >= 0.5003


def test_the_marbles(fitted):
    text = (
        "seen = [1, 0, 1]; seen ~ Bernoulli(blue / 4); blue ~ DiscreteUniform(0, 4); w = 4 - blue"
    )
    fit = fitted(text, "grid")
    assert list(fit.marginals["blue"].points) == [0, 1, 2, 3, 4]
    assert fit.marginals["blue"].masses == pytest.approx([0, 0.15, 0.40, 0.45, 0])
    assert fit.marginals["w"].density([1, 3]) == pytest.approx([0.45, 0.15])
    assert np.exp(fit.log_marginal_likelihood) == pytest.approx(20 / 64 / 5)


def test_a_count_beside_a_continuous_parameter(fitted):
    fit = fitted("y = 6; y ~ Binomial(n, p); n ~ DiscreteUniform(1, 30); p ~ Beta(2, 3)", "grid")
    expected = stats.betabinom(np.arange(1, 31), 2, 3).pmf(6)
    assert fit.marginals["n"].masses == pytest.approx(expected / expected.sum(), abs=1e-6)


def test_two_parameters_with_a_heavy_tail(fitted):
    m, s = np.meshgrid(np.linspace(60, 260, 1500), np.linspace(0.025, 49.975, 1000))
    h = np.array([150, 155, 160, 148, 162])[:, None, None]
    weights = np.exp(-(((h - m) / s) ** 2).sum(axis=0) / 2 - ((m - 178) / 20) ** 2 / 2) / s**5
    fit = fitted(HEIGHTS, "grid")
    for name, values in (("m", m), ("s", s)):
        mean = np.average(values, weights=weights)
        sd = np.average((values - mean) ** 2, weights=weights) ** 0.5
        assert moments(fit, name) == pytest.approx((mean, sd), 1e-3)


@pytest.mark.parametrize("name", ["howell", "waffle"])
def test_regressions_match_their_references(case, name):
    fit = fit_model(case(name).model(), Settings(engine="grid"))
    for parameter, reference in case(name).reference["params"].items():
        expected = reference["mean"], reference["sd"]
        assert moments(fit, parameter) == pytest.approx(expected, abs=0.05 * reference["sd"])
    assert not fit.problems


@pytest.mark.parametrize("gap", [6, 40, 400])
def test_both_namings_of_a_mixtures_components_get_their_share(fitted, gap):
    low, high = np.linspace(-1, 1, 12), gap + np.linspace(-1, 1, 20)
    y = np.concatenate([low, high]).tolist()
    mixture = "Mixture(w, Normal(a, 0.6), Normal(b, 0.6))"
    fit = fitted(f"y = {y}; y ~ {mixture}; c(a, b) ~ Normal(0, 1000); w ~ Beta(2, 2)", "grid")
    sd = np.sqrt(gap**2 / 4 + 0.36 * (1 / 12 + 1 / 20) / 2)
    for name in "ab":
        assert moments(fit, name) == pytest.approx((gap / 2, sd), 1e-3)
    share = stats.beta(14, 22)
    assert moments(fit, "w") == pytest.approx((0.5, np.hypot(share.std(), 4 / 36)), 1e-3)
    assert not fit.problems


@pytest.mark.parametrize(
    ("text", "mean", "sd"),
    [
        ("y = 1; y ~ Normal(a + b, 0.005); c(a, b) ~ Normal(0, 1)", 0.5, 0.70711),
        ("a ~ Normal(0, 1); b ~ Normal(a^2, 0.02)", 1, 1.41435),
        ("k ~ DiscreteUniform(0, 3); b ~ Normal(k, 0.001)", 1.5, 1.11803),
        ("b ~ Mixture(0.3, Normal(2, 0.001), Normal(0, 1)); a ~ Normal(0, 1)", 0.6, 1.24097),
    ],
)
def test_thin_ridges_and_spikes_are_followed_to_their_ends(fitted, text, mean, sd):
    fit = fitted(text, "grid")
    assert moments(fit, "b") == pytest.approx((mean, sd), 1e-3)
    assert not fit.problems


@pytest.mark.parametrize(
    ("text", "engine"),
    [
        ("y = 1; y ~ Normal(a + b, 1e-5); c(a, b) ~ Normal(0, 1)", "grid"),
        ("a ~ Normal(0, 1); b ~ Normal(a^2, 1e-5)", "grid"),
        ("k ~ Bernoulli(0.5); y = 1; y ~ Normal(a + b + k, 1e-4); c(a, b) ~ Normal(0, 1)", "auto"),
        ("k ~ DiscreteUniform(0, 3); a ~ Normal(k, 1e-8)", "auto"),
    ],
)
def test_a_ridge_that_no_grid_can_hold_is_refused(fitted, text, engine):
    with pytest.raises(Refusal, match="too fine for a grid") as refusal:
        fitted(text, engine)
    assert ("NUTS" in str(refusal.value)) == (engine == "grid")


def test_an_interpolated_density_equals_the_true_one(fitted):
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    y = 1 * (x + random.logistic(size=600) > 0)
    data = f"x = {x.tolist()}; y = {y.tolist()}"
    fit = fitted(f"{data}; y ~ Bernoulli(inv_logit(a + b * x)); c(a, b) ~ Normal(0, 1)", "grid")
    assert "interpolated" in fit.notes[-1]
    a, b = np.meshgrid(*(fit.marginals[name].points[::10] for name in "ab"), indexing="ij")
    heights = special.log_expit((2 * y - 1) * (a[..., None] + b[..., None] * x)).sum(axis=2)
    masses = fit.details["masses"][::10, ::10]
    assert masses / masses.sum() == pytest.approx(
        special.softmax(heights - (a**2 + b**2) / 2), 1e-3
    )


def test_a_density_that_interpolates_only_roughly_is_exact_wherever_it_has_mass():
    axes, counts = [np.linspace(-2, 2, 300)] * 2, []
    text = f"x = {np.linspace(-1, 1, 2_000).tolist()}; x ~ Cauchy(a * x, 1 + b^2); c(a, b) ~ Flat()"

    def height(points):
        counts.append(len(points))
        return -500 * (points**2).sum(axis=1) + 0.01 * np.sin(300 * points[:, 0])

    heights = interpolated(Density(build_model(text), False), height, axes)
    assert sum(counts) < heights.size / 10
    truth = height(np.reshape(np.meshgrid(*axes, indexing="ij"), (2, -1)).T).reshape(300, 300)
    assert np.array_equal(heights[truth > -19], truth[truth > -19])
    assert heights == pytest.approx(truth, abs=0.1)


def test_draws_from_a_large_grid_follow_its_masses(fitted):
    fit = fitted("a ~ Normal(0, 1); b ~ Gamma(3, 1)", "grid", grid_points=701)
    assert stats.kstest(fit.pooled("a"), stats.norm.cdf).statistic < 0.025
    assert stats.kstest(fit.pooled("b"), stats.gamma(3).cdf).statistic < 0.025


def test_a_range_that_cuts_mass_off_says_how_much(fitted):
    fit = fitted(GLOBE, "grid", grid={"p": GridRange(0.5, 1, 100)})
    assert "cuts off about 17.2%" in fit.problems[0]
    assert list(fit.marginals["p"].quantile([0, 1])) == pytest.approx([0.5, 1], abs=0.01)
    assert fit.marginals["p"].quantile(0.001) >= 0.5
    assert not fitted(GLOBE, "grid", grid={"p": GridRange(0, 1, 20)}).problems


def test_a_number_of_points_alone_gives_the_textbook_grid(fitted):
    points = fitted(GLOBE, "grid", grid_points=20).marginals["p"].points
    assert points == pytest.approx(np.linspace(0, 1, 20))


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (HEIGHTS, {"grid_points": 10**6}, "1,000,000,000,000 points"),
        ("c(a, b, d, e, f) ~ Normal(0, 1)", {}, "has 5. Use NUTS"),
        ("y = [1, 1, 1]; logit(p) = a; y ~ Bernoulli(p); a ~ Flat()", {}, "of a does not die away"),
        ("y = [1, 2]; y ~ Normal(a + b, 1); c(a, b) ~ Flat()", {}, "does not die away"),
        ("y = 1; y ~ Normal(0, s); s ~ HalfFlat()", {}, "of s does not die away"),
    ],
)
def test_refusals(fitted, text, settings, message):
    with pytest.raises(Refusal, match=message):
        fitted(text, "grid", **settings)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"q": GridRange(0, 1, 5)}, "not a parameter"),
        ({"p": GridRange(1, 0, 5)}, "low end under"),
        ({"p": GridRange(0, 1, 2)}, "zero at every point"),
        ({"p": GridRange(2, 3, 9)}, "zero at every point"),
    ],
)
def test_a_bad_range_is_a_mistake(fitted, grid, message):
    with pytest.raises(InputError, match=message):
        fitted(GLOBE, "grid", grid=grid)


def test_a_large_grid_works_in_stages_and_can_be_cancelled():
    run = ENGINES["grid"].start(build_model(HEIGHTS.replace("; ", "\n")), Settings(grid_points=999))
    run.advance(seconds=0)
    done, planned = run.progress
    assert 0 < done < planned
    assert run.fit().running
    stop = Event()
    stop.set()
    with stopped_by(stop), pytest.raises(Cancelled):
        run.advance()


def test_a_density_lost_in_rounding_is_refused(fitted):
    text = "r = 3; r ~ Binomial(9, q); q ~ Beta(1e300, 2); t ~ Normal(k, 1); k ~ Bernoulli(0.5)"
    with pytest.raises(Refusal, match="extreme number"):
        fitted(text, "grid")
