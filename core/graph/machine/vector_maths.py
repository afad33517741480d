"""exp, log and the gamma functions on all the lanes of a vector, with no call and no branch."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence

from core.graph.machine.assembly import INTEGERS, VECTOR, Assembly, constant
from core.graph.nodes import Interval
from core.graph.operations import LOG_ROOT_TWO_PI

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
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)
_SHIFT = 8  # from here on, those terms of Stirling's series reach the last bit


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


def _clamped(code: Assembly, x: str, low: float, high: float) -> str:
    """A NaN stays one."""
    for comparison, bound in (("olt", constant(low)), ("ogt", constant(high))):
        x = code.select(code.emit(f"fcmp {comparison} {VECTOR} {x}, {bound}"), bound, x)
    return x


def exp(code: Assembly, x: str) -> str:
    x = _clamped(code, x, -746, 710)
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


def log(code: Assembly, x: str) -> str:
    # x = 2^twos * fraction, with the fraction between the square roots of a half and of two.
    bits = integer(code, "add", to_bits(code, x), ONE_BITS - _ROOT_HALF_BITS)
    twos = to_number(code, integer(code, "lshr", bits, _FRACTION_BITS), 1023)
    fraction = integer(code, "add", integer(code, "and", bits, FRACTION_MASK), _ROOT_HALF_BITS)
    excess = code.arithmetic("fsub", from_bits(code, fraction), constant(1))
    s = code.arithmetic("fdiv", excess, code.arithmetic("fadd", excess, constant(2)))
    squared = code.arithmetic("fmul", s, s)
    tail = code.arithmetic("fmul", _polynomial(code, squared, _ATANH_SERIES), squared)
    result = _affine(code, s, code.arithmetic("fsub", tail, excess), excess)
    return _affine(
        code, twos, constant(_LOG2_HIGH), _affine(code, twos, constant(_LOG2_LOW), result)
    )


def log1p(code: Assembly, x: str) -> str:
    """log(1 + x), with what the addition rounded away put back."""
    whole = code.arithmetic("fadd", x, constant(1))
    lost = code.arithmetic("fsub", x, code.arithmetic("fsub", whole, constant(1)))
    return code.arithmetic("fadd", log(code, whole), code.arithmetic("fdiv", lost, whole))


def _rising(code: Assembly, x: str) -> tuple[str, str]:
    """x (x + 1) ... up to the shift, and its derivative."""
    product, slope = x, constant(1)
    for k in range(1, _SHIFT):
        factor = code.arithmetic("fadd", x, constant(k))
        slope = _affine(code, slope, factor, product)
        product = code.arithmetic("fmul", product, factor)
    return product, slope


def lgamma(code: Assembly, x: str) -> str:
    """Stirling's series at a shifted x, taken back by the recurrence."""
    z = code.arithmetic("fadd", x, constant(_SHIFT))
    inverse = code.arithmetic("fdiv", constant(1), z)
    terms = [b / (2 * k * (2 * k - 1)) for k, b in enumerate(_BERNOULLI, 1)]
    series = _polynomial(code, code.arithmetic("fmul", inverse, inverse), terms)
    rest = _affine(code, series, inverse, code.arithmetic("fsub", constant(LOG_ROOT_TWO_PI), z))
    shifted = _affine(code, code.arithmetic("fsub", z, constant(0.5)), log(code, z), rest)
    return code.arithmetic("fsub", shifted, log(code, _rising(code, x)[0]))


def digamma(code: Assembly, x: str) -> str:
    """The derivative of `lgamma`, term by term."""
    z = code.arithmetic("fadd", x, constant(_SHIFT))
    inverse = code.arithmetic("fdiv", constant(1), z)
    terms = [b / (2 * k) for k, b in enumerate(_BERNOULLI, 1)]
    series = _polynomial(code, code.arithmetic("fmul", inverse, inverse), terms)
    product, slope = _rising(code, x)
    back = code.arithmetic("fdiv", slope, product)
    less = _affine(code, _affine(code, series, inverse, constant(0.5)), inverse, back)
    return code.arithmetic("fsub", log(code, z), less)


# Each function that has a formula here, with the open interval in which the formula holds.
FORMULAS: dict[str, tuple[Callable[[Assembly, str], str], Interval | None]] = {
    "libm.exp": (exp, None),
    "libm.log": (log, (sys.float_info.min, math.inf)),
    "libm.log1p": (log1p, (-1, math.inf)),
    "scipy.gammaln": (lgamma, (1e-300, 1e30)),
    "scipy.psi": (digamma, (1e-300, 1e30)),
}
