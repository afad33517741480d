"""Numbers as spreadsheets write them: either decimal mark, thousands, currency and per cent."""

from __future__ import annotations

import math
import re

from core.data.reading import Mark

_SYMBOLS = "$€£¥₹"
_SPACES = " \u00a0\u202f\u2009'’"
_OTHER_SIGNS = str.maketrans("−–－．，", "---.,")


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return re.compile(
        rf"(?P<before>[-+(]?[{_SYMBOLS}]?\s?[-+(]?)(?=[{mark}]?\d)"
        rf"(?P<whole>{grouped}|{in_lakhs}|\d*)(?:[{mark}](?P<fraction>\d*))?"
        rf"(?:[eE](?P<exponent>[-+]?\d{{1,4}}))?\s?(?P<after>[{_SYMBOLS}%]?\)?)"
    )


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
# What could be thousands, and a cell that shows a mark's meaning by being anything else.
_THOUSANDS = r"[1-9]\d{0,2}[.,]\d{3}"
_BEFORE, _AFTER = rf"\0[\s{_SYMBOLS}(+\-−]{{0,20}}", rf"[\s{_SYMBOLS}%)]{{0,20}}(?=\0)"
_EITHER_WAY = re.compile(rf"{_BEFORE}{_THOUSANDS}{_AFTER}")
_THOUSANDS_ALONE = re.compile(rf"[-+]?{_THOUSANDS}")
_TELLING = re.compile(
    rf"{_BEFORE}(?!{_THOUSANDS}{_AFTER})([\d{_SPACES}.,]{{0,40}}[.,]\d+(?:[eE][-+]?\d+)?){_AFTER}"
)
_SAMPLE = 2_000


def parse(cell: str, mark: Mark) -> float | None:
    match = _NUMBER[mark].fullmatch(cell.translate(_OTHER_SIGNS).removeprefix("'"))
    if match is None:
        return None
    before, after = match["before"], match["after"]
    if ("(" in before) != (")" in after) or sum(map(before.count, "-+(")) > 1:
        return None
    if "(" in before and not set(before + after) & set(_SYMBOLS):
        return None  # a loss in accounts, but elsewhere a standard error or a guess
    sign = "-" if "-" in before or "(" in before else ""
    whole = "".join(filter(str.isdecimal, match["whole"]))
    exponent = int(match["exponent"] or 0) - 2 * ("%" in after)
    return float(f"{sign}0{whole}.{match['fraction'] or 0}e{exponent}")


def is_number(cell: str) -> bool:
    return parse(cell, ".") is not None or parse(cell, ",") is not None


def mark_shown(cells: str) -> Mark | None:
    """The decimal mark that a column gives away, as `0,5` and `1,000.5` do and `1,234` does not."""
    if "." not in cells and "," not in cells:
        return None
    votes = 0
    sample_end = cells.find("\0", _SAMPLE)
    for stretch in (cells[:sample_end], cells) if sample_end > 0 else (cells,):
        for count, match in enumerate(_TELLING.finditer(f"\0{stretch}\0")):
            votes += _vote(match[1])
            if count >= 20 and votes:
                break
        if votes:
            return "." if votes > 0 else ","
    return None


def _vote(cell: str) -> int:
    """1 for a point and -1 for a comma, in a cell that cannot be thousands alone."""
    if cell.replace(".", "", 1).isdecimal():
        return 1
    return (parse(cell, ".") is not None) - (parse(cell, ",") is not None)


def first_two_way(cells: str) -> tuple[int, str] | None:
    """The row and text of the first cell that is a different number under each mark."""
    if "." not in cells and "," not in cells:
        return None
    match = _EITHER_WAY.search(f"\0{cells}\0")
    return match and (cells.count("\0", 0, match.start()), match[0][1:].strip())


def spell(value: float, mark: Mark) -> str:
    """In a form that can only be read one way."""
    if math.isnan(value):
        return ""
    text = repr(value).removesuffix(".0")
    return one_way(text).replace(".", mark)


def one_way(number: str) -> str:
    """`1.234` as `1.2340`, which cannot be taken for thousands."""
    is_two_way = number[-4:-3] == "." and _THOUSANDS_ALONE.fullmatch(number)
    return number + "0" if is_two_way else number
