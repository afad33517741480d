"""Model text to a syntax tree, one statement at a time, with lark's LALR parser."""

from __future__ import annotations

import math
import re
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import lark
from lark.lexer import Lexer

from core import limits
from core.cancel import checkpoint
from core.errors import Edit, InputError, Refusal, Span
from core.language import syntax
from core.language.misparse import check_line, explain
from core.language.syntax import Expression, Program
from core.language.tokens import Token, read_name, split_statements, tokenize

_GRAMMAR = r"""
?statement: either TILDE either [IF either] [CENSORED IF either] -> draw
          | either TILDE either CENSORED IF either IF either     -> censored_draw
          | either EQUALS either                                 -> definition
          | KEEP either                                          -> keep
          | LEVELS NAME EQUALS either                            -> levels
          | QUERY either                                         -> query

?either: both (OR both)*
?both: negation (AND negation)*
?negation: comparison | NOT negation     -> unary
?comparison: sum | sum COMPARE sum       -> binary
?sum: product (PLUS product)*
?product: signed (TIMES signed)*
?signed: power | PLUS signed             -> unary
?power: atom | atom CARET signed         -> binary
?atom: NUMBER                            -> number
     | LABEL                             -> label
     | NAME                              -> name
     | OPEN list CLOSE                   -> group
     | OPEN_SQUARE [list] CLOSE_SQUARE   -> items
     | NAME OPEN [arguments] CLOSE [truncation] -> call
     | atom OPEN_SQUARE list CLOSE_SQUARE       -> index

list: either (_COMMA either)* _COMMA?
arguments: argument (_COMMA argument)* _COMMA?
argument: either | NAME EQUALS either
truncation: T OPEN_SQUARE [either] _COMMA [either] CLOSE_SQUARE

%declare TILDE EQUALS IF CENSORED KEEP LEVELS QUERY OR AND NOT COMPARE PLUS TIMES CARET T
%declare NUMBER LABEL NAME OPEN CLOSE OPEN_SQUARE CLOSE_SQUARE _COMMA STRAY
"""
_INDEXED = re.compile(r"(?<![\w.])[\w.]+\[[^\[\]]*\]")
_MOST_ERRORS = 100
_TERMINALS = {
    "name": "NAME", "number": "NUMBER", "label": "LABEL", "~": "TILDE", "=": "EQUALS",
    "<-": "EQUALS", "if": "IF", "or": "OR", "and": "AND", "not": "NOT", "+": "PLUS", "-": "PLUS",
    "*": "TIMES", "/": "TIMES", "^": "CARET", "(": "OPEN", ")": "CLOSE", "[": "OPEN_SQUARE",
    "]": "CLOSE_SQUARE", ",": "_COMMA", "keep": "KEEP", "levels": "LEVELS", "T": "T",
    "censored": "CENSORED", "query": "QUERY",
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), "COMPARE"),
}  # fmt: skip


def parse(text: str) -> Program:
    """Raises InputError at the first line that cannot be read."""
    program = parse_leniently(text)
    if program.errors:
        raise program.errors[0].with_traceback(None)
    return program


@lru_cache(maxsize=4)
def parse_leniently(text: str) -> Program:
    """The lines that can be read, with an error for each of the others."""
    if len(text) > limits.MODEL_CHARACTERS:
        return Program(text, (), (), (_too_long(text),))
    tokens = list(tokenize(text))
    comments = tuple(
        syntax.Comment(token.text.lstrip(token.text[0]).strip(), token.span)
        for token in tokens
        if token.kind == "comment"
    )
    statements, errors = [], []
    for line in split_statements([token for token in tokens if token.kind != "comment"]):
        checkpoint()
        try:
            statements.append(_parse_line(line, is_query=False))
        except InputError as error:
            errors.append(error)
            if len(errors) == _MOST_ERRORS:  # this is no model, so reading on only takes time
                break
    return Program(text, tuple(statements), comments, tuple(errors))


def parse_expression(text: str, results: Container[str] = ()) -> Expression:
    """Any of `results`, such as `a[BIG STONE]`, is read as one name just as a Fit prints it."""
    if len(text) > limits.MODEL_CHARACTERS:
        raise _too_long(text)
    masked = _INDEXED.sub(lambda it: "x" * len(it[0]) if it[0] in results else it[0], text)
    line = [
        token._replace(text=text[token.span.start : token.span.end])
        for token in tokenize(masked)
        if token.kind not in ("comment", "newline")
    ]
    if not line:
        raise InputError("The expression is empty.", "Type one, such as p < 0.5.")
    expression: Expression = _parse_line(line, is_query=True)
    return expression


