"""The functions, links and outcome transforms of the notation."""

from __future__ import annotations

import math
from collections.abc import Callable

from core import graph
from core.errors import InputError, swap
from core.graph import Node
from core.language import syntax
from core.language.syntax import Call, Expression
from core.wording import counted, listed, nearest

ELEMENTWISE: dict[str, Callable[[Node], Node]] = {
    "exp": graph.exp,
    "log": graph.log,
    "log1p": graph.log1p,
    "log2": lambda x: graph.log(x) / math.log(2),
    "log10": lambda x: graph.log(x) / math.log(10),
    "sqrt": graph.sqrt,
    "abs": graph.absolute,
    "sin": graph.sin,
    "cos": graph.cos,
    "tanh": graph.tanh,
    "logit": graph.logit,
    "inv_logit": graph.inv_logit,
    "Phi": graph.normal_cdf,
}
INVERSE_LINKS: dict[str, Callable[[Node], Node]] = {
    "logit": graph.inv_logit,
    "log": graph.exp,
    "probit": graph.normal_cdf,
    "cloglog": graph.inv_cloglog,
}
TRANSFORMS = ("log", "log10", "sqrt", "logit", "standardize", "center")
SUMMARIES = ("mean", "sd", "sum", "min", "max")
SIGNATURES = {
    **{name: f"{name}(x)" for name in (*ELEMENTWISE, *SUMMARIES, "standardize", "center")},
    "min": "min(x, y)",
    "max": "max(x, y)",
    "ifelse": "ifelse(test, a, b)",
    "round": "round(x, digits)",
    "lag": "lag(x, k, by=group)",
}
KEYWORDS = ("keep", "levels", "if", "censored", "and", "or", "not", "row")
CONSTANTS = {"TRUE": 1.0, "yes": 1.0, "FALSE": 0.0, "no": 0.0}

_COUNTS = {"min": (1, 2), "max": (1, 2), "ifelse": (3,), "round": (1, 2), "lag": (1, 2, 3)}
_NAMED = {"lag": ("x", "k", "by"), "round": ("x", "digits")}
_ELSEWHERE = {
    "ln": "log", "logistic": "inv_logit", "invlogit": "inv_logit", "ilogit": "inv_logit",
    "expit": "inv_logit", "sigmoid": "inv_logit", "plogis": "inv_logit", "qlogis": "logit",
    "pnorm": "Phi", "scale": "standardize", "standardise": "standardize", "centre": "center",
    "fabs": "abs", "fmin": "min", "fmax": "max", "pmin": "min", "pmax": "max", "std": "sd",
    "if_else": "ifelse", "average": "mean",
}  # fmt: skip
_WITHOUT = {
    **dict.fromkeys(("pow", "square"), "Write a power as x^2."),
    **dict.fromkeys(
        ("as.integer", "as.factor", "factor", "coerce_index"),
        "A column of text is an index as it stands: write a[clade].",
    ),
    **dict.fromkeys(
        ("length", "nrow"), "Write the number, or observe the rows themselves: y ~ Bernoulli(p)."
    ),
}


def is_summary(node: Expression) -> bool:
    """Whether this turns a whole column into one number."""
    return isinstance(node, Call) and node.name.text in SUMMARIES and len(node.arguments) == 1


def is_lag(node: object) -> bool:
    return isinstance(node, Call) and node.name.text == "lag"


def canonical_expression(node: Expression) -> Expression:
    """The expression with its calls checked and their arguments in order, unnamed."""
    if isinstance(node, (syntax.Name, syntax.Number)):
        return node
    if isinstance(node, syntax.Items):
        raise InputError(
            "A list cannot be part of a formula.",
            "Give it a name on a line of its own, as in x = [1, 2, 3].",
            place=node.span,
        )
    if isinstance(node, Call):
        node = _checked(node)
    elif isinstance(node, syntax.Chain) and node.operators[0] in ("and", "or"):
        _check_tests(node)
    return syntax.map_children(node, canonical_expression)


def _check_tests(chain: syntax.Chain) -> None:
    """`k == 1 or 2` would hold on every row."""
    for operand in chain.operands:
        if isinstance(operand, syntax.Number):
            raise InputError(
                f"Each side of {chain.operators[0]} must be a test, and this is only a number.",
                "Write each comparison in full, as in k == 1 or k == 2.",
                place=operand.span,
            )


def _checked(call: Call) -> Call:
    name = call.name.text
    if name not in SIGNATURES:
        raise _unknown(call)
    if call.truncation:
        raise InputError(
            "Only a distribution can be truncated.", "Remove this.", place=call.truncation.span
        )
    usage = f"Write it as {SIGNATURES[name]}."
    if len(call.arguments) not in _COUNTS.get(name, (1,)):
        given = counted(len(call.arguments), "argument")
        raise InputError(f"{name} cannot take {given}.", usage, place=call.span)
    names = _NAMED.get(name, ())
    slots: dict[int, Expression] = {}
    for position, argument in enumerate(call.arguments):
        label = argument.name.text if argument.name else None
        slot = names.index(label) if label in names else position
        if (label and label not in names) or slot in slots:
            raise InputError(f"{name} has no use for this argument.", usage, place=argument.span)
        slots[slot] = argument.value
    if name == "lag":
        slots.setdefault(1, syntax.Number(1, call.span))
    if sorted(slots) != list(range(len(slots))):
        raise InputError(f"{name} lacks its first argument.", usage, place=call.span)
    arguments = tuple(
        syntax.Argument(syntax.Name("by", v.span) if (name, k) == ("lag", 2) else None, v, v.span)
        for k, v in sorted(slots.items())
    )
    return Call(call.name, arguments, call.span)


def _unknown(call: Call) -> InputError:
    name = call.name
    cause = f"There is no function called {name.text}."
    if meant := _ELSEWHERE.get(name.text.lower()) or nearest(name.text, SIGNATURES):
        return swap(name.span, meant, cause, f"Did you mean {meant}?")
    if name.text in _WITHOUT:
        return InputError(cause, _WITHOUT[name.text], place=name.span)
    return InputError(
        cause,
        f"To multiply, write {name.text} * (...). "
        f"The functions are {listed(list(SIGNATURES), most=len(SIGNATURES))}.",
        place=name.span,
    )
