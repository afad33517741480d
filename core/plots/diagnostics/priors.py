"""The marginal prior of one quantity: in closed form where it has one, and otherwise simulated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from core.diagnostics.density import bulk_span, count_shares, kernel_density
from core.diagnostics.intervals import in_order
from core.distributions import Distribution
from core.fit import Array, Quantity
from core.graph import Node, at_each, data
from core.model import Model
from core.plots.figure import Range
from core.simulate import prior_draws

_MOST_DRAWS, _MOST_VALUES = 20_000, 600_000


@dataclass(frozen=True, eq=False)
class MarginalPrior:
    density: Callable[[Array], Array] | None = None  # masses, for a count; None if there is none
    span: Range | None = None  # holds nearly all of it
    note: str = ""
    is_flat: bool = False


@dataclass(eq=False)
class _Known:
    closed_forms: dict[str, MarginalPrior | None] = field(default_factory=dict)
    simulated: dict[str, MarginalPrior] = field(default_factory=dict)
    draws: Array | None = None


_known: WeakKeyDictionary[Model, _Known] = WeakKeyDictionary()


def prior_of(model: Model, name: str) -> MarginalPrior:
    if prior := closed_form_prior(model, name):
        return prior
    known = _known[model]
    if name not in known.simulated:
        known.simulated[name] = _simulated(model, name, known)
    return known.simulated[name]


def closed_form_prior(model: Model, name: str) -> MarginalPrior | None:
    """None for a definition, and for a parameter whose prior involves others."""
    known = _known.setdefault(model, _Known()).closed_forms
    if name not in known:
        known[name] = _closed_form(model, name)
    return known[name]


def _closed_form(model: Model, name: str) -> MarginalPrior | None:
    for prior in model.priors:
        distribution, parameter = prior.distribution, prior.parameters[0]
        if not isinstance(distribution, Distribution) or not name.startswith(parameter.name):
            continue
        names = [quantity.name for quantity in parameter.quantities]
        if name not in names:
            continue
        if not distribution.proper:
            return MarginalPrior(note="improper prior", is_flat=True)
        if all(node.is_data for node in distribution.nodes):
            return _of_distribution(distribution, names.index(name))
    return None


def _of_distribution(distribution: Distribution, level: int) -> MarginalPrior:
    def at_level(node: Node) -> Node:
        return data(float(node.value[level])) if node.dim else node

    fixed = distribution.with_nodes(at_level)

    def density(x: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.exp(at_each(fixed.log_density, x))

    draws = fixed.draw({}, np.random.default_rng(0), (2000, 1))
    draws = draws[np.isfinite(draws)]
    return MarginalPrior(density, bulk_span(*in_order(draws)) if len(draws) else None)


def _simulated(model: Model, name: str, known: _Known) -> MarginalPrior:
    quantities = model.quantities
    if known.draws is None:
        count = int(np.clip(_MOST_VALUES // len(quantities), 1000, _MOST_DRAWS))
        known.draws = prior_draws(model, count, np.random.default_rng(0))
    column = next(place for place, quantity in enumerate(quantities) if quantity.name == name)
    draws = known.draws[:, column]
    draws = draws[np.isfinite(draws)]
    if len(draws) < 20:
        is_improper = not all(prior.distribution.proper for prior in model.priors)
        return MarginalPrior(note="improper prior" if is_improper else "")
    return _of_draws(draws, quantities[column])


def _of_draws(draws: Array, quantity: Quantity) -> MarginalPrior:
    ordered, mass = in_order(draws)
    span, note = bulk_span(ordered, mass), "prior simulated"
    if np.array_equal(ordered, np.round(ordered)):
        return MarginalPrior(partial(count_shares, ordered), span, note)
    places, heights = kernel_density(ordered, low=quantity.low, high=quantity.high, points=4096)
    if len(places) == 0:
        return MarginalPrior()
    return MarginalPrior(lambda x: np.interp(x, places, heights, left=0, right=0), span, note)
