"""A small writer of LLVM's text form, which is many times quicker than building it as objects."""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import lru_cache

LANES = 4
VECTOR = f"<{LANES} x double>"
INTEGERS = f"<{LANES} x i64>"
FLAGS = f"<{LANES} x i1>"


@lru_cache(maxsize=1024)
def constant(number: float, kind: str = VECTOR) -> str:
    """One number, as a scalar or in every lane."""
    if kind == INTEGERS:
        return f"splat (i64 {int(number)})"
    bits = "0x" + struct.pack(">d", number).hex()
    return f"splat (double {bits})" if kind == VECTOR else bits


class Assembly:
    """The body of one function, with the declarations that it needs."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self.block = "%entry"
        self._count = 0

    def function(self, name: str, result: str, parameters: str, returned: str = "") -> str:
        head = f"define {result} @{name}({parameters}) nounwind {{"
        return "\n".join([head, "entry:", *self.lines, f"ret {result} {returned}", "}"])

    def name(self) -> str:
        self._count += 1
        return f"%v{self._count}"

    def emit(self, instruction: str) -> str:
        self._count += 1
        name = f"%v{self._count}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def arithmetic(self, instruction: str, a: str, b: str, kind: str = VECTOR) -> str:
        # `contract` allows a fused multiply-add and nothing else: NaNs and infinities are kept.
        return self.emit(f"{instruction} contract {kind} {a}, {b}")

    def select(self, flag: str, yes: str, no: str, kind: str = VECTOR) -> str:
        flag_kind = "i1" if kind == "double" else FLAGS
        return self.emit(f"select {flag_kind} {flag}, {kind} {yes}, {kind} {no}")

    def call(self, function: str | int, result: str, *args: tuple[str, str]) -> str:
        """Call a function by its name or its address."""
        if isinstance(function, int):
            callee = f"inttoptr (i64 {function} to ptr)"
        else:
            callee, kinds = f"@{function}", ", ".join(kind for kind, _ in args)
            self.declarations[f"declare {result} {callee}({kinds})"] = None
        instruction = f"call {result} {callee}({', '.join(map(' '.join, args))})"
        if result != "void":
            return self.emit(instruction)
        self.lines.append(instruction)
        return ""

    def offset(self, pointer: str, position: str | int, kind: str = "double") -> str:
        return self.emit(f"getelementptr {kind}, ptr {pointer}, i64 {position}")

    def load(self, kind: str, pointer: str, align: int = 8) -> str:
        return self.emit(f"load {kind}, ptr {pointer}, align {align}")

    def vector_at(self, pointer: str, position: str) -> str:
        return self.load(VECTOR, self.offset(pointer, position))

    def store(self, kind: str, value: str, pointer: str) -> None:
        self.lines.append(f"store {kind} {value}, ptr {pointer}, align 8")

    def splat(self, scalar: str, element: str = "double") -> str:
        kind = f"<{LANES} x {element}>"
        first = self.emit(f"insertelement {kind} poison, {element} {scalar}, i32 0")
        return self.emit(
            f"shufflevector {kind} {first}, {kind} poison, <{LANES} x i32> zeroinitializer"
        )

    def pack(self, scalars: list[str]) -> str:
        vector = "poison"
        for lane, scalar in enumerate(scalars):
            vector = self.emit(f"insertelement {VECTOR} {vector}, double {scalar}, i32 {lane}")
        return vector

    def lane(self, vector: str, lane: int) -> str:
        return self.emit(f"extractelement {VECTOR} {vector}, i32 {lane}")

    def fold(self, instruction: str, vector: str) -> str:
        """All the lanes added or multiplied together."""
        start = constant(1.0 if instruction == "fmul" else -0.0, "double")
        function = f"llvm.vector.reduce.{instruction}.v{LANES}f64"
        self.declarations[f"declare double @{function}(double, {VECTOR})"] = None
        return self.emit(f"call reassoc double @{function}(double {start}, {VECTOR} {vector})")

    def start_block(self, label: str) -> None:
        self.lines.append(f"{label[1:]}:")
        self.block = label

    def next_block(self) -> None:
        label = self.name()
        self.lines.append(f"br label {label}")
        self.start_block(label)

    def unless(self, flag: str, kind: str, usual: str, otherwise: Callable[[], str]) -> str:
        """`usual` if the flag is set, and else the result of the code that `otherwise` writes."""
        before, detour, after = self.block, self.name(), self.name()
        self.lines.append(f"br i1 {flag}, label {after}, label {detour}")
        self.start_block(detour)
        other, last = otherwise(), self.block
        self.lines.append(f"br label {after}")
        self.start_block(after)
        return self.emit(f"phi {kind} [{usual}, {before}], [{other}, {last}]")


class Loop:
    """A loop that runs at least once. Values that it carries round are declared as it goes."""

    def __init__(self, code: Assembly, start: str = "0") -> None:
        self.code = code
        self._before = code.block
        code.next_block()
        self._head, self._phis_at = code.block, len(code.lines)
        self._carried: dict[str, tuple[str, str, str]] = {}
        self.counter = self.carry("i64", start)

    def carry(self, kind: str, start: str) -> str:
        name = self.code.name()
        self._carried[name] = (kind, start, name)
        return name

    def update(self, name: str, value: str) -> str:
        kind, start, _ = self._carried[name]
        self._carried[name] = (kind, start, value)
        return value

    def close(self, step: int, end: str) -> str:
        """Returns the counter's value after the last pass."""
        code, after = self.code, self.code.name()
        following = self.update(self.counter, code.emit(f"add i64 {self.counter}, {step}"))
        more = code.emit(f"icmp slt i64 {following}, {end}")
        code.lines.append(f"br i1 {more}, label {self._head}, label {after}")
        code.lines[self._phis_at : self._phis_at] = [
            f"{name} = phi {kind} [{start}, {self._before}], [{value}, {code.block}]"
            for name, (kind, start, value) in self._carried.items()
        ]
        code.start_block(after)
        return following
