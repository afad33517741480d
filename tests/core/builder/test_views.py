from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from core.builder.curves import curves_of
from core.builder.latex import equations, model_latex
from core.builder.layout import lay_out
from core.builder.predictive import predictors, prior_outcomes, trend
from core.builder.preview import preview
from core.builder.typeset import model_svg
from core.data.table import Table
from core.examples import example
from core.language import build_model
from core.plots.builder.graph import graph_figure, variables_of
from core.plots.builder.prior_check import prior_check_figure, subjects
from core.plots.figure import Segments

LINE = "x = [1, 2, 3]\ny = [2, 4, 6]\ny ~ Normal(b * x, 1)\nb ~ Normal(0, 10)"


def built(name):
    return build_model(example(name).text, example(name).table())


def test_latex_is_the_textbook_form_of_the_resolved_model():
    table = Table.of({"y": [1.0, 2, 3, 5], "g": ["a", "b", "a", "b"]})
    text = "y ~ dnorm(a[g], sigma_y); a[g] ~ Normal(a_bar, 1e-7)\n"
    text += "a_bar ~ Flat(); sigma_y ~ Cauchy(0, 1)"
    assert model_latex(build_model(text, table)).splitlines() == [
        r"\begin{align*}",
        r"  y_{i} &\sim \mathrm{Normal}(a_{g[i]}, \sigma_{y}) \\",
        r"  a_{g} &\sim \mathrm{Normal}(\bar{a}, 1 \times 10^{-7}) \\",
        r"  \bar{a} &\sim \mathrm{Flat}() \\",
        r"  \sigma_{y} &\sim \mathrm{Cauchy}(0, 1)\ \mathrm{T}[0, \infty]",
        r"\end{align*}",
    ]


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        ("a - (b - a)", "a - (b - a)"),
        ("a / (b * 2)", r"a / (b \cdot 2)"),
        ("a / b * a", r"a / b \cdot a"),
        ("a * -b", r"a \, (-b)"),
        ("(-a)^2", "{(-a)}^{2}"),
        ("a * 2^b", r"a \cdot {2}^{b}"),
        ("(a > 0) * b", r"(a > 0) \, b"),
    ],
)
def test_brackets_keep_the_meaning(formula, latex):
    assert equations(build_model(f"d = {formula}\nc(a, b) ~ Normal(0, 1)"))[0].right == latex


@pytest.mark.parametrize("name", [r"<b>&amp; 50% {x}\input ~^$#_", "高さ", "рост"])
def test_any_name_stays_text_when_typeset(name):
    model = build_model(f"`{name}` ~ Normal(0, 1)")
    drawn = ElementTree.fromstring(model_svg(model, "#123456"))
    tags = [element.tag.partition("}")[2] for element in drawn.iter()]
    assert set(tags) <= {"svg", "g", "path", "text"}
    assert (
        name in "".join(drawn.itertext()) or tags.count("path") >= len(name.replace(" ", "")) + 12
    )
    assert r"}\input" not in model_latex(model).replace(r"\textbackslash{}", "")


def test_every_case_has_its_views(case, case_name):
    model = case(case_name).model()
    assert len(equations(model)) >= len(model.lines)
    layout = lay_out(variables_of(model))
    for boxes in (layout.nodes, layout.plates):
        for one, other in combinations(boxes.values(), 2):
            assert (
                abs(one.x - other.x) >= (one.width + other.width) / 2
                or abs(one.y - other.y) >= (one.height + other.height) / 2
            )
    for variable in variables_of(model):
        node = layout.nodes[variable.name]
        around = [
            caption
            for caption, plate in layout.plates.items()
            if abs(node.x - plate.x) < plate.width / 2 and abs(node.y - plate.y) < plate.height / 2
        ]
        assert around == [variable.plate] * bool(variable.plate)
    assert graph_figure(model).panels
    check = prior_check_figure(model, next(iter(subjects(model).values())))
    assert check.panels or "improper" in check.message


def test_no_arrow_passes_behind_a_node():
    chosen = example("regression")
    model = build_model(chosen.text + "\nat20 = a + b * (20 - mean(speed))", chosen.table())
    marks = graph_figure(model).panels[0].marks
    along = np.linspace(0, 1, 50)[:, None]
    for lines in (mark for mark in marks if isinstance(mark, Segments)):
        x = lines.x0 + along * np.subtract(lines.x1, lines.x0)
        y = lines.y0 + along * np.subtract(lines.y1, lines.y0)
        for node in (mark for mark in marks if getattr(mark, "text", "") in ("mu", "distance")):
            assert np.hypot((x - node.x) / node.width, (y - node.y) / node.height).min() > 0.4


