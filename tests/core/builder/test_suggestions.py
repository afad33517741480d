from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from core.builder.completion import complete, hint_at
from core.builder.from_table import Recipe, suggest_kind, write_model
from core.builder.intervals import can_solve, solve_interval
from core.builder.story import read_story
from core.data.table import Table
from core.distributions import FAMILIES
from core.errors import InputError
from core.language import build_model
from core.running import fit_model
from core.settings import Settings

SCIPY = {
    "Normal": stats.norm,
    "StudentT": stats.t,
    "Cauchy": stats.cauchy,
    "Laplace": stats.laplace,
    "Logistic": stats.logistic,
    "Gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "InvGamma": lambda shape, scale: stats.invgamma(shape, scale=scale),
    "LogNormal": lambda mean, sd: stats.lognorm(sd, scale=np.exp(mean)),
    "Weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
    "Uniform": lambda low, high: stats.uniform(low, high - low),
    "Beta": stats.beta,
    "BetaMean": lambda mean, k: stats.beta(mean * k, (1 - mean) * k),
}
ONE_SIDED = {
    "HalfNormal": lambda sd: stats.halfnorm(scale=sd),
    "HalfCauchy": lambda scale: stats.halfcauchy(scale=scale),
    "Exponential": lambda rate: stats.expon(scale=1 / rate),
}


@pytest.mark.parametrize("name", SCIPY)
@pytest.mark.parametrize("bounds", [(2, 10), (1000, 1010), (0.001, 0.9), (0.2, 0.4)])
def test_an_interval_leaves_equal_tails(name, bounds):
    if name.startswith("Beta") and bounds[1] > 1:
        with pytest.raises(InputError, match="under 1"):
            solve_interval(FAMILIES[name], *bounds)
        return
    solved = SCIPY[name](*solve_interval(FAMILIES[name], *bounds))
    assert solved.cdf(bounds) == pytest.approx([0.05, 0.95], abs=0.0025)


@pytest.mark.parametrize("name", ONE_SIDED)
def test_one_argument_gets_the_share_right_or_says_that_it_cannot(name):
    solved = ONE_SIDED[name](*solve_interval(FAMILIES[name], 0, 250, 0.8))
    assert solved.cdf(250) == pytest.approx(0.8, abs=0.005)
    with pytest.raises(InputError, match="too few arguments"):
        solve_interval(FAMILIES[name], 2, 10)


def test_impossible_beliefs_are_refused():
    assert not can_solve(FAMILIES["Flat"])
    for belief in [(3, 3, 0.9), (5, 1, 0.9), (0, 1, 1.0), (0, 1, 0.0)]:
        with pytest.raises(InputError):
            solve_interval(FAMILIES["Normal"], *belief)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    income = rng.normal(50_000, 12_000, 200)
    return Table.of(
        {
            "income ($)": income,
            "price": 9000 + 0.02 * income + rng.normal(0, 50, 200),
            "a": rng.integers(0, 2, 200),
            "sex": rng.choice(["f", 'm "x"'], 200),
            "town": rng.choice(list("ABCDE"), 200),
            "visits": rng.poisson(2, 200),
            "pests": rng.negative_binomial(1, 0.1, 200),
            "tries": np.full(200, 30),
            "stars": rng.integers(1, 6, 200),
            "id": np.arange(200) + 100,
        }
    )


@pytest.mark.parametrize(
    ("outcome", "kind", "likelihood"),
    [
        ("price", "measurement", "Normal"),
        ("a", "binary", "Bernoulli"),
        ("sex", "binary", "Bernoulli"),
        ("visits", "count", "Poisson"),
        ("pests", "count", "NegBinomial"),
        ("stars", "ordered", "OrderedLogistic"),
        ("town", "ordered", "OrderedLogistic"),
    ],
)
def test_each_outcome_gets_a_likelihood_that_suits_it(table, outcome, kind, likelihood):
    assert suggest_kind(table[outcome]) == kind
    others = [name for name in ("income ($)", "a", "sex", "town") if name != outcome]
    for groups in ((), (others.pop(),)):
        recipe = Recipe(outcome, kind, tuple(others), groups, varying_slopes=True)
        model = build_model(write_model(table, recipe), table)
        assert model.likelihoods[0].line.distribution.name.text == likelihood
        assert not model.warnings
        lines = model.text.splitlines()
        assert all("  # " in lines[prior.span.line - 1] for prior in model.priors)


