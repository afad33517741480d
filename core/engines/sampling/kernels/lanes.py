"""Raw pointers and whole vectors for numba.

A model may have five parameters, and at that size array bookkeeping and the set-up of an
automatically vectorised loop cost more than the arithmetic. Every buffer here is therefore padded
with zeros to a multiple of LANES.
"""

from __future__ import annotations

import operator
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, models, overload, register_model

from core.engines.sampling import layout
from core.graph.machine.assembly import LANES

Pointer: TypeAlias = Any
Density: TypeAlias = tuple[int, int, int]  # the addresses of its code, its slots and its scratch
Dice: TypeAlias = tuple[int, int, int]  # the addresses of a generator, and of its two functions

DENSITY = DICE = types.UniTuple(types.int64, 3)
ROW, ROWS, INTEGERS = types.float64[::1], types.float64[:, ::1], types.int64[::1]
_POINTER = types.CPointer(types.float64)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def _digest_of_shared_code() -> str:
    constants = [LANES, *(item for item in vars(layout).items() if item[0].isupper())]
    sources = [Path(__file__).with_name(name).read_bytes() for name in ("lanes.py", "step_size.py")]
    return f"{zlib.crc32(repr((constants, sources)).encode()):08x}"


def kernel(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    def compiled(function: Callable[..., Any]) -> Any:
        # numba files its cache by name, and notices a change only in the function's own file.
        function.__qualname__ += f"_{_digest_of_shared_code()}"
        build = partial(numba.njit, result(*arguments), nogil=True, error_model="numpy")
        with suppress(OSError, RuntimeError):  # no folder takes the cache
            try:
                return build(cache=True)(function)
            except (EOFError, pickle.UnpicklingError):  # a cache file was cut short
                FunctionCache(function).flush()
                return build(cache=True)(function)
        return build(cache=False)(function)

    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    return numba.njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True)(function)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _instruction(signature: Any, write: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, args: write(builder, *args)


def _as_vector(builder: Any, pointer: Any, position: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [position]), _VECTOR.as_pointer())


