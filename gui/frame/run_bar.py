"""The toolbar: run controls, the pace, and which fit is shown."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QColor, QKeySequence
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from core.pace import PACES
from gui.document import Document
from gui.frame.fit_chooser import FitChooser
from gui.frame.focus import commit_typing
from gui.frame.icons import glyph
from gui.frame.run_control import RunControl
from gui.widgets import label, primary


class RunBar(QToolBar):
    def __init__(self, document: Document, control: RunControl) -> None:
        super().__init__("Run controls")
        self._document, self._control = document, control
        self.setObjectName("run_bar")
        self.setMovable(False)
        self.setIconSize(QSize(16, 16))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)

        self.commands: dict[str, QAction] = {}
        add = self._add_command
        add(
            "run",
            "&Run",
            "Fit the model from the start.",
            control.run,
            "Ctrl+R",
            "Ctrl+Return",
            "F5",
        )
        add("pause", "&Pause", "Hold the chains, or let them go on.", self._toggle_pause, "F6")
        add("step", "S&tep", "Make one move of each chain.", control.step, "F7")
        add("stop", "&Stop", "Stop, and keep the draws so far.", control.stop, "Ctrl+.", "Shift+F5")
        add("more", "&More", "Carry the chains on for as many draws again.", control.extend, "F8")
        self.commands["pause"].setCheckable(True)
        primary(self.button("run"))

        self.addSeparator()
        self.addWidget(label("Pace ", "muted"))
        self.paces = QActionGroup(self)
        for name, pace in PACES.items():
            action = add(name, pace.title, pace.tip, lambda name=name: control.set_pace(name))
            action.setCheckable(True)
            self.paces.addAction(action)
            self.button(name).setAccessibleName(f"Pace: {pace.title}")

        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self.fit_chooser = FitChooser(document)
        self.addWidget(self.fit_chooser)

        control.changed.connect(self._refresh)
        document.run_state_changed.connect(self._refresh)
        document.fit_changed.connect(self._refresh)
        document.jobs.busy_changed.connect(self._refresh)
        self._paint_glyphs()
        self._refresh()

    def button(self, name: str) -> QToolButton:
        button = self.widgetForAction(self.commands[name])
        assert isinstance(button, QToolButton)
        return button

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.parentWidget() is not None:
            self._paint_glyphs()
        super().changeEvent(event)

    def _add_command(
        self, name: str, text: str, tip: str, act: Callable[..., None], *keys: str
    ) -> QAction:
        action = self.commands[name] = QAction(text, self)
        action.setShortcuts([QKeySequence(key) for key in keys])
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{tip}  ({shortcut})" if keys else tip)
        action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: commit_typing())
        action.triggered.connect(lambda: act())
        self.addAction(action)
        self.button(name).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.button(name).setAccessibleName(action.iconText())
        return action

    def _toggle_pause(self) -> None:
        self._control.set_paused(not self._control.paused)

    def _paint_glyphs(self) -> None:
        self.commands["run"].setIcon(glyph("run", QColor("white")))
        for name in ("pause", "step", "stop", "more"):
            self.commands[name].setIcon(glyph(name))

    def _refresh(self) -> None:
        control, state = self._control, self._document.run_state
        self.commands["pause"].setEnabled(state != "idle")
        self.commands["pause"].setChecked(control.paused)
        self.commands["stop"].setEnabled(control.can_stop)
        self.commands["more"].setEnabled(control.can_extend and state != "starting")
        self.commands[control.pace].setChecked(True)
