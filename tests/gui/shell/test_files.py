import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

import main
from core.files.draws import read_draws, write_draws
from core.files.project import open_project
from gui.frame import opening
from gui.frame.preferences import recent_files
from gui.plots.export_dialog import ExportDialog
from gui.window import MainWindow

PATIENCE = {"timeout": 120_000}
LINE = "y ~ Normal(b * x, 1)\nb ~ Normal(0, 10)\n"


@pytest.fixture
def fitted(window, press, settle):
    window.document.update_settings(draws=300, seed=1)
    press("run")
    settle(window.document)
    return window


@pytest.fixture
def another_window(qtbot):
    windows = []

    def open_one():
        windows.append(MainWindow())
        windows[-1].show()
        return windows[-1]

    yield open_one
    for window in windows:
        window.document.set_modified(False)
        window.close()
        assert window.document.jobs.close(60) and not window.notices.fault.text()
        window.deleteLater()


def drop(window, *paths):
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    no_button, no_key = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPoint(9, 9), Qt.DropAction.CopyAction, files, no_button, no_key))


def test_a_project_reopens_as_it_was_and_its_run_goes_on(
    fitted, another_window, settle, answers, tmp_path
):
    document, path = fitted.document, tmp_path / "tosses.chainwatch"
    fitted.run_bar.fit_chooser.keep()
    document.set_questions({"queries": ["p < 0.5"]})
    document.select(50, [1])
    assert fitted.isWindowModified()
    answers.append(path)
    fitted.saving.save()
    fitted.saving.wait()
    assert not fitted.isWindowModified() and "tosses" in fitted.windowTitle()
    assert recent_files() == [path.resolve()]

    other = another_window()
    drop(other, path)
    settle(other.document)
    again = other.document
    assert (again.text, again.settings) == (document.text, document.settings)
    assert list(again.kept) == list(document.kept) and again.questions["queries"] == ["p < 0.5"]
    assert not again.modified and not again.out_of_date
    np.testing.assert_array_equal(again.fit.matrix(), document.fit.matrix())
    other.control.set_pace("full")
    again.request_extend(100)
    settle(again)
    assert [len(chain.draws) for chain in again.fit.chains] == [350] * 3 and again.modified


def test_nothing_discards_work_unasked(window, settle, answers, tmp_path):
    document, path = window.document, tmp_path / "line.model"
    path.write_text(LINE)
    document.set_text("mine ~ Normal(0, 1)")
    for leave in (
        lambda: window.files.open_example("marbles"),
        lambda: drop(window, path),
        window.files.new,
        window.close,
    ):
        answers.append("Cancel")
        leave()
        settle(document)
        assert document.text.startswith("mine") and window.isVisible() and not answers
    answers.extend(["Save", tmp_path / "absent" / "mine.model"])
    window.files.new()
    assert document.text.startswith("mine") and "could not" in window.notices.message.text()
    answers.extend(["Save", tmp_path / "mine.model"])
    drop(window, path)
    settle(document)
    assert (tmp_path / "mine.model").read_text() == "mine ~ Normal(0, 1)" and document.text == LINE


def test_saving_the_text_alone_leaves_kept_fits_unsaved(fitted, tmp_path):
    fitted.run_bar.fit_chooser.keep()
    fitted.saving.save_to(tmp_path / "globe.model")
    fitted.saving.wait()
    assert fitted.document.modified and "text alone" in fitted.notices.message.text()


def test_a_file_that_another_window_changed_is_not_overwritten_unasked(window, answers, tmp_path):
    path = tmp_path / "shared.model"
    window.saving.save_to(path)
    window.saving.wait()
    path.write_text("theirs ~ Normal(0, 1)")
    answers.append("Cancel")
    assert not window.saving.save() and path.read_text().startswith("theirs")


def test_a_bad_file_is_named_and_costs_nothing(window, settle, tmp_path):
    path, text = tmp_path / "cut.chainwatch", window.document.text
    path.write_bytes(b"PK\x03\x04 and no more")
    drop(window, path)
    settle(window.document)
    assert "cut.chainwatch" in window.notices.message.text() and window.document.text == text


