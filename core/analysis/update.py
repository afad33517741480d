"""Bayesian updating: the data played in one observation at a time."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from core.analysis.outcomes import is_family, outcome_of
from core.analysis.posterior import observed_model_of
from core.analysis.predict import lines_at
from core.analysis.refit import is_sound, refit
from core.analysis.request import TRIALS, Request, read_request, write_request
from core.analysis.typed import NEW_LEVEL, fields_of, typed_table
from core.data.table import Column
from core.distributions import FAMILIES
from core.errors import InputError, Refusal
from core.fit import Array, Fit
from core.graph import Dim, data
from core.language.functions import ELEMENTWISE
from core.language.observations import at_elements, with_outcomes
from core.language.parser import parse
from core.language.places import label_number
from core.model import Likelihood, Model
from core.wording import listed

_MOST_TRIALS = 100_000
_REMEMBERED = 40


@dataclass(frozen=True, eq=False)
class Step:
    """The posterior after so many observations or, with no fit, why there is none."""

    count: int
    fit: Fit | None
    problem: str = ""


@dataclass(frozen=True, eq=False)
class Updating:
    """A fit's observations in an order. `order` has a line and a position in it for each."""

    source: Fit
    model: Model
    order: NDArray[np.intp]
    words: tuple[str, str] | None = None  # for 0 and 1, if every observation is one of them
    added: int = 0
    _steps: dict[bytes, Step] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.order)

    def text(self, number: int) -> str:
        """The observation at this place in the order, from 0."""
        index, position = self.order[number]
        line = self.model.likelihoods[index]
        if self.words:
            return self.words[int(np.atleast_1d(line.observed.value)[position])]
        assert line.outcome is not None
        value = np.atleast_1d(line.outcome.values)[position]
        word = line.outcome.labels[int(value)] if line.outcome.labels else f"{value:.4g}"
        is_censored = line.censored and np.atleast_1d(line.censored.value)[position]
        is_one_outcome = all(other.name == line.name for other in self.model.likelihoods)
        return ("" if is_one_outcome else f"{line.name}=") + word + ("+" if is_censored else "")

    def given(self, count: int) -> Model:
        """The model with only the first so many observations."""
        seen = self.order[:count]
        chosen = [seen[seen[:, 0] == index, 1] for index in range(len(self.model.likelihoods))]
        pairs = zip(self.model.likelihoods, chosen, strict=True)
        lines = tuple(at_elements(line, positions) for line, positions in pairs if len(positions))
        return replace(self.model, likelihoods=lines)

    def step(self, count: int) -> Step:
        """The latest steps are remembered, in a way that a stopped worker can share."""
        key = blake2b(np.sort(self.order[:count] @ (1 << 40, 1)).tobytes()).digest()
        known = self._steps.pop(key, None)
        step = self._steps[key] = known or self._fitted(count)
        for old in list(self._steps)[:-_REMEMBERED]:
            self._steps.pop(old, None)
        return step

    def _fitted(self, count: int) -> Step:
        waiting = Step(count, None, "An improper prior needs more observations first.")
        if count < self._first:
            return waiting
        try:
            model = self.given(count) if count else self.model
            fit = refit(self.source, model, prior_only=not count)
        except InputError as error:
            return Step(count, None, error.cause)
        if is_sound(fit):
            return Step(count, fit)
        if self._first and count < len(self):
            return waiting  # its draws have run away, and would only mislead
        return Step(count, fit, "This step's fit is rough: its verdict is bad.")

    @property
    def _first(self) -> int:
        """The fewest observations that could give a proper posterior."""
        flat = [p.parameters[0].node.size for p in self.model.priors if not p.distribution.proper]
        return min(sum(flat) + (len(flat) > 1), len(self))

    def landmarks(self, most: int) -> list[int]:
        """Every count from 1 or, if there are too many, counts that grow by a steady factor."""
        # A posterior with fewer observations than unknowns is the hardest to fit, and shows least.
        scalars = sum(parameter.node.dim is None for parameter in self.model.parameters)
        start = min(scalars + 1, len(self) - most + 1) if scalars > 1 else 1
        counts = [max(self._first, start, 1)]
        for left in range(min(most - 1, len(self) - counts[0]), 0, -1):
            wanted = round(counts[-1] * (len(self) / counts[-1]) ** (1 / left))
            counts.append(min(max(wanted, counts[-1] + 1), len(self) - left + 1))
        return counts

    def shuffled(self, seed: int) -> Updating:
        return replace(self, order=self.order[np.random.default_rng(seed).permutation(len(self))])

    def plus(self, typed: str) -> Updating:
        """With one more observation: a bare value, or `y=4.2, x=6` where there are predictors."""
        line = self._observation(typed.strip())
        lines = self.model.likelihoods
        return Updating(
            self.source,
            replace(self.model, likelihoods=(*lines, line)),
            np.vstack([self.order, [len(lines), 0]]),
            self.words,
            self.added + 1,
            dict(self._steps),
        )

    def _observation(self, typed: str) -> Likelihood:
        assert self.source.model is not None
        first = self.model.likelihoods[0]
        if self.words and not any(node.dim for node in first.distribution.nodes):
            if typed not in self.words:
                raise InputError(f"An observation is {self.words[1]} or {self.words[0]}.")
            return _observed(self.model, at_elements(first, np.array([0])), self.words.index(typed))
        values = dict(read_request(typed).values) if "=" in typed else {first.name: typed}
        name = next((line.name for line in self.model.likelihoods if line.name in values), None)
        if name is None:
            raise InputError(f"The observation has no {first.name}.", f"Add {first.name}=...")
        outcome = outcome_of(self.source.model, name)
        word = values[name] if name in outcome.inputs else values.pop(name)
        new = lines_at(outcome, typed_table(outcome, values))
        if new.unseen:
            raise Refusal(
                "That observation would need a new parameter.", "Add it to the table, and run."
            )
        [line] = new.likelihoods
        return _observed(self.model, line, _on_model_scale(line, word, dict(outcome.labels)))

    @property
    def has_buttons(self) -> bool:
        """Whether a new observation is just one of two words."""
        nodes = self.model.likelihoods[0].distribution.nodes
        return self.words is not None and not any(node.dim for node in nodes)

    @property
    def example(self) -> str:
        """What `plus` takes."""
        assert self.source.model is not None
        outcome = outcome_of(self.source.model)
        values = {
            field.name: field.choices[0] if field.typical == NEW_LEVEL else field.typical
            for field in fields_of(outcome)
            if (field.name, field.typical) != (TRIALS, "1")
        }
        return (
            write_request(Request({outcome.name: outcome.example} | values))
            if values
            else outcome.example
        )

    def apart(self) -> Updating:
        """A copy for another thread."""
        return replace(self, _steps={})

    def describe(self, count: int, most: int = 14) -> str:
        """The latest observations, as `W L W W` or `28, 8, -3`."""
        between = " " if self.words else ", "
        shown = between.join(self.text(number) for number in range(max(count - most, 0), count))
        return ("… " if count > most else "") + shown


