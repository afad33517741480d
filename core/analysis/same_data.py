"""Whether fits predict the same observations, as a fair ranking needs."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from core.analysis.outcomes import Outcome, outcomes_of
from core.errors import Refusal
from core.fit import Array
from core.model import Model
from core.wording import counted, listed


class DifferentData(Refusal):
    """The fits do not predict the same observations. Some can be refitted so that they do."""

    def __init__(self, cause: str, mend: str, *, can_refit: bool = False) -> None:
        super().__init__(cause, mend)
        self.can_refit = can_refit


def require_same_data(models: Mapping[str, Model]) -> None:
    (first, model), *others = models.items()
    ours = outcomes_of(model)
    for other, other_model in others:
        theirs = outcomes_of(other_model)
        if set(ours) != set(theirs):
            raise DifferentData(
                f"{first} predicts {listed(list(ours))}, but {other} predicts "
                f"{listed(list(theirs))}, so they cannot be ranked.",
                "Fit one outcome in both. A transform goes on the left of ~, as in log(y) ~ ...",
            )
        for name, outcome in ours.items():
            _require_same_rows(first, outcome, other, theirs[name])


def _require_same_rows(first: str, ours: Outcome, other: str, theirs: Outcome) -> None:
    def facts(outcome: Outcome, at: NDArray[np.intp]) -> Array:
        both = ours.trials is not None and theirs.trials is not None
        trials = outcome.trials if both and outcome.trials is not None else outcome.values
        return np.array([outcome.values, outcome.censored, trials])[:, at]

    def same(ours_at: NDArray[np.intp], theirs_at: NDArray[np.intp]) -> NDArray[np.bool_]:
        close = np.isclose(facts(ours, ours_at), facts(theirs, theirs_at), rtol=1e-12, atol=0)
        return np.asarray(close.all(axis=0))

    orders = np.argsort(ours.rows), np.argsort(theirs.rows)
    if len(ours.rows) == len(theirs.rows) and same(*orders).all():
        numbered_alike = np.array_equal(ours.rows[orders[0]], theirs.rows[orders[1]])
        if numbered_alike or not _one_table(ours, theirs):
            return
    common, ours_at, theirs_at = np.intersect1d(ours.rows, theirs.rows, return_indices=True)
    agree = same(ours_at, theirs_at)
    if not agree.all():
        raise DifferentData(
            f"{first} and {other} were fitted to different data: {ours.name} differs on "
            f"{counted(int(np.sum(~agree)), 'row')}, first on row {common[~agree][0] + 1:,}.",
            "Run both on the same data.",
        )
    can_refit = len(common) > 0 and all(x.model.rows.reasons is not None for x in (ours, theirs))
    raise DifferentData(
        f"{first} uses {counted(len(ours.rows), 'row')} and {other} uses {len(theirs.rows):,}, "
        f"with {len(common):,} in common, so they cannot be ranked.",
        "Refit them on the rows that they share." if can_refit else "Run both on the same data.",
        can_refit=can_refit,
    )


def _one_table(ours: Outcome, theirs: Outcome) -> bool:
    """Rows of one table are matched by number, and those of two only by value."""
    tables = ours.model.table, theirs.model.table
    return tables[0] is not None and tables[1] is not None and len(tables[0]) == len(tables[1])
