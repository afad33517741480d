"""Each mistake is found at its place, and a one-click mend leaves a sound model."""

import numpy as np
import pytest

from core import limits
from core.data.table import Table
from core.errors import InputError, Refusal
from core.language import build_model, parse_leniently
from tests.core.language.support import TABLE, mended

PRIORS = "\na ~ Normal(0, 1); s ~ Exponential(1)"


def failure(text, table=TABLE):
    with pytest.raises(InputError) as caught:
        build_model(text, table)
    return caught.value


@pytest.mark.parametrize(
    ("text", "at", "mend"),
    [
        ("heigth ~ Normal(a, s)", "heigth", "height ~ Normal(a, s)"),
        ("Height ~ Normal(a + mean(height), s)", "Height", "height ~ Normal(a + mean(height), s)"),
        ("W = 6; w ~ Poisson(s)", "w", "W = 6; W ~ Poisson(s)"),
        ("k ~ Normal(a, sigma); sigma ~ Gamma(2, 1)", "sigma", "sigma_1); sigma_1 ~ Gamma"),
        ("k = log(k + 1); k ~ Normal(a, s)", "k", "k_1 = log(k + 1); k_1 ~"),
        ("k ~ Normal(a * wieght, s)", "wieght", "a * weight"),
        ("k ~ Normal(a + b * weight, s)", "b", "\nb ~ Normal(0, 1)"),
        ("k ~ Binomial(9, p)", "p", "\np ~ Uniform(0, 1)"),
        ("k ~ Normal(b[g], s); b ~ Flat()", "b[g]", "; b[g] ~ Flat()"),
        ("k ~ Normal(b, s); b[g] ~ Flat()", "b", "Normal(b[g], s)"),
        ("k ~ Normal(b[g], s); b[j] ~ Flat()", "j", "b[g] ~ Flat()"),
        ("k ~ Normal(b, s); b ~ Normal(weight, 1)", "b", "b[row] ~"),
        ("b[sex] ~ Flat(); d = b[male]", "male", 'b["male"]'),
        ('k ~ Normal(a * (sex == "Male"), s)', '"Male"', '"male"'),
        ("b ~ Normal(0, 10^2)", "10^2", "b ~ Normal(0, 10)\n"),
        ("b ~ N(0, 10^2)", "10^2", "b ~ Normal(0, 10)\n"),
        ("b ~ N(0, 4)", "N(0, 4)", "Normal(0, sqrt(4))"),
        ("b ~ Normal(0, 0,5)", "Normal(0, 0,5)", "b ~ Normal(0, 0.5)"),
        ("b ~ Normal(-1,5, 0,05)", "Normal(-1,5, 0,05)", "b ~ Normal(-1.5, 0.05)"),
        ("b ~ Nromal(0, 4)", "Nromal", "b ~ Normal(0, 4)"),
        ("n ~ Poisson(3)", "Poisson(3)", "Poisson(3) T[, 100]"),
        ("b = Normal(0, 1)", "Normal", "b ~ Normal(0, 1)"),
        ("b ~ a + 1", "a + 1", "b = a + 1"),
        ("b = logistic(a)", "logistic", "inv_logit(a)"),
        ("b = 2a", "a", "2 * a"),
        ("b ~ Normal(0 1)", "1", "Normal(0, 1)"),
        ("b ~ Normal(0, 1", "(", "b ~ Normal(0, 1)\n"),
        ("k | s ~ Poisson(s)", "|", "k ~ Poisson(s)"),
        ("k | a, s ~ Normal(a, s)", "|", "k ~ Normal(a, s)"),
        ("b ~ Log-Normal(0, 1)", "Log-Normal", "b ~ LogNormal(0, 1)"),
        ("b ~ Student-t(2, 0, 1)", "Student-t", "b ~ StudentT(2, 0, 1)"),
        ("k ~ Normal(a * d2$weight, s)", "d2$", "a * weight"),
        ("k ~ Poisson(r); log r = a", "log r", "log(r) = a"),
        ("b[g] ~ Normal(0, 1) for g = 1..3", "for", "b[g] ~ Normal(0, 1) \n"),
        ("b[g] ~ Normal(0, 1), for g = 1..3", "for", "b[g] ~ Normal(0, 1), \n"),
        ("k ~ Poisson(s) if g = 1", "=", "g == 1"),
        ("g ~ OrderedLogistic(a, d); d ~ Cauchy(0, 1)", "Cauchy(0, 1)", "Ordered(Cauchy(0, 1))"),
        ("sex ~ dordlogit(a, d); d ~ dnorm(0, 1)", "sex", 'levels sex = ["female", "male"]'),
    ],
)
def test_a_mend_in_one_click(text, at, mend):
    text += PRIORS
    error = failure(text)
    assert text[error.span.start : error.span.end] == at
    assert mend in mended(text, error)
    build_model(mended(text, error), TABLE)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a = 1 + s", "defined from parameters"),
        ("s ~ Gamma(1, 1)", "already defined on line 1"),
        ("u = v; v = w; w = u", "u depends on itself, through v and w"),
        ("b[b] ~ Flat()", "depends on itself"),
        ("row[row] ~ Flat()", "row is built in"),
        ("b[g] ~ Normal(weight, 1)", "50 on row 1 and 60 on row 2"),
        ("b[height] ~ Flat()", "text or whole numbers"),
        ("b[g] ~ Flat(); d = b[3]", "no level 3"),
        ("levels g = [1, 2]; b[g] ~ Flat()", "10 on row 5"),
        ("k ~ Binomial(5, 1 / (1 + s))", "k is 6 on row 3"),
        ("k ~ Uniform(0, m); m ~ Uniform(0, 5)", "nothing above 5"),
        ("height ~ Poisson(s)", "only whole numbers"),
        ("k ~ Gamma(s, 1)", "k is 0 on row 1"),
        ("k ~ LogNormal(a, s)", "k is 0 on row 1"),
        ("k ~ Poisson(s) T[1, ]", "nothing below 1"),
        ("g ~ Poisson(s * k)", "g is 1 on row 1"),
        ("log(k) ~ Normal(a, s)", "log(k) is infinite for row 1"),
        ("weight ~ Normal(a * log(k), s)", "log(k) is infinite for row 1"),
        ("weight ~ Normal(a / k, s)", "row 1"),
        ("weight ~ Normal(a, k)", "k is 0 for row 1"),
        ("weight ~ Normal(a * sex, s)", 'sex == "female"'),
        ("k ~ Poisson(s); k ~ Poisson(2 * s) if g > 1", "on row 3"),
        ("keep g > 99; k ~ Poisson(s)", "No row passes"),
        ("keep a > 0", "Only data"),
        ("x = [1, 2]; k ~ Normal(a * x, s)", "x has 2 values, but k has 5"),
        ("b ~ neg_binomial(3, 2)", "NegBinomial("),
        ("b ~ Gamma(shape=3, scale=1)", "Gamma(shape, rate)"),
        ("b ~ Uniform(1, 0)", "lower bound first"),
        ("b ~ Normal(0, -1)", "above 0"),
        ("b ~ Density(b * a, 0, 1)", "no parameter but b"),
        ("b ~ Mixture(0.5, Poisson(1), Normal(0, 1))", "cannot join"),
        ("log(b) ~ Normal(0, 1)", "log(b) = log_b"),
        ("R ~ LKJ(2)", "MVNormal"),
        ("(u, v)[g] ~ MVNormal([0], [1, 1], 0.5)", "2 effects, but 1 mean"),
        ("k ~ Geom(0.5)", "failures = y - 1"),
        ("u = B %*% w", "no matrices"),
        ("gq> vector[g]:u <<- a * s", "without gq>"),
        ("vector[N] u", "no declarations"),
        ("u = as.integer(sex)", "index as it stands"),
        ("k ~ weight + (1 | g)", "Model from Table"),
        ("for (i in 1:N) { k[i] ~ dpois(s) }", "no loops"),
        ("d = 0 < a < 1", "cannot be chained"),
    ],
)
def test_a_message_names_the_cause(text, words):
    error = failure(text + PRIORS)
    assert words in str(error)
    assert error.span and error.mend


