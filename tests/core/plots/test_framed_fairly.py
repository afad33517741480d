"""Axes and marks that would otherwise hide or exaggerate what they show."""

import numpy as np

from core.analysis import check
from core.analysis.compare import compare
from core.analysis.predict import forecast
from core.examples import example
from core.language import build_model
from core.plots.analysis.check import show_check
from core.plots.analysis.compare import show_influence, show_ranking
from core.plots.analysis.predict import show_forecast
from core.plots.engines.grid_lesson import grid_lesson
from core.plots.figure import Text
from core.plots.framing import frame
from core.plots.kinds import KINDS
from core.plots.request import PlotRequest
from core.settings import Settings
from tests.core.analysis.fitting import fitted

COUNTS = "y = [2, 8]\ny ~ Poisson(rate)\nrate ~ Gamma(3, 1)"


def test_chains_that_have_not_arrived_are_shown_beside_the_exact_curve():
    text = example("step_too_small").text
    fit = fitted(text, engine="metropolis", step=0.03, init={"mu": 178.0}, draws=300)
    [panel] = KINDS["overlay"].build(PlotRequest(fit)).panels
    (low, high), _ = frame(panel)
    exact = next(mark for mark in panel.marks if mark.label == "Exact")
    assert low < 151 and high > 176
    assert abs(exact.x[np.argmax(exact.y)] - 155.26) < 0.3


def test_a_step_that_hardly_changed_is_drawn_from_zero():
    fit = fitted("a ~ Normal(0, 1)", engine="nuts", draws=100)
    steps = np.concatenate([chain.warmup_stats["step_size"] for chain in fit.chains])
    panel = next(p for p in KINDS["sampler"].build(PlotRequest(fit)).panels if "Step" in p.title)
    assert steps.min() < steps.max() < 3 * steps.min() and frame(panel)[1][0] == 0


def test_two_counts_are_marked_on_the_simulated_distribution():
    exhibit = show_check(check.replicate(fitted(COUNTS), "y"), "bars", 0.89)
    bars, data = exhibit.figure.panels[0].marks
    assert abs(np.sum(bars.heights) - 1) < 0.01 and list(data.x) == [2, 8]


def test_pareto_k_is_drawn_from_zero():
    assert frame(show_influence("it", fitted(COUNTS)).figure.panels[0])[1][0] <= 0


def test_a_fit_is_not_said_to_be_ahead_of_its_twin():
    ranking = show_ranking(compare({"one": fitted(COUNTS), "two": fitted(COUNTS)}))
    assert ranking.headline == "one and two predict equally well"


def test_new_zeros_and_ones_do_not_fill_the_plot_of_a_table():
    chosen = example("logistic")
    fit = fitted(chosen.text, chosen.table(), draws=100)
    [panel] = show_forecast(forecast(fit, chosen.table(), "damaged"), 0.89).figure.panels
    assert [mark.label for mark in panel.marks] == ["89% interval of the mean", "Mean"]


def test_no_two_sizes_of_grid_are_given_the_same_cost():
    [panel] = grid_lesson(
        build_model(COUNTS), Settings(), "cost", ("rate", "rate"), 20, True
    ).panels
    times = [mark.text for mark in panel.marks if isinstance(mark, Text)]
    assert len(set(times)) == len(times) == 8


def test_a_band_too_wide_to_leave_is_not_given_as_a_pass():
    text = example("step_too_small").text
    slow = fitted(text, engine="metropolis", step=0.03, init={"mu": 178.0}, draws=5_000, seed=1)
    notes = [
        KINDS["ecdf"].build(PlotRequest(fit)).panels[0].note
        for fit in (slow, fitted(text, engine="nuts", seed=1))
    ]
    assert notes[0] != "inside the band" == notes[1]
