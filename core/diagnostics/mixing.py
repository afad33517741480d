"""Findings from R-hat and ESS: the quantities that fail, grouped by their symptom."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.diagnostics import mends
from core.diagnostics.chains import comparable
from core.diagnostics.findings import (
    ESS_WANTED,
    RHAT_BAD,
    RHAT_CAUTION,
    SLOW_RATIO,
    Finding,
    Kind,
)
from core.diagnostics.runaways import improper_parameters
from core.diagnostics.selection import chain_numbers
from core.diagnostics.summary import Summary, log_densities
from core.diagnostics.symptoms import (
    Symptom,
    examine,
    far_start,
    unlikely_stall,
)
from core.diagnostics.wording import WORDINGS, Case
from core.fit import Array, Fit
from core.wording import listed

_MOST_EXAMINED = 24  # the worst quantities stand for the rest


def mixing_findings(
    fit: Fit, summary: Summary, concern: NDArray[np.int8], wanted: float
) -> list[Finding]:
    rows = np.flatnonzero((concern > 0) & ~summary.nonfinite)
    is_definition = np.array([not summary.quantities[row].is_parameter for row in rows])
    rows = rows[np.lexsort((summary.least_ess[rows], is_definition, -concern[rows]))]
    compared, _ = comparable([len(chain.draws) for chain in fit.chains])
    densities = log_densities(fit)
    unbounded = fit.model is None or bool(improper_parameters(fit.model))

    def symptom_of(chains: Sequence[Array], source: Summary, row: int) -> Symptom:
        checkpoint()
        quantity = source.quantities[row]
        chains = [chains[place] for place in compared]
        is_whole = np.array_equal(chains[0][:200], np.round(chains[0][:200]))
        may_rest = quantity.discrete or is_whole or not quantity.is_parameter
        if source.rhat[row] <= RHAT_CAUTION and source.least_ess[row] >= ESS_WANTED:
            stuck = None if may_rest else unlikely_stall(chains)
            return stuck or far_start(chains) or Symptom("few effective draws")
        return examine(
            chains,
            densities,
            among=len(source.names),
            may_rest=may_rest,
            may_escape=unbounded and source.rhat[row] > RHAT_BAD,
        )

    groups: dict[Kind, list[tuple[int, Symptom]]] = defaultdict(list)
    for row in rows[:_MOST_EXAMINED]:
        symptom = symptom_of(fit.by_chain(summary.names[row]), summary, row)
        groups[symptom.kind].append((row, symptom))
    if len(rows) > _MOST_EXAMINED:
        commonest = max(groups.values(), key=len)
        commonest += [(row, commonest[0][1]) for row in rows[_MOST_EXAMINED:]]

    source, levels = summary, concern
    joint = summary.log_density
    if not groups and joint is not None and joint.rhat[0] > RHAT_BAD:
        symptom = symptom_of(densities, joint, 0)
        source, levels, groups[symptom.kind] = joint, np.array([2], np.int8), [(0, symptom)]

    numbers = chain_numbers(fit)
    findings = []
    for kind, members in groups.items():
        worst, symptom = members[0]
        case = Case(
            fit,
            tuple(source.names[row] for row, _ in members),
            symptom,
            tuple(numbers[compared[place]] for place in symptom.chains),
            "bad" if levels[worst] == 2 else "caution",
            source.rhat[worst],
            source.least_ess[worst],
            wanted,
        )
        findings.append(WORDINGS[kind](case))
    return findings


def slow_mixing(fit: Fit, summary: Summary, concern: NDArray[np.int8]) -> list[Finding]:
    rows = np.flatnonzero((summary.ess_ratio < SLOW_RATIO) & (concern == 0))
    if len(rows) == 0:
        return []
    rows = rows[np.argsort(summary.ess_ratio[rows])]
    names = tuple(summary.names[row] for row in rows)
    text = (
        f"The chains mix slowly for {listed(names, 3)}: it takes about "
        f"{1 / summary.ess_ratio[rows[0]]:,.0f} draws to learn as much as from an independent one."
    )
    advice = "There are enough of them, so this costs only time."
    mend = mends.better_moves(fit)
    return [Finding("slow", "advice", "Slow mixing", text, advice, names, (), "acf", mend)]
