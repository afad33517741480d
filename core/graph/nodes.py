"""Immutable expression nodes. Equal expressions are one object, so shared work is done once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import count
from operator import attrgetter
from typing import Any
from weakref import ref

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.cancel import checkpoint

Interval = tuple[float, float]
ANYWHERE: Interval = (-math.inf, math.inf)
_BOUNDS_DEPTH = 16  # how far down an expression `bounds` looks
_NODES_A_CHECKPOINT = 2_000


@dataclass(frozen=True, eq=False)
class Dim:
    """What a vector runs over. Two Dims of one size are still two Dims."""

    name: str
    size: int

    @cached_property
    def count(self) -> Node:
        return data(self.size)


@dataclass(frozen=True, eq=False, slots=True)
class Op:
    """One operation: how NumPy does it, its derivative, and its form in machine code."""

    name: str
    numpy: Callable[..., Any] | None = None
    partials: Callable[..., Sequence[Node | float | None]] | None = None  # of (result, *args)
    llvm: str | Callable[..., Node] | None = None  # an instruction, or a recipe of simpler nodes
    bounds: Callable[..., Interval] | None = None  # of the arguments' intervals
    simplify: Callable[..., Node | None] | None = None
    masks: bool = False  # an argument may have no effect, and then its NaNs must have none either

    def __call__(self, *operands: Node | float) -> Node:
        args: tuple[Any, ...] = operands
        dim, all_literal = None, True
        for arg in args:
            if arg.__class__ is not Node:
                return self(*map(as_node, operands))
            if arg.op is not LITERAL:
                all_literal = False
                if arg.dim is not None:
                    if dim is not None and dim is not arg.dim:
                        raise ValueError(f"{self.name} mixes {dim.name} with {arg.dim.name}")
                    dim = arg.dim
        if all_literal and self.numpy:
            return _folded(self.numpy, args)
        # A simpler form must still run over the same Dim, or sums over it would change.
        if self.simplify and (simpler := self.simplify(*args)) is not None and simpler.dim is dim:
            return simpler
        return intern(self, args, dim)


LITERAL, DATA, VARIABLE = Op("literal"), Op("data"), Op("variable")
OPERATORS: dict[str, Op] = {}  # filled by the table of operations


def _operator(name: str, *, swapped: bool = False) -> Callable[[Node, Node | float], Node]:
    if swapped:
        return lambda self, other: OPERATORS[name](other, self)
    return lambda self, other: OPERATORS[name](self, other)


class Node:
    """A scalar, or a vector over `dim`. `==` is identity; `equal` compares values."""

    __slots__ = (
        "__weakref__",
        "_bounds",
        "_value",
        "args",
        "dim",
        "is_data",
        "name",
        "number",
        "op",
    )
    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to the operators here

    def __init__(self, op: Op, args: tuple[Node, ...], dim: Dim | None, value: Any = None) -> None:
        self.op = op
        self.args = args
        self.dim = dim
        self.name = ""
        self.number: float | None = None  # a literal's
        self.is_data = op is not VARIABLE  # true if no variable lies beneath
        for arg in args:
            if not arg.is_data:
                self.is_data = False
        self._value = value
        self._bounds: Interval | None = None

    @property
    def is_variable(self) -> bool:
        return self.op is VARIABLE

    @property
    def size(self) -> int:
        return 1 if self.dim is None else self.dim.size

    @property
    def value(self) -> NDArray[Any]:
        """The numbers of a node that is data, with shape () or (size,)."""
        if self._value is None:
            self._value = compute([self], {})[0]
        value: NDArray[Any] = self._value
        return value

    def __repr__(self) -> str:
        if self.op is LITERAL:
            return repr(self.number)
        return f"<{self.name or self.op.name}{f' over {self.dim.name}' if self.dim else ''}>"

    def __neg__(self) -> Node:
        return OPERATORS["negate"](self)

    __add__, __radd__ = _operator("add"), _operator("add", swapped=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", swapped=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", swapped=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", swapped=True)
    __pow__, __rpow__ = _operator("power"), _operator("power", swapped=True)
    __lt__, __gt__ = _operator("less"), _operator("less", swapped=True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", swapped=True)


# Not a WeakValueDictionary, whose methods are in Python and took a third of making a node.
_interned: dict[tuple[Any, ...], ref[Node]] = {}
_made = count(1)


def intern(op: Op, args: tuple[Node, ...], dim: Dim | None) -> Node:
    # Ids, not the nodes: a key that held its arguments would free a long chain by recursion.
    key = (op, dim, *map(id, args))
    known = _interned.get(key)
    node = known() if known else None
    if node is None:
        if not next(_made) % _NODES_A_CHECKPOINT:
            checkpoint()
        node = Node(op, args, dim)
        _interned[key] = ref(node, partial(_interned.pop, key))
    return node


def literal(number: float) -> Node:
    """A number that belongs to a formula, and so to the machine code."""
    return _literal(float(number))


@lru_cache(maxsize=4096)
def _literal(number: float) -> Node:
    node = Node(LITERAL, (), None, np.float64(number))
    node.number, node._bounds = number, (number, number) if number == number else ANYWHERE
    return node


@lru_cache(maxsize=4096)
def _folded(function: Callable[..., Any], args: tuple[Node, ...]) -> Node:
    with np.errstate(all="ignore"):
        return literal(function(*[arg.value for arg in args]))


def as_node(operand: Node | float) -> Node:
    return operand if isinstance(operand, Node) else _literal(float(operand))


def data(values: ArrayLike, dim: Dim | None = None) -> Node:
    """Numbers that machine code takes as an input, so that changing them compiles nothing."""
    array = np.asarray(values, dtype=np.float64)
    if array.shape != (() if dim is None else (dim.size,)):
        raise ValueError(f"data of shape {array.shape} do not run over {dim}")
    return Node(DATA, (), dim, array[()])


def variable(name: str, dim: Dim | None = None, within: Interval = ANYWHERE) -> Node:
    """An unknown. `within` is a promise about every value that it will be given."""
    node = Node(VARIABLE, (), dim)
    node.name = name
    node._bounds = within
    return node


def walk(roots: Iterable[Node], stop: Callable[[Node], bool] | None = None) -> list[Node]:
    """Every node once, each after its arguments, without looking beneath those that `stop`."""
    checkpoint()
    order: list[Node] = []
    seen: set[Node] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(() if stop and stop(root) else root.args))]
        while stack:
            for arg in stack[-1][1]:
                if arg not in seen:
                    seen.add(arg)
                    if arg.args and not (stop and stop(arg)):
                        stack.append((arg, iter(arg.args)))
                        break
                    order.append(arg)
            else:
                order.append(stack.pop()[0])
    return order


is_data: Callable[[Node], bool] = attrgetter("is_data")


def variables(roots: Iterable[Node]) -> list[Node]:
    return [node for node in walk(roots, is_data) if node.op is VARIABLE]


def compute(roots: Sequence[Node], values: Mapping[Node, Any]) -> list[NDArray[Any]]:
    """Run the graph in NumPy, with the last axis running over each node's Dim."""
    order = walk(roots, lambda node: node._value is not None or node in values)
    last_user = {arg: node for node in order for arg in node.args}
    kept = set(roots)
    known: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for node in order:
            if node in values:
                known[node] = values[node]
            elif node._value is not None:
                known[node] = node._value
            elif node.op.numpy is None:
                raise KeyError(f"no value for {node!r}")
            else:
                checkpoint()
                args = [known[arg] for arg in node.args]
                # An operation that changes Dim needs to know the one that it is making.
                reshapes = node.op.llvm is None
                known[node] = node.op.numpy(node, *args) if reshapes else node.op.numpy(*args)
                for arg in node.args:
                    if last_user[arg] is node and arg not in kept:
                        known.pop(arg, None)
    return [known[root] for root in roots]


