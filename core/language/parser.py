"""Model text to a syntax tree, one statement at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator
from functools import lru_cache
from typing import TypeVar

from core import limits
from core.cancel import checkpoint
from core.errors import InputError, Refusal, Span
from core.language import syntax
from core.language.grammar import LineReader
from core.language.misparse import check_line
from core.language.syntax import Expression, Program
from core.language.tokens import Token, split_statements, tokenize
from core.names import Spellings

T = TypeVar("T")
_INDEXED = re.compile(r"(?<![\w.])[\w.]+\[[^\[\]]*\]")
_MOST_ERRORS = 100
_DEPENDS_ON_CONTEXT = frozenset({"keep", "levels", "censored", "T", "<-", "←", "²", "-", "−", "–"})


def parse(text: str, columns: tuple[str, ...] = ()) -> Program:
    """Raises InputError at the first line that cannot be read."""
    program = parse_leniently(text, columns)
    if program.errors:
        raise program.errors[0].with_traceback(None)
    return program


@lru_cache(maxsize=4)
def parse_leniently(text: str, columns: tuple[str, ...] = ()) -> Program:
    """The lines that can be read, with an error for each of the others.

    A name with several Unicode forms takes the one in `columns`, or else the first in the text.
    """
    if len(text) > limits.MODEL_CHARACTERS:
        return Program(text, (), (), (_too_long(text),))
    tokens, comments = [], []
    for token in tokenize(text):
        checkpoint()
        if token.kind == "comment":
            comments.append(syntax.Comment(token.text.lstrip(token.text[0]).strip(), token.span))
        else:
            tokens.append(token)
    spelt = str if "".join((text, *columns)).isascii() else Spellings(columns)
    statements, errors = [], []
    for line in split_statements(tokens):
        try:
            statements.append(_parse_line(line, LineReader.statement, spelt))
        except InputError as error:
            errors.append(error)
            if len(errors) == _MOST_ERRORS:  # this is no model, so reading on only takes time
                break
    return Program(text, tuple(statements), tuple(comments), tuple(errors))


def parse_expression(
    text: str, results: Container[str] = (), spelt: Callable[[str], str] = str
) -> Expression:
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
    return _parse_line([Token("query", "", line[0].span), *line], LineReader.query, spelt)


def _too_long(text: str) -> Refusal:
    return Refusal(
        f"The text has {len(text):,} characters, and the limit is {limits.MODEL_CHARACTERS:,}.",
        "Put long lists of data in a table.",
        place=Span(0, 1, 1, 1),
    )


def _parse_line(
    line: list[Token], read: Callable[[LineReader], T], spelt: Callable[[str], str]
) -> T:
    is_plain = _DEPENDS_ON_CONTEXT.isdisjoint([token.text for token in line])
    try:
        tokens = line if is_plain else [*_in_context(_with_hyphens_joined(line))]
        return read(LineReader(tokens, spelt))
    except InputError:
        check_line(line)
        raise


def _with_hyphens_joined(line: list[Token]) -> list[Token]:
    """Straight after `~`, `Log-Normal(` is one name and no subtraction."""
    kinds = [token.kind for token in line]
    at = kinds.index("~") + 1 if "~" in kinds else len(line)
    if kinds[at : at + 4] != ["name", "-", "name", "("]:
        return line
    first, second = line[at], line[at + 2]
    if second.span.start != first.span.end + 1:
        return line
    name = Token("name", f"{first.text}-{second.text}", first.span.through(second.span))
    return [*line[:at], name, *line[at + 3 :]]


def _in_context(line: list[Token]) -> Iterator[Token]:
    """Pick out the words that are keywords only where they stand, and names anywhere else."""
    kinds = [token.kind for token in line] + [""]
    past_split = kinds[0] == "query"
    for at, token in enumerate(line):
        word, after = token.text, kinds[at + 1]
        if (
            (word == "keep" and at == 0 and after not in ("~", "=", "<-", "["))
            or (word == "levels" and at == 0 and after == "name")
            or (word == "censored" and after == "if" and at and kinds[at - 1] != "if")
            or (word == "T" and after == "[" and at and kinds[at - 1] == ")")
        ):
            past_split |= word == "keep"
            yield token._replace(kind=word)
        elif token.kind == "<-" and past_split:  # as in `x<-1`
            yield Token("<", "<", token.span._replace(end=token.span.start + 1))
            yield Token("-", "-", token.span._replace(start=token.span.end - 1))
        elif token.kind == "²":
            yield token._replace(kind="^")
            yield Token("number", "2", token.span)
        else:
            past_split |= token.kind in ("~", "=", "<-")
            yield token
