"""Distributions made from others: truncation, mixtures, extra zeros and ordered categories."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from core.cancel import checkpoint
from core.distributions.base import Distribution, Support, guarded, spread
from core.distributions.families import FAMILIES
from core.fit import Array
from core.graph import (
    Dim,
    Node,
    add_all,
    as_node,
    equal,
    floor,
    gather,
    index,
    inv_logit,
    literal,
    log,
    maximum,
    minimum,
    stack,
    where,
)
from core.graph.operations import (
    log1m,
    log1m_exp,
    log_diff_exp,
    logaddexp,
    require,
    softplus,
    times,
)

# Draws outside a truncation are tried again while that costs less than the inverse CDF.
_FEWEST_REJECTIONS, _MOST_REJECTIONS, _LEAST_YIELD = 20, 500, 0.005


class Truncated(Distribution):
    """`base T[low, high]`, with both bounds included, and normalised."""

    def __init__(self, base: Distribution, low: Node | None, high: Node | None) -> None:
        self.base, self.low, self.high = base, low, high
        self.discrete = base.discrete
        self.proper = base.proper or all(edge is not None for edge in self.support())

    @property
    def nodes(self) -> tuple[Node, ...]:
        return (*self.base.nodes, *(edge for edge in (self.low, self.high) if edge is not None))

    def with_nodes(self, change: Callable[[Node], Node]) -> Self:
        low, high = (None if edge is None else change(edge) for edge in (self.low, self.high))
        return type(self)(self.base.with_nodes(change), low, high)

    def support(self) -> Support:
        low, high = self.low, self.high
        if self.discrete:
            low, high = low and -floor(-low), high and floor(high)
        base_low, base_high = self.base.support()
        return _tighter(maximum, low, base_low), _tighter(minimum, high, base_high)

    def conditions(self) -> list[Node]:
        return self.base.conditions()

    def _log_mass(self, low: Node | None, high: Node | None) -> Node:
        """The base's log probability from `low` to `high`."""
        base = self.base
        if low is None:
            return literal(0) if high is None else base.log_cdf(high)
        below = -floor(-low) - 1 if self.discrete else low
        if high is None:
            return base.log_sf(below)
        # Subtract in whichever tail is the smaller, where no digits are lost.
        return where(
            base.log_cdf(below) < math.log(0.5),
            log_diff_exp(base.log_cdf(high), base.log_cdf(below)),
            log_diff_exp(base.log_sf(below), base.log_sf(high)),
        )

    def _normalised(self, log_mass: Node) -> Node:
        if not self.base.proper:
            return log_mass
        whole = self._log_mass(self.low, self.high)
        return require(whole > -math.inf, log_mass - whole)

    def _uniform(self) -> Distribution | None:
        """A flat prior between two bounds is a Uniform."""
        low, high = self.support()
        if self.base.proper or low is None or high is None:
            return None
        return FAMILIES["Uniform"](low, high)

    def log_density(self, x: Node) -> Node:
        if uniform := self._uniform():
            return uniform.log_density(x)
        density = self._normalised(self.base.log_density(x))
        if self.low is not None:
            density = require(x >= self.low, density)
        return density if self.high is None else require(x <= self.high, density)

    def log_cdf(self, x: Node) -> Node:
        if uniform := self._uniform():
            return uniform.log_cdf(x)
        mass = self._normalised(self._log_mass(self.low, _tighter(minimum, x, self.high)))
        return mass if self.low is None else where(x < self.low, -math.inf, mass)

    def log_sf(self, x: Node) -> Node:
        if uniform := self._uniform():
            return uniform.log_sf(x)
        above = floor(x) + 1 if self.discrete else x
        mass = self._normalised(self._log_mass(_tighter(maximum, above, self.low), self.high))
        return mass if self.high is None else where(above > self.high, -math.inf, mass)

    def mean(self) -> Node | None:
        return uniform.mean() if (uniform := self._uniform()) else None

    def sample(self, rng: np.random.Generator, dim: Dim) -> Array:
        if uniform := self._uniform():
            return uniform.sample(rng, dim)
        draws = np.full(dim.size, np.nan)
        if not self.proper:
            return draws
        pending = np.arange(dim.size)
        for attempt in range(_MOST_REJECTIONS):
            checkpoint()
            rest, left = self.at_rows(pending)
            tried = draws[pending] = rest.base.sample(rng, left)
            low = -np.inf if rest.low is None else rest.low.value
            high = np.inf if rest.high is None else rest.high.value
            pending = pending[(tried < low) | (tried > high)]
            if not len(pending):
                return draws
            if attempt >= _FEWEST_REJECTIONS and len(pending) > (1 - _LEAST_YIELD) * left.size:
                break
        rest, left = self.at_rows(pending)
        possible = spread(rest._normalised(literal(0)), left) > -np.inf
        draws[pending] = np.where(possible, rest.invert(rng.random(left.size), left), np.nan)
        return draws


