"""First guesses at numbers and priors, on the scale of whatever is already known."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.builder.numbers import tidy, tidy_centre, tidy_text
from core.distributions import Argument, Family
from core.graph import Dim
from core.wording import number_text

_NORMAL_IQR = 1.349
_ENOUGH = 20_000


@dataclass(frozen=True)
class Bulk:
    """Where some values lie, roughly."""

    centre: float = 0.0
    spread: float = 1.0
    largest: float = 0.0

    @classmethod
    def of(cls, values: ArrayLike) -> Bulk:
        values = np.asarray(values, dtype=float)
        values = values[np.abs(values) < 1e50]
        if not len(values):
            return cls()
        some = values[:: len(values) // _ENOUGH + 1]
        low, centre, high = np.quantile(some, [0.25, 0.5, 0.75])
        spreads = ((high - low) / _NORMAL_IQR, some.std(), abs(centre), 1.0)
        return cls(centre, float(next(s for s in spreads if s > 1e-50)), values.max())

    @classmethod
    def of_family(cls, family: Family, arguments: list[float]) -> Bulk:
        return cls.of(family(*arguments).sample(np.random.default_rng(0), Dim("draws", 4000)))

    @property
    def size(self) -> float:
        return max(abs(self.centre), self.spread)

    def logged(self) -> Bulk:
        return Bulk(math.log(self.size), min(max(self.spread / self.size, 0.05), 1))


def argument_like(family: Family, argument: Argument, bulk: Bulk) -> float:
    """A value that puts the family near `bulk`, where the argument's part is clear."""
    near = bulk.logged() if family.on_log_scale else bulk
    if argument.name == family.location:
        return tidy_centre(near.centre, near.spread)
    if argument.name == family.scale:
        return tidy(near.spread if family.location else near.size, 1)
    if argument.name in ("low", "high") and argument.domain == "real":
        side = 1 if argument.name == "high" else -1
        edge = tidy_centre(bulk.centre + 2.5 * side * bulk.spread, bulk.spread)
        return edge if side > 0 or bulk.centre < bulk.spread / 2 else max(edge, 0)
    if argument.name == "rate" and not family.discrete:
        return tidy(family.arguments[0].default / bulk.size, 1)
    if argument.domain == "count" or (argument.domain == "whole" and argument.default):
        return max(argument.default, math.ceil(bulk.largest))
    return argument.default


def new_parameter(domain: str, bulk: Bulk) -> str:
    """A broad prior for an argument with this domain, which is expected to lie near `bulk`."""
    if domain == "probability":
        return "Uniform(0, 1)"
    if domain in ("positive", "non-negative"):
        return f"Exponential({tidy_text(1 / bulk.size, 1)})"
    if domain in ("count", "whole"):
        return f"DiscreteUniform(0, {10 * max(10, math.ceil(bulk.largest))})"
    centre = number_text(tidy_centre(bulk.centre, bulk.spread))
    return f"Normal({centre}, {tidy_text(2.5 * bulk.spread)})"


def prior_for_argument(family: Family | None, name: str, domain: str, data: Bulk) -> str:
    """A broad prior for one argument of the distribution of some data."""
    if family is not None and family.on_log_scale:
        data = data.logged()
    if family is not None and family.location and name == family.scale:
        return new_parameter(domain, Bulk(0, data.spread))
    if domain == "positive" and (family is None or name != family.scale):
        return "LogNormal(0, 3)"  # a shape or a rate, whose size the data do not show at a glance
    return new_parameter(domain, data)
