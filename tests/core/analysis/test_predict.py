import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from core.analysis.ask import ask
from core.analysis.curves import curves
from core.analysis.predict import forecast, predict
from core.analysis.records import predictions_record
from core.analysis.request import Request, read_request, write_request
from core.data.table import Table
from core.errors import InputError
from core.plots.analysis.predict import show_curves, show_forecast, show_prediction
from tests.core.analysis.fitting import fitted, line_fit, line_table, pinned

NEXT = "W = 4\nW ~ Binomial(15, p)\np ~ Uniform(0, 1)"
GROUPED = {"g": ["a", "a", "b", "b"], "y": [1.0, 2.0, 3.0, 4.0]}


@pytest.mark.parametrize("engine", ["exact", "grid"])
@pytest.mark.parametrize("typed", ["3 or more of the next 5", "trials=5, W>=3", "n = 5, W > 2"])
def test_three_or_more_of_the_next_five(engine, typed):
    [record] = predictions_record(fitted(NEXT, engine=engine), [typed])
    assert record["probability"] == pytest.approx(0.18163, abs=1e-5)
    assert record["outcome"]["sd"] == pytest.approx(stats.betabinom.std(5, 5, 12), abs=1e-4)


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("W = 4\nN = 15\nW ~ Binomial(N, p)", "N=5"),
        ("W = [1, 3]\nsize = [5, 10]\nN = size\nW ~ Binomial(N, p)", "trials=5"),
        ("W = [1, 3]\nsize = [5, 10]\nN = size\nW ~ Binomial(N, p)", "N=5"),
        ("W = 4\nL = 11\nW ~ Binomial(W + L, p)", "trials=5"),
        (f"W = {[1] * 4 + [0] * 11}\nW ~ Bernoulli(p)", "trials=5"),
    ],
)
def test_however_the_trials_are_written(text, typed):
    chance = predict(fitted(f"{text}\np ~ Uniform(0, 1)"), typed).chance(">=", 3)
    assert chance.mean == pytest.approx(0.18163, abs=1e-5)


@pytest.mark.parametrize("typed", ["6 of 9", "exactly 6 out of 9", "trials=9, W==6"])
def test_the_chance_of_one_count(typed):
    [record] = predictions_record(fitted(NEXT), [typed])
    assert record["probability"] == pytest.approx(stats.betabinom.pmf(6, 9, 5, 12), abs=1e-5)


def test_setting_the_outcome_offers_its_chance():
    with pytest.raises(InputError, match="write W == 6"):
        predictions_record(fitted(NEXT), ["trials=9, W=6"])


def test_a_chance_from_chains_has_its_error():
    chance = predict(fitted(NEXT, engine="nuts"), "trials=5").chance(">=", 3)
    assert abs(chance.mean - 0.18163) < 4 * chance.mcse < 0.03


def test_the_mean_needs_no_name():
    data = "x = [1, 2, 3]\ny = [2, 4, 6]\nb ~ Normal(0, 10)\n"
    for lines in ("y ~ Normal(b * x, 1)", "y ~ Normal(mu, 1)\nmu = b * x"):
        found = predict(fitted(data + lines, engine="grid"), {"x": 6})
        assert found.expected.mean == pytest.approx(6 * 1.9986, abs=1e-3)
        assert found.expected.sd == pytest.approx(6 * 0.2672, abs=1e-3)
        assert found.outcome.sd == pytest.approx(np.hypot(1, 6 * 0.2672), rel=0.01)


def test_no_prediction_uses_a_gaussians_impossible_draws():
    fit = fitted("W = 1\nW ~ Binomial(10, p)\np ~ Uniform(0, 1)", engine="quap")
    found = predict(fit, "trials=10")
    sd = np.sqrt(0.1 * 0.9 / 10)
    assert found.expected.values.min() >= 0
    assert found.expected.mean == pytest.approx(
        10 * stats.truncnorm.mean(-0.1 / sd, 9, 0.1, sd), abs=0.04
    )
    assert ask(fit, "p < 0").mean == 0
    assert ask(fit, "p").interval(0.99)[0] > 0


def test_new_values_are_scaled_as_the_fitted_ones_were():
    fit, x = line_fit(), line_table()["x"].values
    expected = fit.pooled("a") + fit.pooled("b") * (40 - x.mean()) / x.std(ddof=1)
    assert predict(fit, "x=40").expected.values == pytest.approx(expected)
    found = forecast(fit, Table.of({"x": [40, 41, 500]}))
    assert found.expected[:, 0] == pytest.approx(expected)


Y = np.array([0.2, 0.3, 0.7])
NORMAL = stats.norm(0.4, 0.5)


