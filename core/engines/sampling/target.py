"""The density that a sampler explores, as machine code, with its map back to the user's results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.distributions import Distribution, Joint, Standard
from core.engines.sampling.groups import MOST_MEMBERS, Group, Shifted
from core.engines.sampling.layout import SHARPNESS
from core.engines.terms import log_likelihood, log_prior
from core.fit import Array
from core.graph import Dim, Node, gradient, literal, variable, variables
from core.graph.compile import Compiled
from core.graph.machine.memory import address
from core.graph.rewrites import summed
from core.graph.vectors import Substitution, repeated
from core.model import Likelihood, Model, Prior, Result

_FEW_ROWS = 3  # for each of a group's parameters


@dataclass(frozen=True)
class Block:
    """A parameter's place among the coordinates of a point, and among the results."""

    parameter: Result
    prior: Prior
    free: slice
    columns: slice
    blended: bool


class Target:
    """Points and outputs are laid out as `layout` describes."""

    def __init__(
        self,
        model: Model,
        compiled: Compiled,
        report_at: int,
        blended: frozenset[Node] = frozenset(),
    ) -> None:
        self.model, self.compiled, self.report_at = model, compiled, report_at
        columns = dict(zip(model.results, _slices([r.node for r in model.results]), strict=True))
        free = iter(_slices([parameter.node for parameter in model.parameters]))
        self.blocks = [
            Block(parameter, prior, next(free), columns[parameter], parameter.node in blended)
            for prior in model.priors
            for parameter in prior.parameters
        ]
        self.size = self.blocks[-1].free.stop
        self.result_count = sum(result.node.size for result in model.results)
        self.groups = np.empty((0, SHARPNESS + 1), np.int64)
        self.members: list[Result] = []  # for each row of `groups`

    def log_density(self, points: Array) -> Array:
        """Minus infinity wherever a sampler could not start."""
        out = self.compiled(points)[:, : self.report_at + 1]
        return np.where(np.isfinite(out).all(axis=1), out[:, -1], -np.inf)

    def results(self, points: Array) -> Array:
        return self.compiled(points)[:, self.report_at + 1 :][:, : self.result_count]


class Handle:
    """What one thread passes to a kernel so that it can call the density."""

    def __init__(self, target: Target) -> None:
        self._compiled, self._scratch = target.compiled, target.compiled.scratch()
        compiled = target.compiled
        self.addresses = (compiled.code.address, address(compiled.slots), address(self._scratch))


def is_dependent(prior: Prior) -> bool:
    return not all(node.is_data for node in prior.distribution.nodes)


def on_own_scale(model: Model, *, prior_only: bool) -> Target:
    """The user's parameters as they stand, with no gradient."""
    density = log_prior(model) if prior_only else log_prior(model) + log_likelihood(model)
    inputs = [parameter.node for parameter in model.parameters]
    return Target(model, Compiled(inputs, [density, *(r.node for r in model.results)]), 0)


def on_real_line(model: Model, *, prior_only: bool, blend: bool) -> Target:
    """Every coordinate unbounded, Jacobians included; with `blend`, groups in their best form."""
    space = _Space(() if prior_only else model.likelihoods)
    for prior in sorted(model.priors, key=is_dependent):
        space.add(prior, blend=blend)
    space.close_groups()
    terms = space.terms
    for line in () if prior_only else model.likelihoods:
        moved = replace(line, distribution=line.distribution.with_nodes(space.values))
        terms.append((moved.log_density, line.observed.dim))
    density = summed(terms)
    free = [space.free[parameter] for parameter in model.parameters]
    tuning = [node for _, group in space.groups for row in group.tuning for node in row]
    shifted = [node for _, group in space.groups for node in group.shifted]
    slopes = gradient(density, [*free, *shifted])
    results = [repeated(space.values(r.node), r.node.dim) for r in model.results]
    # A group's values are among the results, unless they are shifted on the log scale.
    needed = [*shifted, *(group.sharpness for _, group in space.groups)]
    extras = [node for node in needed if node not in results]
    outputs = [*slopes[: len(free)], density, *results, *extras, *slopes[len(free) :]]
    inputs = [*free, *tuning]
    members = [member for parameters, _ in space.groups for member in parameters]
    target = Target(
        model,
        Compiled(inputs, outputs),
        sum(node.size for node in free),
        frozenset(member.node for member in members),
    )
    place = {node: part.start for node, part in zip(inputs, _slices(inputs), strict=True)}
    starts = [part.start for part in _slices(outputs)]
    at = dict(zip(outputs, starts, strict=True))
    pulls = iter(starts[len(outputs) - len(shifted) :])
    rows = [
        (len(group.free), z.size, place[z], at[x], next(pulls), place[row[0]], at[group.sharpness])
        for _, group in space.groups
        for z, x, row in zip(group.free, group.shifted, group.tuning, strict=True)
    ]
    target.groups, target.members = np.array(rows, np.int64).reshape(-1, SHARPNESS + 1), members
    return target


