"""What the user may choose about a run."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class GridRange:
    """Evenly spaced points, both ends included."""

    low: float
    high: float
    points: int


@dataclass(frozen=True)
class Settings:
    """`None` leaves a choice to the engine. An engine ignores what does not concern it."""

    engine: str = "auto"
    chains: int = 4
    draws: int | None = None  # kept for each chain, after warm-up and thinning
    warmup: int | None = None
    thin: int = 1
    seed: int | None = None
    threads: int | None = None
    prior_only: bool = False
    init: Mapping[str, float] = field(default_factory=dict)  # by result name, on its own scale
    step: float | None = None  # Metropolis as in the textbook: this fixed proposal sd
    target_accept: float | None = None
    max_depth: int = 10
    reparameterise: bool = True  # choose between centred and non-centred form for each group
    grid: Mapping[str, GridRange] = field(default_factory=dict)
    grid_points: int | None = None  # for each parameter whose range is left to be found
    target_ess: int | None = None  # go on until the verdict is good, with at least this ESS

    def seeded(self) -> Settings:
        """With a seed, short enough to type again, so that any run can be repeated."""
        return replace(self, seed=secrets.randbelow(1_000_000)) if self.seed is None else self
