import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QSlider

from core.plots.figure import HeatMap, Stems
from core.settings import GridRange, Settings
from gui.engine.compare_view import CompareView
from gui.engine.lesson_views import GridView, QuadraticView
from gui.engine.watch_view import WatchView
from gui.plots.gif import save_gif

LINE = "x = [1, 2, 3]\ny = [2, 4, 7]\ny ~ Normal(a + b * x, 1)\nc(a, b) ~ Normal(0, 10)"
MARBLES = "seen = [1, 0, 1]\nseen ~ Bernoulli(blue / 4)\nblue ~ DiscreteUniform(0, 4)"


@pytest.fixture
def tab(window, settle, qtbot):
    window.document.update_settings(seed=1)
    window.document.show_tab("engine")
    qtbot.waitUntil(window.tab("engine").isVisible)
    settle(window.document)
    return window.tab("engine")


@pytest.fixture
def click(qtbot, window, settle):
    def click(widget):
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)
        settle(window.document)

    return click


@pytest.fixture
def opened(window, settle):
    def opened(text, **settings):
        window.document.reset(text, settings=Settings(seed=1, **settings))
        settle(window.document)

    return opened


def test_a_click_on_a_card_chooses_the_engine_that_runs(window, tab, click, qtbot, settle):
    assert tab.cards.cards["metropolis"].choice.isChecked()
    assert [c.why.text() for c in tab.cards.cards.values() if "about" not in c.cost.text()] == []
    click(tab.cards.cards["grid"])
    assert tab.views.currentWidget() is tab.view(GridView)
    qtbot.keyClicks(tab.settings.boxes["grid"], "p=0:1:20")
    window.document.request_run(show_diagnostics=False)
    settle(window.document)
    assert len(window.document.fit.marginals["p"].points) == 20
    assert "20 points from 0 to 1" in tab.settings.notes.text()


def test_a_mistyped_setting_is_named_and_changes_nothing(window, tab, qtbot):
    qtbot.keyClicks(tab.settings.boxes["draws"], "2,000")
    qtbot.keyClicks(tab.settings.boxes["init"], "g[1,2]=3, p=0.5")
    qtbot.keyClicks(tab.settings.boxes["step"], "-1")
    qtbot.keyClick(tab.settings.boxes["step"], Qt.Key.Key_Return)
    settings = window.document.settings
    assert (settings.draws, settings.step) == (2000, None)
    assert settings.init == {"g[1,2]": 3, "p": 0.5}
    assert tab.settings.message.text().startswith("Fixed step: -1 is not above 0")


def test_an_engine_that_cannot_fit_says_why_and_offers_auto(window, tab, click, opened):
    opened(MARBLES, engine="nuts")
    assert "blue is a count" in tab.cards.cards["nuts"].why.text()
    assert "blue is a count" in tab.view(WatchView).plot.figure.message
    click(tab.settings.message.button)
    assert window.document.settings.engine == "auto"
    assert tab.settings.title.text() == "Grid settings (chosen by Auto)"


def test_a_mistake_in_the_model_leaves_no_stale_advice(tab, opened):
    opened("p ~ Nromal(0, 1)")
    assert "The model has a mistake" in tab.settings.message.text()
    assert not tab.cards.cards["exact"].why.text()
    assert "Model tab" in tab.view(CompareView).plot.figure.message


def test_one_click_compares_every_engine(window, tab, click, opened):
    click(tab.cards.cards["auto"])
    click(tab.view(CompareView).button)
    table = tab.view(CompareView).table
    rows = {
        table.name_at(row): [table.rows.index(row, column).data() for column in (1, 2, 4)]
        for row in range(table.rows.rowCount())
    }
    assert list(rows) == ["Exact", "Grid", "Quadratic", "Metropolis", "NUTS"]
    assert rows["Exact"] == ["0.636", "0.139", "reference"]
    assert rows["Quadratic"][:2] == ["0.667", "0.157"]
    assert len(tab.view(CompareView).plot.figure.panels[0].marks) == 5
    assert window.document.fit is None
    opened(LINE)
    assert not table.isVisible()


