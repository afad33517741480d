"""What sound models mean, held against SciPy and arithmetic."""

import numpy as np
import pytest
from scipy import special, stats

from core.graph import walk
from core.language import build_model
from core.model import LeftOut
from tests.core.language.support import TABLE, log_likelihood, log_prior, names, values_of

HEIGHT = np.array([1.5, 1.7, 1.6, 1.9])
WEIGHT = np.array([50.0, 60, 55, 80])
PRIORS = "a ~ Normal(0, 1); b ~ Normal(0, 1); s ~ Exponential(1)"
AT = {"a": 1.4, "b": 0.1, "s": 0.3}


def test_each_case_reports_the_names_of_its_reference(case, case_name):
    model = case(case_name).model()
    reference = case(case_name).reference["params"]
    assert set(reference) <= set(names(model))
    assert not model.warnings
    near = {name: reference.get(name, {"mean": 0.1})["mean"] for name in names(model)}
    assert np.isfinite(log_likelihood(model, near).sum() + log_prior(model, near))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("dgampois(10, 2)", -2.74419),
        ("neg_binomial_2(10, 2)", -2.74419),
        ("dbetabinom(10, 0.3, 5)", np.log(0.14786)),
        ("dgamma2(4, 2)", stats.gamma(2, scale=2).logpdf(3)),
        ("Gamma(rate=2, shape=5)", stats.gamma(5, scale=0.5).logpdf(3)),
        ("dbinom(prob=0.2, size=9)", stats.binom(9, 0.2).logpmf(3)),
        ("binomial_logit(9, -1)", stats.binom(9, special.expit(-1)).logpmf(3)),
        ("poisson_log(1)", stats.poisson(np.e).logpmf(3)),
        ("dzipois(0.25, 2)", np.log(0.75) + stats.poisson(2).logpmf(3)),
        ("half_normal(1, 2)", stats.truncnorm(-0.5, np.inf, 1, 2).logpdf(3)),
        ("half_normal(2)", stats.halfnorm(scale=2).logpdf(3)),
        ("student_t(4, 1, 2)", stats.t(4, 1, 2).logpdf(3)),
        ("dlnorm(1, 2)", stats.lognorm(2, scale=np.e).logpdf(3)),
        ("Poisson(2) T[1, 3]", np.log((8 / 6) / (2 + 2 + 8 / 6))),
        ("Poisson(2) censored if y > 0", stats.poisson(2).logsf(2)),
        ("Weibull(2, 4) censored if y > 0", -((3 / 4) ** 2)),
        ("Mixture(0.25, Exponential(1), Uniform(0, 5))", np.log(0.25 * np.exp(-3) + 0.75 / 5)),
    ],
)
def test_a_spelling_has_its_textbook_meaning(written, expected):
    model = build_model(f"y = 3; y ~ {written}")
    assert log_likelihood(model, {}) == pytest.approx([expected], abs=5e-5)


