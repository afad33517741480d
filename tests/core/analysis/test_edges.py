"""Answers where a posterior has no parameter to speak of, or is asked about its far tails."""

import numpy as np
import pytest
from scipy import stats

from core.analysis.ask import ask
from core.analysis.check import replicate
from core.analysis.loo import loo
from core.analysis.odds import odds
from core.analysis.predict import predict
from core.analysis.request import read_request
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.errors import Refusal
from core.plots.analysis.ask import answer, show_answer
from core.plots.analysis.exhibit import probability
from tests.core.analysis.everything import checking, predicting
from tests.core.analysis.fitting import fitted

GROUPS = 'g = ["A", "B"]\ny = [8, 3]\ny ~ Binomial(10, p[g])\np[g] ~ Beta(1, 1)'
CONFLICT = "W = 14\nW ~ Binomial(100, p)\np ~ Beta(45, 55)"


@pytest.mark.parametrize("seed", [1, 2])
def test_an_exact_fit_predicts_a_new_level_from_its_whole_prior(seed):
    found = predict(fitted(GROUPS, engine="exact", seed=seed), "g=C")
    chance = found.chance("==", 5)
    assert abs(found.expected.mean - 5) < 4 * found.expected.mcse
    assert found.expected.sd == pytest.approx(10 / 12**0.5, rel=0.03)
    assert abs(chance.mean - 1 / 11) < 4 * chance.mcse


def test_a_point_null_predicts_its_own_distribution():
    count = predict(fitted("W = 6\nW ~ Binomial(9, 0.5)")).chance("==", 6)
    assert count.mean == pytest.approx(stats.binom.pmf(6, 9, 0.5))
    assert probability(count) == "0.16406"
    real = predict(fitted("y = [1, 2]\ny ~ Normal(0, 1)")).chance(">", 1)
    assert abs(real.mean - stats.norm.sf(1)) < 4 * real.mcse < 0.01


@pytest.mark.parametrize("text", ["W = 6\nW ~ Binomial(9, 0.5)", "y = [1, 2]\ny ~ Normal(0, 1)"])
def test_a_point_null_is_judged_and_checked_like_any_model(text):
    fit = fitted(text)
    assert judge(fit, summarise(fit)).ok
    assert len(np.unique(replicate(fit).simulated[:, 0])) > 5
    assert all(exhibit.figure.panels for exhibit in (*predicting(fit), *checking(fit)))


def test_a_bayes_factor_keeps_its_digits_in_either_far_tail():
    fit = fitted(CONFLICT, engine="exact")
    before, after = stats.beta(45, 55), stats.beta(59, 141)
    factor = after.cdf(0.1) / after.sf(0.1) * before.sf(0.1) / before.cdf(0.1)
    assert odds(fit, "p < 0.1").bayes_factor == pytest.approx(factor, rel=1e-6)
    assert odds(fit, "p > 0.1").bayes_factor == pytest.approx(1 / factor, rel=1e-6)
    assert ask(fit, "p > 0.8").mean == pytest.approx(after.sf(0.8), rel=1e-6)


@pytest.mark.parametrize("question", ["p == 0.5", "p != 0.5", "p < 1", "p > 0", "p > 2"])
def test_a_certainty_has_no_bayes_factor(question):
    fit = fitted("W = 2\nW ~ Binomial(4, p)\np ~ Beta(2, 2)", engine="exact")
    assert ask(fit, question).mean in (0, 1)
    with pytest.raises(Refusal, match=r"(never|always) holds"):
        odds(fit, question)


def test_a_chance_too_small_for_the_points_is_not_called_zero():
    fit = fitted(GROUPS, engine="exact")
    assert probability(ask(fit, 'p["A"] < 0.1 and p["B"] > 0.7')) == "under 0.00001"


def test_a_long_tail_does_not_round_an_interval_away():
    fit = fitted("W = 3\nW ~ Binomial(3, p)\np ~ Uniform(0, 1)", engine="exact")
    shown = show_answer(answer(fit, "p / (1 - p)"), 0.89)
    assert "median of 5.3, with 89% from 0.9 to 70.2" in shown.headline
    assert "infinite" in shown.notes[0]


@pytest.mark.parametrize(("words", "sign"), [("more than", ">"), ("fewer than", "<")])
def test_a_strict_count_can_be_asked_in_words(words, sign):
    assert read_request(f"{words} 60 of 100").test == ("", sign, "60")


@pytest.mark.parametrize("seed", range(3, 8))
def test_leaving_out_the_only_row_gives_the_marginal_likelihood(seed):
    fit = fitted("W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)", engine="exact", seed=seed)
    assert loo(fit).loo.pointwise == pytest.approx([np.log(0.1)])
