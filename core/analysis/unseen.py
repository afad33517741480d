"""Levels in new data that the fit never saw: meant as new, or mistyped."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from core.analysis.typed import NEW_LEVEL
from core.distributions import Distribution
from core.fit import Quantity
from core.graph import variables
from core.language import syntax
from core.language.new_data import NewData
from core.model import Model, Prior
from core.wording import listed, nearest

_MOST_CHECKED = 20  # a table with more new levels than this is about new levels


def likely_slips(model: Model, new: NewData) -> Iterator[tuple[str, str, str]]:
    """A group, a new label, and a fitted label that is very like it. Site 12 is not like site 1."""
    named = filter(_is_named, _levels(new.unseen))
    pairs = (pair for each in named for pair in zip(each.dims, each.labels, strict=True))
    for group, label in islice(dict.fromkeys(pairs), _MOST_CHECKED):
        fitted = {
            each.labels[each.dims.index(group)]: None
            for each in model.quantities
            if group in each.dims
        }
        alike = (other for other in fitted if _digits(other) == _digits(label))
        if label not in fitted and (near := nearest(label, alike, cutoff=0.8)):
            yield group, label, near


def unseen_notes(model: Model, new: NewData) -> tuple[str, ...]:
    fixed: dict[tuple[str, ...], list[Quantity]] = {}
    for each in _levels(prior for prior in new.unseen if not _is_pooled(model, prior)):
        fixed.setdefault(each.dims, []).append(each)
    notes = [_unpooled_note(model, levels) for levels in fixed.values()]
    if pooled := [
        each for each in _levels(new.unseen) if _is_named(each) and each.dims not in fixed
    ]:
        notes.append(
            f"{_not_fitted(pooled)} "
            "The effect of a new level is drawn from its group's distribution."
        )
    for _, label, near in islice(likely_slips(model, new), 4):
        notes[-1] += f" Is {label} meant to be {near}?"
    return tuple(notes)


def _unpooled_note(model: Model, levels: list[Quantity]) -> str:
    dims = levels[0].dims
    effects = listed(list({each.variable: None for each in levels}))
    fitted = {_label(each): None for each in model.quantities if each.dims == dims}
    return (
        f"{_not_fitted(levels)} The levels of {' and '.join(dims)} are not pooled, so the fit has "
        f"learnt nothing about {effects} for a new one: the prediction rests on the prior alone "
        f"for that. The fit has {listed(list(fitted))}."
    )


def _not_fitted(levels: list[Quantity]) -> str:
    names = {f"{' and '.join(each.dims)} {_label(each)}": None for each in levels}
    return f"Not in the fitted data: {listed(list(names), 4)}."


def _is_pooled(model: Model, prior: Prior) -> bool:
    """Whether other parameters set the effect's distribution, or scale it as in `tau * z[g]`."""
    if variables(prior.distribution.nodes):
        return True
    effects = {each.name for each in prior.parameters}
    scalars = {
        line.name
        for line in model.lines
        if line.role in ("parameter", "definition") and not line.dims
    }
    scales = {
        each.parameters[0].name
        for each in model.priors
        if _is_positive(each) and not _is_positive(prior)
    }

    def is_spread(factor: syntax.Expression) -> bool:
        if isinstance(factor, syntax.Index):
            return factor.name.text in scales
        names = {name.text for name in syntax.names_in(factor)}
        return bool(names) and names <= scalars

    products = (
        part.operands
        for line in model.lines
        for part in syntax.walk(line.value)
        if isinstance(part, syntax.Chain) and part.operators[0] in ("*", "/")
    )
    return any(
        any(isinstance(each, syntax.Index) and each.name.text in effects for each in factors)
        and any(map(is_spread, factors))
        for factors in products
    )


def _is_positive(prior: Prior) -> bool:
    return isinstance(prior.distribution, Distribution) and prior.distribution.limits()[0] >= 0


def _levels(priors: Iterable[Prior]) -> Iterator[Quantity]:
    results = (result for prior in priors for result in prior.parameters)
    return (each for result in results for each in result.quantities if each.dims != ("row",))


def _is_named(level: Quantity) -> bool:
    return not any(label.startswith(NEW_LEVEL) for label in level.labels)


def _label(level: Quantity) -> str:
    return ", ".join(NEW_LEVEL if label.startswith(NEW_LEVEL) else label for label in level.labels)


def _digits(label: str) -> str:
    return "".join(filter(str.isdigit, label))