def updating(fit: Fit) -> Updating:
    """In the order of the rows. A lone count of successes is played as its trials."""
    model = observed_model_of(fit, "play in")
    words = None
    if len(model.likelihoods) == 1:
        [line] = model.likelihoods
        if trials := _as_trials(model, line):
            line, words = trials
            model = replace(model, likelihoods=(line,))
        elif is_family(line.distribution, "Bernoulli") and line.censored is None:
            words = "0", "1"
    lines = model.likelihoods
    order = np.concatenate(
        [
            np.c_[np.full(len(line.rows), at), np.arange(len(line.rows))]
            for at, line in enumerate(lines)
        ]
    )
    by_row = np.argsort(np.concatenate([line.rows for line in lines]), kind="stable")
    return Updating(fit, model, order[by_row], words)


def _as_trials(model: Model, line: Likelihood) -> tuple[Likelihood, tuple[str, str]] | None:
    if len(line.rows) > 1 or not is_family(line.distribution, "Binomial") or line.censored:
        return None
    n, p = line.distribution.nodes
    if not n.is_data or p.dim or not 0 < n.value.item() <= _MOST_TRIALS:
        return None
    values, words = _sequence(
        model, line.name, int(line.observed.value.item()), int(n.value.item())
    )
    return replace(
        line,
        observed=data(values, Dim("trial", len(values))),
        distribution=FAMILIES["Bernoulli"](p),
        rows=np.arange(len(values)),
        outcome=Column(line.name, values),
    ), words


def _sequence(model: Model, name: str, hits: int, trials: int) -> tuple[Array, tuple[str, str]]:
    """The order that a comment spells out, such as W L W W, or else successes evenly spread."""
    for comment in parse(model.text).comments:
        for run in re.findall(r"\b\w(?:[ ,]+\w\b)+", comment.text):
            letters = re.findall(r"\w", run)
            for hit in (name[0], "1"):
                others = set(letters) - {hit}
                if len(letters) == trials and letters.count(hit) == hits and len(others) == 1:
                    return np.array([float(each == hit) for each in letters]), (others.pop(), hit)
    spread = np.diff(np.ceil(np.arange(trials + 1) * hits / trials))
    return spread, ("0", "1")


def _on_model_scale(line: Likelihood, word: str, labels: dict[float, str]) -> float:
    if labels:
        if word not in labels.values():
            raise InputError(f"{line.name} is never {word}.", f"Use {listed([*labels.values()])}.")
        return next(place for place, label in labels.items() if label == word)
    value = label_number(word)
    if value is None or not np.isfinite(value):
        raise InputError(f"{line.name} is a number, and {word or 'nothing'} is not.", "Type one.")
    if line.categories is not None:
        return next((k for k, each in enumerate(line.categories, 1) if each == value), np.nan)
    transform = line.transform
    if transform.name in ELEMENTWISE:
        return float(ELEMENTWISE[transform.name](data(value)).value)
    return (value - transform.centre) / transform.spread


def _observed(model: Model, line: Likelihood, value: float) -> Likelihood:
    low, high = line.distribution.limits()
    if not (np.isfinite(value) and low <= value <= high) or (
        line.distribution.discrete and value % 1
    ):
        raise InputError(f"{line.name} cannot take that value in this model.", "Type another.")
    alone = replace(model, likelihoods=(line,))
    return with_outcomes(alone, {0: np.array([float(value)])}).likelihoods[0]
