"""One small expression graph: its nodes, operations, NumPy evaluation and gradient.

Machine code is in `core.graph.compile`, which loads LLVM.
"""

from core.graph.derivatives import gradient
from core.graph.nodes import (
    Dim,
    Node,
    as_node,
    at_each,
    bounds,
    data,
    evaluate,
    literal,
    variable,
    variables,
    walk,
)
from core.graph.operations import (
    absolute,
    add_all,
    cos,
    equal,
    exp,
    floor,
    inv_cloglog,
    inv_logit,
    log,
    log1p,
    logical_and,
    logical_not,
    logical_or,
    logit,
    maximum,
    minimum,
    normal_cdf,
    not_equal,
    sin,
    sqrt,
    square,
    tanh,
    where,
)
from core.graph.vectors import gather, has_jumps, index, scatter, stack, substitute, total

__all__ = [
    "Dim", "Node", "absolute", "add_all", "as_node", "at_each", "bounds", "cos", "data", "equal",
    "evaluate", "exp", "floor", "gather", "gradient", "has_jumps", "index", "inv_cloglog",
    "inv_logit", "literal", "log", "log1p", "logical_and", "logical_not", "logical_or", "logit",
    "maximum", "minimum", "normal_cdf", "not_equal", "scatter", "sin", "sqrt", "square", "stack",
    "substitute", "tanh", "total", "variable", "variables", "walk", "where",
]  # fmt: skip
