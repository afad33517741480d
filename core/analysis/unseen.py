"""Levels in new data that the fit never saw: meant as new, or mistyped."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from core.analysis.typed import NEW_LEVEL
from core.fit import Quantity
from core.language.new_data import NewData
from core.model import Model
from core.wording import listed, nearest

_MOST_CHECKED = 20  # a table with more new levels than this is about new levels


def likely_slips(model: Model, new: NewData) -> Iterator[tuple[str, str, str]]:
    """A group, a new label, and a fitted label that is very like it. Site 12 is not like site 1."""
    pairs = (pair for each in _unseen(new) for pair in zip(each.dims, each.labels, strict=True))
    for group, label in islice(dict.fromkeys(pairs), _MOST_CHECKED):
        fitted = {
            each.labels[each.dims.index(group)]: None
            for each in model.quantities
            if group in each.dims
        }
        alike = (other for other in fitted if _digits(other) == _digits(label))
        if label not in fitted and (near := nearest(label, alike, cutoff=0.8)):
            yield group, label, near


def unseen_notes(model: Model, new: NewData) -> tuple[str, ...]:
    levels = {f"{' and '.join(each.dims)} {', '.join(each.labels)}": None for each in _unseen(new)}
    if not levels:
        return ()
    slips = islice(likely_slips(model, new), 4)
    return (
        f"Not in the fitted data: {listed(list(levels), 4)}. "
        "The effect of a new level is drawn from its group's distribution."
        + "".join(f" Is {label} meant to be {near}?" for _, label, near in slips),
    )


def _unseen(new: NewData) -> Iterator[Quantity]:
    for prior in new.unseen:
        for quantity in prior.parameters[0].quantities:
            is_declared_new = any(label.startswith(NEW_LEVEL) for label in quantity.labels)
            if quantity.dims != ("row",) and not is_declared_new:
                yield quantity


def _digits(label: str) -> str:
    return "".join(filter(str.isdigit, label))
