from dataclasses import replace

import numpy as np
import pytest

from core.analysis.compare import compare, influential_rows, on_common_rows, with_current
from core.analysis.loo import loo
from core.analysis.same_data import DifferentData
from core.data.table import Table
from core.errors import Refusal
from core.plots.analysis.compare import show_influence, show_parameters, show_ranking
from core.plots.analysis.text import answers_text
from tests.core.analysis.fitting import GLOBE, LINE, fitted, line_fit, line_table

MEAN = "y ~ Normal(m, 3)\nm ~ Normal(0, 20)"


def test_the_model_that_made_the_data_ranks_first():
    best, other = compare({"mean": fitted(MEAN, line_table()), "line": line_fit()}).entries
    assert (best.name, other.name) == ("line", "mean")
    assert other.loo.difference < -5 * other.loo.difference_se < 0
    assert other.waic.difference == pytest.approx(other.loo.difference, abs=0.5)
    assert (best.loo.weight, best.loo.stacking_weight) == pytest.approx((1, 1), abs=0.01)


@pytest.mark.parametrize(
    ("line", "same"),
    [
        ("log(y) ~ Normal(m, 0.3)", "y ~ LogNormal(m, 0.3)"),
        ("standardize(y) ~ Normal(m, 1)", "y ~ Normal(mean(y) + sd(y) * m, sd(y))"),
    ],
)
def test_a_transformed_outcome_compares_fairly(line, same):
    fits = {t: fitted(f"{t}\nm ~ Normal(0, 5)", line_table(), engine="grid") for t in (line, same)}
    _, second = compare(fits).entries
    assert second.loo.difference == pytest.approx(0, abs=0.05)
    assert second.log_bayes_factor == pytest.approx(0, abs=1e-4)


def test_bayes_factors_come_from_the_marginal_likelihoods():
    step = fitted(GLOBE.replace("Uniform(0, 1)", "Density(p >= 0.5, 0, 1)"), engine="grid")
    fits = {"flat": fitted(GLOBE), "step": step, "chains": fitted(GLOBE, engine="nuts")}
    factors = {entry.name: np.exp(entry.log_bayes_factor) for entry in compare(fits).entries}
    expected = {"flat": 0.1 / 0.165625, "step": 1, "chains": np.nan}
    assert factors == pytest.approx(expected, rel=1e-3, nan_ok=True)


def test_rows_are_paired_however_the_lines_are_cut():
    cut = "y ~ Normal(m, 3) if x > 20\ny ~ Normal(m, 3) if x <= 20\nm ~ Normal(0, 20)"
    fits = {"whole": fitted(MEAN, line_table()), "cut": fitted(cut, line_table())}
    assert compare(fits).entries[1].loo.difference_se < 0.02


@pytest.mark.parametrize(
    ("other", "why"),
    [
        (GLOBE.replace("W", "L"), "predicts W, but b predicts L"),
        (GLOBE.replace("6", "5"), "W differs on 1 row"),
        (GLOBE.replace("9", "12"), "W differs on 1 row"),
    ],
)
def test_fits_to_other_data_are_not_ranked(other, why):
    with pytest.raises(DifferentData, match=why) as raised:
        compare({"a": fitted(GLOBE), "b": fitted(other)})
    assert not raised.value.can_refit


def test_equal_values_on_other_rows_are_not_the_same_observations():
    table = Table.of({"y": [1, 1, 1, 1], "x": [1, 2, 3, 4]})
    fits = {test: fitted(f"keep x {test}\n{MEAN}", table) for test in ("< 4", "> 1")}
    with pytest.raises(DifferentData, match="with 2 in common"):
        compare(fits)


def test_fits_to_different_rows_are_refitted_on_the_common_ones():
    lagged = "y ~ Normal(m + 0.1 * lag(y, {}), 3)\nm ~ Normal(0, 20)"
    fits = {f"lag {k}": fitted(lagged.format(k), line_table(), engine="grid") for k in (1, 4)}
    with pytest.raises(DifferentData, match="59 rows and lag 4 uses 56") as raised:
        compare(fits)
    assert raised.value.can_refit
    again = dict(on_common_rows(fits))
    assert again["lag 4"] is fits["lag 4"]
    assert list(again["lag 1"].model.likelihoods[0].rows) == list(range(4, 60))
    assert len(compare(again).entries) == 2


