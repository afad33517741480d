"""A distribution as written, bound to its arguments' nodes, with impossible arguments refused."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core import graph, limits
from core.distributions import (
    FAMILIES,
    Argument,
    Density,
    Distribution,
    Mixture,
    MVNormal,
    OrderedLogistic,
    Sketch,
    Truncated,
    ZeroInflated,
)
from core.errors import Edit, InputError, Refusal
from core.graph import Node
from core.language import syntax
from core.language.evaluator import Evaluator
from core.language.lines import Line
from core.language.places import Place
from core.language.printing import notation
from core.language.syntax import Call, Expression, Name
from core.wording import counted, number_text

_LARGEST_COUNT = 2**53
_MUST_BE = {
    "positive": "above 0",
    "non-negative": "0 or more",
    "probability": "between 0 and 1",
    "count": "a whole number, 0 or more",
    "whole": "a whole number",
}
_ONLY_FOR = {
    "MVNormal": "Write it like (a, b)[group] ~ MVNormal([a_bar, b_bar], [sd_a, sd_b], Rho).",
    "LKJ": "It is the prior for an MVNormal's correlation, as in Rho ~ LKJ(2).",
    "Ordered": "It is the prior for cutpoints, as in cut ~ Ordered(Normal(0, 1.5)).",
}


def first_failure(check: Node) -> int | None:
    """The first element at which a condition is false whatever the parameters are."""
    if not check.is_data:
        return 0 if graph.bounds(check) == (0, 0) else None
    return None if check.value.all() else int(np.argmin(check.value != 0))


def _is_plainly_in(domain: str, node: Node) -> bool:
    """Whether a node's bounds alone show that it is a possible argument, as they mostly do."""
    if domain == "real":
        return True
    low, high = graph.bounds(node)
    if domain in ("count", "whole"):
        return 0 <= low == high <= _LARGEST_COUNT and low % 1 == 0
    if domain == "probability":
        return low >= 0 and high <= 1
    return low > 0 or (low == 0 < high and not node.is_data)