def test_indexed_use_of_a_plain_parameter_offers_the_index():
    error = failure("g = [1, 2]; y = [3, 5]; y ~ Poisson(exp(a[g])); a ~ Normal(0, 1)", None)
    assert "a[g] ~ ..." in str(error)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("k ~ Poisson(s); heigth ~ Normal(a * weight, s)", "Did you mean height?"),
        ("k ~ Poisson(s); G ~ Normal(a, s)", "Did you mean g?"),
        ("b ~ dnorm(0, 0.001)", "write 31.6"),
        ("k ~ Poisson(s); h ~ Normal(a, s); b_weight ~ Flat()", None),
        ("b ~ Normal(0, 0.001)", None),
    ],
)
def test_warnings(text, words):
    warnings = build_model(text + PRIORS, TABLE).warnings
    assert [words in str(warning) for warning in warnings] == ([True] if words else [])


def test_with_nothing_observed_the_model_is_its_prior():
    model = build_model("score ~ Normal(a * weight, s)" + PRIORS, TABLE)
    assert not model.likelihoods
    assert len(model.quantities) == 5 + 2


@pytest.mark.parametrize(
    ("likelihood", "warns"),
    [
        ("Binomial(n, inv_logit(a[id]))", False),
        ("Poisson(exp(a[id]))", False),
        ("Normal(a[id], n)", False),
        ("Normal(a[id], s)", True),
        ("Binomial(1, inv_logit(a[id]))", True),
    ],
)
def test_a_level_for_each_row_is_a_design_where_the_scatter_is_known(likelihood, warns):
    table = Table.of({"id": np.arange(48), "y": np.ones(48), "n": np.full(48, 10)})
    model = build_model(f"y ~ {likelihood}; a[id] ~ Normal(0, s); s ~ Exponential(1)", table)
    assert bool(model.warnings) == warns


