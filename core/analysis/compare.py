"""Fits side by side: ranked by how well they predict, if they predict the same observations."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from core.analysis.criteria import Criteria, Rank, rank
from core.analysis.loo import loo
from core.analysis.outcomes import outcomes_of
from core.analysis.posterior import observed_model_of
from core.analysis.refit import is_sound
from core.analysis.same_data import require_same_data
from core.data.table import Column, Table
from core.errors import InputError, Refusal
from core.fit import Fit
from core.language import build_model
from core.model import Model
from core.running import fit_model
from core.wording import counted, listed

T = TypeVar("T")
CURRENT = "This fit"
_COMMON = "in_every_fit"
_FEW_ROWS = 5


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    fit: Fit
    criteria: Criteria
    loo: Rank
    waic: Rank
    log_bayes_factor: float  # against the greatest marginal likelihood; NaN if it has none


@dataclass(frozen=True, eq=False)
class Comparison:
    entries: tuple[Entry, ...]  # best first, by PSIS-LOO
    notes: tuple[str, ...]


def rows_of(model: Model) -> NDArray[np.int64]:
    """The row that each of a fit's pointwise figures is about."""
    return np.concatenate([line.rows for line in model.likelihoods])


def with_current(kept: Mapping[str, Fit], current: Fit | None) -> dict[str, Fit]:
    """The kept fits, and the current one too unless it is among them."""
    if current is None or any(is_same_fit(fit, current) for fit in kept.values()):
        return dict(kept)
    name = CURRENT
    while name in kept:
        name += "*"
    return {**kept, name: current}


def is_same_fit(fit: Fit, other: Fit) -> bool:
    return (fit.key, fit.total_draws) == (other.key, other.total_draws)


def influential(fit: Fit) -> tuple[NDArray[np.intp], bool]:
    """Observations by falling Pareto k: all that pass the limit (True), or else the first few."""
    found = loo(fit)
    order = np.argsort(-found.pareto_k, kind="stable")[: np.sum(~np.isnan(found.pareto_k))]
    high = int(np.sum(found.pareto_k > found.k_limit))
    return order[: high or _FEW_ROWS], bool(high)


def influential_rows(fit: Fit, table: Table | None) -> list[int]:
    """Those observations as rows of `table`, from 0; none if the fit was made to other data."""
    model = fit.model
    if model is None or model.table is None or model.rows.reasons is None or table is None:
        return []
    outcomes = [name for name in outcomes_of(model) if name in model.table.names]
    is_same = len(table) == len(model.table) and all(
        name in table.names and np.array_equal(table[name].values, model.table[name].values, True)
        for name in outcomes
    )
    return sorted(set(rows_of(model)[influential(fit)[0]].tolist())) if is_same else []


def compare(fits: Mapping[str, Fit]) -> Comparison:
    """Rank by PSIS-LOO and by WAIC. Raises DifferentData where that would not be fair."""
    models = _models(fits)
    if not models:
        raise InputError("There are no fits to compare.", "Run a model, and keep its fit.")
    require_same_data(models)
    found = [_named(name, loo, fit) for name, fit in fits.items()]
    alike = [each.at(_canonical_order(m)) for each, m in zip(found, models.values(), strict=True)]
    by_loo, by_waic = rank([each.loo for each in alike]), rank([each.waic for each in alike])
    waic = {place.index: place for place in by_waic}
    evidence = np.array([fit.log_marginal_likelihood for fit in fits.values()], dtype=float)
    evidence -= np.fmax.reduce(evidence) if np.isfinite(evidence).sum() > 1 else math.nan
    names = list(fits)
    entries = tuple(
        Entry(names[at], fits[names[at]], found[at], place, waic[at], float(evidence[at]))
        for place in by_loo
        for at in [place.index]
    )
    return Comparison(entries, tuple(_notes(entries, models)))


def _named(name: str, work: Callable[[Fit], T], fit: Fit) -> T:
    try:
        return work(fit)
    except Refusal as error:
        raise Refusal(f"{name}: {error.cause}", error.mend) from error


def _models(fits: Mapping[str, Fit]) -> dict[str, Model]:
    model_of = partial(observed_model_of, purpose="rank")
    return {name: _named(name, model_of, fit) for name, fit in fits.items()}


def _canonical_order(model: Model) -> NDArray[np.intp]:
    """By outcome and row, however the lines were written."""
    names = sorted({line.name for line in model.likelihoods})
    outcome = np.concatenate([np.full(len(x.rows), names.index(x.name)) for x in model.likelihoods])
    return np.lexsort((rows_of(model), outcome))


def on_common_rows(fits: Mapping[str, Fit]) -> Iterator[tuple[str, Fit]]:
    """Each fit again, on only the rows that all of them use."""
    models = _models(fits)
    used = {name: np.unique(rows_of(model)) for name, model in models.items()}
    common = reduce(np.intersect1d, used.values())
    for name, model in models.items():
        if len(used[name]) == len(common):
            yield name, fits[name]
            continue
        if model.table is None or not len(common):
            raise Refusal(f"{name} cannot be cut to the common rows.", "Run all on the same data.")
        # A column and a keep line leave the rows' numbers and lags alone, and can be saved.
        flags = Column(_COMMON, np.isin(np.arange(len(model.table)), common).astype(float))
        columns = (*(c for c in model.table.columns if c.name != _COMMON), flags)
        changed = build_model(_cut_text(model), replace(model.table, columns=columns, edited=True))
        yield name, fit_model(changed, fits[name].settings)


def _cut_text(model: Model) -> str:
    keep = f"keep {_COMMON} == 1\n"
    return model.text if keep in model.text else f"{model.text.rstrip()}\n{keep}"


def is_refit_of(refit: Fit, fit: Fit) -> bool:
    """Whether it is that fit's model and table, cut to the common rows."""
    cut, model = refit.model, fit.model
    if cut is None or model is None or cut.table is None or model.table is None:
        return False
    return cut.text == _cut_text(model) and all(
        column.name in cut.table.names
        and column.labels == cut.table[column.name].labels
        and np.array_equal(column.values, cut.table[column.name].values, True)
        for column in model.table.columns
        if column.name != _COMMON
    )


def _notes(entries: tuple[Entry, ...], models: Mapping[str, Model]) -> Iterator[str]:
    if unsound := [entry.name for entry in entries if not is_sound(entry.fit)]:
        yield f"The verdict on {listed(unsound)} is bad, so this ranking cannot be trusted."
    if len(entries[0].criteria.pareto_k) == 1:
        yield "With one observation, leaving it out leaves only the prior, and there is no SE."
    for entry in entries:
        limit = entry.criteria.k_limit
        if high := entry.criteria.unreliable:
            yield (
                f"{entry.name}: Pareto k is above {limit:.2g} on {counted(high, 'row')}, "
                "so its score is too hopeful there."
            )
    kinds = {all(line.distribution.discrete for line in m.likelihoods) for m in models.values()}
    if len(kinds) > 1:
        yield "Some fits give probabilities and some densities, which compare only roughly."
