"""HTML built so that every plain string is escaped, and only `Html` passes through."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Sequence

from core.plots.figure import Cell

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_SVG_REFERENCE = re.compile(r'( id="|url\(#|href="#)')


class Html(str):
    """Text that is markup already."""


def joined(parts: Iterable[str]) -> Html:
    escaped = (p if isinstance(p, Html) else html.escape(_UNPRINTABLE.sub(" ", p)) for p in parts)
    return Html("".join(escaped))


def tag(name: str, *children: str, **attributes: str) -> Html:
    """An attribute called `class_` is written `class`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{joined([value])}"'
        for key, value in attributes.items()
        if value
    )
    return Html(f"<{name}{written}>{joined(children)}</{name}>")


def table(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], tooltips: Sequence[str] = ()
) -> Html:
    tips = tooltips or [""] * len(header)
    head = (tag("th", text, scope="col", title=tip) for text, tip in zip(header, tips, strict=True))
    body = (tag("tr", *(tag("td", _text(cell)) for cell in row)) for row in rows)
    whole = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body))
    return tag("div", whole, class_="table")


def facts(pairs: Iterable[tuple[str, str]]) -> Html:
    return tag("dl", *(joined([tag("dt", name), tag("dd", value)]) for name, value in pairs))


def inline_svg(svg: str, prefix: str) -> Html:
    """Several drawings share the page, so each one's ids get a prefix. Its text is left alone."""

    def rename(element: re.Match[str]) -> str:
        return _SVG_REFERENCE.sub(rf"\g<1>{prefix}", element[0])

    return Html(re.sub(r"<[^>]*>", rename, svg[svg.index("<svg") :]))


def _text(cell: Cell) -> str:
    return "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell)
