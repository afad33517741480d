from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QFileDialog

from core.fit import Chain, Fit, Quantity
from core.plots.figure import Line, Points, Steps
from gui.diagnostics import DiagnosticsTab
from gui.diagnostics.parameter_rows import FOLD, NAME

LEFT = Qt.MouseButton.LeftButton
PATIENCE_MS = 60_000


def imported(levels=3, draws=400, astray=None):
    """mu, sigma and a group; `astray` names the column in which chain 3 stands apart."""
    quantities = (
        *(Quantity("a", (f"L{level}",), ("g",)) for level in range(levels)),
        Quantity("mu"),
        Quantity("sigma"),
    )
    block = np.random.default_rng(1).normal(size=(4, draws, len(quantities)))
    block += np.arange(len(quantities))
    if astray is not None:
        block[2, :, astray] += 4
    return Fit("imported", quantities, tuple(map(Chain, block)))


@pytest.fixture
def desk(qtbot, document, settle):
    """Makes a lone Diagnostics tab that shows a fit."""

    def desk(fit):
        tab = DiagnosticsTab(document)
        list(tab.assemble())
        qtbot.addWidget(tab)
        tab.resize(1280, 620)
        tab.show()
        document.set_fit(fit)
        tab.rest = lambda: rest(qtbot, settle, document, tab)
        tab.caught_up = lambda: qtbot.waitUntil(lambda: tab.views.is_current, timeout=PATIENCE_MS)
        tab.rest()
        return tab

    document.reset("")
    return desk


def rest(qtbot, settle, document, tab):
    settle(document)
    qtbot.waitUntil(lambda: tab.views.is_current and document.jobs.idle, timeout=PATIENCE_MS)


def choose(qtbot, bar, title):
    place = [bar.tabText(each) for each in range(bar.count())].index(title)
    qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(place).center())


def click_row(qtbot, tab, row, column=NAME, at=12):
    table = tab.parameters.table
    box = table.visualRect(tab.parameters.rows.index(row, column))
    qtbot.mouseClick(table.viewport(), LEFT, pos=QPoint(box.left() + at, box.center().y()))
    tab.rest()


def plotted(tab):
    return [panel.title for panel in tab.views.view.figure.panels[::3]]


def marks_of(tab, panel, kind):
    panels = tab.views.view.figure.panels
    return [mark for mark in panels[panel].marks if isinstance(mark, kind)] if panels else []


def last_draw(tab):
    return max((line.x[-1] for line in marks_of(tab, 0, Line) if len(line.x)), default=0)


def tabulated(tab):
    table = tab.tables.summary
    return [table.name_at(row) for row in range(table.rows.rowCount())]


def test_plots_grow_during_a_run_hold_at_pause_and_are_replaced_by_the_next(qtbot, window, settle):
    document, tab = window.document, window.tab("diagnostics")
    document.update_settings(draws=400_000, thin=200, warmup=200)
    qtbot.mouseClick(tab.run_button, LEFT)
    qtbot.waitUntil(lambda: last_draw(tab) > 300, timeout=PATIENCE_MS)
    seen, ranks = last_draw(tab), marks_of(tab, 1, Steps)[0].heights
    assert len(marks_of(tab, 0, Line)) == 4 and marks_of(tab, 2, Line)
    qtbot.waitUntil(lambda: last_draw(tab) > 1.2 * seen, timeout=PATIENCE_MS)
    assert document.fit.running
    assert not np.array_equal(marks_of(tab, 1, Steps)[0].heights, ranks)

    def caught_up():
        chain = document.fit.chains[0]
        return last_draw(tab) == pytest.approx(len(chain.warmup) + len(chain.draws), rel=0.01)

    qtbot.mouseClick(window.run_bar.button("pause"), LEFT)
    settle(document)  # the stretch in hand is finished first, however slow the machine
    qtbot.waitUntil(caught_up, timeout=PATIENCE_MS)
    settle(document)
    held = last_draw(tab)
    qtbot.wait(300)
    assert last_draw(tab) == held and document.run_state == "paused"

    document.update_settings(draws=40, thin=1, warmup=10)
    qtbot.mouseClick(window.run_bar.button("run"), LEFT)
    qtbot.waitUntil(lambda: last_draw(tab) == 50, timeout=PATIENCE_MS)


