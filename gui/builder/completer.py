"""Completion of names in the editor, and the arguments of the call that the cursor is in."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt
from PySide6.QtGui import QKeyEvent, QStandardItem, QStandardItemModel, QTextCursor
from PySide6.QtWidgets import QCompleter, QLabel, QListView, QPlainTextEdit

from core.builder.completion import Offer, complete, hint_at
from gui.builder.highlighter import qt_length
from gui.document import Document

_ACCEPTING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)
_LEAST_LETTERS = 2


class Completer(QCompleter):
    """Offers appear after two letters, after a `~`, or on Ctrl+Space. Tab or Return takes one."""

    def __init__(
        self, editor: QPlainTextEdit, document: Document, variables: Callable[[], Iterable[str]]
    ) -> None:
        super().__init__(editor)
        self._editor, self._document, self._variables = editor, document, variables
        self._offers: list[Offer] = []
        self._typed = ""
        self._entries = QStandardItemModel(self)
        self.hint = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.hint.setProperty("look", "muted")
        self.hint.setContentsMargins(4, 0, 4, 0)
        self.hint.hide()
        self.list = QListView()
        self.list.setAccessibleName("Completions")
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setPopup(self.list)
        self.setModel(self._entries)
        self.setWidget(editor)
        self.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.setMaxVisibleItems(9)
        self.activated[QModelIndex].connect(self._take)  # type: ignore[index]
        editor.cursorPositionChanged.connect(self.show_hint)

    def intercepts(self, event: QKeyEvent) -> bool:
        """Whether this key is for the list, and not to be typed."""
        if (
            event.key() == Qt.Key.Key_Space
            and event.modifiers() & Qt.KeyboardModifier.ControlModifier
        ):
            self.offer(on_request=True)
            return True
        if not self.list.isVisible():
            return False
        if event.key() in _ACCEPTING:
            self.list.hide()
            self._take(self.list.currentIndex())
        elif event.key() == Qt.Key.Key_Escape:
            self.list.hide()
        return event.key() in (*_ACCEPTING, Qt.Key.Key_Escape)

    def offer(self, on_request: bool = False) -> None:
        before, table = self._before(), self._document.table
        length, offers = complete(before, self._variables(), table.names if table else ())
        self._typed = before[len(before) - length :]
        # A finished word needs no help, and Return must then start a new line.
        is_finished = any(offer.text == self._typed and not offer.is_call for offer in offers)
        follows_tilde = before[: len(before) - length].endswith(("~", "~ ")) and before[-1] != "~"
        is_due = (length >= _LEAST_LETTERS or follows_tilde) and not is_finished
        if not offers or not (on_request or is_due):
            self.list.hide()
            return
        self._offers = offers
        self._entries.clear()
        for offer in offers:
            words = offer.text + (offer.detail if offer.is_call else f"   {offer.detail}")
            self._entries.appendRow(QStandardItem(words))
        place = self._editor.cursorRect().translated(self._editor.viewport().pos())
        place.setWidth(self.list.sizeHintForColumn(0) + 28)
        self.complete(place)
        self.list.setCurrentIndex(self.completionModel().index(0, 0))

    def _before(self) -> str:
        return self._document.text[: self._document.offset_of(self._editor.textCursor().position())]

    def _take(self, index: QModelIndex) -> None:
        if not index.isValid():
            return
        offer, cursor = self._offers[index.row()], self._editor.textCursor()
        follower = self._editor.document().characterAt(cursor.position())
        cursor.setPosition(
            cursor.position() - qt_length(self._typed), QTextCursor.MoveMode.KeepAnchor
        )
        cursor.insertText(offer.text + "(" * (offer.is_call and follower != "("))
        self._editor.setTextCursor(cursor)

    def show_hint(self) -> None:
        hint = hint_at(self._before()) if self._editor.hasFocus() else None
        if hint is not None:
            arguments = [
                f"<b>{html.escape(name)}</b>" if at == hint.active else html.escape(name)
                for at, name in enumerate(hint.arguments)
            ]
            use = f" · {html.escape(hint.use)}" if hint.use else ""
            self.hint.setText(f"{hint.name}({', '.join(arguments)}){use}")
        self.hint.setVisible(hint is not None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_key = watched is self.list and event.type() == QEvent.Type.KeyPress
        if is_key and isinstance(event, QKeyEvent) and self.intercepts(event):
            return True
        return super().eventFilter(watched, event)
