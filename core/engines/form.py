"""What a model's form tells about its posterior's peaks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from core.distributions import (
    Distribution,
    Joint,
    Mixture,
    Ordered,
    OrderedLogistic,
    Standard,
    ZeroInflated,
)
from core.graph import Node, exp, inv_cloglog, inv_logit, normal_cdf, variables, walk
from core.graph.nodes import is_data
from core.graph.operations import add, divide, multiply, negate, subtract
from core.graph.vectors import GATHER
from core.model import Likelihood, Prior

_LINKS = (exp, inv_logit, inv_cloglog, normal_cdf)
_HEAVY = ("Cauchy", "StudentT")
_ROUGH = (*_HEAVY, "Laplace", "Uniform", "DiscreteUniform")  # as a likelihood


def is_regression(priors: Sequence[Prior], likelihoods: Sequence[Likelihood]) -> bool:
    """Fixed priors and smooth likelihoods of linear predictors, with no Cauchy or Student's t.

    Such a posterior seldom has a second peak, unless a prior is at odds with the data.
    """
    laws = [line.distribution for line in likelihoods]
    return all(
        isinstance(law := prior.distribution, Standard)
        and law.family.name not in _HEAVY
        and all(map(is_data, law.nodes))
        for prior in priors
    ) and all(
        isinstance(law, Standard) and law.family.name not in _ROUGH and _are_linked_lines(law.nodes)
        for law in laws
    )


def is_smooth(priors: Sequence[Prior], likelihoods: Sequence[Likelihood]) -> bool:
    """No jump, and no mixture or drawn shape, which could hide a narrow spike."""
    laws = [
        *((p.distribution, False) for p in priors),
        *((k.distribution, True) for k in likelihoods),
    ]
    return all(
        isinstance(law, Standard | ZeroInflated | OrderedLogistic | Ordered)
        and not law.has_jumps(observed=observed)
        for law, observed in laws
    )


def _are_linked_lines(arguments: Sequence[Node]) -> bool:
    for node in walk([n.args[0] if n.op in _LINKS else n for n in arguments], is_data):
        if node.is_data or node.is_variable or node.op in (add, subtract, negate, GATHER):
            continue
        scales = node.op is multiply and node.args[0].is_data
        if not (scales or (node.op in (multiply, divide) and node.args[1].is_data)):
            return False
    return True


def label_switches(likelihoods: Sequence[Likelihood]) -> Iterator[tuple[Node, dict[Node, Node]]]:
    """For each mixture, its weight, and the pairs of parameters that play the same part."""
    pending: list[Distribution | Joint] = [line.distribution for line in likelihoods]
    while pending:
        law = pending.pop()
        if not isinstance(law, Mixture):
            continue
        pending += [law.first, law.second]
        pairs = {
            one: other
            for nodes in zip(law.first.nodes, law.second.nodes, strict=False)
            for one, other in zip(*(variables([node]) for node in nodes), strict=False)
            if one is not other and one.dim is other.dim
        }
        if pairs:
            yield law.weight, pairs
