"""Which quantities fail their checks, once chance is allowed for."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.diagnostics.findings import (
    ESS_BAD,
    ESS_WANTED,
    RHAT_BAD,
    RHAT_CAUTION,
)
from core.diagnostics.summary import Summary
from core.diagnostics.symptoms import (
    far_start,
    place_and_spread,
    thinned,
    unlikely_stall,
)
from core.fit import Fit

_MOST_SUSPECTS = 24
_FALSE_ALARMS = 0.01  # the chance that a healthy run has any R-hat taken for real
_MANY = 20  # quantities: the least of so many estimated ESSs falls well under the true one


def concerns(fit: Fit, summary: Summary, wanted: float) -> NDArray[np.int8]:
    """For each quantity: 0 if it passes, 1 for a caution, 2 if it is bad."""
    ess = summary.least_ess
    is_parameter = np.array([quantity.is_parameter for quantity in summary.quantities], dtype=bool)
    # Another tool's file does not say which of its columns were meant to move.
    must_move = is_parameter if fit.model else np.full(len(ess), summary.constant.all())
    bad = (summary.rhat > RHAT_BAD) | (ess < ESS_BAD) | summary.nonfinite
    bad |= summary.constant & must_move
    concern = np.where(bad, 2, (summary.rhat > RHAT_CAUTION) | (ess < wanted)).astype(np.int8)

    count = int(np.sum(~summary.constant))
    floor = ESS_WANTED / 2 if count >= _MANY and wanted <= ESS_WANTED else wanted
    doubtful = np.flatnonzero((concern == 1) & (ess >= floor))
    if np.sum(ess < wanted) > max(0.02 * count, 1):
        doubtful = doubtful[ess[doubtful] >= wanted]
    for row in doubtful:
        checkpoint()
        place, spread = place_and_spread(thinned(fit.by_chain(summary.names[row])))
        by_chance = not np.fmin(place.chance, spread.chance) < _FALSE_ALARMS / (2 * count)
        if by_chance and (ess[row] >= wanted or place.ess >= 1.25 * wanted):
            concern[row] = 0
    passing = (concern == 0) & ~summary.constant
    concern[_stalled(fit, passing) + _started_far(fit, summary, passing)] = 1
    return concern


def _stalled(fit: Fit, passing: NDArray[np.bool_]) -> list[int]:
    """A chain stuck near the centre barely sways R-hat or ESS, so it is looked for directly."""
    repeats = np.zeros_like(passing)
    for chain in fit.chains:
        probes = chain.draws[:: max(len(chain.draws) // 40, 20)]
        repeats |= np.any(
            (probes[1:] == probes[:-1]) & (probes[1:] != np.round(probes[1:])), axis=0
        )
    suspects = [
        row for row in np.flatnonzero(repeats & passing) if fit.quantities[row].is_parameter
    ]
    return [
        int(row)
        for row in suspects[:_MOST_SUSPECTS]
        if unlikely_stall(fit.by_chain(fit.names[row]))
    ]


def _started_far(fit: Fit, summary: Summary, passing: NDArray[np.bool_]) -> list[int]:
    """Ranks hide a few wild draws at the start, which still spoil the mean and the sd."""
    firsts = np.array([chain.draws[0] for chain in fit.chains if len(chain.draws)])
    with np.errstate(all="ignore"):
        is_far = (np.abs(firsts - summary.median) > 6 * summary.mad) & (summary.mad > 0)
    suspects = np.flatnonzero(passing & (is_far.sum(axis=0) >= min(2, len(firsts))))
    return [
        int(row) for row in suspects[:_MOST_SUSPECTS] if far_start(fit.by_chain(fit.names[row]))
    ]
