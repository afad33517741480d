"""Changes to a run that a button can make. Draws from another tool can take none."""

from __future__ import annotations

import math
from dataclasses import replace

from core.diagnostics.findings import Mend
from core.fit import Fit
from core.limits import TREE_DEPTH

_MARGIN = 1.3  # an ESS is itself an estimate


def draws_needed(fit: Fit, ess: float, wanted: float) -> int:
    """More draws for each chain, in a round number: from a quarter to four times those it has."""
    have = max(min(len(chain.draws) for chain in fit.chains), 25)
    factor = _MARGIN * wanted / ess - 1 if ess > 0 else math.inf
    draws = have * min(max(factor, 0.25), 4)
    unit = 10 ** max(math.floor(math.log10(draws)) - 1, 1)
    return int(math.ceil(draws / unit) * unit)


def more_draws(fit: Fit, draws: int) -> Mend | None:
    return Mend(f"Add {draws:,} Draws", more_draws=draws) if fit.model else None


def better_moves(fit: Fit) -> Mend | None:
    """For Metropolis: a tuned step in place of a fixed one, or else NUTS."""
    if fit.model and fit.engine == "metropolis" and fit.settings.step is not None:
        settings = replace(fit.settings, engine="metropolis", step=None, warmup=None)
        return Mend("Tune the Step", settings=settings)
    return other_engine(fit, "nuts") if fit.engine == "metropolis" else None


def other_engine(fit: Fit, *names: str) -> Mend | None:
    """The first of these engines that can fit the model."""
    if fit.model is None:
        return None
    from core.engines import ENGINES

    for engine in (ENGINES[name] for name in names if name != fit.engine):
        settings = replace(fit.settings, engine=engine.name, step=None, draws=None, warmup=None)
        if engine.objection(fit.model, settings) is None:
            return Mend(f"Use {engine.title}", settings=settings)
    return None


def for_engine(fit: Fit) -> Mend | None:
    """For a grid or a Gaussian that doubts itself."""
    if fit.model and fit.is_on_users_grid:
        settings = replace(fit.settings, engine="grid", grid={}, grid_points=None)
        return Mend("Let the Grid Be Found", settings=settings)
    if fit.engine == "quap" and sum(quantity.is_parameter for quantity in fit.quantities) <= 2:
        return other_engine(fit, "grid", "nuts", "metropolis")
    return None if fit.is_markov else other_engine(fit, "nuts", "metropolis")


def longer_warmup(fit: Fit) -> Mend | None:
    if fit.model is None:
        return None
    warmup = max(2 * max(len(chain.warmup) + len(chain.draws) for chain in fit.chains), 1000)
    return Mend(f"Warm Up for {warmup:,}", settings=replace(fit.settings, warmup=warmup))


def smaller_steps(fit: Fit) -> Mend | None:
    if fit.model is None:
        return None
    if not fit.settings.reparameterise:
        settings = replace(fit.settings, reparameterise=True, target_accept=None)
        return Mend("Reparameterise", settings=settings)
    for target in (0.95, 0.99, 0.999):
        if (fit.settings.target_accept or 0) < target:
            return Mend("Take Smaller Steps", settings=replace(fit.settings, target_accept=target))
    return None


def deeper_trees(fit: Fit) -> Mend | None:
    depth = fit.settings.max_depth + 2
    if fit.model is None or depth > TREE_DEPTH:
        return None
    return Mend(f"Allow Depth {depth}", settings=replace(fit.settings, max_depth=depth))


def four_chains(fit: Fit) -> Mend | None:
    if fit.model is None or fit.settings.chains > 1:
        return None
    return Mend("Run 4 Chains", settings=replace(fit.settings, chains=4))
