"""A table inside a project: as read, with its cells as written, and without its file's path."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from core.data.reading import Choice, Doubt, Mark, Reading
from core.data.table import Column, Layout, Table
from core.files.project.checks import Damaged, array, expect, floats, items, optional
from core.fit import Record

_MARKS: dict[str | None, Mark | None] = {".": ".", ",": ",", None: None}


def describe_table(table: Table) -> Record:
    return {
        "name": table.name,
        "edited": table.edited,
        "reading": asdict(table.reading),
        "layout": vars(table.layout),
        "columns": [_describe_column(column) for column in table.columns],
    }


def table_from(record: Record) -> Table:
    described = items(record["columns"], dict)
    rows = len(described[0]["values"]) if described else 0
    table = Table(
        tuple(_column_from(column, rows) for column in described),
        expect(record["name"], str),
        _reading_from(record["reading"]),
        _layout_from(record["layout"], rows),
        edited=expect(record["edited"], bool),
    )
    if len(set(table.names)) < len(table.names):
        raise Damaged("two columns of its table have one name")
    return table


def _describe_column(column: Column) -> Record:
    return {
        "name": column.name,
        "values": column.values,
        "labels": column.labels,
        "is_yes_no": column.is_yes_no,
        "decimal": column.decimal,
        "doubt": column.doubt and asdict(column.doubt),
        "cells": None if column.cells is None else _encoded(column.cells),
    }


def _encoded(text: str) -> Any:
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def _column_from(record: Record, rows: int) -> Column:
    values = floats(record["values"], rows)
    labels = None if record["labels"] is None else items(record["labels"], str)
    if labels is not None:
        # These become indices in compiled code, which checks no bounds.
        codes = values[~np.isnan(values)]
        is_sound = ((codes >= 0) & (codes < len(labels)) & (codes == np.rint(codes))).all()
        if not is_sound or len(set(labels)) < len(labels):
            raise Damaged("a column of its table has values that are none of its labels")
    cells = None
    if record["cells"] is not None:
        cells = str(array(record["cells"], "u", None).data, "utf-8", "surrogatepass")
        if cells.count("\0") != rows - 1:
            raise Damaged("the columns of its table differ in length")
    return Column(
        expect(record["name"], str),
        values,
        labels,
        expect(record["is_yes_no"], bool),
        _MARKS[record["decimal"]],
        None if record["doubt"] is None else _doubt_from(record["doubt"], rows),
        cells,
    )


def _doubt_from(record: Record, rows: int) -> Doubt:
    choices = tuple(
        Choice(expect(c["label"], str), expect(c["option"], str), _reading_from(c["change"]))
        for c in items(record["choices"], dict)
    )
    return Doubt(expect(record["cause"], str), range(rows)[expect(record["row"], int)], choices)


def _reading_from(record: Record) -> Reading:
    kinds = expect(record["kinds"], dict)
    if not set(kinds.values()) <= {"number", "text"}:
        raise Damaged("a column of its table is of an unknown kind")
    return Reading(
        sheet=optional(record["sheet"], str),
        delimiter=optional(record["delimiter"], str),
        header_row=optional(record["header_row"], int),
        decimal=_MARKS[record["decimal"]],
        kinds=kinds,
        missing=items(record["missing"], str),
    )


def _layout_from(record: Record, rows: int) -> Layout:
    return Layout(
        sheets=items(record["sheets"], str),
        sheet=optional(record["sheet"], str),
        delimiter=optional(record["delimiter"], str),
        header_row=expect(record["header_row"], int),
        lines=None if record["lines"] is None else array(record["lines"], "i", rows),
        repeated=items(record["repeated"], str),
        notes=items(record["notes"], str),
    )
