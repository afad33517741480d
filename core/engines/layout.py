"""Points hold the parameters alone, in their priors' order. A Fit's rows hold every result."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from core.fit import Array, Quantity
from core.graph import Node, evaluate
from core.model import Model


def unknowns(model: Model) -> list[Quantity]:
    """A quantity for each column of a point."""
    return [quantity for parameter in model.parameters for quantity in parameter.quantities]


def columns_of_unknowns(model: Model) -> NDArray[np.intp]:
    """Where each column of a point lies in a Fit's rows."""
    places = {quantity.name: place for place, quantity in enumerate(model.quantities)}
    return np.array([places[quantity.name] for quantity in unknowns(model)], np.intp)


def bind_points(model: Model, points: Array) -> dict[Node, Array]:
    values, start = {}, 0
    for parameter in model.parameters:
        values[parameter.node] = points[:, start : start + parameter.node.size]
        start += parameter.node.size
    return values


def with_definitions(model: Model, points: Array) -> Array:
    values = evaluate([result.node for result in model.results], bind_points(model, points))
    blocks = [
        np.broadcast_to(value, (len(points), len(result.quantities)))
        for result, value in zip(model.results, values, strict=True)
    ]
    return np.concatenate([np.empty((len(points), 0)), *blocks], axis=1)


def listed(names: Sequence[str]) -> str:
    """`a`, `a and b`, or `a, b, c and 5 more`."""
    shown = [*names[:3], f"{len(names) - 3:,} more"] if len(names) > 4 else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def percent(share: float) -> str:
    return "over 99.9%" if share > 0.999 else f"{share:.1%}"
