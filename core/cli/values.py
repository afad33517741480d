"""Reading an option's value. Each complaint says how to write it."""

from __future__ import annotations

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from core.settings import GridRange

_CM_PER_UNIT = {"cm": 1.0, "mm": 0.1, "in": 2.54, None: 1.0}
PICTURE_ENDINGS = (".png", ".svg", ".pdf", ".gif")
TABLE_ENDINGS = (".csv", ".tsv", ".md", ".tex")


def whole(least: int, most: int = 2**63 - 1) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not re.fullmatch(r"[+-]?\d{1,19}", text.strip()) or not least <= int(text) <= most:
            span = f"from {least:,} to {most:,}" if most < 2**32 else f"of {least:,} or more"
            raise ArgumentTypeError(f"{text!r} is not a whole number {span}")
        return int(text)

    return read


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number; write it like 0.5 or 1e-3")


def between(low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        if not low < (value := number(text)) < high:
            span = f"between {low:g} and {high:g}" if high < math.inf else f"above {low:g}"
            raise ArgumentTypeError(f"{text} is not {span}")
        return value

    return read


def centimetres(text: str) -> float:
    match = re.fullmatch(r"(.*?)\s*(cm|mm|in)?", text)
    length = number(match[1]) * _CM_PER_UNIT[match[2]] if match else math.nan
    if not 2 <= length <= 500:
        raise ArgumentTypeError(f"{text} is not from 2 to 500 cm; write it like 12cm or 3.5in")
    return length


def _named(text: str, form: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name.strip() or not value:
        raise ArgumentTypeError(f"{text!r} is not in the form {form}")
    return name.strip(), value


def start(text: str) -> tuple[str, float]:
    name, value = _named(text, "NAME=VALUE")
    return name, number(value)


def plot_option(text: str) -> tuple[str, str]:
    return _named(text, "NAME=VALUE")


def grid_range(text: str) -> tuple[str, GridRange]:
    form = "NAME=LOW:HIGH:POINTS"
    name, value = _named(text, form)
    if value.count(":") != 2:
        raise ArgumentTypeError(f"{text!r} is not in the form {form}")
    low, high, points = value.split(":")
    return name, GridRange(number(low), number(high), whole(2)(points))


def output(*endings: str) -> Callable[[str], Path]:
    """Checked now, so that a long run is not lost to a slip in a file's name."""

    def read(text: str) -> Path:
        path = Path(text)
        if path.suffix.lower() not in endings:
            raise ArgumentTypeError(f"{text!r} must end in {' or '.join(endings)}")
        if not path.parent.is_dir():
            raise ArgumentTypeError(f"there is no folder {str(path.parent)!r}; make it first")
        return path

    return read


def plot(text: str) -> tuple[str, Path]:
    kind, _, path = text.partition("=")
    if not kind or not path:
        raise ArgumentTypeError(f"{text!r} is not in the form KIND=FILE, like trace=trace.png")
    return kind, output(*PICTURE_ENDINGS, *TABLE_ENDINGS)(path)


def names(text: str) -> list[str]:
    """Split at commas, except those in brackets, as in `Rho[1,2]`."""
    return [name.strip() for name in re.findall(r"(?:\[[^\]]*\]|[^,])+", text) if name.strip()]
