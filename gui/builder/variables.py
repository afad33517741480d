"""The middle of the Model tab: the cards, the ways to add to them, and the live fit's state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from core.builder import edits, laws
from core.builder.cards import Deck, read_cards
from core.errors import Edit, InputError
from gui.builder.card_list import CardList
from gui.builder.hand import Hand
from gui.builder.live import LivePosterior
from gui.builder.sentences import sentence_for
from gui.document import Document
from gui.menus import add_words
from gui.widgets import ElidedLabel, Light, Message, heading, label

_ADDITIONS: dict[edits.Addition, str] = {
    "parameter": "A Parameter",
    "number": "Data: One Number",
    "list": "Data: A List of Numbers",
    "definition": "A Definition",
}
_STALE_AFTER_MS = 400  # a quicker refit never shows that the curves were behind
_MOST_COLUMNS = 60


class Variables(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.hand = Hand(document)
        self.add = QPushButton("Add  ")
        self.cards = CardList(self.hand)
        self.live = LivePosterior(document, self)
        self.status = ElidedLabel(style="small")
        self.message = Message()
        self._is_behind = False
        self._lagging = QTimer(self, singleShot=True, interval=_STALE_AFTER_MS)

        self.add.setAccessibleName("Add a variable")
        self.add.setMenu(QMenu(self.add))
        header = QHBoxLayout()
        header.setContentsMargins(4, 0, 0, 0)
        header.setSpacing(2)
        header.addWidget(heading("Variables"))
        header.addStretch()
        for role in ("prior", "posterior"):
            header.addWidget(Light(role, 14))
            header.addWidget(label(role, "small"))
            header.addSpacing(8)
        header.addWidget(self.add)
        self.status.setContentsMargins(4, 0, 0, 0)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(6)
        column.addLayout(header)
        column.addWidget(self.cards, 1)
        column.addWidget(self.message)
        column.addWidget(self.status)

        self.add.menu().aboutToShow.connect(self._fill_additions)
        self.cards.view_changed.connect(self._want_curves)
        self.live.changed.connect(self._show_live)
        self._lagging.timeout.connect(self._fall_behind)
        document.model_changed.connect(self._follow)
        document.replaced.connect(self._start_afresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow()

    def _start_afresh(self) -> None:
        self.cards.show_cards(())
        self.cards.verticalScrollBar().setValue(0)
        self._follow()

    def _follow(self) -> None:
        if not self.isVisible():
            return
        text, columns = self._document.text, self.hand.columns
        if self.cards.built:  # otherwise the cards come first, so that the two do not vie
            self.live.follow()
        self._document.jobs.submit("cards", lambda: read_cards(text, columns), self._take_deck)
        self._show_status()
        if not self._lagging.isActive():
            self._lagging.start()

    def _take_deck(self, deck: Deck) -> None:
        if self.hand.is_current(deck):
            self.hand.latest = deck
            self.cards.show_cards(deck.cards)

    def _want_curves(self) -> None:
        cards = (widget.card for widget in self.cards.in_view())
        drawn = ("parameter", "definition")
        self.live.want({card.key: card.names for card in cards if card.role in drawn})
        if self.isVisible():
            self.live.follow()
        self._show_curves()

    def _fall_behind(self) -> None:
        self._is_behind = self.live.is_stale
        self._show_curves()
        self._show_status()

    def _show_live(self) -> None:
        self._is_behind = self._document.model is None
        self._lagging.start()
        self._show_curves()
        self._show_status()

    def _show_curves(self) -> None:
        shown = self.live.shown
        for key, widget in self.cards.built.items():
            if shown is not None and key in shown.curves:
                widget.show_curves(shown.curves[key], self._is_behind)
            elif widget.plot is not None:  # out of view: its curves are of an earlier model
                widget.show_curves(widget.plot.curves, True)

    def _show_status(self) -> None:
        live, document = self.live, self._document
        found = live.shown.preview if live.shown else None
        words = found.caption if found else "Priors only"
        if document.error is not None:
            words = "The curves will follow once the model is complete."
        elif live.is_refitting or live.shown is None or self._is_behind:
            words = "Fitting…"
        self.status.setText(words)
        if live.shown is None or document.model is None or live.is_refitting:
            self.message.clear()
        elif live.shown.obstacle:
            self.message.show_message(f"No live posterior. {live.shown.obstacle}", "caution")
        elif live.is_slow:
            sentence = "This model is too slow to refit at every change."
            self.message.show_message(sentence, "info", ("Refit", live.refit))
        elif found is not None and found.is_rough and not found.can_refine:
            sentence = f"These curves are rough. {found.doubt}"
            self.message.show_message(sentence, "caution", ("Run", document.request_run))
        else:
            self.message.clear()

    def _fill_additions(self) -> None:
        menu, table = self.add.menu(), self._document.table
        menu.clear()
        for addition, words in _ADDITIONS.items():
            add = partial(edits.add_variable, addition=addition)
            add_words(menu, words, partial(self._add, add))
        if table is None:
            return
        columns = menu.addMenu("A Column as an Outcome")
        taken = self.hand.deck().variables
        for name in [name for name in table.names if name not in taken][:_MOST_COLUMNS]:
            observe = partial(laws.observe_column, table=table, name=name)
            add_words(columns, name, partial(self._add, observe))

    def _add(self, change: Callable[[Deck], Sequence[Edit]]) -> None:
        before = self.hand.deck()
        try:
            self._document.apply_edits(change(before))
        except InputError as error:
            self.message.show_message(sentence_for(error), "bad")
            return
        for card in self.hand.deck().cards:
            if before.card(card.key) is None:
                self.cards.scroll_to(card.key)
                return
