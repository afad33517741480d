"""Lists, counts, numbers and suggestions as every message writes them."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Sequence
from difflib import get_close_matches
from itertools import chain, count, islice

GREEK_NAMES = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma
        tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega""".split(),  # noqa: SIM905
        strict=True,
    )
)
"""The letters that LaTeX has a command for, each with its name."""

_MOST_CANDIDATES = 2_000  # difflib is slow, and a suggestion is only a courtesy
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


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


def did_you_mean(word: str, candidates: Iterable[str], otherwise: str) -> str:
    near = nearest(word, candidates, cutoff=0.6)
    return f"Did you mean {near}?" if near else otherwise


def listed(words: Sequence[str], most: int = 8) -> str:
    """`a, b and c`, or `a, b, c and 5 more`. It never hides just one."""
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def number_text(value: float) -> str:
    """The shortest text that reads back as `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def decimal_places(size: float, figures: int) -> int:
    """Those that show so many figures of a positive number. As for `round`, -2 means hundreds."""
    return figures - 1 - math.floor(math.log10(size))


def percent(prob: float) -> str:
    """With all its digits, as the width of an interval needs."""
    return f"{100 * prob:g}%"


def rounded_percent(share: float) -> str:
    return "over 99.9%" if share > 0.999 else f"{share:.1%}"


def power(base: str, exponent: int) -> str:
    return base + str(exponent).translate(_SUPERSCRIPTS)


def time_text(seconds: float) -> str:
    """To two figures, from milliseconds to powers of ten of years."""
    units = (
        ("ms", 1e-3, 1),
        ("s", 1, 90),
        ("min", 60, 5400),
        ("h", 3600, 2e5),
        ("days", 86400, 6e7),
    )
    for unit, size, limit in (*units, ("years", 3.156e7, 3e13)):
        if seconds < 0.995 * limit:
            return f"{max(float(f'{seconds / size:.2g}'), 0.1):,g} {unit}"
    return f"{power('10', round(math.log10(seconds / 3.156e7)))} years"


def unused_name(stem: str, taken: Container[str], joint: str = " ") -> str:
    """`stem` or, if that is taken, `stem 2`, `stem 3` and so on."""
    names = chain([stem], (f"{stem}{joint}{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def shortened(text: str, most: int) -> str:
    """Without its middle, if it is too long: names often differ only at the end."""
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"
