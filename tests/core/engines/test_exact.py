import numpy as np
import pytest
from scipy import stats

from core.engines import ENGINES, choose
from core.engines.exact import exact_posterior
from core.engines.points import weighted_points
from core.errors import InputError, Refusal
from core.language import build_model
from core.settings import Settings

GLOBE = "W = 6; W ~ Binomial(9, p); p ~ Uniform(0, 1)"


def model_of(text):
    return build_model(text.replace("; ", "\n"))


@pytest.mark.parametrize(
    ("text", "arithmetic"),
    [
        ("Y = 9; Y ~ Binomial(10, pi); pi ~ Beta(2, 2)", "Beta(2 + 9, 2 + 10 - 9) = Beta(11, 3)"),
        ("Y = [2, 8]; Y ~ Poisson(l); l ~ Gamma(3, 1)", "Gamma(3 + 10, 1 + 2) = Gamma(13, 3)"),
        (GLOBE, "Beta(1 + 6, 1 + 9 - 6) = Beta(7, 4)"),
    ],
)
def test_the_update_is_shown_as_arithmetic(fitted, text, arithmetic):
    assert fitted(text, "exact").details["updates"][0]["arithmetic"] == arithmetic


@pytest.mark.parametrize(
    "text",
    [
        "y = [1, 0, 1]; y ~ Bernoulli(1 - p); p ~ BetaMean(0.3, 8)",
        "y = [3, 0, 5]; y ~ Geometric(p); p ~ Beta(2, 3)",
        "y = [3, 0, 5]; t = [2, 1, 4]; y ~ Poisson(t * r / 2); r ~ Exponential(0.5)",
        "t = [2, 1, 4]; d = [1, 0, 1]; t ~ Exponential(r) censored if d == 0; r ~ Gamma(2, 1)",
        "y = [3, 1, 5]; s = [2, 1, 4]; y ~ Normal(3 - s * m, s); m ~ Normal(1, 2)",
        "y = [3, 1, 5]; log(y) ~ Normal(m, 2); m ~ Normal(1, 2)",
        "y = [3, 1, 5]; g = [1, 2, 1]; y ~ Poisson(r[g]); r[g] ~ Gamma(2, 1)",
        "y = [3, 1, 5]; g = [1, 2, 1]; y ~ Poisson(r) if g == 1; y ~ Poisson(2 * r) if g == 2; "
        "r ~ Gamma(2, 1)",
    ],
)
def test_each_pair_agrees_with_the_grid(fitted, text):
    exact, grid = fitted(text, "exact"), fitted(text, "grid")
    for name, marginal in exact.marginals.items():
        other = grid.marginals[name]
        assert (marginal.mean, marginal.sd) == pytest.approx((other.mean, other.sd), 1e-3)
        assert exact.pooled(name).mean() == pytest.approx(marginal.mean, abs=marginal.sd / 20)
    assert exact.log_marginal_likelihood == pytest.approx(grid.log_marginal_likelihood, abs=1e-3)


def test_the_marginal_likelihood_needs_a_proper_prior(fitted):
    assert np.exp(fitted(GLOBE, "exact").log_marginal_likelihood) == pytest.approx(0.1)
    flat = fitted("y = [10000001, 10000002, 10000003]; y ~ Normal(m, 1); m ~ Flat()", "exact")
    assert flat.log_marginal_likelihood is None
    assert flat.marginals["m"].label == "Normal(10000002, 0.5774)"


def test_a_model_with_nothing_unknown_gives_the_probability_of_its_data(fitted):
    fit = fitted("y = 3; y ~ dgampois(10, 2)", "exact")
    assert fit.log_marginal_likelihood == pytest.approx(-2.74419, abs=1e-5)


def test_prior_only_ignores_the_data(fitted):
    assert fitted(GLOBE, "exact", prior_only=True).marginals["p"].label == "Beta(1, 1)"


def test_definitions_are_as_exact_as_parameters(fitted):
    fit = fitted(f"{GLOBE}; odds = p / (1 - p); ok = p < 2", "exact")
    odds = stats.betaprime(7, 4)
    assert fit.marginals["odds"].mean == pytest.approx(odds.mean(), 1e-4)
    assert fit.marginals["odds"].interval(0.9) == pytest.approx(odds.interval(0.9), 1e-3)
    assert fit.marginals["ok"].sd == 0
    assert fit.pooled("odds") == pytest.approx(fit.pooled("p") / (1 - fit.pooled("p")))


