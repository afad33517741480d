"""Findings from R-hat and ESS: which quantities fail, and what that says about the chains."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.cancel import checkpoint
from core.diagnostics import mends
from core.diagnostics.chains import comparable
from core.diagnostics.findings import (
    ESS_BAD,
    ESS_WANTED,
    RHAT_BAD,
    RHAT_CAUTION,
    SLOW_RATIO,
    Finding,
    Kind,
    Mend,
    Severity,
    name_some,
    rhat_text,
    share_text,
)
from core.diagnostics.geometry import improper_parameters
from core.diagnostics.sampler import chain_figures
from core.diagnostics.selection import chain_numbers, name_chains, selection_of
from core.diagnostics.summary import Summary, log_densities
from core.diagnostics.symptoms import Symptom, examine, place_and_spread, thinned
from core.fit import Array, Fit

_MOST_EXAMINED = 24  # the worst quantities stand for the rest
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
    return concern


@dataclass(frozen=True)
class _Case:
    """The quantities that share a symptom, told through the worst of them."""

    fit: Fit
    names: tuple[str, ...]
    symptom: Symptom
    chains: tuple[int, ...]
    level: Severity
    rhat: float
    ess: float
    wanted: float

    def finding(self, title: str, text: str, advice: str, plot: str, mend: Mend | None) -> Finding:
        if len(self.names) > 1:
            text += f" The same goes for {name_some(self.names[1:])}."
        kind = self.symptom.kind
        return Finding(kind, self.level, title, text, advice, self.names, self.chains, plot, mend)

    @property
    def figures(self) -> str:
        known = [f"R-hat {rhat_text(self.rhat)}"] if self.rhat > 0 else []
        known += [f"ESS {int(self.ess):,}"] if self.ess > 0 else []
        return f" ({', '.join(known)})" if known else ""

    @property
    def more_draws(self) -> Mend | None:
        return mends.more_draws(self.fit, mends.draws_needed(self.fit, self.ess, self.wanted))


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
        if source.rhat[row] <= RHAT_CAUTION and source.least_ess[row] >= ESS_WANTED:
            return Symptom("few effective draws")
        is_whole = np.array_equal(chains[compared[0]][:200], np.round(chains[compared[0]][:200]))
        return examine(
            [chains[place] for place in compared],
            densities,
            among=len(source.names),
            may_rest=quantity.discrete or is_whole or not quantity.is_parameter,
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
        case = _Case(
            fit,
            tuple(source.names[row] for row, _ in members),
            symptom,
            tuple(numbers[compared[place]] for place in symptom.chains),
            "bad" if levels[worst] == 2 else "caution",
            source.rhat[worst],
            source.least_ess[worst],
            wanted,
        )
        findings.append(_WORDINGS[kind](case))
    return findings


def slow_mixing(fit: Fit, summary: Summary, concern: NDArray[np.int8]) -> list[Finding]:
    rows = np.flatnonzero((summary.ess_ratio < SLOW_RATIO) & (concern == 0))
    if len(rows) == 0:
        return []
    rows = rows[np.argsort(summary.ess_ratio[rows])]
    names = tuple(summary.names[row] for row in rows)
    text = (
        f"The chains mix slowly for {name_some(names)}: it takes about "
        f"{1 / summary.ess_ratio[rows[0]]:,.0f} draws to learn as much as from an independent one."
    )
    advice = "There are enough of them, so this costs only time."
    mend = mends.better_moves(fit)
    return [Finding("slow", "advice", "Slow mixing", text, advice, names, (), "acf", mend)]


def _acceptance(fit: Fit) -> float | None:
    """How often Metropolis accepted its proposals."""
    rates = [
        each.acceptance_rate for each in chain_figures(fit) if each.acceptance_rate is not None
    ]
    return float(np.mean(rates)) if rates and fit.engine == "metropolis" else None


def _runaway(case: _Case) -> Finding:
    text = f"The draws of {case.names[0]} run off to enormous values{case.figures}."
    advice = "The posterior may be improper: give it a proper prior that rules such values out."
    return case.finding("The posterior runs away", text, advice, "trace", None)


def _frozen(case: _Case) -> Finding:
    text = f"The chains barely move: {case.names[0]} stays about where it started{case.figures}."
    rate = _acceptance(case.fit)
    if rate is None:
        advice = (
            "Look for a parameter that is on a far smaller scale than the others, or at a bound."
        )
    elif rate < 0.5:
        advice = "Nearly every proposal is rejected: use a much smaller step, or let it be tuned."
    else:
        advice = "The step is far too small: use a much larger one, or let it be tuned."
    mend = mends.better_moves(case.fit)
    return case.finding("The chains barely move", text, advice, "trace", mend)


def _stuck(case: _Case) -> Finding:
    first, *others = case.chains
    start = case.symptom.start + selection_of(case.fit).drop + 1
    text = (
        f"{name_chains([first]).capitalize()} is stuck at one value of {case.names[0]} for "
        f"{case.symptom.size:,.0f} draws, from draw {start:,}{case.figures}"
    )
    text += (
        f", and so {'is' if len(others) == 1 else 'are'} {name_chains(others)} for a while."
        if others
        else "."
    )
    rate = _acceptance(case.fit)
    if rate is not None and rate < 0.15:
        advice = f"Only {share_text(rate)} of proposals are accepted: use a smaller step."
    else:
        advice = "The steps are too large for that part of the posterior: take smaller ones."
    is_metropolis = case.fit.engine == "metropolis"
    mend = mends.better_moves(case.fit) if is_metropolis else mends.smaller_steps(case.fit)
    return case.finding("Stuck for a stretch", text, advice, "trace", mend)


def _drift(case: _Case) -> Finding:
    few = 0 < len(case.chains) < len(case.fit.chains)
    where = f" in {name_chains(case.chains)}" if few else ""
    text = (
        f"{case.names[0]} is still drifting{where}: "
        f"the later draws differ from the earlier ones{case.figures}."
    )
    rate = _acceptance(case.fit)
    if rate is not None and rate > 0.7:
        advice = (
            f"With {rate:.0%} of proposals accepted, the chains barely move at each step: "
            "use a larger one, or let it be tuned."
        )
        mend = mends.better_moves(case.fit)
    else:
        advice = "Warm up for longer, or drop the early draws and take more."
        mend = mends.longer_warmup(case.fit)
    return case.finding("Still drifting", text, advice, "trace", mend)


def _disagreement(case: _Case) -> str:
    is_minority = 2 * len(case.chains) < len(case.fit.chains)
    odd = f", with {name_chains(case.chains)} apart from the rest" if is_minority else ""
    return f"The chains disagree about where {case.names[0]} lies{odd}{case.figures}."


def _modes(case: _Case) -> Finding:
    advice = (
        "They have settled in separate places, so the posterior has more than one mode and more "
        "draws will not help. If only one makes sense, rule out the others in the priors."
    )
    return case.finding("Chains sit in different modes", _disagreement(case), advice, "trace", None)


def _place(case: _Case) -> Finding:
    text = _disagreement(case)
    advice = (
        "Take more draws. If they still disagree, look for a second mode or tighten the priors."
    )
    return case.finding("Chains disagree in place", text, advice, "trank", case.more_draws)


def _spread(case: _Case) -> Finding:
    width = "narrower" if case.symptom.size < 1 else "wider"
    text = (
        f"The chains disagree about the spread of {case.names[0]}: "
        f"{name_chains(case.chains[:1])} is {width} than the rest{case.figures}."
    )
    advice = (
        "Some chains are missing the tails, or are caught in a narrow part. "
        "Take more draws; if that fails, try smaller steps or tighter priors."
    )
    return case.finding("Chains disagree in spread", text, advice, "trank", case.more_draws)


def _few(case: _Case) -> Finding:
    if case.ess >= case.wanted:
        text = f"The chains do not yet agree closely on {case.names[0]}{case.figures}."
    else:
        text = (
            f"There are too few effective draws of {case.names[0]}{case.figures}; "
            f"the ESS should reach {case.wanted:,.0f}."
        )
    advice, mend = "Take more draws.", case.more_draws
    if case.ess < 0.01 * case.fit.total_draws and (better := mends.better_moves(case.fit)):
        advice, mend = "The chains mix very slowly: better moves will help more than draws.", better
    return case.finding("Too few effective draws", text, advice, "convergence", mend)


_WORDINGS = {
    "runaway": _runaway,
    "frozen": _frozen,
    "stuck": _stuck,
    "drift": _drift,
    "modes": _modes,
    "place": _place,
    "spread": _spread,
    "few effective draws": _few,
}