class Mixture(Distribution):
    """`first` with probability `weight`, otherwise `second`."""

    def __init__(self, weight: Node, first: Distribution, second: Distribution) -> None:
        self.weight, self.first, self.second = weight, first, second
        self.discrete = first.discrete
        self.proper = first.proper and second.proper

    @property
    def nodes(self) -> tuple[Node, ...]:
        return (self.weight, *self.first.nodes, *self.second.nodes)

    def with_nodes(self, change: Callable[[Node], Node]) -> Self:
        first, second = self.first.with_nodes(change), self.second.with_nodes(change)
        return type(self)(change(self.weight), first, second)

    def support(self) -> Support:
        (low, high), (other_low, other_high) = self.first.support(), self.second.support()
        return (
            low and other_low and minimum(low, other_low),
            high and other_high and maximum(high, other_high),
        )

    def conditions(self) -> list[Node]:
        # An impossible argument rules the point out; it does not just switch one component off.
        own = [self.weight >= 0, self.weight <= 1]
        return [*own, *self.first.conditions(), *self.second.conditions()]

    def _mixed(self, first: Node, second: Node) -> Node:
        mixed = logaddexp(log(self.weight) + first, log1m(self.weight) + second)
        return guarded(mixed, self.conditions())

    def log_density(self, x: Node) -> Node:
        return self._mixed(self.first.log_density(x), self.second.log_density(x))

    def log_cdf(self, x: Node) -> Node:
        return self._mixed(self.first.log_cdf(x), self.second.log_cdf(x))

    def log_sf(self, x: Node) -> Node:
        return self._mixed(self.first.log_sf(x), self.second.log_sf(x))

    def mean(self) -> Node | None:
        first, second = self.first.mean(), self.second.mean()
        return first and second and self.weight * first + (1 - self.weight) * second

    def sample(self, rng: np.random.Generator, dim: Dim) -> Array:
        takes_first = FAMILIES["Bernoulli"](self.weight).sample(rng, dim)
        draws = np.where(takes_first, self.first.sample(rng, dim), self.second.sample(rng, dim))
        return np.where(np.isnan(takes_first), np.nan, draws)


class ZeroInflated(Mixture):
    """A mixture of a certain zero and a count, which is `second`."""

    @classmethod
    def of(cls, p_zero: Node, base: Distribution) -> Self:
        return cls(p_zero, FAMILIES["DiscreteUniform"](0, 0), base)


class OrderedLogistic(Distribution):
    """Categories 1 to K, where Pr(y <= k) = inv_logit(cut[k] - eta)."""

    discrete = True

    def __init__(self, eta: Node, cuts: Sequence[Node]) -> None:
        self.eta, self.cuts = eta, tuple(cuts)

    @property
    def nodes(self) -> tuple[Node, ...]:
        return (self.eta, *self.cuts)

    def with_nodes(self, change: Callable[[Node], Node]) -> Self:
        return type(self)(change(self.eta), [change(cut) for cut in self.cuts])

    def support(self) -> Support:
        return literal(1), literal(len(self.cuts) + 1)

    def log_density(self, x: Node) -> Node:
        # The difference of two logistic CDFs, as a product that loses no digits.
        cuts, last = self.cuts, len(self.cuts) + 1
        widths = [log1m_exp(low - high) for low, high in pairwise(cuts)]
        density = (
            _pick(x, [0, *widths, 0])
            - times(x < last, softplus(self.eta - _pick(x, [*cuts, 0])))
            - times(x > 1, softplus(_pick(x, [0, *cuts]) - self.eta))
        )
        return guarded(density, [*self.conditions(), x >= 1, x <= last, equal(floor(x), x)])

    def conditions(self) -> list[Node]:
        return [low <= high for low, high in pairwise(self.cuts)]

    def _margin(self, x: Node) -> Node:
        return _pick(floor(x) + 1, [-math.inf, *self.cuts, math.inf]) - self.eta

    def log_cdf(self, x: Node) -> Node:
        return -softplus(-self._margin(x))

    def log_sf(self, x: Node) -> Node:
        return -softplus(self._margin(x))

    def mean(self) -> Node:
        return 1 + add_all([inv_logit(self.eta - cut) for cut in self.cuts])

    def sample(self, rng: np.random.Generator, dim: Dim) -> Array:
        latent = spread(self.eta, dim) + rng.logistic(size=dim.size)
        passed = np.sum([latent > spread(cut, dim) for cut in self.cuts], axis=0)
        return np.where(np.isnan(latent), np.nan, 1.0 + passed)


def _pick(k: Node, choices: Sequence[Node | float]) -> Node:
    """The k-th choice, from 1; the first or the last if k is beyond them."""
    nodes = [as_node(choice) for choice in choices]
    if k.is_data and not any(node.dim for node in nodes):
        positions = np.clip(np.nan_to_num(k.value), 1, len(nodes)) - 1
        return gather(stack(nodes, Dim("categories", len(nodes))), index(positions, k.dim))
    picked = nodes[0]
    for position, node in enumerate(nodes[1:], start=2):
        picked = where(k >= position, node, picked)
    return picked


def _tighter(choose: Callable[..., Node], edge: Node | None, other: Node | None) -> Node | None:
    return choose(edge, other) if edge and other else edge or other
