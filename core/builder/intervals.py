"""A family's arguments, solved from a belief such as "90% between 2 and 10"."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from core.builder.numbers import tidy
from core.distributions import Argument, Family
from core.errors import InputError
from core.fit import Array
from core.graph import Dim, data
from core.wording import percent

_HELD = "df"  # it shapes the tails, which two numbers cannot also settle
_LOG_REACH = 30.0
_STARTS = 40


def can_solve(family: Family) -> bool:
    return family.proper and not family.discrete and len(_free(family)) in (1, 2)


def solve_interval(
    family: Family,
    low: float,
    high: float,
    prob: float = 0.9,
    present: Mapping[str, float] | None = None,
) -> tuple[float, ...]:
    """Arguments that put `prob` between the bounds, in equal tails if the family can manage that.

    They have as few digits as will do. `present` gives the value of any argument that is held.
    """
    if not 0 < prob < 1:
        raise InputError("The share must be above 0% and under 100%.", "Try 90.")
    if not -1e100 < low < high < 1e100:
        raise InputError("The first bound must be under the second.", "Swap or change them.")
    if not can_solve(family):
        raise InputError(
            f"{family.name} cannot be set from an interval.", "Choose another distribution."
        )
    belief = _Belief(family, low, high, prob, present or {})
    with np.errstate(all="ignore"):
        solved = belief.solve()
        wanted = belief.tails(solved[None])
        if not abs(1 - np.exp(wanted).sum() - prob) < 1e-3 * min(prob, 1 - prob):
            raise InputError(
                f"No {family.name} puts {percent(prob)} between {low:g} and {high:g}.",
                "Change the bounds, or choose another distribution.",
            )
        for digits in range(2, 17):
            rounded = np.array([tidy(value, digits) for value in solved])
            slip = np.abs(np.exp(belief.tails(rounded[None])) - np.exp(wanted)).sum()
            if slip < 0.02 * min(prob, 1 - prob):
                break
    return tuple(float(np.ravel(value)[0]) for value in belief.arguments(rounded[None]))


def _free(family: Family) -> list[Argument]:
    return [argument for argument in family.arguments if argument.name != _HELD]


class _Belief:
    """Candidates are rows, with a column for each free argument."""

    def __init__(
        self, family: Family, low: float, high: float, prob: float, present: Mapping[str, float]
    ) -> None:
        self.family, self.low, self.high, self.prob = family, low, high, prob
        self.free = _free(family)
        self.held = {a.name: present.get(a.name, a.default) for a in family.arguments}

    def arguments(self, candidates: Array) -> list[Array | float]:
        chosen = {argument.name: candidates[:, at] for at, argument in enumerate(self.free)}
        return [chosen.get(name, held) for name, held in self.held.items()]

    def tails(self, candidates: Array) -> Array:
        """The log probabilities below `low` and above `high`, as two rows."""
        dim = Dim("candidates", len(candidates))
        values = [np.broadcast_to(value, dim.size) for value in self.arguments(candidates)]
        distribution = self.family(*(data(value, dim) for value in values))
        tails = distribution.log_cdf(data(self.low)), distribution.log_sf(data(self.high))
        return np.array([np.broadcast_to(tail.value, dim.size) for tail in tails])

    def solve(self) -> Array:
        family = self.family
        if [argument.name for argument in self.free] == ["low", "high"]:
            margin = (self.high - self.low) * (1 / self.prob - 1) / 2
            return np.array([self.low - margin, self.high + margin])
        least, most = family(*self.held.values()).limits()
        if len(self.free) == 1:
            return self._widest()
        if self.low <= least or self.high >= most:
            where = f"above {least:g}" + (f" and under {most:g}" if most < math.inf else "")
            raise InputError(
                f"{family.name} leaves some probability beyond each bound.",
                f"Give bounds that are {where}.",
            )
        return self._shifted_and_stretched() if family.location else self._equal_tails()

    def _shifted_and_stretched(self) -> Array:
        family = self.family
        unit = {family.location: 0.0, family.scale: 1.0}
        standard = family(*(unit.get(name, held) for name, held in self.held.items()))
        ends = standard.quantile({}, np.array([[1 - self.prob, 1 + self.prob]]) / 2)[0]
        bounds = np.array([self.low, self.high])
        if family.on_log_scale:
            ends, bounds = np.log(ends), np.log(bounds)
        scale = np.diff(bounds)[0] / np.diff(ends)[0]
        location = bounds.mean() - scale * ends.mean()
        location = 0.0 if abs(location) < 1e-9 * scale else location
        return np.array([location if a.name == family.location else scale for a in self.free])

    def _widest(self) -> Array:
        """One argument cannot balance two tails: this takes the one that reaches furthest."""
        from scipy.optimize import brentq

        def excess(free: Array) -> Array:
            tails = self.tails(_constrained(self.free, np.reshape(free, (-1, 1))))
            return np.asarray(1 - np.exp(tails).sum(axis=0) - self.prob)

        tried = np.linspace(-_LOG_REACH, _LOG_REACH, 2401)
        excesses = excess(tried)
        crossings = np.flatnonzero(excesses[:-1] * excesses[1:] < 0)
        if not len(crossings):
            raise InputError(
                f"{self.family.name} has too few arguments to put {percent(self.prob)} between "
                f"{self.low:g} and {self.high:g}.",
                "Start the interval at 0, or choose Gamma or LogNormal.",
            )
        roots = [brentq(lambda x: excess(x)[0], tried[at], tried[at + 1]) for at in crossings]
        candidates = _constrained(self.free, np.array(roots)[:, None])
        return np.asarray(candidates[np.argmax(self.tails(candidates)[1])])

    def _equal_tails(self) -> Array:
        from scipy.optimize import least_squares
        from scipy.special import ndtri, ndtri_exp

        width = 2 * ndtri((1 + self.prob) / 2)

        def misfit(free: Array) -> Array:
            # As z-scores, the interval's centre and log width are nearly linear in the arguments.
            below, above = ndtri_exp(self.tails(_constrained(self.free, np.atleast_2d(free))))
            spanned = -above - below
            errors = np.array([np.arcsinh((below - above) / spanned), np.log(spanned / width)])
            return np.asarray(np.nan_to_num(errors, nan=1e3, posinf=1e3, neginf=-1e3))

        side = np.linspace(-_LOG_REACH, _LOG_REACH, 121)
        tried = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
        for start in tried[np.argsort((misfit(tried) ** 2).sum(axis=0))[:_STARTS]]:
            found = least_squares(lambda free: misfit(free)[:, 0], start, max_nfev=100)
            if found.cost < 1e-12:
                break
        return np.asarray(_constrained(self.free, found.x[None])[0])


def _constrained(arguments: Sequence[Argument], free: Array) -> Array:
    columns = []
    for argument, column in zip(arguments, free.T, strict=True):
        if argument.domain == "probability":
            columns.append(1 / (1 + np.exp(-column)))
        else:
            columns.append(np.sinh(column) if argument.domain == "real" else np.exp(column))
    return np.column_stack(columns)