@pytest.mark.parametrize(
    ("line", "mean"),
    [
        ("log(y) ~ Normal(m, 0.5)", np.exp(0.4 + 0.125)),
        ("log10(y) ~ Normal(m, 0.5)", stats.lognorm.mean(0.5 * np.log(10), 0, 10**0.4)),
        ("log(y) ~ Laplace(m, 0.3)", np.exp(0.4) / (1 - 0.09)),
        ("sqrt(y) ~ Normal(m, 0.5)", NORMAL.expect(np.square, lb=0)),
        ("logit(y) ~ Normal(m, 0.5)", NORMAL.expect(lambda x: 1 / (1 + np.exp(-x)), lb=-9, ub=9)),
        ("standardize(y) ~ Normal(m, 0.5)", Y.mean() + 0.4 * Y.std(ddof=1)),
        ("y ~ Normal(m, 0.5) T[0, 1]", stats.truncnorm.mean(-0.8, 1.2, 0.4, 0.5)),
        ("y ~ StudentT(4, m, 0.5) T[0, ]", stats.t(4, 0.4, 0.5).expect(lb=0, conditional=True)),
        ("y ~ Mixture(0.25, Normal(m, 1), Normal(9, 0.1) T[9, ])", 0.1 + 6.75 + 0.075 * 0.797885),
        ("k ~ Poisson(5 * m) T[1, ]", 2 / (1 - np.exp(-2))),
        ("k ~ ZIPoisson(m, 3)", 1.8),
        ("k ~ dgampois(25 * m, 2)", 10),
        ("k ~ dbetabinom(10, m, 5)", 4),
    ],
)
def test_the_expected_value_and_new_outcomes_are_on_the_outcomes_own_scale(line, mean):
    fit = pinned(f"{line}\nm ~ Uniform(0, 1)", {"y": Y, "k": [1, 2, 3]}, draws=200, m=0.4)
    found = predict(fit)
    assert found.expected.mean == pytest.approx(mean, rel=2e-3)
    assert found.expected.sd < 0.01 * mean
    assert abs(found.outcome.mean - mean) < 4 * found.outcome.sd / np.sqrt(60_000)


def test_a_gamma_poisson_is_simulated_as_it_is_fitted():
    fit = pinned("y = 3\ny ~ dgampois(m, 2)\nm ~ Uniform(0, 20)", m=10)
    assert predict(fit).outcome.sd ** 2 == pytest.approx(60, rel=0.04)
    assert predict(fit).chance("==", 3).mean == pytest.approx(np.exp(-2.74419), rel=0.05)


@pytest.mark.parametrize(
    "line", ["y ~ Cauchy(m, 1)", "log(y) ~ StudentT(3, m, 1)", "y ~ Cauchy(m, 1) T[0, ]"]
)
def test_an_outcome_with_no_mean_is_not_given_one(line):
    found = predict(pinned(f"y = 1\n{line}\nm ~ Normal(0, 1)", draws=200, m=0))
    assert found.expected is None
    assert "no expected value" in found.notes[0]


@pytest.mark.parametrize(
    "effects",
    ["a[g] ~ Normal(mu, tau)", "a[g] = mu + tau * z[g]\nz[g] ~ Normal(0, 1)"],
)
def test_an_unseen_level_comes_from_its_groups_distribution(effects):
    text = f"y ~ Normal(a[g], 1)\n{effects}\nmu ~ Normal(0, 9)\ntau ~ Exponential(1)"
    fit = pinned(text, GROUPED, draws=8000, a=3, z=-1, mu=5, tau=2)
    seen, unseen = predict(fit, "g=a"), predict(fit, "g=c")
    assert (seen.expected.mean, seen.expected.sd, seen.notes) == (3, 0, ())
    assert (unseen.expected.mean, unseen.expected.sd) == pytest.approx((5, 2), abs=0.09)
    assert unseen.outcome.sd == pytest.approx(np.sqrt(5), abs=0.09)
    [note] = unseen.notes
    assert "g c" in note and "its group's distribution" in note
    both = forecast(fit, Table.of({"g": ["c", "c", "d"]})).expected
    assert np.array_equal(both[:, 0], both[:, 1])
    assert abs(np.corrcoef(both[:, 0], both[:, 2])[0, 1]) < 0.07


def test_a_mistyped_level_is_not_taken_for_a_new_one():
    text = "y ~ Normal(a[g], 1)\na[g] ~ Normal(0, 2)"
    fit = pinned(text, GROUPED | {"g": ["AITKIN", "AITKIN", "site 1", "site 1"]}, a=3)
    for slip in ("aitkin", "AITKN"):
        with pytest.raises(InputError, match=r"Did you mean AITKIN\? .* g=\(a new one\)"):
            predict(fit, f"g={slip}")
    for new in ("site 12", "CARVER", "(a new one)"):
        assert predict(fit, f"g={new}").expected.sd == pytest.approx(2, abs=0.2)
    [note] = forecast(fit, Table.of({"g": ["AITKN", "site 2"]})).notes
    assert note.endswith("The fit has AITKIN and site 1. Is AITKN meant to be AITKIN?")


