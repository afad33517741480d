"""Whether each engine suits a model, why, and about how long it would take."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from core.cancel import checkpoint
from core.engines import ENGINES, choose, has_jumps
from core.engines.grid_axes import planned_shape
from core.engines.layout import unknowns
from core.errors import InputError
from core.fit import Fit
from core.model import Model
from core.settings import Settings
from core.wording import power, time_text

_TRIAL_SECONDS = 0.12
_METROPOLIS_PARAMETERS = 10  # past this, a random walk is slow enough to warn of


@dataclass(frozen=True)
class Advice:
    engine: str  # for Auto, the one that it chose
    level: Literal["good", "caution", "bad"]  # bad: it cannot fit this model
    why: str
    seconds: float | None = None
    cost: str = ""  # the grid's size, as a power

    @property
    def time(self) -> str:
        return "" if self.seconds is None else f"about {time_text(self.seconds)}"


def advise(model: Model, settings: Settings) -> Iterator[dict[str, Advice]]:
    """By engine name, and for "auto": at once from the model's form, then after each trial."""
    advice = {name: _from_form(name, model, settings) for name in ENGINES}
    choice = choose(model, replace(settings, engine="auto"))

    def with_auto() -> dict[str, Advice]:
        chosen = advice[choice.engine.name]
        why = chosen.why if chosen.level == "bad" else choice.reason
        return {"auto": Advice(chosen.engine, chosen.level, why, chosen.seconds), **advice}

    yield with_auto()
    # Auto's choice is tried first, and quap last, since its trial is the whole of its run.
    for name in sorted(ENGINES, key=lambda name: (name != choice.engine.name, name == "quap")):
        if advice[name].level != "bad":
            advice[name] = _after_trial(advice[name], model, replace(settings, engine=name))
            if advice["grid"].level == "bad":  # which only its trial may have shown
                exact = advice["exact"]
                advice["exact"] = replace(exact, why=exact.why.removesuffix(" Use the grid."))
            yield with_auto()


def _from_form(name: str, model: Model, settings: Settings) -> Advice:
    cost = grid_cost(model, settings) if name == "grid" else ""
    if objection := ENGINES[name].objection(model, settings):
        return Advice(name, "bad", objection, cost=cost)
    size, jumps = len(unknowns(model)), has_jumps(model, settings.prior_only)
    if name == "exact":
        return Advice(name, "good", "The prior is conjugate, so the answer has no error at all.")
    if name == "grid":
        few = "One parameter is" if size == 1 else f"{size} parameters are"
        return Advice(name, "good", f"{few} few enough to try every value.", cost=cost)
    if name == "metropolis":
        if size > _METROPOLIS_PARAMETERS:
            return Advice(name, "caution", f"A random walk crawls through {size:,} parameters.")
        return Advice(name, "good", "It needs no gradient, and the parameters are few.")
    if name not in ("quap", "nuts"):
        return Advice(name, "good", "Nothing in the model's form rules it out.")
    if jumps:
        return Advice(name, "caution", "The density has jumps, which a gradient cannot see.")
    if name == "quap":
        return Advice(name, "good", "The posterior has one smooth peak.")
    return Advice(name, "good", "The density is smooth, so its gradient can guide the chains.")


def _after_trial(advice: Advice, model: Model, settings: Settings) -> Advice:
    try:
        fit, seconds = _trial(model, settings)
    except InputError as error:
        return replace(advice, level="bad", why=str(error))
    if fit.problems and not fit.running:
        return replace(advice, level="caution", why=fit.problems[0], seconds=seconds)
    return replace(advice, seconds=seconds)


def _trial(model: Model, settings: Settings) -> tuple[Fit, float]:
    """The start of a real run, and the time that the whole of it would take."""
    run = ENGINES[settings.engine].start(model, settings)
    while not run.progress[0] and not run.finished:
        checkpoint()
        run.advance(1, seconds=0)
    began, first = time.perf_counter(), run.progress[0]
    while not run.finished and time.perf_counter() - began < _TRIAL_SECONDS:
        checkpoint()
        run.advance(seconds=_TRIAL_SECONDS / 3)
    (done, planned), fit = run.progress, run.fit()
    left = (time.perf_counter() - began) * (planned - done) / max(done - first, 1)
    return fit, fit.prepare_seconds + fit.sample_seconds + left


def grid_cost(model: Model, settings: Settings) -> str:
    """Such as `300² = 90,000 points`."""
    quantities = unknowns(model)
    if not quantities or any(q.discrete and math.isinf(q.high - q.low) for q in quantities):
        return ""
    shape = [max(points, 1) for points in planned_shape(quantities, settings)]
    if len(shape) == 1:
        return f"{shape[0]:,} points"
    digits = sum(map(math.log10, shape))
    total = f"= {math.prod(shape):,}" if digits < 12 else f"≈ {power('10', round(digits))}"
    if len(set(shape)) == 1 or len(shape) > 4:
        return f"{power(f'{max(shape):,}', len(shape))} {total} points"
    return f"{' × '.join(f'{points:,}' for points in shape)} {total} points"
