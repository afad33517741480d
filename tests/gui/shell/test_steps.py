"""Work that is cut up so that the window keeps moving must end as if done in one go."""

import gc
import time
import weakref
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QObject

import gui.pulse
from core.cancel import checkpoint, stopped_by
from gui.engine import EngineTab
from gui.frame.tabs import TABS
from gui.jobs import Jobs, libraries_loaded
from gui.plots import FigureView
from gui.pulse import Pulse
from gui.steps import Steps
from gui.theme import apply_theme
from gui.widgets import Placeholder


def test_steps_let_other_work_in_between_and_can_be_hurried(qapp):
    owner, done = QObject(), []

    def work():
        for number in range(4):
            time.sleep(0.006)
            done.append(number)
            yield

    steps = Steps(work(), owner)
    steps.start()
    assert done == []
    while not done:
        qapp.processEvents()
    assert len(done) < 4
    steps.finish()
    assert done == [0, 1, 2, 3] and steps.is_done


def test_steps_that_fail_end(qapp):
    owner = QObject()
    steps = Steps((1 / number for number in (1, 0, 1)), owner)
    with pytest.raises(ZeroDivisionError):
        steps.finish()
    assert steps.is_done


def test_a_clicked_tab_is_built_without_being_asked_for(window, qtbot):
    window.tabs.show_tab("engine")
    page = window.tabs.currentWidget()
    assert page.findChild(Placeholder).isVisible()
    qtbot.waitUntil(lambda: (tab := page.findChild(EngineTab)) is not None and tab.isVisible())
    assert page.layout().count() == 1


def test_a_plot_asked_of_an_unbuilt_tab_is_shown(window, settle):
    document = window.document
    document.request_run(show_diagnostics=False)
    settle(document)
    document.show_plot("trank", ["p"])
    settle(document)
    assert window.tab("diagnostics").views.kind.name == "trank"


def test_the_window_paints_again_after_a_change_of_theme(window, qapp, qtbot, settle):
    apply_theme(qapp, "light").finish()
    window.document.request_run()
    view = window.tab("diagnostics").views.view
    settle(window.document)
    window.update()  # a request that is still waiting when the window is held
    restyling = apply_theme(qapp, "dark")
    try:
        qtbot.waitUntil(lambda: restyling.is_done and view.picture.complete)
        assert view.picture.look.dark
        assert window.run_bar.grab().toImage().pixelColor(700, 5).lightness() < 60
    finally:
        apply_theme(qapp, "light").finish()


def test_old_draws_are_freed_without_the_collector(window, settle):
    """It never searches what it has frozen, so nothing large may sit in a cycle."""
    document = window.document
    document.update_settings(engine="nuts")
    document.request_run()
    settle(document)
    for name in TABS:
        window.tab(name)
        settle(document)
    draws = document.fit.chains[0].draws
    old = weakref.ref(draws if draws.base is None else draws.base)
    del draws
    document.request_run()
    settle(document)
    for name in TABS:
        window.tab(name)
        settle(document)
    assert not gc.isenabled() and old() is None


def test_a_run_asked_for_at_launch_waits_for_the_libraries(qtbot, settle):
    from gui.loading import Loading
    from gui.window import MainWindow

    window = MainWindow()
    loading = Loading(window)
    window.files.open_first_example()
    window.show()
    window.document.request_pace("full")
    window.document.request_run()
    assert not libraries_loaded.is_set()
    settle(window.document)
    qtbot.waitUntil(lambda: loading.findChild(Jobs).idle, timeout=120_000)
    qtbot.waitUntil(
        lambda: any(
            any(v.figure.panels) for v in window.tabs.currentWidget().findChildren(FigureView)
        ),
        timeout=20_000,
    )
    assert window.tabs.current_name == "diagnostics" and window.document.verdict.ok
    window.close()
    window.deleteLater()


def test_a_worker_stands_aside_while_the_gui_thread_is_behind(qapp, monkeypatch):
    clock, waits = [0.0], []
    monkeypatch.setattr("gui.pulse.time", SimpleNamespace(monotonic=lambda: clock[0]))
    owner = QObject()
    pulse = Pulse(owner)
    pulse.begin()

    def wait(seconds):
        waits.append(seconds)
        clock[0] += seconds
        return False

    with stopped_by(SimpleNamespace(wait=wait, is_set=lambda: False), pulse.give_way):
        checkpoint()
        assert not waits
        clock[0] = 0.02
        checkpoint()
    assert waits and clock[0] == pytest.approx(0.1, abs=0.005), "and never for good"
    monkeypatch.undo()
    del gui.pulse._worker.pulse
