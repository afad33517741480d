"""An outcome's inputs: the fields that a form offers for them, and typed values as a table."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.analysis.outcomes import Outcome, is_family, outcomes_of, trials_of
from core.analysis.request import TRIALS
from core.cancel import checkpoint
from core.data.cells import TRUTH
from core.data.table import Column, Table
from core.errors import InputError
from core.graph import variables
from core.language import syntax
from core.language.new_data import groups
from core.language.places import categories, label_number
from core.model import Model
from core.names import folded
from core.wording import decimal_places, listed, nearest, number_text

NEW_LEVEL = "(a new one)"
_FEW = 6  # a column with no more values than this is offered as a choice


@dataclass(frozen=True)
class Field:
    name: str
    typical: str
    choices: tuple[str, ...] = ()  # every value that the data hold, if it is a label or has few
    is_label: bool = False  # there is nothing between its values
    is_group: bool = False
    varies: bool = True
    is_minor: bool = False  # a known sd, or a fact about a level: seldom worth plotting against


def fields_of(outcome: Outcome) -> list[Field]:
    """What a prediction needs, each with a value that is typical of the data."""
    indices, pooled = groups(outcome.model), _pooled_groups(outcome.model)
    counted_in = trials_name(outcome)
    own_field = counted_in == TRIALS and TRIALS not in outcome.inputs
    replaced = names_in_trials(outcome) if own_field else ()
    fields = [
        _field(column, name in indices, name in pooled)
        for name, column in outcome.inputs.items()
        if name not in replaced and not np.isnan(column.values).all()
    ]
    arguments = (
        line.line.distribution.values[1:]
        for line in outcome.lines
        if line.line and not outcome.discrete
    )
    later = {part.text for parts in arguments for part in parts if isinstance(part, syntax.Name)}
    fields = [
        replace(
            field,
            varies=field.varies and field.name != counted_in,
            is_minor=field.name in later or field.name in outcome.of_levels,
        )
        for field in fields
    ]
    if own_field:
        trials = 1.0 if outcome.trials is None else np.median(outcome.trials).round()
        fields.append(Field(TRIALS, number_text(trials), varies=False))
    return fields


def _field(column: Column, is_group: bool, is_pooled: bool) -> Field:
    values = column.values[~np.isnan(column.values)]
    checkpoint()
    distinct = np.unique(values)
    varies = len(distinct) > 1
    if is_group or column.is_text or np.array_equal(distinct, [0, 1]):
        labels, codes = categories(Column(column.name, values, column.labels))
        typical = NEW_LEVEL if is_pooled else labels[int(np.argmax(np.bincount(codes)))]
        return Field(column.name, typical, tuple(labels), True, is_group, varies)
    middle = np.quantile(values, 0.5, method="lower")
    if len(distinct) > _FEW:
        middle = round(middle, decimal_places(values.std(), 2))
    choices = tuple(map(number_text, distinct)) if varies and len(distinct) <= _FEW else ()
    return Field(column.name, number_text(middle), choices, varies=varies)


def _pooled_groups(model: Model) -> set[str]:
    """Groups whose levels share a distribution that the data have informed."""
    dims = [
        prior.parameters[0].quantities[0].dims
        for prior in model.priors
        if variables(prior.distribution.nodes)
    ]
    return {name for names in dims for name in names}


def trials_name(outcome: Outcome) -> str:
    """The input that holds the number of trials, TRIALS if it has no name, or "" for none."""
    if is_family(outcome.lines[0].distribution, "Bernoulli"):
        return "" if outcome.inputs else TRIALS
    written = _written_trials(outcome)
    if outcome.trials is None or written is None:
        return ""
    if isinstance(written, syntax.Name) and written.text in outcome.inputs:
        return written.text
    return TRIALS


def names_in_trials(outcome: Outcome) -> set[str]:
    """The inputs that do nothing but make up the number of trials, as in `Binomial(W + L, p)`."""
    written = _written_trials(outcome)
    inside = syntax.names_in(written) if written else []
    lines = (line for line in outcome.model.lines if line.role != "data")
    others = {name.text for line in lines for name in line.mentions() if name not in inside}
    return {name.text for name in inside if name.text in outcome.inputs} - others


def _written_trials(outcome: Outcome) -> syntax.Expression | None:
    line = outcome.lines[0]
    if line.line is None or trials_of(line.distribution) is None:
        return None
    calls = (part for part in syntax.walk(line.line.value) if isinstance(part, syntax.Call))
    written = next((call.values[0] for call in calls if call.name.text.endswith("Binomial")), None)
    other_names = {
        line.name: line.value
        for line in outcome.model.lines
        if line.role == "data" and isinstance(line.value, syntax.Name)
    }
    while isinstance(written, syntax.Name) and written.text in other_names:  # as in `N = density`
        written = other_names[written.text]
    return written


def typed_table(outcome: Outcome, values: Mapping[str, str | float]) -> Table:
    """One row. A name that the prediction cannot use is a mistake, never passed over."""
    model = outcome.model
    known = {line.name for line in model.lines if line.role == "data"}
    known.update(name for each in outcomes_of(model).values() for name in each.input_names)
    squeezed = {folded(name).replace(" ", ""): name for name in known}
    counts = outcome.is_binary or outcome.trials is not None
    columns = {}
    for typed, value in values.items():
        name = typed if typed in known else squeezed.get(folded(typed).replace(" ", ""), typed)
        if name not in known and counts and name in (TRIALS, "n", "N"):
            name = TRIALS
        elif name == outcome.name and name not in outcome.inputs:
            raise InputError(
                f"{name} is what is predicted, so it cannot be set.",
                f"For the chance of that value, write {name} {'==' if outcome.discrete else '>'} "
                f"{value}.",
            )
        elif name not in known:
            wanted = [field.name for field in fields_of(outcome)]
            near = nearest(name, wanted)
            raise InputError(
                f"A prediction of {outcome.name} does not use {name}.",
                f"Did you mean {near}?" if near else f"It needs {listed(wanted) or 'no values'}.",
            )
        columns[name] = [_value(name, value, outcome.inputs.get(name), name in groups(model))]
    return Table.of(columns)


def _value(name: str, typed: str | float, column: Column | None, is_group: bool) -> str | float:
    if column is not None and column.is_text:
        return typed.strip() if isinstance(typed, str) else number_text(typed)
    if not isinstance(typed, str):
        return typed
    number = TRUTH.get(typed.strip().lower(), label_number(typed.strip()))
    if number is not None and math.isfinite(number):
        return number
    if is_group and typed.strip():
        return typed.strip()
    cause = f"{name} is a number, and {typed} is not." if typed.strip() else f"{name} is empty."
    raise InputError(cause, "Type one such as 12.5.")
