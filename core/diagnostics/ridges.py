"""Parameters of which the data fix only a combination."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.diagnostics.findings import Finding, Severity
from core.diagnostics.runaways import summed_at
from core.diagnostics.summary import Summary
from core.fit import Array, Fit
from core.wording import listed

_MOST_PARAMETERS = 400  # whose correlations are searched
_MOST_TRIED = 6  # ridges of each kind along which the model is evaluated
_TIGHT = 0.99
_LEAST_PART = 0.03  # of one member's variance, that another must account for
# The likelihood's precision along a step of one posterior sd:
_LEVEL, _STEEP = 0.1, 25.0


@dataclass(frozen=True)
class _Ridge:
    columns: list[int]  # the two most closely tied come first
    correlation: float  # of those two or, if they are not in lockstep, of the first with the rest
    in_lockstep: bool


def ridges(fit: Fit, summary: Summary, concern: NDArray[np.int8]) -> list[Finding]:
    usable = ~(summary.constant | summary.nonfinite)
    columns = [c for c, each in enumerate(fit.quantities) if each.is_parameter and usable[c]]
    columns.sort(key=lambda column: (bool(fit.quantities[column].labels), -concern[column]))
    columns = columns[:_MOST_PARAMETERS]
    stride = math.ceil(fit.total_draws / 1000)
    chains = [
        chain.draws[::stride, columns] for chain in fit.chains if len(chain.draws) > 20 * stride
    ]
    if len(columns) < 2 or not chains or fit.settings.prior_only:
        return []
    # A product of positive parameters makes a ridge that is straight only on the log scale.
    positive = np.array([fit.quantities[column].low >= 0 for column in columns])
    for logged in [np.zeros_like(positive), *([positive] if positive.sum() > 1 else [])]:
        with np.errstate(all="ignore"):
            cloud = _Cloud(fit, summary, columns, chains, logged)
            found = next(cloud.pairs(), None) or next(cloud.combinations(), None)
        if found:
            return [_finding(fit, found, concern)]
    return []


class _Cloud:
    """Some draws of some parameters. Its methods number those by their place in `columns`."""

    def __init__(
        self,
        fit: Fit,
        summary: Summary,
        columns: list[int],
        chains: list[Array],
        logged: NDArray[np.bool_],
    ) -> None:
        self.fit, self.summary, self.columns, self.logged = fit, summary, columns, logged
        self.chains = [np.where(logged, np.log(chain), chain) for chain in chains]
        # Chains that sit apart would make any two parameters look correlated.
        offsets = np.concatenate([chain - chain.mean(axis=0) for chain in self.chains])
        self.scales = offsets.std(axis=0)
        scores = offsets / self.scales
        self.correlation = np.nan_to_num(scores.T @ scores / len(offsets))

    def pairs(self) -> Iterator[_Ridge]:
        strength = np.abs(np.triu(self.correlation, 1))
        tight = np.argwhere(strength > _TIGHT)
        # When a group's levels move as one, the cause is whatever else moves with them.
        groups = np.array([self.fit.quantities[column].variable for column in self.columns])
        order = np.lexsort((-strength[tuple(tight.T)], groups[tight[:, 0]] == groups[tight[:, 1]]))
        for first, second in tight[order][:_MOST_TRIED]:
            along = self.correlation[first]
            if self.fit.model is None:
                # Two drifting parameters are correlated too, but not from one step to the next.
                steps = [np.diff(chain[:, [first, second]], axis=0).T for chain in self.chains]
                is_ridge = all(abs(np.corrcoef(*step).min()) > 0.9 for step in steps)
            else:
                is_ridge = self._precision(along) < _LEVEL
            if is_ridge:
                members = dict.fromkeys([first, second, *np.flatnonzero(np.abs(along) > _TIGHT)])
                yield _Ridge([self.columns[at] for at in members], along[second], True)

    def combinations(self) -> Iterator[_Ridge]:
        """As in `a + b + c`: no two are in lockstep, but each is fixed by all the others.

        Pooled effects are left out, since their sum trades off against an intercept by design.
        """
        among = self._unpooled()
        if len(among) < 3:
            return
        correlation = self.correlation[np.ix_(among, among)]
        inverse = np.linalg.inv(correlation + 1e-9 * np.eye(len(among)))
        explained = 1 - 1 / np.diag(inverse)
        for first in np.argsort(-explained)[:_MOST_TRIED]:
            parts = -inverse[first] / inverse[first, first] * correlation[first]
            others = [at for at in np.argsort(-parts) if parts[at] > _LEAST_PART]
            if (
                explained[first] > _TIGHT**2
                and others
                and self._precision(self.correlation[among[first]]) < _LEVEL
                and self._precision(np.arange(len(self.columns)) == among[first]) > _STEEP
            ):
                members = [self.columns[among[at]] for at in (first, *others)]
                yield _Ridge(members, math.sqrt(explained[first]), False)

    def _unpooled(self) -> list[int]:
        from core.graph import variables

        names = {
            quantity.name
            for prior in (self.fit.model.priors if self.fit.model else ())
            if not (prior.parameters[0].node.dim and variables(prior.distribution.nodes))
            for parameter in prior.parameters
            for quantity in parameter.quantities
        }
        return [at for at, column in enumerate(self.columns) if self.fit.names[column] in names]

    def _precision(self, step: Array) -> float:
        """What the data give along this step, which is in sds; NaN if there are none."""
        model = self.fit.model
        if model is None or not model.likelihoods:
            return math.nan
        line = self.chains[0].mean(axis=0) + np.outer([-1, 0, 1], step * self.scales)
        points = np.tile(self.summary.mean, (3, 1))
        points[:, self.columns] = np.where(self.logged, np.exp(line), line)
        terms = [likelihood.log_density for likelihood in model.likelihoods]
        before, middle, after = summed_at(model, terms, points)
        return float(abs(2 * middle - before - after))


def _finding(fit: Fit, ridge: _Ridge, concern: NDArray[np.int8]) -> Finding:
    pair = ridge.columns[:2]
    names = tuple(fit.names[column] for column in (*sorted(pair), *ridge.columns[2:]))
    if not any(fit.quantities[column].labels for column in ridge.columns):
        names = tuple(sorted(names, key=fit.columns.__getitem__))
    # A group's levels trade off against their common mean by design, and so may another tool's.
    may_be_meant = fit.model is None or any(fit.quantities[column].labels for column in pair)
    by_design = may_be_meant and not concern[pair].any()
    level: Severity = "bad" if concern[pair].max() == 2 else "advice" if by_design else "caution"
    evidence = (
        f"their draws move in lockstep (correlation {ridge.correlation:.3f})"
        if ridge.in_lockstep
        else f"{fit.names[pair[0]]} follows from the rest (correlation {ridge.correlation:.3f})"
    )
    title = f"The data cannot separate {listed(names, 3)}"
    text = f"{title}: {evidence}, and only a combination of them is pinned down."
    advice = "Remove one of them, or give it a prior that says what the data cannot."
    return Finding("inseparable", level, title, text, advice, names, (), "pairs")
