"""The Summary of a Fit: every figure, as an array with an entry for each quantity."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.diagnostics import ess
from core.diagnostics.chains import as_block, split, varies
from core.diagnostics.intervals import reach_bounds, sorted_quantile, sorted_shortest
from core.diagnostics.rhat import Moments, Ranking, score_table
from core.errors import InputError
from core.fit import Array, Fit, Quantity
from core.marginals import MAD_TO_SD
from core.textbook_grid import as_reported

if TYPE_CHECKING:
    from collections.abc import Callable

    from core.marginals import Marginal

DEFAULT_PROB = 0.89
LOG_DENSITY = Quantity("log density", is_parameter=False)
_BATCH_VALUES = 1 << 16  # small enough that a batch's working arrays stay in the cache

Figures = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Summary:
    """A figure that is undefined, or does not apply to this kind of fit, is NaN."""

    quantities: tuple[Quantity, ...]
    prob: float
    is_markov: bool
    draws: int  # in all chains together
    mean: Array
    sd: Array
    median: Array
    mad: Array
    q5: Array
    q95: Array
    interval: Array  # (quantities, 2): equal tails
    hpdi: Array  # (quantities, 2): the shortest single interval
    rhat: Array  # rank-normalised, folded and split
    rhat_basic: Array
    ess_bulk: Array
    ess_tail: Array
    ess_basic: Array
    mcse_mean: Array  # also for independent draws, but not for a known marginal
    mcse_sd: Array
    mcse_q5: Array
    mcse_q95: Array
    constant: NDArray[np.bool_]
    nonfinite: NDArray[np.bool_]
    log_density: Summary | None = None  # one row, if the chains recorded it
    rough: bool = False  # from part of the draws, as during a long run

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(quantity.name for quantity in self.quantities)

    @cached_property
    def rows(self) -> Mapping[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    @cached_property
    def ess_ratio(self) -> Array:
        return self.ess_bulk / max(self.draws, 1)

    @cached_property
    def least_ess(self) -> Array:
        """The lower of bulk and tail ESS."""
        return np.asarray(np.fmin(self.ess_bulk, self.ess_tail))

    def figures(self, name: str) -> dict[str, Any]:
        """One quantity's figures by name, as plain Python values."""
        return {figure: getattr(self, figure)[self.rows[name]].tolist() for figure in FIGURES}


FIGURES = tuple(field.name for field in fields(Summary) if "Array" in str(field.type))


def summarise(fit: Fit, prob: float = DEFAULT_PROB) -> Summary:
    """Every figure for every quantity. `core.diagnostics.live` has a cheaper form for a run.

    Chains of unequal length are compared over as many draws as the shortest has; the means and
    quantiles use every draw.
    """
    if not 0 < prob < 1:
        raise InputError(
            f"An interval cannot hold {prob:g} of the posterior.",
            "Use a number between 0 and 1, such as 0.89.",
        )
    figures = blank_figures(len(fit.quantities))
    known = np.array([name in fit.marginals for name in fit.names], dtype=bool)
    chains = [chain.draws for chain in fit.chains]
    measure(figures, chains, fit.quantities, np.flatnonzero(~known), prob, fit.is_markov)
    for row in np.flatnonzero(known):
        checkpoint()
        for name, value in _of_marginal(as_reported(fit, fit.names[row]), prob).items():
            figures[name][row] = value
    densities = log_densities(fit)
    log_density = summarise_series(densities, prob, LOG_DENSITY) if densities else None
    arrays: dict[str, Any] = figures
    return Summary(
        fit.quantities, prob, fit.is_markov, fit.total_draws, log_density=log_density, **arrays
    )


def summarise_series(
    chains: Sequence[Array], prob: float = DEFAULT_PROB, quantity: Quantity | None = None
) -> Summary:
    """A Summary of one row, from each chain's values of one quantity."""
    quantities = (quantity or Quantity("value"),)
    figures: dict[str, Any] = blank_figures(1)
    measure(figures, [chain[:, None] for chain in chains], quantities, np.arange(1), prob, True)
    return Summary(quantities, prob, True, sum(map(len, chains)), **figures)


def log_densities(fit: Fit) -> list[Array]:
    """Each chain's log density at every draw; empty unless all of them have it."""
    if fit.is_markov and all("lp" in chain.stats for chain in fit.chains):
        return [chain.stats["lp"] for chain in fit.chains]
    return []


def blank_figures(count: int) -> Figures:
    figures: Figures = {name: np.full(count, np.nan) for name in FIGURES}
    figures.update({name: np.full((count, 2), np.nan) for name in ("interval", "hpdi")})
    figures.update({name: np.zeros(count, dtype=bool) for name in ("constant", "nonfinite")})
    return figures


