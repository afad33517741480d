"""Which stretches of a line of model text get which colour."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from core.language.tokens import Token, tokenize

Style = Literal["comment", "number", "label", "distribution", "function", "keyword", "target"]
_AS_TOKENS: dict[str, Style] = {"comment": "comment", "number": "number", "label": "label"}
_MOST_TOKENS = 1000  # the rest of a very long list of data stays plain


def colour_line(line: str) -> Iterator[tuple[int, int, Style]]:
    tokens = list(islice(tokenize(line), _MOST_TOKENS))
    kinds = ["", *(token.kind for token in tokens), ""]
    split = next((at for at, token in enumerate(tokens) if token.kind in ("~", "=", "<-")), 0)
    depth = 0
    for at, token in enumerate(tokens):
        depth += (token.kind == "[") - (token.kind == "]")
        style = _style(token, kinds[at], kinds[at + 2], is_target=at < split and depth == 0)
        if style is not None:
            yield token.span.start, token.span.end, style


def _style(token: Token, before: str, after: str, is_target: bool) -> Style | None:
    if token.kind in _AS_TOKENS:
        return _AS_TOKENS[token.kind]
    if token.kind in ("~", "if", "and", "or", "not"):
        return "keyword"
    if token.kind != "name":
        return None
    if (
        (token.text in ("keep", "levels") and not before and after in ("name", "not"))
        or (token.text == "censored" and after == "if")
        or (token.text == "T" and (before, after) == (")", "["))
    ):
        return "keyword"
    if after == "(":
        is_capital = token.text[0].isupper() and token.text != "Phi"
        return "distribution" if before == "~" or is_capital else "function"
    return "target" if is_target else None