def test_the_graph_shows_what_depends_on_what():
    found = {v.name: (v.kind, v.plate, v.parents) for v in variables_of(built("eight_schools"))}
    assert found == {
        "gain": ("observed", "8 rows", ("theta", "se")),
        "se": ("data", "8 rows", ()),
        "theta": ("parameter", "school (8)", ("mu", "tau")),
        "mu": ("parameter", "", ()),
        "tau": ("parameter", "", ()),
    }


def test_the_prior_predictive_of_a_beta_and_binomial_is_beta_binomial():
    model = built("beta_binomial")
    counts = np.bincount(prior_outcomes(model, model.likelihoods[0]).astype(int))
    expected = stats.betabinom(10, 2, 2).pmf(range(11)) * counts.sum()
    assert stats.chisquare(counts, expected).pvalue > 0.001


def test_lines_follow_the_parameters():
    model = build_model(LINE)
    [likelihood], [b] = model.likelihoods, model.parameters
    assert predictors(model, likelihood) == ["x"]
    found = trend(model, likelihood, "x", {b.node: np.array([[2.0], [-1.0]])})
    assert found.lines == pytest.approx(np.outer([2, -1], found.grid))


@pytest.mark.parametrize(
    ("name", "engine", "result", "mean", "sd"),
    [
        ("globe", "exact", "p", 7 / 11, 0.13887),
        ("globe_step", "grid", "p", 0.68139, 0.10298),
        ("globe_peaked", "grid", "p", 0.58583, 0.11913),
        ("marbles", "grid", "blue", 2.3, 0.71414),
        ("eight_schools", "nuts", "mu", 4.41, 3.31),
    ],
)
def test_the_preview_is_right_by_the_quickest_engine(name, engine, result, mean, sd):
    found = preview(built(name))
    [curves] = curves_of(found.model, found.fit, [result])
    x, y = curves.posteriors[0]
    assert found.engine.name == engine and found.engine.title in found.caption
    assert curves.mean == pytest.approx(mean, abs=0.2 * sd if engine == "nuts" else 1e-3)
    assert (y.sum() if curves.is_count else np.trapezoid(y, x)) == pytest.approx(1, abs=0.02)


def test_a_preview_that_has_not_converged_is_rough():
    runaway = "y = [1, 1]\nlogit(p) = a + b\ny ~ Bernoulli(p)\na ~ Normal(0, 1)\nb ~ Cauchy(0, 1)"
    assert preview(build_model(runaway), patience=0).is_rough
    two_modes = "y = 25\ny ~ Normal(a^2, 0.1)\nz = 25\nz ~ Normal(b^2, 0.1)\nc(a, b) ~ Normal(0, 5)"
    assert "rough" in preview(build_model(two_modes)).caption
    assert not preview(built("regression")).is_rough


def test_trials_under_another_name_are_no_predictor():
    table = Table.of({"y": [3, 9, 20], "density": [10, 25, 35], "x": [1.0, 2, 4]})
    text = "N = density; y ~ Binomial(N, inv_logit(b * x)); b ~ Normal(0, 1)"
    assert list(subjects(build_model(text, table))) == ["y by x"]


@pytest.mark.parametrize("other", ["z ~ Normal(b * y, 1)", "y ~ Normal(b * z, 1) if x > 3"])
def test_each_observed_line_gets_its_lines_whatever_the_others_read(other):
    table = Table.of({"x": [1.0, 2, 3, 4, 5], "y": [2.0, 1, 5, 4, 7], "z": [3.0, 1, 4, 1, 5]})
    model = build_model(f"y ~ Normal(b * x, 1) if x <= 3; {other}; b ~ Normal(0, 1)", table)
    figures = [prior_check_figure(model, subject) for subject in subjects(model).values()]
    assert not any(figure.message for figure in figures)
    assert len(figures[0].panels) == 2


def test_the_prior_checks_legend_explains_every_mark():
    model = build_model("y = [1.5, 2, 4]; y ~ Normal(m, 1); m ~ Normal(0, 3)")
    [panel] = prior_check_figure(model).panels
    assert [mark.label for mark in panel.marks] == ["Simulated", "Real data", "Real range"]
