"""Finding conjugate pairs in a model, and updating them.

Each prior is two numbers, and each row of data adds to them: successes and failures for a Beta,
events and exposure for a Gamma, precision and precision times mean for a Normal.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from core.distributions import Distribution, Joint, Standard, Truncated
from core.engines.linear import Linear, as_linear
from core.fit import Array
from core.graph import Node
from core.marginals import Beta, Gamma, Marginal, Normal
from core.model import Likelihood, Model, Prior, Result

# For each likelihood: the family that it is conjugate to, and which argument is the parameter.
_PAIRS = {
    "Bernoulli": ("Beta", 0),
    "Binomial": ("Beta", 1),
    "Geometric": ("Beta", 0),
    "Poisson": ("Gamma", 0),
    "Exponential": ("Gamma", 0),
    "Normal": ("Normal", 0),
}


class NotConjugate(Exception):
    """Its message is the reason, as a clause."""


@dataclass(frozen=True, eq=False)
class Update:
    """One parameter. `before` and `added` hold the two numbers for each of its levels."""

    parameter: Result
    family: str
    before: Array
    added: Array

    def prior(self, level: int) -> Marginal | None:
        """None if it is improper."""
        return _member(self.family, *self.before[level].tolist())

    def posterior(self, level: int) -> Marginal | None:
        return _member(self.family, *(self.before[level] + self.added[level]).tolist())

    def mean_and_log_density(self) -> tuple[Array, float]:
        """Each level's posterior mean, and the log density of them all there."""
        first, second = (self.before + self.added).T
        if self.family == "Normal":
            return second / first, float(np.log(first / (2 * math.pi)).sum() / 2)
        if self.family == "Gamma":
            heights = np.log(second) + (first - 1) * np.log(first) - first - special.gammaln(first)
            return first / second, float(heights.sum())
        mean = first / (first + second)
        heights = special.xlogy(first - 1, mean) + special.xlog1py(second - 1, -mean)
        return mean, float((heights - special.betaln(first, second)).sum())

    def arithmetic(self, level: int) -> str:
        (a, b), (first, second) = self.before[level], self.added[level]
        posterior = self.posterior(level)
        label = posterior.label if posterior else "an improper posterior"
        if not first and not second:
            return label
        if self.family == "Beta":
            trials = first + second
            return (
                f"Beta({a:.10g} + {first:.10g}, {b:.10g} + {trials:.10g} - {first:.10g}) = {label}"
            )
        if self.family == "Gamma":
            return f"Gamma({a:.10g} + {first:.10g}, {b:.10g} + {second:.10g}) = {label}"
        prior_mean, data_mean = b / a if a else 0, second / first
        mean = f"({a:.4g} × {prior_mean:.8g} + {first:.4g} × {data_mean:.8g}) / {a + first:.4g}"
        return f"Normal({mean}, 1 / √({a:.4g} + {first:.4g})) = {label}"


def _member(family: str, first: float, second: float) -> Marginal | None:
    if not 0 < first < math.inf or not math.isfinite(second):
        return None
    if family == "Normal":
        return Normal(second / first, first**-0.5)
    if second <= 0:
        return None
    return Beta(first, second) if family == "Beta" else Gamma(first, second)


@np.errstate(all="ignore")
def updates(model: Model, prior_only: bool) -> list[Update]:
    """One for each parameter. Raises NotConjugate."""
    found = {prior.parameters[0].node: _from_prior(prior) for prior in model.priors}
    for likelihood in () if prior_only else model.likelihoods:
        if not all(node.is_data for node in likelihood.distribution.nodes):
            update = _with_data(likelihood, found)
            found[update.parameter.node] = update
    for update in found.values():
        after = update.before + update.added
        positive = after[:, :1] if update.family == "Normal" else after
        if not np.isfinite(after).all():
            raise NotConjugate(f"the numbers for {update.parameter.name} are too large to hold")
        if not (positive > 0).all():
            raise NotConjugate(f"the posterior of {update.parameter.name} is improper")
    return list(found.values())


