import threading

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QPlainTextEdit

from core import kernels, pace, running
from core.errors import Edit
from core.running import fit_model
from core.settings import Settings
from gui.plots import FigureView

PATIENCE = {"timeout": 120_000}


def iterations(document):
    chain = document.fit.chains[0] if document.fit else None
    return len(chain.draws) + len(chain.warmup) if chain else 0


def start_a_long_run(qtbot, window, press):
    window.document.update_settings(draws=200_000, thin=2_000, warmup=100, threads=1)
    press("run")
    qtbot.waitUntil(lambda: iterations(window.document) > 110, **PATIENCE)


def plotted(window):
    views = [view for view in window.findChildren(FigureView) if view.isVisible()]
    marks = [m for view in views for panel in view.figure.panels if panel for m in panel.marks]
    return max((np.nanmax(m.x, initial=0) for m in marks if hasattr(m, "x")), default=0)


def test_one_click_gives_a_posterior_and_a_verdict(window, press, settle):
    window.document.update_settings(seed=1)
    press("run")
    settle(window.document)
    summary = window.document.summary
    assert window.tabs.current_name == "diagnostics"
    assert abs(summary.mean[0] - 7 / 11) < 4.5 * summary.mcse_mean[0]
    assert window.status.line == window.document.verdict.line and window.document.verdict.ok
    assert window.status.draws.text() == "4 × 5,000 draws"
    assert window.run_bar.fit_chooser.text() == "Fit: globe, Metropolis"


def test_the_plots_grow_while_the_chains_run(qtbot, window, press):
    start_a_long_run(qtbot, window, press)
    for _ in range(3):
        before = plotted(window)
        qtbot.waitUntil(lambda before=before: plotted(window) > before, **PATIENCE)
    assert window.document.fit.running


def test_pause_holds_step_moves_once_and_stop_keeps_the_draws(qtbot, window, press, settle):
    document = window.document
    start_a_long_run(qtbot, window, press)
    press("pause")
    settle(document)
    held = iterations(document)
    qtbot.wait(100)
    assert (document.run_state, iterations(document)) == ("paused", held)
    press("step")
    settle(document)
    assert (document.run_state, iterations(document)) == ("paused", held + 1)
    press("pause")
    qtbot.waitUntil(lambda: iterations(document) > held + 1, **PATIENCE)
    shown = iterations(document)
    press("stop")
    assert document.run_state == "idle" and not document.fit.running
    settle(document)
    assert iterations(document) == shown and document.verdict.level != "early"


def test_no_pace_step_or_stop_changes_the_draws(qtbot, window, press, settle, monkeypatch):
    monkeypatch.setattr(pace, "SLOW_SECONDS_A_MOVE", 0.01)
    document = window.document
    document.update_settings(seed=7, draws=3_000)
    press("step")
    settle(document)
    assert iterations(document) == 1
    press("slow")
    press("pause")
    qtbot.waitUntil(lambda: iterations(document) >= 4, **PATIENCE)
    press("watch")
    qtbot.waitUntil(lambda: document.fit.total_draws > 0, **PATIENCE)
    press("stop")
    so_far = len(document.fit.chains[0].draws)
    press("full")
    press("more")
    settle(document)
    assert len(document.fit.chains[0].draws) > so_far
    document.update_settings(draws=len(document.fit.chains[0].draws))
    straight = fit_model(document.model, document.settings)
    np.testing.assert_array_equal(document.fit.matrix(), straight.matrix())


def test_a_second_run_replaces_the_first(qtbot, window, press, settle):
    document = window.document
    start_a_long_run(qtbot, window, press)
    first = document.fit.key
    document.update_settings(draws=300, thin=1)
    press("run")
    settle(document)
    assert document.fit.key != first and document.fit.total_draws == 1_200


