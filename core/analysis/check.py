"""Posterior predictive checks: the data beside data that the fitted model would produce."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.analysis.outcomes import Outcome, outcome_of, own_scale
from core.analysis.posterior import draws_of, generator, observed_model_of
from core.cancel import checkpoint
from core.distributions import Truncated
from core.errors import InputError, Refusal
from core.fit import Array, Fit
from core.graph import Node, evaluate
from core.language.observations import at_elements
from core.model import Likelihood
from core.simulate import simulate_outcomes
from core.wording import listed

_MOST_BARS = 40
_VALUES = 1_000_000
_DRAWS, _LEAST_DRAWS = 4_000, 200
_MOST_ROWS = 12_000


@dataclass(frozen=True, eq=False)
class Replicates:
    """Arrays have a column for each of the outcome's rows, on the outcome's own scale.

    A censored row's true value is unknown, so `completed` draws it from beyond the censoring
    point, once for each simulated data set. Elsewhere it repeats the data.
    """

    of: Outcome
    simulated: Array
    completed: Array
    expected: Array
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Statistic:
    name: str
    observed: Array  # one value or, with censored rows, one for each completed data set
    simulated: Array

    @property
    def tail(self) -> float:
        """The share of simulated data sets above the data; a tie counts as half."""
        above, tied = self.above_and_tied
        return above + tied / 2

    @property
    def above_and_tied(self) -> tuple[float, float]:
        excess = self.simulated - self.observed
        excess = excess[~np.isnan(excess)]
        return float(np.mean(excess > 0)), float(np.mean(excess == 0))


@dataclass(frozen=True, eq=False)
class Bins:
    """Rows grouped by their expected value. `simulated` has a row for each data set."""

    expected: Array
    observed: Array
    simulated: Array


@dataclass(frozen=True, eq=False)
class Counts:
    """How often values fall in each bar, which starts at an edge and ends before the next."""

    edges: Array
    observed: Array
    simulated: Array
    is_open: bool  # the last bar holds everything above its edge too


def _skewness(values: Array) -> Array:
    centred = values - values.mean(axis=1, keepdims=True)
    squares = centred * centred
    return np.asarray((squares * centred).mean(axis=1) / squares.mean(axis=1) ** 1.5)


def _lag_correlation(values: Array) -> Array:
    centred = values - values.mean(axis=1, keepdims=True)
    return np.asarray((centred[:, 1:] * centred[:, :-1]).sum(axis=1) / (centred**2).sum(axis=1))


def _longest_run(values: Array) -> Array:
    places = np.arange(values.shape[1])
    starts = np.where(np.diff(values, axis=1, prepend=np.nan) != 0, places, 0)
    return np.asarray((places - np.maximum.accumulate(starts, axis=1)).max(axis=1) + 1.0)


STATISTICS: dict[str, Callable[[Array], Array]] = {
    "sd": lambda values: values.std(axis=1, ddof=1),
    "mean": lambda values: values.mean(axis=1),
    "median": lambda values: np.median(values, axis=1),
    "minimum": lambda values: values.min(axis=1),
    "maximum": lambda values: values.max(axis=1),
    "skewness": _skewness,
    "share of zeros": lambda values: (values == 0).mean(axis=1),
    "correlation with the row before": _lag_correlation,
    "longest run": _longest_run,
    "switches": lambda values: (np.diff(values, axis=1) != 0).sum(axis=1).astype(float),
}


def statistics_for(outcome: Outcome) -> list[str]:
    if len(outcome.rows) == 1:
        return ["mean"]
    if outcome.is_binary:
        return ["mean", "longest run", "switches"]
    unsuited = {"longest run", "switches"}
    if not outcome.discrete or outcome.limits[0] != 0:
        unsuited.add("share of zeros")
    return [name for name in STATISTICS if name not in unsuited]


def replicate(fit: Fit, outcome: str | None = None) -> Replicates:
    """Simulate the outcome again on the fitted rows, once from each of many draws."""
    whole = outcome_of(observed_model_of(fit, "check"), outcome)
    rng, target, notes = generator(fit), whole, list[str]()
    if len(whole.rows) > _MOST_ROWS:
        share = _MOST_ROWS / len(whole.rows)
        target = replace(whole, lines=tuple(_some(line, share, rng) for line in whole.lines))
        notes.append(f"This uses {len(target.rows):,} of the {len(whole.rows):,} rows, at random.")
    sample = draws_of(fit).thinned(int(np.clip(_VALUES // len(target.rows), _LEAST_DRAWS, _DRAWS)))
    values = whole.model.bind(sample.points)
    drawn = [own_scale(line, simulate_outcomes(line, values, rng)) for line in target.lines]
    expected = [_typical(*pair, values) for pair in zip(target.lines, drawn, strict=True)]
    simulated = np.hstack(drawn)
    completed = np.broadcast_to(target.values, simulated.shape)
    if target.censored.any():
        completed = completed.copy()
        beyond = [_beyond(line, values, rng) for line in target.lines if line.censored]
        completed[:, target.censored] = np.hstack(beyond)
        notes.append(f"{target.censored.sum():,} rows are censored: their true values lie higher.")
    usable = np.isfinite(simulated).all(axis=1) & np.isfinite(completed).all(axis=1)
    if usable.mean() < 0.5:
        raise Refusal(
            f"Most draws cannot simulate {whole.name}: they give it an impossible argument.",
            "Narrow the priors, or use a link that keeps the argument in range.",
        )
    if not usable.all():
        simulated, completed = simulated[usable], completed[usable]
        notes.append(f"{np.sum(~usable):,} draws could not simulate data, and are left out.")
    return Replicates(target, simulated, completed, np.hstack(expected), tuple(notes))


def _some(line: Likelihood, share: float, rng: np.random.Generator) -> Likelihood:
    count = max(round(share * len(line.rows)), 1)
    return at_elements(line, np.sort(rng.choice(len(line.rows), count, replace=False)))


def _typical(line: Likelihood, drawn: Array, values: dict[Node, Array]) -> Array:
    """Each row's posterior mean or, where it has no formula or no mean, the simulated one."""
    checkpoint()
    formula = line.distribution.mean()
    if formula is None or line.categories is not None or line.transform.name:
        return np.asarray(drawn.mean(axis=0))
    mean = np.broadcast_to(evaluate([formula], values)[0].mean(axis=0), drawn.shape[1])
    return mean if np.isfinite(mean).all() else np.median(drawn, axis=0)


