import re

import pytest

from core.builder.cards import read_cards
from core.builder.latex import equations
from core.builder.narrow import gathered, narrowed, plain
from core.builder.sketch import Drawing
from core.builder.typeset import model_svg, typeset
from core.language import build_model

LONG = "effect_of_one_more_degree_of_temperature"


def test_rows_that_fit_are_left_alone():
    rows = equations(build_model("y = 3\ny ~ Normal(a_bar, 1)\na_bar ~ Normal(0, 1)"))
    assert narrowed(rows, 60) == rows


def test_a_long_models_like_priors_share_a_row():
    priors = [
        f"{name} ~ Normal(0, {sd})" for name, sd in zip("abcdefghj", "112333121", strict=True)
    ]
    rows = equations(build_model("\n".join(priors)))
    assert [row.left for row in gathered(rows)] == ["a, b", "c", "d, e, f", "g", "h", "j"]
    assert gathered(rows[:4]) == rows[:4]


def test_a_broken_row_loses_nothing():
    rows = equations(build_model("a ~ Normal(0, 1)\nb ~ Normal(a + 2 * a^(1 + a) - 17.25, 3.5)"))
    broken = narrowed(rows, 24)
    assert len(broken) > len(rows)
    assert " ".join(row.right.removeprefix(r"\quad ") for row in broken[1:]) == rows[1].right


@pytest.mark.parametrize(
    "name", [LONG, "収穫量_キログラム毎ヘクタール", "остаточное_отклонение_выборки"]
)
def test_long_names_fit_a_narrow_pane(name):
    text = f"{name} ~ Normal(0, 1)\n{LONG}2 ~ Normal({name} + {name} * {name}, exp({name}))"
    rows = typeset(narrowed(equations(build_model(text)), 56))
    assert max(row.left for row in rows) + max(row.right for row in rows) < 56 * 8


def test_a_long_row_is_broken_to_fit_a_report():
    text = f"{LONG} ~ Normal(0, 1)\ny ~ Normal({LONG} + 2 * {LONG}, exp({LONG}))"
    assert float(re.search(r'width="([\d.]+)', model_svg(build_model(text)))[1]) < 900


def test_plain_text_keeps_a_users_own_signs():
    assert plain(r"\sigma_{\text{a\_b\{}} \sim \mathrm{Normal}(0, 1)") == "σ[a_b{] ~ Normal(0, 1)"


@pytest.mark.parametrize(("height", "can_draw"), [("1e308", False), ("0", False), ("50", True)])
def test_a_sketch_too_tall_to_draw_on_is_only_shown(height, can_draw):
    (card,) = read_cards(f"p ~ Sketch(0, 1, [{height}, 0])").cards
    assert (Drawing.on(card) is not None) == can_draw