def test_an_outcome_that_lacks_an_input_is_said_to_be_left_out():
    text = "y ~ Normal(b * x, 1)\nw ~ Normal(b * z, 1)\nb ~ Normal(0, 2)"
    fit = pinned(text, {name: [1.0, 2.0] for name in "ywxz"}, b=3)
    [some, both] = predictions_record(fit, ["z=2", "x=1, z=2"])
    assert (some["name"], some["expected"]["mean"]) == ("w", 6)
    assert some["notes"] == ["y is not predicted. The new data give no value for x. Add one."]
    assert "notes" not in both and [other["name"] for other in both["others"]] == ["w"]


def test_a_new_level_is_placed_by_what_is_known_about_it():
    text = "y ~ Normal(a[g], 1)\na[g] ~ Normal(b * U, 0.1)\nU = u - mean(u)\nb ~ Normal(0, 9)"
    fit = pinned(text, GROUPED | {"u": [1.5, 1.5, 4.5, 4.5]}, a=7, b=2)
    assert predict(fit, "g=a").expected.mean == 7
    assert predict(fit, "g=c, u=8").expected.mean == pytest.approx(10, abs=0.01)
    found = curves(fit, "u")
    assert found.curves[0].expected[1] == pytest.approx(2 * (found.x - 3), abs=0.01)


def test_an_ordered_outcome_keeps_its_labels():
    text = 'levels y = ["low", "mid", "top"]\ny ~ OrderedLogistic(b * x, cut)\n'
    text += "b ~ Normal(0, 1)\ncut ~ Ordered(Normal(0, 2))"
    fit = fitted(text, {"y": ["low", "top", "mid", "top"], "x": [0, 1, 2, 3]})
    found = predict(fit, "x=1")
    assert found.chance("==", "low").mean == pytest.approx(ask(fit, "inv_logit(cut[1] - b)").mean)
    assert list(found.outcome.values) == [1, 2, 3]


def test_each_row_takes_the_line_that_applies_to_it():
    text = 'y ~ Normal(m, 1) if g == "a"\ny ~ Normal(-m, 1) if g == "b"\nm ~ Normal(0, 9)'
    found = forecast(pinned(text, GROUPED, m=2), Table.of({"g": ["b", "a"]}))
    assert list(found.expected[0]) == [-2, 2]


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("", "no value for x"),
        ("X=3", "Did you mean x"),
        ("x=3, b=1", "does not use b"),
        ("x=three", "x is a number"),
        ("x=3,5", "Use a point"),
        ("x=3, x=4", "given twice"),
        ("x=inf", "x is a number"),
    ],
)
def test_a_slip_in_the_new_values_is_named(typed, why):
    with pytest.raises(InputError, match=why):
        predict(line_fit(), typed)


def test_an_impossible_argument_at_new_values_is_refused():
    fit = pinned("x = [1, 2]\ny = [1, 2]\ny ~ Poisson(b * x)\nb ~ Exponential(1)", b=1)
    with pytest.raises(InputError, match="impossible argument"):
        predict(fit, "x=-1")


WORDS = st.text("ab ,=<\"'()é1", min_size=1).map(str.strip).filter(bool)


@given(st.dictionaries(WORDS | st.just("lag(y, 1)"), WORDS, max_size=3))
def test_a_kept_prediction_reads_back(values):
    assert read_request(write_request(Request(values))) == Request(values)


def test_bands_by_group_have_their_closed_form():
    text = "y ~ Normal(a[g] + b * x, 2)\na[g] ~ Normal(0, 9)\nb ~ Normal(0, 9)"
    slopes = stats.norm.ppf(np.linspace(0, 1, 4002)[1:-1], 1, 0.1)
    fit = pinned(text, GROUPED | {"x": [0, 2.5, 7, 10]}, draws=4000, a=3, b=slopes)
    found = curves(fit, "x", "g", prob=0.5)
    z, x = stats.norm.ppf([[0.25], [0.5], [0.75]]), found.x
    assert [(c.group, list(c.data_y)) for c in found.curves] == [("a", [1, 2]), ("b", [3, 4])]
    assert found.curves[1].expected == pytest.approx(3 + x + z * 0.1 * x, abs=0.01)
    assert found.curves[1].outcome == pytest.approx(3 + x + z * np.hypot(2, 0.1 * x), abs=0.2)


