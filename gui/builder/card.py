"""One variable's card: its name and role, its distribution and arguments, and its posterior."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from core.builder import edits, laws
from core.builder.cards import VALUE, Card, Deck, Field
from core.builder.curves import Curves
from core.builder.numbers import read_number
from core.builder.sketch import Drawing, can_sketch, start_sketch
from core.errors import Edit, InputError
from core.language.tokens import spell_name
from gui import widgets
from gui.builder.belief_form import BeliefForm
from gui.builder.card_plot import CardPlot
from gui.builder.fields import FieldRow, NameBox
from gui.builder.hand import Hand
from gui.builder.picker import Picker
from gui.menus import add_words
from gui.widgets import Message, label, plain_tooltip

_ROLES = {
    "data": "Data: its values are known",
    "parameter": "Parameter: unknown, so it has a prior and a posterior",
    "definition": "Definition: worked out from other variables",
    "rows": "Says which rows or levels the model uses",
}
_SHORT = 16  # characters; two such arguments share a row
_INLINE = 28  # characters; a definition this short fits beside its name
_MOST_IN_MENU = 30
_OBSERVE = "Give It a Distribution…"


class VariableCard(widgets.Card):
    revealed = Signal(int)  # the user wants to see this offset of the text
    renamed = Signal(str)  # to this key

    def __init__(self, hand: Hand, card: Card, parent: QWidget) -> None:
        super().__init__(parent)
        self.card, self._hand = card, hand
        self.rows: dict[str, FieldRow] = {}
        self.plot: CardPlot | None = None
        self.belief: BeliefForm | None = None
        self._arrangement: object = None
        self._plot_height = 80
        self.name, self._sign = NameBox(), label(style="muted")
        self.law = QPushButton()
        self.draw, self.interval = QPushButton("Draw", flat=True), QPushButton("90%", flat=True)
        self._role, self._rest = label(style="small"), label(style="muted", wrap=True)
        self.observe = QPushButton(_OBSERVE, flat=True)
        self.more = QToolButton()
        self.menu = QMenu(self)
        self.message = Message()

        self.more.setText("⋯")
        self.more.setFixedWidth(28)
        self._role.setProperty("look", "tag")
        self._sign.setContentsMargins(0, 0, 5, 0)
        self.draw.setToolTip("Draw the prior with the mouse")
        self.interval.setToolTip("Set the prior by saying where 90% of it lies")
        self.interval.setCheckable(True)
        self._header = QHBoxLayout()
        self._header.setSpacing(3)
        for widget in (self.name, self._sign, self.law, self.draw, self.interval):
            self._header.addWidget(widget)
        self._header.addStretch()
        self._header.addSpacing(3)
        self._header.addWidget(self._role, alignment=Qt.AlignmentFlag.AlignVCenter)
        self._header.addWidget(self.more)
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(3)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(8, 6, 8, 8)
        self._column.setSpacing(4)
        self._column.addLayout(self._header)
        self._column.addLayout(self._grid)
        self._column.addWidget(self._rest)
        self._column.addWidget(self.observe, alignment=Qt.AlignmentFlag.AlignLeft)
        self._column.addWidget(self.message)

        self.name.renamed.connect(self._rename)
        self.law.clicked.connect(self._pick_law)
        self.observe.clicked.connect(self._pick_law)
        self.draw.clicked.connect(self._start_sketch)
        self.interval.toggled.connect(self._show_belief)
        self.more.clicked.connect(self._open_menu)
        self.show_card(card)

    def show_card(self, card: Card) -> None:
        if card.fields != self.card.fields:
            self.message.clear()
        self.card, law = card, card.law
        self.setAccessibleName(f"{card.title}, {card.role}")
        self.name.show_title(card.title, "" if card.is_column else "".join(card.names[:1]))
        self._sign.setText("~" if law else "=" if card.value else "")
        self._role.setToolTip(_ROLES[card.role])
        self.more.setAccessibleName(f"More for {card.title}")
        self.law.setVisible(law is not None)
        if law is not None:
            self.law.setText(law.name[:24] + "  ▾" * law.can_change)
            self.law.setAccessibleName(f"Distribution of {card.title}: {law.name}")
            self.law.setToolTip(plain_tooltip(law.form.use if law.form else ""))
        self.observe.setVisible(card.is_unused)
        self.observe.setAccessibleName(f"Give {card.title} a distribution")
        self.draw.setVisible(can_sketch(card))
        self.draw.setAccessibleName(f"Draw the prior of {card.title}")
        self.interval.setVisible(laws.takes_interval(card))
        self.interval.setAccessibleName(f"Set the prior of {card.title} from an interval")
        self.interval.setChecked(self.interval.isChecked() and laws.takes_interval(card))
        self._rest.setText(law.rest if law else "")
        self._rest.setVisible(bool(law and law.rest))
        self._arrange_fields()
        for field in card.fields:
            self.rows[field.key].show_field(field, card.title)
        if card.role == "parameter" or self.plot is not None:
            self._plot().show_drawing(Drawing.on(card))
        self._fit_role()

    def show_curves(self, curves: Sequence[Curves], is_stale: bool) -> None:
        if curves or self.plot is not None:
            plot = self._plot()
            plot.show_curves(curves, is_stale)
            plot.setVisible(bool(curves) or self.card.role == "parameter")
            self.draw.setEnabled(bool(curves))

    def set_plot_height(self, height: int) -> None:
        self._plot_height = height
        if self.plot is not None:
            self.plot.set_height(height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_role()

    def _fit_role(self) -> None:
        """The role's tag gives way before the name is cut."""
        beside = (self.name, self._sign, self.law, self.draw, self.interval)
        room = self.width() - 76 - sum(w.sizeHint().width() + 3 for w in beside if not w.isHidden())
        self._role.setText(self.card.role)
        self._role.setVisible(self._role.fontMetrics().horizontalAdvance(self.card.role) <= room)

    def _plot(self) -> CardPlot:
        if self.plot is None:
            self.plot = CardPlot(self.card.title)
            self.plot.set_height(self._plot_height)
            self.plot.drawn.connect(partial(self._drag, "heights"))
            self._column.insertWidget(self._column.indexOf(self._grid), self.plot)
        return self.plot

    def _arrange_fields(self) -> None:
        card = self.card
        is_short = [f.number is None and len(f.key + f.source) <= _SHORT for f in card.fields]
        value = card.value if card.law is None else None
        is_inline = bool(value and (value.rungs or len(card.title + value.source) <= _INLINE))
        arrangement = [field.key for field in card.fields], is_short, is_inline, card.law is None
        if arrangement == self._arrangement:
            return
        self._arrangement = arrangement
        for key, row in list(self.rows.items()):
            self._grid.removeWidget(row)
            self._header.removeWidget(row)
            if card.field(key) is None:
                del self.rows[key]
                row.hide()
                row.deleteLater()
        line = place = 0
        whole = []
        for at, field in enumerate(card.fields):
            row = self.rows.get(field.key) or self._add_row(field.key)
            row.chooser.setVisible(card.law is not None)
            row.align_at(0)
            if is_inline:
                self._header.insertWidget(2, row, 100)
            elif is_short[at] and (place or any(is_short[at + 1 : at + 2])):
                self._grid.addWidget(row, line, place)
                line, place = line + place, 1 - place
            else:
                self._grid.addWidget(row, line, 0, 1, 2)
                line += 1
                whole.append(row)
        for row in whole if card.law else ():
            row.align_at(max(each.chooser.sizeHint().width() for each in whole))

    def _add_row(self, key: str) -> FieldRow:
        row = self.rows[key] = FieldRow(key, self)
        row.slid.connect(partial(self._drag, key))
        row.box.entered.connect(partial(self._enter, key))
        row.gesture_ended.connect(self._catch_up)
        row.menu.aboutToShow.connect(partial(self._fill_choices, key))
        row.show()
        return row

    # What the user does

    def _edit(self, change: Callable[[Deck, Card], Sequence[Edit]]) -> None:
        self.message.clear()
        try:
            self._hand.edit(self.card.key, change)
        except InputError as error:
            self._refuse(error)

    def _edit_field(self, key: str, change: Callable[[Deck, Card, Field], Sequence[Edit]]) -> None:
        self._edit(
            lambda deck, card: change(deck, card, field) if (field := card.field(key)) else ()
        )

    def _refuse(self, error: InputError) -> None:
        self.message.show_message(error.sentences, "bad")

    def _drag(self, key: str, source: str, goes_on: bool) -> None:
        self._hand.drag(self.card.key, key, source, join=goes_on)

    def _catch_up(self) -> None:
        self.show_card(self._hand.deck().card(self.card.key) or self.card)

    def _enter(self, key: str, source: str) -> None:
        self._edit_field(key, lambda deck, _, field: edits.set_field(deck, field, source))

    def _rename(self, old: str, new: str) -> None:
        def change(deck: Deck, card: Card) -> list[Edit]:
            found = edits.rename(deck, old, new)
            self.renamed.emit(",".join(new.strip() if name == old else name for name in card.names))
            return found

        self._edit(change)

    def _pick_law(self) -> None:
        law = self.card.law
        if law is None or law.can_change:
            forms = laws.choices(for_data=self.card.role == "data")
            picker = Picker(self.law if law else self.name, forms, law.name if law else "")
            picker.chosen.connect(self._choose_law)

    def _choose_law(self, name: str) -> None:
        self._edit(lambda deck, card: laws.choose_law(deck, card, name, self._hand.document.table))

    def _start_sketch(self) -> None:
        if self.plot is not None and self.plot.curves:
            curves = self.plot.curves[0]
            self._edit(lambda deck, card: start_sketch(deck, card, curves))

    def _show_belief(self, shown: bool) -> None:
        if self.belief is None:
            self.belief = BeliefForm()
            self.belief.submitted.connect(self._believe)
            self._column.insertWidget(1, self.belief)
        self.belief.setVisible(shown)
        self.message.clear()
        if shown:
            self.belief.low.setFocus()

    def _believe(self, percent: str, low: str, high: str) -> None:
        deck, document = self._hand.deck(), self._hand.document
        card = deck.card(self.card.key)
        if card is None or not laws.takes_interval(card):
            return

        def solve() -> list[Edit]:
            bounds = read_number(low), read_number(high)
            return laws.believe(deck, card, *bounds, read_number(percent) / 100)

        def take(found: list[Edit]) -> None:
            if self._hand.is_current(deck):
                self.message.clear()
                document.apply_edits(found)

        document.jobs.submit("belief", solve, take, on_error=self._refuse, owner=self)

    def _fill_choices(self, key: str) -> None:
        menu, field, deck = self.rows[key].menu, self.card.field(key), self._hand.deck()
        table = self._hand.document.table
        menu.clear()
        if field is None or key == VALUE or not field.is_scalar:
            add_words(menu, "Edit in the Model Text", self._reveal)
            return
        number = laws.fixed_argument(self.card, field, table)
        add_words(menu, "A Number", partial(self._enter, key, number), field.number is None)
        free = partial(laws.free_argument, table=table)
        add_words(menu, "A New Parameter", partial(self._edit_field, key, free))
        others = [name for name in deck.variables if name not in deck.columns]
        for names in (others, deck.columns):
            menu.addSeparator()
            for name in [name for name in names if name not in self.card.names][:_MOST_IN_MENU]:
                add_words(menu, name, partial(self._enter, key, spell_name(name)))

    def _open_menu(self) -> None:
        card, menu = self.card, self.menu
        menu.clear()
        if card.role == "data" and card.law is None:
            add_words(menu, _OBSERVE, self._pick_law)
        for name in () if card.is_column else card.names[:_MOST_IN_MENU]:
            add_words(menu, f"Rename {name}", partial(self.name.begin, name))
        add_words(menu, "Show in the Model Text", self._reveal)
        add_words(menu, "Remove", partial(self._edit, edits.remove))
        menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _reveal(self) -> None:
        if card := self._hand.deck().card(self.card.key):
            self.revealed.emit(card.spans[-1].start)
