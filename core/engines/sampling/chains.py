"""A run of Markov chains, whatever moves them: starting, warming up, growing and resuming."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections import deque
from functools import partial
from typing import ClassVar, Self
from uuid import uuid4

import numpy as np

from core import limits
from core.engines.sampling import layout
from core.engines.sampling.crew import Crew
from core.engines.sampling.guesses import impossible, move_to, start_values
from core.engines.sampling.metric import Metric
from core.engines.sampling.peaks import Peak, Search
from core.engines.sampling.target import Target, on_real_line
from core.engines.sampling.walker import Log, Phase, Walker
from core.engines.stoppable import stoppable
from core.errors import Refusal
from core.fit import Array, Chain, Fit, Move, Record
from core.model import Model
from core.settings import Settings

_RECORDED_AT_ONCE = 50  # iterations; a recorded one costs a call from Python
_OVERHEAD_NANOSECONDS = 100  # the sampler's own, for each evaluation of the density
_FIXED_NANOSECONDS = 5e5  # several times what a stretch costs each chain before it moves
_MANY_PARAMETERS = 100  # named ones; so wide a regression is factorised in long calls
_MOVES_KEPT = 200  # for each chain
_REAL_MASS = 0.01  # of the greatest peak's
_CENTRED, _NONCENTRED = 0.8, 0.2  # the data's share of a level's precision


class ChainRun(ABC):
    """Chains meet only at fixed iteration counts, so pace and threads never change the draws."""

    engine: ClassVar[str]
    default_draws: ClassVar[int]
    figures: ClassVar[int]  # how many of `layout.STATS` it reports
    most_gradients: int = 1  # in one iteration

    def __init__(self, model: Model, settings: Settings) -> None:
        began = time.perf_counter()
        self.model = model
        self.settings = settings.seeded()
        self.planned = self.default_draws if settings.draws is None else settings.draws
        self.plan = self._warmup_plan()
        self._check_memory(self.planned)
        self.target = stoppable(self._compile, is_long=len(model.parameters) > _MANY_PARAMETERS)
        self._wanted = start_values(self.target, settings.init)
        self.crew = Crew(settings.threads)
        self.walkers: list[Walker] = []
        self.notes: list[str] = []
        self._homes: list[Array] = []  # each team's peak, for as many as have real mass
        self.key = uuid4().hex
        self._quantities = model.quantities
        self._moves: deque[Move] = deque(maxlen=_MOVES_KEPT * settings.chains)
        self._pace = 1e-9 * self._step_nanoseconds * min(self.most_gradients, 8)
        self.prepare_seconds = model.build_seconds + time.perf_counter() - began
        self.sample_seconds = 0.0

    @abstractmethod
    def _warmup_plan(self) -> list[int]: ...

    @abstractmethod
    def _first_step(self, walker: Walker) -> None: ...

    @abstractmethod
    def _learn(self, team: list[Walker]) -> None:
        """Improve the team's metric and step from the window that has just ended."""

    @abstractmethod
    def _move(
        self, walker: Walker, thin: int, draws: Array, stats: Array, visited: Array, record: bool
    ) -> partial[Move] | None:
        """Fill the rows, on any thread. With `record`, the last move, less its chain and number."""

    def _compile(self) -> Target:
        settings = self.settings
        return on_real_line(
            self.model, prior_only=settings.prior_only, blend=settings.reparameterise
        )

    def _next_review(self) -> float:
        """The count of kept draws at which `_review` is next due."""
        return math.inf

    def _review(self) -> None:  # noqa: B027
        """A chance to look at the draws so far, and to begin again."""

    @property
    def _step_nanoseconds(self) -> float:
        return self.target.compiled.cost + _OVERHEAD_NANOSECONDS

    @property
    def warmup(self) -> int:
        return self.plan[-1] if self.plan else 0

    @property
    def progress(self) -> tuple[int, int]:
        done = len(self.walkers[0].warmup) + len(self.walkers[0].kept) if self.walkers else 0
        return done, self.warmup + self.planned

    @property
    def finished(self) -> bool:
        return bool(self.walkers) and self.progress[0] >= self.progress[1]

    def extend(self, draws: int) -> None:
        self._check_memory(self.planned + draws)
        self.planned += draws

    def _check_memory(self, draws: int) -> None:
        row = 8 * (sum(result.node.size for result in self.model.results) + self.figures)
        needed = row * self.settings.chains * (draws + self.warmup)
        if needed > limits.DRAW_BYTES:
            factor = math.ceil(needed / limits.DRAW_BYTES)
            raise Refusal(
                f"These draws would take {needed / 1e9:,.1f} GB of memory, and the limit is "
                f"{limits.DRAW_BYTES / 1e9:g} GB.",
                f"Keep {max(draws // (factor + 1), 1):,} draws a chain, and thin by "
                f"{self.settings.thin * (factor + 1):,} to run for as long.",
            )

    def advance(
        self, iterations: int | None = None, *, seconds: float = 0.05, record: bool = False
    ) -> None:
        began = time.perf_counter()
        left = math.inf if iterations is None else iterations
        try:
            if not self.walkers:
                self._begin()
            while left > 0 and not self.finished:
                self._learn_from_windows()
                time_left = seconds - (time.perf_counter() - began)
                affordable = max(min(time_left, 1e3) / self._seconds_for(1), self._fewest())
                count = int(min(left, affordable, self._until_meeting()))
                if record:  # only the last few of a long stretch
                    count = max(count - _RECORDED_AT_ONCE, 1)
                self._iterate(count, record=record and count == 1)
                left -= count
                if time.perf_counter() - began > 0.9 * seconds:
                    break
        finally:
            self.sample_seconds += time.perf_counter() - began

    def _begin(self) -> None:
        chains = self.settings.chains
        seeds = np.random.SeedSequence(self.settings.seed).spawn(chains + 1)
        scout, *generators = (np.random.Generator(np.random.PCG64(seed)) for seed in seeds)
        points, metrics = self._starts(scout)
        if self._wanted and np.isinf(self.target.log_density(points)).any():
            raise impossible(self.target, points, "The start that was set has no finite density")
        teams = [chain % len(metrics) for chain in range(chains)]
        walkers = [
            Walker(self.target, rng, point, metrics[team], team, self.figures)
            for rng, point, team in zip(generators, points, teams, strict=True)
        ]
        for walker in walkers:
            self._first_step(walker)
        self.walkers = walkers

    def _starts(self, scout: np.random.Generator) -> tuple[Array, list[Metric]]:
        search = Search(self.target, self.crew)
        peaks = search.peaks(scout, self.settings.chains)
        points = search.around(peaks, scout, self.settings.chains)
        move_to(self.target, points, self._wanted)
        self.notes = _notes_on_start(self.target, peaks, self.settings)
        if len(peaks) > 1 and not self._wanted:
            least = peaks[0].log_mass + math.log(_REAL_MASS)
            self._homes = [peak.point for peak in peaks if peak.log_mass > least]
        return points, [peak.metric for peak in peaks]

    def _in_warmup(self) -> bool:
        return len(self.walkers[0].warmup) < self.warmup

    def _until_meeting(self) -> float:
        walker = self.walkers[0]
        if self._in_warmup():
            return min(end for end in self.plan if end > len(walker.warmup)) - len(walker.warmup)
        return min(self.planned, self._next_review()) - len(walker.kept)

    def _fewest(self) -> float:
        """Iterations worth a stretch, or its fixed cost would make every later one as short."""
        steps = self.most_gradients * (1 if self._in_warmup() else self.settings.thin)
        return max(_FIXED_NANOSECONDS / (self._step_nanoseconds * min(steps, 64)), 1)

    def _seconds_for(self, count: int) -> float:
        thin = 1 if self._in_warmup() else self.settings.thin
        return self._pace * count * thin * len(self.walkers)

    def _iterate(self, count: int, *, record: bool) -> None:
        warming, done = self._in_warmup(), self.progress[0]
        thin = 1 if warming else self.settings.thin
        learning = warming and self.plan[0] <= done < self.plan[max(len(self.plan) - 2, 0)]
        phases: list[Phase] = [w.warmup if warming else w.kept for w in self.walkers]
        tasks = []
        for walker, phase in zip(self.walkers, phases, strict=True):
            phase.reserve(self.warmup if warming else self.planned)
            if learning:
                walker.visited.reserve(walker.visited.count + int(self._until_meeting()))
            rows = phase.draws.next(count), phase.stats.next(count)
            visited = walker.visited.next(count * learning)
            tasks.append(partial(self._move, walker, thin, *rows, visited, record))
        marks = [walker.mark() for walker in self.walkers]
        if self.warmup and done == self.warmup:
            self._return_to_deserted_peaks()
        began, expected = time.perf_counter(), self._seconds_for(count)
        worst = expected + 1e-9 * self.target.compiled.cost * self.most_gradients * thin
        try:
            moves = self.crew.run(tasks, expected, worst if worst > expected + 0.005 else 0)
        except BaseException:
            for walker, mark in zip(self.walkers, marks, strict=True):
                walker.go_back(mark)
            raise
        self._pace = (time.perf_counter() - began) / (count * thin * len(tasks))
        for chain, (walker, phase, move) in enumerate(
            zip(self.walkers, phases, moves, strict=True)
        ):
            phase.grow(count)
            walker.visited.count += count * learning
            if move:
                self._moves.append(move(chain, done + count - 1))
        if warming and not self._in_warmup():
            for team in self._teams():
                log_step = mean_log_step(team)
                for walker in team:
                    walker.set_step(log_step)
        elif not warming and len(phases[0]) == self._next_review():
            self._review()

    def _return_to_deserted_peaks(self) -> None:
        """A warm-up's wild steps can carry every chain to one peak, where they would all agree."""
        size, teams = self.target.size, self._teams()
        for _ in self._homes:  # a chain that returns may leave another peak empty
            homes = np.array(self._homes)[:, :size]
            held = {int(((homes - w.point[:size]) ** 2).sum(axis=1).argmin()) for w in self.walkers}
            for place in set(range(len(homes))) - held:
                teams[place][0].point = self._homes[place].copy()

    def _teams(self) -> list[list[Walker]]:
        teams: dict[int, list[Walker]] = {}
        for walker in self.walkers:
            teams.setdefault(walker.team, []).append(walker)
        return list(teams.values())

    def _learn_from_windows(self) -> None:
        """Apart from the draws that filled a window, since it may be cancelled and tried again."""
        for team in self._teams() if len(self.walkers[0].warmup) in self.plan else ():
            if team[0].visited.count:
                with np.errstate(all="ignore"):
                    self._learn(team)
                for walker in team:
                    walker.visited = Log(np.empty((0, self.target.size)))

    def _state(self) -> dict[str, object]:
        walkers = [walker.to_record() for walker in self.walkers]
        lists = {"plan": list(self.plan), "notes": list(self.notes), "homes": list(self._homes)}
        return {**lists, "walkers": walkers}

    def _restore(self, state: Record) -> None:
        self.plan = [int(end) for end in state["plan"]]
        self.notes = [str(note) for note in state["notes"]]
        size = self.target.compiled.input_size
        self._homes = [np.array(home, float).reshape(size) for home in state.get("homes", ())]

    def _notes(self) -> list[str]:
        return self.notes

    def fit(self) -> Fit:
        empty = Chain(np.empty((0, len(self._quantities))))
        return Fit(
            engine=self.engine,
            quantities=self._quantities,
            chains=tuple(w.chain() for w in self.walkers) or (empty,) * self.settings.chains,
            model=self.model,
            settings=self.settings,
            running=not self.finished,
            notes=tuple(self._notes()),
            state=self._state(),
            moves=tuple(self._moves),
            prepare_seconds=self.prepare_seconds,
            sample_seconds=self.sample_seconds,
            key=self.key,
        )

    @classmethod
    def resume(cls, fit: Fit) -> Self:
        """The run as it stood, with no more draws planned than it has."""
        mend = "Run the model again."
        if fit.model is None or not fit.state:
            raise Refusal("These draws come without the sampler's state, so cannot go on.", mend)
        run = cls(fit.model, fit.settings)
        run.planned, run.key = len(fit.chains[0].draws), fit.key
        run.sample_seconds = fit.sample_seconds
        try:
            run._restore(fit.state)
            run._check_memory(run.planned)
            saved = fit.state["walkers"]
            run.walkers = [
                Walker.from_record(run.target, record, chain, cls.figures)
                for record, chain in zip(saved, fit.chains if saved else (), strict=True)
            ]
            lengths = {(len(w.warmup), len(w.kept), w.visited.count) for w in run.walkers}
            if (
                len(lengths) > 1
                or len(run._homes) > len(run._teams())
                or not all(np.isfinite(run.target.log_density(home[None])) for home in run._homes)
                or run.plan != sorted(run.plan)
                or run.progress[0] > run.progress[1]
            ):
                raise ValueError("the chains are not at one place in the plan")
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise Refusal(
                "The saved chains do not match this model, so cannot go on.", mend
            ) from error
        return run


def mean_log_step(team: list[Walker]) -> float:
    return sum(float(walker.stepper[layout.AVERAGE]) for walker in team) / len(team)


def _notes_on_start(target: Target, peaks: list[Peak], settings: Settings) -> list[str]:
    notes = []
    for member, share in zip(target.members, peaks[0].data_shares, strict=True):
        form = "centred" if share > _CENTRED else "non-centred" if share < _NONCENTRED else None
        notes.append(
            f"{member.name} is sampled in {form or 'partly centred'} form: the data give "
            f"{share:.0%} of what is known about a typical level."
        )
    if not settings.reparameterise:
        notes.append("Every group is sampled as written, since the choice of form is turned off.")
    if len(peaks) > 1:
        notes.append(f"The posterior has at least {len(peaks)} peaks, and chains began at each.")
    return notes
