"""How a table is to be read, and the questions that a reading can leave open."""

from __future__ import annotations

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from core.errors import InputError

Kind = Literal["number", "text"]
Mark = Literal[".", ","]

DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " ", "none": ""}


@dataclass(frozen=True)
class Reading:
    """The user's corrections. Whatever is left out is worked out from the file."""

    sheet: str | None = None
    delimiter: str | None = None  # " " is any run of blanks; "" makes each line one cell
    header_row: int | None = None  # from 1, as the file counts; 0 if the columns have no names
    decimal: Mark | None = None
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    missing: tuple[str, ...] = ()  # beside NA and its kin


@dataclass(frozen=True)
class Choice:
    """One answer to a doubt: a button in the window, an option on the command line."""

    label: str
    option: str
    change: Reading

    def apply(self, reading: Reading) -> Reading:
        return replace(
            reading,
            decimal=self.change.decimal or reading.decimal,
            kinds={**reading.kinds, **self.change.kinds},
            missing=(*reading.missing, *self.change.missing),
        )


@dataclass(frozen=True)
class Doubt:
    """Why a column waits for the user to choose. `row` is the first at fault, from 0."""

    cause: str
    row: int
    choices: tuple[Choice, ...]


AS_LINES = Reading(delimiter="", header_row=0)


class CannotCut(InputError):
    """A line does not fit the table. Read AS_LINES, the file can be seen and its reading set."""


class ReadingError(InputError):
    """A column in doubt was used."""

    def __init__(self, column: str, doubt: Doubt, place: str) -> None:
        offers = ", or ".join(
            f"{choice.label[0].lower()}{choice.label[1:]} ({choice.option})"
            for choice in doubt.choices
        )
        super().__init__(doubt.cause, f"Correct the table, or {offers}.", place=place)
        self.column = column
        self.doubt = doubt


def join_words(words: tuple[str, ...]) -> str:
    """As a list to edit in one box, which `split_words` reads back."""
    return ", ".join('"{}"'.format(w.replace('"', '""')) if {*w} & {*',"'} else w for w in words)


def split_words(text: str) -> tuple[str, ...]:
    words = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return tuple(filter(None, map(str.strip, words)))
