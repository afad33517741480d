"""Points hold the parameters alone, in their priors' order. A Fit's rows hold every result."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from core.fit import Array, Quantity
from core.graph import Node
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
