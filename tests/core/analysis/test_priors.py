import numpy as np
import pytest

from core.analysis.ask import ask
from core.analysis.priors import own_prior, try_priors, with_prior
from core.analysis.sensitivity import power_scale, sensitivity
from core.analysis.suggested_priors import suggested_priors
from core.language import build_model
from core.plots.analysis.priors import show_sensitivity
from tests.core.analysis.fitting import GLOBE, fitted


def test_the_globe_is_offered_a_step_and_a_peak():
    fit = fitted(GLOBE)
    found = [ask(each.fit, "p") for each in try_priors(fit, "p", suggested_priors(fit, "p"))]
    figures = [(each.mean, each.sd) for each in found]
    assert np.array(figures) == pytest.approx(
        np.array([[0.68139, 0.10298], [0.58583, 0.11913]]), abs=1e-4
    )


def test_an_approximations_error_is_not_taken_for_a_move():
    assert ask(own_prior(fitted(GLOBE, engine="quap"), "p").fit, "p").mean == pytest.approx(7 / 11)


def test_a_mistaken_prior_does_not_stop_the_others():
    priors = ["Betta(2, 2)", "3", "Beta(1, 1)\nq ~ Beta(1, 1)", "Beta(2, 2)"]
    *wrong, right = try_priors(fitted(GLOBE), "p", priors)
    assert [each.fit for each in wrong] == [None] * 3
    assert "Beta" in wrong[0].problem
    assert right.fit.marginals["p"].label == "Beta(8, 5)"


def test_only_the_prior_is_rewritten():
    text = "y = 1\ny ~ Normal(a + b, s)\nc(a, b) ~ dnorm(0, 1), # both\ns ~ Normal(0, 1) T[0, ]"
    model = build_model(text)
    assert with_prior(model, "b", "Cauchy(0, 2)") == text.replace("dnorm(0, 1)", "Cauchy(0, 2)")
    assert with_prior(model, "s", "Gamma(2, 1)").endswith("both\ns ~ Gamma(2, 1)")


def stepped_sensitivity(values, log_term, power=1.01):
    """The paper's own recipe: reweight, then measure the cumulative Jensen-Shannon distance."""

    def distance(x, weights):
        order = np.argsort(x)
        gaps = np.diff(x[order])
        p = np.arange(1, len(x)) / len(x)
        q = np.cumsum(weights[order] / weights.sum())[:-1]
        divergence = gaps @ (p * np.log2(2 * p / (p + q)) + q * np.log2(2 * q / (p + q)))
        return np.sqrt(divergence / (gaps @ (p + q)))

    both = (np.exp((each - 1) * log_term) for each in (power, 1 / power))
    return sum(max(distance(values, w), distance(-values, w)) for w in both) / (2 * np.log2(power))


def test_the_limit_agrees_with_small_steps():
    x = np.random.default_rng(0).gamma(3, size=4000)
    logs = np.array([-0.5 * (x - 6) ** 2, np.log(x)])
    assert sensitivity(x, logs) == pytest.approx(
        [stepped_sensitivity(x, each) for each in logs], rel=0.01
    )


@pytest.mark.parametrize("engine", ["exact", "quap", "nuts"])
@pytest.mark.parametrize(
    ("sd", "prior", "finding"),
    [
        (1, "Normal(0, 100)", ""),
        (1, "Normal(0, 0.5)", "prior and data may conflict"),
        (99, "Normal(5, 1)", "prior dominates"),
    ],
)
def test_power_scaling_tells_the_three_cases_apart(engine, sd, prior, finding):
    fit = fitted(f"y = [4, 5, 6]\ny ~ Normal(m, {sd})\nm ~ {prior}", engine=engine)
    assert [each.finding for each in power_scale(fit)] == [finding]


def test_a_step_prior_is_not_called_harmless():
    fit = fitted("W = 6\nW ~ Binomial(9, p)\np ~ Density(p >= 0.5, 0, 1)", engine="grid")
    assert "only their bounds can matter" in show_sensitivity(power_scale(fit)).headline


def test_a_spread_that_the_data_have_narrowed_is_not_called_dominated_by_its_prior():
    table = {"y": [-3.0, 1.0, 4.0, -1.0, 0.0, 2.5, -2.0, 0.5], "g": list("abcdefgh")}
    text = "y ~ Normal(a[g], 0.1)\na[g] ~ Normal(0, tau)\ntau ~ Exponential(0.5)"
    fit = fitted(text, table, engine="nuts")
    assert ask(fit, "tau").sd < 2 / 3  # a third of the prior's
    assert {e.name: e.finding for e in power_scale(fit) if e.finding} == {"tau": "prior matters"}
