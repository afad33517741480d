"""Rows into levels, and the mistakes that can be made on the way."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from core import limits
from core.data.table import Column
from core.errors import InputError, Refusal, Span
from core.language import syntax
from core.language.lines import Line
from core.language.places import Factor, Levels, Place, Positions, Rows, categories, in_order
from core.language.printing import notation
from core.language.syntax import Expression, Name
from core.language.text import no_such_level
from core.language.tokens import spell_label
from core.wording import listed, number_text

_SUSPICIOUS_ROWS = 30  # from here, a level for each row is more often a slip than a design


def declared_factor(line: Line) -> Factor:
    assert isinstance(line.value, syntax.Items)
    labels: dict[str, None] = {}
    for item in line.value.items:
        label = item.text if isinstance(item, syntax.Label) else notation(item)
        if label in labels:
            raise InputError("This level is listed twice.", "Remove one.", place=item.span)
        labels[label] = None
    is_text = any(isinstance(item, syntax.Label) for item in line.value.items)
    return Factor(line.name, tuple(labels), is_text)


def factor_of(
    column: Column, name: Name, rows: Rows, declared: Factor | None
) -> tuple[Factor, Positions]:
    if declared:
        codes = declared.locate(column)
        if (codes < 0).any():
            at = int(np.argmin(codes))
            raise InputError(
                f"{name.text} is {shown(column, at)} on {rows.describe(at)}, "
                "which its levels line does not list.",
                "Add it to that line, or leave such rows out with keep.",
                place=name.span,
            )
        return declared, codes
    if not column.is_text and (fractions := column.values != np.floor(column.values)).any():
        at = int(np.argmax(fractions))
        raise InputError(
            f"{name.text} is {shown(column, at)} on {rows.describe(at)}, "
            "but levels must be text or whole numbers.",
            f"For a slope, multiply by it, as in b * {notation(name)}; for groups, round it.",
            place=name.span,
        )
    labels, codes = categories(column)
    if not column.is_text:
        return Factor(name.text, tuple(labels), is_text=False), codes
    present = np.flatnonzero(np.bincount(codes[codes >= 0])).tolist()
    factor = Factor(name.text, in_order([labels[code] for code in present]), is_text=True)
    return factor, factor.locate(column)


def crossed(coded: Sequence[tuple[Factor, Positions]], rows: Rows, span: Span) -> Levels:
    """Every combination of the factors' levels, with the last factor changing fastest."""
    factors = tuple(factor for factor, _ in coded)
    shape = tuple(len(factor.labels) for factor in factors)
    if math.prod(shape) > limits.LEVELS:
        raise Refusal(
            f"{' by '.join(factor.name for factor in factors)} has {math.prod(shape):,} levels, "
            f"and the limit is {limits.LEVELS:,}.",
            "If it is an identifier or a measurement, it is not a group: use a coarser column.",
            place=span,
        )
    if len(coded) == 1:
        return Levels(factors, (np.arange(shape[0]),), rows, coded[0][1])
    codes = np.unravel_index(np.arange(math.prod(shape)), shape)
    return Levels(factors, codes, rows, np.ravel_multi_index([c for _, c in coded], shape))


def identifier_warning(levels: Levels, index: Name) -> InputError | None:
    """Raises instead when there are too many levels for it to be meant."""
    rows = len(levels.members)
    if len(levels.factors) > 1 or levels.dim is levels.rows.dim or rows < _SUSPICIOUS_ROWS:
        return None
    if np.count_nonzero(np.bincount(levels.members)) < rows:
        return None
    cause = f"{index.text} differs on each of the {rows:,} rows: it is an identifier, not a group."
    mend = "Use a column that rows share or, if each row is to have its own, write [row]."
    if rows > limits.IDENTIFIER_LEVELS:
        raise Refusal(cause, mend, place=index.span)
    return InputError(cause, mend, place=index.span)


def within_levels(column: Column, levels: Levels, written: Expression) -> Column:
    """A column that is constant within each level, as one value a level."""
    first = levels.first_rows
    if (first < 0).any():
        raise InputError(
            f"No row has {levels.describe(int(np.argmin(first)))}, "
            f"so {column.name} has no value there.",
            f"Drop the empty level, or move {column.name} to a line that holds for each row.",
            place=written.span,
        )
    values = column.values[first]
    differs = (values[levels.members] != column.values) & (levels.members >= 0)
    if differs.any():
        at = int(np.argmax(differs))
        element = int(levels.members[at])
        one = int(first[element])
        raise InputError(
            f"{column.name} is not constant within {levels.describe(element)}: it is "
            f"{shown(column, one)} on {levels.rows.describe(one)} and "
            f"{shown(column, at)} on {levels.rows.describe(at)}.",
            f"Correct the data, or move {column.name} to a line that holds for each row.",
            place=written.span,
        )
    return Column(column.name, values, column.labels)


def not_a_level(
    column: Column, codes: Positions, factor: Factor, written: Expression, place: Place
) -> InputError:
    if place is None or not codes.ndim:
        return no_such_level(categories(column)[0][0], factor, written)
    at = int(np.argmin(codes))
    return InputError(
        f"{notation(written)} is {shown(column, at)} for {place.describe(at)}, "
        f"which is not among the levels of {factor.name}: {listed(factor.labels)}.",
        f"Use its own index, or list every level with levels {factor.name} = [...].",
        place=written.span,
    )


def earlier_in_group(groups: Positions, steps: int) -> Positions:
    """For each row, the one `steps` before it in its group, or -1."""
    order = np.argsort(groups, kind="stable")
    later, before = order[steps:], order[: max(len(order) - steps, 0)]
    earlier = np.full(len(groups), -1)
    earlier[later] = np.where((groups[later] == groups[before]) & (groups[later] >= 0), before, -1)
    return earlier


def shown(column: Column, at: int) -> str:
    if np.isnan(column.values[at]):
        return "missing"
    return spell_label(column.text(at)) if column.is_text else number_text(column.values[at])
