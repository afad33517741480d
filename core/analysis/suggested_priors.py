"""Other priors that are worth trying in place of a model's own."""

from __future__ import annotations

import math

import numpy as np

from core.analysis.ask import result_of
from core.analysis.posterior import model_of
from core.analysis.priors import PriorLine, prior_line
from core.distributions import LKJ, Distribution, Ordered, Standard
from core.fit import Fit
from core.graph import variables
from core.wording import decimal_places


def suggested_priors(fit: Fit, parameter: str) -> list[str]:
    """Flat, step and peaked between two bounds; otherwise a narrower prior and a wider one."""
    line = prior_line(model_of(fit, "give another prior"), parameter)
    found = _suggestions(fit, line)
    return [prior for prior in found if prior.replace(" ", "") != line.written.replace(" ", "")]


def _suggestions(fit: Fit, line: PriorLine) -> list[str]:
    distribution = line.priors[0].distribution
    if isinstance(distribution, LKJ):
        return ["LKJ(1)", "LKJ(8)"]
    if isinstance(distribution, Ordered):
        return ["Ordered(Normal(0, 0.5))", "Ordered(Normal(0, 5))"]
    if not isinstance(distribution, Distribution):
        return []
    low, high = distribution.limits()
    if distribution.discrete:
        halves = [f"DiscreteUniform({low:.12g}, {high:.12g})"]
        if low >= 0:
            halves += [
                f"Binomial({high:.12g}, {p})" + _cut(low or None, None) for p in (0.25, 0.75)
            ]
        return halves
    if math.isfinite(high - low) and not variables(distribution.nodes):
        return _between_bounds(line, low, high)
    centre, scale = _place(fit, line, distribution)
    edges = line.truncation
    # A group's distribution is most usefully set against no pooling at all.
    factors = (5.0,) if variables(distribution.nodes) else (0.2, 5.0)
    if low == 0 and not edges:
        return [f"Exponential({_round(1 / (max(centre, scale) * each))})" for each in factors]
    edges = edges or _cut(*(edge if math.isfinite(edge) else None for edge in (low, high)))
    return [f"Normal({centre:.12g}, {_round(scale * each)}){edges}" for each in factors]


def _between_bounds(line: PriorLine, low: float, high: float) -> list[str]:
    bounds, middle = f"{low:.12g}, {high:.12g}", (low + high) / 2
    if "," in line.target or "[" in line.target:
        return [f"Uniform({bounds})", f"Normal({middle:.12g}, {(high - low) / 10:.3g}) T[{bounds}]"]
    name = line.target
    distance = f"{name} - {middle:.12g}" if middle >= 0 else f"{name} + {-middle:.12g}"
    peaked = f"Density(exp(-{5 / (high - low):.3g} * abs({distance})), {bounds})"
    if (low, high) == (0, 1):
        return [f"Uniform({bounds})", f"Density({name} >= 0.5, {bounds})", peaked]
    return [f"Uniform({bounds})", f"Density({high:.12g} - {name}, {bounds})", peaked]


def _place(fit: Fit, line: PriorLine, distribution: Distribution) -> tuple[float, float]:
    """A centre and a scale: the prior's own where it has fixed ones, or else the posterior's."""
    if distribution.proper and not variables(distribution.nodes):
        if isinstance(distribution, Standard) and not distribution.family.on_log_scale:
            location, spread = distribution.location, distribution.scale
            if location and spread:
                return float(location.value.mean()), float(spread.value.mean())
        size = line.priors[0].parameters[0].node.size
        draws = distribution.draw({}, np.random.default_rng(0), (max(10_000 // size, 2), size))
        below, centre, above = np.quantile(draws, [0.1587, 0.5, 0.8413])
        if above > below:
            scale = float(above - below) / 2
            return round(float(centre), decimal_places(scale, 2)) + 0.0, scale
    estimate = result_of(fit, line.first_result)
    return 0.0, abs(estimate.mean) + 2 * estimate.sd or 1.0


def _cut(low: float | None, high: float | None) -> str:
    ends = ["" if edge is None else f"{edge:.12g}" for edge in (low, high)]
    return f" T[{ends[0]}, {ends[1]}]" if any(ends) else ""


def _round(value: float) -> str:
    return f"{float(f'{value:.1g}'):g}"
