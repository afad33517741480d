"""Decide which nodes share a loop, and in what order the loops run.

Work goes in stages. In each, the scalars and the operations that need a whole vector come first,
and then one fused loop for each Dim.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from core.graph.nodes import Dim, Node, Op, bounds, intern
from core.graph.operations import add, log
from core.graph.vectors import GATHER, TOTAL, total

# The sum of logs as the log of a product, which takes the log out of the loop.
TOTAL_LOG = Op("total_log")
_SAFE_FACTOR = 1e-100


@dataclass
class Stage:
    serial: list[Node] = field(default_factory=list)
    loops: dict[Dim, list[Node]] = field(default_factory=dict)


class Schedule:
    def __init__(self, outputs: Sequence[Node]) -> None:
        self._plain: dict[Node, Node] = {}
        self.args: dict[Node, tuple[Node, ...]] = {}  # of each node that is computed
        self.outputs = [self.plain(output) for output in outputs]
        self._visit()
        numbers = self._number_stages()
        self.stages = [Stage() for _ in range(max(numbers.values(), default=0) + 1)]
        self.stored = {output for output in self.outputs if output.dim}  # needed beyond their loop
        for node, args in self.args.items():
            stage, dim = self.stages[numbers[node]], self._loop_dim(node)
            (stage.serial if dim is None else stage.loops.setdefault(dim, [])).append(node)
            for arg in args:
                elsewhere = dim is None or node.op is GATHER or numbers.get(arg) != numbers[node]
                if arg.dim and elsewhere:
                    self.stored.add(arg)

    def plain(self, node: Node) -> Node:
        """The node itself, or its recipe if the machine has no such operation."""
        if node.is_data or node.is_variable:
            return node
        if node not in self._plain:
            recipe = node
            if callable(node.op.llvm):
                recipe = self.plain(node.op.llvm(*node.args))
            elif node.op is TOTAL:
                recipe = self._without_logs(node)
            self._plain[node] = recipe
        return self._plain[node]

    def _without_logs(self, node: Node) -> Node:
        summand = self.plain(node.args[0])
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
        pending = list(self.outputs)
        opened: dict[Node, tuple[Node, ...]] = {}
        while pending:
            node = pending[-1]
            if node.is_data or node.is_variable or node in self.args:
                pending.pop()
            elif node in opened:
                self.args[pending.pop()] = opened[node]
            else:
                opened[node] = tuple([self.plain(arg) for arg in node.args])
                pending.extend(opened[node][::-1])

    def _loop_dim(self, node: Node) -> Dim | None:
        if node.op is TOTAL or node.op is TOTAL_LOG:
            return node.args[0].dim
        return node.dim if node.op.llvm or node.op is GATHER else None

    def _number_stages(self) -> dict[Node, int]:
        numbers: dict[Node, int] = {}
        latest: dict[Node, int] = {}
        needs: dict[Node, list[tuple[Node, int]]] = {}
        for node, args in self.args.items():
            streams = self._loop_dim(node) is not None and node.op is not GATHER
            # A result of a loop is there only in the next stage, but within that same loop.
            needs[node] = [
                (arg, int(self._loop_dim(arg) is not None and not (streams and arg.dim)))
                for arg in args
                if arg in numbers
            ]
            numbers[node] = max([numbers[arg] + wait for arg, wait in needs[node]], default=0)
        # An early vector is put off until its first use, to save a pass over memory.
        for node in reversed(self.args):
            if node.dim and self._loop_dim(node):
                numbers[node] = latest.get(node, numbers[node])
            for arg, wait in needs[node]:
                start = numbers[arg] if wait else numbers[node]
                latest[arg] = min(latest.get(arg, start), start)
        return numbers