@pytest.mark.parametrize(
    "text",
    [
        "height ~ Normal(a + b * weight / 100, s)",
        "height ~ Normal(mu, s); mu = a + b * weight / 100",
        "height[i] ~ normal(mu[i], s); // Stan\nmu[i] <- a + b * weight[i] / 100;",
        "height_i ~ Normal(mu_i, s)\nmu_i = a + b * weight_i / 100",
        "m <- alist(\n height ~ dnorm(mu, s),\n mu <- a +\n  b * weight / 100 # R\n)",
        "m4 <- quap(\n alist(height ~ dnorm(a + b * weight / 100, s)),\n data=list(d))",
        "quap(alist(height ~ dnorm(a + b * weight / h, s)), data=list(h=100, weight=d$weight))",
        "model {\n height ~ normal(a + b .* weight ./ 100, s);\n}",
        "\ufeffheight ∼ Normal(\r\n\ta − −b × `weight` / 1e2,\r\n\tsd=s)\r\n",
        "height ~ Normal(log(m), s); log(m) = a + b * weight * 10 ** -2",
    ],
)
def test_one_regression_written_in_many_ways(text):
    model = build_model(f"{text}\n{PRIORS}", TABLE)
    expected = stats.norm(1.4 + 0.1 * WEIGHT / 100, 0.3).logpdf(HEIGHT)
    assert log_likelihood(model, AT) == pytest.approx(expected)
    assert names(model) == ["a", "b", "s"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", 0.5),
        ("8 / 4 / 2 - 1 - 1", -1),
        ("not 1 > 2 and no or no", 0),
        ("(3<-1) + TRUE + yes + no", 2),
        ("log2(8) + log10(100) + abs(-1) + min(1, 2) + max(1, 2)", 9),
        ("round(2.567, 1)", 2.6),
        ("sd(weight)", np.std(WEIGHT, ddof=1)),
        ("sum(weight) + max(weight) - min(weight)", 275),
        ('mean(sex == "male")', 0.75),
        ('sum(ifelse(weight > 55, "big", "small") == "big")', 2),
        ("Phi(1)", stats.norm.cdf(1)),
    ],
)
def test_expressions(formula, expected):
    model = build_model(f"q = a * ({formula}); height ~ Normal(a, 1); a ~ Flat()", TABLE)
    assert values_of(model, {"a": 1})["q"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("left", "forward"),
    [
        ("log", np.log),
        ("log10", np.log10),
        ("sqrt", np.sqrt),
        ("logit", special.logit),
        ("center", lambda y: y - 0.4),
        ("standardize", lambda y: (y - 0.4) / np.std([0.1, 0.4, 0.7], ddof=1)),
    ],
)
def test_a_transformed_outcome_has_a_density_on_its_own_scale(left, forward):
    y = np.array([0.1, 0.4, 0.7])
    model = build_model(f"y = [0.1, 0.4, 0.7]; {left}(y) ~ Normal(a, 1); a ~ Flat()")
    slope = (stats.norm.cdf(forward(y + 1e-6)) - stats.norm.cdf(forward(y - 1e-6))) / 2e-6
    assert np.exp(log_likelihood(model, {"a": 0})) == pytest.approx(slope, rel=1e-6)
    assert model.likelihoods[0].to_outcome(forward(y)) == pytest.approx(y)


def test_a_censored_row_is_a_probability_on_any_scale():
    model = build_model("t = [2, 5]; log(t) ~ Normal(a, 1) censored if t > 3; a ~ Flat()")
    expected = [stats.lognorm(1).logpdf(2), stats.lognorm(1).logsf(5)]
    assert log_likelihood(model, {"a": 0}) == pytest.approx(expected)


def test_the_root_of_a_zero_still_fits():
    model = build_model("y = [0, 4]; sqrt(y) ~ Normal(a, 1); a ~ Flat()")
    assert np.isfinite(log_likelihood(model, {"a": 1})).all()
    assert "zeros" in str(model.warnings[0])


def test_keep_comes_first_then_missing_values_then_means():
    text = "keep weight < 80; keep k < 9; height ~ Normal(a * center(weight), 1); a ~ Flat()"
    model = build_model(text, TABLE)
    assert model.rows.reasons.tolist() == [0, 0, 0, LeftOut.MISSING, LeftOut.NOT_KEPT]
    assert str(model.rows) == "3 of 5 rows used (1 left out by keep, 1 with a missing value)"
    expected = stats.norm(0.1 * (WEIGHT[:3] - 55)).logpdf(HEIGHT[:3])
    assert log_likelihood(model, {"a": 0.1}) == pytest.approx(expected)


def test_a_missing_value_in_an_unused_column_drops_nothing():
    assert build_model("weight ~ Normal(a, 1); a ~ Flat()", TABLE).rows.used == 5


def test_lags_are_taken_before_rows_are_dropped():
    model = build_model(
        """y = [1, 10, 2, 20, 3, NA, 4, 40]; who = [1, 2, 1, 2, 1, 2, 1, 2]; keep y != 2
        y ~ Normal(a * lag(y, 1, by=who), 1); a ~ Flat()"""
    )
    assert model.likelihoods[0].rows.tolist() == [3, 4, 6]
    expected = stats.norm([10, 2, 3]).logpdf([20, 3, 4])
    assert log_likelihood(model, {"a": 1}) == pytest.approx(expected)
    assert (model.rows.missing, model.rows.not_kept, model.rows.no_lag) == (1, 1, 3)


