"""The foot of the window: the verdict, which opens into its findings, and the run's progress."""

from __future__ import annotations

from typing import cast

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QProgressBar,
    QScrollArea,
    QSizePolicy,
    QStatusBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from core import kernels
from core.fit import Fit
from core.timing import time_left_text
from gui.document import Document
from gui.frame.run_control import RunControl
from gui.widgets import Card, dot_icon, label, plain_tooltip

_BAR_STEPS = 1_000
_LEAST_HEIGHT = 64
_POPUP_MARGINS = 28
_BUTTON_MARGIN = 44  # the dot, and the padding


class StatusLine(QStatusBar):
    def __init__(self, document: Document, control: RunControl) -> None:
        super().__init__()
        self._document, self._control = document, control
        self._popup: _FindingsPopup | None = None
        self._light = ""
        self.line = ""
        self._again = QTimer(self, interval=200, singleShot=True)
        self._again.timeout.connect(self._refresh)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(4, 0, 10, 0)
        self.verdict = QToolButton()
        self.verdict.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.verdict.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.verdict.clicked.connect(self.show_findings)
        self.draws = label("", "muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(160)
        self.bar.setAccessibleName("Progress of the run")
        self.time_left = label("", "muted")
        self.time_left.setMinimumWidth(self.fontMetrics().horizontalAdvance("88 min left"))
        self.addWidget(self.verdict, 1)
        for widget in (self.draws, self.bar, self.time_left):
            self.addPermanentWidget(widget)
        for changed in (
            document.assessment_changed,
            document.out_of_date_changed,
            document.run_state_changed,
            document.fit_changed,
            document.model_changed,
            control.changed,
        ):
            changed.connect(self._refresh)
        self._refresh()

    def show_findings(self) -> None:
        self._popup = self._popup or _FindingsPopup(self._document, self)
        self._popup.open()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self.verdict.setIcon(dot_icon(self._light))
        super().changeEvent(event)

    def _refresh(self) -> None:
        self._show_progress()
        light, line = self._verdict()
        if light != self._light:
            self._light = light
            self.verdict.setIcon(dot_icon(light))
        if line != self.line:
            self.line = line
            self.verdict.setAccessibleName(f"Verdict: {line}")
            self.verdict.setToolTip(plain_tooltip(f"{line}\nClick for the findings."))
        room = self.verdict.width() - _BUTTON_MARGIN
        short = self.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, room)
        self.verdict.setText(short.replace("&", "&&"))

    def _verdict(self) -> tuple[str, str]:
        document, verdict = self._document, self._document.verdict
        if document.run_state == "starting":
            self._again.start()  # nothing signals that the compile has begun
            first = kernels.compiling()
            return "muted", "Compiling the samplers, this once…" if first else "Starting…"
        if document.run_state == "running" and not (document.fit and document.fit.running):
            return "muted", "Working…"
        if document.fit is None and document.error is not None:
            step = "Mend the model" if document.text.strip() else "Write a model"
            return "muted", f"{step}, then press Run."
        if document.fit is None:
            return "muted", "Press Run to fit the model."
        if verdict is None:
            return "muted", "Checking the draws…"
        if document.out_of_date:
            return "muted", f"Out of date. For the earlier model: {verdict.line}"
        return "muted" if verdict.level == "early" else verdict.level, verdict.line

    def _show_progress(self) -> None:
        state, fit = self._document.run_state, self._document.fit
        done, planned = self._control.progress
        seconds = self._control.seconds_left
        self.draws.setText(_draws_text(fit) if fit and state != "starting" else "")
        self.bar.setRange(0, _BAR_STEPS if planned else 0)
        self.bar.setUpdatesEnabled(False)  # or it would repaint the window there and then
        self.bar.setValue(_BAR_STEPS * done // max(planned, 1))
        self.bar.setUpdatesEnabled(True)
        left = "" if seconds is None else time_left_text(seconds)
        self.time_left.setText("Paused" if state == "paused" else left)
        for widget in (self.bar, self.time_left):
            widget.setVisible(state != "idle")


def _draws_text(fit: Fit) -> str:
    if not fit.is_markov or not fit.chains:
        return ""
    longest = max(len(chain.draws) for chain in fit.chains)
    if longest == 0:
        return f"Warm-up: {len(fit.chains)} × {max(len(c.warmup) for c in fit.chains):,}"
    return f"{len(fit.chains)} × {longest:,} draws"


class _FindingsPopup(Card):
    def __init__(self, document: Document, anchor: QWidget) -> None:
        from gui.diagnostics.findings import FindingsView

        super().__init__(anchor, Qt.WindowType.Popup)
        self.setAccessibleName("Findings")
        self.set_selected(True)
        self._anchor = anchor
        view = FindingsView(document)
        QVBoxLayout(self).addWidget(view)
        area = view.findChild(QScrollArea)
        assert area is not None
        self._page = cast(QWidget, area.widget())
        self._page.installEventFilter(self)
        for acted in (document.plot_requested, document.run_requested, document.extend_requested):
            acted.connect(self.hide)

    def open(self) -> None:
        self._fit_findings()
        self.show()
        self.focusNextChild()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest and self.isVisible():
            self._fit_findings()
        return False

    def _fit_findings(self) -> None:
        width = min(620, self._anchor.width() - 16)
        wanted = self._page.heightForWidth(width - _POPUP_MARGINS) + _POPUP_MARGINS
        height = max(_LEAST_HEIGHT, min(wanted, self._anchor.window().height() * 2 // 3))
        corner = self._anchor.mapToGlobal(QPoint(8, -height - 2))
        self.setGeometry(QRect(corner, QSize(width, height)))
