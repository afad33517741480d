"""From a table and a few choices to a readable model, with priors on the data's own scale."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from core.builder.edits import applied
from core.builder.naming import Namer
from core.builder.numbers import tidy_centre, tidy_text
from core.builder.story import write_story
from core.cancel import checkpoint
from core.data.table import Column, Table
from core.errors import InputError
from core.fit import Array
from core.language import syntax
from core.language.parser import parse_leniently
from core.language.places import Factor, categories
from core.language.tokens import spell_label, spell_name
from core.wording import number_text

Kind = Literal["measurement", "binary", "count", "trials", "ordered"]
KINDS: dict[Kind, str] = {
    "measurement": "A measurement",
    "binary": "Yes or no (0 or 1)",
    "count": "A count",
    "trials": "Successes out of trials",
    "ordered": "Ordered categories",
}
MOST_CATEGORIES = 20
_ON_PRIORS = "The priors are weakly informative, on the scale of the data."


@dataclass(frozen=True)
class Recipe:
    outcome: str
    kind: Kind
    predictors: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    trials: str | None = None  # the column that holds each row's number of trials
    order: tuple[str, ...] = ()  # an ordered outcome's levels, lowest first
    varying_slopes: bool = False


def suggest_kind(column: Column) -> Kind:
    if column.labels is not None:
        return "binary" if len(column.labels) <= 2 else "ordered"
    values = column.values[np.isfinite(column.values)]
    if not len(values) or (least := values.min()) < 0 or not _is_whole(values):
        return "measurement"
    if (most := values.max()) <= 1:
        return "binary"
    if least == 1 and 3 <= most <= 7 and np.bincount(values.astype(np.intp))[1:].all():
        return "ordered"
    return "count" if least <= 1 or most <= 20 else "measurement"


def starting_order(column: Column, text: str) -> tuple[tuple[str, ...], bool]:
    """A column's levels, and whether their order is known: from its numbers, or from `text`.

    Those that a `levels` line leaves out come last. Numbers with no such line need no list.
    """
    stated = _stated_levels(column, text)
    if not stated and not column.is_text:
        return (), True
    levels = Factor(column.name, stated, column.is_text)
    unlisted = (label for label in categories(column)[0] if levels.position(label) < 0)
    others = tuple(islice(unlisted, MOST_CATEGORIES))
    return stated + others, not others


def _stated_levels(column: Column, text: str) -> tuple[str, ...]:
    for line in parse_leniently(text, (column.name,)).statements:
        if isinstance(line, syntax.Levels) and line.name.text == column.name:
            labels = [
                item.text if isinstance(item, syntax.Label) else number_text(item.value)
                for item in line.labels.items
                if isinstance(item, syntax.Number)
                or (isinstance(item, syntax.Label) and column.is_text)
            ]
            return tuple(dict.fromkeys(labels))
    return ()


def can_group(column: Column) -> bool:
    return _is_whole(column.values[np.isfinite(column.values)])


def write_model(table: Table, recipe: Recipe, story: str = "") -> str:
    """Raises InputError where a column cannot play the part that it was given.

    A `story` opens the text, unless it is only one that was written here for another recipe.
    """
    text = _Writer(table, recipe).text()
    is_own = story and not story.endswith(_ON_PRIORS)
    return applied(text, [write_story(text, story)]) if is_own else text


def _is_whole(values: Array) -> bool:
    return bool(np.all(values == np.floor(values)))


def _said(name: str) -> str:
    """A column's name within a comment."""
    return " ".join(name.split())


