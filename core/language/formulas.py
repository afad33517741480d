"""Expressions to graph nodes: operators and functions. What names mean is left to a subclass."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from core import graph
from core.cancel import checkpoint
from core.data.table import Column
from core.errors import InputError, Span
from core.graph import Node
from core.language import syntax, text
from core.language.functions import ELEMENTWISE, is_summary
from core.language.places import Factor, Place, categories
from core.language.printing import notation
from core.language.syntax import Call, Expression, Index, Name
from core.wording import number_text

Value = Node | Column  # a Column is text

_OPERATORS: dict[str, Callable[[Node, Node], Node]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "^": operator.pow, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": graph.equal, "!=": graph.not_equal, "and": graph.logical_and, "or": graph.logical_or,
    "min": graph.minimum, "max": graph.maximum,
}  # fmt: skip


def held(values: np.typing.ArrayLike, place: Place) -> Node:
    """A data node: a scalar, or a value for each element of `place`."""
    return graph.data(values, place.dim if place and np.ndim(values) else None)


class Formulas(ABC):
    """For one thread at a time."""

    def __init__(self) -> None:
        self.depth = 0
        self.lenient = False  # inside a branch that some rows never take, NaN is no mistake
        self._finite: set[Node] = set()
        self._numbers: dict[tuple[float, Span], Node] = {}

    @abstractmethod
    def named(self, name: Name, place: Place) -> Value: ...

    @abstractmethod
    def indexed(self, index: Index, place: Place) -> Value: ...

    @abstractmethod
    def summary(self, call: Call) -> Node: ...

    @abstractmethod
    def lagged(self, call: Call, place: Place) -> Value: ...

    def ordering(self, expression: Expression) -> Factor | None:
        """The order that a `levels` line gives to this text."""
        return None

    def check_label(self, label: Column, factor: Factor, written: Expression) -> None:
        if factor.locate(label)[0] < 0:
            raise text.no_such_level(categories(label)[0][0], factor, written)

    def work_out(self, node: Expression, place: Place) -> Value:
        self.depth += 1
        try:
            match node:
                case Name():
                    return self.named(node, place)
                case syntax.Number():
                    key = node.value, node.span
                    if key not in self._numbers:
                        self._numbers[key] = graph.data(node.value)
                    return self._numbers[key]
                case syntax.Chain():
                    return self._chain(node, place)
                case Index():
                    return self.indexed(node, place)
                case Call():
                    return self._call(node, place)
                case syntax.Binary():
                    return self._binary(node, place)
                case syntax.Unary():
                    operand = self.numeric(node.operand, place)
                    return -operand if node.operator == "-" else graph.logical_not(operand)
            assert isinstance(node, syntax.Label)
            return text.label(node.text)
        finally:
            self.depth -= 1

    def numeric(self, node: Expression, place: Place) -> Node:
        return self.as_node(self.work_out(node, place), node, place)

    def as_node(self, value: Value, written: Expression, place: Place) -> Node:
        return value if isinstance(value, Node) else held(text.as_numbers(value, written), place)

    def finite(self, node: Node, written: Expression, place: Place) -> Node:
        """The node, unless it is data with a value that no calculation can use."""
        if not node.is_data or self.lenient or node in self._finite:
            return node
        if isinstance(written, syntax.Number) or np.isfinite(node.value).all():
            self._finite.add(node)
            return node
        at = int(np.argmin(np.isfinite(node.value)))
        state = "infinite" if np.isinf(np.ravel(node.value)[at]) else "undefined"
        on = f" for {place.describe(at)}" if place and node.dim else ""
        mend = "Look for a division by 0, or a log or root of a number that is too low"
        raise InputError(
            f"{notation(written)} is {state}{on}.",
            mend + ("; keep can leave such rows out." if on else "."),
            place=written.span,
        )

    def _combined(
        self, sign: str, nodes: Sequence[Node], written: Sequence[Expression], place: Place
    ) -> Node:
        # Data are checked where they meet a parameter, so that the message quotes the whole part.
        if nodes[0].is_data != nodes[1].is_data:
            for node, part in zip(nodes, written, strict=True):
                self.finite(node, part, place)
        return _OPERATORS[sign](*nodes)

    def _chain(self, chain: syntax.Chain, place: Place) -> Node:
        so_far = chain.operands[0]
        result = self.numeric(so_far, place)
        for at, sign in enumerate(chain.operators, start=1):
            checkpoint()
            operand = chain.operands[at]
            node = self.numeric(operand, place)
            if at > 1 and result.is_data and not node.is_data:
                so_far = syntax.Chain(chain.operands[:at], chain.operators[: at - 1], chain.span)
            if sign == "/" and node.is_data and not result.is_data and not node.value.all():
                one = syntax.Number(1, operand.span)
                self.finite(1 / node, syntax.Chain((one, operand), ("/",), operand.span), place)
            result = self._combined(sign, (result, node), (so_far, operand), place)
        return result

    def _binary(self, binary: syntax.Binary, place: Place) -> Node:
        written = (binary.left, binary.right)
        if binary.operator == "^" and isinstance(binary.right, syntax.Number):
            return self.numeric(binary.left, place) ** binary.right.value
        values = [self.work_out(part, place) for part in written]
        if binary.operator != "^" and (ranks := self._as_ranks(binary, values, place)):
            return _OPERATORS[binary.operator](*ranks)
        nodes = [self.as_node(*pair, place) for pair in zip(values, written, strict=True)]
        if all(node.is_data for node in nodes) and binary.operator != "^":
            for node, part in zip(nodes, written, strict=True):
                if np.isnan(node.value).any():  # a comparison would hide it
                    self.finite(node, part, place)
        return self._combined(binary.operator, nodes, written, place)

    def _as_ranks(self, test: syntax.Binary, values: list[Value], place: Place) -> list[Node]:
        """Both sides of a comparison of text, as positions among its labels; else nothing."""
        written = (test.left, test.right)
        texts = [at for at, value in enumerate(values) if isinstance(value, Column)]
        if len(texts) == 1:
            words, number = values[texts[0]], values[1 - texts[0]]
            assert isinstance(words, Column) and isinstance(number, Node)
            is_equality = test.operator in ("==", "!=")
            if number.dim or not number.is_data or not np.ndim(words.values) or not is_equality:
                return []
            values = [
                v if v is words else text.label(number_text(float(number.value))) for v in values
            ]
        columns = [value for value in values if isinstance(value, Column)]
        if not columns:
            return []
        main = int(np.ndim(columns[1].values) > np.ndim(columns[0].values))
        factor = self.ordering(written[main])
        if factor is None:
            if test.operator not in ("==", "!="):
                raise InputError(
                    f"{notation(written[main])} is text, which has no order.",
                    'Compare with == or !=, or give it one, as in levels x = ["low", "high"].',
                    place=test.span,
                )
            factor = Factor(notation(written[main]), columns[main].labels or (), is_text=True)
        if np.ndim(columns[main].values) and not np.ndim(columns[1 - main].values):
            self.check_label(columns[1 - main], factor, written[1 - main])
        return [held(text.ranks(c, factor, -1 - side), place) for side, c in enumerate(columns)]

    def _call(self, call: Call, place: Place) -> Value:
        name, written = call.name.text, call.values
        if is_summary(call):
            return self.summary(call)
        if name == "lag":
            return self.lagged(call, place)
        if name == "ifelse":
            return self._choice(written, place)
        nodes = [self.numeric(part, place) for part in written]
        if name in ELEMENTWISE:
            return ELEMENTWISE[name](nodes[0])
        if name in ("min", "max"):
            return self._combined(name, nodes, written, place)
        if name == "round":
            if not all(node.is_data for node in nodes) or (nodes[1:] and nodes[1].dim):
                raise InputError(
                    "round works on data, to a fixed number of digits.",
                    "Remove it, or round a column.",
                    place=call.span,
                )
            digits = int(np.clip(np.nan_to_num(nodes[1].value), -15, 15)) if nodes[1:] else 0
            return held(np.round(nodes[0].value, digits), place)
        centre, spread = self.centring(call)
        return (nodes[0] - centre) / spread if spread else nodes[0] - centre

    def centring(self, call: Call) -> tuple[Node, Node | None]:
        """What `center` takes away, and what `standardize` then divides by."""
        centre = self.summary(syntax.call_of("mean", call.values, call.span))
        if call.name.text == "center":
            return centre, None
        spread = self.summary(syntax.call_of("sd", call.values, call.span))
        if spread.is_data and spread.value == 0:
            raise InputError(
                f"{notation(call.values[0])} is the same on every row, so it has no spread.",
                "Leave it out of the model.",
                place=call.span,
            )
        return centre, spread

    def _choice(self, written: Sequence[Expression], place: Place) -> Value:
        test = self.finite(self.numeric(written[0], place), written[0], place)
        was_lenient, self.lenient = self.lenient, True
        try:
            yes, no = (self.work_out(part, place) for part in written[1:])
        finally:
            self.lenient = was_lenient
        if isinstance(yes, Column) and isinstance(no, Column) and test.is_data:
            return text.chosen(test.value, yes, no)
        nodes = self.as_node(yes, written[1], place), self.as_node(no, written[2], place)
        return graph.where(test, *nodes)
