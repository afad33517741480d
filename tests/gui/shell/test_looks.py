"""The window's room, words and keyboard order, in states that the tabs' own tests do not reach."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QSpinBox, QSplitter, QTabBar

from core.builder.layout import Variable, lay_out
from core.files.draws import write_draws
from gui.builder import live
from gui.frame.fit_chooser import FitChooser
from gui.text_table import Contents, TextTable
from gui.theme import apply_theme


def run(window, settle):
    window.document.request_run()
    settle(window.document)


@pytest.mark.parametrize("name", ["model", "engine", "diagnostics", "explore"])
def test_the_tab_key_leads_from_the_row_of_tabs_into_the_page(window, qtbot, settle, name):
    run(window, settle)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    page = window.tab(name)
    qtbot.waitUntil(page.isVisible)
    window.tabs.tabBar().setFocus()
    qtbot.keyClick(window.tabs.tabBar(), Qt.Key.Key_Tab)
    assert page.isAncestorOf(QApplication.focusWidget())


def test_an_empty_data_panel_stays_small_under_a_layout_made_for_a_table(window, qtbot):
    tab = window.tab("model")
    inputs = tab.text.parentWidget()
    assert isinstance(inputs, QSplitter)
    inputs.setSizes([300, 300])
    assert tab.text.height() > 3 * inputs.widget(1).height()


def test_the_graph_can_be_enlarged_and_put_back(window, qtbot):
    tab = window.tab("model")
    graph, before = tab.views.graph, tab.views.width()
    qtbot.waitUntil(tab.views.enlarge.isEnabled)
    tab.views.enlarge.click()
    qtbot.waitUntil(lambda: graph.width() > 520 and graph.height() > 450)
    tab.views.enlarge.click()
    qtbot.waitUntil(lambda: tab.views.width() == before and graph.height() < 250)
    assert tab.variables.isVisible() and tab.views.check.isVisible()


def test_a_long_name_does_not_widen_the_graph():
    def width(name):
        return lay_out([Variable(name, "parameter", "", ())]).nodes[name].width

    assert width("n" * 5) < width("n" * 80) <= width("n" * 17)


def test_a_slow_models_cards_show_its_finished_run(window, qtbot, settle, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE_SECONDS", 0)
    document, variables = window.document, window.tab("model").variables

    def curves():
        settle(document)
        qtbot.waitUntil(lambda: not variables.live.is_stale and "p" in variables.live.shown.curves)
        return variables.live.shown.curves["p"][0]

    for water in (2, 3):
        document.set_text(f"W = {water}\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)")
        shown = curves()
    assert not shown.posteriors
    run(window, settle)
    window.tab("model")
    assert curves().mean == pytest.approx(4 / 11, abs=0.02)
    document.set_text(document.text.replace("W = 3", "W = 8"))
    assert not curves().posteriors


def test_imported_draws_take_their_files_name(window, settle, tmp_path):
    run(window, settle)
    write_draws(tmp_path / "polls.csv", window.document.fit)
    window.document.set_modified(False)
    window.files.open([tmp_path / "polls.csv"])
    settle(window.document)
    assert window.windowTitle().startswith("polls")


def test_a_long_notice_leaves_the_summary_some_rows(window, qtbot, settle):
    run(window, settle)
    table = window.tab("diagnostics").tables.summary
    window.notices.post("A sentence that goes on and on. " * 70)
    qtbot.waitUntil(lambda: window.tabs.height() < 480)
    assert table.viewport().height() >= 3.5 * table.rowHeight(0)


def test_an_emptied_list_of_cards_has_nothing_to_scroll(window, qtbot, settle):
    bar = window.tab("model").variables.cards.verticalScrollBar()
    window.files.open_example("varying_slopes")
    qtbot.waitUntil(lambda: bar.maximum() > 0)
    settle(window.document)
    window.tab("engine")
    window.files.new()
    qtbot.waitUntil(lambda: bar.maximum() == 0)


def test_a_new_model_can_be_typed_at_once(window, qtbot):
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    window.tab("engine")
    window.files.new()
    qtbot.keyClicks(QApplication.focusWidget(), "n = 3")
    assert window.document.text == "n = 3"


@pytest.mark.parametrize("box", [QLineEdit, QPlainTextEdit, QSpinBox])
@pytest.mark.parametrize("key", [Qt.Key.Key_E, Qt.Key.Key_K])
def test_text_boxes_leave_the_menus_keys_alone(qapp, qtbot, box, key):
    """The headless platform has none of X11's editing keys, so this box claims every key."""

    class Greedy(box):
        def event(self, event):
            if event.type() == QEvent.Type.ShortcutOverride:
                event.accept()
                return True
            return super().event(event)

    apply_theme(qapp, "light").finish()
    widget = Greedy()
    qtbot.addWidget(widget)
    widget.ensurePolished()
    for pressed, is_kept in ((key, False), (Qt.Key.Key_A, True)):
        event = QKeyEvent(
            QEvent.Type.ShortcutOverride, pressed, Qt.KeyboardModifier.ControlModifier
        )
        event.ignore()
        qapp.sendEvent(widget, event)
        assert event.isAccepted() == is_kept


