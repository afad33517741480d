import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from gui.builder import live
from gui.builder.picker import Picker

LEFT = Qt.MouseButton.LeftButton


class User:
    """Works the real window's Model tab by mouse and keys, and waits for each change to show."""

    def __init__(self, window, qtbot):
        self.window, self.document, self.qtbot = window, window.document, qtbot
        self.tab = window.tab("model")
        window.activateWindow()
        self.wait()

    def wait(self):
        document, variables = self.document, self.tab.variables

        def quiet():
            return (
                document.model_is_current and document.jobs.idle and not variables.cards.is_building
            )

        self.qtbot.waitUntil(quiet, timeout=120_000)

    def wait_for_views(self):
        self.qtbot.waitUntil(lambda: not self.tab.views.is_waiting)
        self.wait()

    def open(self, text, table=None):
        self.document.reset(text, table)
        self.wait()

    def card(self, key):
        self.tab.variables.cards.scroll_to(key)
        self.wait()
        return self.tab.variables.cards.built[key]

    def mean(self, key):
        card = self.card(key)
        self.qtbot.waitUntil(lambda: card.plot is not None and bool(card.plot.curves))
        return card.plot.curves[0].mean

    def click(self, widget):
        self.qtbot.mouseClick(widget, LEFT)
        self.wait()

    def choose(self, menu, *path):
        """A button's menu runs an event loop of its own, so this pops it up directly."""
        menu.popup(QPoint(100, 100))
        for words in path:
            action = next(action for action in menu.actions() if action.text() == words)
            self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
            menu = action.menu()
        self.wait()

    def pick(self, name):
        picker = QApplication.activePopupWidget()
        assert isinstance(picker, Picker)
        [item] = picker.list.findItems(name, Qt.MatchFlag.MatchExactly)
        picker.list.scrollToItem(item)
        middle = picker.list.visualItemRect(item).center()
        self.qtbot.mouseClick(picker.list.viewport(), LEFT, pos=middle)
        self.wait()

    def slide_to(self, row, text):
        """Press at the slider's left end, and drag until its box reads `text`."""
        y = row.slider.height() // 2
        self.qtbot.mousePress(row.slider, LEFT, pos=QPoint(7, y))
        for x in range(7, row.slider.width()):
            self.qtbot.mouseMove(row.slider, QPoint(x, y))
            if row.box.text() == text:
                break
        self.qtbot.mouseRelease(row.slider, LEFT, pos=QPoint(x, y))
        self.wait()

    def enter(self, box, text):
        box.setFocus()
        box.selectAll()
        self.qtbot.keyClicks(box, text)
        self.qtbot.keyClick(box, Qt.Key.Key_Return)
        self.wait()


@pytest.fixture
def user(window, qtbot, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE_SECONDS", 600)  # however busy the machine is
    return User(window, qtbot)