def _beyond(line: Likelihood, values: dict[Node, Array], rng: np.random.Generator) -> Array:
    assert line.censored is not None
    rows = np.flatnonzero(line.censored.value)
    if not len(rows):
        return np.empty((len(next(iter(values.values()))), 0))
    part = at_elements(line, rows)
    above = replace(part, distribution=Truncated(part.distribution, part.observed, None))
    return own_scale(line, simulate_outcomes(above, values, rng))


def statistic(replicates: Replicates, name: str) -> Statistic:
    if name not in STATISTICS:
        raise InputError(
            f"There is no statistic called {name}.", f"Use {listed([*STATISTICS], 12)}."
        )
    order = np.argsort(replicates.of.rows, kind="stable")
    data = replicates.completed if replicates.of.censored.any() else replicates.completed[:1]
    with np.errstate(invalid="ignore", divide="ignore"):
        observed = STATISTICS[name](data[:, order])
        if np.isnan(observed).all():
            raise Refusal(f"The data have no {name}, since they do not vary.", "Choose another.")
        return Statistic(name, observed, STATISTICS[name](replicates.simulated[:, order]))


def binned(replicates: Replicates) -> Bins:
    """Mean outcomes in groups of about equal size. Rows with one expected value stay together."""
    expected = replicates.expected
    count = int(np.clip(np.sqrt(len(expected)) / 1.5, 2, 20))
    edges = np.unique(np.quantile(expected, np.linspace(0, 1, count + 1)[1:-1]))
    _, groups = np.unique(np.searchsorted(edges, expected), return_inverse=True)
    shares = np.eye(groups.max() + 1)[groups] / np.bincount(groups)
    observed = replicates.completed.mean(axis=0) @ shares
    return Bins(expected @ shares, observed, replicates.simulated @ shares)


def counts(replicates: Replicates) -> Counts:
    """For a discrete outcome. Many counts share a bar, and a long tail shares the last."""
    outcome, simulated = replicates.of, replicates.simulated
    low, high = outcome.limits
    if high - low >= _MOST_BARS:
        pooled = np.sort(simulated[:: -(-simulated.size // 100_000)], axis=None)
        reach = 0.001 if len(outcome.rows) < 20 else 0.02
        low = min(outcome.values.min(), simulated.min())
        high = max(pooled[int((1 - reach) * (len(pooled) - 1))], np.quantile(outcome.values, 0.98))
    step = max(np.ceil((high - low + 1) / _MOST_BARS), 1)
    edges = np.arange(low, high + 1, step)

    def tally(values: Array) -> Array:
        bars = np.minimum((values - low) // step, len(edges) - 1).astype(np.intp)
        bars += len(edges) * np.arange(len(values))[:, None]
        tallied = np.bincount(bars.ravel(), minlength=len(values) * len(edges))
        return tallied.reshape(len(values), -1).astype(float)

    is_open = max(simulated.max(), replicates.completed.max()) >= edges[-1] + step
    data = replicates.completed if outcome.censored.any() else replicates.completed[:1]
    return Counts(edges, tally(data).mean(axis=0), tally(simulated), bool(is_open))


def kaplan_meier(times: Array, censored: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Each distinct time, and the estimated share that lasts beyond it."""
    distinct, place = np.unique(times, return_inverse=True)
    ended = np.bincount(place, ~censored)
    at_risk = np.cumsum(np.bincount(place)[::-1])[::-1]
    return distinct, np.cumprod(1 - ended / at_risk, dtype=float)


def surviving(replicates: Replicates, times: Array) -> Array:
    """For each simulated data set, the share of it above each time."""
    ordered = np.sort(replicates.simulated[:1_000], axis=1)
    return (
        1 - np.array([np.searchsorted(row, times, "right") for row in ordered]) / ordered.shape[1]
    )