def test_an_empty_model_is_no_mistake(window, settle):
    window.document.reset()
    settle(window.document)
    assert window.status.line == "Write a model, then press Run."
    assert window.tab("engine").settings.message.text() == "There is no model yet."
    window.document.set_text("p ~ Beta(1")
    settle(window.document)
    assert window.status.line == "Mend the model, then press Run."


@pytest.mark.parametrize(
    ("name", "earlier", "later"),
    [
        ("model", "Views", "Model text"),
        ("engine", "Watch Slowly", "Watch the sampler"),
        ("diagnostics", "Use chain 4", "Diagnostic plots"),
        ("explore", "Question", "Ask plot"),
    ],
)
def test_the_tab_key_goes_round_in_the_order_of_reading(
    window, qtbot, settle, name, earlier, later
):
    run(window, settle)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    window.tab(name)
    settle(window.document)
    bar = window.tabs.tabBar()
    bar.setFocus()
    stops = []
    while bar not in stops and len(stops) < 100:
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        stops.append(window.focusWidget())
    names = [stop.accessibleName() or stop.property("text") for stop in stops]
    assert all(names) and stops[-1] is bar
    assert names.index(earlier) < names.index(later)
    qtbot.keyClick(bar, Qt.Key.Key_Backtab)
    assert window.focusWidget() is stops[-2]


def test_the_prior_predictive_check_can_be_enlarged(window, qtbot):
    tab = window.tab("model")
    qtbot.waitUntil(tab.views.enlarge_check.isEnabled)
    small = tab.views.check.size()
    tab.views.enlarge_check.click()
    qtbot.waitUntil(lambda: tab.views.check.width() > 1.5 * small.width())
    assert tab.views.check.height() > 2 * small.height() and not tab.views.graph.isVisible()


def test_a_new_run_does_not_go_by_a_kept_fits_name(window, settle):
    document, chooser = window.document, window.findChild(FitChooser)
    for _ in range(2):
        chooser.keep()
        document.request_run()
        settle(document)
    assert list(document.kept) == ["globe, Metropolis"]
    assert chooser.text() == "Fit: globe, Metropolis 2"


def test_a_table_gives_back_width_that_earlier_figures_took(qtbot):
    table = TextTable("Figures")
    qtbot.addWidget(table)
    table.resize(300, 200)
    table.show()
    for figure in ("1234567.1234567890123", "1.5"):
        table.show_contents(Contents.of(["name", "a", "b", "c"], [["mu", *[figure] * 3]]))
    assert table.horizontalHeader().length() <= table.viewport().width()


def test_a_model_with_no_parameters_gets_a_verdict_and_breaks_no_view(window, settle):
    document = window.document
    document.reset("W = 6\nW ~ Binomial(9, 0.5)")
    document.update_settings(engine="auto")
    document.request_run()
    settle(document)
    assert document.verdict.ok
    for name in ("engine", "diagnostics", "explore"):
        window.tabs.show_tab(name)
        bar = window.tab(name).findChild(QTabBar)
        for place in range(bar.count()):
            bar.setCurrentIndex(place)
            settle(document)
            assert not window.notices.fault.text()
    assert "no parameters" in window.tab("diagnostics").views.view.figure.message
