import json
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from core.analysis.criteria import criteria, rank, stacking_weights
from core.analysis.loo import loo, relative_efficiency
from tests.core.analysis.fitting import GLOBE, MARBLES, fitted, line_fit, line_table

ORACLE = Path(__file__).parents[2] / "fixtures" / "oracle" / "loo"
EFFICIENCY = {"r_eff_1": None, "r_eff_chains": partial(relative_efficiency, (250,) * 4)}
close = partial(pytest.approx, rel=1e-6, abs=1e-9)


@cache
def log_lik(name):
    return np.loadtxt(ORACLE / f"{name}.csv", delimiter=",", skiprows=1)[:, 3:].T


def expected(name):
    return json.loads((ORACLE / f"{name}.expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("how", EFFICIENCY)
@pytest.mark.parametrize("name", ["normal", "student"])
def test_loo_and_waic_equal_those_of_r(name, how):
    found = criteria([log_lik(name)], EFFICIENCY[how])
    by_loo, by_waic = expected(name)[how], expected(name)["waic"]
    assert found.pareto_k == close(by_loo["pareto_k"])
    assert found.loo.pointwise_penalty == close(by_loo["pointwise_p_loo"])
    for score, theirs, kind in ((found.loo, by_loo, "loo"), (found.waic, by_waic, "waic")):
        assert score.pointwise == close(theirs[f"pointwise_elpd_{kind}"])
        assert score.elpd == close(theirs[f"elpd_{kind}"])
        assert score.se == close(theirs[f"se_elpd_{kind}"])
        assert score.penalty == close(theirs[f"p_{kind}"])


@pytest.mark.parametrize("how", [*EFFICIENCY, "waic"])
def test_the_comparison_equals_that_of_r(how):
    names = ["normal", "student"]
    found = [criteria([log_lik(name)], EFFICIENCY.get(how)) for name in names]
    ranks = rank([each.waic if how == "waic" else each.loo for each in found])
    for ours, theirs in zip(ranks, expected("compare")[how], strict=True):
        assert names[ours.index] == theirs["model"]
        assert ours.difference == close(theirs["elpd_diff"])
        assert ours.difference_se == close(theirs["se_diff"])
    assert ranks[1].weight / ranks[0].weight == close(np.exp(ranks[1].difference))


@settings(max_examples=12)
@given(st.integers(1, 18), st.floats(-1e4, 1e4))
def test_neither_blocks_nor_an_offset_change_the_result(size, offset):
    values = log_lik("normal")
    whole = criteria([values], EFFICIENCY["r_eff_chains"])
    blocks = (values[start : start + size] + offset for start in range(0, 18, size))
    parts = criteria(blocks, EFFICIENCY["r_eff_chains"])
    assert parts.loo.pointwise - offset == pytest.approx(whole.loo.pointwise, abs=1e-6)
    assert parts.pareto_k == pytest.approx(whole.pareto_k, abs=1e-6)


def test_stacking_finds_the_mixture_that_made_the_data():
    rng = np.random.default_rng(0)
    y = rng.normal(np.where(rng.random(4000) < 0.3, -2, 2))
    weights = stacking_weights(stats.norm.logpdf(y, [[-2], [2], [9]]))
    assert weights == pytest.approx([0.3, 0.7, 0], abs=0.02)


def test_a_row_that_no_parameter_touches_needs_no_smoothing():
    found = criteria([np.full((1, 400), -1.5)])
    assert found.loo.elpd == close(-1.5)
    assert found.unreliable == 0


def test_a_row_that_one_draw_dominates_is_unreliable():
    assert criteria([-1e4 * np.arange(400.0)[None]]).unreliable == 1


def test_a_fit_is_scored_on_the_log_likelihood_of_each_row():
    fit, table = line_fit(), line_table()
    x = stats.zscore(table["x"].values, ddof=1)[:, None]
    mean = fit.pooled("a") + fit.pooled("b") * x
    rows = stats.norm.logpdf(table["y"].values[:, None], mean, fit.pooled("sigma"))
    direct = criteria([rows], partial(relative_efficiency, (1000,) * 4))
    assert loo(fit).loo.pointwise == close(direct.loo.pointwise)


def test_rows_that_are_alike_each_get_their_closed_form():
    y = np.random.default_rng(1).poisson(3, 200)
    found = loo(fitted("y ~ Poisson(rate)\nrate ~ Gamma(2, 1)", {"y": y}))
    exact = stats.nbinom.logpmf(y, 2 + y.sum() - y, 200 / 201)
    assert found.loo.pointwise == pytest.approx(exact, abs=0.01)


def test_a_count_that_one_row_rules_out_comes_back_when_that_row_is_left_out():
    assert np.exp(loo(fitted(MARBLES)).loo.pointwise) == close([1 / 2, 1 / 6, 1 / 2])


def test_leaving_out_the_only_observation_leaves_the_prior():
    found = loo(fitted(GLOBE))
    assert found.loo.elpd == close(np.log(0.1))
    assert found.unreliable == 0
