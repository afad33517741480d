"""Priors over several parameters: correlated effects, correlation matrices, ordered cutpoints."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from typing import Self

import numpy as np

from core.distributions.base import Distribution, Joint, Values, constrain, guarded
from core.distributions.matrices import Matrix, cholesky, solve_lower
from core.fit import Array
from core.graph import Node, add_all, evaluate, exp, literal, log, square, tanh, variable
from core.graph.operations import LOG_ROOT_TWO_PI, lbeta, softplus


def correlation_pairs(size: int) -> list[tuple[int, int]]:
    """The order in which correlations are listed: (0, 1), (0, 2), (1, 2)..."""
    return list(combinations(range(size), 2))


def _correlation_factor(correlations: Sequence[Node], size: int) -> Matrix:
    matrix = [[literal(1)] * size for _ in range(size)]
    for (row, column), value in zip(correlation_pairs(size), correlations, strict=True):
        matrix[row][column] = matrix[column][row] = value
    return cholesky(matrix)


class MVNormal(Joint):
    def __init__(
        self, means: Sequence[Node], scales: Sequence[Node], correlations: Sequence[Node]
    ) -> None:
        self.means, self.scales, self.correlations = (*means,), (*scales,), (*correlations,)

    @property
    def nodes(self) -> tuple[Node, ...]:
        return (*self.means, *self.scales, *self.correlations)

    def with_nodes(self, change: Callable[[Node], Node]) -> Self:
        parts = (self.means, self.scales, self.correlations)
        return type(self)(*([change(node) for node in part] for part in parts))

    def factor(self) -> Matrix:
        """The lower Cholesky factor of the covariance."""
        rows = _correlation_factor(self.correlations, len(self.means))
        return [[s * entry for entry in row] for s, row in zip(self.scales, rows, strict=True)]

    def conditions(self) -> list[Node]:
        rows = _correlation_factor(self.correlations, len(self.means))
        return [*(s > 0 for s in self.scales), *(row[-1] > 0 for row in rows)]

    def log_density(self, xs: Sequence[Node]) -> Node:
        factor = self.factor()
        standard = solve_lower(factor, [x - mean for x, mean in zip(xs, self.means, strict=True)])
        terms = [-0.5 * square(u) - log(row[-1]) for u, row in zip(standard, factor, strict=True)]
        return guarded(add_all(terms) - len(xs) * LOG_ROOT_TWO_PI, self.conditions())

    def constrain(self, free: Sequence[Node]) -> tuple[list[Node], Node]:
        return list(free), literal(0)

    def draw(self, values: Values, rng: np.random.Generator, shape: tuple[int, int]) -> list[Array]:
        noise = rng.standard_normal((len(self.means), *shape))
        return [
            evaluate([mean], values)[0]
            + sum(entry * u for entry, u in zip(evaluate(row, values), noise, strict=False))
            for mean, row in zip(self.means, self.factor(), strict=True)
        ]


class LKJ(Joint):
    """Lewandowski, Kurowicka and Joe (2009), over the correlations in `correlation_pairs` order."""

    def __init__(self, eta: Node, size: int) -> None:
        self.eta, self.size = eta, size

    @property
    def nodes(self) -> tuple[Node, ...]:
        return (self.eta,)

    def with_nodes(self, change: Callable[[Node], Node]) -> Self:
        return type(self)(change(self.eta), self.size)

    def limits(self) -> tuple[float, float]:
        return -1, 1

    def _shape(self, column: int) -> Node:
        """A partial correlation in this column is Beta(shape, shape), stretched to (-1, 1)."""
        return self.eta + 0.5 * (self.size - column - 2)

    def log_density(self, xs: Sequence[Node]) -> Node:
        diagonal = [row[-1] for row in _correlation_factor(xs, self.size)]
        shapes = [self._shape(column) for column, _ in correlation_pairs(self.size)]
        constant = add_all([(2 * b - 1) * math.log(2) + lbeta(b, b) for b in shapes])
        density = 2 * (self.eta - 1) * add_all([log(entry) for entry in diagonal]) - constant
        return guarded(density, [self.eta > 0, *(entry > 0 for entry in diagonal)])

    def constrain(self, free: Sequence[Node]) -> tuple[list[Node], Node]:
        pairs = correlation_pairs(self.size)
        factor: Matrix = [[] for _ in range(self.size)]
        log_left = [literal(0)] * self.size  # of each row's length that is not yet used
        log_jacobian = []
        for (column, row), value in zip(pairs, free, strict=True):
            log_sech = math.log(2) + value - softplus(2 * value)
            factor[row].append(tanh(value) * exp(log_left[row]))
            log_left[row] = log_left[row] + log_sech
            log_jacobian.append((self.size - column) * log_sech)
        for row, entries in enumerate(factor):
            entries.append(exp(log_left[row]))
        correlations = [
            add_all([a * b for a, b in zip(factor[i], factor[j], strict=False)]) for i, j in pairs
        ]
        return correlations, add_all(log_jacobian)

    def draw(self, values: Values, rng: np.random.Generator, shape: tuple[int, int]) -> list[Array]:
        free = {}
        for column, _ in correlation_pairs(self.size):
            b = np.broadcast_to(evaluate([self._shape(column)], values)[0], shape)
            partial = np.clip(2 * rng.beta(b, b) - 1, -1 + 1e-15, 1 - 1e-15)
            free[variable("partial")] = np.arctanh(partial)
        return evaluate(self.constrain(list(free))[0], free)


class Ordered(Joint):
    """`count` independent values from `base`, sorted."""

    def __init__(self, base: Distribution, count: int) -> None:
        self.base, self.count = base, count
        self.proper = base.proper

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self.base.nodes

    def with_nodes(self, change: Callable[[Node], Node]) -> Self:
        return type(self)(self.base.with_nodes(change), self.count)

    def limits(self) -> tuple[float, float]:
        return self.base.limits()

    def log_density(self, xs: Sequence[Node]) -> Node:
        density = add_all([self.base.log_density(x) for x in xs]) + math.lgamma(self.count + 1)
        return guarded(density, [low <= high for low, high in pairwise(xs)])

    def constrain(self, free: Sequence[Node]) -> tuple[list[Node], Node]:
        low, high = self.base.support()
        values, log_jacobian = [], []
        for unbounded in free:
            low, term = constrain(unbounded, low, high)
            values.append(low)
            log_jacobian.append(term)
        return values, add_all(log_jacobian)

    def draw(self, values: Values, rng: np.random.Generator, shape: tuple[int, int]) -> list[Array]:
        return list(
            np.sort([self.base.draw(values, rng, shape) for _ in range(self.count)], axis=0)
        )
