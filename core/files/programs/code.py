"""A piece of a program's text, which knows when it needs brackets."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from typing import Literal

from core.language.printing import ATOM

WIDTH = 100


@dataclass(frozen=True)
class Code:
    text: str
    rank: int = ATOM
    kind: Literal["int", "real", "vector"] = "real"
    link: tuple[str, Code] | None = None  # the link that this undoes, and what it is applied to

    def __str__(self) -> str:
        return self.text

    def within(self, rank: int) -> str:
        return f"({self.text})" if self.rank < rank else self.text

    @property
    def is_vector(self) -> bool:
        return self.kind == "vector"


def kind_of(*operands: Code) -> Literal["real", "vector"]:
    return "vector" if any(each.is_vector for each in operands) else "real"


def applied(template: str, *arguments: Code, rank: int = ATOM) -> Code:
    return Code(template.format(*arguments), rank, kind_of(*arguments))


def wrapped(line: str, indent: str) -> list[str]:
    """Long code, broken at spaces, with any comment left whole."""
    if len(indent + line) <= WIDTH or line.startswith(("#", "//")):
        return [indent + line]
    return textwrap.wrap(
        line,
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + " " * (4 + len(line) - len(line.lstrip())),
        break_long_words=False,
        break_on_hyphens=False,
    )
