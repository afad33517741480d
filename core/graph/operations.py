"""The elementwise operations, a row each: NumPy's form, the derivative, the machine's form.

A machine form is an LLVM instruction, `llvm.` and an intrinsic, `libm.` or `scipy.` and a function
to call, or a recipe in simpler operations.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from core.graph import intervals
from core.graph.intervals import TINY, fixed, rising
from core.graph.nodes import LITERAL, OPERATORS, Node, Op, as_node, bounds, literal

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def _truth(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: test(*args).astype(np.float64)


def _where(condition: Any, yes: Any, no: Any) -> Any:
    return np.where(condition != 0, yes, no)[()]


def _decided(condition: Node) -> bool | None:
    """Whether a condition holds everywhere or nowhere, if that can be told without any values."""
    low, high = bounds(condition)
    return True if low > 0 else False if low == high == 0 else None


def _simplify_add(a: Node, b: Node) -> Node | None:
    if a.number == 0 or b.number == 0:
        return b if a.number == 0 else a
    return a - b.args[0] if b.op is negate else None


def _simplify_subtract(a: Node, b: Node) -> Node | None:
    if a.number == 0 or b.number == 0:
        return -b if a.number == 0 else a
    return a + b.args[0] if b.op is negate else None


def _simplify_multiply(a: Node, b: Node) -> Node | None:
    if b.op is LITERAL:
        a, b = b, a
    if a.op is not LITERAL:
        return None
    if a.number in (1, -1):
        return b if a.number == 1 else -b
    if b.op is multiply and b.args[0].op is LITERAL:
        return (a * b.args[0]) * b.args[1]
    return None


def _simplify_power(base: Node, exponent: Node) -> Node | None:
    if exponent.op is not LITERAL:
        # exp and log vectorise, and pow does not.
        varies = not (base.is_data and exponent.is_data)
        return exp(exponent * log(base)) if varies and bounds(base)[0] > 0 else None
    shortcuts: dict[float, Callable[[], Node]] = {
        1: lambda: base,
        2: lambda: square(base),
        3: lambda: square(base) * base,
        4: lambda: square(square(base)),
        0.5: lambda: sqrt(base),
        -1: lambda: 1 / base,
    }
    return shortcuts.get(float(exponent.value), lambda: None)()


def _power_partials(result: Node, base: Node, exponent: Node) -> tuple[Node, Node]:
    # A base of exactly zero comes from the data, such as a dose of 0, and no parameter moves it.
    return where(equal(base, 0), 0, exponent * base ** (exponent - 1)), xlogy(result, base)


def _fused_log(x: Node) -> Node | None:
    """The log of a link's inverse, taken without the round trip that would lose its tails."""
    if x.op is exp:
        return x.args[0]
    if x.op is inv_logit:
        return -softplus(-x.args[0])
    if x.op is normal_cdf:
        return log_normal_cdf(x.args[0])
    if x.op is inv_cloglog:
        return log1m_exp(-exp(x.args[0]))
    if x.op is multiply and exp in (x.args[0].op, x.args[1].op):
        return log(x.args[0]) + log(x.args[1])
    if x.op is divide and exp in (x.args[0].op, x.args[1].op):
        return log(x.args[0]) - log(x.args[1])
    return None


def _fused_log1m(x: Node) -> Node | None:
    if x.op is inv_logit:
        return -softplus(x.args[0])
    if x.op is normal_cdf:
        return log_normal_cdf(-x.args[0])
    return -exp(x.args[0]) if x.op is inv_cloglog else None


def _simplify_times(weight: Node, x: Node) -> Node | None:
    low, high = bounds(weight)
    finite = (x.args[0] if x.op is negate else x).op in (softplus, log_normal_cdf)
    # An exponential counts as above zero, but can underflow to it.
    if finite or max(low, -high) > 1e-100 or (x.is_data and np.isfinite(bounds(x)).all()):
        return weight * x
    return literal(0) if low == high == 0 else None


def _simplify_where(condition: Node, yes: Node, no: Node) -> Node | None:
    decided = _decided(condition)
    return None if decided is None else yes if decided else no


def _by_shape(function: Callable[[Node], Node], shape: Node) -> Node:
    """A derivative for which SciPy has no function; central differences are good to about 1e-8."""
    step = 1e-5 * shape
    return (function(shape + step) - function(shape - step)) / (2 * step)


def _gamma_density(shape: Node, x: Node) -> Node:
    return exp(xlogy(shape - 1, x) - x - lgamma(shape))


def _decay(x: Node) -> Node:
    """exp(-|x|), which softplus and inv_logit share in machine code."""
    return exp(-absolute(x))


