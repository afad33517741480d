from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from core.analysis import check, recovery
from core.analysis.outcomes import outcome_of
from core.analysis.recovery import recover
from core.errors import Refusal
from core.plots.analysis.check import checks_for, show_check
from core.plots.analysis.recovery import show_recovery
from tests.core.analysis.fitting import GLOBE, fitted, line_fit, pinned

LASTING = "t ~ Exponential(rate) censored if died == 0\nrate ~ Gamma(2, 2)"


def censored_table():
    t = np.random.default_rng(5).exponential(1, 300)
    return {"t": np.minimum(t, 0.8), "died": (t < 0.8).astype(float)}


def test_a_statistic_exposes_a_wrong_model_and_clears_a_right_one():
    rng = np.random.default_rng(0)
    text = "y ~ Poisson(rate)\nrate ~ Gamma(1, 0.1)"
    tails = [
        check.statistic(check.replicate(fitted(text, {"y": y})), "sd").tail
        for y in (rng.poisson(6, 100), rng.negative_binomial(2, 0.25, 100))
    ]
    assert 0.05 < tails[0] < 0.95
    assert tails[1] == 0


def test_replicates_follow_the_posterior_predictive_distribution():
    found = check.counts(check.replicate(fitted(GLOBE)))
    assert list(found.observed) == [0, 0, 0, 0, 0, 0, 1, 0, 0, 0]
    exact = stats.betabinom.pmf(np.arange(10), 9, 7, 4)
    assert found.simulated.mean(axis=0) == pytest.approx(exact, abs=0.025)


def test_censored_rows_count_as_lying_beyond_their_limit():
    table = censored_table()
    found = check.replicate(pinned(LASTING, table, rate=1))
    beyond = found.completed[:, table["died"] == 0]
    assert beyond.min() >= 0.8
    assert beyond.mean() == pytest.approx(1.8, abs=0.02)
    assert 0.05 < check.statistic(found, "mean").tail < 0.95
    taken_as_exact = replace(found, completed=np.broadcast_to(table["t"], found.simulated.shape))
    assert check.statistic(taken_as_exact, "mean").tail == 1
    assert checks_for(found.of)[0] == "survival"
    assert "densities" not in checks_for(found.of)


def test_kaplan_meier_equals_scipys():
    rng = np.random.default_rng(2)
    t, cut = rng.integers(1, 12, 50).astype(float), rng.random(50) < 0.3
    theirs = stats.ecdf(stats.CensoredData.right_censored(t, cut)).sf
    times, lasting = check.kaplan_meier(t, cut)
    assert lasting == pytest.approx(theirs.evaluate(times))


def test_calibration_shows_chances_that_are_too_bold():
    rng = np.random.default_rng(4)
    x = rng.normal(size=2000)
    table = {"x": x, "y": (rng.logistic(size=2000) < x).astype(float)}
    text = "y ~ Bernoulli(inv_logit(b * x))\nb ~ Normal(0, 5)"
    right, bold = (check.binned(check.replicate(pinned(text, table, 200, b=b))) for b in (1, 4))
    assert np.abs(right.observed - right.expected).mean() < 0.05
    assert np.abs(bold.observed - bold.expected).mean() > 0.12


def test_runs_and_switches():
    tosses = np.array([[1, 0, 1, 1, 1, 0, 1, 0, 1.0]])
    assert check.STATISTICS["longest run"](tosses) == [3]
    assert check.STATISTICS["switches"](tosses) == [6]


def test_the_checks_suit_the_outcome():
    assert checks_for(outcome_of(line_fit().model)) == [
        "densities",
        "statistic",
        "intervals",
        "residuals",
    ]
    assert checks_for(outcome_of(fitted(GLOBE).model)) == ["bars"]


@pytest.mark.parametrize(("text", "table"), [(GLOBE, None), (LASTING, censored_table())])
def test_a_sound_model_covers_its_parameters(text, table):
    *_, found = recover(fitted(text, table), rounds=60, prob=0.5)
    assert stats.binomtest(int(found.covered.sum()), 60, 0.5).pvalue > 0.01
    assert np.corrcoef(found.truth[:, 0], found.median[:, 0])[0, 1] > 0.8
    assert not show_recovery(found).notes


def test_recovery_fails_when_the_refit_ignores_the_simulated_data(monkeypatch):
    monkeypatch.setattr(recovery, "with_outcomes", lambda model, *_: model)
    *_, found = recover(fitted(GLOBE), rounds=30)
    assert "miss more often" in show_recovery(found).notes[0]


def test_an_improper_prior_gives_no_true_values_so_the_posterior_does():
    fit = fitted("y = [1, 2, 3]\ny ~ Normal(m, 1)\nm ~ Flat()")
    assert not next(recover(fit)).from_prior
    with pytest.raises(Refusal, match="improper"):
        next(recover(fit, from_prior=True))


def test_a_simulation_that_ties_with_the_data_is_not_called_higher():
    fit = fitted("y = [5, 5, 4, 5, 3, 5]\ny ~ Binomial(5, p)\np ~ Beta(2, 2)")
    found = check.statistic(check.replicate(fit), "maximum")
    above, tied = found.above_and_tied
    assert above == 0 and tied > 0.5 and found.tail == tied / 2


def test_discrete_intervals_are_set_against_the_share_that_the_model_expects():
    fit = pinned("y ~ Poisson(m)\nm ~ Exponential(1)", {"y": [0, 1, 2, 3, 9] * 8}, m=1.5)
    low, high = stats.poisson.interval(0.89, 1.5)
    due = stats.poisson.cdf(high, 1.5) - stats.poisson.cdf(low - 1, 1.5)
    headline = show_check(check.replicate(fit), "intervals", 0.89).headline
    assert headline.startswith("80% of the rows") and headline.endswith(f"expects {due:.0%}")
