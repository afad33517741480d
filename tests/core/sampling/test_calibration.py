"""Simulation-based calibration (Talts et al. 2018), with data simulated by NumPy alone."""

import numpy as np
import pytest
from scipy import stats

from core.distributions import base
from core.engines.sampling import METROPOLIS, NUTS
from core.graph import literal
from tests.core.sampling.runs import model_of, sampled

REPEATS, RANKS = 120, 39
SETTINGS = {
    "nuts": {"chains": 1, "draws": RANKS, "thin": 5},
    "metropolis": {"chains": 1, "draws": RANKS, "thin": 150},
}


def regression(rng):
    truth = {"a": rng.normal(), "b": rng.normal(), "s": rng.exponential()}
    x = np.array([1, 2, 3, 5.0])
    y = rng.normal(truth["a"] + truth["b"] * x, truth["s"])
    text = "y ~ Normal(a + b * x, s); c(a, b) ~ Normal(0, 1); s ~ Exponential(1)"
    return model_of(text, x=x, y=y), truth


def multilevel(rng):
    mu, tau, g = rng.normal(), abs(rng.normal()), np.array([0, 0, 0, 1, 1, 2, 3])
    a = rng.normal(mu, tau, 4)
    text = (
        "y ~ Binomial(8, p); logit(p) = a[g]; a[g] ~ Normal(mu, tau);"
        "mu ~ Normal(0, 1); tau ~ HalfNormal(1)"
    )
    y = rng.binomial(8, 1 / (1 + np.exp(-a[g])))
    return model_of(text, g=g, y=y), {"mu": mu, "tau": tau, "a[0]": a[0], "a[3]": a[3]}


def truncation(rng):
    low = rng.normal()
    m = stats.truncnorm.rvs(low, np.inf, random_state=rng)
    text = "y ~ Normal(m, 1); m ~ Normal(0, 1) T[low, ]; low ~ Normal(0, 1)"
    return model_of(text, y=rng.normal(m, 1, 2)), {"low": low, "m": m}


def least_p_value(engine, simulate):
    rng, ranks = np.random.default_rng(7), []
    for seed in range(REPEATS):
        model, truth = simulate(rng)
        fit = sampled(engine, model, seed=seed, **SETTINGS[engine.name])
        ranks.append([np.sum(fit.pooled(name) < value) for name, value in truth.items()])
    spread = (np.array(ranks) + rng.random(np.shape(ranks))) / (RANKS + 1)
    # Folded ranks show a posterior that is too wide or too narrow.
    return stats.kstest(np.hstack([spread, np.abs(2 * spread - 1)]), "uniform").pvalue.min()


@pytest.mark.parametrize("engine", [NUTS, METROPOLIS], ids=lambda engine: engine.name)
@pytest.mark.parametrize("simulate", [regression, multilevel, truncation])
def test_ranks_are_uniform(engine, simulate):
    assert least_p_value(engine, simulate) > 1e-3


def test_the_control_without_a_jacobian_fails(monkeypatch):
    whole = base.constrain
    monkeypatch.setattr(base, "constrain", lambda *args: (whole(*args)[0], literal(0)))
    assert least_p_value(METROPOLIS, truncation) < 1e-6
