"""The exact posterior, where each prior is conjugate to its likelihood."""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

import numpy as np

from core.cancel import checkpoint
from core.engines.conjugacy import NotConjugate, Update, updates
from core.engines.definitions import definition_marginals
from core.engines.direct import DirectRun, Solution, Solving
from core.engines.layout import unknowns
from core.engines.points import points_of_marginals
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
    found = _updates_or_objection(model, settings.prior_only)
    return found if isinstance(found, str) else None


@lru_cache(maxsize=2)
def _updates_or_objection(model: Model, prior_only: bool) -> list[Update] | str:
    try:
        return updates(model, prior_only)
    except NotConjugate as reason:
        counts = any(p.quantities[0].discrete for p in model.parameters if p.quantities)
        few = len(unknowns(model)) <= 2
        other = "the grid" if counts or few else "NUTS"
        return f"There is no exact answer, because {reason}. Use {other}."


@lru_cache(maxsize=2)
def exact_posterior(model: Model, prior_only: bool = False) -> Mapping[str, Marginal]:
    """Each parameter's posterior by name, or nothing if the model is not conjugate."""
    found = _updates_or_objection(model, prior_only)
    return {} if isinstance(found, str) else _posteriors(found)


def start(model: Model, settings: Settings) -> DirectRun:
    began = time.perf_counter()
    found = _updates_or_objection(model, settings.prior_only)
    if isinstance(found, str):
        raise Refusal(found)
    return DirectRun("exact", model, settings, _solve(model, settings.prior_only, found), began)


def _posteriors(found: list[Update]) -> dict[str, Marginal]:
    posteriors = {}
    for update in found:
        for level, quantity in enumerate(update.parameter.quantities):
            checkpoint()
            if posterior := update.posterior(level):
                posteriors[quantity.name] = posterior
    return posteriors


def _solve(model: Model, prior_only: bool, found: list[Update]) -> Solving:
    marginals = _posteriors(found)
    posteriors = list(marginals.values())
    levels = ((u, level) for u in found for level in range(u.parameter.node.size))
    steps = [
        {
            "name": update.parameter.quantities[level].name,
            "prior": prior.label if (prior := update.prior(level)) else "Flat",
            "arithmetic": update.arithmetic(level),
        }
        for update, level in islice(levels, _UPDATES_SHOWN)
    ]
    if len(model.results) > len(model.parameters) and 0 < len(posteriors) <= _UPDATES_SHOWN:
        points, weights = points_of_marginals(posteriors, _DEFINITION_POINTS)
        marginals |= yield from definition_marginals(model, points, weights)
    proper = all(prior.distribution.proper for prior in model.priors)
    return Solution(
        lambda random, count: _draw(found, random, count),
        marginals,
        _log_evidence(model, found) if proper and model.likelihoods and not prior_only else None,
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


def _log_evidence(model: Model, found: list[Update]) -> float:
    """Prior times likelihood over posterior, which is the same at every point."""
    at_means = {update.parameter.node: update.mean_and_log_density() for update in found}
    values = {node: mean[None] for node, (mean, _) in at_means.items()}
    terms = [(p.log_density, p.parameters[0].node.size) for p in model.priors]
    terms += [(line.log_density, line.observed.size) for line in model.likelihoods]
    results = evaluate([node for node, _ in terms], values)
    joint = sum(
        np.broadcast_to(r[0], size).sum() for r, (_, size) in zip(results, terms, strict=True)
    )
    return float(joint - sum(height for _, height in at_means.values()))
