"""How a fit was made: as a list of settings, and as a paragraph for a paper."""

from __future__ import annotations

import platform

import numpy as np

from core import __version__
from core.diagnostics.findings import Verdict, rhat_text
from core.diagnostics.summary import Summary
from core.engines import ENGINES
from core.fit import Fit
from core.marginals import Masses
from core.wording import counted, percent

_WAYS = {
    "exact": "The posterior was found in closed form, from the model's conjugate structure",
    "grid": "The posterior was computed on a grid of parameter values",
    "quap": "The posterior was approximated by a multivariate Normal distribution, from its mode "
    "and its curvature there",
    "metropolis": "The posterior was sampled by random-walk Metropolis",
    "nuts": "The posterior was sampled by the No-U-Turn sampler (Hoffman and Gelman, 2014)",
}


def settings_list(fit: Fit) -> list[tuple[str, str]]:
    """Only what bears on this fit's engine."""
    if not _is_ours(fit):
        return [("Draws from", fit.engine), ("Chains", _chains(fit)), _versions()]
    settings, chains = fit.settings, fit.is_markov
    starts = ", ".join(f"{name} = {value:g}" for name, value in settings.init.items())
    grids = "; ".join(
        f"{name}: {len(each.points):,} points from {each.points[0]:.6g} to {each.points[-1]:.6g}"
        for name, each in fit.marginals.items()
        if isinstance(each, Masses) and fit.quantity(name).is_parameter
    )
    evidence = fit.log_marginal_likelihood
    pairs = {
        "Engine": ENGINES[fit.engine].title,
        "Observations": settings.prior_only and "ignored: this is the prior",
        "Chains": chains and _chains(fit),
        "Grid": fit.engine == "grid" and grids,
        "Proposal sd": fit.engine == "metropolis" and settings.step,
        "Target acceptance": fit.engine == "nuts" and settings.target_accept,
        "Greatest tree depth": fit.engine == "nuts" and settings.max_depth,
        "Start": chains and starts,
        "Run until ESS": chains and settings.target_ess,
        "Log marginal likelihood": evidence is not None and f"{evidence:.6g}",
        "Seed": settings.seed is not None and str(settings.seed),
        "Time": f"{fit.prepare_seconds + fit.sample_seconds:.3g} s",
    }
    return [*((name, str(value)) for name, value in pairs.items() if value), _versions()]


def methods_paragraph(whole: Fit, fit: Fit, summary: Summary, verdict: Verdict) -> str:
    """`fit` is `whole` less whatever draws were left out."""
    program = f"Chainwatch {__version__}"
    if not fit.quantities:
        return f"The model has no parameters to estimate. It was evaluated in {program}."
    if _is_ours(fit):
        way = _WAYS.get(fit.engine, f"The posterior was found by {ENGINES[fit.engine].title}")
        if fit.settings.prior_only:
            way = f"The prior alone, with the observations ignored, was summarised ({fit.engine})"
        sentences = [f"{way}, in {program}."]
    else:
        sentences = [f"Draws made by another program were assessed in {program}."]
    if fit.model and fit.model.rows.used > 1 and not fit.settings.prior_only:
        sentences.append(f"The analysis used {str(fit.model.rows).replace(' used', '')}.")
    if fit.is_markov:
        seed = whole.settings.seed
        sentences.append(f"We ran {_chains(whole)}{'' if seed is None else f' (seed {seed})'}.")
        sentences += [verdict.note, _convergence(fit, summary)]
    doubts = [
        each.title[:1].lower() + each.title[1:]
        for each in verdict.findings
        if each.level != "advice"
    ]
    if doubts:
        sentences.append(f"The checks were not passed: {'; '.join(dict.fromkeys(doubts))}.")
    sentences.append(
        f"We report means, standard deviations and {percent(summary.prob)} central intervals."
    )
    return " ".join(filter(None, sentences))


def _is_ours(fit: Fit) -> bool:
    return fit.model is not None and fit.engine in ENGINES


def _chains(fit: Fit) -> str:
    lengths = [len(chain.draws) for chain in fit.chains]
    text = f"{counted(len(lengths), 'chain')} of {_span(lengths)} draws"
    if fit.settings.thin > 1:
        return f"{text} after warm-up, keeping one iteration in {fit.settings.thin:,}"
    if any(warmups := [len(chain.warmup) for chain in fit.chains]):
        return f"{text} after {_span(warmups)} warm-up iterations"
    return text


def _span(counts: list[int]) -> str:
    least, most = min(counts, default=0), max(counts, default=0)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def _convergence(fit: Fit, summary: Summary) -> str:
    figures = [each[~np.isnan(each)] for each in (summary.rhat, summary.ess_bulk, summary.ess_tail)]
    if not all(map(len, figures)):
        return "R-hat and the effective sample size could not be computed."
    rhat, bulk, tail = figures
    text = (
        "The largest rank-normalised split R-hat (Vehtari et al., 2021) was "
        f"{rhat_text(rhat.max())}, and the smallest bulk and tail effective sample sizes were "
        f"{int(bulk.min()):,} and {int(tail.min()):,}."
    )
    if any("diverging" in chain.stats for chain in fit.chains):
        count = fit.divergences
        text += f" {counted(count, 'transition') if count else 'No transition'} diverged."
    return text


def _versions() -> tuple[str, str]:
    import llvmlite
    import scipy

    return "Report made with", (
        f"Chainwatch {__version__}, Python {platform.python_version()}, NumPy {np.__version__}, "
        f"SciPy {scipy.__version__}, llvmlite {llvmlite.__version__}"
    )
