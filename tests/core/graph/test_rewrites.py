import numpy as np
import pytest

from core.data.table import Column, Table
from core.engines.terms import log_likelihood, log_prior
from core.graph import add_all, evaluate, gradient, total, walk
from core.graph.compile import Compiled
from core.graph.vectors import MATVEC
from core.language import build_model

ROWS = 400
WIDE = " + ".join(f"b{k} * sin({k} * x)" for k in range(1, 31))
WIDE_PRIORS = f"c({', '.join(f'b{k}' for k in range(1, 31))}) ~ Normal(0, 1)"
COMMON = "c(a, b) ~ Normal(0, 1); s ~ Exponential(1); u[g] ~ Normal(0, 1); v[g] ~ Normal(a, s)"
# Each with the longest loop that it should still need.
MODELS = {
    "QR": ("y ~ Normal(a + b * (x - 3) / 2, s)", 8),
    "QR with known sds": ("y ~ Normal(a + b * x, w)", 8),
    "QR within groups": ("y ~ Normal(u[g] + v[g] * x + b * w, s)", 8),
    "an sd for each group": ("y ~ Normal(u[g] + b * x, exp(v[g]))", 8),
    "a curve at few doses": ("y ~ Normal(a * exp(b * d) + u[g], s)", 24),
    "a log outcome": ("w ~ LogNormal(a + b * x, s)", 8),
    "counts of patterns": ("k ~ Bernoulli(inv_logit(u[g] + b * d))", 24),
    "a probit link": ("k ~ Bernoulli(Phi(u[g] + b * d))", 24),
    "sufficient statistics": ("w ~ Gamma(s, exp(a))", 8),
    "a rate that may be negative": ("n ~ Poisson(u[g] + 2)", 8),
    "overdispersion": ("n ~ NegBinomial(exp(a + b * d), s)", 12),
    "censoring": ("y ~ Normal(a + b * d, s) censored if k == 1", ROWS // 2 + 30),
    "some rows": ("y ~ Normal(a + b * x, s) if d > 0; y ~ Cauchy(u[g], 1) if d == 0", ROWS // 2),
    "ordered": ("d ~ OrderedLogistic(u[g], cut); cut ~ Ordered(Normal(0, 1))", 24),
    "extra zeros": ("n ~ ZIPoisson(inv_logit(a), exp(b * d))", 30),
    "a wide Gaussian": (f"y ~ Normal({WIDE}, s); {WIDE_PRIORS}", 31),
    "a wide logistic": (f"k ~ Bernoulli(inv_logit(u[g] + {WIDE})); {WIDE_PRIORS}", ROWS),
    "an effect for each row": ("n ~ Poisson(exp(a + e[row])); e[row] ~ Normal(0, s)", ROWS),
}


def model_of(text):
    rng = np.random.default_rng(5)
    columns = {
        "x": rng.normal(size=ROWS),
        "y": rng.normal(size=ROWS),
        "w": rng.uniform(0.5, 2, ROWS),
        "g": rng.integers(8, size=ROWS),
        "d": rng.integers(3, size=ROWS),
        "k": rng.integers(2, size=ROWS),
        "n": rng.poisson(1.5, ROWS),
    }
    table = Table(tuple(Column(name, 1.0 * values) for name, values in columns.items()))
    return build_model(f"{text}; {COMMON}".replace("; ", "\n"), table)


def assert_unchanged(model, points):
    inputs = [parameter.node for parameter in model.parameters]
    plain = add_all(
        [total(line.log_density, line.observed.dim) for line in model.likelihoods]
        + [total(prior.log_density, prior.parameters[0].node.dim) for prior in model.priors]
    )
    parts = np.split(points, np.cumsum([node.size for node in inputs])[:-1], axis=1)
    values = dict(zip(inputs, parts, strict=True))
    expected = np.hstack(evaluate([plain, *gradient(plain, inputs)], values))
    rewritten = log_likelihood(model) + log_prior(model)
    found = Compiled(inputs, [rewritten, *gradient(rewritten, inputs)])(points)
    possible = np.isfinite(expected).all(axis=1)
    np.testing.assert_allclose(found[possible], expected[possible], 1e-7, 1e-7)
    assert not np.isfinite(found[~np.isfinite(expected[:, 0]), 0]).any()
    return possible


@pytest.mark.parametrize("name", MODELS)
def test_a_rewrite_shortens_the_loops_and_changes_nothing(name):
    text, longest = MODELS[name]
    model = model_of(text)
    lows = [q.low for parameter in model.parameters for q in parameter.quantities]
    points = np.random.default_rng(6).normal(size=(30, len(lows)))
    assert assert_unchanged(model, np.where(np.isfinite(lows), np.abs(points), points)).any()
    work = [node for node in walk([log_likelihood(model)]) if not node.is_data]
    assert max(node.size for node in work) <= longest
    assert any(node.op is MATVEC for node in work) == ("wide" in name)


def test_the_factor_keeps_its_digits_under_a_large_offset():
    model = build_model("y = [1e9 + 1, 1e9 + 2, 1e9 + 3, 1e9 + 6]\ny ~ Normal(m, 1)\nm ~ Flat()")
    [mean] = model.parameters
    found = Compiled([mean.node], [log_likelihood(model)])([[1e9 + 3]]).item()
    assert found == pytest.approx(-7 - 2 * np.log(2 * np.pi), abs=1e-5)