def evaluate(
    roots: Sequence[Node], values: Mapping[Node, NDArray[np.float64]]
) -> list[NDArray[np.float64]]:
    """Each root as a read-only (draws, size) array, given (draws, size) arrays for variables."""
    draws = max((len(array) for array in values.values()), default=1)
    results = compute(roots, values)
    return [np.broadcast_to(r, (draws, root.size)) for r, root in zip(results, roots, strict=True)]


def at_each(function: Callable[[Node], Node], x: NDArray[np.float64]) -> NDArray[np.float64]:
    """A formula with no variable in it, such as a fixed prior's density, at each of some values."""
    if not len(x):
        return x
    return np.broadcast_to(function(data(x, Dim("points", len(x)))).value, x.shape)


def bounds(node: Node, depth: int = _BOUNDS_DEPTH) -> Interval:
    """An interval that holds all of a node's values, NaN aside."""
    if node._bounds is not None:
        return node._bounds
    low, high = ANYWHERE
    if node.is_data:
        value = node.value
        if node.dim is None:
            low = high = float(value)
        elif value.size:
            low, high = float(value.min()), float(value.max())
    elif node.op.bounds and depth:
        low, high = node.op.bounds(*[bounds(arg, depth - 1) for arg in node.args])
    node._bounds = (-math.inf if low != low else low, math.inf if high != high else high)
    return node._bounds
