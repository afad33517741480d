"""Observed lines: the outcome on its rows, its transform, and values that cannot have happened."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from core import graph
from core.data.table import Column
from core.distributions import Distribution, OrderedLogistic, Standard, Truncated
from core.errors import Edit, InputError
from core.fit import Array
from core.graph import Node
from core.graph.operations import multiply
from core.language import syntax
from core.language.distributions import Binder
from core.language.evaluator import Evaluator
from core.language.formulas import held
from core.language.grouping import shown
from core.language.lines import Line
from core.language.places import Factor, Rows
from core.language.tokens import spell_label, spell_name
from core.model import Likelihood, Transform
from core.wording import counted, number_text

_ALPHABETICAL = "alphabetical: put them in order, from lowest to highest"


def rows_of(evaluator: Evaluator, line: Line, rows: Rows | None) -> Rows | None:
    """Those of `rows` that pass the line's `if`."""
    if line.condition is None or rows is None:
        return rows
    passed = evaluator.node(line.condition, rows).value != 0
    return rows.where(np.broadcast_to(passed, rows.dim.size))


def is_ordered(line: Line) -> bool:
    return line.distribution.name.text == "OrderedLogistic"


def outcome_levels(evaluator: Evaluator, line: Line) -> Factor:
    """The categories of an ordered outcome."""
    name, length = line.names[0], evaluator.outline.lengths.get(line)
    if length is None or line.function:
        raise InputError(
            "An ordered outcome must be a column or a list, as it stands.",
            "Write it like rating ~ OrderedLogistic(eta, cut).",
            place=name.span,
        )
    if factor := evaluator.scope.factors.get((name.text, length)):
        is_settled = not factor.is_text or evaluator.ordering(name)
        if is_settled:
            return factor
    factor, _ = evaluator.factor(name, evaluator.scope.used(length))
    if factor.is_text and not evaluator.ordering(name):
        order = (
            f"levels {spell_name(name.text)} = [{', '.join(map(spell_label, factor.labels[:20]))}]"
        )
        raise InputError(
            f"{name.text} is text, so its order is not known.",
            f"List its levels from lowest to highest, in the form {order}.",
            place=name.span,
            edits=(Edit(line.span.start, line.span.start, f"{order}  # {_ALPHABETICAL}\n"),),
        )
    if len(factor.labels) < 2:
        raise InputError(
            f"{name.text} has only one level.",
            f"List them all, empty ones too, as in levels {name.text} = [1, 2, 3].",
            place=name.span,
        )
    return factor


def transform_of(evaluator: Evaluator, line: Line) -> Transform:
    if line.function not in ("center", "standardize"):
        return Transform(line.function)
    call = syntax.call_of(line.function, line.names, line.names[0].span)
    centre, spread = evaluator.settled(lambda: evaluator.centring(call))
    return Transform(line.function, float(centre.value), float(spread.value) if spread else 1.0)


def likelihood_of(evaluator: Evaluator, line: Line, rows: Rows | None) -> Likelihood:
    """The line on these rows, which have passed its `if`."""
    name = line.names[0]
    distribution = Binder(evaluator, line, rows).distribution(line.distribution)
    transform, categories = transform_of(evaluator, line), None
    if isinstance(distribution, OrderedLogistic):
        factor = outcome_levels(evaluator, line)
        if len(distribution.cuts) != len(factor.labels) - 1:
            raise InputError(
                f"{name.text} has {len(factor.labels)} levels, so it needs "
                f"{counted(len(factor.labels) - 1, 'cutpoint')}, not {len(distribution.cuts)}.",
                "Give it cutpoints of its own.",
                place=line.distribution.values[1].span,
            )
        codes = factor.locate(evaluator.column(name, rows))
        outcome, observed = factor.column(codes), held(codes + 1.0, rows)
        categories = factor.column(np.arange(len(factor.labels))).values
    else:
        observed = _spread(evaluator.node(name, rows), rows)
        outcome = Column(name.text, np.atleast_1d(observed.value))
        if line.function:
            whole = syntax.call_of(line.function, [name], name.span)
            observed = _spread(held(evaluator.node(whole, rows).value, rows), rows)
    censored = None
    if line.censoring:
        censored = _spread(held(evaluator.node(line.censoring, rows).value != 0, rows), rows)
    positions = rows.positions if rows else np.zeros(1, dtype=np.intp)
    return Likelihood(
        name.text,
        observed,
        distribution,
        positions,
        line.span,
        censored,
        log_jacobian(transform, observed, distribution, censored),
        line=line,
        outcome=outcome,
        transform=transform,
        categories=categories,
    )


