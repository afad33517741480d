"""What a model expects for given parameters: simulated outcomes, and lines along a predictor."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from core.data.table import Column, Table
from core.errors import InputError
from core.fit import Array
from core.graph import evaluate
from core.language import new_data
from core.language.observations import at_elements
from core.language.spellings import FORMS
from core.model import Likelihood, Model
from core.simulate import Values, draw_priors, simulate_outcomes

_MOST_ROWS, _SIMULATED_VALUES = 400, 40_000
_LINE_POINTS = 30


@dataclass(frozen=True, eq=False)
class Trend:
    """On the scale of `Likelihood.observed`, with the other inputs at typical values."""

    predictor: str
    x: Array  # some of the real data
    y: Array
    grid: Array
    lines: Array  # the outcome's mean along the grid, a row for each draw


def prior_outcomes(model: Model, likelihood: Likelihood) -> Array:
    """Outcomes from the priors, pooled over some rows. Refuses an improper prior."""
    rows = _some_rows(likelihood, 100)
    part = at_elements(likelihood, rows) if likelihood.observed.dim else likelihood
    rng = np.random.default_rng(0)
    levels = max(len(model.quantities) // 10, 1)
    draws = int(np.clip(_SIMULATED_VALUES // max(len(rows), levels), 100, 8000))
    outcomes = simulate_outcomes(part, draw_priors(model.priors, {}, draws, rng), rng).ravel()
    return outcomes[np.isfinite(outcomes)]


def predictors(model: Model, likelihood: Likelihood) -> list[str]:
    """The numeric inputs that vary, with the most varied first."""
    groups, rows = new_data.groups(model), _some_rows(likelihood, 2000)
    sizes = _trials(model, likelihood)
    variety = {
        name: len(np.unique(column.values[rows]))
        for name, column in new_data.inputs(model, likelihood).items()
        if column.values.ndim and not column.is_text and name not in (*groups, *sizes)
    }
    return sorted((name for name in variety if variety[name] > 1), key=lambda n: -variety[n])


def trend(model: Model, likelihood: Likelihood, predictor: str, values: Values) -> Trend | None:
    """None where the mean has no formula, or does not move with this predictor."""
    inputs, groups = new_data.inputs(model, likelihood), new_data.groups(model)
    x = inputs[predictor].values
    seen = np.unique(x)
    grid = np.linspace(seen[0], seen[-1], _LINE_POINTS) if len(seen) > 2 else seen
    columns = tuple(
        Column(
            name, grid if name == predictor else np.full(len(grid), _typical(c, groups)), c.labels
        )
        for name, c in inputs.items()
    )
    try:  # this line alone, since another may read columns that it does not
        new = new_data.at(replace(model, likelihoods=(likelihood,)), Table(columns))
    except InputError:  # these made-up rows fail its `if`, or are otherwise impossible
        return None
    [there] = new.likelihoods
    mean = there.distribution.mean()
    if mean is None or mean.dim is None:
        return None
    draws = len(next(iter(values.values()), ()))
    [lines] = evaluate([mean], draw_priors(new.unseen, values, draws, np.random.default_rng(0)))
    if np.all(lines == lines[:, :1]) or not np.isfinite(lines).any():
        return None
    rows = _some_rows(likelihood, _MOST_ROWS)
    return Trend(predictor, x[rows], likelihood.observed.value[rows], grid[there.rows], lines)


def _some_rows(likelihood: Likelihood, most: int) -> np.typing.NDArray[np.intp]:
    size = likelihood.observed.size
    return np.linspace(0, size - 1, min(size, most)).astype(np.intp)


def _trials(model: Model, likelihood: Likelihood) -> list[str]:
    """The outcome itself and any number of trials, along which no line makes sense."""
    assert model.scope is not None and likelihood.line is not None
    call = likelihood.line.distribution
    arguments = zip(FORMS[call.name.text].arguments.values(), call.values, strict=True)
    counts = [value for domain, value in arguments if domain == "count"]
    return [likelihood.name, *model.scope.outline.sources(*counts)]


def _typical(column: Column, groups: frozenset[str]) -> float:
    """A value that occurs: the commonest level, or the middle number."""
    values = np.ravel(column.values)
    if column.is_text or column.name in groups:
        levels, counts = np.unique(values, return_counts=True)
        return float(levels[np.argmax(counts)])
    return float(np.quantile(values, 0.5, method="lower"))