def _standard(law: Distribution | Joint) -> Standard | None:
    """The plain family, looking through a truncation that cuts nothing off."""
    if isinstance(law, Truncated) and all(edge.is_data for edge in (law.low, law.high) if edge):
        low, high = law.base.limits()
        cuts_low = law.low is not None and np.any(law.low.value > low)
        if not cuts_low and (law.high is None or np.all(law.high.value >= high)):
            law = law.base
    return law if isinstance(law, Standard) else None


def _from_prior(prior: Prior) -> Update:
    parameter, law = prior.parameters[0], _standard(prior.distribution)
    if not all(node.is_data for node in prior.distribution.nodes):
        raise NotConjugate(f"the prior of {parameter.name} depends on another parameter")
    numbers: tuple[Array | float, Array | float]
    family: str
    written: Any = law and (law.family.name, *(node.value for node in law.arguments))
    match written:
        case "Beta" | "Gamma" as family, first, second:
            numbers = first, second
        case "BetaMean", mean, concentration:
            family, numbers = "Beta", (mean * concentration, (1 - mean) * concentration)
        case "Uniform", low, high if np.all(low == 0) and np.all(high == 1):
            family, numbers = "Beta", (1, 1)
        case "Exponential", rate:
            family, numbers = "Gamma", (1, rate)
        case ("HalfFlat",):
            family, numbers = "Gamma", (1, 0)
        case "Normal", mean, sd:
            family, numbers = "Normal", (sd**-2.0, mean * sd**-2.0)
        case ("Flat",):
            family, numbers = "Normal", (0, 0)
        case _:
            raise NotConjugate(f"the prior of {parameter.name} is not a Beta, Gamma or Normal")
    before = np.empty((parameter.node.size, 2))
    before[:, 0], before[:, 1] = numbers
    return Update(parameter, family, before, np.zeros_like(before))


def _with_data(likelihood: Likelihood, found: dict[Node, Update]) -> Update:
    law, name = _standard(likelihood.distribution), likelihood.name
    if law is None or law.family.name not in _PAIRS:
        raise NotConjugate(f"the distribution of {name} has no conjugate prior")
    kind = law.family.name
    family, position = _PAIRS[kind]
    for place, (argument, node) in enumerate(zip(law.family.arguments, law.arguments, strict=True)):
        if place != position and not node.is_data:
            raise NotConjugate(f"the {argument.name} of {name} is not known")
    if likelihood.censored is not None and kind != "Exponential":
        raise NotConjugate(f"{name} is censored")
    line = as_linear(law.arguments[position])
    if line is None or not _is_plain_enough(line, family):
        argument = law.family.arguments[position]
        raise NotConjugate(f"the {argument.name} of {name} is not simply one parameter")
    update = found[line.parameter]
    if update.family != family:
        raise NotConjugate(
            f"a {kind} likelihood needs a {family} prior for {update.parameter.name}"
        )
    rows = likelihood.observed.size
    levels = np.broadcast_to(line.level, rows)
    added = [
        np.bincount(levels, np.broadcast_to(share, rows), line.parameter.size)
        for share in _shares(likelihood, law, line)
    ]
    return replace(update, added=update.added + np.transpose(added))


def _is_plain_enough(line: Linear, family: str) -> bool:
    if family == "Normal":
        return True
    if family == "Gamma":
        return bool(np.all(line.offset == 0) and np.all(line.slope >= 0))
    # The parameter itself, or one minus it.
    return bool(
        np.all(((line.offset == 0) | (line.offset == 1)) & (line.slope == 1 - 2 * line.offset))
    )


def _shares(likelihood: Likelihood, law: Standard, line: Linear) -> tuple[Array, Array]:
    """What each row adds to the prior's two numbers."""
    y, kind = likelihood.observed.value, law.family.name
    if kind == "Normal":
        weight = line.slope / law.arguments[1].value ** 2
        return weight * line.slope, weight * (y - line.offset)
    if kind == "Poisson":
        return y, line.slope
    if kind == "Exponential":
        censored = likelihood.censored
        return np.ones(()) if censored is None else 1.0 * (censored.value == 0), line.slope * y
    trials = law.arguments[0].value if kind == "Binomial" else 1
    successes, failures = (1, y) if kind == "Geometric" else (y, trials - y)
    flipped = line.offset == 1
    return np.where(flipped, failures, successes), np.where(flipped, successes, failures)
