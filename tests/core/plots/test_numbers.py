import numpy as np
import pytest

from core.plots.contours import contours
from core.plots.figure import Axis, Bars, Figure, Line, Panel, Steps
from core.plots.numbers import numbers_of


def test_each_point_is_a_row_and_categories_keep_their_names():
    figure = Figure(
        [
            Panel([Line([0, 1], [0.5, np.nan], label="Prior"), Steps([0, 2], [3])], title="p"),
            Panel([Bars([0], [7], label="Seen")], x=Axis(ticks=[(0, "=1+1")])),
        ]
    )
    numbers = numbers_of(figure)
    assert numbers.header == ("panel", "series", "x", "x_end", "y")
    assert numbers.rows == [
        ("p", "Prior", 0, None, 0.5),
        ("p", "Prior", 1, None, None),
        ("p", "posterior steps", 0, 2, 3),
        ("Panel 2", "Seen", "=1+1", None, 7),
    ]


def test_panels_that_share_a_title_are_told_apart_by_their_row():
    line = [Line([0], [1])]
    panels = [Panel(line, title=title) for title in ("mu", "Ranks", "tau", "Ranks")]
    rows = numbers_of(Figure(panels, columns=2)).rows
    assert [row[0] for row in rows] == ["mu", "mu, Ranks", "tau", "tau, Ranks"]


def test_a_gaussians_contours_are_circles_that_hold_the_stated_masses():
    x = np.linspace(-6, 6, 301)
    lines = contours(x, x, np.exp(-(x**2 + x[:, None] ** 2) / 2))
    radii = np.hypot(lines.x0, lines.y0)
    expected = np.sqrt(-2 * np.log(1 - np.array([0.25, 0.5, 0.75, 0.9, 0.99])))
    assert np.abs(radii[:, None] - expected).min(axis=1).max() < 0.02
    length = np.hypot(lines.x1 - lines.x0, lines.y1 - lines.y0).sum()
    assert length == pytest.approx(2 * np.pi * expected.sum(), rel=0.01)