def test_a_table_and_a_model_may_be_dropped_in_either_order(window, settle, answers, tmp_path):
    (tmp_path / "line.model").write_text(LINE)
    (tmp_path / "line.csv").write_text("x;y\n1;2,5\n2;4\n")
    drop(window, tmp_path / "line.csv")
    settle(window.document)
    answers.append("Discard")
    drop(window, tmp_path / "line.model")
    settle(window.document)
    assert window.document.model.rows.used == 2


def test_another_tools_draws_get_a_verdict(fitted, settle, tmp_path):
    document = fitted.document
    write_draws(tmp_path / "draws.csv", document.fit)
    rhat = document.summary.rhat[0]
    document.set_modified(False)
    drop(fitted, tmp_path / "draws.csv")
    settle(document)
    assert document.fit.model is None and document.summary.rhat[0] == rhat
    assert not fitted.run_bar.button("more").isEnabled()


def test_a_cmdstan_run_is_followed_as_it_writes(qtbot, window, settle, tmp_path):
    path, document = tmp_path / "output.csv", window.document
    rows = [f"-1,{value}\n" for value in np.random.default_rng(1).normal(size=60)]
    heading = "# stan_version_major = 2\n# method = sample (Default)\n#   num_samples = 60\n"
    path.write_text(heading + "lp__,theta\n" + "".join(rows[:20]))
    drop(window, path)
    qtbot.waitUntil(lambda: bool(document.fit) and document.fit.total_draws == 20, **PATIENCE)
    assert document.fit.running
    with path.open("a") as file:
        file.writelines([*rows[20:], "#  Elapsed Time: 0.01 seconds (Warm-up)\n"])
    settle(document)
    assert document.fit.total_draws == 60 and not document.fit.running


def test_each_export_opens(qtbot, fitted, answers, tmp_path):
    exports = fitted.exports
    answers.extend([tmp_path / name for name in ("d.nc", "s.md", "r.html", "")])
    for export in (exports.draws, exports.summary, exports.report, lambda: exports.program("pymc")):
        export()
    qtbot.waitUntil(lambda: exports.jobs.idle, **PATIENCE)
    np.testing.assert_array_equal(
        read_draws([tmp_path / "d.nc"]).pooled("p"), fitted.document.fit.pooled("p")
    )
    assert "| p " in (tmp_path / "s.md").read_text(encoding="utf-8")
    assert "Metropolis" in (tmp_path / "r.html").read_text(encoding="utf-8")
    (script,) = (tmp_path / "globe-pymc").glob("*.py")
    assert "pm.Binomial" in script.read_text(encoding="utf-8")
    for export in (exports.plot, exports.every_plot):
        export()
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, ExportDialog)
        qtbot.waitUntil(lambda dialog=dialog: dialog.jobs.idle, **PATIENCE)
        dialog.reject()


def test_a_run_is_saved_as_an_animation(qtbot, fitted, answers, tmp_path, monkeypatch):
    monkeypatch.setattr("core.plots.collections._FRAMES", 4)
    answers.append(tmp_path / "run.gif")
    fitted.exports.animation()
    qtbot.waitUntil(lambda: fitted.exports.jobs.idle, **PATIENCE)
    with Image.open(tmp_path / "run.gif") as animation:
        assert animation.n_frames == 4


def test_two_windows_keep_their_autosaves_apart(qtbot, window, another_window):
    other = another_window()
    for each, text in ((window, "a ~ Normal(0, 1)"), (other, "b ~ Normal(0, 1)")):
        each.document.set_text(text)
        each.autosave.save_now()
        qtbot.waitUntil(lambda each=each: each.autosave.jobs.idle, **PATIENCE)
    assert [open_project(each.autosave.path).text[0] for each in (window, other)] == ["a", "b"]
    other.autosave.offer_recovery()
    assert not other.notices.offer.text()
    other.document.set_modified(False)
    other.close()
    assert window.autosave.path.exists() and not other.autosave.path.exists()