class _Writer:
    def __init__(self, table: Table, recipe: Recipe) -> None:
        self.table, self.recipe = table, recipe
        self.namer = Namer(table.names)
        used = [recipe.outcome, *recipe.predictors, *recipe.groups]
        if recipe.kind == "trials":
            if recipe.trials is None:
                raise InputError("Successes need a number of trials.", "Choose its column.")
            used.append(recipe.trials)
        for name in used:
            if used.count(name) > 1:
                raise InputError(f"{name} has two parts to play.", "Choose it only once.")
        self.rows = np.logical_and.reduce([~np.isnan(table.use(name).values) for name in used])
        if self.rows.sum() < 2:
            raise InputError(
                "Fewer than two rows have a value in all of these columns.", "Choose fewer of them."
            )
        self.data: list[str] = []
        self.terms: list[str] = []
        self.priors: list[str] = []
        self.last_priors: list[str] = []
        # On the scale of the linear predictor: its centre, and what a large effect is.
        self.centre: float | None = 0.0
        self.reach, self.effect = 1.5, 1.0
        self.unit = "the log odds"

    def values(self, name: str) -> Array:
        checkpoint()
        values = self.table.use(name).values[self.rows]
        if not np.all(np.abs(values) < 1e100):
            raise InputError(f"{name} holds an infinite or enormous value.", "Correct that cell.")
        return values

    def text(self) -> str:
        recipe = self.recipe
        likelihood, mean = {
            "measurement": self._measurement,
            "binary": self._binary,
            "count": self._count,
            "trials": self._trials,
            "ordered": self._ordered,
        }[recipe.kind]()
        if self.centre is not None:
            intercept = self.namer.fresh("a")
            self.terms.append(intercept)
            self.priors.append(
                f"{intercept} ~ Normal({number_text(self.centre)}, {tidy_text(self.reach)})"
                f"  # {self.unit} in a typical row, loosely"
            )
        slopes = [self._predictor(name) for name in recipe.predictors]
        for name in recipe.groups:
            self._group(name, [slope for slope in slopes if slope and recipe.varying_slopes])
        story = f"# {_said(recipe.outcome)}"
        for word, names in (("explained by", recipe.predictors), ("varying by", recipe.groups)):
            story += f", {word} {' and '.join(map(_said, names))}" if names else ""
        story += f". {_ON_PRIORS}"
        lines = [*self.data, likelihood, f"{mean} = {' + '.join(self.terms) or 0}"]
        return "\n".join([story, "", *lines, "", *self.priors, *self.last_priors]) + "\n"

    # Each kind of outcome gives its likelihood, and the left side of the linear predictor.

    def _numbers(self, name: str, *, counts: bool = False) -> Array:
        values = self.values(name)
        if self.table[name].is_text:
            raise InputError(f"{name} holds text, not numbers.", "Choose another kind of outcome.")
        if counts and not (_is_whole(values) and values.min() >= 0):
            raise InputError(
                f"{name} is not a count: it has negative or fractional values.",
                "Treat it as a measurement.",
            )
        return values

    def _spread(self, name: str, values: Array) -> float:
        if not (spread := float(np.std(values, ddof=1))) > 1e-100 or np.ptp(values) == 0:
            raise InputError(f"{name} is the same in every row.", "Choose another column.")
        return spread

    def _measurement(self) -> tuple[str, str]:
        name = self.recipe.outcome
        values = self._numbers(name)
        spread = self._spread(name, values)
        self.centre = tidy_centre(values.mean(), spread)
        self.reach, self.effect, self.unit = 2.5 * spread, 2 * spread, _said(name)
        mu, sigma = self.namer.fresh("mu"), self.namer.fresh("sigma")
        self.last_priors.append(
            f"{sigma} ~ Exponential({tidy_text(1 / spread)})"
            f"  # scatter about as large as the outcome's sd, {tidy_text(spread)}"
        )
        return f"{spell_name(name)} ~ Normal({mu}, {sigma})", mu

    def _binary(self) -> tuple[str, str]:
        name, column = self.recipe.outcome, self.table[self.recipe.outcome]
        seen, outcome = np.unique(self.values(name)), spell_name(name)
        if len(seen) > 2:
            raise InputError(
                f"{name} has {len(seen):,} different values, and yes or no has two.",
                "Choose another kind of outcome.",
            )
        if column.labels or not set(seen) <= {0, 1}:
            yes = column.labels[int(seen[-1])] if column.labels else number_text(seen[-1])
            outcome = self.namer.fresh("is", yes)
            test = spell_label(yes) if column.labels else yes
            self.data.append(f"{outcome} = {spell_name(name)} == {test}")
        p = self.namer.fresh("p")
        return f"{outcome} ~ Bernoulli({p})", f"logit({p})"

    def _trials(self) -> tuple[str, str]:
        name, trials = self.recipe.outcome, self.recipe.trials or ""
        if np.any(self._numbers(name, counts=True) > self._numbers(trials, counts=True)):
            raise InputError(
                f"In some rows {name} is above {trials}.", "Choose the column of all the trials."
            )
        p = self.namer.fresh("p")
        return f"{spell_name(name)} ~ Binomial({spell_name(trials)}, {p})", f"logit({p})"

    def _count(self) -> tuple[str, str]:
        name = self.recipe.outcome
        values = self._numbers(name, counts=True)
        self.centre = tidy_centre(math.log(max(values.mean(), 0.5 / len(values))), 1)
        self.effect, self.unit = 0.7, "the log of the mean count"
        rate = self.namer.fresh("rate")
        if values.var(ddof=1) <= 1.5 * values.mean():
            return f"{spell_name(name)} ~ Poisson({rate})", f"log({rate})"
        phi = self.namer.fresh("phi")
        self.last_priors.append(
            f"{phi} ~ LogNormal(1, 1.5)  # the counts vary more than a Poisson allows"
        )
        return f"{spell_name(name)} ~ NegBinomial({rate}, {phi})", f"log({rate})"

    def _ordered(self) -> tuple[str, str]:
        name, column = self.recipe.outcome, self.table[self.recipe.outcome]
        seen = np.unique(self.values(name))
        if not 2 <= len(seen) <= MOST_CATEGORIES or not _is_whole(seen):
            raise InputError(
                f"Ordered categories are from 2 to {MOST_CATEGORIES} labels or whole numbers, "
                f"and {name} has {len(seen):,} different values.",
                "Choose another kind of outcome.",
            )
        if order := self.recipe.order or column.labels:
            labels = ", ".join(map(spell_label, order) if column.is_text else order)
            remark = "from lowest to highest"
            if column.is_text and list(order) == sorted(order):
                remark = f"alphabetical: check that they run {remark}"
            self.data.append(f"levels {spell_name(name)} = [{labels}]  # {remark}")
        eta, cut = self.namer.fresh("eta"), self.namer.fresh("cut")
        self.centre = None  # the cutpoints are the intercepts
        self.last_priors.append(
            f"{cut} ~ Ordered(Normal(0, 1.5))  # any shares for the categories are plausible"
        )
        return f"{spell_name(name)} ~ OrderedLogistic({eta}, {cut})", eta

    def _predictor(self, name: str) -> tuple[str, str, float] | None:
        """Adds its term. For a slope, gives the name, the factor, and a large value for it."""
        column, values, spelt = self.table[name], self.values(name), spell_name(name)
        spread, least, most = self._spread(name, values), values.min(), values.max()
        has_two_values = np.all((values == least) | (values == most))
        slope = self.namer.fresh("b", name)
        if column.labels and not has_two_values:
            self.terms.append(f"{slope}[{spelt}]")
            self.priors.append(
                f"{slope}[{spelt}] ~ Normal(0, {tidy_text(self.effect / 2)})"
                f"  # each {_said(name)} may shift {self.unit} either way"
            )
            return None
        if column.labels:
            label = column.labels[int(most)]
            factor, size, step = f"({spelt} == {spell_label(label)})", self.effect, _said(label)
        elif has_two_values and (least, most) == (0, 1):
            factor, size, step = spelt, self.effect, _said(name)
        else:
            centre = tidy_centre(values.mean(), spread)
            sign = "-" if centre > 0 else "+"
            factor = f"({spelt} {sign} {number_text(abs(centre))})" if centre else spelt
            size, step = self.effect / spread, f"one sd of {_said(name)} ({tidy_text(spread)})"
        self.terms.append(f"{slope} * {factor}")
        self.priors.append(
            f"{slope} ~ Normal(0, {tidy_text(size)})"
            f"  # {step} may shift {self.unit} by about {tidy_text(self.effect)}"
        )
        return name, factor, size

    def _group(self, name: str, slopes: list[tuple[str, str, float]]) -> None:
        values, spelt = self.values(name), spell_name(name)
        self._spread(name, values)
        if not _is_whole(values):
            raise InputError(
                f"{name} has fractions, so it cannot name groups.", "Make it a predictor."
            )
        if len(np.unique(values)) == len(values) and self.recipe.kind in ("measurement", "binary"):
            raise InputError(
                f"{name} is different in every row, so no two rows share a group.", "Leave it out."
            )
        varying: list[tuple[tuple[str, ...], str, float, str]] = [
            ((name,), "", self.effect, "baseline")
        ]
        varying += [
            ((slope, name), f" * {factor}", size, f"slope for {_said(slope)}")
            for slope, factor, size in slopes
        ]
        for parts, factor, size, what in varying:
            effect, sd = self.namer.fresh("u", *parts), self.namer.fresh("sd", *parts)
            self.terms.append(f"{effect}[{spelt}]{factor}")
            self.priors += [
                f"{effect}[{spelt}] ~ Normal(0, {sd})  # each {_said(name)} has its own {what}",
                f"{sd} ~ HalfNormal({tidy_text(size)})  # they may differ a lot, or not at all",
            ]
