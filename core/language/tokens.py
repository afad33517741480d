"""Model text as tokens, and tokens as the lines that each hold one statement."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from core.errors import Span

_NAME = r"[^\W\d²](?:[^\W²]|[\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e]|\.(?![*/]))*"
_TOKEN = re.compile(
    rf"""(?:[^\S\r\n\u2028\u2029]|[\ufeff\u200b])*(?:
      (?P<name>{_NAME}|`[^`\r\n]+`)
    | (?P<number>(?:[0-9]+(?:\.(?![*/])[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<newline>\r\n|[\r\n\u2028\u2029])
    | (?P<comment>(?:\#|//)[^\r\n\u2028\u2029]*)
    | (?P<label>"(?:[^"\r\n]|"")*"|'[^'\r\n]*'|“[^“”\r\n]*”|‘[^‘’\r\n]*’)
    | (?P<sign><-|<=|>=|==|!=|\*\*|\.\*|\./|&&|\|\||[-+*/^<>=~,;()\[\]{{}}&|!−–×·≤≥≠∼←²])
    | (?P<stray>.)
    | $)""",
    re.VERBOSE,
)
_PLAIN_NAME = re.compile(_NAME)
_SAME_AS = {
    "**": "^", ".*": "*", "./": "/", "&&": "and", "&": "and", "||": "or", "|": "or", "!": "not",
    "−": "-", "–": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!=", "∼": "~", "←": "<-",
}  # fmt: skip
_RESERVED = frozenset({"and", "or", "not", "if"})
_JOINS = frozenset({"+", "-", "*", "/", "^", "and", "or"})
_SPLITS = frozenset({"~", "=", "<-"})
_DATA_LIST = ["data", "=", "list", "("]
CLOSERS = {"(": ")", "[": "]", "{": "}"}
_PUNCTUATION = frozenset({"newline", ",", ";", *_SPLITS, *CLOSERS, *CLOSERS.values()})


class Token(NamedTuple):
    """`kind` is "name", "number", "label", "comment", "newline", "stray", or the sign itself."""

    kind: str
    text: str
    span: Span


def tokenize(text: str) -> Iterator[Token]:
    """Every token, comments included. It never raises, so it also serves for highlighting."""
    line, line_start = 1, 0
    for found in _TOKEN.finditer(text):
        if (kind := found.lastgroup) is None:
            continue
        start, end = found.span(kind)
        word = text[start:end]
        if kind == "sign" or word in _RESERVED:
            kind = _SAME_AS.get(word, word)
        yield Token(kind, word, Span(start, end, line, start - line_start + 1))
        if kind == "newline":
            line, line_start = line + 1, end


def read_name(word: str) -> str:
    return unicodedata.normalize("NFC", word.strip("`"))


def spell_name(name: str) -> str:
    """A name as model text: in backticks if it needs them."""
    return name if _PLAIN_NAME.fullmatch(name) and name not in _RESERVED else f"`{name}`"


def spell_label(label: str) -> str:
    return '"' + label.replace('"', '""') + '"'


def split_statements(tokens: list[Token]) -> list[list[Token]]:
    """Cut at each line end, `,` or `;` that no bracket holds. Comments must be gone already."""
    return _cut(_unwrap(tokens))


def _cut(tokens: list[Token]) -> list[list[Token]]:
    lines: list[list[Token]] = []
    line: list[Token] = []
    depth, has_split = 0, False
    for token in [*tokens, None]:
        if token and token.kind not in _PUNCTUATION:
            line.append(token)
            continue
        is_given = not has_split and len(line) > 1 and line[1].text == "|"  # as in `y | mu, s ~`
        ends = ("newline", ";") if is_given else ("newline", ",", ";")
        if token is None or (depth == 0 and token.kind in ends):
            if line and lines and not has_split and _carries_on(lines[-1], line):
                lines[-1] += line
            elif line:
                lines.append(line)
            line, has_split = [], False
        elif token.kind != "newline":
            if token.kind == "~" and depth and (cut := _line_start(line, token)):
                # No bracket may hold a `~`, so an earlier line left one open.
                lines.append(line[:cut])
                line, depth = line[cut:], 0
            has_split |= depth == 0 and token.kind in _SPLITS
            depth = max(0, depth + (token.kind in CLOSERS) - (token.kind in CLOSERS.values()))
            line.append(token)
    return lines


def _line_start(line: list[Token], token: Token) -> int:
    """The position in `line` of the first token on the same line of text as `token`."""
    if line[0].span.line == token.span.line:
        return 0
    start = len(line)
    while line[start - 1].span.line == token.span.line:
        start -= 1
    return start


def _carries_on(before: list[Token], after: list[Token]) -> bool:
    """R and Stan let a long formula break at an operator."""
    is_new_line = after[0].span.line > before[-1].span.line
    is_joined = before[-1].kind in _JOINS | _SPLITS or after[0].kind in _JOINS
    return is_new_line and is_joined and after[0].text != "keep"


def _unwrap(tokens: list[Token]) -> list[Token]:
    """Take away an enclosing `model { }` or `alist( )`, and any `m <- quap( )` around it."""
    words = [token.text for token in tokens]
    if "alist" not in words and "model" not in words:
        return tokens
    pairs = enumerate(pairwise(words))
    at = next((at for at, pair in pairs if pair in (("alist", "("), ("model", "{"))), None)
    if at is None or (closer := _closer(words, at + 1)) is None:
        return tokens
    start, end = at, closer
    before = [k for k in range(at) if tokens[k].kind != "newline"][-2:]
    if [words[k] for k in before] in (["quap", "("], ["ulam", "("]):
        start, end = before[0], _closer(words, before[1]) or closer
    if start >= 2 and tokens[start - 1].kind in ("=", "<-"):
        start -= 2
    typed_in = _typed_data(tokens[closer:end])
    return tokens[:start] + tokens[at + 2 : closer] + typed_in + tokens[end + 1 :]


def _typed_data(options: list[Token]) -> list[Token]:
    """The numbers in a call's `data=list(W=6, L=3)`, as statements. Columns need no listing."""
    words = [token.text for token in options]
    at = next((at for at in range(len(words)) if words[at : at + 4] == _DATA_LIST), None)
    if at is None:
        return []
    kept: list[Token] = []
    for item in _cut(options[at + 4 : _closer(words, at + 3)]):
        if item[2:] and all(token.kind != "name" or token.text == "c" for token in item[2:]):
            kept += [item[0]._replace(kind=";"), *item]
    return kept


def _closer(words: list[str], opener: int) -> int | None:
    depth = 0
    for at in range(opener, len(words)):
        depth += (words[at] == words[opener]) - (words[at] == CLOSERS[words[opener]])
        if depth == 0:
            return at
    return None
