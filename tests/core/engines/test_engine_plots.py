import numpy as np
import pytest
from scipy import stats

from core.engines import ENGINES
from core.language import build_model
from core.plots.engines.grid_lesson import grid_lesson
from core.plots.engines.moves import backdrop_of, move_figure
from core.plots.engines.quadratic_lesson import quadratic_lesson
from core.plots.figure import HeatMap, Shape, Text
from core.plots.kinds import KINDS, kinds_for
from core.plots.request import PlotRequest
from core.settings import GridRange, Settings

GLOBE = "W = 6; W ~ Binomial(9, p); p ~ Uniform(0, 1)"
BETA = "Y = 9; Y ~ Binomial(10, pi); pi ~ Beta(2, 2)"
LINE = "x = [1, 2, 3]; y = [2, 4, 7]; y ~ Normal(a + b * x, 1); c(a, b) ~ Flat(); d = a + b"
FUNNEL = "v ~ Normal(0, 3); x ~ Normal(0, exp(v))"


def model_of(text):
    return build_model(text.replace("; ", "\n"))


def mark(panel, label):
    return next(each for each in panel.marks if each.label == label)


@pytest.mark.parametrize("engine", ["exact", "grid"])
def test_prior_likelihood_and_posterior_are_the_right_curves(fitted, engine):
    figure = KINDS["bayes"].build(PlotRequest(fitted(BETA, engine)))
    prior, likelihood, posterior = (panel.marks[0] for panel in figure.panels)
    assert prior.y == pytest.approx(stats.beta(2, 2).pdf(prior.x))
    assert likelihood.y == pytest.approx(prior.x**9 * (1 - prior.x) / (0.9**9 * 0.1), abs=1e-4)
    assert posterior.y == pytest.approx(stats.beta(11, 3).pdf(prior.x), abs=1e-3)
    assert ("Beta(2 + 9, 2 + 10 - 9)" in figure.title) == (engine == "exact")


def test_the_grids_table_is_the_textbooks(fitted):
    fit = fitted(BETA, "grid", grid={"pi": GridRange(0, 1, 6)})
    figure = KINDS["grid_table"].build(PlotRequest(fit))
    assert figure.numbers.header[:5] == ["pi", "Prior", "Likelihood", "Product", "Posterior"]
    assert figure.numbers.rows[4][:5] == pytest.approx([0.8, 0.96, 0.2684, 0.2577, 0.8103], 1e-3)
    assert "0.8103" in [each.text for each in figure.panels[0].marks if isinstance(each, Text)]


def test_the_heat_map_and_the_correlations_agree_with_least_squares(fitted):
    heat = KINDS["heatmap"].build(PlotRequest(fitted(LINE, "grid"))).panels[0].marks[0]
    assert isinstance(heat, HeatMap)
    a, b = np.meshgrid(heat.x, heat.y)
    means = np.average(a, weights=heat.z), np.average(b, weights=heat.z)
    assert means == pytest.approx((-2 / 3, 2.5), abs=0.01)
    cells = KINDS["correlations"].build(PlotRequest(fitted(LINE, "quap"))).panels[0].marks
    assert [c.text for c in cells if isinstance(c, Shape)] == ["1.00", "-0.93", "-0.93", "1.00"]


@pytest.mark.parametrize(
    ("text", "engine"),
    [
        (LINE, "grid"),
        (LINE, "quap"),
        ("y = 3; y ~ Poisson(2)", "exact"),
        ("y = [1, 2]; y ~ Normal(m[row], 1); m[row] ~ Flat(); d = m[1] - m[2]", "exact"),
        ("y = 6; y ~ Binomial(n, p); n ~ DiscreteUniform(1, 30); p ~ Beta(0.5, 3)", "grid"),
    ],
)
def test_every_kind_that_applies_draws_something(fitted, text, engine):
    fit = fitted(text, engine, draws=200)
    for kind in kinds_for(fit):
        if kind.module.startswith("engines."):
            figure = kind.build(PlotRequest(fit))
            assert figure.message or all(panel.marks for panel in figure.panels)


def test_the_gaussian_improves_with_more_data():
    panels = quadratic_lesson(model_of(GLOBE), False, "data", "p").panels
    assert [panel.title for panel in panels] == ["6 of 9", "12 of 18", "24 of 36"]
    truth = mark(panels[2], "True posterior")
    assert truth.y == pytest.approx(stats.beta(25, 13).pdf(truth.x))
    gaps = [np.abs(mark(p, "True posterior").y - mark(p, "Gaussian").y).mean() for p in panels]
    assert gaps == sorted(gaps, reverse=True)


def test_the_climb_ends_at_the_mode():
    climb = quadratic_lesson(model_of(GLOBE), False, "peak", "p").panels[0]
    steps = mark(climb, "The optimiser's steps")
    assert abs(steps.x[0] - 2 / 3) > 0.1
    assert steps.x[-1] == pytest.approx(2 / 3)


def test_the_grid_lesson_resamples_its_own_points():
    scatter, histogram = grid_lesson(model_of(GLOBE), Settings(), "draws", "pp", 5, True).panels
    assert set(scatter.marks[0].y) == {0.25, 0.5, 0.75}
    assert mark(histogram, "Draws").heights.sum() * 0.25 == pytest.approx(1)


def watched(text, engine, moves, **settings):
    model = model_of(text)
    run = ENGINES[engine].start(model, Settings(seed=1, chains=1, **settings))
    while run.progress[0] < moves:
        run.advance(1, record=True)
    return model, run.fit()


def test_a_metropolis_move_is_drawn_as_it_was_made():
    model, fit = watched(GLOBE, "metropolis", 40, step=0.5, warmup=0)
    backdrop, truth = backdrop_of(model, False, ["p"]), stats.beta(7, 4)
    for move, draw in zip(fit.moves, fit.pooled("p"), strict=True):
        main, decision = move_figure(fit, move, backdrop).panels
        start, end = mark(main, "Start"), mark(main, decision.title)
        assert (end if decision.title == "Accepted" else start).x[0] == draw
        assert move.ratio == pytest.approx(truth.pdf(end.x[0]) / truth.pdf(start.x[0]))
        if move.unreflected is not None:
            assert not 0 <= mark(main, "Before reflection").x[0] <= 1
    assert any(move.unreflected is not None for move in fit.moves)


def test_a_nuts_path_shows_its_chosen_point_and_its_divergences():
    model, fit = watched(FUNNEL, "nuts", 150, warmup=50, reparameterise=False, target_accept=0.5)
    backdrop = backdrop_of(model, False, ["v", "x"])
    for move, draw in zip(fit.moves[50:], fit.pooled("v"), strict=True):
        figure = move_figure(fit, move, backdrop)
        labels = [each.label for each in figure.panels[0].marks]
        assert mark(figure.panels[0], "Chosen").x[0] == draw
        assert ("Divergence" in labels) == (move.ending == "divergence")
    assert {"divergence", "u-turn"} <= {move.ending for move in fit.moves[50:]}
