"""The quadratic approximation: a Gaussian with the posterior's mode and its curvature there."""

from __future__ import annotations

import time

import numpy as np

from core.distributions import Distribution, Joint, MVNormal, Standard, Truncated
from core.engines.climb import Summit
from core.engines.density import Density, density_of
from core.engines.direct import DirectRun, Solution, at_once
from core.engines.layout import unknowns
from core.engines.peak import find_peak
from core.engines.quap_checks import check_gaussian, findings
from core.errors import Refusal
from core.fit import Array
from core.graph import Node, data
from core.limits import QUADRATIC_PARAMETERS
from core.marginals import Normal
from core.model import Model
from core.settings import Settings


def objection(model: Model, settings: Settings) -> str | None:
    quantities = unknowns(model)
    if not quantities:
        return "This model has no parameter to fit a Gaussian to. Use the exact engine."
    for quantity in quantities:
        if quantity.discrete:
            return (
                f"{quantity.name} takes only whole numbers, so it has no curvature. Use the grid."
            )
    if scale := _collapsing_scale(model):
        return (
            f"The posterior has no interior peak: it grows without limit as {scale} shrinks to 0 "
            "and the levels close up. Use NUTS."
        )
    if len(quantities) > QUADRATIC_PARAMETERS:
        return (
            f"The quadratic approximation takes up to {QUADRATIC_PARAMETERS:,} parameters, and "
            f"this model has {len(quantities):,}. Use NUTS."
        )
    return None


def _collapsing_scale(model: Model) -> str | None:
    """A group's scale whose own prior does not rule out zero."""
    priors = {prior.parameters[0].node: prior for prior in model.priors}
    for prior in model.priors:
        for scale in _scales(prior.distribution) if prior.parameters[0].node.size > 1 else ():
            if scale in priors and isinstance(law := priors[scale].distribution, Distribution):
                near, nearer = law.log_density(data(1e-20)), law.log_density(data(1e-40))
                if near.is_data and np.all(nearer.value > near.value - 1):
                    return priors[scale].parameters[0].name
    return None


def _scales(law: Distribution | Joint) -> tuple[Node, ...]:
    if isinstance(law, Truncated):
        return _scales(law.base)
    if isinstance(law, Standard):
        return () if law.scale is None else (law.scale,)
    return law.scales if isinstance(law, MVNormal) else ()


def start(model: Model, settings: Settings) -> DirectRun:
    began = time.perf_counter()
    if reason := objection(model, settings):
        raise Refusal(reason)
    density = density_of(model, settings.prior_only)
    return DirectRun("quap", model, settings, at_once(lambda: _solve(density)), began)


def _solve(density: Density) -> Solution:
    peak = find_peak(density)
    summit = peak.summit
    marginals = {
        name: Normal(float(mode), float(sd))
        for name, mode, sd in zip(density.names, summit.point, summit.sds, strict=True)
    }
    check = check_gaussian(density, summit)
    notes, problems = findings(density, peak, marginals, check)
    walled = check.impossible > 0 or density.has_joint_prior
    return Solution(
        lambda random, count: _draw(density, summit, walled, random, count),
        marginals,
        notes=tuple(notes),
        problems=tuple(problems),
        details={
            "names": density.names,
            "mode": summit.point,
            "axes": summit.axes,  # the covariance is axes @ axes.T
            "path": summit.path,
        },
    )


def _draw(
    density: Density, summit: Summit, walled: bool, random: np.random.Generator, count: int
) -> Array:
    """Draws from the Gaussian, without any that the model rules out."""
    kept, tried, found = [], 0, 0
    while found < count:
        if tried > 1_000 * (found + 10):
            raise Refusal(
                "Nearly all of the Gaussian lies on values that the model rules out.", "Use NUTS."
            )
        size = min(max((count - found) * (tried + 1) // (found + 1), 100), max(count, 10_000))
        points = summit.axes @ random.standard_normal((len(summit.point), size))
        points += summit.point[:, None]
        points = points.T
        possible = density(points) > -np.inf if walled else density.within_bounds(points)
        points = points if possible.all() else points[possible]
        kept.append(points)
        tried, found = tried + size, found + len(points)
    return (kept[0] if len(kept) == 1 else np.concatenate(kept))[:count]
