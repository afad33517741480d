"""An outcome at new values: its expected value and a new observation, kept apart."""

from __future__ import annotations

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.analysis.blanks import around_blanks, blank_notes
from core.analysis.estimate import COMPARE, Estimate
from core.analysis.expectation import expected_value, mean_by_formula
from core.analysis.outcomes import Outcome, is_family, outcome_of, outcomes_of, own_scale, trials_of
from core.analysis.posterior import Sample, generator, observed_model_of, points_of
from core.analysis.request import TRIALS, Request, read_request
from core.analysis.typed import NEW_LEVEL, names_in_trials, typed_table
from core.analysis.unseen import likely_slips, unseen_notes
from core.cancel import checkpoint
from core.data.table import Column, Table
from core.distributions import FAMILIES, OrderedLogistic
from core.errors import InputError, Refusal
from core.fit import Array, Fit
from core.graph import Node, add_all, data, inv_logit, variable
from core.graph.nodes import compute
from core.language.new_data import NewData, at
from core.language.observations import at_elements
from core.language.places import label_number
from core.limits import PREDICTED_ROWS
from core.model import Likelihood, Model, Prior
from core.names import Spellings
from core.simulate import draw_priors, simulate_outcomes
from core.wording import listed, number_text

_DRAWS = 20_000
_OUTCOMES = 60_000  # simulated for a single prediction, several from each draw if need be
_MOST_COPIES = 300
_VALUES = 2_000_000
_LEAST_DRAWS = 500
_MOST_COUNTS = 150


@dataclass(frozen=True, eq=False)
class Prediction:
    """`expected` is the mean of the outcome, which may have none, as under a Cauchy."""

    of: Outcome
    expected: Estimate | None
    outcome: Estimate
    notes: tuple[str, ...] = ()
    masses: Array | None = None  # for a count: each of `outcome.values`, in each draw
    sample: Sample | None = None

    def place_of(self, value: float | str) -> float:
        """A number or, for an outcome that is text, a label, on the scale of `outcome`."""
        word = value.strip() if isinstance(value, str) else number_text(value)
        words = {label: place for place, label in self.of.labels}
        number = words.get(word) if words else label_number(word)
        if number is None:
            mend = f"Use {listed(list(words))}." if words else "Type a number."
            raise InputError(f"{self.of.name} cannot be compared with {word or 'nothing'}.", mend)
        return number

    def chance(self, operator: str, value: float | str) -> Estimate:
        """That the new outcome passes a test: `chance(">=", 3)`."""
        number = self.place_of(value)
        name = (
            f"{self.of.name} {operator} {value if isinstance(value, str) else number_text(value)}"
        )
        passes = COMPARE[operator](self.outcome.values, number).astype(float)
        if self.masses is None or self.sample is None:
            return replace(self.outcome, name=name, values=passes, is_event=True)
        weights, lengths = self.sample.weights, self.sample.chain_lengths
        return Estimate(name, self.masses @ passes, weights, lengths, is_event=True)


@dataclass(frozen=True, eq=False)
class Forecast:
    """For many new rows: a row for each draw, a column for each new row. NaN where undefined."""

    of: Outcome
    new: Table
    expected: Array
    outcome: Array
    notes: tuple[str, ...]


def predict(
    fit: Fit, values: Mapping[str, str | float] | str = "", outcome: str | None = None
) -> Prediction:
    """At one set of values, given as a mapping or as `x=6, g=A`."""
    target = outcome_of(observed_model_of(fit, "predict"), outcome)
    typed = read_request(values).values if isinstance(values, str) else values
    return _prediction(fit, target, _typed_lines(target, typed))


def _typed_lines(outcome: Outcome, values: Mapping[str, str | float]) -> NewData:
    new = lines_at(outcome, typed_table(outcome, values))
    for group, label, near in likely_slips(outcome.model, new):
        raise InputError(
            f"{group} is never {label} in the fitted data.",
            f"Did you mean {near}? For a new level, write {group}={NEW_LEVEL}.",
        )
    return new


