"""The Model tab: the text, a card for each variable, and the model as maths and as pictures."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSplitter, QVBoxLayout, QWidget

from gui.builder.text_panel import TextPanel
from gui.builder.variables import Variables
from gui.builder.views import Views
from gui.data import DataPanel
from gui.document import Document
from gui.widgets import NO_LIMIT, Card


class ModelTab(QWidget):
    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self._has_table: bool | None = None
        self.text = TextPanel(document, lambda: self.variables.hand.latest.variables)
        self.from_table = QPushButton("Model from Table…", flat=True)
        self.text.header.addWidget(self.from_table)
        self.data = DataPanel(document)
        self.variables = Variables(document)
        self.views = Views(document)

        # From the outside in, since Qt restyles all that a widget holds whenever it moves.
        columns = self._columns = QSplitter(self)
        self._widths: list[int] = []  # from before a view was enlarged
        self._inputs = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        columns.addWidget(self._inputs)
        self._sheet = sheet = Card()
        self._inputs.addWidget(self.text)
        self._inputs.addWidget(sheet)
        inside = QVBoxLayout(sheet)
        inside.setContentsMargins(8, 8, 8, 8)
        inside.addWidget(self.data)
        columns.addWidget(self.variables)
        columns.addWidget(self.views)
        columns.setCollapsible(0, False)
        columns.setSizes([4450, 4300, 3700])
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 10, 10, 8)
        row.addWidget(columns)

        self.from_table.clicked.connect(self._model_from_table)
        self.variables.cards.revealed.connect(self.text.go_to)
        self.views.enlarged.connect(self._widen_views)
        document.tab_requested.connect(self._invite_typing)
        document.table_changed.connect(self._make_room)
        self._make_room()

    def _make_room(self) -> None:
        table = self._document.table
        has_table = table is not None and bool(table.columns)
        self.from_table.setEnabled(has_table)
        self.from_table.setToolTip(
            "Choose an outcome and predictors, and have a model written for them"
            if has_table
            else "Open a table first"
        )
        if has_table != self._has_table:
            self._has_table = has_table
            # A limit, not a size, since the sizes of the last session may have been for a table.
            tallest = NO_LIMIT if has_table else self.data.sizeHint().height() + 18
            self._sheet.setMaximumHeight(tallest)
            self._inputs.setSizes([6450, 3550])

    def _widen_views(self, enlarged: bool) -> None:
        """They take all of the cards' width, which the text would otherwise share."""
        if enlarged:
            self._widths = self._columns.sizes()
        text, cards, views = self._widths
        self.variables.setHidden(enlarged)
        self._columns.setSizes([text, 0, cards + views] if enlarged else self._widths)

    def _invite_typing(self, tab: str) -> None:
        if tab == "model" and not self._document.text:
            self.text.go_to(0)

    def _model_from_table(self) -> None:
        from gui.builder.table_dialog import TableDialog

        if (table := self._document.table) is not None:
            TableDialog(self._document, table, self).open()
