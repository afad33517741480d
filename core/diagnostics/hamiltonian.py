"""Findings from what NUTS records: divergences, tree depth and energy."""

from __future__ import annotations

import math

import numpy as np

from core.diagnostics import mends
from core.diagnostics.findings import Finding, Severity, share_text
from core.diagnostics.sampler import ChainFigures, chain_figures
from core.diagnostics.selection import name_chains
from core.fit import Fit
from core.wording import counted

EBFMI_LOW = 0.3
_EBFMI_CAUTION = 0.2
_RARE, _COMMON = 0.001, 0.01  # shares of the draws that diverged


def hamiltonian_findings(fit: Fit) -> list[Finding]:
    chains = chain_figures(fit)
    found = (_divergences(fit, chains), _energy(fit, chains), _depth(fit, chains))
    return [finding for finding in found if finding]


def gathering(fit: Fit) -> list[tuple[str, float, float]]:
    """Parameters at whose extremes the divergences gather, most clearly first.

    Each comes with the divergences' mean rank among the draws, from 0 to 1, and their median.
    """
    columns = fit.parameter_columns
    marked = [chain for chain in fit.chains if "diverging" in chain.stats]
    if not columns or fit.divergences < 3:
        return []
    rows = [np.flatnonzero(chain.stats["diverging"]) for chain in marked]
    few, stride = math.ceil(fit.divergences / 60), math.ceil(fit.total_draws / 400)
    divergent = np.concatenate([c.draws[at[::few]] for c, at in zip(marked, rows, strict=True)])
    sample = np.concatenate([chain.draws[::stride] for chain in marked])[:, columns]
    divergent = divergent[:, columns]
    ranks = np.mean([(sample < row).mean(0) + (sample <= row).mean(0) for row in divergent], 0) / 2
    chance = math.sqrt(2 * math.log(20 * len(columns)) / (12 * len(divergent)))
    lean = np.abs(ranks - 0.5)
    clear = [place for place in np.argsort(-lean)[:3] if lean[place] > max(chance, 0.15)]
    return [
        (fit.names[columns[place]], float(ranks[place]), float(np.median(divergent[:, place])))
        for place in clear
    ]


def _divergences(fit: Fit, chains: list[ChainFigures]) -> Finding | None:
    count = sum(chain.divergences or 0 for chain in chains)
    if count == 0:
        return None
    share = count / fit.total_draws
    numbers = tuple(chain.number for chain in chains if chain.divergences)
    where = f" in {name_chains(numbers)}" if len(numbers) < len(chains) else ""
    title = counted(count, "divergence")
    text = (
        f"There {'was' if count == 1 else 'were'} {title}{where} ({share_text(share)} of the draws)"
    )
    places = gathering(fit)
    if places:
        name, rank, value = places[0]
        text += f", gathered where {name} is {'low' if rank < 0.5 else 'high'} (near {value:.3g})."
        advice = (
            f"The posterior narrows there, and the chains may be missing that part of {name}. "
            "Take smaller steps, or use the non-centred form or a tighter prior."
        )
    else:
        text += "." if count < 3 else ", not gathered in any one place."
        advice = "Smaller steps usually remove them."
    level: Severity = "bad" if share > _COMMON else "caution" if share > _RARE else "advice"
    if level == "advice" and not places:
        advice = f"So few are unlikely to bias the result. {advice}"
    names = tuple(name for name, _, _ in places)
    mend = mends.smaller_steps(fit)
    return Finding("divergences", level, title, text, advice, names, numbers, "pairs", mend)


def _energy(fit: Fit, chains: list[ChainFigures]) -> Finding | None:
    low = {
        chain.number: chain.ebfmi
        for chain in chains
        if chain.ebfmi is not None and chain.ebfmi < EBFMI_LOW and chain.draws >= 100
    }
    if not low:
        return None
    least = min(low.values())
    where = f" in {name_chains(low)}" if len(low) < len(chains) else ""
    return Finding(
        "energy",
        "caution" if least < _EBFMI_CAUTION else "advice",
        "Low E-BFMI",
        f"E-BFMI is as low as {least:.2f}{where}, so the tails are explored slowly.",
        "Heavy tails or a funnel are the usual cause: try the non-centred form or tighter priors.",
        chains=tuple(low),
        plot="sampler",
        mend=None if fit.settings.reparameterise else mends.smaller_steps(fit),
    )


def _depth(fit: Fit, chains: list[ChainFigures]) -> Finding | None:
    hits = sum(chain.depth_hits or 0 for chain in chains)
    if hits <= 0.01 * fit.total_draws:
        return None
    return Finding(
        "depth",
        "advice",
        "Trajectories cut short",
        f"{share_text(hits / fit.total_draws)} of the draws reached the greatest tree depth, "
        f"{fit.settings.max_depth}.",
        "This costs time, not accuracy. Allow a greater depth, or rescale the model.",
        chains=tuple(chain.number for chain in chains if chain.depth_hits),
        plot="sampler",
        mend=mends.deeper_trees(fit),
    )
