"""An answer ready to show, and the wording of its numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from core.analysis.estimate import Estimate
from core.diagnostics.digits import UNDEFINED, supported
from core.diagnostics.intervals import Interval
from core.plots.figure import Figure, Numbers
from core.wording import percent

_MANY_POINTS = 10_000


@dataclass(frozen=True, eq=False)
class Exhibit:
    headline: str
    figure: Figure
    table: Numbers | None = None  # of text, rounded for reading
    notes: Sequence[str] = ()
    level: Literal["info", "caution"] = "info"  # of the notes


def number(value: float, estimate: Estimate, width: float = 0.0) -> str:
    """A point on the estimate's scale, to the digits that its spread and its error support.

    The end of an interval of some `width` always has enough of them to differ from the other end.
    """
    if estimate.is_stems and value in estimate.masses[0]:
        return f"{value + 0.0:.6g}"
    error = max(estimate.mcse if math.isfinite(estimate.mcse) else 0.0, estimate.sd / 200)
    if width:  # a long tail swells the sd, and says nothing of how well a quantile is known
        error = min(error, max(estimate.quantile_error, abs(value) / 200))
    return supported(value, min(error, width / 10) if width else error)


def span_text(intervals: Sequence[Interval], estimate: Estimate) -> str:
    return " and ".join(
        " to ".join(dict.fromkeys(number(end, estimate, high - low) for end in (low, high)))
        for low, high in intervals
    )


def probability(event: Estimate) -> str:
    """With its Monte Carlo error, if it has one."""
    chance = event.mean
    if event.weights is None and event.is_constant and chance in (0, 1):
        return f"{chance:g} (true in {'all' if chance else 'none of'} {len(event.values):,} draws)"
    if event.weights is not None and len(event.values) > _MANY_POINTS and chance in (0, 1):
        return "over 0.99999" if chance else "under 0.00001"  # the points miss the far tails
    if not event.mcse > 1e-12:
        return "over 0.99999" if 0.99999 < chance < 1 else f"{chance:.5g}"
    return f"{supported(chance, event.mcse / 2)} ± {rounded(event.mcse, 1)}"


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits, and with an exponent only when it is very large or small."""
    if not math.isfinite(value) or not value:
        return UNDEFINED if math.isnan(value) else f"{value + 0.0:g}"
    value = float(f"{value:.{digits - 1}e}")
    size = math.floor(math.log10(abs(value)))
    if not -6 < size < 9:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(digits - 1 - size, 0)}f}"


def fixed(value: float, places: int = 1) -> str:
    return UNDEFINED if math.isnan(value) else f"{round(value, places) + 0.0:.{places}f}"


def summary_header(prob: float) -> tuple[str, ...]:
    return "Mean", "SD", f"{percent(prob)} interval"


def summary_cells(estimate: Estimate, prob: float) -> tuple[str, ...]:
    interval = span_text([estimate.interval(prob)], estimate)
    return number(estimate.mean, estimate), rounded(estimate.sd), interval
