"""How the sampler itself fared in each chain."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from core.diagnostics.selection import chain_numbers
from core.fit import Array, Chain, Fit

_MOST_DRAWS = 20_000  # while a run goes on, rates come from this many of its latest draws


@dataclass(frozen=True)
class ChainFigures:
    """A figure that the sampler did not record is None."""

    number: int  # from 0, as numbered in the whole run
    draws: int
    acceptance_rate: float | None
    step_size: float | None
    divergences: int | None
    depth_hits: int | None  # draws whose tree reached the greatest depth allowed
    ebfmi: float | None


def chain_figures(fit: Fit) -> list[ChainFigures]:
    return [
        _figures(chain, number, fit)
        for chain, number in zip(fit.chains, chain_numbers(fit), strict=True)
    ]


def ebfmi(energy: Array) -> float:
    """Betancourt's (2016) test that momentum draws move the chain across its energy levels."""
    with np.errstate(all="ignore"):
        return float(np.sum(np.diff(energy) ** 2) / np.sum((energy - energy.mean()) ** 2))


def _figures(chain: Chain, number: int, fit: Fit) -> ChainFigures:
    stats = chain.stats
    start = -_MOST_DRAWS if fit.running else 0
    latest = {name: values[start:] for name, values in stats.items() if len(values)}

    def mean(name: str) -> float | None:
        return float(np.mean(latest[name])) if name in latest else None

    mixing = ebfmi(latest["energy"]) if "energy" in latest else math.nan
    depths = stats.get("tree_depth")
    return ChainFigures(
        number,
        len(chain.draws),
        mean("acceptance_rate"),
        mean("step_size"),
        int(np.count_nonzero(stats["diverging"])) if "diverging" in stats else None,
        None if depths is None else int(np.count_nonzero(depths >= fit.settings.max_depth)),
        mixing if math.isfinite(mixing) else None,
    )
