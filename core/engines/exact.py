"""The exact posterior, where each prior is conjugate to its likelihood."""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from core.engines.conjugacy import NotConjugate, Update, updates
from core.engines.direct import DirectRun, Solution, Solving
from core.engines.layout import bind_points, unknowns
from core.engines.points import definition_marginals, points_of_marginals
from core.errors import Refusal
from core.fit import Array
from core.graph import evaluate
from core.marginals import Marginal
from core.model import Model
from core.settings import Settings

_UPDATES_SHOWN = 12
_UPDATES_NOTED = 4
_DEFINITION_POINTS = 20_000


def objection(model: Model, settings: Settings) -> str | None:
    try:
        updates(model, settings.prior_only)
    except NotConjugate as reason:
        counts = any(p.quantities[0].discrete for p in model.parameters if p.quantities)
        few = len(unknowns(model)) <= 2
        other = "the grid" if counts or few else "NUTS"
        return f"There is no exact answer, because {reason}. Use {other}."
    return None


@lru_cache(maxsize=2)
def exact_posterior(model: Model, prior_only: bool = False) -> Mapping[str, Marginal]:
    """Each parameter's posterior by name, or nothing if the model is not conjugate."""
    try:
        return _posteriors(updates(model, prior_only))
    except NotConjugate:
        return {}


def start(model: Model, settings: Settings) -> DirectRun:
    began = time.perf_counter()
    if reason := objection(model, settings):
        raise Refusal(reason)
    return DirectRun("exact", model, settings, _solve(model, settings.prior_only), began)


def _posteriors(found: list[Update]) -> dict[str, Marginal]:
    return {
        quantity.name: posterior
        for update in found
        for level, quantity in enumerate(update.parameter.quantities)
        if (posterior := update.posterior(level))
    }


def _solve(model: Model, prior_only: bool) -> Solving:
    found = updates(model, prior_only)
    marginals = _posteriors(found)
    posteriors = list(marginals.values())
    levels = [(u, level) for u in found for level in range(u.parameter.node.size)]
    steps = [
        {
            "name": update.parameter.quantities[level].name,
            "prior": prior.label if (prior := update.prior(level)) else "Flat",
            "arithmetic": update.arithmetic(level),
        }
        for update, level in levels[:_UPDATES_SHOWN]
    ]
    if len(model.results) > len(model.parameters) and 0 < len(posteriors) <= _UPDATES_SHOWN:
        points, weights = points_of_marginals(posteriors, _DEFINITION_POINTS)
        marginals |= yield from definition_marginals(model, points, weights)
    proper = all(prior.distribution.proper for prior in model.priors)
    return Solution(
        lambda random, count: _draw(found, random, count),
        marginals,
        _log_evidence(model, posteriors)
        if proper and model.likelihoods and not prior_only
        else None,
        notes=tuple(f"{step['name']}: {step['arithmetic']}" for step in steps[:_UPDATES_NOTED]),
        details={"updates": steps},
    )


def _draw(found: list[Update], random: np.random.Generator, count: int) -> Array:
    blocks = [np.empty((count, 0))]
    for update in found:
        first, second = (update.before + update.added).T
        shape = (count, len(first))
        if update.family == "Beta":
            blocks.append(random.beta(first, second, shape))
        elif update.family == "Gamma":
            blocks.append(random.gamma(first, 1 / second, shape))
        else:
            blocks.append(random.normal(second / first, first**-0.5, shape))
    return np.concatenate(blocks, axis=1)


def _log_evidence(model: Model, posteriors: list[Marginal]) -> float:
    """Prior times likelihood over posterior, which is the same at every point."""
    values = bind_points(model, np.array([[posterior.mean for posterior in posteriors]]))
    terms = [(p.log_density, p.parameters[0].node.size) for p in model.priors]
    terms += [(line.log_density, line.observed.size) for line in model.likelihoods]
    results = evaluate([node for node, _ in terms], values)
    joint = sum(
        np.broadcast_to(r[0], size).sum() for r, (_, size) in zip(results, terms, strict=True)
    )
    return float(joint - sum(np.log(posterior.density(posterior.mean)) for posterior in posteriors))
