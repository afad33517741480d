"""A Model: model text bound to its data, as graph nodes, with each term kept apart."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.data.table import Column, Table
from core.distributions import Distribution, Joint
from core.errors import InputError, Span
from core.fit import Array, Quantity
from core.graph import Dim, Node, data, exp, inv_logit, maximum, square, variable
from core.wording import counted

if TYPE_CHECKING:
    from core.language.lines import Line
    from core.language.scope import Scope

Numbers = TypeVar("Numbers", Node, Array)

_NO_PARAMETER = variable("")


def without_parameters(draws: int) -> dict[Node, Array]:
    """A stand-in for their values, which also tell how many draws there are."""
    return {_NO_PARAMETER: np.zeros((draws, 1))}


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
    line: Line | None = None

    @property
    def log_density(self) -> Node:
        """A scalar, or a value for each level."""
        nodes = [parameter.node for parameter in self.parameters]
        if isinstance(self.distribution, Joint):
            return self.distribution.log_density(nodes)
        return self.distribution.log_density(nodes[0])


@dataclass(frozen=True)
class Transform:
    """The function on the left of `~`, if any, with the centre and spread of the fitted data."""

    name: str | None = None
    centre: float = 0.0
    spread: float = 1.0

    def undo(self, x: Numbers) -> Numbers:
        """Back to the outcome's own scale. It never falls as `x` rises."""
        if not isinstance(x, Node):
            flat = Dim("values", np.size(x))
            return self.undo(data(np.ravel(x), flat)).value.reshape(np.shape(x))
        match self.name:
            case "log":
                return exp(x)
            case "log10":
                return exp(x * math.log(10))
            case "sqrt":
                return square(maximum(x, 0))
            case "logit":
                return inv_logit(x)
            case "standardize" | "center":
                return x * data(self.spread) + data(self.centre)
        return x

    def log_slope(self, x: Array) -> Array:
        """The log of the transform's derivative, where the transformed value is `x`."""
        match self.name:
            case "log":
                return -x
            case "log10":
                return -x * math.log(10) - math.log(math.log(10))
            case "sqrt":
                with np.errstate(divide="ignore", invalid="ignore"):
                    return -np.log(2 * x)
            case "logit":
                return np.logaddexp(0, x) + np.logaddexp(0, -x)
        return np.full(x.shape, -math.log(self.spread))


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
    line: Line | None = None
    outcome: Column | None = None  # on `rows`, before any transform; text levels are in their order
    transform: Transform = Transform()
    categories: Array | None = None  # an ordered outcome's value in `outcome`, for each of 1..K

    @property
    def label(self) -> str:
        """As on the left of `~`: `y`, or `log(y)`."""
        return f"{self.transform.name}({self.name})" if self.transform.name else self.name

    def to_outcome(self, x: Array) -> Array:
        """Values such as `observed` holds, as `outcome` would hold them."""
        if self.categories is None:
            return self.transform.undo(x)
        return np.append(np.nan, self.categories)[np.fmax(x, 0).astype(np.intp)]

    @property
    def log_density(self) -> Node:
        """For each row, on the outcome's own scale."""
        term = self.distribution.log_likelihood(self.observed, self.censored)
        return term if self.log_jacobian is None else term + self.log_jacobian


class LeftOut(IntEnum):
    """Why a row is not used."""

    USED = 0
    MISSING = 1
    NOT_KEPT = 2
    NO_LAG = 3


@dataclass(frozen=True, eq=False)
class RowUse:
    """Counts of rows, in the order of LeftOut. Typed-in lists count too, once for each length."""

    used: int = 0
    missing: int = 0
    not_kept: int = 0
    no_lag: int = 0
    reasons: NDArray[np.int8] | None = None  # a LeftOut for each row of the table, if it is read

    def __str__(self) -> str:
        parts = {
            "left out by keep": self.not_kept,
            "with a missing value": self.missing,
            "with no lag": self.no_lag,
        }
        whole = self.used + sum(parts.values())
        why = ", ".join(f"{count:,} {reason}" for reason, count in parts.items() if count)
        if why:
            return f"{self.used:,} of {whole:,} rows used ({why})"
        return f"{counted(whole, 'row')} used"


@dataclass(frozen=True, eq=False)
class Model:
    text: str
    table: Table | None
    priors: tuple[Prior, ...]  # each after those that it depends on
    likelihoods: tuple[Likelihood, ...]
    results: tuple[Result, ...]  # in the order of a Fit's columns
    warnings: tuple[InputError, ...] = ()
    build_seconds: float = 0.0
    lines: tuple[Line, ...] = ()  # every statement, resolved, in the order written
    rows: RowUse = field(default_factory=RowUse)
    scope: Scope | None = field(default=None, repr=False)  # for core.language alone

    @cached_property
    def parameters(self) -> tuple[Result, ...]:
        return tuple(parameter for prior in self.priors for parameter in prior.parameters)

    @cached_property
    def quantities(self) -> tuple[Quantity, ...]:
        return tuple(quantity for result in self.results for quantity in result.quantities)

    def bind(self, draws: Array) -> dict[Node, Array]:
        """The parameters' values, for `evaluate`, from rows laid out as a Fit's are."""
        values, start = {}, 0
        for result in self.results:
            stop = start + len(result.quantities)
            if result.quantities[0].is_parameter:
                values[result.node] = draws[:, start:stop]
            start = stop
        return values or without_parameters(len(draws))
