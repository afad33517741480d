"""Pieces that many of the language's messages share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

from core.errors import Edit, InputError, Span

_MOST_CANDIDATES = 2_000  # difflib is slow, and a suggestion is only a courtesy


def swap(span: Span, text: str, cause: str, mend: str) -> InputError:
    """A mistake that is mended by writing `text` in its place."""
    return InputError(cause, mend, place=span, edits=(Edit(span.start, span.end, text),))


def nearest(word: str, candidates: Iterable[str], cutoff: float = 0.7) -> str | None:
    """What `word` may be a slip for. Words of one or two letters match by case only."""
    folded = {candidate.casefold(): candidate for candidate in candidates}
    if word.casefold() in folded:
        return folded[word.casefold()]
    if not 2 < len(word) < 100:
        return None
    long_enough = islice((key for key in folded if len(key) > 2), _MOST_CANDIDATES)
    found = get_close_matches(word.casefold(), list(long_enough), n=1, cutoff=cutoff)
    return folded[found[0]] if found else None


def listed(words: Sequence[str], most: int = 8) -> str:
    """`a, b and c`, cut short if there are many."""
    if len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most:,} more"
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number_text(value: float) -> str:
    """The shortest text that reads back as `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")
