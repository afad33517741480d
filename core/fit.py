"""A Fit: the one thing that diagnostics, plots, analysis and files read."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from core.frozen import frozen
from core.settings import Settings

if TYPE_CHECKING:
    from core.marginals import Marginal
    from core.model import Model

Array = NDArray[np.float64]
Record = Mapping[str, Any]
"""Nested JSON values and NumPy arrays: what a project file can store as it stands."""
NO_PARAMETERS = "This model has no parameters, so there is no posterior to show."


@frozen
class Quantity:
    """One scalar result: `p`, `a[AITKIN]`, `Rho[1,2]`."""

    variable: str
    labels: tuple[str, ...] = ()
    dims: tuple[str, ...] = ()  # what each label is a level of, such as "county"
    low: float = -math.inf
    high: float = math.inf
    discrete: bool = False
    is_parameter: bool = True  # false for a definition

    @property
    def name(self) -> str:
        return f"{self.variable}[{','.join(self.labels)}]" if self.labels else self.variable


@dataclass(frozen=True, eq=False)
class Chain:
    """Draws as rows, with a column for each quantity, and the sampler's figures for each draw.

    The figures have ArviZ's names, and any may be absent: `lp`, `acceptance_rate`, `step_size`,
    `diverging`, `energy`, `tree_depth`, `n_steps`.
    """

    draws: Array
    stats: Mapping[str, Array] = field(default_factory=dict)
    warmup: Array = field(default_factory=lambda: np.empty((0, 0)))
    warmup_stats: Mapping[str, Array] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Move:
    """One iteration as the sampler made it. Points are rows, with a column for each quantity.

    Metropolis has two points, where it stood and what it proposed. NUTS has its start and then
    each leapfrog step, in the order taken.
    """

    chain: int
    iteration: int  # from 0, warm-up included
    points: Array
    chosen: int  # the row of `points` that became the draw
    ending: Literal["accepted", "rejected", "u-turn", "divergence", "depth"]
    unreflected: Array | None = None  # Metropolis: the proposal before a bound turned it back
    ratio: float = math.nan  # Metropolis: density at the proposal over density at the start
    uniform: float = math.nan  # Metropolis: it accepts when this is under the ratio
    doubling: Array | None = None  # NUTS, for each point: 0 at the start, negative if backwards


@dataclass(frozen=True, eq=False)
class Fit:
    """An immutable view of a result, safe to hand to any thread.

    A run in progress gives a new Fit each time it is asked. Fits with one `key` differ only in
    that later ones have more draws, so work done on the earlier draws can be kept. Chains may
    differ in length, and draws from another tool have no model.

    The exact, grid and quadratic engines give one chain of independent draws, with `is_markov`
    false; where they have a marginal for a quantity, summaries come from it, not from the draws.
    """

    engine: str
    quantities: tuple[Quantity, ...]
    chains: tuple[Chain, ...]
    model: Model | None = None
    settings: Settings = field(default_factory=Settings)  # as asked for, but with the seed used
    is_markov: bool = True
    running: bool = False  # more draws are on their way
    marginals: Mapping[str, Marginal] = field(default_factory=dict)
    log_marginal_likelihood: float | None = None
    notes: tuple[str, ...] = ()  # what the engine chose or did, in sentences
    problems: tuple[str, ...] = ()  # the engine's own doubts, which the verdict takes up
    details: Record = field(default_factory=dict)  # particular to the engine
    state: Record = field(default_factory=dict)  # all that it takes to carry the chains on
    moves: tuple[Move, ...] = ()  # the latest ones, if the run was asked to record them
    prepare_seconds: float = 0.0
    sample_seconds: float = 0.0
    key: str = field(default_factory=lambda: uuid4().hex)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(quantity.name for quantity in self.quantities)

    @cached_property
    def columns(self) -> Mapping[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @property
    def total_draws(self) -> int:
        return sum(len(chain.draws) for chain in self.chains)

    @property
    def divergences(self) -> int:
        return sum(int(np.sum(chain.stats.get("diverging", 0))) for chain in self.chains)

    @property
    def parameter_columns(self) -> list[int]:
        return [column for column, each in enumerate(self.quantities) if each.is_parameter]

    @property
    def is_prior(self) -> bool:
        """Whether no observation went into it."""
        return self.model is not None and (self.settings.prior_only or not self.model.likelihoods)

    @property
    def is_on_users_grid(self) -> bool:
        """Whether the user chose the grid's points, which may then be too few."""
        return self.engine == "grid" and bool(self.settings.grid or self.settings.grid_points)

    def quantity(self, name: str) -> Quantity:
        return self.quantities[self.columns[name]]

    def by_chain(self, name: str) -> list[Array]:
        return [chain.draws[:, self.columns[name]] for chain in self.chains]

    def pooled(self, name: str) -> Array:
        return np.concatenate(self.by_chain(name))

    def matrix(self) -> Array:
        """Every kept draw as a row, chain after chain."""
        return np.concatenate([chain.draws for chain in self.chains])