class _Space:
    """Builds each parameter's value from free coordinates, prior by prior."""

    def __init__(self, likelihoods: Sequence[Likelihood]) -> None:
        self._likelihoods = likelihoods
        self.values = Substitution()
        self.free: dict[Result, Node] = {}
        self.terms: list[tuple[Node, Dim | None]] = []
        self.groups: list[tuple[list[Result], Group]] = []
        self._open: dict[Dim | None, list[tuple[Prior, Shifted]]] = {}

    def add(self, prior: Prior, *, blend: bool) -> None:
        if self._open and not all(v in self.values for v in variables(prior.distribution.nodes)):
            self.close_groups()
        distribution = prior.distribution.with_nodes(self.values)
        dim = prior.parameters[0].node.dim
        if shifted := Shifted.of(distribution) if blend else None:
            waiting = sum(len(p.parameters) for p, _ in self._open.get(dim, []))
            if waiting and (dim is None or waiting + len(prior.parameters) > MOST_MEMBERS):
                self.close_groups()
            self._open.setdefault(dim, []).append((prior, shifted))
        else:
            self._add_plain(prior, distribution, dim)

    def _add_plain(self, prior: Prior, distribution: Distribution | Joint, dim: Dim | None) -> None:
        free = [variable("free", dim) for _ in prior.parameters]
        if isinstance(distribution, Joint):
            values, log_jacobian = distribution.constrain(free)
            density = distribution.log_density(values)
        else:
            value, log_jacobian = distribution.constrain(free[0])
            values, density = [value], distribution.log_density(value)
        self._bind(list(prior.parameters), free, values)
        self.terms += [(density, dim), (log_jacobian, dim)]

    def close_groups(self) -> None:
        for dim, waiting in self._open.items():
            parameters = [parameter for prior, _ in waiting for parameter in prior.parameters]
            group = Group([shifted for _, shifted in waiting], dim, self._sharpness(parameters))
            self._bind(parameters, group.free, group.values)
            self.terms.append((group.log_density, dim))
            self.groups.append((parameters, group))
        self._open = {}

    def _sharpness(self, parameters: list[Result]) -> Node:
        """One over the measurements' unknown sd, where levels have so few rows that it matters.

        With more rows it would only tie that sd to any intercept that the levels trade off with.
        """
        nodes = {parameter.node for parameter in parameters}
        users = [
            line for line in self._likelihoods if nodes & set(variables(line.distribution.nodes))
        ]
        if len(users) == 1 and users[0].observed.size <= _FEW_ROWS * sum(n.size for n in nodes):
            noise = users[0].distribution
            sd = noise.scale if isinstance(noise, Standard) and noise.location else None
            if sd and sd.dim is None and all(v in self.values for v in variables([sd])):
                return 1 / self.values(sd)
        return literal(1)

    def _bind(self, parameters: list[Result], free: list[Node], values: list[Node]) -> None:
        for parameter, coordinate, value in zip(parameters, free, values, strict=True):
            self.free[parameter] = coordinate
            self.values[parameter.node] = value


def _slices(nodes: list[Node]) -> list[slice]:
    slices, start = [], 0
    for node in nodes:
        slices.append(slice(start, start + node.size))
        start += node.size
    return slices
