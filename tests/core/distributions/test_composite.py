import numpy as np
import pytest
from scipy import integrate, special, stats

from core.distributions import (
    FAMILIES,
    LKJ,
    Density,
    Mixture,
    MVNormal,
    Ordered,
    OrderedLogistic,
    Sketch,
    Truncated,
    ZeroInflated,
)
from core.errors import InputError
from core.graph import Dim, absolute, data, evaluate, exp, gradient, sqrt, total, variable
from core.graph.compile import Compiled

P = variable("p")


def family(name, *arguments):
    return FAMILIES[name](*map(data, arguments))


def over(values):
    return data(values, Dim("values", len(values)))


CONTINUOUS = {
    "both bounds": Truncated(family("Normal", 1, 2), data(0), data(3)),
    "far tail": Truncated(family("Normal", 0, 1), data(30), data(31)),
    "upper bound": Truncated(family("Gamma", 2, 1), None, data(1.5)),
    "flat between bounds": Truncated(family("HalfFlat"), None, data(4)),
    "mixture": Mixture(data(0.3), family("Uniform", -2, 1), family("Beta", 2, 3)),
    "truncated mixture": Truncated(
        Mixture(data(0.3), family("Normal", 0, 1), family("LogNormal", 0, 1)), data(-1), data(2)
    ),
    "peaked": Density(exp(-5 * absolute(P - 0.5)), P, data(0), data(1)),
    "sketch": Sketch(data(-1), data(2), [data(h) for h in (0, 2, 5, 1)]),
}
COUNTS = {
    "positive": Truncated(family("Poisson", 2), data(1), None),
    "between": Truncated(family("NegBinomial", 5, 2), data(2), data(7)),
    "summed tails": Truncated(family("BetaBinomial", 9, 2, 3), data(2), data(7)),
    "rare tail": Truncated(family("Poisson", 0.5), data(8), None),
    "extra zeros": ZeroInflated.of(data(0.3), family("Binomial", 6, 0.4)),
    "ordered": OrderedLogistic(data(0.4), [data(-1), data(0.2), data(2)]),
}


def assert_draws_follow(distribution, cuts, expected):
    draws = distribution.draw({}, np.random.default_rng(2), (4000, 1))
    error = np.sqrt(np.abs(expected * (1 - expected)) / len(draws))
    assert np.all(np.abs((draws <= cuts).mean(axis=0) - expected) <= 4.5 * error + 5e-4)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_density_integrates_to_its_cdf_and_to_its_draws(name):
    distribution = CONTINUOUS[name]
    x = np.linspace(*distribution.limits(), 60_001)
    density = np.exp(distribution.log_density(over(x)).value) * np.ones_like(x)
    below = integrate.cumulative_trapezoid(density, x, initial=0)[::3000]
    assert below[-1] == pytest.approx(1, abs=1e-4)
    cuts = x[::3000]
    np.testing.assert_allclose(np.exp(distribution.log_cdf(over(cuts)).value), below, atol=1e-4)
    np.testing.assert_allclose(np.exp(distribution.log_sf(over(cuts)).value), 1 - below, atol=1e-4)
    assert_draws_follow(distribution, cuts, below)


@pytest.mark.parametrize("name", COUNTS)
def test_masses_add_to_their_cdf_and_to_their_draws(name):
    distribution, x = COUNTS[name], over(np.arange(-1, 40))
    masses = np.exp(distribution.log_density(x).value)
    below = np.cumsum(masses)
    assert below[-1] == pytest.approx(1)
    np.testing.assert_allclose(np.exp(distribution.log_cdf(x).value), below, atol=1e-12)
    at_least = np.exp(distribution.log_at_least(x).value)
    np.testing.assert_allclose(at_least, 1 - below + masses, atol=1e-12)
    assert_draws_follow(distribution, x.value, below)


def test_composites_equal_independent_formulas():
    x = over([0.5, 2.0])
    expected = stats.truncnorm(-0.5, 1, 1, 2).logpdf(x.value)
    np.testing.assert_allclose(CONTINUOUS["both bounds"].log_density(x).value, expected)
    masses = np.diff([0, *special.expit(np.array([-1, 0.2, 2]) - 0.4), 1])
    np.testing.assert_allclose(
        COUNTS["ordered"].log_density(over([1, 2, 3, 4])).value, np.log(masses)
    )
    assert np.exp(COUNTS["extra zeros"].log_density(data(0)).value) == pytest.approx(
        0.3 + 0.7 * 0.6**6
    )


@pytest.mark.parametrize(
    ("shape", "area"),
    [(P >= 0.3137, 0.6863), (exp(-1e6 * (P - 0.4) ** 2), np.sqrt(np.pi / 1e6)), (1 / sqrt(P), 2)],
)
def test_a_shape_is_normalised_through_jumps_spikes_and_poles(shape, area):
    [height] = evaluate([shape], {P: np.array([[0.4]])})
    density = Density(shape, P, data(0), data(1)).log_density(data(0.4))
    assert np.exp(density.value) == pytest.approx(height.item() / area, rel=1e-6)


@pytest.mark.parametrize(
    ("shape", "cause"), [(P - 0.5, "negative"), (P > 2, "zero"), (1 / P, "infinite")]
)
def test_a_shape_that_is_no_density_is_refused(shape, cause):
    with pytest.raises(InputError, match=cause):
        Density(shape, P, data(0), data(1))


def test_a_component_with_no_mass_leaves_the_gradient_finite():
    mixture = Mixture(data(0.5), FAMILIES["LogNormal"](P, data(1)), FAMILIES["Normal"](P, data(1)))
    density = total(mixture.log_density(over([-2.0])))
    assert Compiled([P], gradient(density, [P]))([[1.0]]).item() == pytest.approx(-3)


def test_mvnormal_equals_scipys_and_simulates_its_covariance():
    means, scales, rho = np.array([1, -1, 0.5]), np.array([1, 2, 0.5]), [0.5, -0.3, 0.2]
    covariance = np.array([[1, 0.5, -0.3], [0.5, 1, 0.2], [-0.3, 0.2, 1]]) * np.outer(
        scales, scales
    )
    joint = MVNormal(*([data(v) for v in part] for part in (means, scales, rho)))
    expected = stats.multivariate_normal(means, covariance).logpdf([0, 1, 2])
    assert joint.log_density([data(0), data(1), data(2)]).value == pytest.approx(expected)
    draws = np.hstack(joint.draw({}, np.random.default_rng(3), (40_000, 1)))
    assert np.all(np.abs(np.cov(draws.T) - covariance) < 4.5 * np.outer(scales, scales) / 140)


@pytest.mark.parametrize("joint", [LKJ(data(2), 3), Ordered(family("Normal", 0, 1), 3)], ids=type)
def test_a_joint_density_times_its_jacobian_integrates_to_one(joint):
    free, axis = [variable("free") for _ in range(3)], np.linspace(-9, 5, 71)
    values, log_jacobian = joint.constrain(free)
    mesh = dict(zip(free, (m.reshape(-1, 1) for m in np.meshgrid(axis, axis, axis)), strict=True))
    [density] = evaluate([joint.log_density(values) + log_jacobian], mesh)
    assert np.exp(density).sum() * 0.2**3 == pytest.approx(1, abs=2e-3)


def test_each_lkj_correlation_is_a_stretched_beta():
    for draws in LKJ(data(2), 4).draw({}, np.random.default_rng(4), (5000, 1)):
        assert stats.kstest(draws.ravel(), stats.beta(3, 3, -1, 2).cdf).pvalue > 1e-3
