"""Metropolis in two forms: tuned in warm-up and then frozen, or with the textbook's fixed step."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from core.engines.layout import unknowns
from core.engines.sampling import layout, learning, windows
from core.engines.sampling.chains import ChainRun, mean_log_step
from core.engines.sampling.kernels.metropolis import advance
from core.engines.sampling.metric import Metric
from core.engines.sampling.peaks import Search
from core.engines.sampling.target import Target, on_own_scale
from core.engines.sampling.walker import Walker
from core.fit import Array, Move

_WARMUP = 1000
_NO_ROWS = np.empty((0, 0))


class MetropolisRun(ChainRun):
    engine = "metropolis"
    default_draws = 5000
    figures = layout.STEP_SIZE + 1
    _limits = _NO_ROWS  # the bounds that reflect a proposal

    def _compile(self) -> Target:
        if self.settings.step is None:
            return super()._compile()
        quantities = unknowns(self.model)
        self._limits = np.array([[q.low for q in quantities], [q.high for q in quantities]], float)
        return on_own_scale(self.model, prior_only=self.settings.prior_only)

    def _warmup_plan(self) -> list[int]:
        warmup = _WARMUP if self.settings.warmup is None else self.settings.warmup
        plan = windows.fixed_plan(warmup)
        return plan if self.settings.step is None else plan[-1:]

    def _starts(self, scout: np.random.Generator) -> tuple[Array, list[Metric]]:
        if self.settings.step is None:
            return super()._starts(scout)
        chains, size = self.settings.chains, self.target.size
        points = np.empty((chains, size))
        if len(self._wanted) < size:
            unbounded = super()._compile()
            search = Search(unbounded, self.crew)
            results = unbounded.results(search.around(search.peaks(scout, chains), scout, chains))
            for block in self.target.blocks:
                points[:, block.free] = results[:, block.columns]
        for (coordinate, _), value in self._wanted.items():
            points[:, coordinate] = value
        return points, [Metric.diagonal(np.ones(size))]

    def _first_step(self, walker: Walker) -> None:
        if self.settings.step is not None:
            walker.set_step(math.log(self.settings.step))
            return
        # The best step and acceptance for a Gaussian (Gelman, Roberts and Gilks 1996).
        size = self.target.size
        walker.set_step(math.log(2.38 / math.sqrt(size)), 0.234 + 0.206 / size if self.plan else 0)

    def _learn(self, team: list[Walker]) -> None:
        before = team[0].metric
        draws = np.array([walker.visited.rows for walker in team])
        metric = learning.from_draws(self.target, before, draws)
        shrinkage = (before.log_volume - metric.log_volume) / self.target.size
        log_step = mean_log_step(team) + shrinkage
        for walker in team:
            walker.metric = metric
            walker.set_step(log_step, walker.stepper[layout.TARGET])

    def _move(
        self, walker: Walker, thin: int, draws: Array, stats: Array, visited: Array, record: bool
    ) -> partial[Move] | None:
        target = self.target
        move = np.empty((3, target.result_count + 1)) if record else _NO_ROWS
        advance(
            walker.dice, walker.handle.addresses, self.crew.stop, walker.point, walker.stepper,
            *walker.metric.packed, target.size, target.compiled.output_size, target.report_at,
            thin, draws, stats, visited, self._limits, move,
        )  # fmt: skip
        if not record or self.crew.stop[0]:
            return None
        change, uniform = float(move[1, 0] - move[0, 0]), float(move[2, 0])
        ratio = math.exp(min(change, 700)) if math.isfinite(change) else 0.0
        unreflected, free = None, move[2, 1 : target.size + 1]
        if len(self._limits) and np.any((free < self._limits[0]) | (free > self._limits[1])):
            unreflected = move[1, 1:].copy()
            for block in target.blocks:
                unreflected[block.columns] = free[block.free]
        return partial(
            Move,
            points=move[:2, 1:],
            chosen=int(uniform < ratio),
            ending="accepted" if uniform < ratio else "rejected",
            unreflected=unreflected,
            ratio=ratio,
            uniform=uniform,
        )

    def _notes(self) -> list[str]:
        if self.settings.step is not None:
            form = f"a fixed Normal step of sd {self.settings.step:g} on each parameter's own scale"
        else:
            form = "a Normal step whose size and shape are tuned in warm-up, then frozen"
        return [*self.notes, f"Each proposal is {form}."]
