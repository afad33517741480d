"""A small writer of LLVM's text form, which is many times quicker than building it as objects."""

from __future__ import annotations

import struct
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

    def name(self) -> str:
        self._count += 1
        return f"%v{self._count}"

    def emit(self, instruction: str, name: str | None = None) -> str:
        name = name or self.name()
        self.lines.append(f"{name} = {instruction}")
        return name

    def arithmetic(self, instruction: str, a: str, b: str, kind: str = VECTOR) -> str:
        # `contract` allows a fused multiply-add and nothing else: NaNs and infinities are kept.
        return self.emit(f"{instruction} contract {kind} {a}, {b}")

    def select(self, flag: str, yes: str, no: str, kind: str = VECTOR) -> str:
        flag_kind = "i1" if kind == "double" else FLAGS
        return self.emit(f"select {flag_kind} {flag}, {kind} {yes}, {kind} {no}")

    def call(self, function: str, result: str, *args: tuple[str, str]) -> str:
        kinds = ", ".join(kind for kind, _ in args)
        self.declarations[f"declare {result} @{function}({kinds})"] = None
        return self.emit(f"call {result} @{function}({', '.join(map(' '.join, args))})")

    def offset(self, pointer: str, position: str | int, kind: str = "double") -> str:
        return self.emit(f"getelementptr {kind}, ptr {pointer}, i64 {position}")

    def load(self, kind: str, pointer: str, align: int = 8) -> str:
        return self.emit(f"load {kind}, ptr {pointer}, align {align}")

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


class Loop:
    """A loop that runs at least once. Values that it carries round are declared as it goes."""

    def __init__(self, code: Assembly, start: str = "0") -> None:
        self.code = code
        self._before, self._head = code.block, code.name()
        code.lines.append(f"br label {self._head}")
        code.start_block(self._head)
        self._phis_at = len(code.lines)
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
