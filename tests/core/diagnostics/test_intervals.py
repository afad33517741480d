import numpy as np
import pytest
from scipy import stats

from core.diagnostics.density import kernel_density
from core.diagnostics.intervals import highest_density_interval, quantiles
from core.diagnostics.rank_ecdf import rank_ecdf
from core.diagnostics.regions import highest_density_regions
from tests.core.diagnostics.chains import autoregressive, oracle


@pytest.fixture
def rng():
    return np.random.default_rng(2)


def test_quantiles_equal_numpys(rng):
    values = rng.normal(size=101)
    assert quantiles(values, [0, 0.13, 1]) == pytest.approx(np.quantile(values, [0, 0.13, 1]))


def test_weighted_intervals_from_a_grid():
    grid, beta = np.linspace(0, 1, 2001), stats.beta(7, 4)
    assert quantiles(grid, [0.055, 0.945], beta.pdf(grid)) == pytest.approx(
        beta.interval(0.89), abs=1e-4
    )
    low, high = highest_density_interval(grid, 0.89, beta.pdf(grid))
    assert beta.cdf(high) - beta.cdf(low) == pytest.approx(0.89, abs=1e-3)
    assert beta.pdf(low) == pytest.approx(beta.pdf(high), rel=0.01)


def test_the_highest_density_interval_reaches_a_bound(rng):
    (region,) = highest_density_regions(rng.beta(4, 1, 20_000), 0.5, low=0, high=1)
    assert region[1] == 1 and region[0] == pytest.approx(0.5**0.25, abs=0.005)


def test_two_modes_give_two_pieces(rng):
    draws = rng.normal(rng.choice([-30, 30], 20_000), 1)
    pieces = highest_density_regions(draws, 0.9)
    assert np.ravel(pieces) == pytest.approx([-31.645, -28.355, 28.355, 31.645], abs=0.15)


@pytest.mark.parametrize("family", [stats.norm, stats.cauchy, stats.uniform, stats.lognorm(1)])
def test_one_mode_gives_one_piece(rng, family):
    assert len(highest_density_regions(family.rvs(size=4000, random_state=rng), 0.89)) == 1


def test_counts():
    masses = [0.4, 0.02, 0.03, 0.3, 0.25]
    assert highest_density_regions(range(5), 0.9, masses, discrete=True) == [(0, 0), (3, 4)]
    assert quantiles(range(5), [0.41, 0.59], masses, discrete=True).tolist() == [1, 3]


@pytest.mark.parametrize(
    "family", [stats.expon(), stats.beta(2, 5), stats.uniform(), stats.norm(1e9, 2)]
)
def test_the_density_is_right_up_to_its_bounds(rng, family):
    low, high = family.support()
    x, y = kernel_density(family.rvs(size=50_000, random_state=rng), low=low, high=high)
    assert low <= x[0] and x[-1] <= high
    assert np.abs(y - family.pdf(x)).max() < 0.08 * family.pdf(x).max()
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.005)


def test_weights_reshape_the_density(rng):
    draws = rng.normal(size=50_000)
    x, y = kernel_density(draws, np.exp(0.5 * draws))
    assert y == pytest.approx(stats.norm(0.5).pdf(x), abs=0.02)


@pytest.mark.parametrize("values", [[], [1.0], [2.0, 2.0], [np.nan, np.inf]])
def test_no_density_without_spread(values):
    assert len(kernel_density(values)[0]) == 0


@pytest.mark.parametrize("phi", [-0.5, 0.0, 0.9])
def test_the_rank_band_holds_healthy_chains_whatever_their_autocorrelation(rng, phi):
    inside = [rank_ecdf(list(autoregressive(rng, phi, 4, 1000))).is_inside for _ in range(200)]
    assert 0.88 <= np.mean(inside) <= 0.995


@pytest.mark.parametrize("case", ["shifted", "scale"])
def test_ill_chains_leave_the_rank_band(case):
    assert not rank_ecdf(oracle(case)[0].by_chain("x")).is_inside


def test_a_density_stops_at_a_step_but_not_in_a_tail():
    draws = np.random.default_rng(1).normal(size=8_000)
    x, y = kernel_density(draws[draws > 0])
    assert x[0] >= 0 and y[0] == pytest.approx(2 / np.sqrt(2 * np.pi), rel=0.1)
    assert x[-1] > draws.max()
