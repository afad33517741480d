"""A syntax tree back to notation, with only the brackets that it needs."""

from __future__ import annotations

from core.language import syntax
from core.language.syntax import Expression
from core.language.tokens import spell_label, spell_name
from core.wording import number_text

OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(9)
RANKS = {"or": OR, "and": AND, "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "^": POWER}
RANKS |= dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), COMPARISON)


def rank(node: Expression) -> int:
    """How tightly a node binds. It needs brackets inside anything that binds more tightly."""
    match node:
        case syntax.Chain():
            return RANKS[node.operators[0]]
        case syntax.Binary():
            return RANKS[node.operator]
        case syntax.Unary():
            return NOT if node.operator == "not" else SIGN
        case syntax.Number() if node.value < 0:
            return SIGN
    return ATOM


def notation(node: Expression, within: int = OR) -> str:
    """The text of `node`, in brackets if it binds less tightly than `within`."""
    if isinstance(node, syntax.Name):
        return spell_name(node.text)
    text = _bare(node)
    return f"({text})" if rank(node) < within else text


def _bare(node: Expression) -> str:
    own = rank(node)
    match node:
        case syntax.Number():
            return number_text(node.value)
        case syntax.Label():
            return spell_label(node.text)
        case syntax.Unary():
            return ("not " if own == NOT else "-") + notation(node.operand, own)
        case syntax.Binary() if own == POWER:
            return f"{notation(node.left, ATOM)}^{notation(node.right, SIGN)}"
        case syntax.Binary():
            return f"{notation(node.left, SUM)} {node.operator} {notation(node.right, SUM)}"
        case syntax.Chain():
            rest = zip(node.operators, node.operands[1:], strict=True)
            tail = "".join(f" {sign} {notation(operand, own + 1)}" for sign, operand in rest)
            return notation(node.operands[0], own) + tail
        case syntax.Index():
            return f"{notation(node.name)}[{', '.join(map(notation, node.indices))}]"
        case syntax.Items():
            return f"[{', '.join(map(notation, node.items))}]"
    assert isinstance(node, syntax.Call)
    arguments = ", ".join(
        (f"{argument.name.text}=" if argument.name else "") + notation(argument.value)
        for argument in node.arguments
    )
    text = f"{node.name.text}({arguments})"
    if cut := node.truncation:
        low, high = (notation(bound) if bound else "" for bound in (cut.low, cut.high))
        text += f" T[{low}, {high}]"
    return text