def _too_long(text: str) -> Refusal:
    return Refusal(
        f"The text has {len(text):,} characters, and the limit is {limits.MODEL_CHARACTERS:,}.",
        "Put long lists of data in a table.",
        place=Span(0, 1, 1, 1),
    )


def _parse_line(line: list[Token], is_query: bool) -> Any:
    check_line(line)
    line = list(_in_context(_with_hyphens_joined(line), is_query))
    try:
        return _PARSER.parse(line)
    except lark.UnexpectedToken as error:
        at = len(line) if error.token.type == "$END" else error.token.start_pos or 0
        raise explain(line, at) from None


def _with_hyphens_joined(line: list[Token]) -> list[Token]:
    """Straight after `~`, `Log-Normal(` is one name and no subtraction."""
    kinds = [token.kind for token in line]
    at = kinds.index("~") + 1 if "~" in kinds else len(line)
    if kinds[at : at + 4] != ["name", "-", "name", "("]:
        return line
    first, second = line[at], line[at + 2]
    if second.span.start != first.span.end + 1:
        return line
    name = Token("name", f"{first.text}-{second.text}", replace(first.span, end=second.span.end))
    return [*line[:at], name, *line[at + 3 :]]


def _in_context(line: list[Token], is_query: bool) -> Iterator[Token]:
    """Pick out the words that are keywords only where they stand, and names anywhere else."""
    kinds = [token.kind for token in line] + [""]
    past_split = is_query
    if is_query:
        yield Token("query", "", line[0].span)
    for at, token in enumerate(line):
        word, after = token.text, kinds[at + 1]
        if (
            (word == "keep" and at == 0 and not is_query and after not in ("~", "=", "<-", "["))
            or (word == "levels" and at == 0 and after == "name")
            or (word == "censored" and after == "if" and at and kinds[at - 1] != "if")
            or (word == "T" and after == "[" and at and kinds[at - 1] == ")")
        ):
            past_split |= word == "keep"
            yield token._replace(kind=word)
        elif token.kind == "<-" and past_split:  # as in `x<-1`
            yield Token("<", "<", replace(token.span, end=token.span.start + 1))
            yield Token("-", "-", replace(token.span, start=token.span.end - 1))
        elif token.kind == "²":
            yield token._replace(kind="^")
            yield Token("number", "2", token.span)
        else:
            past_split |= token.kind in ("~", "=", "<-")
            yield token


