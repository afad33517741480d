from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from core.analysis.ask import ask, result_of
from core.analysis.garden import garden, has_garden
from core.analysis.update import updating
from core.errors import InputError
from core.plots.analysis.garden import show_garden
from core.plots.figure import Segments
from tests.core.analysis.fitting import GLOBE, MARBLES, fitted, line_fit

COUNTS = np.array([2, 8, 0, 5, 3])


@cache
def counts_fit():
    return fitted("y ~ Poisson(rate)\nrate ~ LogNormal(1, 1)", {"y": COUNTS}, engine="grid")


def test_the_order_in_the_story_is_the_order_played():
    played = updating(fitted(f"# The tosses were W L W W W L W L W.\n{GLOBE}"))
    assert played.describe(9) == "W L W W W L W L W"
    labels = [played.step(count).fit.marginals["p"].label for count in (0, 1, 2, 5, 9)]
    assert labels == ["Beta(1, 1)", "Beta(2, 1)", "Beta(2, 2)", "Beta(5, 2)", "Beta(7, 4)"]


def test_a_story_that_does_not_match_the_count_is_ignored():
    assert updating(fitted(f"# W W W L\n{GLOBE}")).describe(9) == "1 1 0 1 1 0 1 1 0"


@settings(max_examples=6)
@given(st.integers(0, 1000))
def test_each_posterior_is_the_last_one_times_a_likelihood_in_any_order(seed):
    played = updating(counts_fit()).shuffled(seed)
    rate = np.linspace(1e-4, 60, 60_000)
    carried = stats.lognorm.pdf(rate, 1, 0, np.e)
    for count in range(1, 6):
        carried *= stats.poisson.pmf(int(played.text(count - 1)), rate)
        mean = ask(played.step(count).fit, "rate").mean
        assert mean == pytest.approx(np.average(rate, weights=carried), rel=1e-3)
    assert mean == pytest.approx(ask(counts_fit(), "rate").mean, rel=1e-6)


def test_a_shuffled_regression_ends_at_the_whole_posterior():
    played = updating(line_fit()).shuffled(1)
    last, whole = ask(played.step(60).fit, "b"), ask(line_fit(), "b")
    assert abs(last.mean - whole.mean) < 4 * np.hypot(last.mcse, whole.mcse)
    assert ask(played.step(6).fit, "b").sd > 2 * whole.sd


def test_observations_can_be_added():
    tosses = updating(fitted(GLOBE)).plus("0").plus("0").plus("1")
    assert tosses.step(12).fit.marginals["p"].label == "Beta(8, 6)"
    logs = updating(fitted("y = [1]\nlog(y) ~ Normal(m, 1)\nm ~ Normal(0, 1)")).plus("20")
    assert ask(logs.step(2).fit, "m").mean == pytest.approx(np.log(20) / 3, abs=1e-4)
    slope = updating(fitted("x = [1]\ny = [1]\ny ~ Normal(b * x, 1)\nb ~ Normal(0, 1)"))
    assert ask(slope.plus("y=10, x=2").step(2).fit, "b").mean == pytest.approx(3.5, abs=1e-4)


@pytest.mark.parametrize("typed", ["-1", "2.5", "many", "", "x=3"])
def test_an_impossible_observation_is_refused(typed):
    with pytest.raises(InputError):
        updating(counts_fit()).plus(typed)


def test_an_improper_prior_waits_for_data():
    played = updating(fitted("y = [1, 2, 6]\ny ~ Normal(m, 1)\nm ~ Flat()"))
    assert "improper" in played.step(0).problem
    assert ask(played.step(2).fit, "m").mean == pytest.approx(1.5, abs=1e-4)


@given(st.integers(1, 5000), st.integers(2, 40))
def test_landmarks_rise_from_the_first_observation_to_the_last(size, most):
    played = updating(counts_fit())
    counts = type(played)(played.source, played.model, np.zeros((size, 2), int)).landmarks(most)
    assert (counts[0], counts[-1], len(counts)) == (1, size, min(size, most))
    assert counts == sorted(set(counts))


def test_the_garden_counts_the_ways():
    played = updating(fitted(MARBLES))
    found = garden(played)
    assert found.ways == [0, 3, 8, 9, 0]
    assert found.plausibility == pytest.approx([0, 0.15, 0.4, 0.45, 0])
    assert garden(played.plus("1")).ways == [0, 3, 16, 27, 0]
    outermost = [
        next(m for m in panel.marks if isinstance(m, Segments) and m.colour == "posterior")
        for panel in show_garden(found).figure.panels
    ]
    assert [len(lit.x0) for lit in outermost] == found.ways


def test_the_garden_weighs_the_ways_by_the_prior():
    fit = fitted("k = 2\nk ~ Binomial(3, blue / 6)\nblue ~ Binomial(6, 0.3)")
    assert garden(updating(fit)).plausibility == pytest.approx(fit.marginals["blue"].masses)
    assert not has_garden(updating(fitted(GLOBE)))


def test_a_continuous_definition_of_an_exact_fit_is_a_curve():
    text = "a = 41; b = 33\na ~ Binomial(50, p); b ~ Binomial(50, q)\n"
    fit = fitted(text + "p ~ Beta(2, 2); q ~ Beta(2, 2)\ngain = p - q", engine="exact")
    gain = result_of(fit, "gain")
    places, density = gain.curve
    assert not gain.is_stems
    assert np.trapezoid(density, places) == pytest.approx(1, abs=0.01)
    assert gain.mean == pytest.approx((43 - 35) / 54, abs=1e-3)