@pytest.mark.parametrize("engine", ["exact", "grid"])
def test_weighted_points_give_a_probability_to_five_places(fitted, engine):
    rows, weights = weighted_points(
        fitted("Y = 14; Y ~ Binomial(100, pi); pi ~ Beta(4, 6)", engine)
    )
    assert weights @ (rows[:, 0] < 0.2) == pytest.approx(stats.beta(18, 92).cdf(0.2), abs=4e-6)


@pytest.mark.parametrize("engine", ["exact", "grid"])
def test_a_definition_of_two_parameters_has_a_smooth_density(fitted, engine):
    gap = fitted("a ~ Normal(0, 3); b ~ Normal(0, 4); gap = a - b", engine).marginals["gap"]
    x, truth = np.linspace(-14, 14, 200), stats.norm(0, 5)
    assert gap.density(x) == pytest.approx(truth.pdf(x), abs=0.05 * truth.pdf(0))
    assert gap.interval(0.89) == pytest.approx(truth.interval(0.89), 0.01)


@pytest.mark.parametrize("engine", ["exact", "grid"])
def test_weighted_points_cover_two_parameters(fitted, engine):
    text = "x = 1; y = 2; x ~ Normal(a, 1); y ~ Normal(b, 1); c(a, b) ~ Normal(0, 1)"
    rows, weights = weighted_points(fitted(text, engine))
    assert weights @ (rows[:, 0] < rows[:, 1]) == pytest.approx(stats.norm.cdf(0.5), abs=3e-4)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("W = 6; W ~ Binomial(9, p); p ~ Uniform(0.5, 1)", "prior of p"),
        ("W = 6; W ~ Binomial(9, p); p ~ Beta(2, 2) T[0.2, ]", "prior of p"),
        ("W = 6; W ~ Binomial(9, p * p); p ~ Beta(2, 2)", "not simply one parameter"),
        ("W = 6; W ~ Poisson(r + 1); r ~ Gamma(2, 2)", "not simply one parameter"),
        ("W = 6; W ~ Poisson(r) T[1, ]; r ~ Gamma(2, 2)", "no conjugate prior"),
        ("W = 6; W ~ Poisson(p); p ~ Beta(2, 2)", "needs a Gamma prior"),
        ("y = 6; y ~ Normal(m, s); m ~ Flat(); s ~ Exponential(1)", "sd of y is not known"),
        ("m ~ Flat()", "improper"),
    ],
)
def test_what_is_not_conjugate_is_refused_with_the_engine_to_use(text, reason):
    model = model_of(text)
    assert exact_posterior(model) == {}
    with pytest.raises(Refusal, match=f"{reason}.*Use the grid"):
        ENGINES["exact"].start(model, Settings())


@pytest.mark.parametrize(
    ("text", "engine"),
    [
        (GLOBE, "exact"),
        ("seen = [1, 0, 1]; seen ~ Bernoulli(blue / 4); blue ~ DiscreteUniform(0, 4)", "grid"),
        ("W = 6; W ~ Binomial(9, p); p ~ Density(p >= 0.5, 0, 1)", "metropolis"),
        ("y = [1, 2]; y ~ Normal(m, s); m ~ Flat(); s ~ Exponential(1)", "nuts"),
    ],
)
def test_auto_says_which_and_why(text, engine):
    choice = choose(model_of(text), Settings())
    assert choice.engine.name == engine
    assert choice.reason.startswith(f"Auto chose {choice.engine.title}, because")


def test_an_unknown_engine_is_a_mistake():
    with pytest.raises(InputError, match="Choose from auto"):
        choose(model_of(GLOBE), Settings(engine="gibbs"))


def test_more_draws_keep_the_earlier_ones():
    run = ENGINES["exact"].start(model_of(GLOBE), Settings(draws=50))
    run.advance(seconds=10)
    first = run.fit()
    run.extend(25)
    run.advance(seconds=10)
    assert (run.fit().total_draws, run.fit().key) == (75, first.key)
    assert np.array_equal(run.fit().matrix()[:50], first.matrix())
    assert first.settings.seed is not None
    with pytest.raises(Refusal, match="memory"):
        run.extend(10**12)