def test_the_grids_slider_runs_from_2_to_10000_points(window, tab, click, qtbot, settle):
    def posterior_after(key):
        qtbot.keyClick(tab.view(GridView).slider, key)
        settle(window.document)
        return [panel.marks[0] for panel in tab.view(GridView).plot.figure.panels][2:]

    click(tab.cards.cards["grid"])
    [curve] = posterior_after(Qt.Key.Key_End)
    assert (len(curve.x), isinstance(curve, Stems)) == (10_000, False)
    assert not posterior_after(Qt.Key.Key_Home)
    assert "zero at every point" in tab.view(GridView).plot.figure.message
    [stems] = posterior_after(Qt.Key.Key_Right)
    assert (list(stems.x), isinstance(stems, Stems)) == ([0, 0.5, 1], True)
    click(tab.view(GridView).use)
    assert window.document.settings.grid == {"p": GridRange(0, 1, 3)}
    assert tab.settings.boxes["grid"].text() == "p=0:1:3"


def test_two_parameters_get_a_heat_map(window, tab, opened, qtbot, settle):
    opened(LINE, engine="grid")
    qtbot.keyClicks(tab.view(GridView).view, "H")
    settle(window.document)
    heat = tab.view(GridView).plot.figure.panels[0].marks[0]
    assert isinstance(heat, HeatMap)
    assert heat.z.shape == (20, 20)


def test_the_quadratic_view_counts_the_data_again(window, tab, click, qtbot, settle):
    click(tab.cards.cards["quap"])
    assert "Normal(0.6667, 0.1571)" in tab.view(QuadraticView).plot.figure.caption
    qtbot.keyClick(tab.view(QuadraticView).view, Qt.Key.Key_Down)
    settle(window.document)
    assert tab.view(QuadraticView).plot.figure.panels[2].title == "24 of 36"


@pytest.mark.parametrize("engine", ["metropolis", "nuts"])
def test_watched_moves_are_the_runs_own(window, tab, click, opened, engine, settle):
    opened(LINE, engine=engine, warmup=0, draws=20)
    shown = []
    for _ in range(6):
        click(tab.view(WatchView).step)
        main = tab.view(WatchView).plot.figure.panels[0]
        marks = {mark.label: mark for mark in main.marks}
        point = marks.get("Chosen") or marks.get("Accepted") or marks["Start"]
        shown.append(point.x[0])
    assert main.title == "Chain 1, draw 6"
    assert tab.isVisible()

    window.document.show_tab("model")
    assert not window.document.recording
    window.document.request_run(show_diagnostics=False)
    settle(window.document)
    assert list(window.document.fit.by_chain("a")[0][:6]) == shown


def test_step_stays_under_the_mouse_when_the_run_begins(tab, click):
    step = tab.view(WatchView).step
    before = step.mapTo(tab, step.rect().center())
    click(step)
    tab.layout().activate()
    assert tab.settings.notes.isVisible()
    assert step.mapTo(tab, step.rect().center()) == before


def test_earlier_moves_can_be_revisited_and_saved(window, tab, click, qtbot, settle, tmp_path):
    for _ in range(3):
        click(tab.view(WatchView).step)
    qtbot.keyClick(tab.view(WatchView).scrubber, Qt.Key.Key_Home)
    settle(window.document)
    assert tab.view(WatchView).plot.figure.panels[0].title == "Chain 1, warm-up 1"
    save_gif(tab.view(WatchView).plot.animation(), tmp_path / "moves.gif")
    with Image.open(tmp_path / "moves.gif") as gif:
        assert gif.n_frames == 3


def test_watching_slowly_starts_a_sampler_and_stays_on_the_tab(window, tab, click, qtbot):
    click(tab.cards.cards["exact"])
    qtbot.mouseClick(tab.bar, Qt.MouseButton.LeftButton, pos=tab.bar.tabRect(3).center())
    qtbot.mouseClick(tab.view(WatchView).slowly, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: tab.view(WatchView).plot.figure.name == "moves", timeout=60_000)
    assert (window.control.pace, window.document.fit.engine) == ("slow", "metropolis")
    assert tab.isVisible()


def test_it_fits_the_window_and_every_control_has_a_name(window, tab):
    for place in range(tab.bar.count()):
        tab.bar.setCurrentIndex(place)
    assert tab.minimumSizeHint().width() <= tab.width() <= 1280
    for kind in (QLineEdit, QComboBox, QSlider):
        assert all(control.accessibleName() for control in tab.findChildren(kind))
    assert all(each.text() for each in tab.cards.findChildren(QAbstractButton))


def test_the_grid_view_keeps_to_a_typed_range(window, tab, settle):
    window.document.update_settings(engine="grid", grid={"p": GridRange(0.2, 0.7, 6)})
    settle(window.document)
    [stems] = tab.view(GridView).plot.figure.panels[2].marks
    assert list(stems.x) == [0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
