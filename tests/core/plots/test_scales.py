import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.plots.figure import Axis
from core.plots.framing import opened
from core.plots.scales import Scale, ticks_for


def ticks(span, length=400, **axis):
    return ticks_for(Axis("m", **axis), span, length, lambda text: 7 * len(text) + 30)


def read(text):
    return float(text.replace("−", "-").replace(",", ""))


@given(
    centre=st.floats(-1e15, 1e15) | st.floats(-1e300, 1e300) | st.sampled_from([0, 12345, 1e7]),
    power=st.floats(-12, 12),
    length=st.integers(4, 2000),
)
def test_any_range_gets_distinct_labels_that_read_as_their_places(centre, power, length):
    low, high = opened((centre - 10**power, centre + 10**power))
    found, label = ticks((low, high), length)
    offset = read(label[1:].replace(" ", "") or "0")
    assert len({text for _, text in found}) == len(found) >= 2
    for place, text in found:
        assert read(text) - offset == pytest.approx(place, abs=(high - low) / 20)


def test_a_density_is_labelled_as_it_is_with_no_prefix():
    assert [text for _, text in ticks((0, 0.8))[0]] == ["0.0", "0.2", "0.4", "0.6", "0.8"]


def test_labels_leave_each_other_room():
    found, _ = ticks((9_999_999.7, 10_000_004.3), 300)
    scale = Scale(9_999_999.7, 10_000_004.3, 0, 300)
    for (before, text), (after, _) in itertools.pairwise(found):
        assert scale.place(after) - scale.place(before) >= 7 * len(text)


def test_a_count_has_whole_ticks_and_a_log_axis_decades():
    assert [text for _, text in ticks((0.5, 3.5), integer=True)[0]] == ["1", "2", "3"]
    assert [text for _, text in ticks((0.5, 200), log=True)[0]] == ["1", "10", "100"]


@pytest.mark.parametrize("log", [False, True])
def test_a_scale_goes_there_and_back(log):
    scale = Scale(2, 50, 300, 20, log)
    assert scale.to_page([2, 50]) == pytest.approx([300, 20])
    assert scale.to_data(scale.place(7)) == pytest.approx(7)
    assert np.isnan(scale.to_page([math.inf, math.nan])).all()
