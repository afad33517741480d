"""Write a scheduled graph as one function: `void main(point, results, slots, scratch)`.

The function holds only scalars, loops of elementwise arithmetic on vectors, and calls to the shared
routines. LLVM's quick instruction selector takes nearly all of that, at a tenth of the usual time.
What it cannot take slows everything before it in the same block, and so gets a block of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy

import numpy as np

from core.cancel import checkpoint
from core.graph.machine import routines, symbols
from core.graph.machine.assembly import LANES, VECTOR, Assembly, Loop, constant
from core.graph.machine.memory import Memory
from core.graph.machine.schedule import BLOCK, Schedule, inline_dim, is_long, loop_dim, lowered
from core.graph.nodes import LITERAL, Dim, Node, literal
from core.graph.operations import negate
from core.graph.vectors import GATHER, INDEX, MATVEC, SCATTER, STACK, VECMAT

_PARAMETERS = "ptr noalias %point, ptr noalias %results, ptr noalias %slots, ptr %scratch"
_MINUS_ONE = literal(-1)
_LINE_COST, _CALL_COST = 0.12, 15.0  # nanoseconds


class Emitter:
    def __init__(self, inputs: Sequence[Node], outputs: Sequence[Node]) -> None:
        self.code = Assembly()
        self.memory = Memory()
        # In rough nanoseconds a call, reckoned and so never varying.
        self.loop_cost = self._other_cost = 0.0
        outputs, steps = lowered(outputs)
        self._scalars: dict[Node, str] = {}
        self._buffers: dict[Node, str] = {}
        self._sizes: dict[Dim, str] = {}
        self._flags: dict[str, str] = {}  # a comparison's 0 or 1, to the flag that it came from
        self._whole: Emitter | None = None  # while this one writes the work on a block of rows
        for node, place in zip(inputs, self._places("%point", inputs), strict=True):
            if node.dim:
                self._buffers[node] = place
            else:
                self._scalars[node] = self.code.load("double", place)
        self._follow(Schedule(steps, outputs, loop_dim))
        self._write_results(outputs)

    @property
    def cost(self) -> float:
        return self.loop_cost + self._other_cost + _LINE_COST * len(self.code.lines)

    @property
    def text(self) -> str:
        return "\n".join([*self.code.declarations, self.code.function("main", "void", _PARAMETERS)])

    def _follow(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._in_use: list[Node] = []  # vectors whose room can go to others when they are done with
        self._spare: dict[Dim | None, list[str]] = {}
        for number, stage in enumerate(schedule.stages):
            checkpoint()
            for node in stage.serial:
                self._serial(node)
            for dim, nodes in stage.loops.items():
                (self._blocks if is_long(dim) and not self._whole else self._loop)(dim, nodes)
            self._free_room(number)

    def _slot(self, kind: str, slot: int) -> str:
        return self.code.load(kind, self.code.offset("%slots", slot))

    def _size(self, dim: Dim) -> str:
        if dim not in self._sizes:
            self._sizes[dim] = self._slot("i64", self.memory.integer(dim.size))
        return self._sizes[dim]

    def _places(self, start: str, nodes: Sequence[Node]) -> list[str]:
        """Where each node lies when they are packed end to end."""
        places, position = [], 0
        for node in nodes:
            places.append(self.code.offset(start, position))
            position += 1
            if node.dim:
                start, position = self.code.offset(places[-1], self._size(node.dim)), 0
        return places

    def _scalar(self, node: Node) -> str:
        if node not in self._scalars:
            if node.op is LITERAL:
                self._scalars[node] = constant(float(node.value), "double")
            elif node.is_data:
                self._scalars[node] = self._slot("double", self.memory.number(float(node.value)))
            else:
                raise ValueError(f"{node!r} is not among the inputs")
        return self._scalars[node]

    def _buffer(self, node: Node) -> str:
        if node not in self._buffers:
            if node.is_variable:
                raise ValueError(f"{node!r} is not among the inputs")
            if node.is_data:
                dtype = np.uint32 if node.op is INDEX else np.float64
                self._buffers[node] = self._slot("ptr", self.memory.vector(node.value, dtype))
            else:
                spare = self._spare.get(node.dim)
                self._buffers[node] = (
                    spare.pop() if spare else self._zeros(BLOCK if self._whole else node.size)
                )
                self._in_use.append(node)
        return self._buffers[node]

    def _zeros(self, size: int) -> str:
        return self.code.offset("%scratch", self._slot("i64", self.memory.scratch(size)))

    def _free_room(self, stage: int) -> None:
        last_read = self._schedule.stored
        for node in self._in_use:
            if last_read[node] <= stage:
                self._spare.setdefault(node.dim, []).append(self._buffers[node])
        self._in_use = [node for node in self._in_use if last_read[node] > stage]

    def _routine(self, name: str, result: str, pointers: list[str], dim: Dim) -> str:
        self._other_cost += 2 + routines.COSTS[name] * dim.size
        args = [("ptr", pointer) for pointer in pointers]
        return self.code.call(routines.ADDRESSES[name], result, *args, ("i64", self._size(dim)))

    def _write_results(self, outputs: Sequence[Node]) -> None:
        for node, place in zip(outputs, self._places("%results", outputs), strict=True):
            if node.dim:
                self._routine("copy", "void", [place, self._buffer(node)], node.dim)
            else:
                self.code.store("double", self._scalar(node), place)

    def _serial(self, node: Node) -> None:
        code, args, op = self.code, self._schedule.steps[node], node.op
        if op.llvm and not node.dim:
            self._scalars[node] = self._apply(node, [self._scalar(arg) for arg in args], "double")
        elif op is GATHER and not node.dim:
            position = self._slot("i64", self.memory.integer(int(args[1].value)))
            self._scalars[node] = code.load("double", code.offset(self._buffer(args[0]), position))
        elif op is STACK:
            for place, arg in enumerate(args):
                code.store("double", self._scalar(arg), code.offset(self._buffer(node), place))
        elif op is SCATTER:
            self._scatter(node, *args)
        elif op is MATVEC or op is VECMAT:
            self._product(node, *args)
        elif op is GATHER and node.dim:
            source = (self._whole or self)._buffer(args[0])
            pointers = [self._buffer(node), source, self._buffer(args[1])]
            self._routine("gather", "void", pointers, node.dim)
        elif node.dim:
            self._routine(str(op.llvm), "void", [*map(self._buffer, (node, *args))], node.dim)
        elif dim := args[0].dim:
            self._scalars[node] = self._routine(op.name, "double", [*map(self._buffer, args)], dim)

    def _scatter(self, node: Node, values: Node, positions: Node) -> None:
        assert node.dim
        if positions.dim is None:  # every other element stays zero
            result = self._buffers[node] = self._zeros(node.size)
            position = self._slot("i64", self.memory.integer(int(positions.value)))
            self.code.store("double", self._scalar(values), self.code.offset(result, position))
            return
        segments = [self._slot("ptr", s) for s in self.memory.segments(positions.value, node.size)]
        self._routine(
            "scatter", "void", [self._buffer(node), self._buffer(values), *segments], node.dim
        )
        self._other_cost += routines.COSTS["scatter"] * positions.size

    def _product(self, node: Node, vector: Node, matrix: Node) -> None:
        """BLAS reads a matrix by columns, so it sees ours transposed."""
        code, (rows, columns) = self.code, matrix.value.shape
        if not matrix.value.size:
            self._buffers[node] = self._zeros(node.size)
            return
        self._other_cost += 0.2 * matrix.value.size
        order = ord("T" if node.op is MATVEC else "N")
        integers = self._slot(
            "ptr", self.memory.array(np.array([order, columns, rows, 1], np.int32))
        )
        transposed, m, n, stride = (code.offset(integers, k, "i32") for k in range(4))
        one = self._slot("ptr", self.memory.array(np.array([1.0, 0.0])))
        entries = self._slot("ptr", self.memory.array(matrix.value))
        # BLAS may scale what it finds there by zero, which would keep an earlier vector's NaN.
        result = self._buffers[node] = self._zeros(node.size)
        source, zero = self._buffer(vector), code.offset(one, 1)
        args = (transposed, m, n, one, entries, m, source, stride, zero, result, stride)
        code.call(symbols.matrix_vector_product(), "void", *(("ptr", arg) for arg in args))

    def _blocks(self, dim: Dim, nodes: list[Node]) -> None:
        code, steps = self.code, {node: self._schedule.steps[node] for node in nodes}
        kept = [node for node in nodes if node in self._schedule.stored]
        read = [arg for args in steps.values() for arg in args if arg not in steps]
        whole = {node: self._buffer(node) for node in (*kept, *read) if node.dim is dim}
        size, loop = self._size(dim), Loop(code)
        left = code.emit(f"sub i64 {size}, {loop.counter}")
        is_last = code.emit(f"icmp slt i64 {left}, {BLOCK}")
        block = copy(self)
        block._whole = self
        block._sizes = {dim: code.emit(f"select i1 {is_last}, i64 {left}, i64 {BLOCK}")}
        block._buffers = {
            node: code.offset(start, loop.counter, "i32" if node.op is INDEX else "double")
            for node, start in whole.items()
        }
        block._follow(Schedule(steps, kept, inline_dim))
        self.loop_cost, self._other_cost = block.loop_cost, block._other_cost
        for node in nodes:
            if node.dim is None:
                running = loop.carry("double", constant(0, "double"))
                summed = code.arithmetic("fadd", running, self._scalars[node], "double")
                self._scalars[node] = loop.update(running, summed)
        loop.close(BLOCK, size)

    def _loop(self, dim: Dim, nodes: list[Node]) -> None:
        code, args_of, stored = self.code, self._schedule.steps, self._schedule.stored
        scalars: dict[Node, str] = {}
        inside = set(nodes)
        for node in nodes:  # all that does not change is fetched before the loop
            for arg in args_of[node]:
                if arg.dim is None:
                    scalars[arg] = self._scalar(arg)
                elif arg not in inside:
                    self._buffer(arg)
            if node.op is negate:
                scalars[_MINUS_ONE] = self._scalar(_MINUS_ONE)
            if node in stored:
                self._buffer(node)
        size = self._size(dim)
        if scalars:
            code.next_block()
        values = {arg: code.splat(scalar) for arg, scalar in scalars.items()}
        first_line, other_cost = len(code.lines), self._other_cost
        loop = Loop(code)
        for node in nodes:
            for arg in args_of[node]:
                if arg not in values:
                    values[arg] = code.vector_at(self._buffers[arg], loop.counter)
            operands = [values[arg] for arg in args_of[node]]
            if node.op is negate:
                values[node] = code.arithmetic("fmul", operands[0], values[_MINUS_ONE])
            else:
                values[node] = self._apply(node, operands, VECTOR)
            if node in stored:
                code.store(VECTOR, values[node], code.offset(self._buffers[node], loop.counter))
        loop.close(LANES, size)
        self.loop_cost += _LINE_COST * (len(code.lines) - first_line) * dim.size / LANES
        self._other_cost += (self._other_cost - other_cost) * dim.size

    def _apply(self, node: Node, operands: list[str], kind: str) -> str:
        """One elementwise operation, on scalars or on vectors."""
        code, form = self.code, str(node.op.llvm)
        if form in ("fadd", "fmul", "fsub", "fdiv"):
            return code.arithmetic(form, operands[0], operands[1], kind)
        if form == "fneg":
            return code.emit(f"fneg {kind} {operands[0]}")
        if form == "select":
            test = self._flags.get(operands[0])
            test = test or code.emit(f"fcmp une {kind} {operands[0]}, {constant(0, kind)}")
            return code.select(test, operands[1], operands[2], kind)
        if form.startswith("fcmp"):
            test = code.emit(f"{form} {kind} {operands[0]}, {operands[1]}")
            value = code.select(test, constant(1, kind), constant(0, kind), kind)
            self._flags[value] = test
            return value
        if form.startswith("llvm."):
            suffix = f"v{LANES}f64" if kind == VECTOR else "f64"
            return code.call(f"{form}.{suffix}", kind, *((kind, operand) for operand in operands))
        self._other_cost += _CALL_COST
        return symbols.call(code, form, operands, kind)
