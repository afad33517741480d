"""An arrow that passed behind a node would seem to come from it, so it goes round."""

from __future__ import annotations

import math
from collections.abc import Sequence

from core.builder.layout import Box

_CLEARANCES = (0.2, 0.45, 0.8)
_ACROSS = 0.7  # of a node's width, since an oval leaves its box's corners free


def way_round(tail: Box, head: Box, others: Sequence[Box]) -> Box | None:
    """Where an arrow should bend. None if it may go straight, or if one bend does not help."""
    bends = [
        Box(0, 0, box.x + dx * (box.width / 2 + gap), box.y + dy * (box.height / 2 + gap))
        for box in others
        if crosses(tail, head, box)
        for gap in _CLEARANCES
        for dx, dy in ((0, -1), (0, 1), (-1, 0), (1, 0))
    ]
    bends.sort(key=lambda bend: _length(tail, bend) + _length(bend, head))
    for bend in bends:
        if not any(crosses(tail, bend, box) or crosses(bend, head, box) for box in others):
            return bend
    return None


def crosses(start: Box, end: Box, box: Box) -> bool:
    """Whether the line between two centres passes through a box."""
    first, last = 0.0, 1.0
    for at, step, size in (
        (start.x - box.x, end.x - start.x, _ACROSS * box.width),
        (start.y - box.y, end.y - start.y, box.height),
    ):
        half = size / 2
        if step:
            enters, leaves = sorted(((-half - at) / step, (half - at) / step))
            first, last = max(first, enters), min(last, leaves)
        elif abs(at) > half:
            return False
    return first < last


def _length(start: Box, end: Box) -> float:
    return math.hypot(end.x - start.x, end.y - start.y)
