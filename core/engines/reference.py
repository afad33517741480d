"""The best posterior that can be had quickly, for others to be held against."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from core.engines import ENGINES, choose
from core.engines.layout import unknowns
from core.errors import Refusal
from core.fit import Fit
from core.model import Model
from core.running import fit_model
from core.settings import Settings

_QUICK_GRID = 3  # parameters
_DRAWS = 1_000


@lru_cache(maxsize=4)
def direct_reference(model: Model, prior_only: bool) -> Fit | None:
    """The exact posterior, or a small grid that has no doubts about itself."""
    settings = Settings(engine="exact", seed=1, prior_only=prior_only)
    if ENGINES["exact"].objection(model, settings) is None:
        return fit_model(model, settings)
    if len(unknowns(model)) <= _QUICK_GRID:
        with suppress(Refusal):
            fit = fit_model(model, Settings(engine="grid", seed=1, prior_only=prior_only))
            return None if fit.problems else fit
    return None


@lru_cache(maxsize=1)
def reference(model: Model, prior_only: bool) -> Fit:
    """A direct reference, or else a run of the engine that Auto would choose."""
    if fit := direct_reference(model, prior_only):
        return fit
    engine = choose(model, Settings(prior_only=prior_only)).engine.name
    draws = _DRAWS if engine == "nuts" else None
    return fit_model(model, Settings(engine=engine, draws=draws, seed=1, prior_only=prior_only))


def title_of(fit: Fit) -> str:
    """What to call a reference in a legend."""
    names = {"exact": "Exact", "grid": "Fine grid"}
    return names.get(fit.engine, f"{ENGINES[fit.engine].title} run")
