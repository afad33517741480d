"""The verdict: whether to trust a Fit, in one line that opens into findings."""

from __future__ import annotations

from typing import get_args

import numpy as np
from numpy.typing import NDArray

from core.diagnostics import mends
from core.diagnostics.chains import comparable
from core.diagnostics.concerns import concerns
from core.diagnostics.findings import (
    ESS_WANTED,
    Finding,
    Kind,
    Level,
    Verdict,
    rhat_text,
)
from core.diagnostics.hamiltonian import hamiltonian_findings
from core.diagnostics.mixing import mixing_findings, slow_mixing
from core.diagnostics.ridges import ridges
from core.diagnostics.runaways import runaways
from core.diagnostics.selection import chain_numbers, name_chains, selection_of
from core.diagnostics.summary import Summary
from core.fit import Fit
from core.wording import counted, listed

_ENOUGH_TO_JUDGE = 20  # draws in each chain
_SEVERITIES = ("bad", "caution", "advice")
_CURED_BY_DRAWS = {"few draws", "few effective draws", "drift", "place", "spread", "stuck"}
_DOUBTED = {"grid": ("Check the grid", "bayes"), "quap": ("Check the Gaussian", "gaussian")}
_WITHOUT_CHAINS = {
    "exact": "Exact posterior: there is no sampling error to check",
    "grid": "The grid holds the posterior, and is fine enough",
    "quap": "A Gaussian is close enough to this posterior",
}


def judge(fit: Fit, summary: Summary) -> Verdict:
    """Weigh a fit's summary. The ESS to reach is `fit.settings.target_ess`, and at least 400."""
    concern = np.zeros(len(fit.quantities), dtype=np.int8)
    wanted = max(fit.settings.target_ess or 0, ESS_WANTED)
    findings = _doubts(fit)
    if not fit.running:
        findings += _non_finite(fit, summary)
        concern[summary.nonfinite] = 2
    if fit.is_markov and fit.running:
        findings += [each for each in hamiltonian_findings(fit) if each.kind == "divergences"]
    elif fit.is_markov and (too_short := _too_short(fit)):
        findings.append(too_short)
        concern[~summary.constant] = 2
    elif fit.is_markov:
        concern = concerns(fit, summary, wanted)
        findings += _of_chains(fit, summary, concern, wanted)

    findings.sort(key=lambda each: (_SEVERITIES.index(each.level), get_args(Kind).index(each.kind)))
    problems = [finding for finding in findings if finding.level != "advice"]
    for finding in problems:
        if finding.kind in ("runaway", "inseparable"):
            rows = [summary.rows[name] for name in finding.parameters if name in summary.rows]
            concern[rows] = np.maximum(concern[rows], 2 if finding.level == "bad" else 1)
    level: Level = "caution" if problems else "good"
    level = "early" if fit.running else "bad" if problems and problems[0].level == "bad" else level
    note = selection_of(fit).note
    line = _line(fit, summary, problems) + (f". {note}" if note else "")
    more = 0 if fit.running else _more_draws(fit, summary, problems, wanted)
    return Verdict(level, line, tuple(findings), concern, more, note)


def _of_chains(
    fit: Fit, summary: Summary, concern: NDArray[np.int8], wanted: float
) -> list[Finding]:
    escapes = runaways(fit, summary)
    if escapes:
        return escapes  # every other figure is then meaningless
    mixing = mixing_findings(fit, summary, concern, wanted)
    ridge = [] if any(each.kind == "frozen" for each in mixing) else ridges(fit, summary, concern)
    slow = [] if mixing else slow_mixing(fit, summary, concern)
    return [*ridge, *mixing, *hamiltonian_findings(fit), *slow, *_about_chains(fit)]


def _doubts(fit: Fit) -> list[Finding]:
    """What the engine and the model's own checks had to say."""
    title, plot = _DOUBTED.get(fit.engine, ("Check the run", "trace" if fit.is_markov else ""))
    mend = mends.for_engine(fit) if fit.problems else None
    findings = [
        Finding("engine", "caution", title, text, plot=plot, mend=mend) for text in fit.problems
    ]
    for warning in fit.model.warnings if fit.model else ():
        text = f"{warning.place}: {warning.cause}" if warning.place else warning.cause
        text = f"On {text}" if warning.span else text
        findings.append(Finding("model", "caution", "Check the model", text, warning.mend))
    return findings


def _first_clause(sentence: str) -> str:
    return sentence.split(". ")[0].split(": ")[0].split("; ")[0].rstrip(".")


