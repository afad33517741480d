"""A Family is one entry in the table of distributions; Standard is a family with its arguments."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from core.distributions.base import Distribution, Support, guarded, spread
from core.fit import Array
from core.graph import Dim, Node, as_node, equal, floor, where

Formula = Callable[..., Node]
Domain = Literal["real", "positive", "non-negative", "probability", "count", "whole"]


@dataclass(frozen=True)
class Argument:
    name: str
    domain: Domain
    default: float  # what a new card starts with

    def conditions(self, value: Node) -> list[Node]:
        """What a possible value satisfies. Only data are held to being whole."""
        checks = []
        if self.domain == "positive":
            checks.append(value > 0)
        if self.domain in ("non-negative", "probability", "count"):
            checks.append(value >= 0)
        if self.domain == "probability":
            checks.append(value <= 1)
        if self.domain in ("count", "whole") and value.is_data:
            checks.append(equal(floor(value), value))
        return checks


@dataclass(frozen=True, kw_only=True)
class Family:
    """Formulas take x and then the arguments, and need only be right inside the support."""

    name: str
    kind: Literal["Real", "Positive", "Bounded", "Counts"]
    arguments: tuple[Argument, ...]
    use: str  # when to choose it, in a line
    log_density: Formula
    log_cdf: Formula | None = None  # None, like `draw`, for an improper family
    log_sf: Formula | None = None
    draw: Callable[..., Any] | None = None  # of (rng, *arrays)
    mean: Callable[..., Node | float] | None = None
    support: Callable[..., tuple[Node | float | None, Node | float | None]] | None = None
    excludes_low: bool = False  # the formula is undefined at the lower bound itself
    aliases: tuple[str, ...] = ()  # other names, for exactly these arguments
    location: str | None = None  # the arguments that shift and stretch it, if any do
    scale: str | None = None
    on_log_scale: bool = False  # they shift and stretch log(x)
    stan: str | None = None  # with {argument} for each argument; None where no prior is written
    pymc: str = ""

    @property
    def discrete(self) -> bool:
        return self.kind == "Counts"

    @property
    def proper(self) -> bool:
        return self.draw is not None

    def __call__(self, *arguments: Node | float) -> Standard:
        return Standard(self, tuple(map(as_node, arguments)))


class Standard(Distribution):
    def __init__(self, family: Family, arguments: tuple[Node, ...]) -> None:
        self.family = family
        self.arguments = arguments
        self.discrete = family.discrete
        self.proper = family.proper

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self.arguments

    def with_nodes(self, change: Callable[[Node], Node]) -> Self:
        return type(self)(self.family, tuple(map(change, self.arguments)))

    @property
    def location(self) -> Node | None:
        return self._named(self.family.location)

    @property
    def scale(self) -> Node | None:
        return self._named(self.family.scale)

    def _named(self, name: str | None) -> Node | None:
        pairs = zip(self.family.arguments, self.arguments, strict=True)
        return next((node for argument, node in pairs if argument.name == name), None)

    def support(self) -> Support:
        if self.family.support is None:
            return None if self.family.kind == "Real" else as_node(0), None
        low, high = self.family.support(*self.arguments)
        return None if low is None else as_node(low), None if high is None else as_node(high)

    def conditions(self) -> list[Node]:
        pairs = zip(self.family.arguments, self.arguments, strict=True)
        checks = [check for argument, node in pairs for check in argument.conditions(node)]
        low, high = self.support()
        if low is not None and high is not None:
            checks.append(low <= high if self.discrete else low < high)
        return checks

    def log_density(self, x: Node) -> Node:
        low, high = self.support()
        checks = self.conditions()
        if low is not None:
            checks.append(x > low if self.family.excludes_low else x >= low)
        if high is not None:
            checks.append(x <= high)
        if self.discrete:
            checks.append(equal(floor(x), x))
        return guarded(self.family.log_density(x, *self.arguments), checks)

    def log_cdf(self, x: Node) -> Node:
        return self._tail(self.family.log_cdf, x, -math.inf, 0)

    def log_sf(self, x: Node) -> Node:
        return self._tail(self.family.log_sf, x, 0, -math.inf)

    def _tail(self, formula: Formula | None, x: Node, below: float, above: float) -> Node:
        if formula is None:
            return as_node(math.nan)
        x = floor(x) if self.discrete else x
        low, high = self.support()
        result = formula(x, *self.arguments)
        if low is not None:
            result = where(x < low if self.discrete else x <= low, below, result)
        if high is not None:
            result = where(x >= high, above, result)
        return guarded(result, self.conditions())

    def mean(self) -> Node | None:
        return None if self.family.mean is None else as_node(self.family.mean(*self.arguments))

    def sample(self, rng: np.random.Generator, dim: Dim) -> Array:
        draws = np.full(dim.size, np.nan)
        if self.family.draw is not None:
            arrays = [spread(node, dim) for node in self.arguments]
            tests = [*map(np.isfinite, arrays), *(spread(c, dim) != 0 for c in self.conditions())]
            possible = np.logical_and.reduce(tests)
            with np.errstate(all="ignore"):
                draws[possible] = self.family.draw(rng, *(array[possible] for array in arrays))
        return draws