def test_a_comparison_does_not_hide_a_missing_lag():
    model = build_model("y = [1, NA, 3, 4]; y ~ Normal(a * lag(y > 0), 1); a ~ Flat()")
    assert model.likelihoods[0].rows.tolist() == [3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("g = [10, 2, 1]; a[g] ~ Flat()", ["a[1]", "a[2]", "a[10]"]),
        ('g = ["10", "2"]; a[g] ~ Flat()', ["a[2]", "a[10]"]),
        ('g = ["b", "10", "2"]; a[g] ~ Flat()', ["a[10]", "a[2]", "a[b]"]),
        ('g = ["x"]; levels g = ["z", "x"]; a[g] ~ Flat()', ["a[z]", "a[x]"]),
        ("g = [1, 2]; h = [5, 6]; a[g, h] ~ Flat()", ["a[1,5]", "a[1,6]", "a[2,5]", "a[2,6]"]),
        ("y = [1, NA, 3]; y ~ Normal(t[i], 1); t[i] ~ Flat()", ["t[1]", "t[3]"]),
        ("x = [-1, 2]; up = x > 0; a[up] ~ Flat()", ["a[0]", "a[1]"]),
        ("c(pi, lambda, T, c, σ, kcal.g) ~ Flat()", ["pi", "lambda", "T", "c", "σ", "kcal.g"]),
        ("keep ~ Flat(); levels = keep; b_i ~ Flat()", ["keep", "levels", "b_i"]),
        ("y = [1, 3, 3, 7]; y ~ dordlogit(0, k); k ~ dnorm(0, 1)", ["k[1]", "k[2]"]),
    ],
)
def test_names_of_results(text, expected):
    assert names(build_model(text)) == expected


def test_levels_nest_and_read_their_own_columns():
    model = build_model(
        """school = ["p", "q", "r", "p"]; district = [7, 7, 9, 7]; size = [1, 2, 3, 1]
        y = [0, 0, 0, 0]; y ~ Normal(a[school], 1)
        a[school] = b[district] + extra; extra = w * size
        b[district] ~ Flat(); w ~ Flat(); gap = a["r"] - b[7]"""
    )
    at = {"b[7]": 10, "b[9]": 20, "w": 0.5}
    found = values_of(model, at)
    assert [found[name] for name in ("a[p]", "a[q]", "a[r]", "gap")] == [10.5, 11, 21.5, 11.5]
    assert log_likelihood(model, at) == pytest.approx(stats.norm.logpdf([10.5, 11, 21.5, 10.5]))


def test_another_column_can_index_the_same_levels():
    model = build_model(
        """home = ["x", "y", "z"]; away = ["z", "x", "x"]; d = [0, 0, 0]
        d ~ Normal(a[home] - a[away], 1); a[home] ~ Flat()"""
    )
    found = log_likelihood(model, {"a[x]": 1, "a[y]": 2, "a[z]": 4})
    assert found == pytest.approx(stats.norm.logpdf([-3, 1, 3]))


def test_partial_likelihoods_never_see_the_other_rows():
    model = build_model(
        "y = [0, 2, 0, 3]; log(y) ~ Normal(a, 1) if y > 0; y ~ Normal(a, 2) if y == 0; a ~ Flat()"
    )
    assert [likelihood.rows.tolist() for likelihood in model.likelihoods] == [[1, 3], [0, 2]]
    expected = [*stats.lognorm(1).logpdf([2, 3]), *stats.norm(0, 2).logpdf([0, 0])]
    assert log_likelihood(model, {"a": 0}) == pytest.approx(expected)


def test_lists_of_two_lengths_are_two_samples():
    model = build_model("x = [1, 2]; y = [3, 4, 5]; c(x, y) ~ Normal(a, 1); a ~ Flat()")
    assert log_likelihood(model, {"a": 0}) == pytest.approx(stats.norm.logpdf([1, 2, 3, 4, 5]))


