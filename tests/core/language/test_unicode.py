"""One name in several Unicode forms."""

import pytest

from core.analysis.ask import ask
from core.analysis.predict import forecast, predict
from core.builder.cards import read_cards
from core.builder.edits import applied, rename
from core.data.table import Table
from core.language import build_model
from core.plots.kinds import find_names
from tests.core.analysis.fitting import pinned

MICRO, MU = "\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}"
FORMS = [
    (MICRO, MU),
    ("\N{MATHEMATICAL ITALIC SMALL SIGMA}", "\N{GREEK SMALL LETTER SIGMA}"),
    ("\N{GREEK PHI SYMBOL}", "\N{GREEK SMALL LETTER PHI}"),
    ("\N{FULLWIDTH LATIN SMALL LETTER X}\N{FULLWIDTH DIGIT ONE}", "x1"),
    ("pro\N{LATIN SMALL LIGATURE FI}t", "profit"),
]
EITHER_WAY = [*FORMS, *(pair[::-1] for pair in FORMS)]


@pytest.mark.parametrize(("one", "other"), EITHER_WAY)
def test_a_parameter_keeps_the_form_first_written(one, other):
    text = f"y = 1\ny ~ Normal({one}, 1)\n{other} ~ Normal(0, 1)"
    fit = pinned(text, None, **{one: 2})
    assert fit.names == (one,) and find_names(fit, [other]) == [one]
    assert ask(fit, f"3 * {other}").mean == 6
    renamed = applied(text, rename(read_cards(text), one, "m"))
    assert renamed == "y = 1\ny ~ Normal(m, 1)\nm ~ Normal(0, 1)"


@pytest.mark.parametrize(("header", "typed"), [*EITHER_WAY, ("e\N{COMBINING ACUTE ACCENT}", "é")])
def test_a_column_answers_to_any_form(header, typed):
    fit = pinned(
        f"y ~ Normal(b * {typed}, 1)\nb ~ Normal(0, 1)", {header: [1, 2], "y": [1, 2]}, b=3
    )
    assert predict(fit, {typed: 2}).expected.mean == 6
    assert forecast(fit, Table.of({typed: [4]})).expected.mean() == 12


def test_a_label_answers_to_any_form():
    table = Table.of({"unit": [f"{MICRO}g", "mg", "mg"], "y": [1, 2, 3]})
    assert build_model(f'keep unit == "{MU}g"\ny ~ Normal(m, 1)\nm ~ Flat()', table).rows.used == 1


def test_columns_that_the_table_keeps_apart_stay_apart():
    columns = {MICRO: [1], MU: [10], "x²": [100], "x2": [1000], "y": [0]}
    fit = pinned(f"y ~ Normal(m, 1)\nm ~ Flat()\ns = {MICRO} - {MU} + `x²` - x2", columns, m=0)
    assert ask(fit, "mean(s)").mean == -909
