import re
import sys
import threading

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton

from core import kernels
from core.cancel import Cancelled, stopped_by
from gui.frame import manual


def test_keys_reach_the_tabs_and_the_manual(qtbot, window):
    with qtbot.waitActive(window):
        window.activateWindow()
    qtbot.keyClick(window, Qt.Key.Key_3, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClick(window, Qt.Key.Key_F1)
    reader = window.manual.reader
    assert window.tabs.current_name == "diagnostics" and "R-hat" in reader.toPlainText()
    reader.anchorClicked.emit(QUrl("command-line.md#exit-status"))
    assert reader.toPlainText().startswith("The command line")
    qtbot.keyClicks(window.manual.search, "glibc")
    assert reader.textCursor().selectedText() == "glibc"
    window.manual.close()


def test_every_link_and_picture_in_the_manual_leads_somewhere():
    for page in manual.pages():
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (manual.FOLDER / target).exists(), (page.name, target)


def test_no_two_commands_share_a_key_and_every_button_has_a_name(window):
    actions = [
        action
        for action in window.findChildren(QAction)
        if action.shortcutContext() == Qt.ShortcutContext.WindowShortcut
    ]
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert "Ctrl+S" in keys and len(keys) == len(set(keys))
    for bar in (window.run_bar, window.status):
        buttons = [button for button in bar.findChildren(QAbstractButton) if button.isVisible()]
        assert buttons and all(button.accessibleName() for button in buttons)
        assert all(button.focusPolicy() & Qt.FocusPolicy.TabFocus for button in buttons)


def test_a_run_that_waits_for_the_first_compile_can_be_stopped(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernels, "_compiler", None)
    slow = [sys.executable, "-c", "import time; time.sleep(600)"]
    monkeypatch.setattr(kernels, "own_command", lambda: slow)
    kernels.compile_elsewhere()
    stop = threading.Event()
    stop.set()
    try:
        with stopped_by(stop), pytest.raises(Cancelled):
            kernels.load()
    finally:
        kernels._compiler.kill()
        kernels._compiler.wait()
