"""How cards change the model text: always as edits to the text as it now stands."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from core.builder.cards import Card, Deck, read_cards
from core.builder.edits import Drag
from core.errors import Edit
from gui.document import Document


class Hand:
    """A card on screen can lag the text by a moment, so it is looked up afresh by its key."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.latest = read_cards("")
        self._drag: tuple[str, str, Drag] | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return self.document.table.names if self.document.table else ()

    def is_current(self, deck: Deck) -> bool:
        return (deck.text, deck.columns) == (self.document.text, self.columns)

    def deck(self) -> Deck:
        if not self.is_current(self.latest):
            self.latest = read_cards(self.document.text, self.columns)
        return self.latest

    def edit(self, key: str, change: Callable[[Deck, Card], Sequence[Edit]]) -> None:
        deck = self.deck()
        if (card := deck.card(key)) and (edits := change(deck, card)):
            self.document.apply_edits(edits)

    def drag(self, key: str, field_key: str, source: str, *, join: bool) -> bool:
        """Write into a field, with `join` as part of the last undo step. False if nothing moved."""
        text = self.document.text
        if self._drag and (*self._drag[:2], self._drag[2].text) == (key, field_key, text):
            drag = self._drag[2]
        else:
            card = self.deck().card(key)
            if card is None or (field := card.field(field_key)) is None:
                return False
            drag, join = Drag(self.latest, field), False
            self._drag = key, field_key, drag
        edit = drag.write(source)
        if drag.text != text:
            self.document.apply_edits([edit], join=join)
        return drag.text != text
