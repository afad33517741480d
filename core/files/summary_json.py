"""A summary and its verdict as the JSON that `--json` prints."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from core.diagnostics.findings import Verdict
from core.diagnostics.sampler import chain_figures
from core.diagnostics.summary import Summary
from core.fit import Fit
from core.marginals import Masses

_POSTERIOR_FIGURES = ("mean", "sd", "median", "mad", "q5", "q95", "interval", "hpdi")
_CHAIN_FIGURES = (
    *("rhat", "rhat_basic", "ess_bulk", "ess_tail", "ess_basic"),
    *("mcse_mean", "mcse_sd", "mcse_q5", "mcse_q95"),
)


def summary_record(fit: Fit, summary: Summary, verdict: Verdict) -> dict[str, Any]:
    """The object that `--json` prints. A key that does not apply is left out."""
    record: dict[str, Any] = {"engine": fit.engine}
    if fit.model:
        record["rows"] = {"used": fit.model.rows.used, "missing": fit.model.rows.missing}
    record["params"] = {
        name: {**figures, "healthy": healthy}
        for name, figures, healthy in zip(
            summary.names, _figure_records(summary), verdict.healthy.tolist(), strict=True
        )
    }
    record["verdict"] = {
        "ok": verdict.ok,
        "level": verdict.level,
        "line": verdict.line,
        "findings": [each.sentence for each in verdict.findings if each.level != "advice"],
        "advice": [each.sentence for each in verdict.findings if each.level == "advice"],
    }
    if any("diverging" in chain.stats for chain in fit.chains):
        record["divergences"] = fit.divergences
    if fit.is_markov:
        record["chains"] = [
            {"chain": chain.number + 1}
            | {k: value for k, value in vars(chain).items() if value is not None and k != "number"}
            for chain in chain_figures(fit)
        ]
    if summary.log_density:
        record["log_density"] = _figure_records(summary.log_density)[0]
    if fit.model:
        record["seconds"] = {"prepare": fit.prepare_seconds, "sample": fit.sample_seconds}
    if fit.engine == "grid":
        record["grid"] = {
            quantity.name: {"points": masses.points.tolist(), "posterior": masses.masses.tolist()}
            for quantity in fit.quantities
            if quantity.is_parameter
            and isinstance(masses := fit.marginals.get(quantity.name), Masses)
        }
    if fit.log_marginal_likelihood is not None:
        record["log_marginal_likelihood"] = fit.log_marginal_likelihood
    if fit.notes:
        record["notes"] = list(fit.notes)
    return record


def _figure_records(summary: Summary) -> list[dict[str, Any]]:
    names = _POSTERIOR_FIGURES + (_CHAIN_FIGURES if summary.is_markov else ())
    columns = [getattr(summary, name).tolist() for name in names]
    records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    for row in np.flatnonzero(summary.constant):
        records[row]["constant"] = True
    return records


def to_json(record: Mapping[str, Any]) -> str:
    """Strict JSON: a figure that is not finite becomes null."""
    return json.dumps(_plain(record), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
