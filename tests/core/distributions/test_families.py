import numpy as np
import pytest
from scipy import stats

from core.distributions import FAMILIES
from core.graph import Dim, data, evaluate, gradient, total, variable
from core.graph.compile import Compiled


def half(distribution):
    """|X| for a distribution that is symmetric about zero."""

    class Half(stats.rv_continuous):
        def _pdf(self, x):
            return 2 * distribution.pdf(x)

        def _sf(self, x):
            return 2 * distribution.sf(x)

        def _cdf(self, x):
            return 1 - self._sf(x)

        def _ppf(self, q):
            return distribution.ppf((1 + q) / 2)

    return Half(a=0)()


REFERENCES = {
    "Normal": ((1.5, 2.0), stats.norm(1.5, 2)),
    "StudentT": ((4.5, 1.0, 2.0), stats.t(4.5, 1, 2)),
    "Cauchy": ((1.0, 2.0), stats.cauchy(1, 2)),
    "Laplace": ((1.0, 2.0), stats.laplace(1, 2)),
    "Logistic": ((1.0, 2.0), stats.logistic(1, 2)),
    "HalfNormal": ((2.0,), stats.halfnorm(0, 2)),
    "HalfCauchy": ((2.0,), stats.halfcauchy(0, 2)),
    "HalfStudentT": ((4.5, 2.0), half(stats.t(4.5, 0, 2))),
    "Exponential": ((2.0,), stats.expon(0, 0.5)),
    "Gamma": ((3.0, 2.0), stats.gamma(3, 0, 0.5)),
    "InvGamma": ((3.5, 2.0), stats.invgamma(3.5, 0, 2)),
    "LogNormal": ((0.5, 0.7), stats.lognorm(0.7, 0, np.exp(0.5))),
    "Weibull": ((1.7, 2.0), stats.weibull_min(1.7, 0, 2)),
    "Uniform": ((-1.0, 3.0), stats.uniform(-1, 4)),
    "Beta": ((2.5, 4.0), stats.beta(2.5, 4)),
    "BetaMean": ((0.3, 10.0), stats.beta(3, 7)),
    "Bernoulli": ((0.3,), stats.bernoulli(0.3)),
    "Binomial": ((12, 0.3), stats.binom(12, 0.3)),
    "BetaBinomial": ((12, 2.0, 3.5), stats.betabinom(12, 2, 3.5)),
    "Poisson": ((3.5,), stats.poisson(3.5)),
    "NegBinomial": ((10.0, 2.0), stats.nbinom(2, 2 / 12)),
    "Geometric": ((0.3,), stats.geom(0.3, loc=-1)),
    "DiscreteUniform": ((-2, 5), stats.randint(-2, 6)),
}
each_family = pytest.mark.parametrize("name", REFERENCES)


def made(name):
    arguments, reference = REFERENCES[name]
    return FAMILIES[name](*map(data, arguments)), reference


def points(reference, outside=True):
    inside = reference.ppf([1e-6, 0.01, 0.2, 0.45, 0.8, 0.99, 1 - 1e-6])
    x = np.concatenate([inside, [-3, -0.5, 0.5, 13, 40]]) if outside else inside[1:-1]
    return data(x, Dim("points", len(x)))


def test_every_proper_family_has_a_reference():
    assert {name for name, family in FAMILIES.items() if family.proper} == set(REFERENCES)


@each_family
def test_density_tails_and_support_equal_scipys(name):
    distribution, reference = made(name)
    x = points(reference)
    density = reference.logpmf if distribution.discrete else reference.logpdf
    np.testing.assert_allclose(distribution.log_density(x).value, density(x.value), 1e-9, 1e-12)
    np.testing.assert_allclose(np.exp(distribution.log_cdf(x).value), reference.cdf(x.value), 1e-7)
    tail = np.exp(distribution.log_sf(x).value)
    np.testing.assert_allclose(tail, reference.sf(x.value), 1e-7, 1e-14)
    assert distribution.limits() == reference.support()


@each_family
def test_mean_and_quantiles_equal_scipys(name):
    distribution, reference = made(name)
    np.testing.assert_allclose(distribution.mean().value, reference.mean(), 1e-7)
    probability = np.array([[0.001, 0.21, 0.52, 0.93]])
    np.testing.assert_allclose(
        distribution.quantile({}, probability), reference.ppf(probability), 1e-7
    )


@each_family
def test_simulation_follows_scipys_cdf(name):
    distribution, reference = made(name)
    draws = distribution.draw({}, np.random.default_rng(1), (20_000, 1))
    cuts = reference.ppf([0.05, 0.25, 0.5, 0.75, 0.95])
    expected = reference.cdf(cuts)
    error = np.sqrt(expected * (1 - expected) / len(draws))
    assert np.all(np.abs((draws <= cuts).mean(axis=0) - expected) <= 4.5 * error)


@each_family
@pytest.mark.parametrize("function", ["log_density", "log_cdf", "log_sf"])
def test_compiled_gradient_equals_finite_differences(name, function):
    family, (numbers, reference) = FAMILIES[name], REFERENCES[name]
    nodes = [data(n) if isinstance(n, int) else variable("argument") for n in numbers]
    inputs = [node for node in nodes if node.is_variable]
    at = [n for n in numbers if not isinstance(n, int)]
    x = points(reference, outside=False)
    if function == "log_sf":
        x = data(np.minimum(x.value, reference.support()[1] - family.discrete), x.dim)
    if not family.discrete:
        at, x = [*at, *x.value], variable("x", x.dim)
        inputs.append(x)
    output = total(getattr(family(*nodes), function)(x), x.dim)
    compiled = Compiled(inputs, [output, *gradient(output, inputs)])
    steps = 1e-6 * np.eye(len(at))
    differences = (compiled(at + steps) - compiled(at - steps))[:, 0] / 2e-6
    np.testing.assert_allclose(compiled([at])[0, 1:], differences, 2e-5, 1e-6)
    assert np.isfinite(compiled([at])).all()


@each_family
def test_an_impossible_argument_has_no_mass_and_no_draws(name):
    family, (numbers, reference) = FAMILIES[name], REFERENCES[name]
    for position, argument in enumerate(family.arguments):
        wrong = {"positive": -1, "non-negative": -1, "probability": 1.2}.get(argument.domain)
        if wrong is None:
            continue
        unknown = variable("wrong")
        distribution = family(
            *(unknown if k == position else data(n) for k, n in enumerate(numbers))
        )
        values = {unknown: np.array([[float(wrong)]])}
        density = distribution.log_density(points(reference))
        assert np.isneginf(evaluate([density], values)[0]).all()
        assert np.isneginf(Compiled([unknown], [density])([[wrong]])).all()
        assert np.isnan(distribution.draw(values, np.random.default_rng(0), (1, 3))).all()


@pytest.mark.parametrize(
    ("name", "arguments", "x", "expected"),
    [
        ("Binomial", (5, 0), 0, 0),
        ("Binomial", (5, 1), 5, 0),
        ("Poisson", (0,), 0, 0),
        ("NegBinomial", (0, 2), 0, 0),
        ("Beta", (1, 1), 0, 0),
        ("Gamma", (1, 2), 0, np.log(2)),
        ("Weibull", (1, 2), 0, -np.log(2)),
        ("LogNormal", (0, 1), 0, -np.inf),
        ("HalfFlat", (), -1, -np.inf),
        ("Flat", (), -1, 0),
    ],
)
def test_the_ends_of_a_support(name, arguments, x, expected):
    assert FAMILIES[name](*map(data, arguments)).log_density(data(x)).value == pytest.approx(
        expected
    )
