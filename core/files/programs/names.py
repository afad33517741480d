"""Users' names and text, made legal and harmless in another language."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_SIGNS = {
    "==": "is", "!=": "not", "<=": "at_most", ">=": "at_least", "<": "under", ">": "over",
    "+": "plus", "*": "times", "/": "per",
}  # fmt: skip
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_LONGEST = 40


def legal(text: str) -> str:
    """ASCII letters, digits and single underscores, starting with a letter."""
    text = _SIGN.sub(lambda sign: f"_{_SIGNS[sign[0]]}_", unicodedata.normalize("NFKD", text))
    word = re.sub(r"[^A-Za-z0-9]+", "_", "".join(map(_in_ascii, text)))[:_LONGEST].strip("_")
    return word if word[:1].isalpha() else f"x{word}"


def _in_ascii(letter: str) -> str:
    if unicodedata.combining(letter):
        return ""
    match unicodedata.name(letter, "").lower().replace("lamda", "lambda").split():
        case ["greek", case, "letter", *_, name]:
            return name.title() if case == "capital" else name
    return letter


def remark(text: str) -> str:
    """Text that cannot end the one-line comment that it is put in."""
    line = " ".join("".join(c if c.isprintable() and c != "\\" else " " for c in text).split())
    return line if len(line) <= 400 else f"{line[:400]}..."


class Names:
    """Hands out names that differ from each other and from the language's own."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.reserved = frozenset(reserved)
        self.taken: set[str] = set()
        self._tries: dict[str, int] = {}

    def new(self, wish: str) -> str:
        word = legal(wish)
        name = f"{word}_" if word in self.reserved else word
        while name in self.taken:
            self._tries[word] = self._tries.get(word, 1) + 1
            name = f"{word}_{self._tries[word]}"
        self.taken.add(name)
        return name
