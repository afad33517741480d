"""A Model: model text bound to its data, as graph nodes, with each term kept apart."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.data.table import Table
from core.distributions import Distribution, Joint
from core.errors import InputError, Span
from core.fit import Array, Quantity
from core.graph import Node


@dataclass(frozen=True, eq=False)
class Result:
    """A parameter, or a scalar or per-level definition, with a quantity for each element.

    A parameter's node is a graph variable, on the user's own scale. Each cutpoint and each
    correlation is a scalar Result of its own.
    """

    name: str
    node: Node
    quantities: tuple[Quantity, ...]


@dataclass(frozen=True, eq=False)
class Prior:
    """One parameter under a Distribution, or several under a Joint."""

    parameters: tuple[Result, ...]
    distribution: Distribution | Joint
    span: Span

    @property
    def log_density(self) -> Node:
        """A scalar, or a value for each level."""
        nodes = [parameter.node for parameter in self.parameters]
        if isinstance(self.distribution, Joint):
            return self.distribution.log_density(nodes)
        return self.distribution.log_density(nodes[0])


@dataclass(frozen=True, eq=False)
class Likelihood:
    """One observed line. Its nodes are scalars or run over `observed.dim`."""

    name: str
    observed: Node  # data, after any transform on the left of `~`; 1..K for an ordered outcome
    distribution: Distribution
    rows: NDArray[np.int64]  # each value's row in the table or typed-in list, from 0
    span: Span
    censored: Node | None = None  # data: 1 where the true value is at least the observed one
    log_jacobian: Node | None = None  # data: from the transformed scale back to the outcome's own

    @property
    def log_density(self) -> Node:
        """For each row, on the outcome's own scale."""
        term = self.distribution.log_likelihood(self.observed, self.censored)
        return term if self.log_jacobian is None else term + self.log_jacobian


@dataclass(frozen=True, eq=False)
class Model:
    text: str
    table: Table | None
    priors: tuple[Prior, ...]  # each after those that it depends on
    likelihoods: tuple[Likelihood, ...]
    results: tuple[Result, ...]  # in the order of a Fit's columns
    warnings: tuple[InputError, ...] = ()
    build_seconds: float = 0.0

    @property
    def parameters(self) -> tuple[Result, ...]:
        return tuple(parameter for prior in self.priors for parameter in prior.parameters)

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        return tuple(quantity for result in self.results for quantity in result.quantities)

    def bind(self, draws: Array) -> dict[Node, Array]:
        """The parameters' values, for `evaluate`, from rows laid out as a Fit's are."""
        values, start = {}, 0
        for result in self.results:
            stop = start + len(result.quantities)
            if result.node.is_variable:
                values[result.node] = draws[:, start:stop]
            start = stop
        return values
