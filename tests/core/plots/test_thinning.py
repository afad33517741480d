import numpy as np
import pytest

from core.plots.scales import Scale
from core.plots.thinning import thin_curve


def test_a_long_trace_keeps_each_spike():
    y = np.random.default_rng(0).normal(size=200_000)
    y[[777, 150_001]] = 40, -30
    x, thin = thin_curve(np.arange(len(y), dtype=float), y, Scale(0, len(y), 0, 500), 2)
    assert len(x) <= 502
    assert (thin.max(), thin.min()) == (40, -30)
    assert x[thin.argmax()] == pytest.approx(777, abs=800)


def test_a_smooth_curve_stays_on_itself():
    x = np.linspace(-3, 3, 50_000)
    along, up = thin_curve(x, np.exp(-(x**2)), Scale(-3, 3, 0, 400), 2)
    assert up == pytest.approx(np.exp(-(along**2)), abs=1e-3)


def test_zooming_in_shows_single_draws():
    x = np.arange(100_000.0)
    along, _ = thin_curve(x, np.sin(x), Scale(500.5, 520.5, 0, 400), 2)
    assert along.tolist() == list(range(500, 522))


def test_a_path_that_doubles_back_is_left_alone():
    angle = np.linspace(0, 60, 5000)
    assert len(thin_curve(np.cos(angle), np.sin(angle), Scale(-1, 1, 0, 100), 2)[0]) == 5000
