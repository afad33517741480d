"""A prior drawn by hand: its heights, and how a stroke of the mouse changes them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from core.builder.cards import Card, Deck
from core.builder.curves import Curves
from core.builder.edits import set_law
from core.builder.numbers import round_up, tidy, tidy_centre
from core.distributions import FAMILIES
from core.errors import Edit
from core.fit import Array
from core.wording import number_text

_KNOTS = 21
_TOP = 100
_EDGE = 0.05  # of the width
_PEAKS = 1e-100, 1e100  # beyond these, a drawing's arithmetic would overflow
Point = tuple[float, float]


@dataclass(frozen=True)
class Drawing:
    low: float
    high: float
    heights: tuple[float, ...]
    top: float  # the height of the drawing area

    @classmethod
    def on(cls, card: Card) -> Drawing | None:
        """The card's Sketch, if that is written out in numbers."""
        if card.law is None or card.law.name != "Sketch" or card.role != "parameter":
            return None
        numbers = {field.key: field.numbers for field in card.law.fields}
        match numbers.get("low"), numbers.get("high"), numbers.get("heights", ()):
            case (low,), (high,), heights if low < high and len(heights) > 1:
                peak = max(heights)
                if not _PEAKS[0] < peak < _PEAKS[1]:
                    return None
                return cls(low, high, heights, _TOP if 10 < peak <= _TOP else round_up(peak))
        return None

    @property
    def knots(self) -> Array:
        return np.linspace(self.low, self.high, len(self.heights))

    @property
    def source(self) -> str:
        return f"[{', '.join(map(number_text, self.heights))}]"

    def stroked(self, start: Point, end: Point) -> Drawing:
        """With every knot that the stroke passes moved onto it."""
        (x0, y0), (x1, y1) = sorted([start, end])
        knots = self.knots
        first, last = (int(np.argmin(np.abs(knots - x))) for x in (x0, x1))
        # A hand stops short of the frame, which would leave the outermost knots as spikes.
        margin = _EDGE * (self.high - self.low)
        first = 0 if x0 < self.low + margin else first
        last = len(knots) - 1 if x1 > self.high - margin else last
        along = (
            np.interp(knots, [x0, x1], [y0, y1]) if first < last else np.full(len(knots), end[1])
        )
        step = self.top / _TOP
        heights = list(self.heights)
        for at in range(first, last + 1):
            heights[at] = tidy(round(min(max(along[at], 0), self.top) / step) * step, 4)
        # A prior needs some area, so the last of it cannot be rubbed out.
        return replace(self, heights=tuple(heights)) if max(heights) > 0 else self


def can_sketch(card: Card) -> bool:
    if card.role != "parameter" or card.law is None:
        return False
    family = FAMILIES.get(card.law.name)
    return card.law.name == "Density" or bool(family and not family.discrete and card.law.is_fixed)


def start_sketch(deck: Deck, card: Card, curves: Curves) -> list[Edit]:
    """Turn the prior into a Sketch that traces it across the card's plot."""
    assert card.law is not None
    low, high = (tidy_centre(edge, np.ptp(curves.frame) / 6) for edge in curves.frame)
    heights = np.ones(_KNOTS)
    if curves.prior is not None:
        x, density = curves.prior
        finite = np.isfinite(density)
        if np.any(density[finite] > 0):
            heights = np.interp(np.linspace(low, high, _KNOTS), x[finite], density[finite]) + 1e-300
    is_flat = heights.min() > 0.99 * heights.max()
    scaled = np.round(heights / heights.max() * (0.5 if is_flat else 0.8) * _TOP)
    drawing = Drawing(low, high, tuple(scaled), _TOP)
    arguments = [number_text(low), number_text(high), drawing.source]
    return [set_law(deck, card.law, "Sketch", arguments)]
