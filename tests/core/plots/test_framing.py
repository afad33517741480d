import numpy as np
import pytest

from core.plots.figure import Axis, Bars, Line, Panel, Points, Rule
from core.plots.framing import frame


def test_the_frame_holds_the_finite_marks_and_grounds_a_density():
    curve = Line([0, 1, 2, 3], [1, np.inf, 4, np.nan])
    far = Rule("x", 99, framed=False)
    x, y = frame(Panel([curve, far], y=Axis(from_zero=True)))
    assert x == (0, 3)
    assert y[0] == 0 and 4 < y[1] < 4.4


def test_bars_are_framed_to_their_edges():
    (left, right), (foot, top) = frame(Panel([Bars([1, 2], [5, -3], width=1)]))
    assert left < 0.5 and right > 2.5 and foot < -3 and top > 5


@pytest.mark.parametrize("value", [0, 1e-320, 7, -1e308])
def test_a_constant_still_gets_a_range(value):
    for low, high in frame(Panel([Points([value], [value])])):
        assert np.isfinite(high - low) and low < high


def test_a_growing_trace_moves_its_axes_only_now_and_then():
    walk = np.random.default_rng(0).normal(size=5000)
    held, moves = None, 0
    for count in range(500, 5000, 10):
        new = frame(Panel([Line(np.arange(count), walk[:count])]), held)
        assert new[0][1] >= count - 1 and new[1][0] <= walk[:count].min()
        moves, held = moves + (new != held), new
    assert moves < 25


def test_axes_close_in_when_the_marks_shrink():
    wide = frame(Panel([Points([0, 100], [0, 1])]))
    assert frame(Panel([Points([40, 50], [0, 1])]), wide)[0][1] < 60
