"""The outcome against one predictor, with the other inputs held still."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.analysis.outcomes import Outcome, outcome_of
from core.analysis.posterior import observed_model_of
from core.analysis.predict import forecast
from core.analysis.typed import NEW_LEVEL, Field, fields_of, trials_name, typed_table
from core.cancel import checkpoint
from core.data.table import Column, Table
from core.diagnostics.intervals import sorted_quantile
from core.errors import InputError
from core.fit import Array, Fit
from core.language.places import categories
from core.wording import listed

MOST_GROUPS = 24
_MOST_LEVELS = 200
_POINTS = 41
_VALUES = 400_000
_SUMMED_VALUES = 60_000  # a mean with no formula costs far more


@dataclass(frozen=True, eq=False)
class Curve:
    """For one group. Each band has three rows: its low end, its middle and its high end.

    The middle of `expected` is the mean, and that of `outcome` the median.
    """

    group: str
    expected: Array
    outcome: Array
    data_x: Array
    data_y: Array
    censored: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Curves:
    of: Outcome
    against: str
    by: str
    x: Array
    labels: tuple[str, ...]  # of the places in `x`, if the predictor is not a number
    curves: tuple[Curve, ...]
    held: Mapping[str, str]
    is_share: bool  # successes over trials, since the data's rows differ in their trials
    prob: float
    notes: tuple[str, ...]


def curves(
    fit: Fit,
    against: str,
    by: str = "",
    values: Mapping[str, str] | None = None,
    outcome: str | None = None,
    prob: float = 0.89,
) -> Curves:
    """Inputs that `values` leaves out are held at typical ones."""
    target = outcome_of(observed_model_of(fit, "predict"), outcome)
    fields = {field.name: field for field in fields_of(target)}
    for name in filter(None, (against, by)):
        if name not in fields or name not in target.inputs:
            raise InputError(
                f"{name} is no predictor of {target.name}.", f"Use {listed([*fields])}."
            )
    by = "" if by == against else by
    held = {name: field.typical for name, field in fields.items()} | dict(values or {})
    held = {name: value for name, value in held.items() if name not in (against, by)}
    row = typed_table(target, held)

    column = target.inputs[against]
    x_column, labels, data_x = _places(column, fields[against], _MOST_LEVELS)
    groups, names, data_group = _groups(target, fields.get(by))
    size, count = len(x_column.values), len(names)
    columns = [_taken(each, np.zeros(size * count, np.intp)) for each in row.columns]
    columns.append(_taken(x_column, np.tile(np.arange(size), count)))
    if groups is not None:
        columns.append(_taken(groups, np.repeat(np.arange(count), size)))
    if {against, by}.intersection(target.of_levels):  # each value then has a new level
        fresh = [f"{NEW_LEVEL} {number}" for number in range(size * count)]
        columns = [
            Column.of(c.name, fresh) if held.get(c.name) == NEW_LEVEL else c for c in columns
        ]
    is_summed = any(x.transform.name or x.distribution.mean() is None for x in target.lines)
    draws = max((_SUMMED_VALUES if is_summed else _VALUES) // (size * count), 300)
    found = forecast(fit, Table(tuple(columns)), target.name, draws, in_step=not labels)

    counted_in = trials_name(target)
    fitted_trials = target.trials if counted_in and target.trials is not None else np.ones(1)
    is_share = bool(np.ptp(fitted_trials) > 0)
    trials = found.new[counted_in].values if is_share else 1.0
    with np.errstate(invalid="ignore", divide="ignore"):
        data_y = target.values / fitted_trials if is_share else target.values
        expected = band(found.expected / trials, prob).reshape(3, count, size)
        expected[1] = (found.expected / trials).mean(axis=0).reshape(count, size)
        drawn = band(found.outcome / trials, prob, target.discrete).reshape(3, count, size)
    shown = ~np.isnan(data_x)
    for name, value in held.items():  # data from another level are not what this curve describes
        if name in fields and fields[name].is_group and value != NEW_LEVEL:
            words, codes = categories(target.inputs[name])
            shown &= codes == (words.index(value) if value in words else codes)
    each = tuple(
        Curve(name, expected[:, at], drawn[:, at], data_x[on], data_y[on], target.censored[on])
        for at, name in enumerate(names)
        for on in [shown & (data_group == at)]
    )
    notes = found.notes + _cut_notes(fields[against], len(labels)) if labels else found.notes
    notes += _cut_notes(fields[by], count) if by else ()
    x = np.arange(size, dtype=float) if labels else x_column.values
    return Curves(target, against, by, x, labels, each, held, is_share, prob, notes)


def usual_axes(fields: list[Field]) -> tuple[str, str]:
    """What to plot against, and what to group by, before the user has chosen."""
    varying = [field for field in fields if field.varies]
    numbers = [field for field in varying if not field.is_label and not field.is_minor]
    labels = sorted((f for f in varying if f.is_label), key=lambda f: (f.is_minor, len(f.choices)))
    against = (numbers or labels or varying or [Field("", "")])[0].name
    few = [field.name for field in labels if field.name != against and len(field.choices) <= 4]
    return against, few[0] if few else ""


def band(draws: Array, prob: float, discrete: bool = False) -> Array:
    """For each column: the percentile interval's low end, the median and the high end."""
    checkpoint()
    ordered = np.array(draws.T, order="C")
    checkpoint()
    ordered.sort(axis=1)
    checkpoint()
    places = [(1 - prob) / 2, 0.5, (1 + prob) / 2]
    ends = np.array(
        [
            ordered[:, round(place * (len(draws) - 1))]
            if discrete
            else sorted_quantile(ordered, place)
            for place in places
        ]
    )
    return np.where(np.isnan(ordered[:, -1]), np.nan, ends)


def _places(column: Column, field: Field, most: int) -> tuple[Column, tuple[str, ...], Array]:
    """Where to predict, the label of each place if it has one, and each data row's place."""
    if not field.is_label:
        low, high = np.nanmin(column.values), np.nanmax(column.values)
        is_whole = high - low < 2 * _POINTS and not np.any(column.values % 1 > 0)
        places = np.arange(low, high + 1) if is_whole else np.linspace(low, high, _POINTS)
        return Column(column.name, places), (), column.values
    return _levels(column, most)


def _levels(column: Column, most: int) -> tuple[Column, tuple[str, ...], Array]:
    labels, codes = categories(column)
    sizes = np.bincount(codes[codes >= 0], minlength=len(labels))
    chosen = np.sort(np.argsort(-sizes, kind="stable")[:most])
    place = np.full(len(labels) + 1, np.nan)
    place[chosen] = np.arange(len(chosen))
    words = tuple(labels[at] for at in chosen)
    values = chosen.astype(float) if column.is_text else np.array(words, dtype=float)
    return Column(column.name, values, column.labels), words, place[codes]


def _groups(outcome: Outcome, field: Field | None) -> tuple[Column | None, tuple[str, ...], Array]:
    if field is None:
        return None, ("",), np.zeros(len(outcome.rows))
    if not field.choices:
        raise InputError(f"{field.name} has too many values to group by.", "Choose a label.")
    return _levels(outcome.inputs[field.name], MOST_GROUPS)


def _taken(column: Column, rows: NDArray[np.intp]) -> Column:
    return Column(column.name, column.values[rows], column.labels)


def _cut_notes(field: Field, shown: int) -> tuple[str, ...]:
    note = f"Of the {len(field.choices):,} levels of {field.name}, the {shown} largest are shown."
    return (note,) if shown < len(field.choices) else ()
