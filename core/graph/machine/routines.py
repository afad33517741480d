"""The loops that every model shares, optimised once as this module loads.

Each takes pointers and then a count, and reads and writes whole vectors, running into padding.
"""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable
from functools import partial

from core.graph.machine import symbols
from core.graph.machine import vector_maths as maths
from core.graph.machine.assembly import INTEGERS, LANES, VECTOR, Assembly, Loop, constant
from core.graph.machine.loader import MachineCode

_LANE_NUMBERS = "<" + ", ".join(f"i64 {lane}" for lane in range(LANES)) + ">"
_AT_ONCE = 4  # vectors that a sum takes in one pass, so that no addition waits on the last


def _each(form: str, code: Assembly, result: str, source: str) -> None:
    formula, interval = maths.FORMULAS[form]
    loop = Loop(code)
    x = code.vector_at(source, loop.counter)
    y = usual = formula(code, x)
    if interval:  # beyond it, the library's own function answers
        above = code.emit(f"fcmp ogt {VECTOR} {x}, {constant(interval[0])}")
        below = code.emit(f"fcmp olt {VECTOR} {x}, {constant(interval[1])}")
        inside = code.emit(f"and <{LANES} x i1> {above}, {below}")
        bits = code.emit(f"bitcast <{LANES} x i1> {inside} to i{LANES}")
        y = code.unless(
            code.emit(f"icmp eq i{LANES} {bits}, -1"),
            VECTOR,
            usual,
            lambda: code.select(inside, usual, symbols.call(code, form, [x], VECTOR)),
        )
    code.store(VECTOR, y, code.offset(result, loop.counter))
    loop.close(LANES, "%count")


def _fetch(code: Assembly, source: str, positions: str) -> list[str]:
    """One vector's worth of `source[positions]`; plain loads beat a gather instruction."""
    values = []
    for lane in range(LANES):
        position = code.load("i32", code.offset(positions, lane, "i32"), align=4)
        wide = code.emit(f"zext i32 {position} to i64")
        values.append(code.load("double", code.offset(source, wide)))
    return values


def _gather(code: Assembly, result: str, source: str, positions: str) -> None:
    loop = Loop(code)
    values = _fetch(code, source, code.offset(positions, loop.counter, "i32"))
    code.store(VECTOR, code.pack(values), code.offset(result, loop.counter))
    loop.close(LANES, "%count")


def _scatter(code: Assembly, result: str, source: str, rows: str, ends: str) -> None:
    """A sum for each level over its own rows, so that no store waits on another."""
    levels = Loop(code)
    start = levels.carry("i64", "0")
    end = code.load("i64", code.offset(ends, levels.counter, "i64"))
    within = Loop(code, start)
    running = within.carry("double", constant(0, "double"))
    terms = _fetch(code, source, code.offset(rows, within.counter, "i32"))
    while len(terms) > 1:
        terms = [*terms[2:], code.arithmetic("fadd", terms[0], terms[1], "double")]
    subtotal = within.update(running, code.arithmetic("fadd", running, terms[0], "double"))
    levels.update(start, within.close(LANES, end))
    code.store("double", subtotal, code.offset(result, levels.counter))
    levels.close(1, "%count")


def _copy(code: Assembly, result: str, source: str) -> None:
    """The one routine that writes nothing past the end."""
    length = code.emit("shl i64 %count, 3")
    code.call("memcpy", "ptr", ("ptr", result), ("ptr", source), ("i64", length))


def _live(code: Assembly, position: str, vector: str, otherwise: float) -> str:
    """The vector at a position, with a neutral number in the lanes past the end."""
    left = code.splat(code.emit(f"sub i64 %count, {position}"), "i64")
    live = code.emit(f"icmp slt {INTEGERS} {_LANE_NUMBERS}, {left}")
    return code.select(live, vector, constant(otherwise))


def _reduce(code: Assembly, instruction: str, term: Callable[[str], str]) -> str:
    """The sum or product of the vectors that `term` gives for each position."""
    neutral = 1.0 if instruction == "fmul" else 0.0

    def in_bulk() -> str:
        loop, parts = Loop(code), []
        for k in range(_AT_ONCE):
            running = loop.carry(VECTOR, constant(neutral))
            added = term(code.emit(f"add i64 {loop.counter}, {k * LANES}"))
            parts.append(loop.update(running, code.arithmetic(instruction, running, added)))
        loop.close(_AT_ONCE * LANES, bulk)
        while len(parts) > 1:
            parts = [*parts[2:], code.arithmetic(instruction, parts[0], parts[1])]
        return parts[0]

    # The last vector, at least, is left to the loop that knows about padding.
    bulk = code.emit(f"and i64 {code.emit('sub i64 %count, 1')}, {-_AT_ONCE * LANES}")
    short = code.emit(f"icmp sle i64 {bulk}, 0")
    start = code.unless(short, VECTOR, constant(neutral), in_bulk)
    rest = Loop(code, code.emit(f"select i1 {short}, i64 0, i64 {bulk}"))
    running = rest.carry(VECTOR, start)
    last = _live(code, rest.counter, term(rest.counter), neutral)
    result = rest.update(running, code.arithmetic(instruction, running, last))
    rest.close(LANES, "%count")
    return code.fold(instruction, result)


