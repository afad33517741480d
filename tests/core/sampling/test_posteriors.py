"""Posteriors with known answers, chosen to be awkward."""

import numpy as np
import pytest
from scipy import stats

from core.diagnostics.summary import summarise
from core.engines.sampling import METROPOLIS, NUTS, curvature, learning, noncentred_groups
from core.engines.sampling.peaks import data_shares
from core.errors import InputError, Refusal
from tests.core.sampling.runs import (
    GLOBE,
    SCHOOLS,
    assert_moments,
    finish,
    model_of,
    sampled,
    started,
)

both = pytest.mark.parametrize("engine", [NUTS, METROPOLIS], ids=lambda engine: engine.name)
TOSSES = "W = 6; W ~ Binomial(9, p); p ~ "


@both
@pytest.mark.parametrize(
    ("text", "name", "mean", "sd"),
    [
        (GLOBE, "p", 7 / 11, stats.beta(7, 4).std()),
        (TOSSES + "Density(exp(-5 * abs(p - 0.5)), 0, 1)", "p", 0.58583, 0.11913),
        ("W = 0; W ~ Binomial(5, p); p ~ Beta(0.5, 0.5)", "p", 0.08333, 0.10446),
        (
            "y = [-1, 0, 1]; y ~ Normal(t[row], 1); t[row] ~ Normal(0, tau); tau ~ HalfNormal(1)",
            "tau",
            0.5756,
            None,
        ),
        (
            "y = [10000001, 10000002, 10000003]; y ~ Normal(m, 1); m ~ Flat()",
            "m",
            10000002,
            0.57735,
        ),
        ("y = [1e-7, 3e-7]; y ~ Normal(m, 1e-7); m ~ Normal(0, 1)", "m", 2e-7, 0.7071e-7),
        ("y = [3e6, 5e6]; y ~ Poisson(r); r ~ Gamma(1, 1e-6)", "r", 8000001 / 2.000001, 1414.2),
        ("x ~ Normal(0, 1) T[, -2]", "x", stats.truncnorm(-np.inf, -2).mean(), None),
        ("x ~ Normal(0, exp(v / 2)); v ~ Normal(0, 3)", "v", 0, 3),
        (
            "x ~ LogNormal(m, s); m ~ Normal(0, 0.2); s ~ Uniform(0, 0.5); u = log(x)",
            "u",
            0,
            0.35119,
        ),
    ],
)
def test_a_known_posterior(engine, text, name, mean, sd):
    assert_moments(sampled(engine, text), name, mean, sd)


@pytest.mark.parametrize("step", [None, 0.3])
def test_metropolis_across_a_jump_and_against_a_wall(step):
    fit = sampled(METROPOLIS, TOSSES + "Density(p >= 0.5, 0, 1)", step=step)
    assert_moments(fit, "p", 0.68139, 0.10298)
    wall = "y = [410, 970, 620, 80, 300]; y ~ Uniform(0, top); top ~ HalfFlat()"
    assert_moments(sampled(METROPOLIS, wall, step=step and 600), "top", 970 * 4 / 3)


def test_a_step_far_wider_than_the_bounds_is_reflected_without_bias():
    fit = sampled(METROPOLIS, "W = 0; W ~ Binomial(3, p); p ~ Uniform(0, 1)", step=5.0)
    assert_moments(fit, "p", 0.2, stats.beta(1, 4).std())


def test_tuned_metropolis_accepts_at_the_best_rate():
    rate = np.mean([c.stats["acceptance_rate"] for c in sampled(METROPOLIS, GLOBE).chains])
    assert rate == pytest.approx(0.44, abs=0.05)


def test_the_prior_alone():
    assert_moments(sampled(NUTS, TOSSES + "Beta(2, 6)", prior_only=True), "p", 0.25)


@both
def test_unscaled_collinear_predictors(engine):
    rng = np.random.default_rng(1)
    year = rng.uniform(1990, 2020, 200)
    design = np.column_stack([np.ones(200), year, year**2])
    y = 5 + 0.3 * (year - 2005) + rng.normal(size=200)
    text = "y ~ Normal(a + b * year + q * year^2, 1); c(a, b, q) ~ Flat()"
    fit, inverse = sampled(engine, model_of(text, y=y, year=year)), np.linalg.pinv(design)
    for name, row in zip("abq", inverse, strict=True):
        assert_moments(fit, name, row @ y, np.linalg.norm(row))


@pytest.mark.parametrize("size", [1, 3, 30, 3000])
def test_a_gaussian_of_any_size_takes_three_gradients_a_draw(size):
    model = model_of("y ~ Normal(m[row], 1); m[row] ~ Flat()", y=np.arange(size))
    steps = np.mean([chain.stats["n_steps"] for chain in sampled(NUTS, model, draws=200).chains])
    assert steps < 3.1


