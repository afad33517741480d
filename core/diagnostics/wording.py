"""Each symptom of poor mixing in plain words, with what to try."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.diagnostics import mends
from core.diagnostics.findings import (
    Finding,
    Mend,
    Severity,
    rhat_text,
    share_text,
)
from core.diagnostics.sampler import chain_figures
from core.diagnostics.selection import name_chains, selection_of
from core.diagnostics.symptoms import (
    Symptom,
)
from core.fit import Fit
from core.wording import listed


@dataclass(frozen=True)
class Case:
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
            text += f" The same goes for {listed(self.names[1:], 3)}."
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


def _acceptance(fit: Fit) -> float | None:
    """How often Metropolis accepted its proposals."""
    rates = [
        each.acceptance_rate for each in chain_figures(fit) if each.acceptance_rate is not None
    ]
    return float(np.mean(rates)) if rates and fit.engine == "metropolis" else None


def _wrong_step(case: Case) -> tuple[str, Mend | None] | None:
    """Advice and a mend, if a step that the user fixed is plainly the cause."""
    rate = _acceptance(case.fit)
    if rate is None or case.fit.settings.step is None or 0.05 <= rate <= 0.7:
        return None
    if rate > 0.7:
        sign = f"With {rate:.0%} of proposals accepted, the chains barely move at each step"
    else:
        sign = f"With only {share_text(rate)} of proposals accepted, the chains seldom take a step"
    advice = f"{sign}: use a {'larger' if rate > 0.7 else 'smaller'} one, or let it be tuned."
    return advice, mends.better_moves(case.fit)


def _runaway(case: Case) -> Finding:
    text = f"The draws of {case.names[0]} run off to enormous values{case.figures}."
    advice = "The posterior may be improper: give it a proper prior that rules such values out."
    return case.finding("The posterior runs away", text, advice, "trace", None)


def _frozen(case: Case) -> Finding:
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


def _stuck(case: Case) -> Finding:
    first, *others = case.chains
    warmup = max(len(chain.warmup) for chain in case.fit.chains)  # a trace's axis counts it too
    start = warmup + selection_of(case.fit).drop + case.symptom.start + 1
    text = (
        f"{name_chains([first]).capitalize()} is stuck at one value of {case.names[0]} for "
        f"{case.symptom.size:,.0f} draws, from {'iteration' if warmup else 'draw'} {start:,}"
        f"{case.figures}"
    )
    text += (
        f", and so {'is' if len(others) == 1 else 'are'} {name_chains(others)} for a while."
        if others
        else "."
    )
    rate = _acceptance(case.fit)
    if rate is not None and rate < 0.15:
        advice = f"Only {share_text(rate)} of proposals are accepted: use a smaller step."
    elif rate is None and not case.fit.settings.reparameterise:
        advice = "The posterior is too narrow there for the steps: try the non-centred form."
    else:
        advice = "The steps are too large for that part of the posterior: take smaller ones."
    is_metropolis = case.fit.engine == "metropolis"
    mend = mends.better_moves(case.fit) if is_metropolis else mends.smaller_steps(case.fit)
    return case.finding("Stuck for a stretch", text, advice, "trace", mend)


def _drift(case: Case) -> Finding:
    few = 0 < len(case.chains) < len(case.fit.chains)
    where = f" in {name_chains(case.chains)}" if few else ""
    text = (
        f"{case.names[0]} is still drifting{where}: "
        f"the later draws differ from the earlier ones{case.figures}."
    )
    advice = "Warm up for longer, or drop the early draws and take more."
    advice, mend = _wrong_step(case) or (advice, mends.longer_warmup(case.fit))
    return case.finding("Still drifting", text, advice, "trace", mend)


def _disagreement(case: Case) -> str:
    is_minority = 2 * len(case.chains) < len(case.fit.chains)
    odd = f", with {name_chains(case.chains)} apart from the rest" if is_minority else ""
    return f"The chains disagree about where {case.names[0]} lies{odd}{case.figures}."


def _modes(case: Case) -> Finding:
    advice = (
        "They have settled in separate places, so the posterior has more than one mode and more "
        "draws will not help. If only one makes sense, rule out the others in the priors."
    )
    return case.finding("Chains sit in different modes", _disagreement(case), advice, "trace", None)


def _place(case: Case) -> Finding:
    if hops := case.symptom.size:
        text = (
            f"The chains disagree about {case.names[0]}: it has two modes, and they cross between "
            f"them only {'once' if hops == 1 else f'{hops:,.0f} times'}{case.figures}."
        )
        advice = "That is too seldom to weigh the modes. Take far more draws, or rule one out."
        return case.finding("Chains seldom change mode", text, advice, "trace", case.more_draws)
    text = _disagreement(case)
    advice = (
        "Take more draws. If they still disagree, look for a second mode or tighten the priors."
    )
    advice, mend = _wrong_step(case) or (advice, case.more_draws)
    return case.finding("Chains disagree in place", text, advice, "trank", mend)


def _spread(case: Case) -> Finding:
    width = "narrower" if case.symptom.size < 1 else "wider"
    text = (
        f"The chains disagree about the spread of {case.names[0]}: "
        f"{name_chains(case.chains[:1])} is {width} than the rest{case.figures}."
    )
    advice = (
        "Some chains are missing the tails, or are caught in a narrow part. "
        "Take more draws; if that fails, try smaller steps or tighter priors."
    )
    advice, mend = _wrong_step(case) or (advice, case.more_draws)
    return case.finding("Chains disagree in spread", text, advice, "trank", mend)


def _few(case: Case) -> Finding:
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
    advice, mend = _wrong_step(case) or (advice, mend)
    return case.finding("Too few effective draws", text, advice, "convergence", mend)


WORDINGS = {
    "runaway": _runaway,
    "frozen": _frozen,
    "stuck": _stuck,
    "drift": _drift,
    "modes": _modes,
    "place": _place,
    "spread": _spread,
    "few effective draws": _few,
}
