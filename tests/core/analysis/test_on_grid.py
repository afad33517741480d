"""A grid that the user chose answers as its own table does."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from core.analysis.ask import ask
from core.analysis.odds import odds
from core.diagnostics.summary import summarise
from core.engines.grid_axes import textbook_axis
from core.errors import Refusal
from core.fit import Quantity
from core.settings import GridRange
from tests.core.analysis.fitting import fitted

POLL = "Y = 9\nY ~ Binomial(10, pi)\npi ~ Beta(2, 2)"


def on_grid(text, **ranges):
    return fitted(text, engine="grid", grid={name: GridRange(*it) for name, it in ranges.items()})


def table(count):
    points = np.arange(count) / (count - 1)
    prior = stats.beta.pdf(points, 2, 2)
    product = prior * stats.binom.pmf(9, 10, points)
    return prior / prior.sum(), product / product.sum()


@given(st.integers(-9999, 9999), st.integers(1, 999), st.integers(2, 300), st.integers(0, 6))
def test_each_point_is_the_number_that_would_be_typed(low, step, count, places):
    typed = [float(Fraction(low + step * at, 10**places)) for at in range(count)]
    axis = textbook_axis(Quantity("x"), GridRange(typed[0], typed[-1], count))
    assert axis.points.tolist() == typed


@pytest.mark.parametrize(
    ("count", "question", "rows"),
    [
        (6, "pi <= 0.6", slice(4)),
        (6, "pi < 0.7", slice(4)),
        (6, "pi < 0.78", slice(4)),
        (6, "pi == 0.8", slice(4, 5)),
        (11, "pi <= 0.7", slice(8)),
        (11, "pi == 0.7", slice(7, 8)),
        (11, "1 - pi > 0.3", slice(7)),
        (11, "3 * pi == 2.1", slice(7, 8)),
        (11, "pi >= 0.3 and pi <= 0.7", slice(3, 8)),
        (4, "pi == 2 / 3", slice(2, 3)),
    ],
)
def test_a_hypothesis_sums_the_rows_of_the_table(count, question, rows):
    before, after = (column[rows].sum() for column in table(count))
    found = odds(on_grid(POLL, pi=(0, 1, count)), question)
    assert found.posterior.mean == pytest.approx(after, rel=1e-9)
    assert found.bayes_factor == pytest.approx(after / (1 - after) * (1 - before) / before)


def test_a_value_between_the_points_has_no_bayes_factor():
    with pytest.raises(Refusal, match="never holds"):
        odds(on_grid(POLL, pi=(0, 1, 6)), "pi == 0.5")


def test_the_prior_beyond_a_narrow_range_still_counts():
    fit = on_grid("y = 150\ny ~ Normal(m, 2)\nm ~ Normal(178, 20)", m=(130, 170, 4001))
    assert odds(fit, "m > 151").prior.mean == pytest.approx(stats.norm.sf(151, 178, 20), abs=2e-4)


def test_a_pole_at_a_point_leaves_the_prior_odds_finite():
    fit = on_grid("Y = 2\nY ~ Binomial(9, pi)\npi ~ Beta(0.5, 0.5)", pi=(0, 1, 20))
    assert odds(fit, "pi < 0.5").prior.mean == pytest.approx(0.5)


def test_two_parameters_can_tie():
    text = "x = 3\ny = 4\nx ~ Binomial(9, a)\ny ~ Binomial(9, b)\nc(a, b) ~ Beta(2, 2)"
    found = odds(on_grid(text, a=(0, 1, 11), b=(0, 1, 11)), "b - a == 0.1")
    prior, points = table(11)[0], np.arange(11) / 10
    a, b = (prior * stats.binom.pmf(count, 9, points) for count in (3, 4))
    assert found.posterior.mean == pytest.approx(a[:-1] @ b[1:] / (a.sum() * b.sum()))
    assert found.prior.mean == pytest.approx(prior[:-1] @ prior[1:], abs=0.005)


@pytest.mark.parametrize("count", [6, 20, 80, 81, 500])
def test_the_summary_and_a_question_give_one_interval(count):
    fit = on_grid(POLL, pi=(0, 1, count))
    figures, answer = summarise(fit).figures("pi"), ask(fit, "pi")
    assert (figures["median"], *figures["interval"]) == (answer.median, *answer.interval())
    assert count != 6 or (answer.median, *answer.interval()) == (0.8, 0.6, 0.8)


PAIR = "x = 8\ny = 3\nx ~ Binomial(10, a)\ny ~ Binomial(10, b)\nc(a, b) ~ Beta(1, 1)\nd = a - b"


def test_the_ends_of_two_ranges_weigh_in_full_in_the_prior():
    prior = odds(on_grid(PAIR, a=(0, 1, 11), b=(0, 1, 11)), "d > 0.3").prior
    assert abs(prior.mean - 28 / 121) < 4 * prior.mcse


@pytest.mark.parametrize("question", ["d", "a - b"])
def test_a_difference_has_one_value_for_each_diagonal(question):
    fit = on_grid(PAIR, a=(0, 1, 11), b=(0, 1, 11))
    answer = ask(fit, question)
    assert set(answer.masses[0]) <= set(np.arange(-10, 11) / 10)
    assert len(answer.highest_density()) == 1
    assert answer.interval() == tuple(summarise(fit).figures("d")["interval"]) == (0.1, 0.7)


def test_a_found_grid_of_few_points_is_still_read_as_continuous():
    fit = fitted("c(a, b, d) ~ Normal(0, 1)", engine="grid")
    assert ask(fit, "a").interval() == pytest.approx(stats.norm.interval(0.89), abs=0.01)