def test_the_leapfrog_is_matched_to_a_normal_only_where_the_posterior_is_near_one():
    near, far = sampled(NUTS, GLOBE), sampled(NUTS, "x ~ Gamma(0.2, 1)")
    assert [fit.state["walkers"][0]["matched"] > 0 for fit in (near, far)] == [True, False]


def test_a_matched_leapfrog_is_still_exact_far_from_a_normal(monkeypatch):
    monkeypatch.setattr(learning, "matched_step", lambda *_: learning.THREE_STEPS)
    fit = sampled(NUTS, "x ~ Gamma(0.7, 1); y ~ Laplace(1, 2)", draws=20_000)
    assert_moments(fit, "x", 0.7, 0.7**0.5)
    assert_moments(fit, "y", 1, 8**0.5)


@both
def test_both_of_two_modes_get_a_chain(engine):
    text = "y = [9, 9.5, 8.5]; y ~ Normal((m - 20)^2, 0.5); m ~ Normal(20, 10)"
    for seed in range(10):
        fit = sampled(engine, text, seed=seed, draws=100)
        assert {round(chain.mean()) for chain in fit.by_chain("m")} == {17, 23}


def test_a_local_peak_with_no_mass_traps_no_chain():
    text = "y = [9, 9.5, 8.5]; y ~ Normal(m^2, 0.5); z = 3; z ~ Normal(m, 0.5); m ~ Normal(0, 10)"
    assert all(sampled(NUTS, text, seed=seed, draws=100).pooled("m").min() > 0 for seed in range(5))


def test_the_form_of_each_group_follows_its_data():
    rng, g = np.random.default_rng(2), np.arange(600) % 12
    y = 3 * rng.normal(size=12)[g] + rng.normal(size=600)
    text = "y ~ Normal(a[g], 1); a[g] ~ Normal(0, tau); tau ~ HalfNormal(5)"
    assert noncentred_groups(model_of(text, y=y, g=g)) == set()
    assert noncentred_groups(model_of(SCHOOLS)) == {"theta"}
    assert "a is sampled in centred form" in sampled(NUTS, model_of(text, y=y, g=g)).notes[0]


def test_as_written_a_funnel_is_barely_explored():
    blended, plain = (sampled(NUTS, SCHOOLS, reparameterise=choice) for choice in (True, False))
    assert np.mean(blended.pooled("tau") < 0.3) == pytest.approx(0.06, abs=0.02)
    tails = [summarise(fit).figures("tau")["ess_tail"] for fit in (blended, plain)]
    assert tails[1] < 400 < 1000 < tails[0]


def test_smaller_steps_are_tried_after_divergences_unless_a_target_is_set():
    wild = "y = [-1, 1]; y ~ Normal(a, s); a ~ Normal(0, 1000); s ~ Exponential(0.0001)"
    automatic, fixed = sampled(NUTS, wild), sampled(NUTS, wild, target_accept=0.8)
    assert any("ran again with smaller steps" in note for note in automatic.notes)
    assert not any("ran again" in note for note in fixed.notes)
    assert fixed.divergences > automatic.divergences
    assert [len(chain.draws) for chain in automatic.chains] == [1000] * 4


def test_a_latent_value_for_each_row_does_not_collapse_the_noise():
    y = np.random.default_rng(3).normal(0, 1.5, 40)
    text = "y ~ Normal(e[row], s); e[row] ~ Normal(0, t); c(s, t) ~ HalfNormal(1)"
    s, t = np.meshgrid(*[np.linspace(0.002, 4, 1000)] * 2)
    variance = s**2 + t**2
    weights = np.exp(-0.5 * (40 * np.log(variance) + y @ y / variance + variance))
    assert_moments(
        sampled(NUTS, model_of(text, y=y), draws=4000), "s", np.average(s, weights=weights)
    )


@pytest.mark.parametrize(("rows", "predictors"), [(2, 1), (3, 2), (5, 5), (8, 15)])
def test_coefficients_that_can_pass_through_every_row_do_not_collapse_the_noise(rows, predictors):
    rng = np.random.default_rng(rows)
    x, y = rng.normal(1, 1, (predictors, rows)), rng.normal(0, 3, rows)
    names = [f"b{k}" for k in range(predictors)]
    line = " + ".join(f"{name} * x{name}" for name in names)
    text = f"y ~ Normal(a + {line}, s); c(a, {', '.join(names)}) ~ Normal(0, 1); s ~ Exponential(1)"
    model = model_of(text, y=y, **{f"x{name}": row for name, row in zip(names, x, strict=True)})
    s = np.linspace(0.005, 15, 1500)
    marginals = [stats.multivariate_normal(cov=1 + x.T @ x + v * np.eye(rows)).pdf(y) for v in s**2]
    figures = summarise(sampled(NUTS, model, draws=2000)).figures("s")
    expected = np.average(s, weights=np.exp(-s) * marginals)
    assert abs(figures["mean"] - expected) < 4.5 * figures["mcse_mean"] < 0.5 * expected


