"""A model as a textbook would print it, in LaTeX."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from core.cancel import checkpoint
from core.language import syntax
from core.language.lines import Line
from core.language.printing import ATOM, COMPARISON, NOT, OR, POWER, PRODUCT, SUM, rank
from core.language.syntax import Expression
from core.latex_text import ESCAPES, latex_text
from core.model import Model
from core.wording import GREEK_NAMES, number_text

_LETTERS = {key: f"\\{name}" for letter, name in GREEK_NAMES.items() for key in (letter, name)}
_SIGNS = {
    "<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne", "and": r"\text{ and }",
    "or": r"\text{ or }",
}  # fmt: skip
_MOST_ITEMS = 8
_TERMS_A_ROW = 3


@dataclass(frozen=True)
class Equation:
    """One row of the display. A long sum goes on in rows that have no left side."""

    left: str
    relation: str
    right: str
    source: str = ""  # the statement in the notation, on its first row


def model_latex(model: Model) -> str:
    rows = [f"  {row.left} &{row.relation} {row.right}" for row in equations(model)]
    body = with_plain_words(" \\\\\n".join(rows), latex_text)
    return f"\\begin{{align*}}\n{body}\n\\end{{align*}}\n"


def equations(model: Model) -> list[Equation]:
    writer, rows = _Writer(model), []
    for line in model.lines:
        checkpoint()
        first, *rest = writer.equations(line)
        rows += [replace(first, source=str(line)), *rest]
    return rows


def with_plain_words(latex: str, change: Callable[[str], str]) -> str:
    """`latex` with `change` applied to the user's own words, as they were before escaping."""
    signs = {escape: sign for sign, escape in ESCAPES.items()}
    escape = "|".join(map(re.escape, signs))

    def changed(found: re.Match[str]) -> str:
        return rf"\text{{{change(re.sub(escape, lambda each: signs[each[0]], found[1]))}}}"

    return re.sub(rf"\\text\{{((?:{escape}|[^{{}}\\])*)\}}", changed, latex)


def words(text: str) -> str:
    return r"\text{" + "".join(ESCAPES.get(letter, letter) for letter in text) + "}"


def _letter(name: str) -> str | None:
    return _LETTERS.get(name) or (
        name if len(name) == 1 and name.isascii() and name.isalpha() else None
    )


def _symbol(name: str) -> tuple[str, list[str]]:
    """A name's body and subscripts: `a_bar` has a bar, and `sigma_a` and `b2` a subscript."""
    parts = re.fullmatch(r"([^\W\d_]+)(?:_([^\W_]\w*)|([0-9]+))?", name)
    body = _letter(parts[1]) if parts else None
    if parts and parts[2] and body is None and len(parts[1]) == 2:  # such as sd_a
        body = words(parts[1])
    if parts is None or body is None:
        return words(name), []
    tail = parts[2] or parts[3]
    if tail in ("bar", "hat", "tilde"):
        return f"\\{tail}{{{body}}}", []
    return body, [tail if tail.isdecimal() else _letter(tail) or words(tail)] if tail else []


def _number(value: float) -> str:
    mantissa, _, power = number_text(value).partition("e")
    if mantissa == "nan":
        return words("NA")
    return f"{mantissa} \\times 10^{{{int(power)}}}" if power else mantissa


