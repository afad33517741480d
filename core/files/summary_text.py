"""A summary and its verdict as text for a terminal."""

from __future__ import annotations

import numpy as np

from core.diagnostics.findings import Verdict
from core.diagnostics.sampler import chain_figures
from core.diagnostics.summary import Summary
from core.files.summary import chain_table, summary_table
from core.fit import Fit
from core.terminal import aligned, wrapped
from core.wording import counted


def summary_text(fit: Fit, summary: Summary, verdict: Verdict, full: bool = False) -> str:
    """What was run, the table, and the verdict with its findings."""
    table = summary_table(summary, full)
    notes = [note for note in fit.notes if note != verdict.note]
    blocks = [[wrapped(line) for line in (_what_ran(fit), *notes)]]
    blocks.append(aligned(table.header, table.rows))
    if full and fit.is_markov:
        blocks.append(aligned(*chain_table(fit)))
    label = "Verdict" if verdict.level == "early" else f"Verdict: {verdict.level}"
    blocks.append([wrapped(f"{label}. {verdict.line.rstrip('.')}.")])
    for finding in verdict.findings:
        blocks[-1].append(wrapped(f"{finding.level.capitalize()}: {finding.sentence}", "- "))
    return "\n\n".join("\n".join(block) for block in blocks)


def _what_ran(fit: Fit) -> str:
    parts = [f"Engine: {fit.engine}"]
    if fit.is_markov and fit.chains:
        lengths = sorted({len(chain.draws) for chain in fit.chains})
        draws = f"{lengths[0]:,}" + (f" to {lengths[-1]:,}" if len(lengths) > 1 else "")
        parts.append(f"{counted(len(fit.chains), 'chain')} of {draws} draws")
        if fit.settings.seed is not None:
            parts.append(f"seed {fit.settings.seed}")
        rates = [chain.acceptance_rate for chain in chain_figures(fit) if chain.draws]
        if rates and None not in rates:
            parts.append(f"acceptance rate {np.mean(np.array(rates)):.2f}")
    sentences = [", ".join(parts) + "."]
    if fit.model and (fit.model.rows.used > 1 or fit.model.table):
        sentences.append(f"{fit.model.rows}.")
    if fit.log_marginal_likelihood is not None:
        sentences.append(f"Log marginal likelihood: {fit.log_marginal_likelihood:.6g}.")
    return " ".join(sentences)
