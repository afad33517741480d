"""The No-U-Turn Sampler, with a warm-up that ends when it has learnt its metric."""

from __future__ import annotations

import math
from functools import partial
from uuid import uuid4

import numpy as np

from core.engines.sampling import layout, learning, windows
from core.engines.sampling.chains import ChainRun, mean_log_step
from core.engines.sampling.curvature import slopes_at
from core.engines.sampling.kernels.nuts import advance
from core.engines.sampling.walker import Walker
from core.engines.stoppable import stoppable
from core.fit import Array, Move, Record
from core.model import Model
from core.settings import Settings

_ACCEPTANCES = (0.8, 0.95, 0.99)  # the first try, and those after divergences
_HANDFUL, _HANDFUL_SHARE = 5, 0.002
_REVIEWS = (250, 500, 1000)  # kept draws at which divergences are counted
_LEARNT = math.log(1.5)  # a smaller change of scale than this ends the warm-up
_NEARLY_GAUSSIAN = 1.3
_AWKWARD_WARMUP = 250  # the least for a posterior that is far from Gaussian
_LONGEST_WARMUP = 700  # no window is added after this
_LARGE = 350  # coordinates, beyond which learning a metric may keep Stop waiting
_NO_ROWS = np.empty((0, 0))


class NutsRun(ChainRun):
    engine = "nuts"
    default_draws = 1000
    figures = len(layout.STATS)

    def __init__(self, model: Model, settings: Settings) -> None:
        self.most_gradients = 2**settings.max_depth
        super().__init__(model, settings)
        self._attempt = 0
        self._reviews = sorted({min(count, self.planned) for count in _REVIEWS})

    @property
    def _acceptance(self) -> float:
        return self.settings.target_accept or _ACCEPTANCES[self._attempt]

    def _warmup_plan(self) -> list[int]:
        if self.settings.warmup is None:
            return windows.short_plan(self.settings.chains)
        return windows.fixed_plan(self.settings.warmup)

    def _first_step(self, walker: Walker) -> None:
        if len(self.plan) > 1:  # the warm-up can then tell whether it suits
            walker.matched = learning.THREE_STEPS
        # The plain leapfrog's best step falls with the fourth root of the dimension.
        log_step = 0 if walker.matched else math.log(0.5) - 0.25 * math.log(self.target.size)
        walker.set_step(log_step, self._acceptance if self.plan else 0)

    def _move(
        self, walker: Walker, thin: int, draws: Array, stats: Array, visited: Array, record: bool
    ) -> partial[Move] | None:
        target, depth = self.target, self.settings.max_depth
        path = np.empty((2**depth, target.result_count + 1)) if record else _NO_ROWS
        chosen = advance(
            walker.dice, walker.handle.addresses, self.crew.stop, walker.point, walker.stepper,
            *walker.metric.packed, target.size, target.compiled.output_size, walker.matched,
            depth, thin, draws, stats, visited, path,
        )  # fmt: skip
        if not record or self.crew.stop[0]:
            return None
        path = path[: int(stats[-1, layout.N_STEPS]) + 1].copy()
        diverged, at_limit = stats[-1, layout.DIVERGING], chosen < 0
        return partial(
            Move,
            points=path[:, 1:],
            chosen=-chosen - 1 if at_limit else chosen,
            ending="divergence" if diverged else "depth" if at_limit else "u-turn",
            doubling=path[:, 0],
        )

    def _learn(self, team: list[Walker]) -> None:
        draws = np.array([walker.visited.rows for walker in team])
        stats = np.array([walker.warmup.stats.rows[-draws.shape[1] :] for walker in team])
        slopes = slopes_at(self.target, team[0].point, draws.reshape(-1, self.target.size))
        steps = float(stats[..., layout.N_STEPS].mean())
        learn = partial(learning.from_slopes, self.target, team[0].metric, draws, slopes, steps)
        metric, change, excess = stoppable(learn, is_long=self.target.size > _LARGE)
        matched = learning.matched_step(metric, draws, slopes)
        log_step = min(mean_log_step(team), math.log(matched or math.inf))
        for walker in team:
            walker.metric, walker.matched = metric, matched
            walker.set_step(log_step, self._acceptance)
        done = len(team[0].warmup)
        if self.settings.warmup is None and done == self.plan[-2] and done < _LONGEST_WARMUP:
            white = metric.whiten(draws - draws[0, 0])
            awkward = excess > _NEARLY_GAUSSIAN and done < _AWKWARD_WARMUP
            if (
                change > _LEARNT
                or awkward
                or not learning.have_settled(stats[..., layout.LP], white)
            ):
                self.plan = windows.lengthened(self.plan)

    def _next_review(self) -> float:
        may_retry = self.settings.target_accept is None and self._attempt + 1 < len(_ACCEPTANCES)
        return self._reviews[0] if may_retry and self.plan and self._reviews else math.inf

    def _review(self) -> None:
        diverged = int(sum(w.kept.stats.rows[:, layout.DIVERGING].sum() for w in self.walkers))
        drawn = self._reviews.pop(0) * len(self.walkers)
        if diverged <= max(_HANDFUL, _HANDFUL_SHARE * drawn):
            return
        self._attempt += 1
        self.notes.append(
            f"{diverged} of the first {drawn:,} draws diverged, so it ran again with smaller "
            f"steps (target acceptance {self._acceptance})."
        )
        self.key, self.plan = uuid4().hex, self._warmup_plan()
        if self.settings.warmup is None:
            self.plan = windows.lengthened(self.plan)
        self._reviews = sorted({min(count, self.planned) for count in _REVIEWS})
        self._moves.clear()
        for walker in self.walkers:
            walker.forget()
            walker.set_step(walker.stepper[layout.LOG_STEP] - math.log(2), self._acceptance)

    def _notes(self) -> list[str]:
        if not self.walkers or self._in_warmup():
            return self.notes
        walker = self.walkers[0]
        return [
            *self.notes,
            f"Warm-up took {self.warmup:,} draws a chain, and chose a step of "
            f"{math.exp(walker.stepper[layout.LOG_STEP]):.2g} and a {walker.metric.form} metric.",
        ]

    def _state(self) -> dict[str, object]:
        return {**super()._state(), "attempt": self._attempt, "reviews": list(self._reviews)}

    def _restore(self, state: Record) -> None:
        super()._restore(state)
        self._attempt = min(max(int(state["attempt"]), 0), len(_ACCEPTANCES) - 1)
        self._reviews = [int(count) for count in state["reviews"] if count > self.planned]
