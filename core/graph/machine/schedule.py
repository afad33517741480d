"""Decide which nodes share a loop, and in what order the loops run.

Work goes in stages. In each, the scalars and the calls that take a whole vector come first, and
then one fused loop for each Dim. The loop over a long Dim takes a block of rows at a time, calls
and all, so that what it works on stays in the cache; each block has stages of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from core.graph.machine.vector_maths import FORMULAS
from core.graph.nodes import VARIABLE, Dim, Node, Op, bounds, intern
from core.graph.operations import add, log, multiply
from core.graph.vectors import GATHER, TOTAL, total

BLOCK = 480
# The sum of logs as the log of a product, which takes the log out of the loop.
TOTAL_LOG = Op("total_log")
DOT = Op("dot")
_SAFE_FACTOR = 1e-100

Steps = dict[Node, list[Node]]  # each node that is computed, after its arguments and with them


def is_long(dim: Dim | None) -> bool:
    return dim is not None and dim.size > 2 * BLOCK


def inline_dim(node: Node) -> Dim | None:
    """The Dim of a node that is plain arithmetic on vectors."""
    return node.dim if node.op.llvm and node.op.llvm not in FORMULAS else None


def loop_dim(node: Node) -> Dim | None:
    if node.op in (TOTAL, TOTAL_LOG, DOT):
        dim = node.args[0].dim
    else:
        dim = node.dim if node.op.llvm or node.op is GATHER else None
    return dim and (dim if is_long(dim) else inline_dim(node))


@dataclass
class Stage:
    serial: list[Node] = field(default_factory=list)
    loops: dict[Dim, list[Node]] = field(default_factory=dict)


class Schedule:
    def __init__(
        self, steps: Steps, kept: Sequence[Node], dim_of: Callable[[Node], Dim | None]
    ) -> None:
        """`kept` are needed after the last stage. `dim_of` gives a node's loop, if it has one."""
        self.steps = steps
        self._looped = {node: dim for node in steps if (dim := dim_of(node))}
        numbers = self._number_stages()
        self.stages = [Stage() for _ in range(max(numbers.values(), default=0) + 1)]
        # For each vector that is needed beyond its own loop, the last stage that reads it.
        self.stored: dict[Node, int] = {}
        for node, args in steps.items():
            number = numbers[node]
            if dim := self._looped.get(node):
                self.stages[number].loops.setdefault(dim, []).append(node)
            else:
                self.stages[number].serial.append(node)
            for arg in args:
                if arg.dim and not (dim and arg in self._looped and numbers[arg] == number):
                    self.stored[arg] = max(self.stored.get(arg, 0), number)
        self.stored.update((node, len(self.stages)) for node in kept if node.dim)

    def _number_stages(self) -> dict[Node, int]:
        numbers: dict[Node, int] = {}
        looped = self._looped
        for node, args in self.steps.items():
            number, streams = 0, node in looped and node.op is not GATHER
            for arg in args:
                if arg in numbers:
                    # A result of a loop is there only in the next stage, but within that same loop.
                    wait = arg in looped and not (streams and arg.dim)
                    number = max(number, numbers[arg] + wait)
            numbers[node] = number
        # An early vector is put off until its first use, to save a pass over memory.
        latest: dict[Node, int] = {}
        for node in reversed(self.steps):
            if node in looped and node.dim:
                numbers[node] = latest.get(node, numbers[node])
            streams = node in looped and node.op is not GATHER
            for arg in self.steps[node]:
                if arg in looped:
                    start = numbers[node if streams else arg]
                    latest[arg] = min(latest.get(arg, start), start)
        return numbers


def lowered(outputs: Sequence[Node]) -> tuple[list[Node], Steps]:
    """The outputs in operations that the machine has, and the steps that compute them."""
    recipes: dict[Node, Node] = {}

    def plain(node: Node) -> Node:
        form = node.op.llvm
        if node.is_data or not (node.op is TOTAL or callable(form)):
            return node
        if node not in recipes:
            recipes[node] = plain(form(*node.args)) if callable(form) else _sum(node, plain)
        return recipes[node]

    results = [plain(output) for output in outputs]
    steps: Steps = {}
    opened: Steps = {}
    pending = list(results)
    while pending:
        node = pending[-1]
        if node.is_data or node.op is VARIABLE or node in steps:
            pending.pop()
        elif node in opened:
            steps[pending.pop()] = opened[node]
        else:
            args = opened[node] = [plain(arg) for arg in node.args]
            pending += args[::-1]
    return results, steps


def _sum(node: Node, plain: Callable[[Node], Node]) -> Node:
    summand = plain(node.args[0])
    if summand.op is multiply and all(arg.dim for arg in summand.args):
        return intern(DOT, summand.args, None)
    rest, last = summand.args if summand.op is add else (None, summand)
    if last.op is not log or last.is_data or not last.dim or bounds(last.args[0])[0] < _SAFE_FACTOR:
        return node
    product = intern(TOTAL_LOG, last.args, None)
    return product if rest is None else total(rest, summand.dim) + product