# fmt: off
add: Op = Op("add", np.add, lambda r, a, b: (1, 1), "fadd", intervals.add, _simplify_add)
subtract: Op = Op("subtract", np.subtract, lambda r, a, b: (1, -1), "fsub", intervals.subtract,
                  _simplify_subtract)
multiply: Op = Op("multiply", np.multiply, lambda r, a, b: (b, a), "fmul", intervals.multiply,
                  _simplify_multiply)
divide: Op = Op("divide", np.divide, lambda r, a, b: (1 / b, -(r * (1 / b))), "fdiv",
                intervals.divide, lambda a, b: a if b.number == 1 else None)
negate: Op = Op("negate", np.negative, lambda r, x: (-1,), "fneg", intervals.negate,
                lambda x: x.args[0] if x.op is negate else None)
square: Op = Op("square", np.square, lambda r, x: (2 * x,), lambda x: x * x, intervals.square)
power: Op = Op("power", np.power, _power_partials, "libm.pow", intervals.power, _simplify_power,
               masks=True)
sqrt: Op = Op("sqrt", np.sqrt, lambda r, x: (where(x > 0, 0.5 / r, 0),), "llvm.sqrt",
              rising(np.sqrt, 0))
absolute: Op = Op("absolute", np.abs, lambda r, x: (where(x < 0, -1, 1),), "llvm.fabs",
                  intervals.absolute, lambda x: absolute(x.args[0]) if x.op is negate else None)
floor: Op = Op("floor", np.floor, None, "llvm.floor", rising(np.floor))
minimum: Op = Op("minimum", np.minimum, lambda r, a, b: (a <= b, b < a), "llvm.minimum",
                 rising(np.minimum), masks=True)
maximum: Op = Op("maximum", np.maximum, lambda r, a, b: (b <= a, a < b), "llvm.maximum",
                 rising(np.maximum), masks=True)

exp: Op = Op("exp", np.exp, lambda r, x: (r,), "libm.exp", rising(np.exp, TINY))
log: Op = Op("log", np.log, lambda r, x: (1 / x,), "libm.log", rising(np.log), _fused_log)
log1p: Op = Op("log1p", np.log1p, lambda r, x: (1 / (1 + x),), "libm.log1p", rising(np.log1p))
log1m: Op = Op("log1m", lambda x: np.log1p(-x), lambda r, x: (1 / (x - 1),), lambda x: log1p(-x),
               None, _fused_log1m)
expm1: Op = Op("expm1", np.expm1, lambda r, x: (exp(x),), "libm.expm1", rising(np.expm1))
sin: Op = Op("sin", np.sin, lambda r, x: (cos(x),), "libm.sin", fixed(-1, 1))
cos: Op = Op("cos", np.cos, lambda r, x: (-sin(x),), "libm.cos", fixed(-1, 1))
tanh: Op = Op("tanh", np.tanh, lambda r, x: (1 - square(r),), "libm.tanh", rising(np.tanh))
atan2: Op = Op("atan2", np.arctan2,
               lambda r, y, x: (x / (square(x) + square(y)), -y / (square(x) + square(y))),
               "libm.atan2")

inv_logit: Op = Op("inv_logit", lambda x: 1 / (1 + np.exp(-x)),
                   lambda r, x: (r * inv_logit(-x),),
                   lambda x: where(x >= 0, 1, _decay(x)) * (1 / (1 + _decay(x))), fixed(TINY, 1))
inv_cloglog: Op = Op("inv_cloglog", lambda x: -np.expm1(-np.exp(x)),
                     lambda r, x: (exp(x - exp(x)),), lambda x: -expm1(-exp(x)), fixed(TINY, 1))
softplus: Op = Op("softplus", lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
                  lambda r, x: (inv_logit(x),),
                  lambda x: where(x < 0, 0, x) + log(1 + _decay(x)), fixed(TINY, math.inf))
logaddexp: Op = Op("logaddexp", np.logaddexp,
                   lambda r, a, b: (inv_logit(gap(a, b)), inv_logit(-gap(a, b))),
                   lambda a, b: where(a < b, b, a) + log(1 + _decay(gap(a, b))), masks=True)

normal_cdf: Op = Op("normal_cdf", special.ndtr,
                    lambda r, x: (exp(-0.5 * square(x) - LOG_ROOT_TWO_PI),), "scipy.ndtr",
                    fixed(TINY, 1))
log_normal_cdf: Op = Op("log_normal_cdf", special.log_ndtr,
                        lambda r, x: (exp(-0.5 * square(x) - LOG_ROOT_TWO_PI - r),),
                        "scipy.log_ndtr")