def test_an_ordered_outcome_in_text_follows_its_levels():
    model = build_model(
        """y = ["top", "low"]; levels y = ["low", "mid", "top"]
        y ~ OrderedLogistic(e, cut); cut ~ Ordered(Normal(0, 1)); e ~ Normal(0, 1)"""
    )
    at = {"cut[1]": -1, "cut[2]": 2, "e": 0.5}
    assert np.exp(log_likelihood(model, at)) == pytest.approx(special.expit([-1.5, -1.5]))
    assert log_prior(model, at) == pytest.approx(np.log(2) + stats.norm.logpdf([-1, 2, 0.5]).sum())


def test_correlated_effects():
    model = build_model("g = [1]; (a, b)[g] ~ MVNormal([1, 2], [2, 3], R); R ~ LKJ(1)")
    expected = stats.multivariate_normal([1, 2], [[4, 3], [3, 9]]).logpdf([0, 1]) + np.log(0.5)
    assert log_prior(model, {"a[1]": 0, "b[1]": 1, "R[1,2]": 0.5}) == pytest.approx(expected)


def test_a_parameter_that_must_be_positive_is_truncated_and_says_so():
    model = build_model("y = 1; y ~ Normal(m, s); s ~ Normal(0, 2); m ~ Normal(0, s) T[, 3]")
    assert str(model.lines[2]) == "s ~ Normal(0, 2) T[0, ]"
    assert str(model.lines[3]) == "m ~ Normal(0, s) T[, 3]"
    expected = stats.halfnorm(scale=2).logpdf(1) + stats.truncnorm(-np.inf, 3).logpdf(0)
    assert log_prior(model, {"s": 1, "m": 0}) == pytest.approx(expected)
    assert str(build_model("y ~ Normal(0, s); s ~ Uniform(0, 5)").lines[1]) == "s ~ Uniform(0, 5)"


def test_results_know_their_bounds():
    model = build_model(
        "n ~ DiscreteUniform(1, 4); a ~ Flat(); logit(p) = a; log(r) = a; more = n + (a > 0)"
    )
    found = [(q.low, q.high, q.discrete) for q in model.quantities]
    inf = np.inf
    assert found == [(1, 4, True), (-inf, inf, False), (0, 1, False), (0, inf, False), (1, 5, True)]


def test_an_outcome_may_appear_in_its_own_arguments():
    model = build_model("W = 6; L = 3; W ~ Binomial(W + L, p); p ~ Density(p >= 0.5, 0, 1)")
    assert log_likelihood(model, {"p": 0.6}) == pytest.approx([stats.binom(9, 0.6).logpmf(6)])
    assert log_prior(model, {"p": 0.6}) == pytest.approx(np.log(2))


def test_long_sums_and_long_chains_of_definitions():
    terms = range(500)
    wide = f"y = 0; y ~ Normal({' + '.join(f'b{k}' for k in terms)}, 1)\n"
    model = build_model(wide + "\n".join(f"b{k} ~ Flat()" for k in terms))
    at = {f"b{k}": 0.002 for k in terms}
    assert log_likelihood(model, at) == pytest.approx([stats.norm.logpdf(1)])
    steps = "\n".join(f"m{k + 1} = m{k} + 0.001" for k in range(1500))
    model = build_model(f"y = [1.5]; y ~ Normal(m1500, 1); m0 = a * y; a ~ Flat()\n{steps}")
    assert log_likelihood(model, {"a": 0}) == pytest.approx([stats.norm.logpdf(0)])


def test_changing_a_number_changes_only_data():
    def structure(text):
        model = build_model(text)
        nodes = walk([term.log_density for term in (*model.priors, *model.likelihoods)])
        return [repr(node) for node in nodes]

    assert structure("y = 2; y ~ Normal(1 * a, 1); a ~ Normal(0, 1)") == structure(
        "y = 3; y ~ Normal(4 * a, 2); a ~ Normal(7, 3)"
    )


def test_a_pasted_call_keeps_the_numbers_in_its_data_list():
    text = "m <- quap(\n alist(W ~ dbinom(W + L, p), p ~ dunif(0, 1)),\n data=list(W=6,L=3) )"
    expected = stats.binom.logpmf(6, 9, 0.4)
    assert log_likelihood(build_model(text), {"p": 0.4}) == pytest.approx([expected])
