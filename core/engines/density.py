"""A model's log posterior density as machine code, on the parameters' own scale."""

from __future__ import annotations

import timeit
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.distributions import Joint, Ordered
from core.engines.layout import bind_points, unknowns
from core.engines.real_line import Stretch
from core.engines.terms import impossible_row, log_likelihood, log_prior
from core.errors import InputError
from core.fit import Array
from core.graph import Node, gradient, literal, walk
from core.graph.compile import Compiled
from core.graph.nodes import is_data
from core.model import Model

_BLOCK_OPERATIONS = 10_000_000  # a few hundredths of a second
_BLOCK_POINTS = 32_768


class _Function:
    """Compiled outputs, worked out a block of points at a time so that they can be cancelled."""

    def __init__(self, model: Model, outputs: list[Node]) -> None:
        self._compiled = Compiled([p.node for p in model.parameters], outputs)
        self.cost = self._compiled.cost
        self.operations = sum(node.size for node in walk(outputs, is_data) if not node.is_data)
        self.block = min(max(_BLOCK_OPERATIONS // (self.operations + 1), 1), _BLOCK_POINTS)

    def __call__(self, points: Array) -> Array:
        points = np.ascontiguousarray(points)
        if len(points) <= self.block:
            return self._compiled(points)
        blocks = []
        for start in range(0, len(points), self.block):
            checkpoint()
            blocks.append(self._compiled(points[start : start + self.block]))
        return np.concatenate(blocks)


class Density:
    """Call it with rows of points. Where the density is undefined, its log is minus infinity."""

    def __init__(self, model: Model, prior_only: bool) -> None:
        self.model = model
        self.likelihoods = () if prior_only else model.likelihoods
        quantities = unknowns(model)
        self.names = [quantity.name for quantity in quantities]
        self.low = np.array([quantity.low for quantity in quantities], float)
        self.high = np.array([quantity.high for quantity in quantities], float)
        self.discrete = np.array([quantity.discrete for quantity in quantities], bool)
        bounded = np.flatnonzero(np.isfinite(self.low) | np.isfinite(self.high))
        self._bounded = bounded, self.low[bounded, None], self.high[bounded, None]
        self.proper = all(prior.distribution.proper for prior in model.priors)
        self._prior = log_prior(model)
        self._likelihood = log_likelihood(model) if self.likelihoods else literal(0)
        self.node = self._prior + self._likelihood
        self._value = _Function(model, [self.node])
        self.cost = self._value.cost
        self.block = self._value.block  # points that take a few hundredths of a second
        self.operations = self._value.operations

    def prepare_gradient(self) -> None:
        _ = self._with_gradient

    @cached_property
    def _with_gradient(self) -> _Function:
        nodes = [parameter.node for parameter in self.model.parameters]
        return _Function(self.model, [self.node, *gradient(self.node, nodes)])

    def _masked(self, heights: Array, points: Array) -> Array:
        # The machine code trusts the bounds, so its answer outside them means nothing.
        heights = np.fmax(heights, -np.inf)
        inside = self.within_bounds(points)
        if not inside.all():
            heights[~inside] = -np.inf
        return heights

    def within_bounds(self, points: Array) -> NDArray[np.bool_]:
        columns, low, high = self._bounded
        values = points.T[columns]  # a copy with a row for each, which is far quicker to compare
        return np.asarray(((values >= low) & (values <= high)).all(axis=0))

    def __call__(self, points: Array) -> Array:
        return self._masked(self._value(points)[:, 0], points)

    @cached_property
    def _parts(self) -> _Function:
        return _Function(self.model, [self._prior, self._likelihood])

    def parts(self, points: Array) -> tuple[Array, Array]:
        """The log prior and the log likelihood."""
        parts = self._masked(self._parts(points), points)
        return parts[:, 0], parts[:, 1]

    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        outputs = self._with_gradient(points)
        return self._masked(outputs[:, 0], points), outputs[:, 1:]

    def prior_points(self, count: int) -> Array:
        """The same draws from the prior every time. An improper prior gives values near zero."""
        random = np.random.default_rng(0)
        values: dict[Node, Array] = {}
        for prior in self.model.priors:
            law, shape = prior.distribution, (count, prior.parameters[0].node.size)
            drawn = np.array(law.draw(values, random, shape), float).reshape(-1, *shape)
            if not np.isfinite(drawn).all():
                stretch = Stretch(*map(np.array, law.limits()))
                spare = stretch.from_real(random.normal(0, 2, drawn.shape))
                drawn = np.where(
                    np.isfinite(drawn), drawn, spare.round() if law.discrete else spare
                )
                drawn = np.sort(drawn, axis=0) if isinstance(law, Ordered) else drawn
            values.update(zip((p.node for p in prior.parameters), drawn, strict=True))
        return np.concatenate(list(values.values()), axis=1)

    @cached_property
    def seconds_a_point(self) -> float:
        points = np.resize(self.prior_points(16), (min(self.block, 4096), len(self.names)))
        return min(timeit.repeat(lambda: self(points), number=1, repeat=3)) / len(points)

    @property
    def has_joint_prior(self) -> bool:
        return any(isinstance(prior.distribution, Joint) for prior in self.model.priors)

    def impossibility(self) -> InputError:
        """For when no point has any density: the line and row that most often rule one out."""
        values = bind_points(self.model, self.prior_points(32))
        found = impossible_row(self.likelihoods, values)
        if found is None:
            return InputError("The posterior density is zero at every point tried.")
        line, row = found
        return InputError(
            f"No value of the parameters that was tried could produce {line.name} in row {row:,}.",
            "Check that value, and that the priors allow what it needs. If only a narrow "
            "range will do, give it to the grid.",
            place=line.span,
        )


@lru_cache(maxsize=2)
def density_of(model: Model, prior_only: bool) -> Density:
    return Density(model, prior_only)