lgamma: Op = Op("lgamma", special.gammaln, lambda r, x: (digamma(x),), "scipy.gammaln")
digamma: Op = Op("digamma", special.psi, lambda r, x: (_by_shape(digamma, x),), "scipy.psi")
gamma_cdf: Op = Op("gamma_cdf", special.gammainc,
                   lambda r, a, x: (_by_shape(lambda a: gamma_cdf(a, x), a), _gamma_density(a, x)),
                   "scipy.gammainc")
gamma_sf: Op = Op("gamma_sf", special.gammaincc,
                  lambda r, a, x: (_by_shape(lambda a: gamma_sf(a, x), a), -_gamma_density(a, x)),
                  "scipy.gammaincc")
beta_cdf: Op = Op("beta_cdf", special.betainc,
                  lambda r, a, b, x: (_by_shape(lambda a: beta_cdf(a, b, x), a),
                                      _by_shape(lambda b: beta_cdf(a, b, x), b),
                                      exp(xlogy(a - 1, x) + xlog1my(b - 1, x) - lbeta(a, b))),
                  "scipy.betainc")
student_cdf: Op = Op("student_cdf", special.stdtr,
                     lambda r, df, t: (_by_shape(lambda df: student_cdf(df, t), df),
                                       exp(log_student_density(df, t))),
                     "scipy.stdtr")

less: Op = Op("less", _truth(np.less), None, "fcmp olt",
              lambda a, b: (float(a[1] < b[0]), float(a[0] < b[1])))
less_equal: Op = Op("less_equal", _truth(np.less_equal), None, "fcmp ole",
                    lambda a, b: (float(a[1] <= b[0]), float(a[0] <= b[1])))
equal: Op = Op("equal", _truth(np.equal), None, "fcmp oeq", fixed(0, 1))
not_equal: Op = Op("not_equal", _truth(np.not_equal), None, "fcmp une", fixed(0, 1))
where: Op = Op("where", _where,
               lambda r, c, a, b: (None, where(c, 1, 0), where(c, 0, 1)), "select",
               lambda c, a, b: intervals.either(a, b), _simplify_where, masks=True)
# A product in which a zero on the left wins, even over an infinity or a NaN.
times: Op = Op("times", lambda w, x: _where(w, w * x, 0.0), lambda r, w, x: (x, w),
               lambda w, x: where(equal(w, 0), 0, w * x), intervals.multiply, _simplify_times,
               masks=True)
# A log density where a condition holds, and minus infinity elsewhere.
require: Op = Op("require", lambda c, x: _where(c, x, -np.inf),
                 lambda r, c, x: (None, 1), lambda c, x: where(c, x, -math.inf), None,
                 lambda c, x: x if _decided(c) else None)
# Its argument, in a form that no rewrite looks into, so that a derivative by it can be asked for.
sealed: Op = Op("sealed", lambda x: x, lambda r, x: (1,), lambda x: x, lambda x: x)
# fmt: on

OPERATORS.update(
    (op.name, op) for op in (add, subtract, multiply, divide, negate, power, less, less_equal)
)
STEPS = frozenset({less, less_equal, equal, not_equal, floor})


def gap(a: Node, b: Node) -> Node:
    """a - b, but 0 between equal infinities."""
    return where(equal(a, b), 0, a - b)


def xlogy(x: Node | float, y: Node) -> Node:
    return x * log(y) if y.op is exp else times(x, log(y))


def xlog1my(x: Node | float, y: Node) -> Node:
    return times(x, log1m(y))


def log1m_exp(x: Node) -> Node:
    return log(-expm1(x))


def log_diff_exp(larger: Node, smaller: Node) -> Node:
    return larger + log1m_exp(gap(smaller, larger))


def logit(p: Node) -> Node:
    return p.args[0] if p.op is inv_logit else log(p) - log1m(p)


def lbeta(a: Node | float, b: Node | float) -> Node:
    return lgamma(a) + lgamma(b) - lgamma(as_node(a) + b)


def log_student_density(df: Node, t: Node) -> Node:
    return -0.5 * (df + 1) * log(1 + square(t) * (1 / df)) - 0.5 * log(df) - lbeta(0.5 * df, 0.5)


def logical_not(a: Node) -> Node:
    return equal(a, 0)


def logical_and(a: Node, b: Node) -> Node:
    return not_equal(a, 0) * not_equal(b, 0)


def logical_or(a: Node, b: Node) -> Node:
    return maximum(not_equal(a, 0), not_equal(b, 0))


def add_all(terms: list[Node]) -> Node:
    return reduce(add, terms) if terms else literal(0)