class _Feed(Lexer):
    """Hands lark the tokens that are already cut."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, line: list[Token]) -> Iterator[lark.Token]:  # type: ignore[override]
        for at, token in enumerate(line):
            fed = lark.Token(_TERMINALS.get(token.kind, "STRAY"), "", at)
            fed.value = token
            yield fed


def _across(first: Any, last: Any) -> Span:
    start, end = (
        part.value.span if isinstance(part, lark.Token) else part.span for part in (first, last)
    )
    return Span(start.start, end.end, start.line, start.column)


def _name(token: lark.Token) -> syntax.Name:
    return syntax.Name(read_name(token.value.text), token.value.span)


class _Builder:
    """A method for each rule of the grammar, which lark calls as it reduces."""

    def number(self, parts: list[Any]) -> syntax.Number:
        token = parts[0].value
        if math.isinf(value := float(token.text)):
            raise InputError(
                "This number is too large.", "Keep numbers under 1e308.", place=token.span
            )
        return syntax.Number(value, token.span)

    def label(self, parts: list[Any]) -> syntax.Label:
        token = parts[0].value
        return syntax.Label(token.text[1:-1].replace('""', '"'), token.span)

    def name(self, parts: list[Any]) -> syntax.Name:
        return _name(parts[0])

    def unary(self, parts: list[Any]) -> Any:
        operator, operand, span = parts[0].value.kind, parts[1], _across(*parts)
        if operator == "+":
            return replace(operand, span=span)
        if operator == "-" and isinstance(operand, syntax.Number):
            return syntax.Number(-operand.value, span)
        return syntax.Unary(operator, operand, span)

    def binary(self, parts: list[Any]) -> syntax.Binary:
        left, operator, right = parts
        return syntax.Binary(operator.value.kind, left, right, _across(left, right))

    def sum(self, parts: list[Any]) -> syntax.Chain:
        operators = tuple(token.value.kind for token in parts[1::2])
        return syntax.Chain(tuple(parts[::2]), operators, _across(parts[0], parts[-1]))

    either = both = product = sum

    def group(self, parts: list[Any]) -> Any:
        opener, inside, closer = parts
        if len(inside) == 1:
            return replace(inside[0], span=_across(opener, closer))
        return syntax.Items(inside, _across(opener, closer), is_tuple=True)

    def items(self, parts: list[Any]) -> syntax.Items:
        return syntax.Items(parts[1] or (), _across(parts[0], parts[2]))

    def index(self, parts: list[Any]) -> syntax.Index:
        return syntax.Index(parts[0], parts[2], _across(parts[0], parts[3]))

    def call(self, parts: list[Any]) -> syntax.Call:
        name, _, arguments, closer, truncation = parts
        span = _across(name, truncation or closer)
        return syntax.Call(_name(name), arguments or (), span, truncation)

    def argument(self, parts: list[Any]) -> syntax.Argument:
        name = _name(parts[0]) if len(parts) == 3 else None
        return syntax.Argument(name, parts[-1], _across(parts[0], parts[-1]))

    def truncation(self, parts: list[Any]) -> syntax.Truncation:
        return syntax.Truncation(parts[2], parts[3], _across(parts[0], parts[4]))

    def query(self, parts: list[Any]) -> Any:
        return _checked(parts[1])

    def keep(self, parts: list[Any]) -> syntax.Keep:
        return syntax.Keep(_checked(parts[1]), _across(*parts))

    def levels(self, parts: list[Any]) -> syntax.Levels:
        labels = _as_list(parts[3])
        if not isinstance(labels, syntax.Items):
            raise InputError(
                "levels needs a list.", 'Write it as ["low", "high"].', place=labels.span
            )
        return syntax.Levels(_name(parts[1]), _checked(labels), _across(parts[0], labels))

    def definition(self, parts: list[Any]) -> syntax.Definition:
        left, _, right = parts
        return syntax.Definition(_target(left), _checked(_as_list(right)), _across(left, right))

    def draw(self, parts: list[Any]) -> syntax.Draw:
        return _draw(parts, parts[4], parts[7])

    def censored_draw(self, parts: list[Any]) -> syntax.Draw:
        return _draw(parts, parts[7], parts[5])

    def arguments(self, parts: list[Any]) -> tuple[Any, ...]:
        return tuple(parts)

    list = arguments


def _draw(parts: list[Any], condition: Any, censoring: Any) -> syntax.Draw:
    left, tilde, right = parts[:3]
    if not isinstance(right, syntax.Call):
        sign = tilde.value.span
        if isinstance(right, syntax.Name):
            raise InputError(
                "A distribution needs its arguments in brackets.",
                "Write it as in Normal(0, 1), or use = for a definition.",
                place=right.span,
            )
        raise InputError(
            "Only a distribution, such as Normal(mu, sigma), can follow ~.",
            "For a definition, write = in place of ~. For a regression formula, the window's "
            "Model from table writes the lines.",
            place=right.span,
            edits=(Edit(sign.start, sign.end, "="),),
        )
    span = _across(left, next(part for part in reversed(parts) if part is not None))
    condition, censoring = (part and _checked(part) for part in (condition, censoring))
    return syntax.Draw(_target(left), _checked(right), condition, censoring, span)


def _as_list(value: Expression) -> Expression:
    """R's `c(1, 2)` is `[1, 2]`."""
    if isinstance(value, syntax.Call) and value.name.text == "c" and not value.truncation:
        return syntax.Items(value.values, value.span)
    return value


def _checked(expression: Any) -> Any:
    """Refuse what the grammar lets through: any depth, and an index on anything."""
    parts = [expression]
    for _ in range(limits.MODEL_NESTING):
        for part in parts:
            if isinstance(part, syntax.Index) and not isinstance(part.name, syntax.Name):
                raise InputError(
                    "Only a name can take an index.", "Write a[g] or a[g, h].", place=part.span
                )
        parts = [child for part in parts for child in syntax.children(part)]
        if not parts:
            return expression
    raise Refusal(
        f"This is nested more than {limits.MODEL_NESTING} deep.",
        "Give its inner parts names on lines of their own.",
        place=parts[0].span,
    )


def _target(left: Any) -> syntax.Target:
    inner, function = left, None
    indices: tuple[Expression, ...] = ()
    if isinstance(inner, syntax.Call) and inner.name.text != "c" and len(inner.arguments) == 1:
        function, inner = inner.name, inner.values[0]
    if isinstance(inner, syntax.Index):
        indices = tuple(map(_checked, inner.indices))
        inner = inner.name
    inner = _as_list(inner)
    names: tuple[Any, ...] = inner.items if isinstance(inner, syntax.Items) else (inner,)
    if not names or not all(isinstance(name, syntax.Name) for name in names):
        raise InputError(
            "The left side must be a name, as in y, a[group] or log(y).",
            "Give this expression a name on a line of its own, and use the name here.",
            place=left.span,
        )
    return syntax.Target(names, indices, function, left.span)


_PARSER = lark.Lark(_GRAMMAR, parser="lalr", lexer=_Feed, start="statement", transformer=_Builder())