@pytest.mark.parametrize("level", ["swamp", "(a new one)"])
@pytest.mark.parametrize(
    "effect", ["u[p]\nu[p] ~ Normal(0, tau)", "tau * u[p]\nu[p] ~ Normal(0, 1)"]
)
def test_a_new_level_of_a_group_that_is_not_pooled_is_said_to_rest_on_its_prior(level, effect):
    text = f"y ~ Normal(m, 1)\nm = 2 * h[g] + {effect}\nh[g] ~ Normal(0, 2)\ntau ~ Exponential(1)"
    fit = pinned(text, GROUPED | {"p": [1, 2, 1, 2]}, h=1, u=0, tau=1)
    fixed, pooled = predict(fit, f"g={level}, p=9").notes
    assert f"g {level}." in fixed and "learnt nothing about h" in fixed and "prior alone" in fixed
    assert fixed.endswith("The fit has a and b.")
    assert "p 9." in pooled and "group's distribution" in pooled and level not in pooled


def headline_and_table(fit, typed=""):
    shown = show_prediction(predict(fit, typed), read_request(typed), None, 0.89)
    return shown.headline, shown.table.rows


def rated():
    text = 'levels y = ["low", "mid", "top"]\ny ~ OrderedLogistic(b * x, cut)\n'
    text += "b ~ Normal(0, 1)\ncut ~ Ordered(Normal(0, 2))"
    table = {"y": ["low", "top", "mid", "top"], "x": [0, 1, 2, 3]}
    return fitted(text, table)


def test_a_discrete_interval_is_given_its_true_mass():
    headline, _ = headline_and_table(pinned("y = 1\ny ~ Poisson(m)\nm ~ Exponential(1)", m=2))
    assert headline.endswith(f"; {stats.poisson.cdf(4, 2):.0%} of new ones lie from 0 to 4")
    assert headline_and_table(rated(), "x=1")[0].endswith("100% of new ones lie from low to top")


def test_widely_spread_counts_print_whole():
    fit = pinned("y = 1\ny ~ NegBinomial(m, 1)\nm ~ Exponential(1)", m=30)
    headline, rows = headline_and_table(fit)
    low, high = map(int, rows[-1][-1].split(" to "))
    assert (low, high) == pytest.approx(stats.nbinom.interval(0.89, 1, 1 / 31), abs=2)
    assert headline.endswith(f"from {low} to {high}")


def test_saved_predictions_have_labels_and_the_intervals_width():
    fit = rated()
    table = show_forecast(forecast(fit, Table.of({"x": [1]})), 0.9).figure.numbers
    along = show_curves(curves(fit, "x", prob=0.9)).figure.numbers
    for saved, row in ((table, 0), (along, 1)):
        cells = dict(zip(saved.header, saved.rows[row], strict=True))
        assert (cells["new 90% low"], cells["new 90% high"]) == ("low", "top")
        assert cells["expected 90% low"] < cells["expected mean"] < cells["expected 90% high"]


def test_a_blank_cell_costs_only_its_own_row():
    text = "y ~ Normal(a[g] + x, 1)\na[g] ~ Normal(0, 2)"
    fit = pinned(text, GROUPED | {"x": [1, 2, 3, 4]}, a=3)
    new = {"g": [None, "a", "b", "b"], "x": [1, 2, None, 4], "remark": [None] * 4}
    found = forecast(fit, Table.of(new))
    np.testing.assert_array_equal(found.expected[0], [np.nan, 5, np.nan, 7])
    assert found.notes == ("Rows 1 and 3 have no prediction, for want of a value in g or x.",)
    shown = show_forecast(found, 0.89)
    assert shown.table.rows[2][-3:] == [""] * 3 and shown.figure.numbers.rows[2][-6:] == [""] * 6
    with pytest.raises(InputError, match="x has no value on row 1"):
        forecast(fit, Table.of({"g": ["a"], "x": [None]}))


@pytest.mark.parametrize(
    "lines",
    [
        'y ~ Normal(m * x, 1) if g == "a"\ny ~ Normal(-m, 1) if g == "b"',
        'y ~ Normal(m * ifelse(g == "a", x, -1), 1)',
    ],
)
def test_a_blank_that_a_row_does_not_need_costs_nothing(lines):
    fit = pinned(f"{lines}\nm ~ Normal(0, 9)", GROUPED | {"x": [1, 2, 3, 4]}, m=2)
    found = forecast(fit, Table.of({"g": ["b", "a", "a"], "x": [None, None, 3]}))
    np.testing.assert_array_equal(found.expected[0], [-2, np.nan, 6])
    assert found.notes == ("Row 2 has no prediction, for want of a value in x.",)
