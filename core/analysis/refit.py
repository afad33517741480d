"""Fitting a variant of a fit's model, for the analyses that need more than its draws."""

from __future__ import annotations

from dataclasses import replace

from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.engines import ENGINES, choose
from core.engines.layout import unknowns
from core.fit import Fit
from core.model import Model
from core.running import fit_model
from core.settings import Settings

_QUICK_SECONDS = 1.0


def refit(fit: Fit, model: Model, *, seed: int = 0, prior_only: bool = False) -> Fit:
    """By the engine that suits the new model best, whichever made the fit.

    Starts, steps and grid ranges were chosen for the old posterior, so they are not carried over.
    """
    settings = Settings(
        seed=(fit.settings.seed or 0) + seed, threads=fit.settings.threads, prior_only=prior_only
    )
    if len(unknowns(model)) == 1:
        for engine in ("exact", "grid"):  # with one unknown, these beat any sampler
            if ENGINES[engine].objection(model, replace(settings, engine=engine)) is None:
                return fit_model(model, replace(settings, engine=engine))
    # Named, since Auto would go on drawing until the verdict is good.
    return fit_model(model, replace(settings, engine=choose(model, settings).engine.name))


def is_sound(fit: Fit) -> bool:
    """Whether the verdict on it is short of bad."""
    return judge(fit, summarise(fit)).level != "bad"


def is_quick(fit: Fit) -> bool:
    """Whether a few refits are over soon enough to start without being asked."""
    return fit.sample_seconds < _QUICK_SECONDS
