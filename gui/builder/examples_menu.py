"""The examples as a menu, under their topics."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from core.examples import examples
from gui.menus import add_words


def examples_menu(parent: QWidget, open_example: Callable[[str], object]) -> QMenu:
    menu = QMenu("E&xamples", parent)
    shelves: dict[str, QMenu] = {}
    for example in examples().values():
        if example.topic not in shelves:
            shelves[example.topic] = menu.addMenu(example.topic)
        action = add_words(
            shelves[example.topic], example.title, partial(open_example, example.name)
        )
        action.setStatusTip(example.sentence)
    return menu
