"""Running a model forwards: parameters from their priors, and outcomes from parameters.

Values are mappings from a variable to a (draws, size) array, as `Model.bind` gives them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from core.cancel import checkpoint
from core.distributions import Joint
from core.errors import Refusal
from core.fit import Array
from core.graph import Node, evaluate, variables
from core.language.observations import at_elements
from core.model import Likelihood, Model, Prior, without_parameters

Values = Mapping[Node, Array]
_BLOCK = 500_000  # numbers worked on at once: a few megabytes, and a few hundredths of a second


def improper(model: Model) -> set[str]:
    """The results that have no prior to draw from: an improper one, or one that rests on it."""
    lost: set[Node] = set()
    for prior in model.priors:
        if not prior.distribution.proper or not lost.isdisjoint(
            variables(prior.distribution.nodes)
        ):
            lost.update(parameter.node for parameter in prior.parameters)
    results = model.results if lost else ()
    return {result.name for result in results if not lost.isdisjoint(variables([result.node]))}


def draw_priors(
    priors: Sequence[Prior],
    values: Values,
    draws: int,
    rng: np.random.Generator,
    *,
    allow_improper: bool = False,
) -> dict[Node, Array]:
    """`values`, and a draw of each prior in turn. An improper one, if allowed, gives NaN."""
    drawn = dict(values) if values or priors else without_parameters(draws)
    for prior in priors:
        checkpoint()
        first, distribution = prior.parameters[0], prior.distribution
        if not distribution.proper and not allow_improper:
            raise Refusal(
                f"{first.quantities[0].variable} has an improper prior, which gives no draws.",
                "Give it a proper one, however wide, such as Normal(0, 100).",
                place=prior.span,
            )
        arrays = [np.empty((draws, first.node.size)) for _ in prior.parameters]
        for rows, given in blocks(distribution.nodes, drawn, draws, first.node.size):
            shape = rows.stop - rows.start, first.node.size
            found = (
                distribution.draw(given, rng, shape)
                if isinstance(distribution, Joint)
                else [distribution.draw(given, rng, shape)]
            )
            for array, block in zip(arrays, found, strict=True):
                array[rows] = block
        drawn.update(zip((p.node for p in prior.parameters), arrays, strict=True))
    return drawn


def prior_draws(model: Model, draws: int, rng: np.random.Generator) -> Array:
    """Rows laid out as a Fit's are. The columns of `improper(model)` are NaN."""
    matrix = results(model, draw_priors(model.priors, {}, draws, rng, allow_improper=True))
    lost = improper(model)
    matrix[:, [result.name in lost for result in model.results for _ in result.quantities]] = np.nan
    return matrix


def results(model: Model, values: Values) -> Array:
    """Every parameter and scalar or per-level definition, laid out as a Fit's rows are."""
    nodes = [result.node for result in model.results]
    matrix = np.empty((_count(values), len(model.quantities)))
    for rows, given in blocks(nodes, values, len(matrix), matrix.shape[1]) if nodes else ():
        matrix[rows] = np.concatenate(evaluate(nodes, given), axis=1)
    return matrix


def simulate_outcomes(likelihood: Likelihood, values: Values, rng: np.random.Generator) -> Array:
    """(draws, rows), uncensored and on the scale of `observed`; NaN at an impossible argument."""
    distribution, size = likelihood.distribution, likelihood.observed.size
    outcomes = np.empty((_count(values), size))
    for rows, given in blocks(distribution.nodes, values, len(outcomes), size):
        outcomes[rows] = distribution.draw(given, rng, (rows.stop - rows.start, size))
    return outcomes


def log_likelihood_blocks(model: Model, values: Values) -> Iterator[tuple[int, slice, Array]]:
    """The pointwise log likelihood, on each outcome's own scale, a few observations at a time.

    Yields a likelihood's position, a slice of its rows, and a (draws, those rows) array.
    """
    draws = _count(values)
    step = max(1, _BLOCK // draws)
    for position, likelihood in enumerate(model.likelihoods):
        size = likelihood.observed.size
        for start in range(0, size, step):
            checkpoint()
            rows = slice(start, min(start + step, size))
            part = likelihood
            if size > step:
                part = at_elements(likelihood, np.arange(rows.start, rows.stop))
            [block] = evaluate([part.log_density], values)
            yield position, rows, np.broadcast_to(block, (draws, rows.stop - rows.start))


def _count(values: Values) -> int:
    return max((len(array) for array in values.values()), default=1)


def blocks(
    nodes: Sequence[Node], values: Values, draws: int, size: int
) -> Iterator[tuple[slice, Values]]:
    """A few draws at a time, with the values that `nodes` need, for work on `size` numbers each."""
    needed = variables(nodes)
    step = max(1, _BLOCK // max(size, 1))
    for start in range(0, draws, step):
        checkpoint()
        rows = slice(start, min(start + step, draws))
        yield rows, {node: values[node][rows] for node in needed}
