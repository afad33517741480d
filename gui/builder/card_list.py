"""A scrolling column of cards. Only those near the view exist as widgets."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QScrollArea, QWidget

from core.builder.cards import Card
from gui.builder.card import VariableCard
from gui.builder.hand import Hand
from gui.widgets import Placeholder

_GAP, _HEADER, _ROW = 6, 42, 29  # pixels
_NEAR, _FAR = 250, 1200  # from the view: a card is built within one, and let go beyond the other
_LEAST_PLOT = 84
_TALLEST_PLOT = 0.7  # of its width


class CardList(QScrollArea):
    view_changed = Signal()  # other cards may now be in view
    revealed = Signal(int)

    def __init__(self, hand: Hand) -> None:
        super().__init__()
        self._hand = hand
        self._cards: dict[str, Card] = {}
        self._places: dict[str, tuple[int, int]] = {}  # each card's top and foot
        self._to_show: str | None = None
        self.built: dict[str, VariableCard] = {}
        self._page = QWidget()
        self._empty = Placeholder(
            "Each variable gets a card here.\nPress Add to build a model without typing it.",
            self._page,
        )
        # One card at each turn of the event loop, so that the window never waits for many.
        self._building = QTimer(self, singleShot=True, interval=0)
        self._building.timeout.connect(self._build_next)
        self.setWidget(self._page)
        self.setWidgetResizable(True)
        self.setMinimumWidth(360)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._page.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
        self.verticalScrollBar().valueChanged.connect(self._look_again)
        self.verticalScrollBar().rangeChanged.connect(self._look_again)
        QApplication.instance().focusChanged.connect(self._follow_focus)  # type: ignore[union-attr]

    @property
    def is_building(self) -> bool:
        return self._building.isActive()

    def show_cards(self, cards: Sequence[Card]) -> None:
        self._cards = {card.key: card for card in cards}
        self._empty.setVisible(not cards)
        for key, widget in list(self.built.items()):
            card = self._cards.get(key)
            if card is None or card.role != widget.card.role:
                self._discard(key)
            elif card != widget.card:
                widget.show_card(card)
        self._arrange()
        self._look_again()

    def scroll_to(self, key: str) -> None:
        """Once there is such a card."""
        self._to_show = key
        self._look_again()

    def in_view(self) -> list[VariableCard]:
        return [widget for key, widget in self.built.items() if self._distance(key) < _NEAR]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A scroll area watches its page already."""
        if (
            event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize)
            and watched is self._page
        ):
            self._arrange()
            self._look_again()
        return super().eventFilter(watched, event)

    def showEvent(self, event: QShowEvent) -> None:
        """A scroll area misses any change of its page's height while it is hidden."""
        super().showEvent(event)
        self._page.updateGeometry()

    def _look_again(self) -> None:
        self._building.start()

    def _distance(self, key: str) -> int:
        if key not in self._places:  # just renamed
            return 0
        (top, foot), scrolled = self._places[key], self.verticalScrollBar().value()
        return max(scrolled - foot, top - scrolled - self.height(), 0)

    def _arrange(self) -> None:
        width = self._page.width()
        bare = {key: self._measure(key, width) for key in self._cards}
        # Whatever room the cards leave over goes to their plots.
        spare = self.height() - sum(height + _GAP for height, _ in bare.values())
        plots = max(sum(has_plot for _, has_plot in bare.values()), 1)
        plot_height = max(_LEAST_PLOT, min(spare // plots, round(width * _TALLEST_PLOT)))
        self._places, top = {}, 0
        for key, (height, has_plot) in bare.items():
            if widget := self.built.get(key):
                widget.set_plot_height(plot_height)
                height += _plot_height(widget)
                widget.setGeometry(0, top, width, height)
            elif has_plot:
                height += plot_height
            self._places[key] = top, top + height
            top += height + _GAP
        self._page.setMinimumHeight(max(top - _GAP, 0))
        self._empty.setGeometry(self.viewport().rect())

    def _measure(self, key: str, width: int) -> tuple[int, bool]:
        """A card's height without its plot, and whether it has one; a guess until it is built."""
        if widget := self.built.get(key):
            wraps, plot = widget.hasHeightForWidth(), _plot_height(widget)
            whole = widget.heightForWidth(width) if wraps else widget.sizeHint().height()
            return whole - plot, plot > 0
        card = self._cards[key]
        rows = len(card.fields) if card.law else int(card.is_unused)
        return _HEADER + _ROW * rows + 4 * (card.role == "parameter"), card.role == "parameter"

    def _build_next(self) -> None:
        if self._to_show in self._places:
            top, foot = self._places[self._to_show]
            self.ensureVisible(0, (top + foot) // 2, 0, (foot - top) // 2 + _GAP)
        far = (key for key in self.built if self._distance(key) > _FAR)
        missing = (k for k in self._cards if k not in self.built and self._distance(k) < _NEAR)
        if (key := min(missing, key=self._distance, default=None)) is not None:
            self._build(key)
        elif (key := next(far, None)) is not None:
            self._discard(key)
        else:
            self._to_show = None if self._to_show in self.built else self._to_show
            self.view_changed.emit()
            return
        self._look_again()

    def _build(self, key: str) -> None:
        widget = self.built[key] = VariableCard(self._hand, self._cards[key], self._page)
        widget.revealed.connect(self.revealed)
        widget.renamed.connect(lambda new: self._rekey(widget, new))
        self._arrange()
        widget.show()

    def _discard(self, key: str) -> None:
        widget = self.built.pop(key)
        for box in widget.findChildren(QLineEdit):
            box.blockSignals(True)  # losing the focus must not enter what is half typed
        widget.hide()
        widget.deleteLater()

    def _rekey(self, renamed: VariableCard, new: str) -> None:
        """So that a card keeps its place and the focus through a change of name."""
        old = renamed.card.key
        self.built = {new if key == old else key: widget for key, widget in self.built.items()}
        self._cards = {new if key == old else key: card for key, card in self._cards.items()}

    def _follow_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        if new is not None and self.isAncestorOf(new) and not QApplication.mouseButtons():
            self.ensureWidgetVisible(new, 0, 20)


def _plot_height(widget: VariableCard) -> int:
    return 0 if widget.plot is None or widget.plot.isHidden() else widget.plot.height()