def test_a_finding_opens_its_evidence_and_its_button_mends_it(qtbot, window, settle):
    document, tab = window.document, window.tab("diagnostics")
    document.update_settings(step=1e-9, draws=300)
    qtbot.mouseClick(tab.run_button, LEFT)
    rest(qtbot, settle, document, tab)
    assert document.verdict.level == "bad"
    entry = tab.findings.entries[0]
    qtbot.mouseClick(entry.show_button, LEFT)
    rest(qtbot, settle, document, tab)
    assert tab.views.view.figure.name == entry.finding.plot != "overview"
    qtbot.mouseClick(entry.mend_button, LEFT)
    rest(qtbot, settle, document, tab)
    assert document.settings.step != 1e-9 and document.settings.seed is None
    assert document.fit.pooled("p").std() == pytest.approx(0.139, abs=0.04)


@pytest.mark.parametrize("engine", ["metropolis", "exact", "grid", "quap"])
def test_every_view_on_offer_has_something_to_show(qtbot, window, settle, engine):
    document, tab = window.document, window.tab("diagnostics")
    document.update_settings(engine=engine, draws=300)
    qtbot.mouseClick(tab.run_button, LEFT)
    rest(qtbot, settle, document, tab)
    bar = tab.views.bar
    titles = [bar.tabText(place) for place in range(bar.count())]
    assert ("Traces" in titles) == tab.selection.isVisible() == (engine == "metropolis")
    for title in set(titles) - {"R*", "Pairs"}:
        choose(qtbot, bar, title)
        rest(qtbot, settle, document, tab)
        assert tab.views.view.figure.name == tab.views.kind.name
        assert any(panel and panel.marks for panel in tab.views.view.figure.panels), title
        tab.views.view.repaint()


def test_the_plot_can_take_the_whole_height(qtbot, desk):
    tab = desk(imported())
    before = tab.views.view.height()
    qtbot.mouseClick(tab.views.enlarge_button, LEFT)
    qtbot.waitUntil(lambda: tab.views.view.height() > before + 100)


def test_ticks_and_the_filter_choose_what_is_plotted(qtbot, desk):
    tab = desk(imported())
    assert plotted(tab) == ["mu", "sigma", "a[L0]", "a[L1]", "a[L2]"]
    click_row(qtbot, tab, 2)
    assert plotted(tab) == ["mu", "sigma"]
    click_row(qtbot, tab, 4, at=26)
    assert plotted(tab) == ["mu", "sigma", "a[L1]"]
    qtbot.keyClicks(tab.parameters.filter, "SIG, l1")
    tab.rest()
    assert plotted(tab) == tabulated(tab) == ["sigma", "a[L1]"]
    qtbot.mouseClick(tab.parameters.none_button, LEFT)
    assert "Tick a parameter" in tab.views.view.figure.message


def test_groups_fold_by_mouse_and_keys(qtbot, desk):
    tab = desk(imported())
    rows, table = tab.parameters.rows, tab.parameters.table
    click_row(qtbot, tab, 2, FOLD, at=8)
    assert rows.rowCount() == 3
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_Return):
        qtbot.keyClick(table, key)
    tab.rest()
    assert rows.rowCount() == 6 and plotted(tab) == ["a[L0]"]


def test_of_5000_parameters_a_page_is_drawn_and_the_worst_comes_first(qtbot, desk):
    tab = desk(imported(4998, draws=100, astray=3210))
    assert tab.parameters.rows.rowCount() == 3
    assert len(plotted(tab)) == 12 and tab.views.pager.place.text() == "1–12 of 5,000"
    qtbot.mouseClick(tab.views.pager.forward, LEFT)
    tab.rest()
    assert plotted(tab)[0] == "a[L10]"
    qtbot.mouseClick(tab.parameters.worst_first, LEFT, pos=QPoint(8, 12))
    tab.rest()
    assert plotted(tab)[0] == tabulated(tab)[0] == "a[L3210]"


def test_leaving_out_a_chain_and_dropping_draws_reach_everything(qtbot, desk, document):
    tab = desk(imported(astray=3))
    assert document.verdict.level == "bad"
    qtbot.mouseClick(tab.selection.chains[2], LEFT)
    tab.selection.drop.selectAll()
    qtbot.keyClicks(tab.selection.drop, "50\r")
    tab.rest()
    assert document.verdict.ok and "chain 3" in tab.findings.line.text()
    assert [line.label for line in marks_of(tab, 0, Line)] == ["Chain 1", "Chain 2", "Chain 4"]
    assert "first 50 draws" in tab.views.view.figure.caption
    choose(qtbot, tab.tables.bar, "Chains")
    tab.rest()
    assert tab.tables.chains.rows.index(2, 1).data() == "350"
    for button in (0, 1, 3):
        qtbot.mouseClick(tab.selection.chains[button], LEFT)
    assert len(document.fit.chains) == 1 and tab.selection.chains[3].isChecked()


