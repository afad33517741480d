"""Running any engine, as the window and the command line both do."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from core import limits
from core.cancel import checkpoint
from core.engines import ENGINES, choose
from core.engines.base import Run
from core.errors import Refusal
from core.fit import Fit
from core.model import Model
from core.settings import Settings

Progress = Callable[[int, int], object]


def fit_model(
    model: Model, settings: Settings | None = None, progress: Progress | None = None
) -> Fit:
    """Run to the end. `progress` hears the iterations done and planned, many times a second."""
    run = start_run(model, settings or Settings())
    while not run.finished:
        checkpoint()
        run.advance()
        if progress is not None:
            progress(*run.progress)
    return run.fit()


def start_run(model: Model, settings: Settings) -> SupervisedRun:
    choice = choose(model, settings)
    has_chains = choice.engine.has_chains
    left_to_auto = settings.engine == "auto" and settings.draws is None
    return SupervisedRun(
        choice.engine.start(model, settings),
        has_chains=has_chains,
        until_good=has_chains and (left_to_auto or settings.target_ess is not None),
        reason=choice.reason,
    )


def resume_run(fit: Fit) -> SupervisedRun:
    """A stopped, finished or reopened fit, ready for `extend`."""
    resume = ENGINES[fit.engine].resume if fit.engine in ENGINES else None
    if resume is None or fit.model is None:
        raise Refusal("This fit has no chains to carry on.", "Run the model again.")
    was_auto = fit.settings.engine == "auto"
    return SupervisedRun(
        resume(fit), reason=choose(fit.model, fit.settings).reason if was_auto else ""
    )


class SupervisedRun:
    """A Run that gives Auto's reason and, with `until_good`, goes on until the verdict is good.

    It judges only when the planned draws are all in, so a seed gives the same draws at any pace.
    """

    def __init__(
        self, run: Run, *, has_chains: bool = True, until_good: bool = False, reason: str = ""
    ) -> None:
        self.has_chains = has_chains
        self._run = run
        self._until_good = until_good
        self._reason = reason
        self._outcome = ""
        self._first_draws = 0
        self._judging_seconds = 0.0

    @property
    def finished(self) -> bool:
        return self._run.finished and not self._until_good

    @property
    def progress(self) -> tuple[int, int]:
        return self._run.progress

    def advance(
        self, iterations: int | None = None, *, seconds: float = 0.05, record: bool = False
    ) -> None:
        if not self._run.finished:
            self._run.advance(iterations, seconds=seconds, record=record)
        elif self._until_good:
            self._until_good = self._plan_more()

    def extend(self, draws: int) -> None:
        """From here on the length of the run is the user's choice."""
        self._run.extend(draws)
        self._until_good, self._outcome = False, ""

    def fit(self) -> Fit:
        fit = self._run.fit()
        return replace(
            fit,
            running=not self.finished,
            notes=tuple(filter(None, (self._reason, *fit.notes, self._outcome))),
            sample_seconds=fit.sample_seconds + self._judging_seconds,
        )

    def _plan_more(self) -> bool:
        from core.diagnostics.summary import summarise
        from core.diagnostics.verdict import judge

        began = time.perf_counter()
        fit = self._run.fit()
        draws = len(fit.chains[0].draws)
        self._first_draws = first = self._first_draws or draws
        verdict = judge(fit, summarise(fit))
        went_on = f"The run went on from {first:,} to {draws:,} draws a chain"
        if verdict.ok or not verdict.more_draws:
            end = "until the verdict was good" if verdict.ok else "where more would not have helped"
            self._outcome = f"{went_on}, {end}." if draws > first else ""
            return False
        named = fit.settings.target_ess is not None
        cap = limits.TARGET_ESS_DRAWS if named else limits.AUTO_DRAWS * first
        if draws >= cap:
            self._outcome = f"The run ended at the cap of {cap:,} draws a chain."
            return False
        try:
            self._run.extend(min(verdict.more_draws, cap - draws))
        except Refusal:
            self._outcome = (
                f"The run ended at {draws:,} draws a chain: more would not fit in memory."
            )
            return False
        self._outcome = f"The first {first:,} draws a chain were not enough, so the run went on."
        self._judging_seconds += time.perf_counter() - began
        return True
