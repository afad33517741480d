"""A scrolling column of cards. Only those that the user has scrolled to are built."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, takewhile

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from core.builder.cards import Card
from gui.builder.card import VariableCard
from gui.builder.hand import Hand
from gui.widgets import Placeholder

_USUAL_HEIGHT = 150  # of a card that is yet to be built
_AHEAD = 250  # pixels beyond the view


class CardList(QScrollArea):
    view_changed = Signal()  # other cards may now be in view
    revealed = Signal(int)

    def __init__(self, hand: Hand, comes_after: QWidget) -> None:
        """The Tab key goes from `comes_after` to the first card."""
        super().__init__()
        self._tab_order = [comes_after]
        self._hand = hand
        self._cards: Sequence[Card] = ()
        self._to_show: str | None = None
        self.built: dict[str, VariableCard] = {}  # always the first few of the cards, in order
        self._empty = Placeholder(
            "Each variable gets a card here.\nPress Add to build a model without typing it."
        )
        self._unbuilt = QWidget()
        page = QWidget()
        self._column = QVBoxLayout(page)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(6)
        self._column.addWidget(self._empty)
        self._column.addWidget(self._unbuilt)
        self._column.addStretch()
        page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setMinimumWidth(360)
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        page.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
        # One card at each turn of the event loop, so that the window never waits for many.
        self._building = QTimer(self, singleShot=True, interval=0)
        self._building.timeout.connect(self._build_next)
        self.verticalScrollBar().valueChanged.connect(self._look_again)
        QApplication.instance().focusChanged.connect(self._follow_focus)  # type: ignore[union-attr]

    @property
    def is_building(self) -> bool:
        return self._building.isActive()

    def show_cards(self, cards: Sequence[Card]) -> None:
        self._cards = cards
        self._empty.setVisible(not cards)
        old, self.built = self.built, {}
        order = list(old)
        spare = 2  # new cards among the old, as when a line is typed; more than that start afresh
        for card in cards:
            widget = old.pop(card.key, None)
            if widget is not None and widget.card.role == card.role:
                self.built[card.key] = widget
                if widget.card != card:
                    widget.show_card(card)
                continue
            if widget is not None:
                _discard(widget)
            if not old or not spare:
                break
            spare -= 1
            self.built[card.key] = self._made(card)
        for widget in old.values():
            self._column.removeWidget(widget)
            _discard(widget)
        for at, widget in enumerate(self.built.values()):
            if self._column.indexOf(widget) != at:
                self._column.insertWidget(at, widget)
        if list(self.built) != order:
            self._size_plots()
        self._order_tabbing()
        self._look_again()

    def scroll_to(self, key: str) -> None:
        """Once there is such a card."""
        self._to_show = key
        self._look_again()

    def in_view(self) -> list[VariableCard]:
        top = self.verticalScrollBar().value()
        view = QRect(0, top - _AHEAD, self.width(), self.height() + 2 * _AHEAD)
        return [widget for widget in self.built.values() if widget.geometry().intersects(view)]

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._size_plots()
        self._look_again()

    def _look_again(self) -> None:
        self._building.start()

    def _made(self, card: Card) -> VariableCard:
        widget = VariableCard(self._hand, card)
        widget.set_plot_height(self._plot_height())
        widget.revealed.connect(self.revealed)
        widget.renamed.connect(lambda key: self._rekey(widget, key))
        return widget

    def _rekey(self, renamed: VariableCard, key: str) -> None:
        """So that a card keeps its place and the focus through a change of name."""
        self.built = {key if widget is renamed else k: widget for k, widget in self.built.items()}

    def _build_next(self) -> None:
        left = len(self._cards) - len(self.built)
        height = sum(widget.sizeHint().height() + 6 for widget in self.built.values())
        is_awaited = self._to_show not in self.built and any(
            card.key == self._to_show for card in self._cards
        )
        if left and (
            is_awaited or height < self.verticalScrollBar().value() + self.height() + _AHEAD
        ):
            card = self._cards[len(self.built)]
            widget = self.built[card.key] = self._made(card)
            self._column.insertWidget(len(self.built) - 1, widget)
            widget.show()
            self._order_tabbing()
            self._building.start()
            left -= 1
        self._unbuilt.setFixedHeight(left * _USUAL_HEIGHT)
        self._unbuilt.setVisible(left > 0)
        if not self.is_building:
            self._column.activate()
            if self._to_show in self.built:
                shown, self._to_show = self.built[self._to_show], None
                QTimer.singleShot(0, shown, lambda: self.ensureWidgetVisible(shown))
            self.view_changed.emit()

    def _plot_height(self) -> int:
        """Whatever room the cards leave over goes to their plots."""
        plots = sum(card.role == "parameter" for card in self._cards)
        rows = sum(len(card.fields) for card in self._cards if card.law)
        spare = self.height() - 44 * len(self._cards) - 30 * rows
        return max(84, min(spare // max(plots, 1), 300))

    def _size_plots(self) -> None:
        height = self._plot_height()
        for widget in self.built.values():
            widget.set_plot_height(height)

    def _order_tabbing(self) -> None:
        old = self._tab_order
        new = [old[0], *(control for card in self.built.values() for control in card.controls())]
        same = sum(
            1 for _ in takewhile(lambda pair: pair[0] is pair[1], zip(old, new, strict=False))
        )
        for before, after in pairwise(new[same - 1 :]):
            QWidget.setTabOrder(before, after)
        self._tab_order = new

    def _follow_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        if new is not None and self.isAncestorOf(new) and not QApplication.mouseButtons():
            self.ensureWidgetVisible(new, 0, 20)


def _discard(widget: VariableCard) -> None:
    for box in widget.findChildren(QLineEdit):  # losing the focus must not enter what is half typed
        box.blockSignals(True)
    widget.hide()
    widget.deleteLater()
