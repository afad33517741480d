"""The syntax tree of a model. Every node knows the stretch of text that it came from.

Brackets leave no node: they widen the span of what they hold. A run such as `a + b - c` is one
flat Chain, so a tree is only as deep as its brackets and may be walked by recursion.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from core.errors import InputError, Span
from core.frozen import frozen


@frozen
class Number:
    """A number, with its minus sign if it has one."""

    value: float
    span: Span


@frozen
class Label:
    """Quoted text, without the quotes."""

    text: str
    span: Span


@frozen
class Name:
    """A name, without any backticks."""

    text: str
    span: Span


@frozen
class Unary:
    operator: str  # "-" or "not"
    operand: Expression
    span: Span


@frozen
class Binary:
    operator: str  # "^" or a comparison
    left: Expression
    right: Expression
    span: Span


@frozen
class Chain:
    """Operands joined from the left by operators of one rank: `+ -`, `* /`, `and`, or `or`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]
    span: Span


@frozen
class Index:
    name: Name
    indices: tuple[Expression, ...]
    span: Span


@frozen
class Items:
    """`[1, 2]`, or with `is_tuple` the `(a, b)` of correlated effects."""

    items: tuple[Expression, ...]
    span: Span
    is_tuple: bool = False


@frozen
class Argument:
    name: Name | None
    value: Expression
    span: Span


@frozen
class Truncation:
    low: Expression | None
    high: Expression | None
    span: Span


@frozen
class Call:
    """A function or a distribution. The span includes any truncation."""

    name: Name
    arguments: tuple[Argument, ...]
    span: Span
    truncation: Truncation | None = None

    @property
    def values(self) -> tuple[Expression, ...]:
        return tuple([argument.value for argument in self.arguments])


Expression = Number | Label | Name | Unary | Binary | Chain | Index | Items | Call


@frozen
class Target:
    """What stands before `~` or `=`: `y`, `log(y)`, `a[g]`, `c(a, b)` or `(a, b)[g]`."""

    names: tuple[Name, ...]
    indices: tuple[Expression, ...]
    function: Name | None  # the transform or link
    span: Span


@frozen
class Draw:
    """A line with `~`."""

    target: Target
    distribution: Call
    condition: Expression | None  # after `if`
    censoring: Expression | None  # after `censored if`
    span: Span


@frozen
class Definition:
    target: Target
    value: Expression
    span: Span


@frozen
class Keep:
    condition: Expression
    span: Span


@frozen
class Levels:
    name: Name
    labels: Items
    span: Span


Statement = Draw | Definition | Keep | Levels


@frozen
class Comment:
    text: str  # without its `#` or `//`
    span: Span


@frozen
class Program:
    """Statements in the order written. Their spans leave out comments and a trailing `,` or `;`."""

    text: str
    statements: tuple[Statement, ...]
    comments: tuple[Comment, ...]
    errors: tuple[InputError, ...] = ()  # one for each line that `parse_leniently` passed over

    def source(self, span: Span) -> str:
        return self.text[span.start : span.end]


def children(node: Expression | Statement) -> tuple[Expression, ...]:
    """The expressions directly inside. The names of functions and arguments are not among them."""
    match node:
        case Name() | Number():
            return ()
        case Call():
            cut = node.truncation
            return (*node.values, *filter(None, (cut.low, cut.high))) if cut else node.values
        case Unary():
            return (node.operand,)
        case Binary():
            return (node.left, node.right)
        case Chain():
            return node.operands
        case Index():
            return (node.name, *node.indices)
        case Items():
            return node.items
        case Draw():
            clauses = filter(None, (node.condition, node.censoring))
            return (*node.target.names, *node.target.indices, node.distribution, *clauses)
        case Definition():
            return (*node.target.names, *node.target.indices, node.value)
        case Keep():
            return (node.condition,)
        case Levels():
            return (node.name, node.labels)
    return ()


def walk(node: Expression | Statement) -> Iterator[Expression | Statement]:
    """The node and every expression in it, from left to right."""
    pending: list[Expression | Statement] = [node]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(children(current)))


def names_in(node: Expression | Statement) -> list[Name]:
    """From left to right."""
    if isinstance(node, Name):
        return [node]
    found = []
    for child in children(node):
        if isinstance(child, Name):
            found.append(child)
        elif not isinstance(child, Number):
            found += names_in(child)
    return found


def map_children(node: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """A copy with each child changed. The name before an index is left as it is."""
    match node:
        case Unary():
            return Unary(node.operator, change(node.operand), node.span)
        case Binary():
            return Binary(node.operator, change(node.left), change(node.right), node.span)
        case Chain():
            return Chain(tuple(map(change, node.operands)), node.operators, node.span)
        case Index():
            return Index(node.name, tuple(map(change, node.indices)), node.span)
        case Items():
            return Items(tuple(map(change, node.items)), node.span, node.is_tuple)
        case Call():
            arguments = tuple(Argument(a.name, change(a.value), a.span) for a in node.arguments)
            if cut := node.truncation:
                low, high = (bound and change(bound) for bound in (cut.low, cut.high))
                cut = Truncation(low, high, cut.span)
            return Call(node.name, arguments, node.span, cut)
    return node


def as_list(value: Expression) -> Expression:
    """R's `c(1, 2)` is `[1, 2]`."""
    if isinstance(value, Call) and value.name.text == "c" and not value.truncation:
        return Items(value.values, value.span)
    return value


def call_of(name: str, values: Iterable[Expression], span: Span) -> Call:
    """A call that stands for what was written at `span`."""
    return Call(Name(name, span), tuple(Argument(None, v, v.span) for v in values), span)
