"""LaTeX as outlines in SVG, which need no fonts. Rows are all one height, and are cached."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from xml.etree import ElementTree

from core.builder.latex import Equation, equations, with_plain_words
from core.builder.narrow import DISGUISE, UNDISGUISE, narrowed, plain
from core.cancel import checkpoint
from core.model import Model
from core.terminal import text_width

FONT_SIZE = 16
ROW_HEIGHT, BASELINE = 25, 17
_PAGE_LETTERS = 110
_TEXT_SIZE = 14
_GAP = 5
_font_in_use = Lock()  # ziamath reads glyphs from one shared file position


@dataclass(frozen=True)
class Row:
    """SVG elements, with the baseline at y = 0 and the relation starting at x = 0."""

    elements: str
    left: float  # how far it reaches on each side
    right: float


def typeset(rows: Sequence[Equation]) -> list[Row]:
    return [_row(equation) for equation in rows]


def model_svg(model: Model, colour: str = "#000") -> str:
    return rows_svg(typeset(narrowed(equations(model), _PAGE_LETTERS)), colour)


def rows_svg(rows: Sequence[Row], colour: str) -> str:
    left = max((row.left for row in rows), default=0) + 1
    width, height = left + max((row.right for row in rows), default=0) + 1, ROW_HEIGHT * len(rows)
    groups = "".join(
        f'<g transform="translate({left:.2f} {at * ROW_HEIGHT + BASELINE})">{row.elements}</g>'
        for at, row in enumerate(rows)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.2f}" height="{height}" '
        f'viewBox="0 0 {width:.2f} {height}"><g fill="{html.escape(colour)}">{groups}</g></svg>'
    )


def _row(equation: Equation) -> Row:
    checkpoint()
    left, relation, right = (
        _outlines(latex) or _as_text(latex, anchor)
        for latex, anchor in (
            (equation.left, "end"),
            (equation.relation, "start"),
            (equation.right, "start"),
        )
    )
    places = (-left[1] - _GAP, 0, max(relation[1], 12) + _GAP)
    elements = "".join(
        f'<g transform="translate({x:.2f} 0)">{piece[0]}</g>'
        for x, piece in zip(places, (left, relation, right), strict=True)
    )
    return Row(elements, -places[0], places[2] + right[1])


def _as_text(latex: str, anchor: str) -> tuple[str, float]:
    """For a script that the maths font lacks: plain text, in whatever font has it."""
    words = "".join(filter(str.isprintable, plain(latex)))
    width = 0.5 * _TEXT_SIZE * text_width(words)  # a guess, so the end by the relation is fixed
    x = width if anchor == "end" else 0
    style = f'x="{x}" text-anchor="{anchor}" font-family="serif" font-size="{_TEXT_SIZE}"'
    return f"<text {style}>{html.escape(words)}</text>", width


@lru_cache(maxsize=1024)
def _outlines(latex: str) -> tuple[str, float] | None:
    """The elements and their width, or None if the font lacks a character."""
    if not latex:
        return "", 0.0
    import ziamath
    from ziamath.tex import tex2mml

    # The converter escapes nothing, so the user's words pass through it in disguise.
    disguised = with_plain_words(latex, lambda words: words.translate(DISGUISE))
    # It would also space a minus after a bracket or a comma as a subtraction.
    tree = ElementTree.fromstring(tex2mml(re.sub(r"(\(|, )-", r"\1{-}", disguised)))
    for element in tree.iter():
        element.text = element.text and element.text.translate(UNDISGUISE).replace(" ", "\xa0")
    with _font_in_use:
        ziamath.config.svg2 = False  # Qt cannot draw <symbol>
        maths = ziamath.Math(tree, size=FONT_SIZE)
        if not all(maths.font.glyphindex(letter) for letter in latex):
            return None
        drawn = "".join(ElementTree.tostring(part, encoding="unicode") for part in maths.svgxml())
    return re.sub(r' (?:fill|stroke)="black"', "", drawn), maths.node.bbox.xmax
