"""Questions to a posterior, typed as expressions in the model's own names."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.analysis.estimate import Estimate, event
from core.analysis.on_grid import COMPARISONS, with_ties
from core.analysis.posterior import Sample, draws_of, points_of, width_of
from core.analysis.turns import as_test, under_marginal
from core.errors import InputError, Refusal
from core.fit import Array, Fit, Quantity
from core.graph import Node, bounds, evaluate, variables
from core.language import syntax
from core.language.parser import parse_expression
from core.language.questions import expression, expression_over
from core.limits import ASKED_AT_ONCE
from core.marginals import Masses
from core.model import Model
from core.textbook_grid import as_reported, without_rounding_errors

_VALUES = 8_000_000  # a question over many levels or rows is answered from fewer points
_POINTS_EACH = 50_000
_SPREAD = np.linspace(1e-9, 1 - 1e-9, 101)


def ask(fit: Fit, text: str) -> Estimate:
    """The distribution of one number. The mean of a comparison is its probability."""
    first, *others = ask_each(fit, text)
    if others:
        raise InputError(
            f"{text.strip()} has {len(others) + 1:,} values, one for each level or row.",
            "Pick one by its label, or ask for each of them.",
        )
    return first


def ask_each(fit: Fit, text: str) -> list[Estimate]:
    """One estimate or, for an expression such as `inv_logit(a[county])`, one for each level."""
    text = text.strip()
    if fit.model is None:
        return [_without_model(fit, text)]
    result = expression(fit.model, text)
    node, quantities = with_ties(fit, result.node), result.quantities
    if len(quantities) > ASKED_AT_ONCE:
        raise Refusal(
            f"{text} has {len(quantities):,} values, and the most is {ASKED_AT_ONCE:,}.",
            f"Pick one by its label, or sum them up, as in mean({text}).",
        )
    is_event = _is_event(fit, text, result.node)
    if not is_event and all(_is_parameter(fit, each.name) for each in quantities):
        return [result_of(fit, quantity.name) for quantity in quantities]
    if is_event and (known := _by_formula(fit, fit.model, text, node)):
        return [known]
    sample = points_of(fit, [node])
    if node.size > 1:
        sample = sample.thinned(min(_VALUES // node.size, _POINTS_EACH))
    notes: tuple[str, ...] = ()
    if node.is_data:
        notes = (f"{text} rests on the data alone. To ask about new data, use Predict.",)
    columns = np.ascontiguousarray(evaluated(fit.model, node, sample).T)
    if fit.is_on_users_grid:
        columns = np.array([*map(without_rounding_errors, columns)])
    return [
        _estimate(sample, quantity, column, is_event, notes)
        for quantity, column in zip(quantities, columns, strict=True)
    ]


def _by_formula(fit: Fit, model: Model, name: str, node: Node) -> Estimate | None:
    """A hypothesis about one parameter of an exact fit, however far out in its tail."""
    used = variables([node])
    if fit.engine != "exact" or node.size > 1 or len(used) != 1 or used[0].size > 1:
        return None
    [quantity] = next(each for each in model.parameters if each.node is used[0]).quantities
    if (marginal := fit.marginals.get(quantity.name)) is None:
        return None
    if not np.isfinite(evaluate([node], {used[0]: marginal.quantile(_SPREAD)[:, None]})[0]).all():
        return None  # the points will tell where it is undefined
    against, held = under_marginal(marginal, as_test(node, used[0]), quantity.low, quantity.high)
    return event(name, held, against)


def _is_parameter(fit: Fit, name: str) -> bool:
    return name in fit.columns and fit.quantity(name).is_parameter


def result_of(fit: Fit, name: str) -> Estimate:
    """One of the fit's own results, by the name that it is listed under."""
    column, marginal = fit.columns[name], as_reported(fit, name) if name in fit.marginals else None
    quantity = fit.quantities[column]
    if isinstance(marginal, Masses) and marginal.discrete:
        return Estimate(name, marginal.points, marginal.masses, (), quantity.low, quantity.high)
    if isinstance(marginal, Masses) and not quantity.is_parameter:
        # A definition's bins have the right mass but ragged heights, so its curve is smoothed.
        slices = marginal.quantile((np.arange(_POINTS_EACH) + 0.5) / _POINTS_EACH)
        masses = np.full(_POINTS_EACH, 1 / _POINTS_EACH)
        return Estimate(name, slices, masses, (), quantity.low, quantity.high)
    sample = draws_of(fit)
    estimate = _estimate(sample, quantity, sample.column(column), False, ())
    if fit.engine == "quap" and marginal:
        # The draws leave out what the model rules out, and then the Gaussian is not their shape.
        below, through = marginal.cdf([estimate.values.min(), estimate.values.max()])
        marginal = marginal if through - below > 1 - 10 / len(sample) else None
    return replace(estimate, marginal=marginal)


def evaluated(model: Model, node: Node, sample: Sample) -> Array:
    """The node's values, with a row for each point."""
    blocks = sample.blocks(width_of(node))
    return np.concatenate([evaluate([node], model.bind(block))[0] for block in blocks])


def _without_model(fit: Fit, text: str) -> Estimate:
    node, columns = expression_over(fit.quantities, text)
    sample = draws_of(fit)
    given = {variable: sample.column(column)[:, None] for variable, column in columns.items()}
    values = np.broadcast_to(evaluate([node], given)[0][:, 0], len(sample))
    low, high = bounds(node)
    return _estimate(
        sample, Quantity(text, (), (), low, high), values, _is_event(fit, text, node), ()
    )


def _estimate(
    sample: Sample, quantity: Quantity, values: Array, is_event: bool, notes: tuple[str, ...]
) -> Estimate:
    undefined = ~np.isfinite(values)
    if undefined.any():
        share = float(np.average(undefined, weights=sample.weights))
        if sample.weights is None or share > 1e-9:
            raise InputError(
                f"{quantity.name} is not a finite number in {_share(share)} of the posterior.",
                "Look for the log or root of a negative number, or a division by zero.",
            )
        values = np.where(undefined, values[np.argmax(sample.weights)], values)
    return Estimate(
        quantity.name,
        values,
        sample.weights,
        sample.chain_lengths,
        quantity.low,
        quantity.high,
        is_event=is_event,
        notes=notes,
    )


def _share(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "a small part"


def _is_event(fit: Fit, text: str, node: Node) -> bool:
    match parse_expression(text, fit.columns):
        case syntax.Binary(operator=operator):
            return operator != "^"
        case syntax.Chain(operators=operators):
            return operators[0] in ("and", "or")
        case syntax.Unary(operator=operator):
            return operator == "not"
    return node.op in COMPARISONS
