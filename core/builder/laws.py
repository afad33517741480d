"""Choosing another distribution on a card, keeping what can be kept of the last."""

from __future__ import annotations

from collections.abc import Sequence

from core.builder.cards import Card, Deck, Field, Law
from core.builder.defaults import Bulk, argument_like, prior_for_argument
from core.builder.edits import appended, namer_for, set_law
from core.builder.from_table import suggest_kind
from core.builder.intervals import can_solve, solve_interval
from core.builder.naming import Namer
from core.data.table import Table
from core.distributions import FAMILIES, Family
from core.errors import Edit, InputError
from core.language.spellings import FORMS, Form
from core.language.tokens import spell_name
from core.wording import number_text

_ONLY_FOR_DATA = ("ZIPoisson", "OrderedLogistic")
_USUAL_NAMES = {"mean": "mu", "loc": "mu", "meanlog": "mu", "sd": "sigma", "sdlog": "sigma"}
_STAY_NUMBERS = ("df", "low", "high")
_FOR_KIND = {"binary": "Bernoulli", "count": "Poisson", "ordered": "OrderedLogistic"}


def choices(for_data: bool) -> list[Form]:
    """The distributions that a card offers. An improper one cannot have produced any data."""
    names = [name for name, family in FAMILIES.items() if family.proper or not for_data]
    return [FORMS[name] for name in (*names, *(_ONLY_FOR_DATA if for_data else ()))]


def choose_law(deck: Deck, card: Card, name: str, table: Table | None) -> list[Edit]:
    """For data, each argument that has no name yet becomes a new parameter."""
    if card.law is not None and card.law.name == name:
        return []
    kept = _carried_over(card.law, name) if card.law else {}
    if card.role == "parameter" and card.law is not None:
        return [set_law(deck, card.law, name, _prior_arguments(card.law, FAMILIES[name], kept))]
    arguments, priors = _data_arguments(name, kept, _data(card, table), namer_for(deck))
    if card.law is not None:
        return [set_law(deck, card.law, name, arguments), *appended(deck.text, priors)]
    line = f"{spell_name(card.names[0])} ~ {name}({', '.join(arguments)})"
    return appended(deck.text, [line, *priors])


def observe_column(deck: Deck, table: Table, name: str) -> list[Edit]:
    """A likelihood that suits the column, with a prior for each of its parameters."""
    column = table.use(name)
    law = _FOR_KIND.get(suggest_kind(column), "Normal")
    arguments, priors = _data_arguments(law, {}, Bulk.of(column.values), namer_for(deck))
    return appended(deck.text, [f"{spell_name(name)} ~ {law}({', '.join(arguments)})", *priors])


def free_argument(deck: Deck, card: Card, field: Field, table: Table | None) -> list[Edit]:
    """Put a new parameter in an argument's place."""
    family = FAMILIES.get(card.law.name) if card.law else None
    stem = _USUAL_NAMES.get(field.key, field.key)
    if card.role == "data":
        name, bulk = namer_for(deck).fresh(stem), _data(card, table)
    else:
        name, bulk = namer_for(deck).fresh(stem, card.names[0]), _prior_bulk(card.law)
    prior = prior_for_argument(family, field.key, field.domain, bulk)
    return [Edit(field.start, field.end, name), *appended(deck.text, [f"{name} ~ {prior}"])]


def fixed_argument(card: Card, field: Field, table: Table | None) -> str:
    """A number to put in an argument's place."""
    family = FAMILIES.get(card.law.name) if card.law else None
    for argument in family.arguments if family else ():
        if family and argument.name == field.key and card.role == "data":
            return number_text(argument_like(family, argument, _data(card, table)))
    return {"probability": "0.5", "real": "0", "count": "10"}.get(field.domain, "1")


def takes_interval(card: Card) -> bool:
    family = (
        FAMILIES.get(card.law.name) if card.law and card.law.form and card.law.is_fixed else None
    )
    return card.role == "parameter" and family is not None and can_solve(family)