@intrinsic
def pointer_to(typer: Any, array: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(signature.args[0])(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), write


@intrinsic
def at(typer: Any, pointer: Any, position: Any) -> Any:
    return _instruction(_POINTER(_POINTER, types.int64), lambda b, p, i: b.gep(p, [i]))


@intrinsic
def load(typer: Any, pointer: Any, position: Any) -> Any:
    signature = _LANES(_POINTER, types.int64)
    return _instruction(signature, lambda b, p, i: b.load(_as_vector(b, p, i), align=8))


@intrinsic
def store(typer: Any, pointer: Any, position: Any, value: Any) -> Any:
    def write(builder: Any, pointer: Any, position: Any, value: Any) -> Any:
        builder.store(value, _as_vector(builder, pointer, position), align=8)
        return position

    return _instruction(types.int64(_POINTER, types.int64, _LANES), write)


@intrinsic
def splat(typer: Any, number: Any) -> Any:
    def write(builder: Any, number: Any) -> Any:
        vector = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(LANES):
            vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
        return vector

    return _instruction(_LANES(types.float64), write)


@intrinsic
def across(typer: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def write(builder: Any, vector: Any) -> Any:
        terms = [builder.extract_element(vector, ir.IntType(32)(lane)) for lane in range(LANES)]
        while len(terms) > 1:
            half = len(terms) // 2
            terms = [builder.fadd(a, b) for a, b in zip(terms[:half], terms[half:], strict=True)]
        return terms[0]

    return _instruction(types.float64(_LANES), write)


def _define(symbol: Callable[..., Any], name: str) -> None:
    @intrinsic
    def apply(typer: Any, a: Any, b: Any) -> Any:
        signature = _LANES(_LANES, _LANES)
        return _instruction(signature, lambda w, a, b: getattr(w, name)(a, b, flags=("contract",)))

    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


@intrinsic
def call(typer: Any, density: Any, point: Any, out: Any) -> Any:
    """Run compiled code at a point."""

    def write(builder: Any, density: Any, point: Any, out: Any) -> Any:
        code, slots, scratch = (builder.extract_value(density, k) for k in range(3))
        kind = ir.FunctionType(ir.VoidType(), [point.type] * 4)
        memory = [builder.inttoptr(address, point.type) for address in (slots, scratch)]
        builder.call(builder.inttoptr(code, kind.as_pointer()), [point, out, *memory])
        return code

    return _instruction(types.int64(DENSITY, _POINTER, _POINTER), write)


@intrinsic
def uniform(typer: Any, dice: Any) -> Any:
    def write(builder: Any, dice: Any) -> Any:
        state, code = (builder.extract_value(dice, k) for k in (0, 1))
        kind = ir.FunctionType(ir.DoubleType(), [state.type])
        return builder.call(builder.inttoptr(code, kind.as_pointer()), [state])

    return _instruction(types.float64(DICE), write)


@intrinsic
def fill_normals(typer: Any, dice: Any, count: Any, target: Any) -> Any:
    def write(builder: Any, dice: Any, count: Any, target: Any) -> Any:
        state, code = (builder.extract_value(dice, k) for k in (0, 2))
        kind = ir.FunctionType(ir.VoidType(), [state.type, count.type, target.type])
        builder.call(builder.inttoptr(code, kind.as_pointer()), [state, count, target])
        return count

    return _instruction(types.int64(DICE, types.int64, _POINTER), write)


@inlined
def aligned(room: Any) -> Pointer:
    """The first place in an array where a vector lies within one line of the cache."""
    return at(pointer_to(room), -np.int64(room.ctypes.data) // 8 % LANES)


@inlined
def whole(size: int) -> int:
    return (size + LANES - 1) // LANES * LANES


@inlined
def copy(source: Pointer, target: Pointer, width: int) -> None:
    for i in range(0, width, LANES):
        store(target, i, load(source, i) + splat(-0.0))  # the sum stops LLVM calling memcpy


@inlined
def add_scaled(target: Pointer, factor: float, source: Pointer, width: int) -> None:
    scale = splat(factor)
    for i in range(0, width, LANES):
        store(target, i, load(target, i) + scale * load(source, i))


@inlined
def dot(a: Pointer, b: Pointer, width: int) -> float:
    even = odd = splat(0.0)
    for i in range(0, width, LANES):
        even, odd = odd, even + load(a, i) * load(b, i)  # two sums, so that neither waits
    return float(across(even + odd))


@inlined
def add(a: Pointer, b: Pointer, target: Pointer, width: int) -> None:
    for i in range(0, width, LANES):
        store(target, i, load(a, i) + load(b, i))


@inlined
def transform(
    metric: Pointer, rank: int, size: int, source: Pointer, target: Pointer, transposed: bool
) -> None:
    """Multiply by a metric's factor, packed by `Metric`. A negative rank means a dense one."""
    width = whole(size)
    if rank < 0:
        _multiply(at(metric, size * width * transposed), size, source, target)
        return
    for i in range(0, width, LANES):
        store(target, i, load(metric, i) * load(source, i))
    for k in range(0, rank, 2):  # two directions a pass; an odd one has a partner of zeros
        reader = at(metric, (1 + 2 * k + 2 * transposed) * width)
        writer = at(metric, (3 + 2 * k - 2 * transposed) * width)
        a = b = c = d = splat(0.0)
        for i in range(0, width, LANES):
            x = load(source, i)
            a, b, c, d = b, a + x * load(reader, i), d, c + x * load(reader, width + i)
        a, c = splat(across(a + b)), splat(across(c + d))
        for i in range(0, width, LANES):
            store(target, i, load(target, i) + a * load(writer, i) + c * load(writer, width + i))


@inlined
def _multiply(matrix: Pointer, size: int, source: Pointer, target: Pointer) -> None:
    width, start = whole(size), 0
    while start + 4 * LANES <= width:  # four sums at once, so that none waits on itself
        a = b = c = d = splat(0.0)
        for j in range(size):
            factor, row = splat(source[j]), at(matrix, j * width + start)
            a, b = a + factor * load(row, 0), b + factor * load(row, LANES)
            c, d = c + factor * load(row, 2 * LANES), d + factor * load(row, 3 * LANES)
        store(target, start, a)
        store(target, start + LANES, b)
        store(target, start + 2 * LANES, c)
        store(target, start + 3 * LANES, d)
        start += 4 * LANES
    for i in range(start, width, LANES):
        even = odd = splat(0.0)
        for j in range(size):
            even, odd = odd, even + splat(source[j]) * load(matrix, j * width + i)
        store(target, i, even + odd)