def _non_finite(fit: Fit, summary: Summary) -> list[Finding]:
    names = tuple(summary.names[row] for row in np.flatnonzero(summary.nonfinite))
    if not names:
        return []
    counts = [int(np.sum(~np.isfinite(chain))) for chain in fit.by_chain(names[0])]
    chains = tuple(
        number for number, count in zip(chain_numbers(fit), counts, strict=True) if count
    )
    where = f", in {name_chains(chains)}" if len(chains) < len(fit.chains) else ""
    text = f"{names[0]} is infinite or not a number in {sum(counts):,} of its draws{where}."
    if len(names) > 1:
        text += f" The same goes for {listed(names[1:], 3)}."
    advice = "Look for an overflow, a division by zero, or the log or root of a negative number."
    title = "Draws that are not finite"
    plot = "trace" if fit.is_markov else "density"
    return [Finding("non-finite", "bad", title, text, advice, names, chains, plot)]


def _too_short(fit: Fit) -> Finding | None:
    longest = max((len(chain.draws) for chain in fit.chains), default=0)
    _, length = comparable([len(chain.draws) for chain in fit.chains])
    if length >= _ENOUGH_TO_JUDGE:
        return None
    if longest >= _ENOUGH_TO_JUDGE:
        text = f"There are too few draws to compare the chains: the shortest has only {length}."
        advice = "Leave it out, or take more draws."
    else:
        text = f"There are too few draws to judge: the longest chain has {longest or 'none'}."
        advice = "Take more draws."
    mend = mends.more_draws(fit, 1000)
    return Finding("few draws", "bad", "Too few draws", text, advice, plot="trace", mend=mend)


def _about_chains(fit: Fit) -> list[Finding]:
    lengths = [len(chain.draws) for chain in fit.chains]
    compared, length = comparable(lengths)
    findings = []
    if len(compared) == 1:
        text = (
            "With one chain, R-hat can only compare its two halves, and would miss a second mode."
        )
        advice, mend = "Run several chains from different starts.", mends.four_chains(fit)
        findings.append(
            Finding("chains", "advice", "One chain", text, advice, (), (), "trace", mend)
        )
    if min(lengths) < 0.9 * max(lengths):
        text = (
            f"The chains have from {min(lengths):,} to {max(lengths):,} draws, so R-hat and ESS "
            f"use the first {length:,} of each one that has so many."
        )
        advice = "Means and intervals use every draw."
        findings.append(Finding("chains", "advice", "Unequal chains", text, advice, plot="trace"))
    return findings


def _line(fit: Fit, summary: Summary, problems: list[Finding]) -> str:
    start = "Prior only. " if fit.is_prior else ""
    known = []
    if (summary.rhat > 0).any():
        known.append(f"R-hat {rhat_text(np.nanmax(summary.rhat))}")
    if (summary.least_ess > 0).any():
        known.append(f"ESS {int(np.nanmin(summary.least_ess)):,}")
    figures = ", ".join(known)
    if fit.running:
        waiting = "warming up" if fit.is_markov and fit.total_draws == 0 else "still working"
        return f"{start}Too early to tell: {f'{figures} so far' if figures else waiting}"
    if problems:
        first = problems[0]
        is_named = not first.parameters or first.kind in ("inseparable", "divergences")
        about = "" if is_named else f" ({listed(first.parameters, 1)})"
        rest = f", and {counted(len(problems) - 1, 'more problem')}" if problems[1:] else ""
        figures = "" if first.kind in ("non-finite", "few draws", "model") else figures
        title = _first_clause(first.text) if first.kind == "engine" else first.title
        return f"{start}{title}{about}{rest}{f': {figures}' if figures else ''}"
    if not fit.is_markov:
        return start + _WITHOUT_CHAINS.get(fit.engine, "Independent draws: no chains to check")
    agreement = "Chains agree" if len(fit.chains) > 1 else "The chain's halves agree"
    return f"{start}{agreement}: {figures}"


def _more_draws(fit: Fit, summary: Summary, problems: list[Finding], wanted: float) -> int:
    if not any(finding.kind in _CURED_BY_DRAWS for finding in problems):
        return 0
    for finding in problems:
        is_hopeless = finding.kind in ("runaway", "frozen", "modes")
        if is_hopeless or (finding.kind == "inseparable" and finding.level == "bad"):
            return 0
    ess = summary.least_ess[summary.least_ess > 0]
    return mends.draws_needed(fit, min(float(ess.min()), wanted) if len(ess) else 0.0, wanted)