def believe(deck: Deck, card: Card, low: float, high: float, prob: float) -> list[Edit]:
    """Set a prior's arguments so that it puts `prob` between the bounds."""
    assert card.law is not None
    law, family = card.law, FAMILIES[card.law.name]
    if law.rest:
        raise InputError(
            "This prior is truncated, which would change the share between the bounds.",
            "Remove its T[ ] first.",
        )
    present = {field.key: field.number for field in law.fields if field.number is not None}
    solved = solve_interval(family, low, high, prob, present)
    values = dict(zip((argument.name for argument in family.arguments), solved, strict=True))
    if values.keys() != {field.key for field in law.fields}:
        return [set_law(deck, law, law.name, [*map(number_text, solved)])]
    return [Edit(field.start, field.end, number_text(values[field.key])) for field in law.fields]


def _data(card: Card, table: Table | None) -> Bulk:
    if card.is_column and table is not None and card.title == spell_name(card.names[0]):
        return Bulk.of(table[card.names[0]].values)
    return Bulk.of(card.value.numbers if card.value else ())


def _prior_bulk(law: Law | None) -> Bulk:
    family = FAMILIES.get(law.name) if law and law.form else None
    if law is None or family is None:
        return Bulk()
    numbers = {field.key: field.number for field in law.fields if field.number is not None}
    return Bulk.of_family(family, [numbers.get(a.name, a.default) for a in family.arguments])


def _parts(name: str) -> dict[str, str]:
    """For each argument, the part that it plays, in words that other distributions share."""
    family, parts = FAMILIES.get(name), {}
    for key, domain in FORMS[name].arguments.items():
        parts[key] = f"{key} {domain}"
        if family is not None and key in (family.location, family.scale) and family.location:
            parts[key] = f"{key == family.location} {family.on_log_scale}"
        elif domain == "non-negative":
            parts[key] = "mean count"
    return parts


def _carried_over(law: Law, name: str) -> dict[str, Field]:
    if law.form is None or law.name not in FORMS:
        return {}
    old = _parts(law.name)
    by_part = {old[field.key]: field for field in law.fields if field.key in old}
    return {key: by_part[part] for key, part in _parts(name).items() if part in by_part}


def _prior_arguments(law: Law, family: Family, kept: dict[str, Field]) -> Sequence[str]:
    bulk = _prior_bulk(law)
    is_share = law.name in FAMILIES and FAMILIES[law.name].kind == "Bounded" and bulk.largest <= 1
    arguments = []
    for argument in family.arguments:
        field = kept.get(argument.name)
        # Numbers other than a centre and a scale mean something else in another family.
        if field and (field.number is None or argument.name in (family.location, family.scale)):
            arguments.append(field.source)
        elif family.kind == "Bounded" and (is_share or law.name not in FAMILIES):
            arguments.append(number_text(argument.default))
        else:
            arguments.append(number_text(argument_like(family, argument, bulk)))
    return arguments


def _data_arguments(
    name: str, kept: dict[str, Field], data: Bulk, namer: Namer
) -> tuple[list[str], list[str]]:
    """The arguments, and the lines that give the new parameters among them a prior."""
    family = FAMILIES.get(name)
    numeric = {a.name: a for a in family.arguments} if family else {}
    arguments, priors = [], []
    for key, domain in FORMS[name].arguments.items():
        if key in kept:
            arguments.append(kept[key].source)
        elif family and (domain in ("count", "whole") or key in _STAY_NUMBERS):
            arguments.append(number_text(argument_like(family, numeric[key], data)))
        elif key == "eta":  # the cutpoints are the intercepts
            arguments.append("0")
        else:
            arguments.append(namer.fresh(_USUAL_NAMES.get(key, key)))
            prior = prior_for_argument(family, key, domain, data)
            priors.append(
                f"{arguments[-1]} ~ {'Ordered(Normal(0, 1.5))' if key == 'cut' else prior}"
            )
    return arguments, priors
