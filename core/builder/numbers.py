"""Numbers as a person would type them, and the values that a slider steps through."""

from __future__ import annotations

import math
from bisect import bisect_left
from functools import lru_cache

from core.distributions.family import Domain
from core.errors import InputError
from core.language import parse_expression
from core.language.syntax import Number
from core.language.tokens import tokenize
from core.wording import decimal_places, number_text

Ladder = tuple[float, ...]
_DECADE = (*range(10, 30), *range(30, 60, 2), *range(60, 100, 5))


def is_number(text: str) -> bool:
    return "".join(token.kind for token in tokenize(text)) in ("number", "-number", "+number")


def read_number(text: str) -> float:
    """As the notation reads it, so that `1,5` is refused rather than guessed at."""
    number = parse_expression(text) if is_number(text) else None
    if not isinstance(number, Number):
        cause = f"{text.strip()} is not a number." if text.strip() else "A number is missing."
        raise InputError(cause, "Type one such as 2 or 0.5.")
    return number.value


def tidy(value: float, digits: int = 2) -> float:
    return float(f"{value:.{digits}g}") + 0.0


def tidy_text(value: float, digits: int = 2) -> str:
    return number_text(tidy(value, digits))


def tidy_centre(value: float, spread: float) -> float:
    """`value` with only the digits that matter beside `spread`."""
    return float(round(value, decimal_places(spread / 3, 1))) + 0.0


def round_up(value: float) -> float:
    """The least of 1, 2, 5, 10, 20... that reaches a positive value."""
    power = 10.0 ** math.floor(math.log10(value))
    return tidy(next(step * power for step in (1, 2, 5, 10, 20) if step * power >= value * 0.999))


@lru_cache(maxsize=512)
def ladder(
    value: float,
    domain: Domain,
    spread: float = 0.0,
    limits: tuple[float, float] = (-math.inf, math.inf),
) -> Ladder:
    """Round values around `value`, itself among them. `spread` says what a large move is."""
    if not (value == 0 or 1e-100 < abs(value) < 1e100) or spread > 1e100:
        return (value,)
    if domain == "probability":
        rungs = [step / 100 for step in range(1, 100)]
    elif domain in ("count", "whole"):
        reach = max(10, int(round_up(2 * abs(value) or 1)))
        top = int(limits[1]) if 0 < limits[1] <= 10 * reach else reach
        bottom = 0 if domain == "count" else -reach
        rungs = [float(step) for step in range(bottom, top + 1, max(1, top // 200))]
    elif domain in ("positive", "non-negative"):
        centre = value if value > 0 else 1.0
        power = math.floor(math.log10(centre))
        spaced = (float(f"{step}e{e - 1}") for e in range(power - 2, power + 3) for step in _DECADE)
        rungs = [rung for rung in spaced if centre / 30 <= rung <= centre * 30]
    else:
        step = round_up(max(2 * spread or abs(value), 1e-9 * abs(value), 1e-100 * bool(value)) or 2)
        step /= 50
        middle = round(value / step)
        rungs = [tidy((middle + offset) * step, 14) for offset in range(-50, 51)]
    return tuple(sorted({value, *(rung for rung in rungs if limits[0] <= rung <= limits[1])}))


def nearest_rung(rungs: Ladder, value: float) -> int:
    at = bisect_left(rungs, value)
    return min(range(max(at - 1, 0), min(at + 1, len(rungs))), key=lambda n: abs(rungs[n] - value))
