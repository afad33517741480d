"""The live posterior: a fit by the quickest engine that is right for the model."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from core import kernels, limits
from core.cancel import checkpoint
from core.diagnostics.chains import split
from core.diagnostics.ess import ess_basic
from core.diagnostics.rhat import Moments
from core.engines import ENGINES, choose
from core.engines.base import Engine
from core.engines.layout import unknowns
from core.fit import Fit
from core.model import Model
from core.settings import Settings

PATIENCE_SECONDS = 2.0  # a model that takes longer is refitted only on request
_DRAWS = {"nuts": 250, "metropolis": 3000}
_LEAST_ESS, _MOST_RHAT, _MOST_DIVERGENT = 150, 1.05, 0.02
# One seed, so that a curve moves because the model did. A set acceptance rules out a second run.
_QUICK = Settings(seed=1, threads=1, target_accept=0.8)


@dataclass(frozen=True, eq=False)
class Preview:
    model: Model
    fit: Fit
    engine: Engine
    is_rough: bool
    effort: int
    seconds: float

    @property
    def can_refine(self) -> bool:
        is_quick = self.effort == 1 and self.seconds < PATIENCE_SECONDS / 2
        return self.is_rough and self.fit.is_markov and is_quick

    @property
    def doubt(self) -> str:
        """Why it is rough."""
        if self.fit.is_markov or not self.fit.problems:
            return "The quick fit has not converged."
        return self.fit.problems[0]

    @property
    def caption(self) -> str:
        if not self.fit.total_draws:  # time ran out in warm-up
            return "Priors only"
        subject = "Live posterior" if self.model.likelihoods else "Prior, as nothing is observed"
        draws = f", {self.fit.total_draws:,} draws" if self.fit.is_markov else ""
        doubt = " (rough)" if self.is_rough else ""
        return f"{subject}: {self.engine.title}{draws}{doubt}"


def preview(model: Model, effort: int = 1, patience: float = math.inf) -> Preview:
    """`effort` multiplies a sampler's draws. Past `patience` seconds, it gives what it has."""
    engine = _quickest(model)
    settings = _QUICK
    if engine.name in _DRAWS:
        kernels.load()
        accept = 0.8 if effort == 1 else 0.95
        settings = replace(_QUICK, draws=effort * _DRAWS[engine.name], target_accept=accept)
    run = engine.start(model, settings)
    started = time.perf_counter() - run.fit().sample_seconds  # compiling is paid only once
    while not run.finished and time.perf_counter() - started < patience:
        checkpoint()
        run.advance()
    fit, seconds = run.fit(), time.perf_counter() - started
    return Preview(model, fit, engine, not run.finished or _is_rough(fit), effort, seconds)


def preview_from(model: Model, fit: Fit) -> Preview:
    """A finished run of the same model stands in for a quick fit."""
    return Preview(model, fit, ENGINES[fit.engine], _is_rough(fit), effort=0, seconds=0.0)


def is_large(model: Model) -> bool:
    """Whether even a quick fit would take more memory than should be spent unasked."""
    return len(model.quantities) > limits.PREVIEW_RESULTS


def _quickest(model: Model) -> Engine:
    """Never the quadratic approximation, which is right only for some posteriors."""
    engine = choose(model, Settings()).engine
    is_lone = len(unknowns(model)) == 1
    if engine.name in _DRAWS and is_lone and ENGINES["grid"].objection(model, _QUICK) is None:
        return ENGINES["grid"]
    return engine


def _is_rough(fit: Fit) -> bool:
    if not fit.is_markov:
        return bool(fit.problems)
    columns = fit.parameter_columns
    block = np.stack([chain.draws[:, columns].T for chain in fit.chains], axis=1)
    with np.errstate(all="ignore"):
        has_mixed = (ess_basic(block) >= _LEAST_ESS) & (Moments.of(split(block)).rhat <= _MOST_RHAT)
    return not has_mixed.all() or fit.divergences > _MOST_DIVERGENT * fit.total_draws
