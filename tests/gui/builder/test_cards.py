import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from scipy import stats

from core import kernels
from core.builder.preview import preview
from core.cancel import checkpoint
from core.data.table import Table
from core.examples import example
from core.plots.builder.card import SKETCH_PANEL
from gui.builder import live
from gui.builder.table_dialog import TableDialog

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
POLL = "Y = 9  # yeses\nY ~ Binomial(10, pi)\npi ~ Beta( 2,  2 )  # mild\n"


def test_the_globe_is_built_by_clicks_alone(user):
    user.open("")
    user.choose(user.tab.variables.add.menu(), "Data: One Number")
    user.slide_to(user.card("y").rows["="], "6")
    assert user.card("y").observe.isVisible()
    user.click(user.card("y").observe)
    user.pick("Binomial")
    assert not user.card("y").observe.isVisible()
    user.slide_to(user.card("y").rows["n"], "9")

    assert user.document.text == "y = 6\ny ~ Binomial(9, p)\np ~ Uniform(0, 1)\n"
    assert user.mean("p") == pytest.approx(7 / 11)
    assert "Exact" in user.tab.variables.status.text()


def test_a_regression_is_built_by_clicks_alone(user, qtbot):
    table = example("regression").table()
    user.open("", table)
    user.click(user.tab.from_table)
    dialog = user.tab.findChild(TableDialog)
    assert (dialog.outcome.currentText(), dialog.kind.currentData()) == ("distance", "measurement")
    box = dialog.predictors.visualItemRect(dialog.predictors.item(0))
    box.setWidth(22)
    qtbot.mouseClick(dialog.predictors.viewport(), LEFT, pos=box.center())
    user.wait()
    user.click(dialog.use)

    line = stats.linregress(table["speed"].values, table["distance"].values)
    assert user.mean("b_speed") == pytest.approx(line.slope, abs=0.25 * line.stderr)
    assert user.mean("sigma") == pytest.approx(15.7, abs=0.4)


def test_an_alphabetical_order_has_to_be_confirmed(user):
    user.open("", Table.of({"pain": ["none", "mild", "severe"] * 3}))
    user.click(user.tab.from_table)
    dialog = user.tab.findChild(TableDialog)
    assert "alphabetically" in dialog.message.text() and not dialog.use.isEnabled()
    assert '["mild", "none", "severe"]  # alphabetical' in dialog.text.toPlainText()
    dialog.order.setCurrentRow(1)
    user.click(dialog.raise_level)
    assert not dialog.use.isEnabled()
    dialog.order_is_right.click()
    user.wait()
    user.click(dialog.use)
    assert '["none", "mild", "severe"]  # from lowest' in user.document.text


@pytest.mark.parametrize(
    ("values", "stated", "written"),
    [
        (["none", "mild", "bad"], '["none", "mild", "bad", "worst"]', None),
        ([1, 2, 3], "[4, 3, 2, 1]", None),
        (["none", "mild", "bad"], '["none", "mild"]', '["none", "mild", "bad"]'),
    ],
)
def test_the_order_starts_from_the_models_levels_line(user, values, stated, written):
    user.open(f"levels pain = {stated}\npain ~ (", Table.of({"pain": values * 3}))
    user.click(user.tab.from_table)
    dialog = user.tab.findChild(TableDialog)
    assert f"levels pain = {written or stated}" in dialog.text.toPlainText()
    assert dialog.use.isEnabled() == (written is None)
    dialog.reject()


def test_only_unused_data_ask_for_a_distribution(user):
    user.open("n = 9\nW = 6\nW ~ Binomial(n, p)\np ~ Beta(1, 1)\n")
    card = user.card("n")
    assert not card.observe.isVisible()
    user.click(card.more)
    user.choose(card.menu, "Give It a Distribution…")
    user.pick("Poisson")
    assert "n ~ Poisson(" in user.document.text