def _prediction(fit: Fit, target: Outcome, new: NewData) -> Prediction:
    [line] = new.likelihoods
    sample = _sample(fit, new, _DRAWS)
    rng = generator(fit)
    given = draw_priors(new.unseen, target.model.bind(sample.points), len(sample), rng)
    notes = unseen_notes(target.model, new)
    low, high = own_scale(line, np.array(line.distribution.limits()))
    lengths = sample.chain_lengths

    means = _expected(line, given, len(sample))[:, 0]
    copies = min(-(-_OUTCOMES // len(sample)), _MOST_COPIES)
    drawn = np.hstack([simulate_outcomes(line, given, rng) for _ in range(copies)]).ravel()
    possible = np.isfinite(drawn)
    _require_possible(target, possible)
    expected = None
    if np.isfinite(means).all():
        expected = Estimate(f"Expected {target.name}", means, sample.weights, lengths, low, high)
    else:
        notes += (f"{target.name} has tails too heavy for a mean, so it has no expected value.",)

    name = f"New {target.name}"
    if line.distribution.discrete and (counted := _count_masses(line, given, drawn)):
        counts, masses = counted
        result = Estimate(name, own_scale(line, counts), masses.mean(axis=0), (), low, high)
        return Prediction(target, expected, result, notes, masses, sample)
    lengths = tuple(length * copies for length in lengths)
    result = Estimate(name, own_scale(line, drawn), None, lengths, low, high)
    return Prediction(target, expected, result, notes)


def answer(fit: Fit, request: Request) -> list[tuple[Prediction, Estimate | None]]:
    """A typed request, for each outcome that it says enough about, with the chance of its test."""
    wanted, passed_over = requested(observed_model_of(fit, "predict"), request)
    first, *others = (_prediction(fit, outcome, new) for outcome, new in wanted)
    found = [replace(first, notes=first.notes + passed_over), *others]
    return [(each, request.test and each.chance(*request.test[1:])) for each in found]


def requested(
    model: Model, request: Request
) -> tuple[list[tuple[Outcome, NewData]], tuple[str, ...]]:
    """The outcomes that a request is enough for, and why any other has no prediction."""
    tested = request.test[0] if request.test else ""
    found, errors = [], {}
    for outcome in [outcome_of(model, tested)] if tested else outcomes_of(model).values():
        try:
            found.append((outcome, _typed_lines(outcome, request.values)))
        except InputError as error:
            errors[outcome.name] = error
    if not found:
        raise next(iter(errors.values()))
    return found, tuple(f"{name} is not predicted. {why.sentences}" for name, why in errors.items())


def forecast(
    fit: Fit, new: Table, outcome: str | None = None, draws: int = 4_000, *, in_step: bool = False
) -> Forecast:
    """At each row of a table. A level that was not seen has one effect for all its rows.

    With `in_step`, all rows use the same random numbers, so that a band along them is smooth.
    """
    target = outcome_of(observed_model_of(fit, "predict"), outcome)
    if len(new) > PREDICTED_ROWS:
        raise Refusal(
            f"The new table has {len(new):,} rows, and the most is {PREDICTED_ROWS:,}.",
            "Predict it in parts.",
        )
    spelt = Spellings(target.input_names)
    new = replace(new, columns=tuple(replace(c, name=spelt(c.name)) for c in new.columns))
    (lines, lacking), rows = around_blanks(target, new, partial(lines_at, target)), max(len(new), 1)
    sample = _sample(fit, lines, min(draws, max(_VALUES // rows, _LEAST_DRAWS)))
    rng = generator(fit)
    given = draw_priors(lines.unseen, target.model.bind(sample.points), len(sample), rng)
    expected, drawn = np.full((2, len(sample), rows), np.nan)
    for line in lines.likelihoods:
        expected[:, line.rows] = _expected(line, given, len(sample))
        parts = (
            [at_elements(line, np.array([at])) for at in range(len(line.rows))]
            if in_step
            else [line]
        )
        for part in parts:
            stream = deepcopy(rng) if in_step else rng
            drawn[:, part.rows] = own_scale(line, simulate_outcomes(part, given, stream))
            checkpoint()
    notes = blank_notes(target, new, lacking) + unseen_notes(target.model, lines)
    drawn[:, lacking] = np.nan
    possible = ~np.isnan(drawn).any(axis=0)
    expected[:, ~possible] = np.nan
    _require_possible(target, possible.any(keepdims=True))
    if impossible := np.sum(~possible) - len(lacking):
        notes += (
            f"{impossible:,} of the {rows:,} rows have no prediction: no line applies to "
            "them, or they make an argument impossible.",
        )
    return Forecast(target, new, expected, drawn, notes)


def lines_at(outcome: Outcome, new: Table) -> NewData:
    """The outcome's lines on the new rows, with a column `trials` as their number of trials."""
    counts = outcome.is_binary or outcome.trials is not None
    if TRIALS not in new.names or TRIALS in outcome.input_names or not counts:
        return _at(outcome, new)
    trials = new.use(TRIALS)
    if trials.is_text or not np.all((trials.values >= 0) & (trials.values % 1 == 0)):
        raise InputError("The number of trials must be a whole number.", "Type one such as 5.")
    unused = [name for name in names_in_trials(outcome) if name not in new.names]
    filled = [Column(name, np.full(len(new), outcome.inputs[name].values[0])) for name in unused]
    found = _at(outcome, replace(new, columns=(*new.columns, *filled)))
    lines = tuple(_with_trials(line, trials.values[line.rows]) for line in found.likelihoods)
    return replace(found, likelihoods=lines)


def _at(outcome: Outcome, new: Table) -> NewData:
    """Each line keeps the outcome's labels, which settle the scale that it is reported on."""
    found = at(replace(outcome.model, likelihoods=outcome.lines), new)
    fitted = outcome.lines[0].outcome
    labels = fitted.labels if fitted else None
    lines = tuple(
        replace(line, outcome=Column(line.name, np.full(len(line.rows), np.nan), labels))
        for line in found.likelihoods
    )
    return replace(found, likelihoods=lines)


def _with_trials(line: Likelihood, trials: Array) -> Likelihood:
    dim, old = line.observed.dim, trials_of(line.distribution)
    n = data(trials if dim else trials[0], dim)
    if is_family(line.distribution, "Bernoulli"):
        return replace(line, distribution=FAMILIES["Binomial"](n, *line.distribution.nodes))
    if old is None:
        raise InputError(f"{line.name} is not a count of successes.", f"Leave out {TRIALS}.")
    return replace(line, distribution=line.distribution.with_nodes(lambda x: n if x is old else x))


def _sample(fit: Fit, new: NewData, most: int) -> Sample:
    parts: list[Likelihood | Prior] = [*new.likelihoods, *new.unseen]
    nodes = [node for part in parts for node in part.distribution.nodes]
    sample = points_of(fit, nodes)
    if len(sample) < most and sample.weights is not None and np.ptp(sample.weights) == 0:
        # Each point gets one simulation, so even a lone one is needed many times over.
        copies = most // len(sample)
        weights = np.repeat(sample.weights / copies, copies)
        sample = Sample((np.repeat(sample.points, copies, axis=0),), weights)
    # A new level's effect is a random draw, so the answer has a Monte Carlo error.
    return replace(sample.thinned(most), weights=None) if new.unseen else sample.thinned(most)


def _expected(line: Likelihood, given: Mapping[Node, Array], draws: int) -> Array:
    shape = draws, len(line.rows)
    if isinstance(ordered := line.distribution, OrderedLogistic):
        worth = own_scale(line, np.arange(1.0, len(ordered.cuts) + 2))
        steps = zip(np.diff(worth).tolist(), ordered.cuts, strict=True)
        mean = add_all([step * inv_logit(ordered.eta - cut) for step, cut in steps])
        return np.asarray(worth[0] + mean_by_formula(mean, given, shape))
    if line.transform.name in (None, "standardize", "center"):
        return own_scale(line, expected_value(line.distribution, given, shape))
    if line.transform.name in ("log", "log10") and is_family(line.distribution, "Normal"):
        mean, sd = line.distribution.nodes  # log-normal, and common enough to be worth a formula
        base = math.log(10) if line.transform.name == "log10" else 1.0
        return expected_value(FAMILIES["LogNormal"](mean * base, sd * base), given, shape)
    return expected_value(line.distribution, given, shape, partial(own_scale, line))


def _count_masses(
    line: Likelihood, given: Mapping[Node, Array], drawn: Array
) -> tuple[Array, Array] | None:
    """The counts that can turn up and the probability of each in each draw, if they are few."""
    low, high = line.distribution.limits()
    margin = math.ceil(np.ptp(drawn) / 2) + 3
    first, last = max(low, drawn.min() - margin), min(high, drawn.max() + margin)
    if last - first >= _MOST_COUNTS:
        return None
    counts, x = np.arange(first, last + 1), variable("x", line.observed.dim)
    density = line.distribution.log_density(x)
    draws = len(next(iter(given.values())))
    masses = np.empty((draws, len(counts)))
    for place, count in enumerate(counts):
        checkpoint()
        masses[:, place] = np.exp(compute([density], {**given, x: np.full((1, 1), count)})[0])[:, 0]
    return (counts, masses) if masses.sum(axis=1).mean() > 1 - 1e-5 else None


def _require_possible(outcome: Outcome, possible: np.typing.NDArray[np.bool_]) -> None:
    if not possible.all():
        share = "" if not possible.any() else f" in {max(1 - possible.mean(), 0.001):.1%} of draws"
        raise InputError(
            f"These values give the distribution of {outcome.name} an impossible argument{share}.",
            "Choose values nearer the data, or use a link that keeps the argument in range.",
        )
