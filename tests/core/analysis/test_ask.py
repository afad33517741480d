import numpy as np
import pytest
from scipy import stats

from core.analysis.ask import ask, ask_each
from core.analysis.odds import odds
from core.analysis.suggested_questions import suggestions
from core.errors import InputError, Refusal
from core.fit import Chain, Fit, Quantity
from core.settings import GridRange
from tests.core.analysis.fitting import GLOBE, MARBLES, fitted, line_fit

MUSEUM = "Y = 14\nY ~ Binomial(100, pi)\npi ~ Beta(4, 6)"
GROUPS = 'g = ["f", "m", "m"]\ny = [1, 4, 6]\ny ~ Normal(a[g], 1)\na[g] ~ Normal(0, 1)'


def bare(**columns):
    quantities = tuple(Quantity(name) for name in columns)
    return Fit("file", quantities, (Chain(np.column_stack(list(columns.values()))),))


@pytest.mark.parametrize("engine", ["exact", "grid"])
def test_a_hypothesis_is_weighed_from_masses(engine):
    found = odds(fitted(MUSEUM, engine=engine), "pi < 0.2")
    assert found.posterior.mean == pytest.approx(0.84899, abs=1e-5)
    assert found.posterior.mcse == 0
    assert found.prior.mean == pytest.approx(stats.beta.cdf(0.2, 4, 6), rel=1e-9)
    assert found.bayes_factor == pytest.approx(60.02, abs=0.01)


@pytest.mark.parametrize("engine", ["metropolis", "nuts"])
def test_chains_give_the_same_answer_within_their_error(engine):
    found = odds(fitted(MUSEUM, engine=engine), "pi < 0.2")
    assert 0.002 < found.posterior.mcse < 0.02
    assert abs(found.posterior.mean - 0.84899) < 4 * found.posterior.mcse
    assert abs(found.bayes_factor / 60.02 - 1) < 4 * found.relative_error


def test_the_error_allows_for_autocorrelation():
    found = ask(fitted(GLOBE, engine="metropolis", step=0.03), "p")
    assert found.mcse > 3 * found.sd / np.sqrt(len(found.values))


def test_the_prior_probability_of_two_tails_and_of_a_far_one():
    fit = fitted("y = 7\ny ~ Normal(m, 0.5)\nm ~ Normal(0, 1)")
    assert odds(fit, "abs(m) > 2").prior.mean == pytest.approx(2 * stats.norm.sf(2))
    assert odds(fit, "m > 6").prior.mean == pytest.approx(stats.norm.sf(6), rel=1e-6)


def test_a_hypothesis_about_several_parameters_simulates_its_prior():
    found = odds(fitted(GROUPS), 'a["m"] - a["f"] > 1')
    assert abs(found.prior.mean - stats.norm.sf(1, 0, np.sqrt(2))) < 4 * found.prior.mcse


def test_a_count_hypothesis():
    found = odds(fitted(MARBLES), "blue == 3")
    assert (found.prior.mean, found.posterior.mean) == pytest.approx((0.2, 0.45))


@pytest.mark.parametrize(
    ("prior", "hypothesis", "why"),
    [("Flat()", "m > 0", "improper"), ("Normal(0, 1)", "m == 0", "never holds")],
)
def test_no_bayes_factor_without_prior_odds(prior, hypothesis, why):
    with pytest.raises(Refusal, match=why):
        odds(fitted(f"y = 1\ny ~ Normal(m, 1)\nm ~ {prior}"), hypothesis)


def test_a_grid_of_the_users_own_is_summed_as_it_stands():
    fit = fitted(GLOBE, engine="grid", grid={"p": GridRange(0, 1, 20)})
    points = np.linspace(0, 1, 20)
    masses = stats.binom.pmf(6, 9, points)
    share = masses[points < 0.5].sum() / masses.sum()
    assert ask(fit, "p < 0.5").mean == pytest.approx(share)
    assert ask(fit, "p").between(0, 0.5).mean == pytest.approx(share)


def test_a_function_of_an_exact_posterior():
    found, beta = ask(fitted(GLOBE), "p / (1 - p)"), stats.betaprime(7, 4)
    assert (found.mean, found.sd) == pytest.approx((beta.mean(), beta.std()), rel=1e-3)
    assert found.interval(0.5) == pytest.approx(beta.interval(0.5), rel=1e-4)
    assert found.between(1, 2).mean == pytest.approx(beta.cdf(2) - beta.cdf(1), abs=1e-4)


@pytest.mark.parametrize("engine", ["exact", "grid", "nuts"])
def test_a_highest_density_interval_reaches_a_bound(engine):
    fit = fitted("W = 3\nW ~ Binomial(3, p)\np ~ Uniform(0, 1)", engine=engine)
    [(low, high)] = ask(fit, "p").highest_density(0.5)
    assert high == 1
    assert low == pytest.approx(0.5**0.25, abs=0.015)


def test_two_modes_get_an_interval_each():
    fit = fitted("y = 4\ny ~ Normal(m^2, 0.5)\nm ~ Normal(0, 3)", engine="grid")
    left, right = ask(fit, "m").highest_density(0.89)
    assert left == pytest.approx((-right[1], -right[0]), abs=0.01)
    assert right == pytest.approx((1.78, 2.19), abs=0.02)


def test_each_level_gets_an_answer():
    fit = fitted(GROUPS)
    means = {each.name: each.mean for each in ask_each(fit, "2 * a")}
    assert means == pytest.approx({"2 * a[f]": 1, "2 * a[m]": 20 / 3}, abs=0.1)
    with pytest.raises(InputError, match="2 values"):
        ask(fit, "a")


def test_an_undefined_value_is_never_averaged_away():
    with pytest.raises(InputError, match=r"not a finite number in 17\.2%"):
        ask(fitted(GLOBE), "log(p - 0.5)")


def test_draws_with_no_model_can_be_asked_but_have_no_prior():
    fit = bare(a=np.arange(100.0), b=np.full(100, 74.5))
    assert ask(fit, "a > b").mean == 0.25
    with pytest.raises(Refusal, match="without their model"):
        odds(fit, "a > b")


def test_suggestions_start_with_the_slope():
    assert suggestions(line_fit())[0] == "b"
