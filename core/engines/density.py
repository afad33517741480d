"""A model's log posterior density at rows of points, on the parameters' own scale."""

from __future__ import annotations

import copy
import timeit
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.distributions import Joint, Ordered, Standard
from core.engines.form import is_regression
from core.engines.function import Function
from core.engines.layout import bind_points, unknowns
from core.engines.real_line import Stretch
from core.engines.stoppable import stoppable
from core.engines.terms import impossible_row, log_likelihood, log_prior
from core.errors import InputError
from core.fit import Array
from core.graph import Node, gradient, literal
from core.graph.nodes import is_data
from core.model import Model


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
        self.variables = [parameter.node for parameter in model.parameters]
        if any(node.dim for node in self.variables):
            self._prior = log_prior(model)
        else:  # with no rows to fold, the rewrites would only take time
            self._prior = literal(0)
            for prior in model.priors:
                checkpoint()
                self._prior += prior.log_density
        self._likelihood = literal(0)
        if self.likelihoods:  # a wide regression is factorised in long calls
            is_wide = len(self.variables) > 100
            self._likelihood = stoppable(lambda: log_likelihood(model), is_long=is_wide)
        self.node = self._prior + self._likelihood
        self.inside = Function(self.variables, [self.node])  # for points within the bounds
        self.operations = self.inside.operations

    @property
    def block(self) -> int:
        return self.inside.block

    @cached_property
    def is_regression(self) -> bool:
        return is_regression(self.model.priors, self.likelihoods)

    def with_faint_priors(self) -> Density:
        """The same model with its priors raised to a small power, so that the data lead."""
        faint = copy.copy(self)
        faint.node = 0.01 * self._prior + self._likelihood
        faint.inside = Function(self.variables, [faint.node])
        vars(faint).pop("_with_gradient", None)
        return faint

    def _masked(self, heights: Array, points: Array) -> Array:
        # The graph trusts the bounds, so its answer outside them means nothing.
        heights = np.fmax(heights, -np.inf)
        heights[~self.within_bounds(points)] = -np.inf
        return heights

    def within_bounds(self, points: Array) -> NDArray[np.bool_]:
        columns, low, high = self._bounded
        values = points.T[columns]  # a copy with a row for each, which is far quicker to compare
        return np.asarray(np.logical_and.reduce((values >= low) & (values <= high)))

    @np.errstate(all="ignore")
    def __call__(self, points: Array) -> Array:
        return self._masked(self.inside(points)[:, 0], points)

    @cached_property
    def _parts(self) -> Function:
        return Function(self.variables, [self._prior, self._likelihood])

    @np.errstate(all="ignore")
    def parts(self, points: Array) -> tuple[Array, Array]:
        """The log prior and the log likelihood."""
        parts = self._masked(self._parts(points), points)
        return parts[:, 0], parts[:, 1]

    @cached_property
    def _with_gradient(self) -> Function:
        return Function(self.variables, [self.node, *gradient(self.node, self.variables)])

    @np.errstate(all="ignore")
    def with_gradient(self, points: Array) -> tuple[Array, Array]:
        outputs = self._with_gradient(points)
        return self._masked(outputs[:, 0], points), outputs[:, 1:]

    def prior_points(self, count: int) -> Array:
        """The same draws from the prior every time. An improper prior gives values near zero."""
        random = np.random.default_rng(0)
        values: dict[Node, Array] = {}
        for prior in self.model.priors:
            checkpoint()
            law, shape = prior.distribution, (count, prior.parameters[0].node.size)
            if isinstance(law, Standard) and law.family.draw and all(map(is_data, law.nodes)):
                # Fixed arguments were checked with the model, so the family may draw directly.
                arguments = [np.full(shape, node.value).ravel() for node in law.arguments]
                drawn = np.asarray(law.family.draw(random, *arguments), float).reshape(1, *shape)
            else:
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
        points = np.resize(self.prior_points(16), (self.block, len(self.names)))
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
