"""Names that look alike and are meant alike, though Unicode has several forms of them."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable


def folded(name: str) -> str:
    """One form for the micro sign and mu, or a PDF's italic sigma and sigma. x² is not x2."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", "".join(map(_plain, name)))


def _plain(letter: str) -> str:
    is_raised = unicodedata.decomposition(letter).startswith(("<super>", "<sub>"))
    is_kept = is_raised or not (letter.isalpha() or letter.isdecimal())
    return letter if is_kept else unicodedata.normalize("NFKC", letter)


class Spellings:
    """Gives each name in the form that is `known` or, failing that, the form first met."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = dict.fromkeys(known)
        self._first = {folded(name): name for name in reversed(self._known)}

    def __call__(self, name: str) -> str:
        return name if name in self._known else self._first.setdefault(folded(name), name)