def test_an_identifier_is_not_a_group():
    text = "y ~ Normal(a[id], 1); a[id] ~ Normal(0, 1)"

    def table(rows):
        return Table.of({"id": np.arange(rows), "y": np.zeros(rows)})

    assert not build_model(text, table(8)).warnings
    assert "identifier" in str(build_model(text, table(100)).warnings[0])
    assert "identifier" in str(failure(text, table(limits.IDENTIFIER_LEVELS + 1)))
    assert "limit" in str(failure(text.replace("id", "row"), table(limits.LEVELS + 1)))


@pytest.mark.parametrize(
    "formula",
    ["exp(" * 5000 + "1" + ")" * 5000, "-" * 5000 + "x", "x^" * 5000 + "x", "1+" * 300_000 + "1"],
    ids=["brackets", "signs", "powers", "length"],
)
def test_text_past_a_limit_is_refused(formula):
    assert isinstance(failure(f"x ~ Flat(); y = {formula}"), Refusal)


def test_a_bad_line_does_not_hide_the_others():
    program = parse_leniently("# story\n= 4\nb = (2 + x) * 3  # why\ny ~ Normal(0, 1\nz ~ Flat()")
    assert [program.source(s.span) for s in program.statements] == ["b = (2 + x) * 3", "z ~ Flat()"]
    assert [error.span.line for error in program.errors] == [2, 4]
    assert [comment.text for comment in program.comments] == ["story", "why"]


def test_a_decimal_comma_that_could_be_either_is_named_but_not_mended():
    error = failure("b ~ Normal(0,1,5)")
    assert "Decimals take a point" in str(error) and not error.edits
    assert "Decimals" not in str(failure("b ~ Normal(0, 1, 5)"))


def test_stans_std_normal_is_read():
    [line] = build_model("b ~ std_normal()").lines
    assert line.role == "parameter"
    assert "takes 0 arguments" in str(failure("b ~ std_normal(0, 2)"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("z = [1,000, 2,500]", "part of the numbers"),
        ("z = c(950, 1,200, 80)", "part of the numbers"),
        ("z = [1,5, 2,25]", "part of the numbers"),
        ("keep k == 1 or 2", "only a number"),
        ("keep k == (1 | 2)", "only a number"),
        ("z = " + "(" * 5000 + "1" + ")" * 5000, "nested"),
        ("z = 2" + "^2" * 5000, "nested"),
    ],
    ids=lambda text: text[:22],
)
def test_text_that_would_silently_mean_something_else(text, cause):
    assert cause in failure(text + PRIORS).cause


@pytest.mark.parametrize("items", ["100,200,300,400", "0,1, 1,0", "1,2, 3, 4", "1,2,3,\n4"])
def test_a_list_that_is_only_spaced_unevenly(items):
    assert build_model(f"z = [{items}]; z ~ Normal(a, s)" + PRIORS).rows.used == 4


def test_an_index_with_no_table_loaded_asks_for_the_table():
    with pytest.raises(InputError, match="load its table") as caught:
        build_model("y ~ Normal(a[region], 1)\na[region] ~ Normal(0, 1)")
    assert not caught.value.edits
