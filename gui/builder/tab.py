"""The Model tab: the text, a card for each variable, and the model as maths and as pictures."""

from __future__ import annotations

from PySide6.QtWidgets import QVBoxLayout, QWidget

from gui.builder.text_panel import TextPanel
from gui.document import Document


class ModelTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.text = TextPanel(document)
        QVBoxLayout(self).addWidget(self.text)
