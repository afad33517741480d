"""Questions, new data, other observations and simulation."""

import numpy as np
import pytest
from scipy import stats

from core import simulate
from core.data.table import Table
from core.errors import InputError, Refusal
from core.fit import Quantity
from core.graph import evaluate
from core.language import build_model
from core.language.new_data import at, groups, inputs
from core.language.observations import repeated, with_outcomes, with_rows
from core.language.questions import expression, expression_over
from tests.core.language.support import bound, log_likelihood

MODEL = build_model(
    """place = ["BIG STONE", "O'NEIL", "BIG STONE"]; soil = [1, 3, 1]; x = [1, 2, 6]; y = [1, 2, 3]
    log(y) ~ Normal(mu, 0.5); mu = a[place] + b * center(x)
    a[place] = g * soil + 2 * z[place]; z[place] ~ Normal(0, 1); c(b, g) ~ Normal(0, 1)"""
)
AT = {"z[BIG STONE]": 1, "z[O'NEIL]": -1, "b": 10, "g": 100}


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b < 11 and g > 0", [1]),
        ("a[O'NEIL] - a[BIG STONE]", [196]),
        ('a["BIG STONE"]', [102]),
        ("a / 2", [51, 149]),
        ("a[place] + z", [103, 297]),
        ("mu", [82, 288, 132]),
        ("a[place] * x", [102, 596, 612]),
        ("mean(a) + max(mu) + min(z) + sum(x)", [200 + 288 - 1 + 9]),
        ("sd(mu)", [np.std([82, 288, 132], ddof=1)]),
    ],
)
def test_a_question(text, expected):
    result = expression(MODEL, text)
    assert evaluate([result.node], bound(MODEL, AT))[0][0] == pytest.approx(expected)
    assert len(result.quantities) == len(expected)


def test_a_question_with_an_unknown_name_is_located():
    with pytest.raises(InputError, match=r"column 5: Nothing defines B\. Did you mean b"):
        expression(MODEL, "1 + B")


def test_a_question_about_draws_with_no_model():
    quantities = [Quantity("mu"), Quantity("t", ("1", "2")), Quantity("t", ("x y", "2"))]
    node, columns = expression_over(quantities, "t[1, 2] - 2 * t[x y,2]")
    draws = np.array([[0.0, 7, 2]])
    assert evaluate([node], {v: draws[:, [c]] for v, c in columns.items()})[0] == 3


def test_new_data_keep_the_fitted_centre_and_draw_unseen_levels(rng):
    new = Table.of({"place": ["O'NEIL", "new", "new"], "x": [3, 3, 4], "soil": [3, 5, 5]})
    found = at(MODEL, new)
    values = {node: np.repeat(array, 4000, axis=0) for node, array in bound(MODEL, AT).items()}
    values = simulate.draw_priors(found.unseen, values, 4000, rng)
    [means] = evaluate([found.likelihoods[0].distribution.mean()], values)
    assert np.all(means[:, 0] == 298)
    assert means[:, 2] - means[:, 1] == pytest.approx(10)
    assert stats.kstest(means[:, 1], stats.norm(500, 2).cdf).pvalue > 0.001


def test_a_seen_level_needs_no_column_of_its_own():
    [likelihood] = MODEL.likelihoods
    assert list(inputs(MODEL, likelihood)) == ["place", "x"]
    assert groups(MODEL) == {"place"}
    assert not at(MODEL, Table.of({"place": ["O'NEIL"], "x": [0]})).unseen
    with pytest.raises(InputError, match="no value for soil"):
        at(MODEL, Table.of({"place": ["new"], "x": [0]}))


def test_typed_in_values_can_be_overridden_or_held():
    model = build_model("W = 6; L = 3; N = W + L; W ~ Binomial(N, p); p ~ Beta(1, 1)")
    for new, trials in (({}, 9), ({"N": [5]}, 5), ({"L": [1]}, 7)):
        [likelihood] = at(model, Table.of(new)).likelihoods
        assert evaluate([likelihood.distribution.mean()], bound(model, {"p": 1}))[0] == trials


def test_a_misspelled_label_in_new_data_is_not_taken_as_another_group():
    model = build_model('s = ["m", "f"]; y = [1, 2]; y ~ Normal(b * (s == "m"), 1); b ~ Flat()')
    [likelihood] = at(model, Table.of({"s": ["f"]})).likelihoods
    assert evaluate([likelihood.distribution.mean()], bound(model, {"b": 1}))[0] == 0
    with pytest.raises(InputError, match='never "M"'):
        at(model, Table.of({"s": ["M"]}))


def test_a_subset_or_a_repeat_of_the_observations():
    whole = log_likelihood(MODEL, AT)
    assert log_likelihood(with_rows(MODEL, [2, 0, 2]), AT) == pytest.approx(whole[[2, 0, 2]])
    assert not with_rows(MODEL, []).likelihoods
    globe = repeated(build_model("W = 6; W ~ Binomial(9, p); p ~ Beta(1, 1)"), 2)
    assert log_likelihood(globe, {"p": 0.5}) == pytest.approx([stats.binom(9, 0.5).logpmf(6)] * 2)


def test_other_outcomes_bring_their_own_jacobian():
    logs = np.array([82.0, 288, 132])
    other = with_outcomes(MODEL, {0: logs})
    assert log_likelihood(other, AT) == pytest.approx(stats.norm(0, 0.5).logpdf(0) - logs)


def test_prior_draws_follow_the_hierarchy_and_mark_what_is_improper(rng):
    model = build_model(
        "b ~ Normal(a, 4); a ~ Normal(1, 3); f ~ Flat(); h ~ Normal(f, 1); u = f > 0"
    )
    draws = simulate.prior_draws(model, 4000, rng)
    assert stats.kstest(draws[:, 0], stats.norm(1, 5).cdf).pvalue > 0.001
    assert simulate.improper(model) == {"f", "h", "u"}
    assert np.isnan(draws[:, 2:]).all()
    with pytest.raises(Refusal, match="f has an improper prior"):
        simulate.draw_priors(model.priors, {}, 1, rng)


def test_simulation_uses_the_parameterisation_of_the_fit(rng):
    model = build_model("y = 3; y ~ dgampois(10 + 0 * a, 2); a ~ Normal(0, 1)")
    values = simulate.draw_priors(model.priors, {}, 100_000, rng)
    outcomes = simulate.simulate_outcomes(model.likelihoods[0], values, rng)
    assert outcomes.var() == pytest.approx(60, rel=0.03)


def test_the_log_likelihood_is_the_same_in_blocks(rng):
    y = rng.normal(size=700)
    model = build_model("y ~ Normal(a, 1); a ~ Normal(0, 1)", Table.of({"y": y}))
    draws = simulate.prior_draws(model, 2000, rng)
    blocks = [block for _, _, block in simulate.log_likelihood_blocks(model, model.bind(draws))]
    assert len(blocks) > 1
    assert np.allclose(np.hstack(blocks), stats.norm(draws).logpdf(y))
