"""What every distribution can do. Its arguments are graph nodes, and so are its densities."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.fit import Array
from core.graph import (
    Dim,
    Node,
    bounds,
    data,
    evaluate,
    exp,
    has_jumps,
    inv_logit,
    log,
    where,
)
from core.graph.operations import require, softplus

Support = tuple[Node | None, Node | None]  # inclusive; None is no bound
Values = Mapping[Node, Array]


class Distribution(ABC):
    """The distribution of one number, or of one for each row or level."""

    discrete: bool = False
    proper: bool = True

    @property
    @abstractmethod
    def nodes(self) -> tuple[Node, ...]:
        """Every argument, those of any distribution inside this one included."""

    @abstractmethod
    def with_nodes(self, change: Callable[[Node], Node]) -> Self: ...

    @abstractmethod
    def support(self) -> Support: ...

    @abstractmethod
    def log_density(self, x: Node) -> Node:
        """With all its constants; minus infinity at an impossible value or argument."""

    @abstractmethod
    def log_cdf(self, x: Node) -> Node: ...

    @abstractmethod
    def log_sf(self, x: Node) -> Node:
        """The log probability of a value above x."""

    @abstractmethod
    def mean(self) -> Node | None:
        """None where there is no formula; NaN or infinite where there is no mean."""

    @abstractmethod
    def sample(self, rng: np.random.Generator, dim: Dim) -> Array:
        """One draw for each element of `dim`, where every argument is data."""

    def conditions(self) -> list[Node]:
        """What the arguments must satisfy."""
        return []

    def log_at_least(self, x: Node) -> Node:
        return self.log_sf(x - 1 if self.discrete else x)

    def log_likelihood(self, observed: Node, censored: Node | None) -> Node:
        density = self.log_density(observed)
        return (
            density if censored is None else where(censored, self.log_at_least(observed), density)
        )

    def has_jumps(self, *, observed: bool) -> bool:
        """Whether the density can leap as a parameter moves, which a gradient does not foresee."""
        moving_edge = any(edge is not None and not edge.is_data for edge in self.support())
        return has_jumps(self.nodes) or (observed and moving_edge and not self.discrete)

    def limits(self) -> tuple[float, float]:
        """Numbers that the support never passes, whatever the parameters are."""
        low, high = self.support()
        return (
            -math.inf if low is None else bounds(low)[0],
            math.inf if high is None else bounds(high)[1],
        )

    def constrain(self, free: Node) -> tuple[Node, Node]:
        return constrain(free, *self.support())

    def draw(self, values: Values, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        """A (draws, size) array, given the parameters; NaN where an argument is impossible."""
        flat = Dim("draws", shape[0] * shape[1])
        return self._flattened(values, shape, flat).sample(rng, flat).reshape(shape)

    def quantile(self, values: Values, probability: Array) -> Array:
        """The inverse of the CDF, at a (draws, size) array of probabilities."""
        flat = Dim("draws", probability.size)
        fixed = self._flattened(values, probability.shape, flat)
        return fixed.invert(probability.ravel(), flat).reshape(probability.shape)

    def invert(self, probability: Array, dim: Dim) -> Array:
        found = np.empty(dim.size)
        for upper in (False, True):  # each tail is exact only in its own function
            rows = np.flatnonzero((probability > 0.5) == upper)
            if len(rows):
                part, part_dim = self.at_rows(rows)
                found[rows] = part._bisect(probability[rows], part_dim, upper=upper)
        return np.round(found) if self.discrete else found

    def _bisect(self, probability: Array, dim: Dim, *, upper: bool) -> Array:
        """Over the floats in their order, which ends on the last bit in 64 steps."""
        low, high = (_ordinal(np.full(dim.size, limit)) for limit in (-1e300, 1e300))
        with np.errstate(divide="ignore"):
            tail = wanted = np.log(1 - probability if upper else probability)
        for _ in range(64):
            checkpoint()
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            tail = (self.log_sf if upper else self.log_cdf)(data(_from_ordinal(middle), dim)).value
            reached = tail <= wanted if upper else (tail >= wanted) & (tail > -np.inf)
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        return np.where(np.isnan(tail), np.nan, _from_ordinal(high))

    def at_rows(self, rows: NDArray[np.intp]) -> tuple[Self, Dim]:
        """For some of its elements, where every argument is data."""
        dim = Dim("draws", len(rows))
        return self.with_nodes(lambda n: data(n.value[rows], dim) if n.dim else n), dim

    def _flattened(self, values: Values, shape: tuple[int, ...], flat: Dim) -> Self:
        varying = [node for node in self.nodes if node.dim or not node.is_data]
        fixed = {
            node: data(np.broadcast_to(array, shape).ravel(), flat)
            for node, array in zip(varying, evaluate(varying, values), strict=True)
        }
        return self.with_nodes(lambda node: fixed.get(node, node))


class Joint(ABC):
    """The distribution of several parameters together."""

    discrete: bool = False
    proper: bool = True

    @property
    @abstractmethod
    def nodes(self) -> tuple[Node, ...]: ...

    @abstractmethod
    def with_nodes(self, change: Callable[[Node], Node]) -> Self: ...

    @abstractmethod
    def log_density(self, xs: Sequence[Node]) -> Node: ...

    @abstractmethod
    def constrain(self, free: Sequence[Node]) -> tuple[list[Node], Node]:
        """Values from unbounded ones, each rising with its own, and the log Jacobian."""

    @abstractmethod
    def draw(self, values: Values, rng: np.random.Generator, shape: tuple[int, int]) -> list[Array]:
        """A (draws, size) array for each parameter."""

    def limits(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def has_jumps(self, *, observed: bool) -> bool:
        return has_jumps(self.nodes)


def constrain(free: Node, low: Node | None, high: Node | None) -> tuple[Node, Node]:
    """A value between the bounds that rises with an unbounded one, and the log Jacobian."""
    if low is None:
        return (free, data(0.0)) if high is None else (high - exp(-free), -free)
    # Leaving out "0 +" and "1 *" lets a later log or logit cancel the transform.
    from_zero = bounds(low) == (0, 0)
    if high is None:
        return exp(free) if from_zero else low + exp(free), free
    width = high - low
    part = inv_logit(free) if bounds(width) == (1, 1) else width * inv_logit(free)
    return part if from_zero else low + part, log(width) + free - 2 * softplus(free)


def guarded(density: Node, checks: Sequence[Node]) -> Node:
    for check in checks:
        density = require(check, density)
    return density


def spread(node: Node, dim: Dim) -> Array:
    """A data node's value for each element of `dim`."""
    return np.broadcast_to(node.value, dim.size)


def _ordinal(x: Array) -> NDArray[np.int64]:
    return np.where(x < 0, -(-x).view(np.int64), x.view(np.int64))


def _from_ordinal(ordinal: NDArray[np.int64]) -> Array:
    return np.copysign(np.abs(ordinal).view(np.float64), ordinal)