def _total(code: Assembly, source: str) -> str:
    return _reduce(code, "fadd", partial(code.vector_at, source))


def _dot(code: Assembly, a: str, b: str) -> str:
    def product(at: str) -> str:
        return code.arithmetic("fmul", code.vector_at(a, at), code.vector_at(b, at))

    return _reduce(code, "fadd", product)


def _total_log(code: Assembly, source: str) -> str:
    """The log of a product, with the powers of two kept apart. At most 1,000 numbers are safe."""

    def exponent(at: str) -> str:
        x = code.vector_at(source, at)
        twos = maths.to_number(code, maths.integer(code, "lshr", maths.to_bits(code, x), 52), 1023)
        nan_unless_finite = code.arithmetic("fmul", x, constant(0))
        return code.arithmetic("fadd", twos, nan_unless_finite)

    def fraction(at: str) -> str:
        bits = maths.to_bits(code, code.vector_at(source, at))
        bits = maths.integer(code, "and", bits, maths.FRACTION_MASK)
        return maths.from_bits(code, maths.integer(code, "or", bits, maths.ONE_BITS))

    rest = code.call("log", "double", ("double", _reduce(code, "fmul", fraction)))
    twos = _reduce(code, "fadd", exponent)
    whole = code.arithmetic("fmul", twos, constant(math.log(2), "double"), "double")
    return code.arithmetic("fadd", whole, rest, "double")


def _repeat() -> str:
    code = Assembly()
    loop = Loop(code)
    point = code.offset("%points", code.emit(f"mul i64 {loop.counter}, %point_size"))
    result = code.offset("%results", code.emit(f"mul i64 {loop.counter}, %result_size"))
    code.lines.append(f"call void %function(ptr {point}, ptr {result}, ptr %slots, ptr %scratch)")
    loop.close(1, "%count")
    parameters = (
        "ptr %function, ptr %points, i64 %point_size, ptr %results, i64 %result_size, i64 %count, "
        "ptr %slots, ptr %scratch"
    )
    return code.function("main", "void", parameters)


# Each routine's writer, its number of pointers, and its rough nanoseconds for an element.
_WRITERS: dict[str, tuple[Callable[..., str | None], int, float]] = {
    "libm.exp": (partial(_each, "libm.exp"), 2, 1.1),
    "libm.log": (partial(_each, "libm.log"), 2, 1.5),
    "libm.log1p": (partial(_each, "libm.log1p"), 2, 1.8),
    "scipy.gammaln": (partial(_each, "scipy.gammaln"), 2, 4.5),
    "scipy.psi": (partial(_each, "scipy.psi"), 2, 3.0),
    "gather": (_gather, 3, 0.3),
    "scatter": (_scatter, 4, 0.5),
    "copy": (_copy, 2, 0.05),
    "total": (_total, 1, 0.05),
    "dot": (_dot, 2, 0.1),
    "total_log": (_total_log, 1, 0.25),
}


def library() -> str:
    functions: list[str] = []
    declarations: dict[str, None] = {}
    for name, (write, pointers, _) in _WRITERS.items():
        code, names = Assembly(), [f"%pointer{k}" for k in range(pointers)]
        returned = write(code, *names) or ""
        parameters = "".join(f"ptr {pointer}, " for pointer in names) + "i64 %count"
        result = "double" if returned else "void"
        functions.append(code.function(f"all.{name}", result, parameters, returned))
        declarations.update(code.declarations)
    return "\n".join([*declarations, *functions])


_LIBRARY = MachineCode(library(), optimise=True)
ADDRESSES = {name: _LIBRARY.address_of(f"all.{name}") for name in _WRITERS}
COSTS = {name: cost for name, (_, _, cost) in _WRITERS.items()}

_REPEAT = MachineCode(_repeat(), optimise=False)
repeat = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 8)(_REPEAT.address)
"""Call a function at one or more points in a row, with the GIL released."""
