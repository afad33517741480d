"""Write a scheduled graph as one function: `void main(point, results, slots, scratch)`.

Loops are written on vectors from the start, so LLVM needs no optimising pass, only to choose
instructions. The last vector of a loop runs into padding, which sums leave out.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from core.graph.machine import symbols, vector_maths
from core.graph.machine.assembly import FLAGS, INTEGERS, LANES, VECTOR, Assembly, Loop, constant
from core.graph.machine.memory import Memory
from core.graph.machine.schedule import TOTAL_LOG, Schedule
from core.graph.nodes import LITERAL, Dim, Node, bounds
from core.graph.vectors import GATHER, INDEX, MATVEC, SCATTER, STACK, TOTAL, VECMAT

_LANE_NUMBERS = "<" + ", ".join(f"i64 {lane}" for lane in range(LANES)) + ">"


def _cost(lines: list[str]) -> float:
    return 0.12 * len(lines) + 15 * sum("= call double" in line for line in lines)


class Emitter:
    def __init__(self, inputs: Sequence[Node], outputs: Sequence[Node]) -> None:
        self.code = Assembly()
        self.memory = Memory()
        self.cost = 0.0  # of one call, in rough nanoseconds, reckoned and so never varying
        self._schedule = Schedule(outputs)
        self._scalars: dict[Node, str] = {}
        self._buffers: dict[Node, str] = {}
        self._sizes: dict[Dim, str] = {}
        self._flags: dict[str, str] = {}  # a comparison's 0 or 1, to the flag that it came from
        for node, place in zip(inputs, self._places("%point", inputs), strict=True):
            if node.dim:
                self._buffers[node] = place
            else:
                self._scalars[node] = self.code.load("double", place)
        for stage in self._schedule.stages:
            for node in stage.serial:
                self._serial(node)
            for dim, nodes in stage.loops.items():
                self._loop(dim, nodes)
        self._write_results()
        self.cost += _cost(self.code.lines)

    @property
    def text(self) -> str:
        head = "ptr noalias %point, ptr noalias %results, ptr noalias %slots, ptr %scratch"
        body = ["entry:", *self.code.lines, "ret void", "}"]
        return "\n".join([*self.code.declarations, f"define void @main({head}) nounwind {{", *body])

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
        if node.op is LITERAL:
            return constant(float(node.value), "double")
        if node not in self._scalars:
            if not node.is_data:
                raise ValueError(f"{node!r} is not among the inputs")
            self._scalars[node] = self._slot("double", self.memory.number(float(node.value)))
        return self._scalars[node]

    def _buffer(self, node: Node) -> str:
        if node not in self._buffers:
            if node.is_variable:
                raise ValueError(f"{node!r} is not among the inputs")
            if node.is_data:
                dtype = np.uint32 if node.op is INDEX else np.float64
                self._buffers[node] = self._slot("ptr", self.memory.vector(node.value, dtype))
            else:
                self._buffers[node] = self._scratch(node.size)
        return self._buffers[node]

    def _scratch(self, size: int) -> str:
        return self.code.offset("%scratch", self._slot("i64", self.memory.scratch(size)))

    def _write_results(self) -> None:
        code, outputs = self.code, self._schedule.outputs
        for node, place in zip(outputs, self._places("%results", outputs), strict=True):
            if node.dim:
                length = code.emit(f"shl i64 {self._size(node.dim)}, 3")
                code.call(
                    "memcpy", "ptr", ("ptr", place), ("ptr", self._buffer(node)), ("i64", length)
                )
            else:
                code.store("double", self._scalar(node), place)

    def _serial(self, node: Node) -> None:
        code, args = self.code, self._schedule.args[node]
        if node.op is GATHER:
            position = self._slot("i64", self.memory.integer(int(args[1].value)))
            self._scalars[node] = code.load("double", code.offset(self._buffer(args[0]), position))
        elif node.op is STACK:
            for place, arg in enumerate(args):
                code.store("double", self._scalar(arg), code.offset(self._buffer(node), place))
        elif node.op is SCATTER:
            self._scatter(node, *args)
        elif node.op is MATVEC or node.op is VECMAT:
            self._product(node, *args)
        else:
            self._scalars[node] = self._apply(node, [self._scalar(arg) for arg in args], "double")

    def _fetch(self, source: str, positions: str) -> list[str]:
        """One vector's worth of `source[positions]`; plain loads beat a gather instruction."""
        code, values = self.code, []
        for lane in range(LANES):
            position = code.load("i32", code.offset(positions, lane, "i32"), align=4)
            wide = code.emit(f"zext i32 {position} to i64")
            values.append(code.load("double", code.offset(source, wide)))
        return values

    def _scatter(self, node: Node, values: Node, positions: Node) -> None:
        """A sum for each level over its own rows, so that no store waits on another."""
        code, result = self.code, self._buffer(node)
        if positions.dim is None:  # every other element stays zero
            position = self._slot("i64", self.memory.integer(int(positions.value)))
            code.store("double", self._scalar(values), code.offset(result, position))
            return
        rows, ends = (
            self._slot("ptr", s) for s in self.memory.segments(positions.value, node.size)
        )
        assert node.dim
        source, size = self._buffer(values), self._size(node.dim)
        levels = Loop(code)
        start = levels.carry("i64", "0")
        end = code.load("i64", code.offset(ends, levels.counter, "i64"))
        within = Loop(code, start)
        running = within.carry("double", constant(0, "double"))
        terms = self._fetch(source, code.offset(rows, within.counter, "i32"))
        while len(terms) > 1:
            terms = [*terms[2:], code.arithmetic("fadd", terms[0], terms[1], "double")]
        subtotal = within.update(running, code.arithmetic("fadd", running, terms[0], "double"))
        levels.update(start, within.close(LANES, end))
        code.store("double", subtotal, code.offset(result, levels.counter))
        levels.close(1, size)
        self.cost += 0.5 * positions.size

    def _product(self, node: Node, vector: Node, matrix: Node) -> None:
        """BLAS reads a matrix by columns, so it sees ours transposed."""
        code, (rows, columns) = self.code, matrix.value.shape
        if not matrix.value.size:
            return
        self.cost += 0.2 * matrix.value.size
        order = ord("T" if node.op is MATVEC else "N")
        integers = self._slot(
            "ptr", self.memory.array(np.array([order, columns, rows, 1], np.int32))
        )
        transposed, m, n, stride = (code.offset(integers, k, "i32") for k in range(4))
        one = self._slot("ptr", self.memory.array(np.array([1.0, 0.0])))
        entries = self._slot("ptr", self.memory.array(matrix.value))
        source, result, zero = self._buffer(vector), self._buffer(node), code.offset(one, 1)
        args = (transposed, m, n, one, entries, m, source, stride, zero, result, stride)
        function = self._slot("ptr", self.memory.integer(symbols.matrix_vector_product()))
        code.lines.append(f"call void {function}({', '.join(f'ptr {arg}' for arg in args)})")

    def _loop(self, dim: Dim, nodes: list[Node]) -> None:
        code, schedule = self.code, self._schedule
        values: dict[Node, str] = {}
        inside = set(nodes)
        for node in nodes:  # all that does not change is fetched before the loop
            for arg in schedule.args[node]:
                if arg.op is LITERAL:
                    values[arg] = constant(float(arg.value))
                elif arg.dim is None and arg not in values:
                    values[arg] = code.splat(self._scalar(arg))
                elif arg.dim and arg not in inside:
                    self._buffer(arg)
            if node in schedule.stored:
                self._buffer(node)
        size = self._size(dim)
        sums = [node for node in nodes if node.dim is None]
        sizes = code.splat(size, "i64") if sums else ""
        first_line = len(code.lines)
        loop = Loop(code)
        if sums:
            lanes = loop.carry(INTEGERS, _LANE_NUMBERS)
            live = code.emit(f"icmp slt {INTEGERS} {lanes}, {sizes}")
            loop.update(lanes, vector_maths.integer(code, "add", lanes, LANES))
        partial: dict[Node, tuple[str, ...]] = {}
        for node in nodes:
            args = schedule.args[node]
            if node.op is GATHER:
                positions = code.offset(self._buffers[args[1]], loop.counter, "i32")
                values[node] = code.pack(self._fetch(self._buffers[args[0]], positions))
            else:
                for arg in args:
                    if arg not in values:
                        values[arg] = code.load(
                            VECTOR, code.offset(self._buffers[arg], loop.counter)
                        )
                operands = [values[arg] for arg in args]
                if node.op is TOTAL:
                    partial[node] = (
                        self._add_up(loop, code.select(live, operands[0], constant(0))),
                    )
                elif node.op is TOTAL_LOG:
                    partial[node] = self._multiply_up(
                        loop, code.select(live, operands[0], constant(1))
                    )
                else:
                    values[node] = self._apply(node, operands, VECTOR)
            if node in schedule.stored:
                code.store(VECTOR, values[node], code.offset(self._buffers[node], loop.counter))
        loop.close(LANES, size)
        self.cost += _cost(code.lines[first_line:]) * dim.size / LANES
        for node, (summed, *product) in partial.items():
            result = code.fold("fadd", summed)
            if product:
                rest = code.call("log", "double", ("double", code.fold("fmul", product[0])))
                twos = code.arithmetic("fmul", result, constant(math.log(2), "double"), "double")
                result = code.arithmetic("fadd", twos, rest, "double")
            self._scalars[node] = result

    def _add_up(self, loop: Loop, term: str) -> str:
        running = loop.carry(VECTOR, constant(0))
        return loop.update(running, self.code.arithmetic("fadd", running, term))

    def _multiply_up(self, loop: Loop, factor: str) -> tuple[str, str]:
        """A product as a count of twos and a fraction, so that it cannot overflow."""
        code, maths = self.code, vector_maths
        running = loop.carry(VECTOR, constant(1))
        product = code.arithmetic("fmul", running, factor)
        bits = maths.to_bits(code, product)
        twos = maths.to_number(code, maths.integer(code, "lshr", bits, 52), 1023)
        nan_unless_finite = code.arithmetic("fmul", product, constant(0))
        fraction = maths.integer(code, "and", bits, maths.FRACTION_MASK)
        fraction = maths.from_bits(code, maths.integer(code, "or", fraction, maths.ONE_BITS))
        summed = self._add_up(loop, code.arithmetic("fadd", twos, nan_unless_finite))
        return summed, loop.update(running, fraction)

    def _apply(self, node: Node, operands: list[str], kind: str) -> str:
        """One elementwise operation, on scalars or on vectors."""
        code, form = self.code, str(node.op.llvm)
        library, _, name = form.partition(".")
        if form == "fneg":
            return code.emit(f"fneg {kind} {operands[0]}")
        if form == "select":
            test = self._flags.get(operands[0])
            test = test or code.emit(f"fcmp une {kind} {operands[0]}, {constant(0, kind)}")
            return code.select(test, operands[1], operands[2], kind)
        if form.startswith("fcmp"):
            test = code.emit(f"{form} {kind} {operands[0]}, {operands[1]}")
            value = code.emit(f"uitofp {FLAGS if kind == VECTOR else 'i1'} {test} to {kind}")
            self._flags[value] = test
            return value
        if not name:
            return code.arithmetic(form, operands[0], operands[1], kind)
        if library == "llvm":
            suffix = f"v{LANES}f64" if kind == VECTOR else "f64"
            return code.call(f"{form}.{suffix}", kind, *((kind, operand) for operand in operands))
        if kind == VECTOR and library == "inline":
            return vector_maths.ROUTINES[name](code, operands[0], *bounds(node.args[0]))
        if kind == VECTOR:
            by_lane = [[code.lane(operand, lane) for operand in operands] for lane in range(LANES)]
            return code.pack([self._apply(node, scalars, "double") for scalars in by_lane])
        if library != "scipy":
            return code.call(name, "double", *(("double", operand) for operand in operands))
        address = self.memory.integer(symbols.special_function(name, len(operands)))
        args = "".join(f"double {operand}, " for operand in operands)
        return code.emit(f"call double {self._slot('ptr', address)}({args}i32 0)")