class Binder:
    """Binds the distributions on one line."""

    def __init__(self, evaluator: Evaluator, line: Line, place: Place) -> None:
        self.evaluator, self.line, self.place = evaluator, line, place

    def distribution(self, call: Call) -> Distribution:
        try:
            base = self._untruncated(call)
            return self._truncated(base, call.truncation) if call.truncation else base
        except InputError as error:
            error.place = error.place or call.span
            raise

    def argument(self, written: Expression, argument: Argument, of: str) -> Node:
        node = self.evaluator.node(written, self.place)
        if _is_plainly_in(argument.domain, node):
            return node
        is_count = argument.domain in ("count", "whole")
        if is_count and node.is_data and (np.abs(node.value) > _LARGEST_COUNT).any():
            cause = f"The {argument.name} of {of} is too large to count exactly."
            raise InputError(cause, "Keep it under 9e15.", place=written.span)
        for check in argument.conditions(node):
            if (at := first_failure(check)) is not None:
                found = f"is {self._value(node, at)}" if node.is_data else "never is"
                found = "" if isinstance(written, syntax.Number) else f"{notation(written)} {found}"
                raise InputError(
                    f"The {argument.name} of {of} must be {_MUST_BE[argument.domain]}"
                    + (f", and {found}." if found else f", not {notation(written)}."),
                    "Correct it, and check the order of the arguments.",
                    place=written.span,
                )
        return node

    def _value(self, node: Node, at: int) -> str:
        value = number_text(np.ravel(node.value)[at if node.dim else 0])
        return f"{value} for {self.place.describe(at)}" if self.place and node.dim else value

    def _inner(self, written: Expression, of: str) -> Distribution:
        assert isinstance(written, Call)
        inner = self.distribution(written)
        if not inner.proper:
            raise InputError(
                f"{of} cannot hold an improper distribution.",
                "Use a wide proper one.",
                place=written.span,
            )
        return inner

    def _untruncated(self, call: Call) -> Distribution:
        name, written = call.name.text, call.values
        if family := FAMILIES.get(name):
            bound, key = self.evaluator.bound, (name, call.span, self.place)
            if key not in bound:
                pairs = zip(written, family.arguments, strict=True)
                bound[key] = self._with_room(family(*[self.argument(*p, name) for p in pairs]))
            return bound[key]
        if name == "Mixture":
            weight = self.argument(written[0], Argument("weight", "probability", 0), name)
            first, second = (self._inner(part, name) for part in written[1:])
            if first.discrete != second.discrete:
                raise InputError(
                    "A Mixture cannot join a count with a continuous measurement.",
                    "Use two distributions of one kind.",
                )
            return Mixture(weight, first, second)
        if name == "ZeroInflated":
            p_zero = self.argument(written[0], Argument("p_zero", "probability", 0), name)
            if not (counts := self._inner(written[1], name)).discrete:
                raise InputError(
                    "ZeroInflated needs a distribution of counts.",
                    "For a measurement, model whether it is zero on one line, and its size on "
                    "another that ends in if y > 0.",
                    place=written[1].span,
                )
            return ZeroInflated.of(p_zero, counts)
        if name == "OrderedLogistic":
            return self._ordered_logistic(call)
        if name == "Density":
            return self._density(written)
        if name == "Sketch":
            return self._sketch(written)
        raise InputError(f"{name} cannot be used here.", _ONLY_FOR[name])

    def _with_room(self, distribution: Distribution) -> Distribution:
        low, high = distribution.support()
        if low is not None and high is not None and graph.bounds(low)[1] >= graph.bounds(high)[0]:
            at = first_failure(low <= high if distribution.discrete else low < high)
            if at is not None:
                varies = (low.dim or high.dim) and low.is_data and high.is_data
                on = f" for {self.place.describe(at)}" if self.place and varies else ""
                raise InputError(
                    f"No value lies between this distribution's bounds{on}.",
                    "Put the lower bound first, and keep it below the upper one.",
                )
        return distribution

    def _truncated(self, base: Distribution, cut: syntax.Truncation) -> Distribution:
        low, high = (self.evaluator.node(e, self.place) if e else None for e in (cut.low, cut.high))
        if isinstance(base, OrderedLogistic):
            raise InputError("OrderedLogistic cannot be truncated.", "Remove T[ ].")
        truncated = self._with_room(Truncated(base, low, high))
        if isinstance(base, Density):
            truncated.log_density(graph.data(0))  # refuses a bound that is not fixed
        return truncated

    def _ordered_logistic(self, call: Call) -> Distribution:
        eta, cut = call.values
        if self.line.role != "observed" or call.span != self.line.value.span:
            raise InputError(
                "OrderedLogistic is for an observed outcome, as the whole of its distribution.",
                f"Load a table with a column called {self.line.name}, and write it after ~.",
            )
        if isinstance(cut, syntax.Items):
            cuts = [self.evaluator.node(item, self.place) for item in cut.items]
        elif (found := self._elements(cut, "Ordered")) is not None:
            cuts = found
        else:
            prior = self.evaluator.outline.declared.get(cut.text) if isinstance(cut, Name) else None
            span = prior.value.span if prior and prior.role == "parameter" else None
            raise InputError(
                f"The cutpoints {notation(cut)} need a prior that keeps them in order.",
                "Write it like cut ~ Ordered(Normal(0, 1.5)).",
                place=span or cut.span,
                edits=(Edit(span.start, span.start, "Ordered("), Edit(span.end, span.end, ")"))
                if span
                else (),
            )
        distribution = OrderedLogistic(self.evaluator.node(eta, self.place), cuts)
        if any(first_failure(check) is not None for check in distribution.conditions()):
            raise InputError("Cutpoints must rise.", "Put them in order.", place=cut.span)
        return distribution

    def _elements(self, written: Expression, prior: str) -> list[Node] | None:
        line = (
            self.evaluator.outline.declared.get(written.text) if isinstance(written, Name) else None
        )
        if line and line.role == "parameter" and line.distribution.name.text == prior:
            return list(self.evaluator.scope.elements[line.name].values())
        return None

    def _density(self, written: Sequence[Expression]) -> Distribution:
        # The shape sees its own variable in place of the name, and nothing else that varies.
        own, stand_in = self.line.name, graph.variable(self.line.name)
        outline, inside = self.evaluator.outline, Evaluator(self.evaluator.scope)
        inside.known[own, None] = stand_in

        def unindexed(node: Expression) -> Expression:
            if isinstance(node, syntax.Index) and node.name.text == own:
                return node.name
            return syntax.map_children(node, unindexed)

        shape = unindexed(written[0])
        for name in syntax.names_in(shape):
            if name.text != own and name.text in outline.varying:
                raise InputError(
                    f"A Density's shape may use no parameter but {own}.",
                    f"Write a number in place of {name.text}.",
                    place=name.span,
                )
        return Density(inside.node(shape, None), stand_in, *self._fixed(written[1:]))

    def _sketch(self, written: Sequence[Expression]) -> Distribution:
        heights = self._fixed(_items(written[2], "heights", "[0, 2, 5, 1]"))
        if len(heights) > limits.SKETCH_HEIGHTS:
            raise Refusal(
                f"A Sketch can have at most {limits.SKETCH_HEIGHTS:,} heights.", "Use fewer."
            )
        low, high = self._fixed(written[:2])
        return Sketch(low, high, heights)

    def _fixed(self, written: Sequence[Expression]) -> list[Node]:
        for part in written:
            self.evaluator.outline.require_data(part)
        return [self.evaluator.node(part, None) for part in written]

    def multivariate(self, call: Call) -> MVNormal:
        size = len(self.line.names)
        if size < 2 or call.truncation:
            cause = "MVNormal is for two or more effects, with no truncation."
            raise InputError(cause, _ONLY_FOR["MVNormal"], place=self.line.span)
        if size > limits.CORRELATED_EFFECTS:
            raise Refusal(
                f"At most {limits.CORRELATED_EFFECTS} effects can be correlated.",
                "Give some of them independent priors.",
                place=self.line.span,
            )
        means, scales, correlation = call.values
        return MVNormal(
            self._each(means, size, Argument("mean", "real", 0)),
            self._each(scales, size, Argument("scale", "positive", 1)),
            self._elements(correlation, "LKJ") or [self._one_correlation(correlation, size)],
        )

    def _each(self, written: Expression, size: int, argument: Argument) -> list[Node]:
        if isinstance(written, syntax.Number):
            written = syntax.Items((written,) * size, written.span)
        example = f"[{', '.join(f'{argument.name}_{name.text}' for name in self.line.names)}]"
        items = _items(written, f"{argument.name}s", example)
        if len(items) != size:
            raise InputError(
                f"There are {size} effects, but {counted(len(items), argument.name)}.",
                f"Give one for each, like {example}.",
                place=written.span,
            )
        return [self.argument(item, argument, "MVNormal") for item in items]

    def _one_correlation(self, written: Expression, size: int) -> Node:
        if size == 2 and not isinstance(written, syntax.Items):
            node = self.evaluator.node(written, self.place)
            low, high = graph.bounds(node)
            if -1 < low <= high < 1 or (not node.is_data and -1 <= low <= high <= 1):
                return node
        raise InputError(
            f"{notation(written)} is not a correlation matrix.",
            "Name one that has a prior such as Rho ~ LKJ(2).",
            place=written.span,
        )


def _items(written: Expression, what: str, example: str) -> tuple[Expression, ...]:
    if not isinstance(written, syntax.Items):
        raise InputError(
            f"The {what} must be listed here.", f"Write them like {example}.", place=written.span
        )
    return written.items
