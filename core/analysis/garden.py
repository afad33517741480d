"""The garden of forking data: counting the ways that each conjecture can produce the data."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from core.analysis.update import Updating
from core.errors import Refusal
from core.fit import Array
from core.graph import evaluate

_MOST_CONJECTURES = 13
_MOST_MARBLES = 12
MOST_OBSERVATIONS = 15


@dataclass(frozen=True, eq=False)
class Garden:
    """Each observation is a draw of one of `marbles`; under a conjecture, `hits` of them give 1."""

    parameter: str
    conjectures: Array
    marbles: int
    hits: tuple[int, ...]
    prior: Array
    observed: tuple[int, ...]
    words: tuple[str, str]

    def factors(self, conjecture: int) -> list[int]:
        """The ways to produce each observation."""
        hits = self.hits[conjecture]
        return [hits if seen else self.marbles - hits for seen in self.observed]

    @property
    def ways(self) -> list[int]:
        return [math.prod(self.factors(at)) for at in range(len(self.hits))]

    @property
    def plausibility(self) -> Array:
        weighted = self.prior * np.array(self.ways, dtype=float)
        return weighted / weighted.sum() if weighted.any() else np.full(len(weighted), np.nan)


def garden(updating: Updating, count: int | None = None) -> Garden:
    """For the first `count` observations, or all of them."""
    model, count = updating.model, len(updating) if count is None else count
    parameter = model.parameters[0]
    quantity = parameter.quantities[0]
    if len(model.parameters) > 1 or parameter.node.dim or not quantity.discrete:
        raise _refusal("one parameter that is a count")
    if not updating.has_buttons or updating.words is None:
        raise _refusal("observations that are each 0 or 1, with no predictor")
    if quantity.high - quantity.low >= _MOST_CONJECTURES:
        raise _refusal(f"at most {_MOST_CONJECTURES} conjectures")
    if count > MOST_OBSERVATIONS:
        raise _refusal(f"at most {MOST_OBSERVATIONS} observations")
    conjectures = np.arange(quantity.low, quantity.high + 1)
    nodes = [model.likelihoods[0].distribution.nodes[0], model.priors[0].log_density]
    chances, log_prior = (x[:, 0] for x in evaluate(nodes, {parameter.node: conjectures[:, None]}))
    possible = (chances >= 0) & (chances <= 1)
    shares = [Fraction(chance).limit_denominator(_MOST_MARBLES) for chance in chances[possible]]
    marbles = math.lcm(*(share.denominator for share in shares))
    if marbles > _MOST_MARBLES or not np.allclose(np.array(shares, dtype=float), chances[possible]):
        raise _refusal(f"chances that are so many marbles in a bag of at most {_MOST_MARBLES}")
    prior = np.exp(log_prior[possible])
    return Garden(
        parameter.name,
        conjectures[possible],
        marbles,
        tuple(int(share * marbles) for share in shares),
        prior / prior.sum(),
        tuple(updating.words.index(updating.text(number)) for number in range(count)),
        updating.words,
    )


def has_garden(updating: Updating) -> bool:
    try:
        garden(updating, 0)
    except Refusal:
        return False
    return True


def _refusal(need: str) -> Refusal:
    return Refusal(f"The garden of forking data needs {need}.", "The marbles example has one.")