def test_the_summary_sorts_copies_and_saves(qtbot, desk, monkeypatch, tmp_path):
    tab = desk(imported(9))
    header = tab.tables.summary.horizontalHeader()
    for _ in range(2):
        qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(1) + 20, 10))
    assert tabulated(tab)[:3] == ["sigma", "mu", "a[L8]"]
    qtbot.mouseClick(tab.tables.copy_button, LEFT)
    lines = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    assert lines[0][:2] == ["name", "mean"] and len(lines) == 12
    assert float(lines[1][1]) == pytest.approx(10, abs=0.1)
    QApplication.clipboard().clear()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "s.md"), ""))
    qtbot.mouseClick(tab.tables.save_button, LEFT)
    qtbot.waitUntil((tmp_path / "s.md").exists)
    assert "| sigma" in (tmp_path / "s.md").read_text()


def test_options_and_zoom_rebuild_the_plot(qtbot, desk):
    tab = desk(imported(0, draws=20_000))
    view = tab.views.view
    choose(qtbot, tab.views.bar, "Traces")
    tab.rest()
    key = view.figure.panels[0].key
    for _ in range(3):
        scale = view.arrangement().panels[0].x.scale
        start = view.position_of(key, (scale.low + scale.high) / 2, 0)
        qtbot.mousePress(view.viewport(), LEFT, pos=start)
        qtbot.mouseMove(view.viewport(), start + QPoint(100, 0))
        qtbot.mouseRelease(view.viewport(), LEFT, pos=start + QPoint(100, 0))
        tab.rest()
    assert set(np.diff(marks_of(tab, 0, Points)[0].x)) == {1}
    qtbot.keyClick(tab.views.options["trace"].controls["layout"], Qt.Key.Key_Down)
    tab.rest()
    assert len(view.figure.panels) == 8
    choose(qtbot, tab.views.bar, "Ranks")
    qtbot.keyClick(tab.views.options["trank"].controls["form"], Qt.Key.Key_Down)
    tab.rest()
    assert "band" in tab.views.hint.text()


def test_r_star_is_worked_out_on_request(qtbot, desk):
    tab = desk(imported(0, draws=100, astray=0))
    choose(qtbot, tab.views.bar, "R*")
    assert "classifier" in tab.views.view.figure.message
    tab.rest()
    assert float(tab.views.view.figure.panels[0].note) > 1.3


def test_each_export_opens(qtbot, desk, monkeypatch, tmp_path):
    tab = desk(imported(0))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "all"))
    for name in ("a.png", "a.svg", "a.pdf", "every"):
        answer = str(tmp_path / name), ""
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, answer=answer: answer)
        qtbot.mouseClick(tab.views.save_button, LEFT)
        dialog = QApplication.activeModalWidget()
        qtbot.waitUntil(dialog.save_button.isEnabled, timeout=PATIENCE_MS)
        if name == "every":
            dialog.choose_every()
            dialog.format.setCurrentText("SVG")
        with qtbot.waitSignal(dialog.accepted, timeout=PATIENCE_MS):
            qtbot.mouseClick(dialog.save_button, LEFT)
    Image.open(tmp_path / "a.png").verify()
    assert QSvgRenderer(str(tmp_path / "a.svg")).isValid()
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert {"trace.svg", "trank.svg", "pairs.svg"} <= {p.name for p in (tmp_path / "all").iterdir()}


def test_mid_run_only_the_rows_in_sight_are_rebuilt_and_a_pause_catches_up(desk, document):
    whole = imported(10)

    def so_far(draws):
        chains = tuple(Chain(chain.draws[:draws]) for chain in whole.chains)
        return replace(whole, chains=chains, running=True)

    def last_draws():
        return [marks_of(tab, panel, Line)[0].x[-1] for panel in (0, 33)]

    tab = desk(so_far(100))
    document.set_run_state("running")
    document.set_fit(so_far(200))
    tab.caught_up()
    assert last_draws() == [200, 100]
    assert tab.views.view.menu.to_export()().panels[33].marks[0].x[-1] == 200
    document.set_run_state("paused")
    tab.caught_up()
    assert last_draws() == [200, 200]


def test_a_hidden_tab_draws_nothing_and_never_shows_the_old_fit_again(desk, document, settle):
    tab = desk(imported())
    tab.hide()
    document.set_fit(imported(1))
    settle(document)
    assert not tab.views.view.figure.panels
    tab.show()
    tab.rest()
    assert plotted(tab) == tabulated(tab) == ["mu", "sigma", "a[L0]"]
