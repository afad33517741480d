"""A hypothesis before and after the data: its odds, and the Bayes factor between them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.analysis.ask import ask, evaluated, result_of
from core.analysis.estimate import COMPARE, Estimate, event
from core.analysis.on_grid import on_chosen_points, weights_of_points, with_ties
from core.analysis.posterior import BLOCK_VALUES, draws_of, generator, model_of, width_of
from core.analysis.turns import Test, against_and_for, as_test, under_prior
from core.distributions import Distribution
from core.errors import InputError, Refusal
from core.fit import Array, Fit
from core.graph import Node, evaluate, variables
from core.language import syntax
from core.language.parser import parse_expression
from core.language.questions import expression
from core.marginals import Masses
from core.model import Model, Prior
from core.simulate import draw_priors
from core.textbook_grid import chosen_axis

_DRAWS, _VALUES = 400_000, 4_000_000
_PROBES = 20_000


@dataclass(frozen=True)
class Odds:
    prior: Estimate
    posterior: Estimate

    @property
    def prior_odds(self) -> float:
        return _odds(self.prior)

    @property
    def posterior_odds(self) -> float:
        return _odds(self.posterior)

    @property
    def bayes_factor(self) -> float:
        """For the hypothesis, against its opposite."""
        return self.posterior_odds / self.prior_odds

    @property
    def relative_error(self) -> float:
        """The Bayes factor's Monte Carlo error, as a share of it."""
        parts = (self.prior, self.posterior)
        return math.hypot(*(p.mcse / (p.mean * (1 - p.mean)) for p in parts if p.mcse))


@dataclass(frozen=True)
class Subject:
    """The one number that a hypothesis is about, and where along it the hypothesis holds."""

    estimate: Estimate
    holds: Callable[[Array], Array]


def odds(fit: Fit, hypothesis: str) -> Odds:
    model = model_of(fit, "give the prior odds")
    if fit.is_prior:
        raise Refusal("There is no Bayes factor, since this fit has used no data.")
    posterior = ask(fit, hypothesis)
    if not posterior.is_event:
        raise InputError(f"{hypothesis} is not true or false.", "Compare it, as in p < 0.2.")
    node = with_ties(fit, expression(model, hypothesis).node)
    priors = _priors_beneath(model, node)
    for prior in priors:
        if not prior.distribution.proper:
            raise Refusal(
                f"There is no Bayes factor, since {prior.parameters[0].name} has an improper prior."
            )
    prior_event = _prior_event(fit, model, node, priors, hypothesis)
    if not 1e-300 < _odds(prior_event) < 1e300:
        verdict = "never holds" if prior_event.mean < 0.5 else "always holds"
        where = "under the prior" if prior_event.weights is not None else "in the prior's draws"
        raise Refusal(f"There is no Bayes factor, since {hypothesis} {verdict} {where}.")
    return Odds(prior_event, posterior)


def subject_of(fit: Fit, hypothesis: str) -> Subject | None:
    """For `a - b > 0` it is `a - b`, and for `p > 0.2 and p < 0.5` it is `p`."""
    tree = parse_expression(hypothesis, fit.columns)
    if isinstance(tree, syntax.Binary):
        sides = [hypothesis[side.span.start : side.span.end] for side in (tree.left, tree.right)]
        compare = COMPARE[tree.operator]
        try:
            left, right = (ask(fit, side) for side in sides)
            if right.is_constant:
                return Subject(left, lambda x: compare(x, right.mean))
            if left.is_constant:
                return Subject(right, lambda x: compare(left.mean, x))
            taken = f"({sides[1]})" if isinstance(tree.right, syntax.Chain) else sides[1]
            return Subject(ask(fit, f"{sides[0]} - {taken}"), lambda x: compare(x, 0))
        except InputError:  # a side that is a label, or is undefined somewhere, has no density
            return None
    if fit.model is None:
        return None
    node = with_ties(fit, expression(fit.model, hypothesis).node)
    used = variables([node])
    if len(used) != 1 or used[0].dim:
        return None
    [parameter] = (each for each in fit.model.parameters if each.node is used[0])
    return Subject(result_of(fit, parameter.quantities[0].name), as_test(node, used[0]))


def _odds(of: Estimate) -> float:
    weights = np.ones(len(of.values)) if of.weights is None else of.weights
    against, held = against_and_for(weights, of.values != 0)
    return float(held / against) if against else math.inf


def _priors_beneath(model: Model, node: Node) -> list[Prior]:
    needed, found = set(variables([node])), []
    for prior in reversed(model.priors):
        if any(parameter.node in needed for parameter in prior.parameters):
            found.append(prior)
            needed.update(variables(prior.distribution.nodes))
    return found[::-1]


def _prior_event(fit: Fit, model: Model, node: Node, priors: list[Prior], name: str) -> Estimate:
    rng = generator(fit)
    if len(priors) == 1 and isinstance(distribution := priors[0].distribution, Distribution):
        variable = priors[0].parameters[0].node
        if variable.dim is None:
            # The posterior's draws help find where the answer turns, far out in the prior's tail.
            posterior = evaluated(model, variable, draws_of(fit).thinned(_PROBES))
            probes = np.append(distribution.draw({}, rng, (_PROBES, 1)), posterior)
            holds, axis = as_test(node, variable), chosen_axis(fit, priors[0].parameters[0].name)
            against, held = _under_gridded_prior(distribution, holds, probes, axis)
            return event(name, held, against)
    width = width_of(node)
    width += sum(parameter.node.size for prior in priors for parameter in prior.parameters)
    count, step = int(np.clip(_VALUES // width, 2_000, _DRAWS)), max(BLOCK_VALUES // width, 1)
    drawn = (draw_priors(priors, {}, step, rng) for _ in range(0, count, step))
    blocks = (on_chosen_points(fit, priors, values, rng) for values in drawn)
    held = np.concatenate([evaluate([node], values)[0][:, 0] for values in blocks])
    return Estimate(name, held, is_event=True)


def _under_gridded_prior(
    prior: Distribution, holds: Test, probes: Array, axis: Masses | None
) -> Array:
    """Over a range that the user chose, the prior lies on its points, as the posterior does."""
    if axis is None:
        return under_prior(prior, holds, probes)

    def is_beyond(x: Array) -> Array:
        return np.asarray((x < axis.points[0]) | (axis.points[-1] < x))

    def beyond(answer: bool) -> float:
        test = under_prior(prior, lambda x: is_beyond(x) & (holds(x) == answer), probes)
        return float(test[1])

    within = under_prior(prior, is_beyond, probes)[0] * weights_of_points(prior, axis)
    return np.array([beyond(False), beyond(True)]) + against_and_for(within, holds(axis.points))
