"""Statements to Lines: what can be settled about each one without looking at the others' values."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from core.errors import Edit, InputError
from core.language import syntax
from core.language.functions import CONSTANTS, INVERSE_LINKS, TRANSFORMS, canonical_expression
from core.language.lines import Line
from core.language.misparse import check_commas
from core.language.spellings import canonical_distribution, form_of, precision_warning
from core.language.syntax import Call, Expression, Name, Statement
from core.wording import listed


@dataclass
class Reading:
    lines: list[Line] = field(default_factory=list)
    positive: set[str] = field(default_factory=set)  # names that are a whole positive argument
    warnings: list[InputError] = field(default_factory=list)


def read_lines(statements: Sequence[Statement], columns: Collection[str]) -> Reading:
    """Every definition has the role "definition" so far, even if it will prove to be data."""
    valued = set(columns).union(
        name.text for s in statements if isinstance(s, syntax.Definition) for name in s.target.names
    )
    reading = Reading()
    for statement in statements:
        match statement:
            case syntax.Draw():
                reading.lines += _draws(statement, valued, reading)
            case syntax.Definition():
                reading.lines.append(_definition(statement))
            case syntax.Keep():
                test = canonical_expression(statement.condition)
                reading.lines.append(Line("keep", (), test, statement.span))
            case syntax.Levels():
                reading.lines.append(_levels(statement))
    _order_cutpoints(statements, reading.lines)
    return reading


def _draws(draw: syntax.Draw, valued: set[str], reading: Reading) -> Iterator[Line]:
    target = draw.target
    distribution, positive = canonical_distribution(draw.distribution)
    for argument in positive:
        match argument:
            case Name(text):
                reading.positive.add(text)
            case syntax.Index(name, indices) if all(isinstance(i, Name) for i in indices):
                reading.positive.add(name.text)
    if target.function and target.function.text not in TRANSFORMS:
        raise InputError(
            f"{target.function.text} cannot stand before ~; {listed(TRANSFORMS)} can.",
            "Define the transformed outcome on a line of its own, and use its name here.",
            place=target.function.span,
        )
    is_joint = distribution.name.text == "MVNormal"
    for names in [target.names] if is_joint else [(name,) for name in target.names]:
        is_observed = any(name.text in valued for name in names)
        if not is_observed and (warning := precision_warning(draw.distribution)):
            reading.warnings.append(warning)
        yield Line(
            "observed" if is_observed else "parameter",
            names,
            distribution,
            draw.span,
            _indices(target),
            target.function.text if target.function else None,
            draw.condition and canonical_expression(draw.condition),
            draw.censoring and canonical_expression(draw.censoring),
        )


def _definition(definition: syntax.Definition) -> Line:
    target, value = definition.target, definition.value
    link = target.function.text if target.function else None
    if len(target.names) > 1:
        raise InputError(
            "A line with = defines one name.", "Give each its own line.", place=target.span
        )
    if link and link not in INVERSE_LINKS:
        raise InputError(
            f"{link} is not a link.",
            f"The links are {listed(list(INVERSE_LINKS))}.",
            place=target.span,
        )
    # In R's textbooks `logistic` is the function inv_logit.
    if isinstance(value, Call) and value.name.text != "logistic" and form_of(value.name.text):
        raise InputError(
            f"{value.name.text} is a distribution, and = is for a formula.",
            "Write ~ in place of =.",
            place=value.name.span,
            edits=(Edit(target.span.end, value.span.start, " ~ "),),
        )
    if isinstance(value, syntax.Items):
        if link or target.indices or not value.items:
            raise InputError(
                "A list of data needs a plain name and at least one value.",
                "Write it like y = [2, 8].",
                place=definition.span,
            )
        check_commas(value.items)
        value = syntax.Items(tuple(map(_item, value.items)), value.span)
    else:
        value = canonical_expression(value)
    return Line("definition", target.names, value, definition.span, _indices(target), link)


def _item(item: Expression) -> Expression:
    if isinstance(item, Name) and item.text == "NA":
        return syntax.Number(float("nan"), item.span)
    return item if isinstance(item, syntax.Number) else canonical_expression(item)


def _levels(statement: syntax.Levels) -> Line:
    labels = []
    for item in statement.labels.items:
        if isinstance(item, Name) and item.text in CONSTANTS:
            item = syntax.Number(CONSTANTS[item.text], item.span)
        if not isinstance(item, syntax.Label | syntax.Number):
            raise InputError(
                "A level is a number or a quoted label.", "Put it in quotes.", place=item.span
            )
        labels.append(item)
    value = syntax.Items(tuple(labels), statement.labels.span)
    return Line("levels", (statement.name,), value, statement.span)


def _indices(target: syntax.Target) -> tuple[Name, ...]:
    names: list[Name] = []
    for index in target.indices:
        if not isinstance(index, Name):
            raise InputError(
                "On the left side, an index must be the name of a column.",
                "Write a[group] for every level at once, or give this one a plain name.",
                place=index.span,
            )
        if any(index.text == name.text for name in names):
            raise InputError("This index is given twice.", "Remove one.", place=index.span)
        names.append(index)
    return tuple(names)


def _order_cutpoints(statements: Sequence[Statement], lines: list[Line]) -> None:
    """With `dordlogit`, the prior on the cutpoints is ordered without saying so."""
    written = {
        statement.span
        for statement in statements
        if isinstance(statement, syntax.Draw)
        and statement.distribution.name.text.lower().replace("_", "") == "dordlogit"
    }
    cuts = (
        [line.distribution.values[1] for line in lines if line.span in written] if written else []
    )
    names = {cut.text for cut in cuts if isinstance(cut, Name)}
    for at, line in enumerate(lines):
        prior = line.value
        is_cut = line.role == "parameter" and line.name in names
        if is_cut and line.distribution.name.text != "Ordered":
            lines[at] = replace(line, value=syntax.call_of("Ordered", [prior], prior.span))
