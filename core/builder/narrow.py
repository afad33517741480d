"""The typeset model in a narrow pane: long names lose their middles, and long rows are broken."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from core.builder.latex import Equation, with_plain_words, words
from core.terminal import text_width
from core.wording import GREEK_NAMES, shortened

_FEW_ROWS, _LEAST_LEFT = 8, 17
_NAME_LETTERS = (1_000, 25, 19, 15, 11, 9)
_SIGNS = {name: letter for letter, name in GREEK_NAMES.items()} | {
    "sim": "~", "cdot": "·", "times": "×", "le": "≤", "ge": "≥", "ne": "≠", "ldots": "…",
    "infty": "∞", "sqrt": "√", "quad": "  ",
}  # fmt: skip
_STAND_IN = 0xF0000  # a private plane, whose characters mean nothing to LaTeX or XML
DISGUISE = {code: _STAND_IN + code for code in range(128) if not chr(code).isalnum()}
UNDISGUISE = {stand_in: code for code, stand_in in DISGUISE.items()}
_INDENT = r"\quad "
_BREAK = re.compile(r"[{}]|(?<=,) | (?=[-+] |\\cdot )")


def gathered(rows: Sequence[Equation]) -> list[Equation]:
    """In a long model, neighbours with the same prior share a row, as in a textbook."""
    if len(rows) <= _FEW_ROWS:
        return list(rows)
    # A longer left side would push every row's sign to the right.
    room = max(_LEAST_LEFT, *(_width(row.left) for row in rows))
    shared = [rows[0]]
    for row, following in zip(rows[1:], [*rows[2:], None], strict=True):
        last, is_whole = shared[-1], following is None or bool(following.left)
        is_alike = (last.relation, last.right) == (row.relation, row.right)
        left = f"{last.left}, {row.left}"
        if is_alike and is_whole and row.relation == r"\sim" and _width(left) <= room:
            shared[-1] = replace(last, left=left, source=f"{last.source}; {row.source}")
        else:
            shared.append(row)
    return shared


def narrowed(rows: Sequence[Equation], letters: int) -> list[Equation]:
    """Rows that are together about `letters` wide, with as much of each name as that allows."""
    for most in _NAME_LETTERS:
        shorten = partial(with_plain_words, change=partial(_short_words, most=most))
        short = [replace(row, left=shorten(row.left), right=shorten(row.right)) for row in rows]
        room = letters - max((_width(row.left) for row in short), default=0) - 3
        pieces = [list(_pieces(row.right)) for row in short]
        if all(_width(piece) + 2 <= room for row in pieces for piece in row):
            break
    broken = []
    for row, parts in zip(short, pieces, strict=True):
        first, *rest = _filled(parts, room)
        broken += [replace(row, right=first), *(Equation("", "", each) for each in rest)]
    return broken


def plain(latex: str) -> str:
    """As near to what it shows as plain text can come."""
    text = with_plain_words(latex, lambda each: each.translate(DISGUISE))
    text = re.sub(r"\\([A-Za-z]+|.)", lambda found: _SIGNS.get(found[1], ""), text)
    while (bracketed := re.sub(r"(_?)\{([^{}]*)\}", _bracket, text)) != text:
        text = bracketed
    return text.translate(UNDISGUISE)


def _bracket(group: re.Match[str]) -> str:
    return f"[{group[2]}]" if group[1] else group[2]


def _short_words(text: str, most: int) -> str:
    wide = max(text_width(text) / max(len(text), 1), 1)
    return words(shortened(text, round(most / wide))).removeprefix(r"\text{")[:-1]


def _width(latex: str) -> float:
    """Subscripts are smaller, and have no brackets."""
    text = plain(latex)
    return text_width(text) - 0.3 * sum(text_width(low) + 4 for low in re.findall(r"\[.*?\]", text))


def _pieces(latex: str) -> Iterator[str]:
    """Parted wherever a row may break: outside braces, after a comma or before a sign."""
    depth = start = 0
    for found in _BREAK.finditer(re.sub(r"\\[{},]", "..", latex)):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if found[0] == " " and not depth and latex[start : found.start()] != _INDENT.strip():
            yield latex[start : found.start()]
            start = found.end()
    yield latex[start:]


def _filled(pieces: Sequence[str], room: float) -> list[str]:
    lines = [pieces[0]]
    for piece in pieces[1:]:
        if _width(f"{lines[-1]} {piece}") <= room:
            lines[-1] += f" {piece}"
        else:
            lines.append(_INDENT + piece)
    return lines