def test_a_column_with_fractions_is_not_offered_as_a_group(user):
    columns = {"mass": [1.5, 2.5, 3.0], "pen": [1, 1, 2], "sex": list("fmf"), "y": [3.1, 2.0, 5.5]}
    user.open("", Table.of(columns))
    user.click(user.tab.from_table)
    dialog = user.tab.findChild(TableDialog)
    items = map(dialog.groups.item, range(dialog.groups.count()))
    assert [item.text() for item in items if not item.isHidden()] == ["pen", "sex"]
    dialog.reject()


def test_one_drag_is_one_undo_step_and_the_text_and_preview_agree(user, qtbot):
    user.open(POLL)
    row = user.card("pi").rows["a"]
    user.slide_to(row, "20")
    assert user.document.text == POLL.replace("( 2,", "( 20,")
    assert user.mean("pi") == pytest.approx(29 / 32)

    user.slide_to(row, "7")
    for expected in (20, 2):
        row.box.setFocus()
        qtbot.keyClick(row.box, Qt.Key.Key_Z, CONTROL)
        user.wait()
        assert user.document.text == POLL.replace("( 2,", f"( {expected},")
        assert row.box.text() == str(expected)
        assert user.mean("pi") == pytest.approx((9 + expected) / (12 + expected))
    assert not user.document.text_document.isUndoAvailable()


def test_a_card_edits_the_right_place_straight_after_typing(user, qtbot):
    user.open(POLL)
    row = user.card("pi").rows["b"]
    user.tab.text.editor.insertPlainText("# 𝜇 is two units to Qt\n")
    qtbot.keyClick(row.slider, Qt.Key.Key_Right)
    assert user.document.text == "# 𝜇 is two units to Qt\n" + POLL.replace("2 )", "2.1 )")


def test_cards_rename_remove_and_refuse(user):
    user.open(POLL)
    card = user.card("pi")
    user.enter(card.name, "share")
    assert user.document.text == POLL.replace("pi", "share")
    assert user.card("share") is card

    user.enter(card.name, "Y")
    assert "taken" in card.message.text()
    user.enter(card.rows["a"].box, "1,5")
    assert card.message.text() and user.document.text == POLL.replace("pi", "share")

    user.click(card.more)
    user.choose(card.menu, "Remove")
    assert user.document.text == "Y = 9  # yeses\nY ~ Binomial(10, share)\n"
    assert list(user.tab.variables.cards.built) == ["Y"]


def test_an_argument_becomes_a_parameter_from_its_menu(user):
    user.open("y = [9, 11, 14]\ny ~ Normal(10, 2)\n")
    user.choose(user.card("y").rows["mean"].menu, "A New Parameter")
    assert "y ~ Normal(mu, 2)\nmu ~ Normal(11, " in user.document.text
    assert user.mean("mu") == pytest.approx(11.3, abs=0.1)


def test_a_prior_is_solved_from_an_interval(user):
    user.open("rate ~ Exponential(1)")
    card = user.card("rate")
    user.click(card.law)
    user.pick("Gamma")
    user.click(card.interval)
    card.belief.low.setText("2")
    user.enter(card.belief.high, "10")
    shape, rate = (field.number for field in card.card.fields)
    assert stats.gamma(shape, scale=1 / rate).cdf([2, 10]) == pytest.approx([0.05, 0.95], abs=0.003)


def test_a_prior_is_drawn_with_the_mouse_in_one_step(user, qtbot):
    card = user.card("p")
    user.click(card.draw)
    flat = user.document.text
    assert "p ~ Sketch(0, 1, [50, 50," in flat

    plot, along = card.plot, np.linspace(0.001, 0.999, 12)
    points = [plot.position_of(SKETCH_PANEL, x, 100 * x) for x in along]
    qtbot.mousePress(plot.viewport(), LEFT, pos=points[0])
    for point in points:
        qtbot.mouseMove(plot.viewport(), point)
    qtbot.mouseRelease(plot.viewport(), LEFT, pos=points[-1])
    user.wait()
    assert user.mean("p") == pytest.approx(8 / 12, abs=0.003)  # a ramp is a Beta(2, 1)
    user.document.text_document.undo()
    assert user.document.text == flat


