"""A fit's quantities as the Diagnostics tab lists them: in groups, filtered, worst first."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.diagnostics.findings import Verdict
from core.diagnostics.summary import LOG_DENSITY, Summary
from core.fit import Fit


@dataclass(frozen=True)
class Group:
    """A variable and its levels. A lone quantity is a group of one, with no labels."""

    variable: str
    names: list[str]
    labels: list[str]
    rows: list[int]  # of the summary; the log density comes after the quantities


def list_groups(
    fit: Fit, text: str = "", worst_by: tuple[Summary, Verdict] | None = None
) -> list[Group]:
    """Those whose names hold `text`, or any of its parts between commas, whatever the case."""
    quantities = list(fit.quantities)
    order = listing_order(fit) if worst_by is None else _worst_first(*worst_by)
    recorded = any("lp" in chain.stats or "lp" in chain.warmup_stats for chain in fit.chains)
    if fit.is_markov and recorded and LOG_DENSITY.name not in fit.columns:
        order.append(len(quantities))
        quantities.append(LOG_DENSITY)
    whole = text.strip().casefold()
    parts = [whole] if "[" in whole else [part.strip() for part in whole.split(",") if part.strip()]
    groups: dict[tuple[str, bool], Group] = {}
    for row in order:
        quantity = quantities[row]
        name = quantity.name
        if not parts or any(part in name.casefold() for part in parts):
            key = quantity.variable, bool(quantity.labels)
            group = groups.get(key) or groups.setdefault(key, Group(quantity.variable, [], [], []))
            group.names.append(name)
            group.rows.append(row)
            if quantity.labels:
                group.labels.append(", ".join(quantity.labels))
    return list(groups.values())


def listing_order(fit: Fit) -> list[int]:
    """The columns of lone parameters, then of groups, then of definitions."""
    kinds = [(not each.is_parameter, bool(each.labels)) for each in fit.quantities]
    return sorted(range(len(kinds)), key=kinds.__getitem__)


def _worst_first(summary: Summary, verdict: Verdict) -> list[int]:
    """By the verdict's concern, then by R-hat as it is printed, then by the fewest draws' worth."""
    rhat = np.round(np.nan_to_num(summary.rhat, posinf=1e9), 2)
    ess = np.nan_to_num(summary.least_ess, nan=np.inf)
    return list(np.lexsort((ess, -rhat, -verdict.concern)).tolist())
