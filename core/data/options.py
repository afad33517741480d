"""A table's reading as command-line options, which the messages about tables name."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from core.data.reading import DELIMITERS, Kind, Mark, Reading

_MARKS: dict[str, Mark] = {"point": ".", "comma": ",", ".": ".", ",": ","}


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the table (worked out from the file unless given)")
    group.add_argument("--sheet", metavar="NAME", help="a spreadsheet's sheet, by name or number")
    group.add_argument("--delimiter", type=_delimiter, metavar="D", help=", ".join(DELIMITERS))
    group.add_argument("--decimal", choices=_MARKS, metavar="point|comma", help="the decimal mark")
    group.add_argument(
        "--header-row", type=_row, metavar="N", help="the line of column names; 0 if there is none"
    )
    group.add_argument(
        "--column",
        type=_kind,
        action="append",
        default=[],
        metavar="NAME=number|text",
        help="a column's kind; repeatable",
    )
    group.add_argument(
        "--missing",
        action="append",
        default=[],
        metavar="WORD",
        help="another word or number that marks a missing value; repeatable",
    )


def reading_from(arguments: Namespace) -> Reading:
    return Reading(
        sheet=arguments.sheet,
        delimiter=arguments.delimiter,
        header_row=arguments.header_row,
        decimal=_MARKS.get(arguments.decimal),
        kinds=dict(arguments.column),
        missing=tuple(arguments.missing),
    )


def _delimiter(text: str) -> str:
    delimiter = (DELIMITERS | {"\\t": "\t"}).get(text, text)
    if len(delimiter) > 1 or delimiter in ('"', "\n", "\r"):
        raise ArgumentTypeError(f"give one character, or one of {', '.join(DELIMITERS)}")
    return delimiter


def _row(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise ArgumentTypeError("give a line's number, or 0 if the columns have no names")
    return int(text)


def _kind(text: str) -> tuple[str, Kind]:
    name, _, kind = text.rpartition("=")
    if not name or kind not in ("number", "text"):
        raise ArgumentTypeError("write NAME=number or NAME=text")
    return name, "number" if kind == "number" else "text"