def _spread(node: Node, rows: Rows | None) -> Node:
    """A plain data node with a value for each row."""
    if not node.args and (rows is None or node.dim):
        return node
    return held(np.broadcast_to(node.value, rows.dim.size) if rows else node.value, rows)


def log_jacobian(
    transform: Transform, observed: Node, distribution: Distribution, censored: Node | None
) -> Node | None:
    """A probability, of a count or of a censored row, is the same on either scale."""
    if transform.name is None or distribution.discrete:
        return None
    term = transform.log_slope(np.asarray(observed.value))
    is_density = (
        np.isfinite(term) if censored is None else np.isfinite(term) & (censored.value == 0)
    )
    return graph.data(np.where(is_density, term, 0.0), observed.dim)


def check_possible(likelihood: Likelihood, rows: Rows | None) -> None:
    """Refuse an observation that no values of the parameters could produce."""
    distribution, values = likelihood.distribution, np.atleast_1d(likelihood.observed.value)
    exact = True if likelihood.censored is None else likelihood.censored.value == 0
    low, high = distribution.support()
    lowest = -math.inf if low is None else low.value if low.is_data else graph.bounds(low)[0]
    highest = math.inf if high is None else high.value if high.is_data else graph.bounds(high)[1]
    faults: list[tuple[NDArray[np.bool_], str, Array | float | None]] = [
        (values > highest, "nothing above", highest),
        ((values < lowest) & exact, "nothing below", lowest),
    ]
    if distribution.discrete:
        faults.append((values != np.floor(values), "only whole numbers", None))
        if any(_is_zero(node).value.any() for node in distribution.nodes if node.dim):
            vanishes = _vanishes(distribution, likelihood.observed) & exact
            faults.append((vanishes, "no chance there of", values))
    elif (on_edge := ((values == lowest) | (values == highest)) & exact).any():
        faults.append(
            (on_edge & _vanishes(distribution, likelihood.observed), "no value of", values)
        )
    for failed, gives, bound in faults:
        if failed.any():
            at = int(np.argmax(failed))
            if bound is not None:
                gives += f" {number_text(np.broadcast_to(bound, values.shape)[at])}"
            raise _impossible(likelihood, rows, at, int(failed.sum()), gives)


def _vanishes(distribution: Distribution, observed: Node) -> NDArray[np.bool_]:
    """Where the density is zero or infinite at ordinary values of the parameters."""
    while isinstance(distribution, Truncated):
        distribution = distribution.base
    if not isinstance(distribution, Standard) or not all(
        edge is None or edge.is_data for edge in distribution.support()
    ):
        return np.zeros(observed.size, dtype=bool)
    pairs = zip(distribution.arguments, distribution.family.arguments, strict=True)
    ordinary = [
        node if node.is_data else graph.where(_is_zero(node), 0, graph.data(argument.default))
        for node, argument in pairs
    ]
    return ~np.isfinite(distribution.family(*ordinary).log_density(observed).value)


def _is_zero(node: Node) -> Node:
    """Where a product is zero whatever the parameters are, as a rate is with no exposure."""
    parts = graph.walk([node], lambda part: part.is_data or part.op is not multiply)
    return graph.add_all([graph.equal(part, 0) for part in parts if part.is_data])


def _impossible(
    likelihood: Likelihood, rows: Rows | None, at: int, count: int, gives: str
) -> InputError:
    line = likelihood.line
    assert line is not None
    left = f"{line.function}({line.name})" if line.function else line.name
    value = shown(Column("", np.atleast_1d(likelihood.observed.value)), at)
    on = f" on {rows.describe(at)}" if rows else ""
    others = f" The same goes for {counted(count - 1, 'other row')}." if count > 1 else ""
    return InputError(
        f"{left} is {value}{on}, but this {line.distribution.name.text} gives {gives}.{others}",
        "Correct the data, or choose a distribution that can give it.",
        place=line.names[0].span,
    )
