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
    x = code.load(VECTOR, code.offset(source, loop.counter))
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


def _sum_of_products(code: Assembly, *sources: str) -> str:
    def term(position: str) -> str:
        first, *others = (code.load(VECTOR, code.offset(s, position)) for s in sources)
        return code.arithmetic("fmul", first, *others) if others else first

    def in_bulk() -> str:
        loop, sums = Loop(code), []
        for k in range(_AT_ONCE):
            running = loop.carry(VECTOR, constant(0))
            added = term(code.emit(f"add i64 {loop.counter}, {k * LANES}"))
            sums.append(loop.update(running, code.arithmetic("fadd", running, added)))
        loop.close(_AT_ONCE * LANES, bulk)
        while len(sums) > 1:
            sums = [*sums[2:], code.arithmetic("fadd", sums[0], sums[1])]
        return sums[0]

    # The last vector, at least, is left to the loop that knows about padding.
    bulk = code.emit(f"and i64 {code.emit('sub i64 %count, 1')}, {-_AT_ONCE * LANES}")
    short = code.emit(f"icmp sle i64 {bulk}, 0")
    start = code.unless(short, VECTOR, constant(0), in_bulk)
    rest = Loop(code, code.emit(f"select i1 {short}, i64 0, i64 {bulk}"))
    running = rest.carry(VECTOR, start)
    last = _live(code, rest.counter, term(rest.counter), 0)
    summed = rest.update(running, code.arithmetic("fadd", running, last))
    rest.close(LANES, "%count")
    return code.fold("fadd", summed)


def _total_log(code: Assembly, source: str) -> str:
    """The log of a product, kept as a count of twos and a fraction so that it cannot overflow."""
    loop = Loop(code)
    running, counted = loop.carry(VECTOR, constant(1)), loop.carry(VECTOR, constant(0))
    factor = _live(code, loop.counter, code.load(VECTOR, code.offset(source, loop.counter)), 1)
    product = code.arithmetic("fmul", running, factor)
    bits = maths.to_bits(code, product)
    twos = maths.to_number(code, maths.integer(code, "lshr", bits, 52), 1023)
    nan_unless_finite = code.arithmetic("fmul", product, constant(0))
    twos = code.arithmetic("fadd", twos, nan_unless_finite)
    count = loop.update(counted, code.arithmetic("fadd", counted, twos))
    fraction = maths.integer(code, "and", bits, maths.FRACTION_MASK)
    fraction = maths.from_bits(code, maths.integer(code, "or", fraction, maths.ONE_BITS))
    loop.update(running, fraction)
    loop.close(LANES, "%count")
    rest = code.call("log", "double", ("double", code.fold("fmul", fraction)))
    whole = code.arithmetic(
        "fmul", code.fold("fadd", count), constant(math.log(2), "double"), "double"
    )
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
    "total": (_sum_of_products, 1, 0.05),
    "dot": (_sum_of_products, 2, 0.15),
    "total_log": (_total_log, 1, 0.4),
}


def library() -> str:
    functions, declarations = [], {}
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
