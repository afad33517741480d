"""A user with no plan: seeded, random actions on the real window."""

import random
import re

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QTabBar,
)

from core.engines import ENGINES
from core.errors import Edit
from core.examples import examples
from gui.frame.tabs import TABS
from gui.plots import FigureView

LEFT = Qt.MouseButton.LeftButton
TYPED = [
    "0",
    "2",
    "-1",
    "1e9",
    "p",
    "p < 0.5",
    "a",
    "x=1",
    "(",
    "~",
    " ",
    "#",
    "<b>",
    "Normal(0, 1)",
]


def statements(text):
    return re.findall(r"(?m)^\s*([^#\s].*?)[^\S\n]*$", text)


class Walker:
    def __init__(self, window, seed, folder, wait_for):
        self.wait_for = wait_for
        self.window, self.document, self.folder = window, window.document, folder
        self.random = random.Random(seed)
        self.history = []
        self.engines_seen = set()
        (folder / "data.csv").write_text("x,y,g\n1,2,a\n2,4,b\n3,NA,a\n4,7,b\n")
        (folder / "line.model").write_text("y ~ Normal(a[g] * x, 1)\na[g] ~ Normal(0, 5)\n")

    def act(self):
        actions = {
            self.edit: 3,
            self.undo: 4,
            self.press_a_run_control: 8,
            self.switch_engine: 2,
            self.switch_tab: 5,
            self.open_an_example: 2,
            self.open_a_file: 1,
            self.export: 1,
            self.save: 1,
            self.keep: 1,
            self.fit_to_the_end: 3,
            self.use_a_control: 20,
            self.drag: 5,
        }
        (action,) = self.random.choices(list(actions), list(actions.values()))
        self.history.append((action.__name__, self.window.tabs.current_name, self.document.name))
        action()
        QTest.qWait(self.random.choice([0, 0, 2, 10, 40]))
        for opened in (QApplication.activePopupWidget(), QApplication.activeModalWidget()):
            if opened is not None:
                opened.close()
        self.check()

    def check(self):
        document, trail = self.document, self.history[-8:]
        fit, summary = document.fit, document.summary
        assert not self.window.notices.fault.text(), trail
        if document.model_is_current and document.model is not None:
            assert (document.model.text, document.model.table) == (document.text, document.table)
        if fit is not None and fit.model is not None:
            self.engines_seen.add(fit.engine)
            same_text = statements(fit.model.text) == statements(document.text)
            current = same_text and fit.model.table is document.table
            assert current != document.out_of_date, trail
            for notice in self.window.tabs.out_of_date_notices.values():
                assert notice.text().startswith("Out of date") != current, trail
        if summary is not None:
            assert tuple(summary.names) == fit.names and summary.draws <= fit.total_draws, trail
        if document.run_state == "idle":
            assert fit is None or not fit.running, trail

    def edit(self):
        text = self.document.text
        digits = [place for place, character in enumerate(text) if character.isdigit()]
        if digits and self.random.random() < 0.7:
            start, new = self.random.choice(digits), self.random.choice("123456789")
        else:
            start, new = self.random.randint(0, len(text)), self.random.choice(TYPED)
        self.document.apply_edits([Edit(start, min(start + 1, len(text)), new)])

    def undo(self):
        history = self.document.text_document
        history.undo() if self.random.random() < 0.8 else history.redo()

    def press_a_run_control(self):
        names = ["run"] * 5 + ["full"] * 3 + ["pause", "step", "stop", "more", "slow", "watch"]
        QTest.mouseClick(self.window.run_bar.button(self.random.choice(names)), LEFT)

    def switch_engine(self):
        self.document.update_settings(engine=self.random.choice(["auto", *ENGINES]))

    def switch_tab(self):
        self.window.tab(self.random.choice(list(TABS)))

    def open_an_example(self):
        self.window.files.open_example(self.random.choice(list(examples())))

    def fit_to_the_end(self):
        """So that the other actions meet finished fits too, however slow the machine."""
        if self.document.error is not None:
            self.open_an_example()
            self.wait_for(lambda: not self.document.jobs.busy("open"))
        self.document.update_settings(draws=200, thin=1, target_ess=None)
        self.document.request_pace("full")
        self.document.request_run(show_diagnostics=False)
        self.wait_for(lambda: self.document.run_state == "idle")

    def open_a_file(self):
        names = self.random.choice([["data.csv"], ["data.csv", "line.model"], ["work.chainwatch"]])
        self.window.files.open([self.folder / name for name in names])

    def export(self):
        exports = self.window.exports
        with_fit = [exports.summary, exports.draws] if self.document.fit else []
        self.random.choice([exports.plot, *with_fit])()

    def save(self):
        self.window.saving.save_to(self.folder / "work.chainwatch")

    def keep(self):
        self.window.run_bar.fit_chooser.keep()

    def use_a_control(self):
        kinds = (
            QAbstractButton,
            QComboBox,
            QTabBar,
            QLineEdit,
            QAbstractSpinBox,
            QAbstractItemView,
        )
        control = self._pick(self.random.choice(kinds))
        self.history.append(control and (type(control).__name__, control.accessibleName()))
        if isinstance(control, QAbstractButton):
            # A button's menu waits for the user in an event loop of its own.
            if not (hasattr(control, "menu") and control.menu()):
                control.click()
        elif isinstance(control, QComboBox | QTabBar) and control.count():
            index = self.random.randrange(control.count())
            control.setCurrentIndex(index)
            if isinstance(control, QComboBox):
                control.activated.emit(index)
        elif isinstance(control, QAbstractSpinBox):
            control.stepBy(self.random.choice([-3, -1, 1, 3]))
        elif isinstance(control, QLineEdit):
            control.selectAll()
            QTest.keyClicks(control, self.random.choice(TYPED))
            QTest.keyClick(control, Qt.Key.Key_Return)
        elif isinstance(control, QAbstractItemView):
            QTest.mouseClick(control.viewport(), LEFT, pos=self._point_in(control.viewport()))

    def drag(self):
        control = self._pick(self.random.choice([QAbstractSlider, FigureView]))
        if control is not None:
            surface = control.viewport() if isinstance(control, FigureView) else control
            points = [self._point_in(surface) for _ in range(3)]
            QTest.mousePress(surface, LEFT, pos=points[0])
            QTest.mouseMove(surface, points[1])
            QTest.mouseRelease(surface, LEFT, pos=points[2])

    def _pick(self, kind):
        controls = self.window.tabs.currentWidget().findChildren(kind)
        usable = [control for control in controls if control.isVisible() and control.isEnabled()]
        return self.random.choice(usable) if usable else None

    def _point_in(self, widget):
        return QPoint(
            self.random.randint(0, widget.width()), self.random.randint(0, widget.height())
        )
