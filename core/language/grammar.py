"""One line's tokens to its syntax tree, by recursive descent.

statement  = formula "~" formula ["if" formula] ["censored" "if" formula], in either order
           | formula "=" formula | "keep" formula | "levels" name "=" formula
formula    = atoms joined by operators, which bind as `printing.RANKS` says
atom       = number | label | name | "(" formulas ")" | "[" [formulas] "]" | atom "[" formulas "]"
           | name "(" [arguments] ")" ["T" "[" [formula] "," [formula] "]"]
argument   = [name "="] formula
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from core import limits
from core.cancel import checkpoint
from core.errors import Edit, InputError, Refusal, Span
from core.language import syntax
from core.language.misparse import explain
from core.language.printing import ATOM, COMPARISON, NOT, OR, POWER, RANKS, SIGN
from core.language.syntax import Expression, Name
from core.language.tokens import Token, read_name

T = TypeVar("T")
_EQUALS = ("=", "<-")
_DEEPEST = 2 * limits.MODEL_NESTING  # an operation and the brackets around it are a step each


class LineReader:
    """Reads its line once, as a statement or as a query."""

    def __init__(self, line: list[Token], spelt: Callable[[str], str]) -> None:
        self.line, self.spelt = line, spelt
        self.kinds = [*(token.kind for token in line), "end"]
        self.at = 0
        self.depth = 0
        self.needs_checks = len(line) > limits.MODEL_NESTING

    def query(self) -> Expression:
        self._need("query")
        return self._last_formula()

    def statement(self) -> syntax.Statement:
        first = self.line[0].span
        if self._takes("keep"):
            condition = self._last_formula()
            return syntax.Keep(condition, first.through(condition.span))
        if self._takes("levels"):
            name = self._name()
            self._need(*_EQUALS)
            labels = syntax.as_list(self._last_formula())
            if not isinstance(labels, syntax.Items):
                raise InputError(
                    "levels needs a list.", 'Write it as ["low", "high"].', place=labels.span
                )
            return syntax.Levels(name, labels, first.through(labels.span))
        left = self._formula()
        if self._takes("~"):
            return self._draw(left)
        self._need(*_EQUALS)
        value = syntax.as_list(self._last_formula())
        return syntax.Definition(self._target(left), value, first.through(value.span))

    def _takes(self, *kinds: str) -> bool:
        is_next = self.kinds[self.at] in kinds
        self.at += is_next
        return is_next

    def _need(self, *kinds: str) -> None:
        if self.kinds[self.at] not in kinds:
            raise explain(self.line, self.at)
        self.at += 1

    def _since(self, start: Span) -> Span:
        return start.through(self.line[self.at - 1].span)

    def _last_formula(self) -> Expression:
        formula = self._formula()
        self._need("end")
        return self._checked(formula)

    def _draw(self, left: Expression) -> syntax.Draw:
        tilde = self.line[self.at - 1].span
        right = self._formula()
        condition = self._formula() if self._takes("if") else None
        censoring = None
        if self._takes("censored"):
            self._need("if")
            censoring = self._formula()
            if condition is None and self._takes("if"):
                condition = self._formula()
        span = self._since(left.span)
        self._need("end")
        if not isinstance(right, syntax.Call):
            raise _no_distribution(right, tilde)
        for part in filter(None, (condition, censoring, right)):
            self._checked(part)
        return syntax.Draw(self._target(left), right, condition, censoring, span)

    def _formula(self, within: int = OR) -> Expression:
        """As far as the operators bind at least as tightly as `within`."""
        checkpoint()
        kinds, sign = self.kinds, self.kinds[self.at]
        self.depth += 1
        if self.depth > _DEEPEST:
            raise _too_deep(self.line[self.at - 1].span)
        if sign in ("+", "-") or (sign == "not" and within <= NOT):
            start, last = self.line[self.at].span, NOT if sign == "not" else SIGN
            self.at += 1
            left = _signed(sign, self._formula(last), self._since(start))
        else:
            left, last = self._atom(), ATOM
        while within <= (rank := RANKS.get(kinds[self.at], -1)) < last:
            last = rank
            if rank in (POWER, COMPARISON):
                sign = kinds[self.at]
                self.at += 1
                right = self._formula(SIGN if rank == POWER else rank + 1)
                left = syntax.Binary(sign, left, right, self._since(left.span))
                continue
            operands, signs = [left], []
            while RANKS.get(kinds[self.at]) == rank:
                signs.append(kinds[self.at])
                self.at += 1
                operands.append(self._formula(rank + 1))
            left = syntax.Chain(tuple(operands), tuple(signs), self._since(left.span))
        self.depth -= 1
        return left

    def _atom(self) -> Expression:
        atom: Expression
        if self.kinds[self.at] == "name":
            atom = self._name()
            if self.kinds[self.at] == "(":
                atom = self._call(atom)
        else:
            self._need("number", "label", "(", "[")
            kind, text, span = self.line[self.at - 1]
            if kind == "number":
                atom = _number(text, span)
            elif kind == "label":
                atom = syntax.Label(text[1:-1].replace('""', '"'), span)
            elif kind == "[":
                items = () if self._takes("]") else self._listed(self._formula, "]")
                atom = syntax.Items(items, self._since(span))
            elif len(items := self._listed(self._formula, ")")) == 1:
                atom = replace(items[0], span=self._since(span))
            else:
                atom = syntax.Items(items, self._since(span), is_tuple=True)
        while self.kinds[self.at] == "[":
            self.at += 1
            self.needs_checks |= not isinstance(atom, Name)  # right only in `(a, b)[g] ~`
            indices = self._listed(self._formula, "]")
            atom = syntax.Index(atom, indices, self._since(atom.span))  # type: ignore[arg-type]
        return atom

    def _name(self) -> Name:
        _, text, span = self.line[self.at]
        self.at += 1
        return Name(self.spelt(read_name(text)), span)

    def _listed(self, read: Callable[[], T], closer: str) -> tuple[T, ...]:
        items = [read()]
        while self._takes(",") and self.kinds[self.at] != closer:
            items.append(read())
        self._need(closer)
        return tuple(items)

    def _call(self, name: Name) -> syntax.Call:
        self.at += 1
        arguments = () if self._takes(")") else self._listed(self._argument, ")")
        cut = None
        if self._takes("T"):
            start = self.line[self.at - 1].span
            self._need("[")
            low = None if self.kinds[self.at] == "," else self._formula()
            self._need(",")
            high = None if self.kinds[self.at] == "]" else self._formula()
            self._need("]")
            cut = syntax.Truncation(low, high, self._since(start))
        return syntax.Call(name, arguments, self._since(name.span), cut)

    def _argument(self) -> syntax.Argument:
        if self.kinds[self.at] == "name" and self.kinds[self.at + 1] in _EQUALS:
            name = self._name()
            self.at += 1
            return syntax.Argument(name, self._formula(), self._since(name.span))
        value = self._formula()
        return syntax.Argument(None, value, value.span)

    def _target(self, left: Expression) -> syntax.Target:
        inner, function = left, None
        indices: tuple[Expression, ...] = ()
        if isinstance(inner, syntax.Call) and inner.name.text != "c" and len(inner.arguments) == 1:
            function, inner = inner.name, inner.values[0]
        if isinstance(inner, syntax.Index):
            indices = tuple(map(self._checked, inner.indices))
            inner = inner.name
        inner = syntax.as_list(inner)
        parts = inner.items if isinstance(inner, syntax.Items) else (inner,)
        names = tuple(part for part in parts if isinstance(part, Name))
        if not names or len(names) < len(parts):
            raise InputError(
                "The left side must be a name, as in y, a[group] or log(y).",
                "Give this expression a name on a line of its own, and use the name here.",
                place=left.span,
            )
        return syntax.Target(names, indices, function, left.span)

    def _checked(self, expression: Expression) -> Expression:
        """Refuse what the grammar lets through: too deep a tree, and an index on anything."""
        parts = [expression] if self.needs_checks else []
        for _ in range(limits.MODEL_NESTING):
            for part in parts:
                if isinstance(part, syntax.Index) and not isinstance(part.name, Name):
                    raise InputError(
                        "Only a name can take an index.", "Write a[g] or a[g, h].", place=part.span
                    )
            parts = [child for part in parts for child in syntax.children(part)]
            if not parts:
                return expression
        raise _too_deep(parts[0].span)


def _number(text: str, span: Span) -> syntax.Number:
    if math.isinf(value := float(text)):
        raise InputError("This number is too large.", "Keep numbers under 1e308.", place=span)
    return syntax.Number(value, span)


def _signed(sign: str, operand: Expression, span: Span) -> Expression:
    if sign == "+":
        return replace(operand, span=span)
    if sign == "-" and isinstance(operand, syntax.Number):
        return syntax.Number(-operand.value, span)
    return syntax.Unary(sign, operand, span)


def _too_deep(span: Span) -> Refusal:
    return Refusal(
        f"This is nested more than {limits.MODEL_NESTING} deep.",
        "Give its inner parts names on lines of their own.",
        place=span,
    )


def _no_distribution(right: Expression, tilde: Span) -> InputError:
    if isinstance(right, Name):
        return InputError(
            "A distribution needs its arguments in brackets.",
            "Write it as in Normal(0, 1), or use = for a definition.",
            place=right.span,
        )
    return InputError(
        "Only a distribution, such as Normal(mu, sigma), can follow ~.",
        "For a definition, write = in place of ~. For a regression formula, the window's "
        "Model from Table writes the lines.",
        place=right.span,
        edits=(Edit(tilde.start, tilde.end, "="),),
    )
