"""Mistakes and refusals that a user should read, each with a place, a cause and a mend."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of model text: `start` and `end` are offsets; `line` and `column` count from 1."""

    start: int
    end: int
    line: int
    column: int

    def through(self, last: Span) -> Span:
        return Span(self.start, last.end, self.line, self.column)

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}"


@dataclass(frozen=True)
class Edit:
    """Put `text` in place of the model text between two offsets."""

    start: int
    end: int
    text: str


class InputError(Exception):
    """Something that the user can put right. `edits`, if any, apply the mend to the model text."""

    def __init__(
        self,
        cause: str,
        mend: str = "",
        *,
        place: Span | str | None = None,
        edits: tuple[Edit, ...] = (),
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.mend = mend
        self.place = place
        self.edits = edits

    @property
    def span(self) -> Span | None:
        return self.place if isinstance(self.place, Span) else None

    @property
    def sentences(self) -> str:
        """Without the place, for showing beside it."""
        return f"{self.cause} {self.mend}".strip()

    def __str__(self) -> str:
        return f"{self.place}: {self.sentences}" if self.place else self.sentences


class Refusal(InputError):
    """The input is sound, but this engine or analysis cannot take it, or it is past a limit."""


def swap(span: Span, text: str, cause: str, mend: str) -> InputError:
    """A mistake that is mended by writing `text` in its place."""
    return InputError(cause, mend, place=span, edits=(Edit(span.start, span.end, text),))
