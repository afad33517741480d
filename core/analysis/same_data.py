"""Whether fits predict the same observations, as a fair ranking needs."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from core.analysis.outcomes import Outcome, outcomes_of
from core.errors import Refusal
from core.fit import Array
from core.language.places import Factor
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
    their_values = _values_as_in(ours, theirs)

    def differences(at: NDArray[np.intp], theirs_at: NDArray[np.intp]) -> list[NDArray[np.bool_]]:
        """In the values, in the numbers of trials, and in the censoring."""
        trials = np.zeros(len(at), dtype=bool)
        if ours.trials is not None and theirs.trials is not None:
            trials = ours.trials[at] != theirs.trials[theirs_at]
        close = np.isclose(ours.values[at], their_values[theirs_at], rtol=1e-12, atol=0)
        return [~close, trials, ours.censored[at] != theirs.censored[theirs_at]]

    orders = np.argsort(ours.rows), np.argsort(theirs.rows)
    if len(ours.rows) == len(theirs.rows) and not np.any(differences(*orders)):
        numbered_alike = np.array_equal(ours.rows[orders[0]], theirs.rows[orders[1]])
        if numbered_alike or not _one_table(ours, theirs):
            return
    common, ours_at, theirs_at = np.intersect1d(ours.rows, theirs.rows, return_indices=True)
    values, trials, censoring = (common[each] for each in differences(ours_at, theirs_at))
    if len(values):
        raise DifferentData(
            f"{first} and {other} were fitted to different data: {ours.name} {_differs(values)}.",
            "Run both on the same data.",
        )
    if len(trials):
        raise DifferentData(
            f"{first} and {other} cannot be ranked: the number of trials for {ours.name} "
            f"{_differs(trials)}.",
            "Give both the same trials.",
        )
    if len(censoring):
        raise DifferentData(
            f"{first} and {other} treat different rows as censored, so their scores are not "
            f"comparable: the censoring of {ours.name} {_differs(censoring)}.",
            "Censor the same rows in both.",
        )
    can_refit = len(common) > 0 and all(x.model.rows.reasons is not None for x in (ours, theirs))
    raise DifferentData(
        f"{first} uses {counted(len(ours.rows), 'row')} and {other} uses {len(theirs.rows):,}, "
        f"with {len(common):,} in common, so they cannot be ranked.",
        "Refit them on the rows that they share." if can_refit else "Run both on the same data.",
        can_refit=can_refit,
    )


def _differs(rows: NDArray[np.int64]) -> str:
    return f"differs on {counted(len(rows), 'row')}, first on row {rows[0] + 1:,}"


def _values_as_in(ours: Outcome, theirs: Outcome) -> Array:
    """Their values, with each label numbered as we number it: its place in an order is not data."""
    if not (ours.labels and theirs.labels):
        return theirs.values
    levels = Factor(ours.name, tuple(label for _, label in ours.labels), is_text=True)
    numbers = np.array([levels.position(label) + 1.0 for _, label in theirs.labels])
    return numbers[theirs.values.astype(np.intp) - 1]


def _one_table(ours: Outcome, theirs: Outcome) -> bool:
    """Rows of one table are matched by number, and those of two only by value."""
    tables = ours.model.table, theirs.model.table
    return tables[0] is not None and tables[1] is not None and len(tables[0]) == len(tables[1])