def test_the_layout_and_pace_are_remembered(window, another_window):
    window.resize(790, 560)
    window.close()
    other = another_window()
    assert other.height() == window.height() and other.control.pace == "full"


WORK_UNTIL_KILLED = """
from core.cli.arguments import parse
from core.files.project import open_project
from gui.app import application, open_window

window = open_window(parse([]))
window.document.set_text("W = 60\\nW ~ Binomial(90, p)\\np ~ Beta(2, 2)")
window.document.update_settings(draws=200_000, thin=2_000, threads=1)
window.document.rename("tosses")
window.document.request_run()

def tell():
    path = window.autosave.path
    if path.exists() and (fit := open_project(path).fit) and fit.total_draws:
        print("autosaved", flush=True)

window.autosave.jobs.busy_changed.connect(tell)
application().exec()
"""


def test_work_is_recovered_after_a_kill_mid_run(qtbot, window, settle):
    command = [sys.executable, "-c", WORK_UNTIL_KILLED]
    root = Path(main.__file__).parent
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "autosaved\n"
        finally:
            process.kill()
    document = window.document
    window.autosave.offer_recovery()
    qtbot.mouseClick(window.notices.offer.button, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: "Beta(2, 2)" in document.text and window.autosave.jobs.idle, **PATIENCE)
    settle(document)
    assert document.modified and document.fit.total_draws > 0 and document.name == "tosses"
    assert list(window.autosave.path.parent.glob("[!.]*.chainwatch")) == [window.autosave.path]


def test_a_long_run_is_asked_about_and_can_be_saved_as_it_goes(
    qtbot, window, press, answers, tmp_path, monkeypatch
):
    monkeypatch.setattr("gui.document._COSTLY_SECONDS_SO_FAR", 0.0)
    document = window.document
    document.update_settings(draws=200_000, thin=2_000, threads=1)
    document.set_modified(False)
    press("run")
    qtbot.waitUntil(lambda: bool(document.fit and document.fit.total_draws), **PATIENCE)
    answers.extend(["Save", tmp_path / "long.chainwatch"])
    assert window.close()
    assert open_project(tmp_path / "long.chainwatch").fit.total_draws > 0


@pytest.mark.parametrize("folder", ["", "missing"])
def test_closing_waits_for_a_plot_that_is_being_saved(qtbot, fitted, answers, tmp_path, folder):
    fitted.document.set_modified(False)
    fitted.tab("diagnostics")
    qtbot.waitUntil(lambda: fitted.exports.plot_in_view() is not None, **PATIENCE)
    dialog = fitted.exports.plot_in_view().menu.open_dialog()
    qtbot.waitUntil(dialog.save_button.isEnabled, **PATIENCE)
    answers.append(path := tmp_path / folder / "plot.png")
    dialog.save_button.click()
    assert not fitted.close()
    qtbot.waitUntil(lambda: fitted.exports.jobs.idle, **PATIENCE)
    if folder:
        assert fitted.isVisible() and "could not be written" in dialog.message.text()
        dialog.reject()
    else:
        assert not fitted.isVisible()
        with Image.open(path) as picture:
            picture.load()


def test_stop_ends_the_reading_of_a_file(qtbot, window, press, tmp_path, monkeypatch):
    document, release, read = window.document, threading.Event(), opening._read
    monkeypatch.setattr(opening, "_read", lambda *given: release.wait(120) and read(*given))
    (path := tmp_path / "slow.csv").write_text("x\n1\n2\n")
    table = document.table
    window.files.open([path])
    qtbot.waitUntil(window.run_bar.button("stop").isEnabled)
    press("stop")
    release.set()
    qtbot.waitUntil(lambda: document.jobs.idle, timeout=120_000)
    assert document.table is table and not window.notices.message.isVisible()
