import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox


@pytest.fixture
def press(qtbot, window):
    """Click one of the toolbar's buttons."""

    def press(name):
        button = window.run_bar.button(name)
        assert button.isEnabled(), name
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    return press


@pytest.fixture
def answers(monkeypatch):
    """What the user will say to the next boxes: buttons for questions, paths for file dialogs."""
    queue = []
    monkeypatch.setattr(QMessageBox, "exec", lambda box: getattr(box.StandardButton, queue.pop(0)))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(queue.pop(0)), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(queue.pop(0)))
    yield queue
    assert not queue, "the user was not asked"
