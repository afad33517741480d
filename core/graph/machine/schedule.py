"""Decide which nodes share a loop, and in what order the loops run.

Work goes in stages. In each, the scalars and the calls that take a whole vector come first, and
then one fused loop for each Dim.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from core.graph.machine.vector_maths import FORMULAS
from core.graph.nodes import VARIABLE, Dim, Node, Op, bounds, intern
from core.graph.operations import add, log, multiply
from core.graph.vectors import TOTAL, total

# The sum of logs as the log of a product, which takes the log out of the loop.
TOTAL_LOG = Op("total_log")
DOT = Op("dot")
_SAFE_FACTOR = 1e-100


@dataclass
class Stage:
    serial: list[Node] = field(default_factory=list)
    loops: dict[Dim, list[Node]] = field(default_factory=dict)


class Schedule:
    def __init__(self, outputs: Sequence[Node]) -> None:
        self._plain: dict[Node, Node] = {}
        self.args: dict[Node, list[Node]] = {}  # of each node that is computed
        self.outputs = [self.plain(output) for output in outputs]
        self._visit()
        self._looped = {n for n in self.args if n.dim and n.op.llvm and n.op.llvm not in FORMULAS}
        numbers = self._number_stages()
        self.stages = [Stage() for _ in range(max(numbers.values(), default=0) + 1)]
        # For each vector that is needed beyond its own loop, the last stage that reads it.
        self.stored: dict[Node, int] = {}
        for node, args in self.args.items():
            number, looped = numbers[node], node in self._looped
            if looped and node.dim:
                self.stages[number].loops.setdefault(node.dim, []).append(node)
            else:
                self.stages[number].serial.append(node)
            for arg in args:
                if arg.dim and not (looped and arg in self._looped and numbers[arg] == number):
                    self.stored[arg] = max(self.stored.get(arg, 0), number)
        self.stored.update((output, len(self.stages)) for output in self.outputs if output.dim)

    def plain(self, node: Node) -> Node:
        """The node itself, or its recipe if the machine has no such operation."""
        form = node.op.llvm
        if node.is_data or not (node.op is TOTAL or callable(form)):
            return node
        if node not in self._plain:
            self._plain[node] = self.plain(form(*node.args)) if callable(form) else self._sum(node)
        return self._plain[node]

    def _sum(self, node: Node) -> Node:
        summand = self.plain(node.args[0])
        if summand.op is multiply and all(arg.dim for arg in summand.args):
            return intern(DOT, summand.args, None)
        rest, last = summand.args if summand.op is add else (None, summand)
        if (
            last.op is not log
            or last.is_data
            or not last.dim
            or bounds(last.args[0])[0] < _SAFE_FACTOR
        ):
            return node
        product = intern(TOTAL_LOG, last.args, None)
        return product if rest is None else total(rest, summand.dim) + product

    def _visit(self) -> None:
        pending, plain = list(self.outputs), self.plain
        opened: dict[Node, list[Node]] = {}
        while pending:
            node = pending[-1]
            if node.is_data or node.op is VARIABLE or node in self.args:
                pending.pop()
            elif node in opened:
                self.args[pending.pop()] = opened[node]
            else:
                args = opened[node] = [plain(arg) for arg in node.args]
                pending += args[::-1]

    def _number_stages(self) -> dict[Node, int]:
        numbers: dict[Node, int] = {}
        looped = self._looped
        for node, args in self.args.items():
            number, wait = 0, node not in looped
            for arg in args:
                if arg in numbers:
                    # A result of a loop is there only in the next stage, but within that same loop.
                    number = max(number, numbers[arg] + (wait and arg in looped))
            numbers[node] = number
        # An early vector is put off until its first use, to save a pass over memory.
        latest: dict[Node, int] = {}
        for node in reversed(self.args):
            if node in looped:
                numbers[node] = latest.get(node, numbers[node])
            for arg in self.args[node]:
                if arg in looped:
                    start = numbers[node if node in looped else arg]
                    latest[arg] = min(latest.get(arg, start), start)
        return numbers
