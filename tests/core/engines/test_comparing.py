import pytest
from scipy import stats

from core.engines.advice import advise, grid_cost
from core.engines.comparison import compare_engines
from core.language import build_model
from core.plots.engines.comparison import comparison_figure
from core.settings import GridRange, Settings
from core.wording import time_text

GLOBE = "W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)"
LEVELS = "y = [-1, 0, 1, 2]\ny ~ Normal(t[row], 1)\nt[row] ~ Normal(0, tau)\ntau ~ HalfNormal(1)"


def test_advice_comes_at_once_and_times_follow():
    first, *_, last = advise(build_model(LEVELS), Settings())
    levels = {name: advice.level for name, advice in last.items()}
    assert [name for name, level in levels.items() if level == "bad"] == ["exact", "grid", "quap"]
    assert first["nuts"].seconds is None
    assert last["auto"].engine == "nuts"
    assert last["auto"].seconds == last["nuts"].seconds > 0


def test_a_trial_finds_what_the_models_form_cannot_show():
    *_, edge = advise(build_model(GLOBE.replace("6", "9")), Settings())
    assert edge["quap"].level == "bad"
    assert "no interior peak" in edge["quap"].why


def test_the_grids_cost_is_a_power():
    assert grid_cost(build_model(LEVELS), Settings(grid_points=10)) == "10⁵ = 100,000 points"
    assert grid_cost(build_model(LEVELS), Settings(grid_points=1000)) == "1,000⁵ ≈ 10¹⁵ points"


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0.00374, "3.7 ms"),
        (0.9999, "1 s"),
        (1234, "21 min"),
        (3.2e9, "100 years"),
        (3e27, "10²⁰ years"),
    ],
)
def test_times_in_words(seconds, text):
    assert time_text(seconds) == text


def test_distances_are_from_the_exact_posterior():
    *_, comparison = compare_engines(build_model(GLOBE), Settings(seed=1), 0.89)
    distances = {e.fit.engine: comparison.distance(e, "p") for e in comparison.entries}
    gaussian, truth = stats.norm(2 / 3, 0.157135), stats.beta(7, 4)
    gap = max(abs(gaussian.cdf(x / 200) - truth.cdf(x / 200)) for x in range(201))
    assert comparison.reference.fit.engine == "exact"
    assert distances["quap"] == pytest.approx(gap, abs=1e-3)
    assert distances["grid"] < 1e-5
    assert max(distances["nuts"], distances["metropolis"]) < 0.05


def test_a_coarse_grid_is_never_the_reference():
    model = build_model(GLOBE.replace("Uniform(0, 1)", "Uniform(0.1, 1)"))
    *_, fine = compare_engines(model, Settings(seed=1), 0.89)
    *_, coarse = compare_engines(model, Settings(seed=1, grid={"p": GridRange(0, 1, 5)}), 0.89)
    assert (fine.reference.fit.engine, coarse.reference.fit.engine) == ("grid", "nuts")


def test_an_engine_that_went_astray_is_in_the_picture():
    settings = Settings(seed=1, step=0.001, init={"mu": 12})
    *_, comparison = compare_engines(build_model("mu ~ Normal(0, 1)"), settings, 0.89)
    low, high = comparison_figure(comparison, "mu").panels[0].x.range
    assert low < -3 and 12 < high < 14


def test_advice_stops_pointing_to_a_grid_that_its_trial_refused():
    text = "y = [1, 2, 4]\ny ~ Normal(a + b, 1)\na ~ Flat()\nb ~ Flat()"
    first, *_, last = advise(build_model(text), Settings())
    assert first["exact"].why.endswith("Use the grid.")
    assert last["grid"].level == "bad" and "grid" not in last["exact"].why