def measure(
    figures: Figures,
    chains: Sequence[Array],
    quantities: Sequence[Quantity],
    columns: NDArray[np.intp],
    prob: float,
    is_markov: bool,
) -> None:
    """Fill in `figures` for these columns of the chains' draws."""
    chains = [chain for chain in chains if len(chain)]
    if not chains:
        return
    size = max(_BATCH_VALUES // sum(map(len, chains)), 1)
    scores = lru_cache(score_table)
    for start in range(0, len(columns), size):
        checkpoint()
        batch = columns[start : start + size]
        is_run = bool(np.all(np.diff(batch) == 1))  # a slice copies nothing
        parts = [chain[:, slice(batch[0], batch[-1] + 1) if is_run else batch] for chain in chains]
        with np.errstate(all="ignore"):
            found = _of_chains(parts, prob, scores) if is_markov else _of_independent(parts, prob)
        bounded = [quantities[column] for column in batch]
        low = [np.nan if quantity.discrete else quantity.low for quantity in bounded]
        high = [np.nan if quantity.discrete else quantity.high for quantity in bounded]
        found["hpdi"] = reach_bounds(found["hpdi"], low, high)
        for name, values in found.items():
            figures[name][batch] = values


def _of_marginal(marginal: Marginal, prob: float) -> dict[str, Any]:
    q5, q95 = marginal.quantile([0.05, 0.95])
    return {
        "mean": marginal.mean,
        "sd": marginal.sd,
        "median": marginal.median,
        "mad": marginal.mad,
        "q5": q5,
        "q95": q95,
        "interval": marginal.interval(prob),
        "hpdi": marginal.hpdi(prob),
        "constant": marginal.sd == 0,
    }


def _sorted_together(parts: Sequence[Array]) -> Array:
    pooled = np.ascontiguousarray(np.concatenate([part.T for part in parts], axis=1), dtype=float)
    pooled.sort(axis=1)
    return pooled


def _of_independent(parts: Sequence[Array], prob: float) -> Figures:
    ordered = _sorted_together(parts)
    found = _describe(ordered, prob)
    found["mcse_mean"] = found["sd"] / np.sqrt(ordered.shape[1])
    found["mcse_sd"] = found["mcse_mean"] / np.sqrt(2)
    return found


def _describe(ordered: Array, prob: float) -> Figures:
    """The figures that do not depend on the order of the draws."""
    count = ordered.shape[1]
    least, most = ordered[:, 0], ordered[:, -1]
    has_nan = np.isnan(most)
    median = sorted_quantile(ordered, 0.5)
    mean = ordered.mean(axis=1)
    offsets = ordered - mean[:, None]
    sd = np.sqrt(np.einsum("ij,ij->i", offsets, offsets) / (count - 1))
    found = {
        "median": median,
        "mad": MAD_TO_SD * _median_distance(ordered, median),
        "q5": sorted_quantile(ordered, 0.05),
        "q95": sorted_quantile(ordered, 0.95),
        "interval": np.stack([sorted_quantile(ordered, (1 + s * prob) / 2) for s in (-1, 1)], 1),
        "hpdi": sorted_shortest(ordered, prob),
    }
    for values in found.values():
        values[has_nan] = np.nan
    finite = np.isfinite(least) & np.isfinite(most)
    # A sum such as p + (1 - p) differs from draw to draw in its last bit, and is still constant.
    constant = finite & (most - least <= 4 * np.spacing(np.abs(most))) & (count > 1)
    found.update(mean=np.where(least == most, least, mean), sd=np.where(constant, 0.0, sd))
    return {**found, "constant": constant, "nonfinite": ~finite}


def _median_distance(ordered: Array, centre: Array) -> Array:
    """The k values nearest the centre are neighbours, so the kth distance needs no second sort."""
    count = ordered.shape[1]
    offsets = ordered - centre[:, None]
    middle = [
        np.maximum(-offsets[:, : count - k], offsets[:, k:]).min(axis=1)
        for k in ((count - 1) // 2, count // 2)
    ]
    return np.asarray((middle[0] + middle[1]) / 2)


def _of_chains(parts: Sequence[Array], prob: float, scores: Callable[[int], Array]) -> Figures:
    block = as_block(parts)
    if block.size == 0:
        return _describe(_sorted_together(parts), prob)
    halves = split(block)
    checkpoint()
    ranking = Ranking(halves, scores(halves[0].size))
    checkpoint()
    uses_all = halves[0].size == sum(map(len, parts))
    ordered = ranking.ordered if uses_all else _sorted_together(parts)
    found = _describe(ordered, prob)

    checkpoint()
    normal = ranking.normal_scores()
    folded = ranking.folded_scores(found["median"])
    ranked = {
        "rhat": np.maximum(Moments.of(normal).rhat, Moments.of(folded).rhat),
        "ess_bulk": ess.ess_of_halves(normal),
    }
    lower, upper = (ess.ess_quantile(halves, found[name]) for name in ("q5", "q95"))
    basic = ess.ess_of_halves(halves)
    plain = {
        "rhat_basic": Moments.of(halves).rhat,
        "ess_basic": basic,
        "ess_tail": np.minimum(lower, upper),
        "mcse_mean": found["sd"] / np.sqrt(basic),
        "mcse_sd": ess.mcse_sd(block),
        "mcse_q5": ess.mcse_quantile(ordered, 0.05, lower),
        "mcse_q95": ess.mcse_quantile(ordered, 0.95, upper),
    }
    has_ranks = ~found["constant"] & ~np.isnan(found["median"])
    has_spread = has_ranks & varies(ordered[:, None, [0, -1]])
    found.update({name: np.where(has_ranks, values, np.nan) for name, values in ranked.items()})
    found.update({name: np.where(has_spread, values, np.nan) for name, values in plain.items()})
    return found
