"""Rows of a new table that lack a value, and so go without a prediction."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from core.analysis.outcomes import Outcome
from core.analysis.request import TRIALS
from core.cancel import checkpoint
from core.data.table import Column, Table
from core.errors import InputError
from core.language import syntax
from core.language.new_data import NewData
from core.wording import listed

_Builder = Callable[[Table], NewData]


def around_blanks(outcome: Outcome, new: Table, lines_at: _Builder) -> tuple[NewData, list[int]]:
    """The lines, and the rows that lack a value. Another row stands in, so that none moves."""
    try:
        return lines_at(new), []
    except InputError:
        lacking = _lacking(outcome, new, lines_at)
        if len(lacking) in (0, len(new)):
            raise
    rows = np.arange(len(new))
    rows[lacking] = np.delete(rows, lacking)[0]
    return lines_at(_on_rows(new, rows)), lacking


def _lacking(outcome: Outcome, new: Table, lines_at: _Builder) -> list[int]:
    """The rows with a blank that they need. One in a branch that a row does not take is no loss."""
    inputs = _inputs_in(outcome, new)
    if not inputs:
        return []
    new = replace(new, columns=inputs)
    blanks = np.isnan([column.values for column in inputs]).T
    parts = (part for line in outcome.model.lines for part in syntax.walk(line.value))
    rows_differ = (
        outcome.of_levels
        or any(line.condition for line in outcome.model.lines)
        or any(isinstance(part, syntax.Call) and part.name.text == "ifelse" for part in parts)
    )
    found = []
    for row in np.flatnonzero(blanks.any(axis=1)).tolist():
        checkpoint()
        if not rows_differ or not _is_enough(lines_at, _on_rows(new, np.array([row]))):
            found.append(row)
    return found


def _is_enough(lines_at: _Builder, new: Table) -> bool:
    try:
        lines_at(new)
    except InputError:
        return False
    return True


def _inputs_in(outcome: Outcome, new: Table) -> tuple[Column, ...]:
    counts = outcome.is_binary or outcome.trials is not None
    names = (*outcome.input_names, *[TRIALS] * counts)
    return tuple(column for column in new.columns if column.name in names)


def _on_rows(table: Table, rows: np.typing.NDArray[np.intp]) -> Table:
    return replace(table, columns=tuple(replace(c, values=c.values[rows]) for c in table.columns))


def blank_notes(outcome: Outcome, new: Table, lacking: list[int]) -> tuple[str, ...]:
    if not lacking:
        return ()
    names = [c.name for c in _inputs_in(outcome, new) if np.isnan(c.values[lacking]).any()]
    rows = listed([f"{row + 1:,}" for row in lacking])
    which = f"Row {rows} has" if len(lacking) == 1 else f"Rows {rows} have"
    return (f"{which} no prediction, for want of a value in {' or '.join(names)}.",)