def test_a_late_preview_never_replaces_a_newer_one(user, qtbot, monkeypatch):
    user.open(POLL)
    started, go = threading.Event(), threading.Event()

    def held_up(model, *rest):
        if not started.is_set():
            started.set()
            go.wait(60)
        return preview(model, *rest)

    monkeypatch.setattr(live, "preview", held_up)
    user.document.set_text(POLL.replace("9", "1"))
    qtbot.waitUntil(started.is_set)
    user.document.set_text(POLL.replace("9", "5"))
    qtbot.waitUntil(lambda: user.document.model_is_current)
    go.set()
    user.wait()
    assert user.mean("pi") == pytest.approx(0.5)


def test_a_slow_model_is_refitted_only_on_request(user, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE_SECONDS", 0)
    user.open(POLL)
    user.enter(user.card("Y").rows["="].box, "5")
    variables = user.tab.variables
    assert "too slow" in variables.message.text()
    assert not user.card("pi").plot.curves[0].posteriors
    user.click(variables.message.button)
    assert user.mean("pi") == pytest.approx(0.5)


def test_a_fit_that_never_reports_is_given_up(user, monkeypatch):
    def endless(*_):
        while True:
            checkpoint()
            time.sleep(0.001)

    monkeypatch.setattr(live, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(live, "preview", endless)
    user.open(POLL)
    assert "too slow" in user.tab.variables.message.text()


def test_a_long_wait_for_the_samplers_to_load_is_not_held_against_the_model(user, monkeypatch):
    def late(model, effort, _patience, fit=live.preview):
        time.sleep(0.2)
        return replace(fit(model, effort), seconds=0.0)

    kernels.load()
    monkeypatch.setattr(live, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(live, "preview", late)
    with kernels.loading():
        user.open(POLL)
    assert not user.tab.variables.live.is_slow
    assert user.card("pi").plot.curves[0].posteriors


def test_a_drag_leaves_a_run_alone(user, qtbot):
    document = user.document
    document.request_step()
    qtbot.waitUntil(
        lambda: document.run_state == "paused" and document.fit is not None, timeout=120_000
    )
    document.show_tab("model")
    key = document.fit.key
    qtbot.keyClick(user.card("W").rows["="].slider, Qt.Key.Key_Left)
    qtbot.waitUntil(lambda: user.tab.variables.cards.built["p"].plot.curves[0].mean < 0.6)
    assert (document.run_state, document.fit.key, document.out_of_date) == ("paused", key, True)


def test_a_long_model_builds_only_the_cards_in_view(user):
    user.open("".join(f"k{n} = {n}\n" for n in range(200)) + "a ~ Normal(k7, 1)")
    cards = user.tab.variables.cards
    assert 5 < len(cards.built) < 30
    cards.verticalScrollBar().setValue(cards.verticalScrollBar().maximum())
    user.wait()
    assert cards.built["a"] in cards.in_view() and "k0" not in cards.built
    assert user.mean("a") == pytest.approx(7)


def test_a_number_counts_as_it_is_typed(user, qtbot):
    user.open(POLL)
    box = user.card("pi").rows["a"].box
    box.setFocus()
    box.selectAll()
    qtbot.keyClicks(box, "35")
    qtbot.waitUntil(lambda: user.document.text == POLL.replace("( 2,", "( 35,"))


def test_a_half_typed_box_never_reaches_the_next_model(user, qtbot):
    user.open(POLL)
    box = user.card("pi").rows["a"].box
    box.setFocus()
    qtbot.keyClicks(box, "k * ")
    user.open(POLL)
    assert user.document.text == POLL


def test_tab_visits_the_cards_in_order_and_each_stop_has_a_name(user, qtbot):
    user.open(POLL)
    user.tab.variables.add.setFocus()
    names = []
    for _ in range(60):
        qtbot.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
        if not user.tab.variables.cards.isAncestorOf(user.window.focusWidget()):
            break
        names.append(user.window.focusWidget().accessibleName())
    assert all(names)
    wanted = ["Name of Y", "Value of Y, slider", "n of Y", "Name of pi", "a of pi", "b of pi"]
    assert [name for name in names if name in wanted] == wanted
