"""The verdict, and each finding with its evidence and its mend."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from core.diagnostics.findings import Finding
from gui.document import Document
from gui.widgets import Light, label, scrolling

_EVIDENCE_NAMES = 6
_LIGHTS = {"early": "muted", "advice": "accent"}


class FindingsView(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.entries: list[FindingEntry] = []
        self.line = label(style="heading", wrap=True)
        self.notes = label(style="muted", wrap=True)
        self._head = QWidget()
        self._light = _Light()
        page = QWidget()
        self._column = QVBoxLayout(page)
        self._column.setContentsMargins(6, 6, 6, 6)
        self._column.setSpacing(9)
        head = QHBoxLayout(self._head)
        head.setContentsMargins(0, 0, 0, 0)
        head.setSpacing(6)
        head.addWidget(self._light, alignment=Qt.AlignmentFlag.AlignTop)
        head.addWidget(self.line, 1)
        self._column.addWidget(self._head)
        self.notes.setContentsMargins(22, 0, 0, 0)
        self._column.addWidget(self.notes)
        self._column.addStretch(1)
        area = scrolling(page)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        outer = QVBoxLayout(self)
        outer.setContentsMargins(0, 0, 0, 0)
        outer.addWidget(area)
        self.setAccessibleName("Verdict and findings")
        self.setMinimumWidth(240)
        document.assessment_changed.connect(self._refresh)
        document.out_of_date_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        fit, verdict = self._document.fit, self._document.verdict
        waiting = "Checking the draws…" if fit else "Run the model to get a verdict."
        self.line.setText(verdict.line if verdict else waiting)
        current = verdict is not None and not self._document.out_of_date
        self._light.show_level(verdict.level if verdict and current else "early")
        findings = verdict.findings if verdict else ()
        # The status line always has the verdict; here, a problem's own title says as much.
        self._head.setVisible(not findings or findings[0].level == "advice")
        said = self.line.text() if self._head.isVisible() else ""
        notes = [note for note in fit.notes if note not in said] if fit else []
        self.notes.setText("\n\n".join(notes))
        self.notes.setVisible(bool(notes))
        for entry in self.entries[len(findings) :]:
            entry.hide()
            entry.deleteLater()
        del self.entries[len(findings) :]
        for place, finding in enumerate(findings):
            if place == len(self.entries):
                self.entries.append(FindingEntry(self._document, finding))
                self._column.insertWidget(place + 1, self.entries[place])
            self.entries[place].show_finding(finding)


class FindingEntry(QWidget):
    """A click anywhere on it shows the evidence."""

    def __init__(self, document: Document, finding: Finding) -> None:
        super().__init__()
        self._document, self.finding = document, finding
        self._light = _Light()
        self.title = label(wrap=True)
        font = self.title.font()
        font.setBold(True)
        self.title.setFont(font)
        self.words = label(wrap=True)
        self.show_button = QPushButton("Show the Evidence", flat=True)
        self.mend_button = QPushButton()
        buttons = QHBoxLayout()
        buttons.addWidget(self.mend_button)
        buttons.addWidget(self.show_button)
        buttons.addStretch(1)
        column = QVBoxLayout()
        column.setSpacing(3)
        column.addWidget(self.title)
        column.addWidget(self.words)
        column.addLayout(buttons)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(6)
        row.addWidget(self._light, alignment=Qt.AlignmentFlag.AlignTop)
        row.addLayout(column, 1)
        self.show_button.clicked.connect(self._show_evidence)
        self.mend_button.clicked.connect(self._mend)

    def show_finding(self, finding: Finding) -> None:
        self.finding = finding
        self._light.show_level(finding.level)
        self.title.setText(finding.title)
        self.words.setText(finding.sentence)
        self.show_button.setVisible(bool(finding.plot))
        self.show_button.setAccessibleName(f"Show the evidence: {finding.title}")
        self.mend_button.setVisible(finding.mend is not None)
        self.mend_button.setText(finding.mend.label.replace("&", "&&") if finding.mend else "")
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if finding.plot else Qt.CursorShape.ArrowCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._show_evidence()

    def _show_evidence(self) -> None:
        if self.finding.plot:
            self._document.show_plot(self.finding.plot, self.finding.parameters[:_EVIDENCE_NAMES])

    def _mend(self) -> None:
        mend, fit = self.finding.mend, self._document.fit
        if mend is None or fit is None:
            return
        if mend.settings is None:
            self._document.request_extend(mend.more_draws)
            return
        self._document.update_settings(**mend.changes_to(fit.settings))
        self._document.request_run()


class _Light(Light):
    def show_level(self, level: str) -> None:
        self.setAccessibleName(level)
        self.set_role(_LIGHTS.get(level, level))