class _Writer:
    def __init__(self, model: Model) -> None:
        self.per_row = set(model.table.names if model.table else ())
        self.per_row.update(
            line.name
            for line in model.lines
            if line.per_row and line.names and not line.indices and line.role != "levels"
        )

    def equations(self, line: Line) -> list[Equation]:
        if line.role == "keep":
            return [Equation(words("keep"), ":", self.write(line.value))]
        is_list = isinstance(line.value, syntax.Items)
        indices = [
            "i" if name == "row" else _letter(name) or words(name) for name in line.index_names
        ]
        names = [self.name(name.text, indices, on_rows=not is_list) for name in line.names]
        left = names[0] if len(names) == 1 else f"({', '.join(names)})"
        if line.function:
            left = rf"\mathrm{{{line.function}}}({left})"
        if line.role == "levels" and isinstance(line.value, syntax.Items):
            return [Equation(left, ":", " < ".join(self.items(line.value)))]
        if line.role in ("data", "definition"):
            first, *rest = self.rows_of(line.value)
            return [Equation(left, "=", first), *(Equation("", "", rf"\quad {r}") for r in rest)]
        rows = [Equation(left, r"\sim", self.write(line.value))]
        for word, test in (("if ", line.condition), ("censored if ", line.censoring)):
            if test is not None:
                rows.append(Equation("", "", rf"\quad {words(word)} {self.write(test)}"))
        return rows

    def rows_of(self, node: Expression) -> list[str]:
        if not isinstance(node, syntax.Chain) or rank(node) != SUM:
            return [self.write(node)]
        signs = ("", *(f"{sign} " for sign in node.operators))
        terms = [s + self.write(o, PRODUCT) for s, o in zip(signs, node.operands, strict=True)]
        return [
            " ".join(terms[at : at + _TERMS_A_ROW]) for at in range(0, len(terms), _TERMS_A_ROW)
        ]

    def name(self, name: str, indices: list[str], on_rows: bool = True) -> str:
        if name == "row":
            return "i"
        body, subscripts = _symbol(name)
        subscripts += indices or (["i"] if on_rows and name in self.per_row else [])
        return f"{body}_{{{','.join(subscripts)}}}" if subscripts else body

    def index(self, node: Expression) -> str:
        if isinstance(node, syntax.Name) and node.text in self.per_row:
            return f"{_letter(node.text) or words(node.text)}[i]"
        return self.write(node)

    def items(self, node: syntax.Items) -> list[str]:
        if len(node.items) <= _MOST_ITEMS:
            return [self.write(item) for item in node.items]
        return [*map(self.write, node.items[:4]), r"\ldots", self.write(node.items[-1])]

    def write(self, node: Expression, within: int = OR) -> str:
        text = self._bare(node)
        return f"({text})" if rank(node) < within else text

    def _bare(self, node: Expression) -> str:
        own = rank(node)
        match node:
            case syntax.Number():
                return _number(node.value)
            case syntax.Label():
                return words(node.text)
            case syntax.Name():
                return self.name(node.text, [])
            case syntax.Unary():
                return (words("not ") if own == NOT else "-") + self.write(node.operand, own)
            case syntax.Binary() if own == POWER:
                return f"{{{self.write(node.left, ATOM)}}}^{{{self.write(node.right)}}}"
            case syntax.Binary():
                sign = _SIGNS.get(node.operator, node.operator)
                return f"{self.write(node.left, SUM)} {sign} {self.write(node.right, SUM)}"
            case syntax.Chain():
                return self._chain(node, own)
            case syntax.Index():
                return self.name(node.name.text, [self.index(index) for index in node.indices])
            case syntax.Items():
                # In braces, a minus is set as a sign, not as a subtraction.
                items = (f"{{{item}}}" if item[:1] == "-" else item for item in self.items(node))
                return f"[{', '.join(items)}]"
        return self._call(node)

    def _chain(self, node: syntax.Chain, own: int) -> str:
        text = written = self.write(node.operands[0], own)
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            is_product = operator in "*/"
            after_word = written.startswith(r"\text")
            written = self.write(operand, POWER if is_product else max(own + 1, COMPARISON))
            sign = _SIGNS.get(operator, operator)
            if operator == "*":
                # Side by side, two numbers or words would read as one, and a / b c as a / (b c).
                is_clear = not written.lstrip("{")[0].isdigit() and "/" not in node.operators
                sign = r"\," if is_clear and not after_word else r"\cdot"
            text += f" {sign} {written}"
        return text

    def _call(self, call: syntax.Call) -> str:
        name = call.name.text
        match name, call.values:
            case "sqrt", (inside,):
                return rf"\sqrt{{{self.write(inside)}}}"
            case "abs", (inside,):
                return f"|{self.write(inside)}|"
            case "mean", (syntax.Name(text),):
                return rf"\overline{{{self.name(text, [], on_rows=False)}}}"
        head = {"inv_logit": r"\mathrm{logit}^{-1}", "Phi": r"\Phi"}.get(
            name, rf"\mathrm{{{name}}}"
        )
        text = f"{head}({', '.join(map(self.write, call.values))})"
        if cut := call.truncation:
            low = self.write(cut.low) if cut.low else r"-\infty"
            high = self.write(cut.high) if cut.high else r"\infty"
            text += rf"\ \mathrm{{T}}[{low}, {high}]"
        return text
