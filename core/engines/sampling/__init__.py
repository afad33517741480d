"""The two samplers. numba is loaded when one of them first starts, not on import."""

from __future__ import annotations

import math
from functools import cache, partial
from typing import TYPE_CHECKING

from core import limits
from core.engines.base import Engine, Run
from core.errors import InputError, Refusal
from core.fit import Fit
from core.kernels import loading, wait_for_cache
from core.model import Model
from core.settings import Settings

if TYPE_CHECKING:
    from core.engines.sampling.chains import ChainRun


def load_kernels() -> dict[str, type[ChainRun]]:
    """Compile the kernels, or load them from numba's cache."""
    wait_for_cache()
    return _imported_runs()


@cache
def _imported_runs() -> dict[str, type[ChainRun]]:
    with loading():
        from core.engines.sampling.metropolis import MetropolisRun
        from core.engines.sampling.nuts import NutsRun

    return {run.engine: run for run in (MetropolisRun, NutsRun)}


def noncentred_groups(model: Model) -> set[str]:
    """The parameters that are better sampled non-centred than centred."""
    load_kernels()
    from core.engines.sampling.peaks import data_shares

    return {name for name, share in data_shares(model).items() if share < 0.5}


def _objection(model: Model, settings: Settings) -> str | None:
    if not model.priors:
        return "This model has no parameters. Give an unknown a prior, like p ~ Uniform(0, 1)."
    for prior in model.priors:
        name = prior.parameters[0].name
        if prior.distribution.discrete:
            return f"{name} is a count, and a sampler moves only in real numbers. Use the grid."
        if not prior.distribution.proper and (settings.prior_only or not model.likelihoods):
            return f"The prior of {name} is improper, and no data pin it down. Use a proper one."
    return None


def _check(settings: Settings) -> None:
    ranges = {
        "The number of chains": (settings.chains, 1, limits.CHAINS),
        "The number of draws": (settings.draws, 1, math.inf),
        "The warm-up": (settings.warmup, 0, math.inf),
        "The thinning": (settings.thin, 1, limits.THINNING),
        "The seed": (settings.seed, 0, math.inf),
        "The number of threads": (settings.threads, 1, math.inf),
        "The maximum depth": (settings.max_depth, 1, limits.TREE_DEPTH),
        "The target acceptance": (settings.target_accept, 0.1, 0.9999),
        "The step": (settings.step, 1e-100, 1e100),
    }
    for name, (value, low, high) in ranges.items():
        if value is not None and not low <= value <= high:
            allowed = f"of {low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"
            raise InputError(f"{name} cannot be {value:,}.", f"Choose a value {allowed}.")


def _start(engine: str, model: Model, settings: Settings) -> Run:
    _check(settings)
    if objection := _objection(model, settings):
        raise Refusal(objection)
    return load_kernels()[engine](model, settings)


def _resume(engine: str, fit: Fit) -> Run:
    _check(fit.settings)
    return load_kernels()[engine].resume(fit)


METROPOLIS = Engine(
    name="metropolis",
    title="Metropolis",
    idea="Tries a random step, and takes it or stays put.",
    objection=_objection,
    start=partial(_start, "metropolis"),
    resume=partial(_resume, "metropolis"),
)
NUTS = Engine(
    name="nuts",
    title="NUTS",
    idea="Glides along the slope until the path turns back.",
    objection=_objection,
    start=partial(_start, "nuts"),
    resume=partial(_resume, "nuts"),
)
