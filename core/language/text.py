"""The few things that can be done with text: compare it, choose it, and read it as numbers."""

from __future__ import annotations

import numpy as np

from core.data.table import Column
from core.errors import InputError, swap
from core.fit import Array
from core.language.places import Factor, categories, label_number
from core.language.printing import notation
from core.language.syntax import Expression
from core.language.tokens import spell_label
from core.wording import listed, nearest


def label(text: str) -> Column:
    return Column(text, np.zeros(()), (text,))


def as_numbers(column: Column, written: Expression) -> Array:
    """Text that spells numbers or yes and no, as numbers."""
    assert column.labels is not None
    numbers = [label_number(text) for text in column.labels]
    if None in numbers:
        name, word = notation(written), spell_label(column.labels[numbers.index(None)])
        if column.values.ndim == 0:
            mend = f"Compare it with a column, as in group == {word}, or remove the quotes."
            raise InputError(f"{word} is text, not a number.", mend, place=written.span)
        raise InputError(
            f"{name} holds text, such as {word}, where a number is needed.",
            f"Write ({name} == {word}) for a 0 or 1, or use it as an index, as in a[{name}].",
            place=written.span,
        )
    codes = np.fmax(column.values, -1).astype(np.intp)
    found: Array = np.array([*numbers, np.nan])[codes]
    return found


def ranks(column: Column, factor: Factor, unknown: float) -> Array:
    """Each value's position among the levels, in the column's own shape."""
    found = factor.locate(column).reshape(np.shape(column.values))
    return np.where(found < 0, unknown, found)


def chosen(test: Array, yes: Column, no: Column) -> Column:
    factor = Factor("", tuple(sorted({*categories(yes)[0], *categories(no)[0]})), is_text=True)
    codes = np.where(test != 0, ranks(yes, factor, np.nan), ranks(no, factor, np.nan))
    return Column("", codes, factor.labels)


def no_such_level(text: str, factor: Factor, written: Expression) -> InputError:
    cause = f"{factor.name} has no level {spell_label(text) if factor.is_text else text}."
    if factor.is_text and (near := nearest(text, factor.labels)):
        return swap(written.span, spell_label(near), cause, f"Did you mean {spell_label(near)}?")
    return InputError(cause, f"Its levels are {listed(factor.labels)}.", place=written.span)
