"""Tables and paragraphs for a terminal, whatever script users' labels are in."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import starmap

_TEXT_WIDTH = 100


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]], right: bool = True) -> list[str]:
    """Lines of a table: names to the left, and the other columns to the `right` or the left."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(text_width, column)) for column in zip(*lines, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - text_width(cell))
        return room + cell if column and right else cell + room

    return ["  ".join(starmap(padded, enumerate(line))).rstrip() for line in lines]


def text_width(text: str) -> int:
    """In a terminal's cells: 北 takes two, and a combining mark none."""
    if text.isascii():
        return len(text)
    spacing = (c for c in text if unicodedata.category(c) != "Mn")
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in spacing)


def printable(text: str) -> str:
    """A label from a file must not steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        printable(text),
        _TEXT_WIDTH,
        initial_indent=bullet,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
