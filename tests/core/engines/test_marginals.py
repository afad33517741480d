import numpy as np
import pytest
from scipy import optimize, stats

from core.marginals import Beta, Gamma, Marginal, Masses, Normal


def masses_of(reference, low, high, size=4000):
    edges = np.linspace(low, high, size + 1)
    return Masses((edges[1:] + edges[:-1]) / 2, np.diff(reference.cdf(edges)), edges)


PAIRS = [
    (Normal(3, 2), stats.norm(3, 2)),
    (Beta(7, 4), stats.beta(7, 4)),
    (Gamma(13, 3), stats.gamma(13, scale=1 / 3)),
    (masses_of(stats.beta(3, 9), 0, 1), stats.beta(3, 9)),
]


@pytest.mark.parametrize(("marginal", "reference"), PAIRS)
def test_figures_agree_with_scipy(marginal, reference):
    levels = np.array([0.01, 0.3, 0.5, 0.945])
    x = reference.ppf(levels)
    assert (marginal.mean, marginal.sd) == pytest.approx((reference.mean(), reference.std()), 1e-5)
    assert marginal.quantile(levels) == pytest.approx(x, 1e-4)
    assert marginal.cdf(x) == pytest.approx(levels, 1e-4)
    assert marginal.density(x) == pytest.approx(reference.pdf(x), 1e-4)

    middle = reference.median()
    distance = optimize.brentq(
        lambda d: reference.cdf(middle + d) - reference.cdf(middle - d) - 0.5, 0, 10
    )
    assert marginal.mad == pytest.approx(1.4826 * distance, 1e-5)

    low, high = marginal.hpdi(0.89)
    assert reference.cdf(high) - reference.cdf(low) == pytest.approx(0.89, 1e-5)
    assert reference.pdf(low) == pytest.approx(reference.pdf(high), 1e-2)


def test_the_highest_density_interval_reaches_a_bound():
    assert Beta(4, 1).hpdi(0.5) == pytest.approx((0.5**0.25, 1))
    assert Gamma(1, 2).hpdi(0.9) == pytest.approx((0, np.log(10) / 2))


def test_there_is_no_density_outside_the_support():
    assert list(Beta(1, 1).density([-0.1, 0.5, 1.1])) == [0, 1, 0]
    assert list(Gamma(1, 2).density([-1, 0])) == [0, 2]


def test_a_count_has_steps():
    marbles = Masses(np.arange(5.0), np.array([0, 0.15, 0.40, 0.45, 0]))
    assert list(marbles.quantile([0, 0.15, 0.16, 0.55, 1])) == [1, 1, 2, 2, 3]
    assert marbles.cdf([0.5, 2, 2.5]) == pytest.approx([0, 0.55, 0.55])
    assert list(marbles.density([2, 2.5, 9])) == [0.4, 0, 0]
    assert marbles.hpdi(0.8) == (2, 3)
    assert marbles.hpdi(0.3) == (3, 3)
    assert marbles.mad == 1.4826


@pytest.mark.parametrize("marginal", [pair[0] for pair in PAIRS])
def test_a_record_gives_the_marginal_back(marginal):
    copy = Marginal.from_record(marginal.to_record())
    assert (copy.label, copy.mean, copy.median) == (marginal.label, marginal.mean, marginal.median)


def test_a_damaged_record_is_refused():
    with pytest.raises(ValueError, match="positive"):
        Marginal.from_record({"kind": "Beta", "a": -1, "b": 2})
