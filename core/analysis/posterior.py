"""A fit as points to average over: its draws or, for the exact and grid engines, its masses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.cancel import checkpoint
from core.engines.points import weighted_points
from core.errors import Refusal
from core.fit import Array, Fit
from core.graph import Node, walk
from core.graph.nodes import is_data
from core.model import Model

BLOCK_VALUES = 250_000  # arrays of this size stay in the processor's cache, and take a few ms
_LEAST_DRAWS = 10


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows laid out as a Fit's draws are, in one part for each chain."""

    parts: tuple[Array, ...]
    weights: Array | None = None  # only masses have them; they sum to 1
    is_markov: bool = False

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @cached_property
    def points(self) -> Array:
        return self.parts[0] if len(self.parts) == 1 else np.concatenate(self.parts)

    @property
    def chain_lengths(self) -> tuple[int, ...]:
        """Empty when the points are independent."""
        return tuple(map(len, self.parts)) if self.is_markov else ()

    def column(self, index: int) -> Array:
        return np.concatenate([part[:, index] for part in self.parts])

    def blocks(self, width: int) -> Iterator[Array]:
        """The rows in order, few enough at a time for work on `width` values a row."""
        step = max(BLOCK_VALUES // max(width, 1), 1)
        for part in self.parts:
            for start in range(0, len(part), step):
                checkpoint()
                yield part[start : start + step]

    def thinned(self, most: int) -> Sample:
        """At most so many equally weighted rows, evenly spread over the chains or the masses."""
        if self.weights is not None:
            if len(self) <= most and np.ptp(self.weights) == 0:
                return self
            through = np.cumsum(self.weights)
            rows = np.searchsorted(through, (np.arange(most) + 0.5) / most * through[-1])
            return Sample((self.points[rows],), np.full(most, 1 / most))
        step = -(-len(self) // most)
        return Sample(tuple(part[::step] for part in self.parts), None, self.is_markov)


def model_of(fit: Fit, purpose: str) -> Model:
    """`purpose` completes "so there is nothing to ..."."""
    if fit.model is None:
        raise Refusal(
            f"These draws came without their model, so there is nothing to {purpose}.",
            "Type the model and its data, and run it here.",
        )
    return fit.model


def observed_model_of(fit: Fit, purpose: str) -> Model:
    model = model_of(fit, purpose)
    if not model.likelihoods:
        raise Refusal(
            f"This model has no observed line, so there is nothing to {purpose}.",
            "Give it data, and a line such as y ~ Normal(mu, sigma).",
        )
    return model


def fitted_model_of(fit: Fit, purpose: str) -> Model:
    model = observed_model_of(fit, purpose)
    if fit.settings.prior_only:
        raise Refusal(
            f"This fit ignores the data, so there is nothing to {purpose}.",
            "Run it again with the data.",
        )
    return model


def draws_of(fit: Fit) -> Sample:
    sample = Sample(tuple(c.draws for c in fit.chains if len(c.draws)), None, fit.is_markov)
    if len(sample) < _LEAST_DRAWS:
        raise Refusal(
            f"The fit has {len(sample)} draws to work with, which is too few.",
            "Let it run for longer.",
        )
    return sample


def points_of(fit: Fit, nodes: Sequence[Node]) -> Sample:
    """The best points for averaging `nodes`: masses where the engine has them, otherwise draws."""
    weighted = weighted_points(fit, nodes)
    return draws_of(fit) if weighted is None else Sample((weighted[0],), weighted[1])


def generator(fit: Fit) -> np.random.Generator:
    """The same numbers each time for one fit, and not the ones that made its draws."""
    return np.random.default_rng([abs(fit.settings.seed or 0), 1])


def width_of(node: Node) -> int:
    """The most values that working `node` out takes at once, for each point."""
    return max(part.size for part in walk([node], is_data))