def test_run_by_key_uses_the_text_just_typed_and_edits_date_the_result(qtbot, window, settle):
    document = window.document
    editor = next(
        each
        for each in window.findChildren(QPlainTextEdit)
        if each.document() is document.text_document
    )
    with qtbot.waitActive(window):
        window.activateWindow()
    qtbot.keyClick(editor, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClicks(editor, "land = 1 - p ")
    qtbot.keyClick(editor, Qt.Key.Key_R, Qt.KeyboardModifier.ControlModifier)
    settle(document)
    assert "land" in document.fit.names and not document.out_of_date
    document.apply_edits([Edit(0, 0, "# A note, written afterwards.\n\n")])
    assert not document.out_of_date
    qtbot.keyClicks(editor, "/ 2")
    assert window.tabs.out_of_date_notices["diagnostics"].isVisible()
    assert window.status.line.startswith("Out of date")


def test_a_mistake_or_a_refusal_is_a_message(window, press, settle):
    document = window.document
    document.set_text("W = 3\nW ~ Binomail(3, p)\np ~ Uniform(0, 1)")
    press("run")
    settle(document)
    assert "line 2" in window.notices.message.text() and window.tabs.current_name == "model"
    document.set_text("W = 3\nW ~ Binomial(3, p)\np ~ Uniform(0, 1)")
    document.update_settings(engine="quap")
    press("run")
    settle(document)
    assert "grid" in window.notices.message.text()
    assert document.run_state == "idle" and document.fit is None


def test_an_unexpected_error_keeps_the_work_and_offers_its_details(
    qtbot, window, press, settle, monkeypatch
):
    document = window.document
    text = document.text
    document.jobs.crashed.disconnect()  # from the fixture, which would fail the test
    document.jobs.crashed.connect(window.survive)
    monkeypatch.setattr(running, "start_run", lambda *_: 1 / 0)
    press("run")
    settle(document)
    qtbot.mouseClick(window.notices.fault.button, Qt.MouseButton.LeftButton)
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert (document.text, document.run_state) == (text, "idle")


def test_a_kept_fit_can_be_shown_again_without_losing_the_latest(window, press, settle):
    document, chooser = window.document, window.run_bar.fit_chooser
    press("run")
    settle(document)
    chooser.keep()
    assert chooser.text() == "Fit: globe, Metropolis (kept)"
    document.update_settings(engine="exact")
    press("run")
    settle(document)
    for caption, engine in (("globe, Metropolis", "metropolis"), ("Latest run (Exact)", "exact")):
        chooser.menu().aboutToShow.emit()
        next(action for action in chooser.menu().actions() if action.text() == caption).trigger()
        settle(document)
        assert document.fit.engine == engine


def test_the_verdict_opens_into_its_findings(qtbot, window, press, settle):
    window.document.update_settings(step=1e-9, seed=1)
    press("run")
    settle(window.document)
    qtbot.mouseClick(window.status.verdict, Qt.MouseButton.LeftButton)
    popup = QApplication.activePopupWidget()
    shown = " ".join(child.property("text") or "" for child in popup.findChildren(object))
    popup.close()
    assert window.document.verdict.findings[0].text in shown


def test_closing_mid_run_ends_the_workers(qtbot, window, press):
    start_a_long_run(qtbot, window, press)
    window.document.set_modified(False)
    assert window.close() and window.document.jobs.close(30)


def test_a_model_typed_over_an_example_leaves_its_name_and_settings_behind(window, press, settle):
    document = window.document
    window.files.open_example("step_too_large")
    settle(document)
    document.set_text(document.text + "\nextra ~ Normal(0, 1)")
    settle(document)
    assert document.settings.step and "step_too_large" in window.windowTitle()
    document.update_settings(seed=3)
    document.set_text("y = [1, 2, 4]\ny ~ Normal(mu, s)\nmu ~ Normal(0, 9)\ns ~ Exponential(1)")
    press("run")
    settle(document)
    assert document.fit.engine == "nuts" and document.settings == Settings(seed=3)
    assert window.windowTitle().startswith("Untitled")


def test_a_kept_fit_grows_in_place_and_gives_its_model_back(window, press, settle):
    document, chooser = window.document, window.run_bar.fit_chooser
    first_text = document.text
    press("run")
    settle(document)
    chooser.keep()
    document.set_text(first_text.replace("W = 6", "W = 2"))
    press("run")
    settle(document)
    latest = document.fit
    document.set_fit(document.kept["globe, Metropolis"])
    press("more")
    settle(document)
    assert document.kept["globe, Metropolis"].total_draws == 40_000
    assert document.latest_fit is latest and document.out_of_date
    chooser.restore_model()
    assert document.text == first_text and not document.out_of_date


def test_a_compile_that_begins_after_run_is_pressed_is_announced(qtbot, window, monkeypatch):
    window.document.set_run_state("starting")
    assert window.status.line == "Starting…"
    labels = window.tab("diagnostics").findChildren(QLabel)
    monkeypatch.setattr(kernels, "compiling", lambda: True)
    qtbot.waitUntil(lambda: window.status.line.startswith("Compiling"), **PATIENCE)
    qtbot.waitUntil(lambda: any("only once" in each.text() for each in labels), **PATIENCE)
    window.document.set_run_state("idle")


def test_a_run_stopped_inside_a_long_call_holds_up_no_other(qtbot, window, press, monkeypatch):
    document, inside, release = window.document, threading.Event(), threading.Event()
    start_run = running.start_run

    def stuck(model, settings):
        inside.set()
        release.wait(120)
        return start_run(model, settings)

    monkeypatch.setattr(running, "start_run", stuck)
    document.update_settings(engine="grid")
    press("run")
    qtbot.waitUntil(inside.is_set, **PATIENCE)
    press("stop")
    assert document.run_state == "idle"
    monkeypatch.setattr(running, "start_run", start_run)
    document.update_settings(engine="quap")
    press("run")
    qtbot.waitUntil(lambda: document.fit is not None, timeout=60_000)
    release.set()
    qtbot.waitUntil(lambda: document.jobs.idle, **PATIENCE)
    assert (document.fit.engine, document.run_state) == ("quap", "idle")
