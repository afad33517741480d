"""The editor and the notes, with a message for what is wrong and the example's "try this"."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QStackedWidget, QVBoxLayout

from core.builder.story import read_story, write_story
from core.errors import InputError
from gui.builder.editor import Editor
from gui.builder.fields import passed_to_history
from gui.builder.sentences import sentence_for
from gui.document import Document
from gui.widgets import Card, Level, Message, ViewBar


class TextPanel(Card):
    def __init__(self, document: Document, variables: Callable[[], Iterable[str]]) -> None:
        super().__init__()
        self._document = document
        self.editor = Editor(document, variables)
        self.notes = Notes(document)
        self.message = Message()
        self.advice = Message()
        self.views = ViewBar()
        pages = QStackedWidget()
        for name, page in (("Model text", self.editor), ("Notes", self.notes)):
            self.views.addTab(name)
            pages.addWidget(page)
        self.views.currentChanged.connect(pages.setCurrentIndex)

        self.header = QHBoxLayout()
        self.header.addWidget(self.views)
        self.header.addStretch()
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 8, 8, 8)
        column.setSpacing(6)
        column.addLayout(self.header)
        column.addWidget(pages, 1)
        column.addWidget(self.editor.completer.hint)
        column.addWidget(self.message)
        column.addWidget(self.advice)

        document.model_changed.connect(self._show_state)
        document.settings_changed.connect(self._show_advice)
        document.replaced.connect(self._start_afresh)
        self._show_state()

    def go_to(self, offset: int) -> None:
        self.views.setCurrentIndex(0)
        self.editor.go_to(offset)

    def _start_afresh(self) -> None:
        self.editor.mark(())
        self.message.clear()
        self.editor.moveCursor(self.editor.textCursor().MoveOperation.Start)
        self._show_advice()

    def _show_state(self) -> None:
        document = self._document
        if not document.model_is_current:
            return
        mistakes: list[tuple[InputError, Level]] = []
        if document.error is not None and document.text.strip():
            mistakes.append((document.error, "bad"))
        elif document.model is not None:
            mistakes += [(warning, "caution") for warning in document.model.warnings]
        self.editor.mark(mistakes)
        if mistakes:
            mistake, level = mistakes[0]
            self.message.show_message(sentence_for(mistake), level, self._action_for(mistake))
        else:
            self.message.clear()
        self._show_advice()

    def _action_for(self, mistake: InputError) -> tuple[str, Callable[[], object]] | None:
        text, span = self._document.text, mistake.span

        def mend() -> None:
            if self._document.text == text:  # otherwise the edits would land in the wrong place
                self._document.apply_edits(mistake.edits)

        if mistake.edits:
            return "Mend It", mend
        return None if span is None else ("Show Me", lambda: self.go_to(span.start))

    def _show_advice(self) -> None:
        document = self._document
        if document.example is None or self.message.text():
            self.advice.clear()
            return
        trial = document.example.trial
        edits = trial.edits(document.text)
        if edits is None or not (edits or trial.applied_to(document.settings) != document.settings):
            self.advice.clear()
        else:
            self.advice.show_message(f"Try this: {trial.advice}", "info", ("Try It", self._try))

    def _try(self) -> None:
        document = self._document
        if document.example is None:
            return
        trial = document.example.trial
        if edits := trial.edits(document.text):
            document.apply_edits(edits)
        document.set_settings(trial.applied_to(document.settings))
        if trial.cures:  # a cure shows in the chains, not on the cards
            document.request_run()


class Notes(QPlainTextEdit):
    """The data story, which is the comment that opens the model text."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._written: str | None = None  # the model text as this field last left it
        self.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.setProperty("bare", True)
        self.setTabChangesFocus(True)
        self.setUndoRedoEnabled(False)
        self.setAccessibleName("Notes")
        self.setPlaceholderText(
            "Tell the data's story: what was measured, how, and what you want to know.\n"
            "It is saved as the comment that opens the model text."
        )
        self._read()
        document.text_changed.connect(self._read)
        self.textChanged.connect(self._write)

    def event(self, event: QEvent) -> bool:
        return not passed_to_history(event) and super().event(event)

    def _read(self) -> None:
        story = read_story(self._document.text)
        if story != self.toPlainText():
            self.setPlainText(story)

    def _write(self) -> None:
        text, story = self._document.text, self.toPlainText()
        if story != read_story(text):
            self._document.apply_edits([write_story(text, story)], join=text == self._written)
            self._written = self._document.text
