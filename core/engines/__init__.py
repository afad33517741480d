"""The list of engines, and Auto's choice among them. An engine's code loads when it is used."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from core.engines.base import Engine
from core.engines.sampling import METROPOLIS, NUTS
from core.errors import InputError
from core.settings import Settings

if TYPE_CHECKING:
    from core.model import Model


def _engine(name: str, title: str, idea: str) -> Engine:
    """The engine whose `objection` and `start` are in the module of that name."""

    def deferred(function: str) -> Callable[[Model, Settings], Any]:
        return lambda *given: getattr(import_module(f"{__name__}.{name}"), function)(*given)

    return Engine(name, title, idea, deferred("objection"), deferred("start"))


ENGINES: dict[str, Engine] = {
    engine.name: engine
    for engine in (
        _engine("exact", "Exact", "Adds the data to a conjugate prior's numbers."),
        _engine("grid", "Grid", "Multiplies prior by likelihood at every point of a grid."),
        _engine("quap", "Quadratic", "Climbs to the peak, and fits a Gaussian to its curvature."),
        METROPOLIS,
        NUTS,
    )
}


@dataclass(frozen=True)
class Choice:
    engine: Engine
    reason: str = ""  # a sentence from Auto; empty when the user named the engine


def choose(model: Model, settings: Settings) -> Choice:
    """The engine that the settings name or, for "auto", the one that suits the model best."""
    if settings.engine in ENGINES:
        return Choice(ENGINES[settings.engine])
    if settings.engine != "auto":
        raise InputError(
            f"There is no engine called {settings.engine!r}.",
            f"Choose from auto, {', '.join(ENGINES)}.",
        )
    name, why = _automatic(model, settings)
    return Choice(ENGINES[name], f"Auto chose {ENGINES[name].title}, because {why}.")


def has_jumps(model: Model, prior_only: bool) -> bool:
    """Whether the posterior density can leap as a parameter moves."""
    likelihoods = () if prior_only else model.likelihoods
    return any(prior.distribution.has_jumps(observed=False) for prior in model.priors) or any(
        likelihood.distribution.has_jumps(observed=True) for likelihood in likelihoods
    )


def _automatic(model: Model, settings: Settings) -> tuple[str, str]:
    if settings.step is not None:
        return "metropolis", "a fixed step was set"
    if settings.grid:
        return "grid", "a grid's range was set"
    if ENGINES["exact"].objection(model, settings) is None:
        if not model.priors:
            return "exact", "the model has no parameter to learn"
        return "exact", "the prior is conjugate to the likelihood"
    for parameter in model.parameters:
        if any(quantity.discrete for quantity in parameter.quantities):
            return "grid", f"{parameter.name} takes only whole numbers"
    if has_jumps(model, settings.prior_only):
        return "metropolis", "the density has jumps, which a gradient cannot see"
    return "nuts", "the density is smooth, so its gradient can guide the chains"