def test_an_outlier_is_found_by_its_row_in_the_table():
    x, y = (line_table()[name].values[:15].copy() for name in "xy")
    x[2], y[9] = np.nan, 60
    table = Table.of({"x": x, "y": y})
    fit = fitted(LINE, table)
    assert loo(fit).unreliable == 1
    assert influential_rows(fit, table) == [9]
    assert influential_rows(fit, line_table()) == []


def test_the_current_fit_is_listed_unless_it_is_kept_as_it_stands():
    fit = fitted(GLOBE)
    longer = replace(fit, chains=fit.chains * 2)
    assert list(with_current({"kept": fit}, replace(fit))) == ["kept"]
    assert list(with_current({"kept": fit}, longer)) == ["kept", "This fit"]


def test_a_fit_of_the_prior_is_not_ranked():
    with pytest.raises(Refusal, match="prior: This fit ignores the data"):
        compare({"fit": fitted(GLOBE), "prior": fitted(GLOBE, prior_only=True)})


def test_a_kept_fit_whose_chains_failed_is_not_ranked_in_silence():
    stuck = fitted(GLOBE, engine="metropolis", step=1e-4, draws=200)
    assert "verdict on stuck is bad" in compare({"stuck": stuck, "exact": fitted(GLOBE)}).notes[0]
    sound = compare({"nuts": fitted(GLOBE, engine="nuts"), "exact": fitted(GLOBE)})
    assert not any("verdict" in note for note in sound.notes)


def test_influential_rows_name_their_outcome_when_there_are_several():
    text = "u = [0, 1]\nv = [30]\nu ~ Normal(m, 5)\nv ~ Normal(m, 0.5)\nm ~ Normal(0, 20)"
    table = show_influence("fit", fitted(text)).table
    assert (table.header[0], *table.rows[0][:2]) == ("Outcome", "v", "1")


def test_other_censoring_is_not_called_other_data():
    text = "t = [1, 2, 3]\nalive = [0, 1, 1]\nt ~ Exponential(r){}\nr ~ Gamma(2, 2)"
    fits = {"a": fitted(text.format(" censored if alive == 1")), "b": fitted(text.format(""))}
    with pytest.raises(DifferentData, match=r"rows as censored.*on 2 rows, first on row 2"):
        compare(fits)


def test_ordered_labels_are_the_same_observations_in_any_order():
    def fit(order, pain):
        text = f"levels pain = {order}\npain ~ OrderedLogistic(0, cut)\ncut ~ Ordered(Normal(0, 2))"
        return fitted(text, {"pain": pain * 10}, engine="quap")

    pain = ["none", "none", "none", "mild", "bad", "bad"]
    rising = fit(["none", "mild", "bad"], pain)
    falling = fit(["bad", "mild", "none"], pain)
    # The model is symmetric, so the reversed order predicts each label just as well.
    assert compare({"a": rising, "b": falling}).entries[1].loo.difference > -0.3
    swapped = fit(["bad", "mild", "none"], ["bad", "bad", "bad", "mild", "none", "none"])
    with pytest.raises(DifferentData, match="pain differs on 50 rows"):
        compare({"a": rising, "b": swapped})


def test_a_model_with_no_parameters_is_compared_alone_and_with_others():
    fair = fitted("W = 6\nW ~ Binomial(9, 0.5)")
    for fits in ({"fair": fair}, {"fair": fair, "globe": fitted(GLOBE)}):
        comparison = compare(fits)
        assert comparison.entries[0].criteria.loo.elpd == pytest.approx(np.log(84 / 512))
        assert show_ranking(comparison).headline.startswith("fair")
    assert "no parameters" in show_parameters({"fair": fair}, 0.89).headline
    assert show_parameters(fits, 0.89).notes == ["fair has no parameters."]
    assert show_influence("fair", fair).headline == "fair: no row is too influential"
    text = answers_text(fair, [], [], True, 0.89)
    assert "-1.8" in text and "no Pareto k" in text