def test_nested_and_correlated_groups_keep_their_prior():
    g = np.arange(12)
    text = (
        "(a, b)[g] ~ MVNormal([m[d], 1], [s, 2], Rho); m[d] ~ Normal(0, t); Rho ~ LKJ(2);"
        "s ~ Uniform(1, 2); t ~ Uniform(0, 1)"
    )
    fit = sampled(NUTS, model_of(text, g=g, d=g // 4))
    assert_moments(fit, "a[5]", 0, np.sqrt(7 / 3 + 1 / 3))
    assert_moments(fit, "b[5]", 1, 2)
    assert_moments(fit, "Rho[1,2]", 0, np.sqrt(1 / 5))


@both
def test_an_improper_posterior_ends_without_a_crash(engine):
    fit = sampled(engine, "y = [1, 1, 1]; logit(p) = a; y ~ Bernoulli(p); a ~ Flat()", draws=200)
    assert np.median(fit.pooled("a")) > 100


def test_no_finite_start_names_the_line_and_the_row():
    text = "b ~ Uniform(1, 2); y ~ Poisson(b * x - b^2 / 9)"
    with pytest.raises(InputError, match=r"line 2.*row 3"):
        sampled(NUTS, model_of(text, x=[1, 2, -3, 4], y=[1, 2, 3, 4]))


@both
def test_a_count_parameter_is_sent_to_the_grid(engine):
    with pytest.raises(Refusal, match="grid"):
        sampled(engine, "y = 1; y ~ Bernoulli(k / 4); k ~ DiscreteUniform(0, 4)")


def test_levels_for_each_row_around_a_line_are_measured_too():
    rng = np.random.default_rng(5)
    x, w = rng.normal(size=(2, 40))
    model = model_of(
        "y ~ Poisson(exp(e[row])); e[row] ~ Normal(b * x / 2 - d * w + a, t);"
        "c(a, b, d) ~ Normal(0, 5); t ~ Exponential(1)",
        x=x,
        w=w,
        y=rng.poisson(np.exp(rng.normal(5 + x / 2, 1))),
    )
    assert noncentred_groups(model) == set()


def test_scalars_too_many_to_probe_singly_still_get_the_right_posterior(monkeypatch):
    monkeypatch.setattr(curvature, "_MOST_PROBES", 10)
    monkeypatch.setattr(curvature, "_MOST_NUMBERS", 10)
    names = ", ".join(f"b{number}" for number in range(50))
    fit = sampled(NUTS, f"c({names}) ~ Normal(0, 1); y = [3, 4]; y ~ Normal(b0 + b49, 1)")
    for name in ("b0", "b49"):
        assert_moments(fit, name, 1.4, 0.6**0.5)
    assert_moments(fit, "b30", 0, 1)


TWINS = "y = [4.2]; y ~ Normal(m^2, 0.9); m ~ Normal(0, 10)"


def test_a_warm_up_that_gathers_the_chains_at_one_of_two_peaks_does_not_hide_the_other():
    gathered = 0
    for seed in range(30):
        fit = sampled(METROPOLIS, TWINS, seed=seed, draws=50)
        gathered += len({chain.warmup[-1, 0] > 0 for chain in fit.chains}) == 1
        assert fit.pooled("m").min() < -1 and fit.pooled("m").max() > 1, seed
    assert gathered


def test_a_run_saved_in_its_warm_up_still_returns_to_a_deserted_peak():
    whole, run = sampled(METROPOLIS, TWINS, seed=2, draws=50), started(METROPOLIS, TWINS, seed=2)
    assert len({chain.warmup[-1, 0] > 0 for chain in whole.chains}) == 1
    run.advance(run.warmup, seconds=60)
    resumed = METROPOLIS.resume(run.fit())
    resumed.extend(50)
    np.testing.assert_array_equal(finish(resumed).matrix(), whole.matrix())


def test_the_datas_share_of_correlated_effects_is_the_share_of_the_variance_that_they_remove():
    group, x = np.repeat(np.arange(30), 4), np.tile([0, 0, 1, 1], 30)
    text = "y ~ Normal(a[g] + b[g] * x, 1); (a, b)[g] ~ MVNormal([0, 0], [s, s], R); R ~ LKJ(500)"
    y = np.random.default_rng(0).normal(size=120)
    shares = data_shares(model_of(f"{text}; s ~ Normal(1, 0.001) T[0, ]", y=y, x=x, g=group))
    left = np.diag(np.linalg.inv(np.eye(2) + np.array([[4, 2], [2, 2]])))
    assert [shares["a"], shares["b"]] == pytest.approx(1 - left, abs=0.02)
