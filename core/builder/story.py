"""The data story: the comment lines that open a model, so that it is saved wherever the text is."""

from __future__ import annotations

import re

from core.errors import Edit

_OPENING = re.compile(r"\s*?((?:[ \t]*(?:#|//).*(?:\n|\Z))+)")
_MARKER = re.compile(r"^[ \t]*(?:#|//) ?")


def read_story(text: str) -> str:
    opening = _OPENING.match(text)
    if opening is None:
        return ""
    return "\n".join(_MARKER.sub("", line) for line in opening[1].removesuffix("\n").split("\n"))


def write_story(text: str, story: str) -> Edit:
    """The edit that makes `story` the opening comment, and touches nothing else."""
    lines = re.split(r"\r\n|[\r\n\u2028\u2029]", story) if story else []
    comment = "".join(f"# {line}\n" if line else "#\n" for line in lines)
    opening = _OPENING.match(text)
    if opening is None:
        return Edit(0, 0, comment + "\n" if comment else "")
    start, end = opening.span(1)
    if not comment and text[end:].startswith("\n"):
        # A later comment must not move up and become the story.
        if _OPENING.match(text, end):
            return Edit(start, end, "#\n")
        end += 1
    return Edit(start, end, comment)
