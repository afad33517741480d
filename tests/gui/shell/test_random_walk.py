from functools import partial

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from tests.gui.shell.walk import Walker


@pytest.mark.parametrize(
    ("seed", "actions"),
    [(0, 120), *(pytest.param(seed, 1_000, marks=pytest.mark.slow) for seed in range(1, 11))],
)
def test_no_sequence_of_actions_breaks_the_window(
    qtbot, window, tmp_path, monkeypatch, seed, actions
):
    def save_as(parent, title, suggestion, kinds):
        return str(tmp_path / f"export{suggestion[suggestion.rindex('.') :]}"), ""

    monkeypatch.setattr(QMessageBox, "exec", lambda box: box.StandardButton.Discard)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", save_as)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "data.csv"), ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([], ""))
    walker = Walker(window, seed, tmp_path, partial(qtbot.waitUntil, timeout=300_000))
    for _ in range(actions):
        walker.act()
    assert walker.engines_seen and window.exports.jobs.close(60)
