"""The run of an engine that finds the posterior directly, and then draws from it independently."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from core.cancel import checkpoint
from core.engines.layout import bind_points
from core.engines.stoppable import stoppable
from core.errors import Refusal
from core.fit import Array, Chain, Fit, Record
from core.limits import DIRECT_VALUES
from core.marginals import Marginal
from core.model import Model
from core.settings import Settings
from core.simulate import results

_DRAWS = 10_000
_LEAST_DRAWS = 1_000
_VALUES = 4_000_000  # a model with many results gets fewer draws by default
_BLOCK_VALUES = 200_000
_TICKS = 1_000


@dataclass(frozen=True, eq=False)
class Solution:
    draw: Callable[[np.random.Generator, int], Array]  # rows of the parameters' values
    marginals: Mapping[str, Marginal]
    log_marginal_likelihood: float | None = None
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    details: Record = field(default_factory=dict)


Solving = Generator[float, None, Solution]
"""Work that reports the share of it that is done, at each place where it can be paused."""


def at_once(solve: Callable[[], Solution]) -> Solving:
    yield 0.0
    return solve()


class DirectRun:
    """It has no iterations, so Step and the pace leave it alone: only `seconds` holds it back."""

    def __init__(
        self, engine: str, model: Model, settings: Settings, solving: Solving, began: float
    ) -> None:
        """`began` is the performance counter's reading from before anything was compiled."""
        settings = settings.seeded()
        quantities = model.quantities
        self._model = model
        self._solving = solving
        self._solution: Solution | None = None
        self._share = 0.0
        self._random = np.random.Generator(np.random.SFC64(settings.seed))  # the quickest
        self._blocks: list[Array] = []
        self._wanted = 0
        self._fit = Fit(
            engine,
            quantities,
            (Chain(np.empty((0, len(quantities)))),),
            model,
            settings,
            is_markov=False,
            running=True,
            prepare_seconds=model.build_seconds + time.perf_counter() - began,
        )
        usual = min(_DRAWS, max(_LEAST_DRAWS, _VALUES // max(len(quantities), 1)))
        self.extend(settings.draws or usual)

    @property
    def finished(self) -> bool:
        return self._fit.total_draws >= self._wanted

    @property
    def progress(self) -> tuple[int, int]:
        return _TICKS if self.finished else min(int(self._share * _TICKS), _TICKS - 1), _TICKS

    def extend(self, draws: int) -> None:
        wanted, width = self._wanted + draws, len(self._fit.quantities)
        if wanted * width > DIRECT_VALUES:
            raise Refusal(
                f"{wanted:,} draws of {width:,} results would not fit in memory.",
                f"Ask for at most {DIRECT_VALUES // width:,} draws.",
            )
        self._wanted = wanted

    def advance(
        self, iterations: int | None = None, *, seconds: float = 0.05, record: bool = False
    ) -> None:
        began = time.perf_counter()
        while not self.finished:
            checkpoint()
            if self._solution is None:
                self._solve()
            else:
                self._draw(self._solution)
            if time.perf_counter() - began > seconds:
                break
        spent = self._fit.sample_seconds + time.perf_counter() - began
        self._fit = replace(self._fit, sample_seconds=spent)

    def fit(self) -> Fit:
        return replace(self._fit, running=not self.finished)

    def _solve(self) -> None:
        try:
            self._share = next(self._solving)
        except StopIteration as done:
            self._solution = done.value

    def _draw(self, solution: Solution) -> None:
        missing = self._wanted - self._fit.total_draws - sum(map(len, self._blocks))
        count = min(missing, max(_BLOCK_VALUES // max(len(self._fit.quantities), 1), 1))
        rows = solution.draw(self._random, count)
        if self._model.results != self._model.parameters:
            rows = results(self._model, bind_points(self._model, rows))
        # With no parameter there is only the one row.
        self._blocks.append(rows if len(rows) == count else rows.repeat(count, axis=0))
        if count < missing:
            return
        blocks = [self._fit.chains[0].draws, *self._blocks]
        draws = np.empty((self._wanted, rows.shape[1]))
        stoppable(lambda: np.concatenate(blocks, out=draws), is_long=draws.size > 2 * _VALUES)
        self._fit = replace(
            self._fit,
            chains=(Chain(draws),),
            marginals=solution.marginals,
            log_marginal_likelihood=solution.log_marginal_likelihood,
            notes=solution.notes,
            problems=solution.problems,
            details=solution.details,
        )
        self._blocks.clear()
