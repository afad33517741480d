"""Summaries of a run in progress, at a bounded cost however large the run grows."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.diagnostics.summary import (
    DEFAULT_PROB,
    LOG_DENSITY,
    Figures,
    Summary,
    blank_figures,
    log_densities,
    measure,
    summarise,
)
from core.fit import Array, Fit, Quantity

_MOST_DRAWS = 16_000  # of one quantity, in all chains together
_MOST_VALUES = 200_000  # in one update
_SHARE_OF_A_CORE = 0.025
_LEAST_PAUSE = 0.2  # seconds


class LiveSummary:
    """Keep one for a run, and call `update` whenever it is `due`, from one thread at a time.

    Long chains are thinned, and many quantities are taken in turns; figures from under half of the
    present draws are withdrawn. A fit that has stopped running gets its full summary.
    """

    def __init__(self) -> None:
        self._subject: tuple[str, float] | None = None
        self._figures: Figures = {}
        self._draws_used = np.zeros(0)  # for each quantity's figures
        self._turn = 0
        self._next_time = 0.0

    @property
    def due(self) -> bool:
        """Whether an update now would keep their cost to a few percent of one core."""
        return time.monotonic() >= self._next_time

    def update(self, fit: Fit, prob: float = DEFAULT_PROB, first: Sequence[str] = ()) -> Summary:
        """The quantities named `first`, such as those on screen, never wait for their turn."""
        if not (fit.running and fit.is_markov):
            return summarise(fit, prob)
        started = time.thread_time()
        count = len(fit.quantities)
        if self._subject != (fit.key, prob):
            self._subject, self._figures, self._turn = (fit.key, prob), blank_figures(count), 0
            self._draws_used = np.zeros(count)
        room = _MOST_VALUES // max(min(fit.total_draws, _MOST_DRAWS), 500)
        wanted = [fit.columns[name] for name in first if name in fit.columns][: room // 2]
        turn = (self._turn + np.arange(min(room - len(wanted), count))) % max(count, 1)
        self._turn += len(turn)
        columns = np.union1d(turn, wanted).astype(np.intp)
        chains = [chain.draws for chain in fit.chains]
        is_stale = 2 * self._draws_used < fit.total_draws
        for name, blank in blank_figures(1).items():
            self._figures[name][is_stale] = blank
        _measure_roughly(self._figures, chains, fit.quantities, columns, prob)
        self._draws_used[columns] = fit.total_draws

        rough = fit.total_draws > _MOST_DRAWS or len(columns) < count
        figures: dict[str, Any] = {name: values.copy() for name, values in self._figures.items()}
        summary = Summary(fit.quantities, prob, True, fit.total_draws, rough=rough, **figures)
        if densities := log_densities(fit):
            summary = replace(summary, log_density=rough_series(densities, prob, LOG_DENSITY))
        cost = time.thread_time() - started
        self._next_time = time.monotonic() + max(cost / _SHARE_OF_A_CORE, _LEAST_PAUSE)
        return summary


def rough_series(chains: Sequence[Array], prob: float, quantity: Quantity) -> Summary:
    """A Summary of one row, at a cost that stops growing with the chains."""
    figures: dict[str, Any] = blank_figures(1)
    _measure_roughly(figures, [chain[:, None] for chain in chains], [quantity], np.arange(1), prob)
    draws = sum(map(len, chains))
    return Summary((quantity,), prob, True, draws, rough=draws > _MOST_DRAWS, **figures)


def _measure_roughly(
    figures: Figures,
    chains: Sequence[Array],
    quantities: Sequence[Quantity],
    columns: NDArray[np.intp],
    prob: float,
) -> None:
    total = sum(map(len, chains))
    stride = max(math.ceil(total / _MOST_DRAWS), 1)
    measure(figures, [chain[::stride] for chain in chains], quantities, columns, prob, True)
    if stride == 1:
        return
    # Thinned draws that look independent only show that the ESS is at least their number. Then the
    # latest unthinned stretch tells how much each draw is worth.
    latest = [chain[-(_MOST_DRAWS // len(chains)) :] for chain in chains]
    recent = blank_figures(len(quantities))
    measure(recent, latest, quantities, columns, prob, True)
    for name in ("ess_bulk", "ess_tail", "ess_basic"):
        thinned = figures[name][columns]
        estimate = recent[name][columns] * total / sum(map(len, latest))
        is_capped = thinned > 0.5 * total / stride
        figures[name][columns] = np.where(is_capped, np.fmax(estimate, thinned), thinned)