def test_successes_are_out_of_their_trials(table):
    text = write_model(table, Recipe("visits", "trials", ("town",), trials="tries"))
    assert "visits ~ Binomial(tries, p)" in build_model(text, table).text


def test_the_priors_let_the_data_speak_on_any_scale(table):
    model = build_model(write_model(table, Recipe("price", "measurement", ("income ($)",))), table)
    found = fit_model(model, Settings(engine="quap")).marginals["b_income"]
    least_squares = stats.linregress(table["income ($)"].values, table["price"].values)
    assert found.mean == pytest.approx(least_squares.slope, abs=0.1 * least_squares.stderr)


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        (Recipe("price", "count"), "not a count"),
        (Recipe("town", "measurement"), "holds text"),
        (Recipe("visits", "binary"), "different values"),
        (Recipe("tries", "trials", trials="visits"), "above visits"),
        (Recipe("price", "measurement", ("tries",)), "same in every row"),
        (Recipe("price", "measurement", (), ("id",)), "different in every row"),
        (Recipe("price", "measurement", (), ("income ($)",)), "fractions"),
    ],
)
def test_a_column_that_cannot_play_its_part_is_named(table, recipe, cause):
    with pytest.raises(InputError, match=cause):
        write_model(table, recipe)


@given(
    st.lists(
        st.text("abiμ_ .#~2(", min_size=1).map(str.strip).filter(bool),
        min_size=3,
        max_size=3,
        unique=True,
    )
)
def test_any_column_names_give_a_model(names):
    columns = [[1.5, 2, 4, 3], [1, 5, 2, 9], ["u", "v", "u", "v"]]
    table = Table.of(dict(zip(names, columns, strict=True)))
    text = write_model(table, Recipe(names[0], "measurement", (names[1],), (names[2],)))
    assert len(build_model(text, table).parameters) == 5


def offers(before):
    length, found = complete(before, ["sigma"], ["body mass", "site"])
    return length, [offer.text for offer in found]


def test_completion_offers_what_fits_the_place():
    assert offers("y ~ no") == (2, ["Normal"])
    assert set(FAMILIES) <= set(offers("y ~ ")[1])
    assert offers("y ~ Normal(0, si") == (2, ["site", "sigma", "sin"])
    assert offers("mu = b * `body m") == (7, ["`body mass`"])
    assert offers("y ~ Mixture(w, Poi")[1][0] == "Poisson"
    assert offers("# si") == offers('keep site == "si') == (0, [])


def test_the_hint_follows_the_cursor_through_the_arguments():
    hint = hint_at("y ~ dnorm(a[g, h] + log(x),\n  ")
    assert (hint.name, hint.arguments[hint.active]) == ("Normal", "sd")
    assert hint_at("y ~ Normal(ifelse(a, (b + ").active == 1
    assert hint_at("y ~ Normal(0, 1)") is None


def test_the_manuals_solved_priors_are_what_the_solver_gives():
    page = (Path(__file__).parents[3] / "docs" / "building.md").read_text(encoding="utf-8")
    for name in ("Normal", "Gamma", "StudentT"):
        arguments = ", ".join(f"{value:g}" for value in solve_interval(FAMILIES[name], 2, 10))
        assert f"`{name}({arguments})`" in page


def test_a_written_model_keeps_the_users_story_but_not_an_earlier_recipes(table):
    assert write_model(table, Recipe("a", "binary"), "My survey.").startswith("# My survey.\n\n")
    earlier = read_story(write_model(table, Recipe("a", "binary")))
    assert write_model(table, Recipe("visits", "count"), earlier).startswith("# visits")
