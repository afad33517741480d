"""Nothing is cut, overlaps or scrolls sideways at 1280 x 720, or on an exported page."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QWidget

from core.data import read_pasted
from core.examples import examples
from core.language import build_model
from core.plots.figure import Figure, Panel, Text
from core.plots.framing import frame
from core.plots.kinds import KINDS
from core.plots.request import PlotRequest
from core.running import fit_model
from core.settings import Settings
from gui.builder.card_list import CardList
from gui.eliding import DropDown, TextBox
from gui.plots import export
from gui.plots.layout import lay_out
from gui.plots.look import Look
from gui.plots.page import PRESETS
from gui.text_table import Contents, ShortTable
from gui.theme import apply_theme, is_dark
from tests.gui.shell.flaws import figure_flaws, window_flaws

Y, X, GROUP = (
    "収穫量_キログラム毎ヘクタール",
    "average_daily_temperature_in_degrees",
    "регион_проживания",
)
SLOPE = "effect_of_one_more_degree_of_temperature_on_yield"
LEVELS = ["Северо-Западный федеральный округ", "北海道札幌市中央区", "منطقة الرياض", "<b>R&D</b>"]
LONG_NAMES = f"""{Y} ~ Normal(intercept_of_each_region[{GROUP}] + {SLOPE} * {X}, 1)
intercept_of_each_region[{GROUP}] ~ Normal(0, 5)
{SLOPE} ~ Normal(0, 2)
"""
CROSSED = """y ~ Bernoulli(p)
logit(p) = a[g] + c[h] + b_first * u + b_second * v
a[g] ~ Normal(a_bar + b_level * w, sigma_a)
c[h] ~ Normal(0, sigma_c)
a_bar ~ Normal(0, 1)
b_level ~ Normal(0, 1)
b_first ~ Normal(0, 1)
b_second ~ Normal(0, 1)
sigma_a ~ HalfNormal(1)
sigma_c ~ HalfNormal(1)
"""


def table(header, rows):
    return read_pasted("\n".join("\t".join(map(str, row)) for row in (header, *rows)))


@pytest.fixture
def look(qtbot, qapp, window, settle):
    def look():
        for _ in range(2):
            settle(window.document)
            qtbot.wait(30)
        assert window.size().toTuple() == (1280, 720)
        return window_flaws(window)

    return look


def model_flaws(qtbot, window, look):
    views = window.tab("model").views
    qtbot.waitUntil(lambda: bool(views.maths.rows) and not views.is_waiting, timeout=60_000)
    return look()


def every_flaw(qtbot, window, look):
    flaws = model_flaws(qtbot, window, look)
    window.document.request_run()
    flaws += look()
    bars = {
        "diagnostics": lambda tab: tab.views.bar,
        "engine": lambda tab: tab.bar,
        "explore": lambda tab: tab.bar,
    }
    for name, bar_of in bars.items():
        bar = bar_of(window.tab(name))
        for at in range(bar.count()):
            bar.setCurrentIndex(at)
            flaws += [f"{bar.tabText(at)}: {flaw}" for flaw in look()]
    return flaws


def open_long_names(window):
    x = np.linspace(-2, 2, 24).round(2)
    rows = [(LEVELS[at % 4], each, round(each + np.sin(7 * at), 2)) for at, each in enumerate(x)]
    window.document.reset(LONG_NAMES, table((GROUP, X, Y), rows))


def test_the_checks_find_flaws(qtbot):
    box = QWidget()
    qtbot.addWidget(box)
    QHBoxLayout(box).addWidget(QLabel("Far too many words for it"))
    box.setFixedWidth(60)
    box.show()
    assert "its text is cut" in window_flaws(box)[0]
    panel = Panel([Text(0.5, 0.5, word, relative=True) for word in ("one", "two")])
    layout = lay_out(Figure([panel]), [frame(panel)], 300, 200, Look("Arial"))
    assert any("overlaps" in flaw for flaw in figure_flaws(layout, Look("Arial")))


def test_long_names_fit_the_model_tab(qtbot, window, look):
    open_long_names(window)
    assert model_flaws(qtbot, window, look) == []


def test_long_headings_give_way_in_a_table(qtbot):
    shown = ShortTable("A table")
    qtbot.addWidget(shown)
    shown.resize(950, 100)
    row = [1, LEVELS[0], 0.5, 1.25, "0.803 to 1.190", "0.28 to 3.19"]
    shown.show_contents(Contents.of(["Row", GROUP, X, SLOPE, "Interval", "New ones"], [row]))
    qtbot.wait(10)
    assert window_flaws(shown) == [] and shown.horizontalScrollBar().maximum() == 0
    assert shown.columnWidth(4) > shown.fontMetrics().horizontalAdvance(row[4])


def test_a_graph_of_crossed_effects_is_shown_whole(qtbot, window, look):
    rows = [(at % 2, at % 5, at % 3, at, -at, at % 5) for at in range(30)]
    window.document.reset(CROSSED, table("yghuvw", rows))
    assert model_flaws(qtbot, window, look) == []
    assert window.tab("model").views.maths.verticalScrollBar().maximum() == 0
    window.notices.post("A notice takes some of the height.")
    assert look() == []


def test_cards_that_can_fit_a_large_window_do_not_scroll(qtbot, window, settle):
    window.resize(1920, 1080)
    window.document.reset("a ~ Normal(0, 1)\nb ~ Normal(0, 1)\ngap = a - b")
    cards = window.tab("model").findChild(CardList)
    qtbot.waitUntil(lambda: sum(bool(c.plot) for c in cards.built.values()) == 3, timeout=60_000)
    settle(window.document)
    qtbot.wait(30)
    foot = max(card.geometry().bottom() for card in cards.built.values())
    assert 0.95 * cards.height() < foot < cards.height()
    assert cards.verticalScrollBar().maximum() == 0


def test_a_large_window_enlarges_the_model_and_its_plots(qtbot, window, settle):
    def sizes(*size):
        window.resize(*size)
        editor = window.tab("model").text.editor
        qtbot.wait(30)
        tab = window.tab("diagnostics")
        settle(window.document)
        qtbot.wait(30)
        letters = editor.document().defaultFont().pointSizeF(), tab.views.view.picture.look.pixels
        return np.array(letters), tab.tables.height()

    window.document.request_run()
    small, _ = sizes(1280, 720)
    large, table = sizes(2560, 1440)
    assert all(large > 1.15 * small) and table < 300
    assert all(sizes(1280, 720)[0] == small)


def test_the_names_of_short_rows_are_set_level(qapp):
    model = build_model("\n".join(f"b_female_{n} ~ Normal(0, 1)" for n in range(5)))
    figure = KINDS["pairs"].build(PlotRequest(fit_model(model, Settings(draws=100, seed=1))))
    frames, look = [frame(panel) for panel in figure.panels], Look("Arial")
    short, tall = (lay_out(figure, frames, 1000, height, look) for height in (340, 900))
    assert short.panels[5].y.gutter > look.small.width("b_female_1") > tall.panels[5].y.gutter
    assert short.panels[5].area.width() > 0.8 * short.panels[6].area.width()
    assert list(figure_flaws(short, look)) == []


def test_rows_that_come_into_sight_mid_run_show_the_same_iterations(qtbot, window):
    document = window.document
    document.reset("\n".join(f"b{n} ~ Normal(0, 1)" for n in range(8)))
    document.update_settings(engine="nuts")
    view = window.tab("diagnostics").views.view
    document.request_pace("slow")
    document.request_run()
    qtbot.waitUntil(lambda: any(view.figure.panels), timeout=60_000)
    document.request_pace("watch")
    qtbot.waitUntil(lambda: document.fit.total_draws > 100, timeout=60_000)
    document.request_pace("slow")
    window.resize(1280, 1440)

    def ends():
        traces = [p for p in view.arrangement().panels if p.panel.key.startswith("trace")]
        return [p.x.scale.high for p in traces if p.cell.intersects(view.picture.window)]

    qtbot.waitUntil(lambda: len(ends()) > 4 and len(set(ends())) == 1, timeout=20_000)
    done, planned = window.control.progress
    assert window.control.seconds_left >= (planned - done) / 2  # at two moves a second


@pytest.mark.slow
@pytest.mark.parametrize("name", [*examples(), "long names"])
def test_every_view_has_room(qtbot, window, look, name):
    if name in examples():
        window.files.open_first_example(name)
    else:
        open_long_names(window)
    window.document.update_settings(seed=1)
    assert every_flaw(qtbot, window, look) == []


@pytest.mark.parametrize("make", [TextBox, lambda text: DropDown([text])])
def test_a_long_text_keeps_both_its_ends(qtbot, make):
    box = make(SLOPE)
    qtbot.addWidget(box)
    box.resize(160, 28)
    start, end = box.shown_text().split("…")
    assert start and end and SLOPE.startswith(start) and SLOPE.endswith(end)


@pytest.mark.parametrize("family", ["Arial", "DejaVu Sans"])
@pytest.mark.parametrize("preset", ["Journal column", "Slide"])
@pytest.mark.parametrize(
    ("kind", "engine", "count"), [("overview", "nuts", 8), ("grid_table", "grid", 2)]
)
def test_a_plot_is_lettered_to_fit_its_page(qapp, monkeypatch, family, preset, kind, engine, count):
    monkeypatch.setattr(export, "_FAMILY", family)
    model = build_model("\n".join(f"b{n} ~ Normal(0, 1)" for n in range(count)))
    fit = fit_model(model, Settings(engine=engine, draws=100, seed=1))
    flaws = []
    monkeypatch.setattr(
        export, "paint_figure", lambda _, *drawn: flaws.append([*figure_flaws(*drawn)])
    )
    export.figure_svg(KINDS[kind].build(PlotRequest(fit)), PRESETS[preset])
    assert flaws == [[]]


def test_a_fit_without_chains_is_not_told_of_them(window, look):
    window.document.update_settings(engine="exact")
    window.document.request_run()
    look()
    views = window.tab("diagnostics").views
    views.show_kind("density")
    assert look() == []
    assert "chain" not in views.hint.text()
    assert not views.options["density"].controls["by_chain"].isVisible()


def test_the_window_follows_the_system_unless_told_otherwise(qapp, monkeypatch):
    hints = qapp.styleHints()

    def turn(scheme):
        monkeypatch.setattr(type(hints), "colorScheme", lambda _: scheme)
        hints.colorSchemeChanged.emit(scheme)
        return is_dark()

    apply_theme(qapp, None).finish()
    assert turn(Qt.ColorScheme.Dark) and not turn(Qt.ColorScheme.Light)
    apply_theme(qapp, "light").finish()
    assert not turn(Qt.ColorScheme.Dark)


def test_the_text_is_wrapped_for_a_size_that_came_on_another_tab(window, look, qtbot):
    window.resize(1280, 1400)
    window.document.reset("".join(f"# {'i ' * 200}\n" for _ in range(12)))
    qtbot.wait(30)
    window.tab("engine")
    window.resize(1280, 720)
    look()
    editor = window.tab("model").text.editor
    look()
    assert editor.verticalScrollBar().maximum() > 0 == editor.horizontalScrollBar().maximum()


def test_a_message_does_not_hide_the_line_being_typed(qtbot, window, look):
    editor = window.tab("model").text.editor
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    window.document.reset("".join(f"x{n} ~ Normal(0, 1)\n" for n in range(40)))
    look()
    window.tab("model").text.go_to(len(window.document.text))
    qtbot.keyClicks(editor, "1 +")
    look()
    assert window.tab("model").text.message.isVisible()
    assert editor.viewport().rect().contains(editor.cursorRect())


def test_the_enlarged_text_outlasts_a_change_of_theme(qtbot, qapp, window):
    window.resize(2560, 1440)
    qtbot.wait(30)
    font = window.tab("model").text.editor.document().defaultFont
    size = font().pointSizeF()
    for scheme in ("dark", "light"):
        apply_theme(qapp, scheme).finish()
        qtbot.wait(30)
        assert font().pointSizeF() == size > 1.2 * qapp.font().pointSizeF()


def test_a_short_list_is_not_spread_over_a_tall_window(qapp):
    fit = fit_model(build_model("a ~ Normal(0, 1)"), Settings(draws=100, seed=1))
    heights = {}
    for kind in ("intervals", "density"):
        figure = KINDS[kind].build(PlotRequest(fit))
        frames = [frame(panel) for panel in figure.panels]
        heights[kind] = lay_out(figure, frames, 2000, 1200, Look("Arial"), may_grow=True).height
    assert heights["intervals"] < 600 and heights["density"] == 1200


def test_run_goes_to_a_mistake_that_is_out_of_sight(window, look):
    window.document.reset("".join(f"x{n} ~ Normal(0, 1)\n" for n in range(60)) + "z ~ Nromal(0, 1)")
    look()
    window.document.request_run()
    look()
    editor = window.tab("model").text.editor
    assert editor.textCursor().blockNumber() == 60
    assert editor.viewport().rect().contains(editor.cursorRect())


def test_explore_warns_of_a_fit_that_failed_its_checks(window, look):
    for name, is_bad in (("step_too_small", True), ("regression", False)):
        window.files.open_first_example(name)
        window.document.update_settings(seed=1)
        window.document.request_run()
        window.tab("explore")
        assert look() == []
        assert ("cannot be trusted" in window.tabs.out_of_date_notices["explore"].text()) == is_bad


def test_an_enlarged_graph_takes_the_cards_width_and_gives_it_back(qtbot, window, look):
    model_flaws(qtbot, window, look)
    tab = window.tab("model")
    views, cards = tab.views.width(), tab.variables.width()
    for wanted in ((views + cards, 0), (views, cards)):
        tab.views.enlarge.click()
        look()
        widths = tab.views.width(), tab.variables.width() * tab.variables.isVisible()
        assert widths == pytest.approx(wanted, abs=10)
