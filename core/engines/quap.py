"""The quadratic approximation: a Gaussian with the posterior's mode and its curvature there."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass

import numpy as np
from scipy import special

from core.distributions import Distribution, Joint, MVNormal, Standard, Truncated
from core.engines.climb import Summit
from core.engines.density import Density, density_of
from core.engines.direct import DirectRun, Solution, at_once
from core.engines.layout import unknowns
from core.engines.peak import Peak, find_peak
from core.errors import Refusal
from core.fit import Array
from core.graph import Node, data
from core.limits import GRID_PARAMETERS, QUADRATIC_PARAMETERS
from core.marginals import Normal
from core.model import Model
from core.settings import Settings
from core.wording import listed, rounded_percent

_CHECK_POINTS = 2_000
_CHECK_OPERATIONS = 200_000_000  # a costly density is checked at fewer points
_OUTSIDE_NOTED, _OUTSIDE_DOUBTED = 0.001, 0.05
_SHIFT_DOUBTED = 0.6  # in sds
_WIDTH_DOUBTED = 1.35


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
    density.prepare_gradient()
    return DirectRun("quap", model, settings, at_once(lambda: _solve(density)), began)


def _solve(density: Density) -> Solution:
    peak = find_peak(density)
    summit = peak.summit
    marginals = {
        name: Normal(float(mode), float(sd))
        for name, mode, sd in zip(density.names, summit.point, summit.sds, strict=True)
    }
    check = _check(density, summit)
    notes, problems = _findings(density, peak, marginals, check)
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
        points = summit.point + random.standard_normal((size, len(summit.point))) @ summit.axes.T
        possible = density(points) > -np.inf if walled else density.within_bounds(points)
        points = points if possible.all() else points[possible]
        kept.append(points)
        tried, found = tried + size, found + len(points)
    return np.concatenate(kept)[:count]


@dataclass(frozen=True, eq=False)
class _Check:
    """The true posterior, as importance sampling sees it from around the Gaussian."""

    shifts: Array  # of each mean from the mode, in the Gaussian's sds
    widths: Array  # each sd over the Gaussian's
    effective: float  # points
    impossible: float  # the Gaussian's share that is inside the bounds and yet has no density


@np.errstate(all="ignore")
def _check(density: Density, summit: Summit) -> _Check:
    size = len(summit.point)
    count = min(_CHECK_POINTS, max(_CHECK_OPERATIONS // (density.operations + 1), 400)) // 2
    random = np.random.default_rng(0)
    freedom = 3 + size  # Student's t, to reach tails that the Gaussian misses
    scores = random.standard_normal((count, size))
    scores /= np.sqrt(random.chisquare(freedom, (count, 1)) / freedom)
    scores = np.concatenate([scores, -scores])
    squares = np.einsum("ij,ij->i", scores, scores)
    proposal = -(freedom + size) / 2 * np.log1p(squares / freedom)
    offsets = scores @ summit.axes.T
    points = summit.point + offsets
    heights = density(points)

    ratios = np.where(heights < np.inf, heights - proposal, -np.inf)
    weights = np.exp(ratios - ratios.max())
    weights /= weights.sum()
    means = weights @ offsets
    widths = np.sqrt(weights @ (offsets - means) ** 2) / summit.sds
    gaussian = special.softmax(-squares / 2 - proposal)
    ruled_out = np.flatnonzero(heights == -np.inf)
    inside = density.within_bounds(points[ruled_out])
    impossible = float(gaussian[ruled_out[inside]].sum())
    return _Check(means / summit.sds, widths, float(1 / (weights @ weights)), impossible)


def _findings(
    density: Density, peak: Peak, marginals: dict[str, Normal], check: _Check
) -> tuple[list[str], list[str]]:
    """Notes and problems."""
    names = density.names
    other = "the grid" if len(names) <= GRID_PARAMETERS // 2 else "NUTS"
    notes: list[str] = []
    problems: list[str] = []
    spills = [(check.impossible, "on values that the model rules out")]
    for (name, marginal), low, high in zip(
        marginals.items(), density.low, density.high, strict=True
    ):
        for bound, side in ((low, "below"), (high, "above")):
            share = math.erfc(abs(bound - marginal.mean) / (marginal.sd * math.sqrt(2))) / 2
            spills.append((share, f"{side} {bound:g}, where {name} cannot be"))
    for share, where in sorted(spills, reverse=True)[:3]:
        sentence = (
            f"{rounded_percent(share)} of the approximation lies {where}. No draw is taken there."
        )
        if share >= _OUTSIDE_DOUBTED:
            problems.append(f"{sentence} A Gaussian is a poor fit, so use {other}.")
        elif share >= _OUTSIDE_NOTED:
            notes.append(sentence)

    if peak.rival is not None:
        place = np.argmax(np.abs(peak.rival - peak.summit.point) / peak.summit.sds)
        problems.append(
            f"The posterior has another peak, at {names[place]} = {peak.rival[place]:.4g}, and a "
            f"Gaussian covers only one. Use {other}."
        )
    noise = 3 / math.sqrt(check.effective)
    stretched = np.abs(np.log(check.widths + 1e-300)) - noise > math.log(_WIDTH_DOUBTED)
    shifted = np.abs(check.shifts) - noise > _SHIFT_DOUBTED
    worst = int(np.argmax(np.abs(check.shifts) + np.abs(check.widths - 1)))
    comparison = _comparison(names[worst], check.shifts[worst], check.widths[worst])
    if not check.effective > 20:
        problems.append(
            "A Gaussian is a poor fit: checked against the true density, its shape is far off, "
            f"most of all for {names[worst]}. Use {other}."
        )
    elif np.any(stretched | shifted):
        poor = listed([names[place] for place in np.flatnonzero(stretched | shifted)], 3)
        problems.append(
            f"A Gaussian is a poor fit for {poor}. In truth, {comparison}. Use {other}."
        )
    elif abs(check.shifts[worst]) > 0.1 + noise or abs(check.widths[worst] - 1) > 0.05 + noise:
        notes.append(
            f"Checked against the true density, the Gaussian is a little off: {comparison}."
        )
    elif not problems:
        notes.append("Checked against the true density, the Gaussian fits well.")
    return notes, problems


def _comparison(name: str, shift: float, width: float) -> str:
    """Leaves out a difference that would round to none."""
    side = "above" if shift > 0 else "below"
    moved = f"the mean of {name} is about {abs(shift):.1f} sd {side} its mode"
    stretched = f"is about {width:.1f} times the Gaussian's"
    if abs(width - 1) < 0.05:
        return moved
    return (
        f"the sd of {name} {stretched}" if abs(shift) < 0.05 else f"{moved}, and its sd {stretched}"
    )
