"""exp and log over whole vectors, with no call and no branch, and IEEE's results at the edges."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

from core.graph.machine.assembly import INTEGERS, VECTOR, Assembly, constant

# log 2 in two parts; the first has spare low bits, so its product with an exponent is exact.
_LOG2_HIGH = float.fromhex("0x1.62e42fee00000p-1")
_LOG2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest whole number in the low bits
_FRACTION_BITS = 52
FRACTION_MASK = (1 << _FRACTION_BITS) - 1
ONE_BITS = 1023 << _FRACTION_BITS
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
_EXP_SERIES = [1 / math.factorial(power) for power in range(2, 14)]
_ATANH_SERIES = [2 / power for power in range(3, 23, 2)]


def _affine(code: Assembly, x: str, factor: str, term: str) -> str:
    return code.arithmetic("fadd", code.arithmetic("fmul", x, factor), term)


def _polynomial(code: Assembly, x: str, coefficients: Sequence[float]) -> str:
    """Even and odd powers as two chains, which the processor runs side by side."""
    squared = code.arithmetic("fmul", x, x)
    halves = []
    for part in (coefficients[::2], coefficients[1::2]):
        value = constant(part[-1])
        for coefficient in reversed(part[:-1]):
            value = _affine(code, value, squared, constant(coefficient))
        halves.append(value)
    return _affine(code, halves[1], x, halves[0])


def integer(code: Assembly, instruction: str, bits: str, operand: int) -> str:
    return code.emit(f"{instruction} {INTEGERS} {bits}, {constant(operand, INTEGERS)}")


def to_bits(code: Assembly, x: str) -> str:
    return code.emit(f"bitcast {VECTOR} {x} to {INTEGERS}")


def from_bits(code: Assembly, bits: str) -> str:
    return code.emit(f"bitcast {INTEGERS} {bits} to {VECTOR}")


def to_number(code: Assembly, count: str, less: float) -> str:
    """A small non-negative integer as a float, less a constant; AVX2 has no instruction for it."""
    shifted = from_bits(code, integer(code, "or", count, (1023 + 52) << _FRACTION_BITS))
    return code.arithmetic("fsub", shifted, constant(2.0**52 + less))


def _test(code: Assembly, comparison: str, x: str, number: float) -> str:
    return code.emit(f"fcmp {comparison} {VECTOR} {x}, {constant(number)}")


def exp(code: Assembly, x: str, low: float, high: float) -> str:
    """`low` and `high` bound x, and spare the tests that cannot fail."""
    if low < -746:
        x = code.select(_test(code, "olt", x, -746), constant(-746), x)
    if high > 710:
        x = code.select(_test(code, "ogt", x, 710), constant(710), x)
    rounded = _affine(code, x, constant(1 / math.log(2)), constant(_ROUNDER + 2046))
    twos = code.arithmetic("fsub", rounded, constant(_ROUNDER + 2046))
    rest = _affine(code, twos, constant(-_LOG2_LOW), _affine(code, twos, constant(-_LOG2_HIGH), x))
    curve = _affine(
        code, _polynomial(code, rest, _EXP_SERIES), code.arithmetic("fmul", rest, rest), rest
    )
    # The power of two comes as two factors, so that the result may be subnormal or infinite.
    both = to_bits(code, rounded)
    half = integer(code, "lshr", both, 1)
    result = code.arithmetic("fadd", curve, constant(1))
    for exponent in (half, code.emit(f"sub {INTEGERS} {both}, {half}")):
        factor = from_bits(code, integer(code, "shl", exponent, _FRACTION_BITS))
        result = code.emit(f"fmul {VECTOR} {result}, {factor}")
    return result


def log(code: Assembly, x: str, low: float, high: float) -> str:
    ordinary = low > 1e-100 and high < 1e100
    scaled = x
    if not ordinary:
        subnormal = _test(code, "olt", x, sys.float_info.min)
        scaled = code.select(subnormal, code.arithmetic("fmul", x, constant(2.0**54)), x)
    # x = 2^twos * fraction, with the fraction between the square roots of a half and of two.
    bits = integer(code, "add", to_bits(code, scaled), ONE_BITS - _ROOT_HALF_BITS)
    twos = to_number(code, integer(code, "lshr", bits, _FRACTION_BITS), 1023)
    if not ordinary:
        twos = code.arithmetic("fsub", twos, code.select(subnormal, constant(54), constant(0)))
    fraction = integer(code, "add", integer(code, "and", bits, FRACTION_MASK), _ROOT_HALF_BITS)
    excess = code.arithmetic("fsub", from_bits(code, fraction), constant(1))
    s = code.arithmetic("fdiv", excess, code.arithmetic("fadd", excess, constant(2)))
    squared = code.arithmetic("fmul", s, s)
    tail = code.arithmetic("fmul", _polynomial(code, squared, _ATANH_SERIES), squared)
    result = _affine(code, s, code.arithmetic("fsub", tail, excess), excess)
    result = _affine(
        code, twos, constant(_LOG2_HIGH), _affine(code, twos, constant(_LOG2_LOW), result)
    )
    if ordinary:
        return code.arithmetic("fadd", result, code.arithmetic("fsub", x, x))  # keeps a NaN
    result = code.select(_test(code, "olt", x, math.inf), result, x)
    result = code.select(_test(code, "oeq", x, 0), constant(-math.inf), result)
    return code.select(_test(code, "olt", x, 0), constant(math.nan), result)


def log1p(code: Assembly, x: str, low: float, high: float) -> str:
    """log(1 + x), with what the addition rounded away put back."""
    whole = code.arithmetic("fadd", x, constant(1))
    lost = code.arithmetic("fsub", x, code.arithmetic("fsub", whole, constant(1)))
    correction = code.arithmetic("fdiv", lost, whole)
    correction = code.select(_test(code, "ord", correction, 0), correction, constant(0))
    return code.arithmetic("fadd", log(code, whole, low + 1, high + 1), correction)


ROUTINES = {"exp": exp, "log": log, "log1p": log1p}
