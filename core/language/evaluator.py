"""Expressions in a model's scope: what a name is worth on some rows or at some levels."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from core import graph
from core.cancel import checkpoint
from core.data.table import Column
from core.distributions import Distribution
from core.errors import Edit, InputError, Span, swap
from core.fit import Array
from core.graph import Node
from core.language import grouping, slips, syntax
from core.language.formulas import Formulas, Value, held
from core.language.functions import CONSTANTS, INVERSE_LINKS
from core.language.lines import Line
from core.language.places import Factor, Levels, Place, Positions, Rows, categories
from core.language.printing import notation
from core.language.scope import Scope
from core.language.syntax import Call, Expression, Index, Name
from core.wording import counted

T = TypeVar("T")
_DEEPEST = 30  # past this, a definition is worked out first and by itself, to spare the stack
_SUMMARIES: dict[str, Callable[[Array], float]] = {
    "mean": np.mean,
    "sd": lambda values: float(np.std(values, ddof=1)) if np.ptp(values) else 0.0,
    "sum": np.sum,
    "min": np.min,
    "max": np.max,
}


class _TooDeep(Exception):
    """Carries a name, a place, and whether evaluation was lenient there."""


class Evaluator(Formulas):
    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self.scope = scope
        self.outline = scope.outline
        self.known: dict[tuple[str, Place], Value] = {}
        self.bound: dict[tuple[str, Span, Place], Distribution] = {}  # shared by `c(a, b) ~ ...`
        self._indices: dict[tuple[object, ...], Node] = {}

    def value(self, expression: Expression, place: Place) -> Value:
        if isinstance(expression, syntax.Number):
            return self.work_out(expression, place)
        return self.settled(lambda: self.work_out(expression, place))

    def node(self, expression: Expression, place: Place) -> Node:
        """A number or a vector of them; if it is data, every one is finite."""
        node = self.as_node(self.value(expression, place), expression, place)
        return self.finite(node, expression, place)

    def column(self, expression: Expression, place: Place) -> Column:
        """Data, as numbers or text, with a value for each element of `place`."""
        value = self.value(expression, place)
        if isinstance(value, Node):
            value = Column("", self.finite(value, expression, place).value)
        values, shape = value.values, (place.dim.size if place else 1,)
        values = values if values.shape == shape else np.broadcast_to(values, shape)
        return Column(notation(expression), values, value.labels)

    def settled(self, work: Callable[[], T]) -> T:
        """Do `work` without recursing far, however long a chain of definitions lies beneath it."""
        if self.depth:
            return work()
        pending: list[tuple[Name, Place, bool]] = []
        lenient = self.lenient
        while True:
            try:
                if not pending:
                    return work()
                name, place, self.lenient = pending[-1]
                self.work_out(name, place)
                pending.pop()
            except _TooDeep as deep:
                pending.append(deep.args)
            finally:
                self.lenient = lenient

    def named(self, name: Name, place: Place) -> Value:
        key = name.text, place
        if key not in self.known:
            if self.depth > _DEEPEST:
                raise _TooDeep(name, place, self.lenient)
            self.known[key] = self.look_up(name, place)
        return self.known[key]

    def look_up(self, name: Name, place: Place) -> Value:
        outline, line = self.outline, self.outline.declared.get(name.text)
        if isinstance(place, Levels) and name.text in place.names:
            at = place.names.index(name.text)
            return self.wrapped(place.factors[at].column(place.codes[at]), place)
        if line and (line.role == "parameter" or line.indices):
            return self._declared(name, line, place)
        is_column = name.text in outline.columns or outline.is_row(name.text)
        if line is None and not is_column:
            if name.text not in CONSTANTS:
                raise slips.unknown_name(outline, name, None)
            return graph.data(CONSTANTS[name.text])
        if line and not line.per_row:
            return self.defined(line, None) if place is None else self.scalar(name, line, place)
        if line and line.role == "definition":
            return self.defined(line, place)
        if not isinstance(place, Rows):
            return self._by_level(name, place)
        if outline.is_row(name.text):
            return held(place.positions + 1.0, place)
        if line and not isinstance(line.value, syntax.Items):
            return self.defined(line, place)
        column = self.source(name)
        return self.wrapped(Column(name.text, place.take(column.values), column.labels), place)

    def scalar(self, name: Name, line: Line, place: Place) -> Value:
        """A scalar definition, as seen from some rows or levels."""
        return self.named(name, None)

    def source(self, name: Name) -> Column:
        column = self.scope.column(name.text)
        assert column is not None
        return column

    def wrapped(self, column: Column, place: Place) -> Value:
        return column if column.is_text else held(column.values, place)

    def defined(self, line: Line, place: Place) -> Value:
        checkpoint()
        if line.function:
            return INVERSE_LINKS[line.function](self.numeric(line.value, place))
        return self.work_out(line.value, place)

    def _declared(self, name: Name, line: Line, place: Place) -> Value:
        """A parameter or a per-level definition, written with no index."""
        if elements := self.scope.elements.get(name.text):
            one = f"{name.text}[{', '.join(next(iter(elements)))}]"
            raise InputError(
                f"{name.text} holds several numbers.", f"Pick one, as in {one}.", place=name.span
            )
        if not line.indices:
            return self.scope.nodes[name.text]
        whole = Index(name, line.indices, name.span)
        is_own = isinstance(place, Levels) and place.names == line.index_names
        if is_own or line.per_row:
            return self.indexed(whole, place)
        raise swap(
            name.span,
            notation(whole),
            f"{name.text} has a value for each {' and '.join(line.index_names)}.",
            f"Write {notation(whole)}, or pick one level by its label.",
        )

    def _by_level(self, written: Expression, place: Place) -> Value:
        """Per-row data on a per-level line."""
        if not isinstance(place, Levels):
            raise InputError(
                f"{notation(written)} has a value on each row, and a single one is needed here.",
                f"Use a number, or a summary such as mean({notation(written)}).",
                place=written.span,
            )
        column = grouping.within_levels(self.column(written, place.rows), place, written)
        return self.wrapped(column, place)

    def indexed(self, index: Index, place: Place) -> Value:
        name = index.name.text
        line = self.outline.declared.get(name)
        if name in self.scope.elements:
            return self._element(index)
        if line is None or not line.indices:
            return self._needlessly_indexed(index, line, place)
        if len(index.indices) != len(line.indices):
            own = notation(Index(index.name, line.indices, index.span))
            cause = f"{name} is declared with {counted(len(line.indices), 'index value')}."
            raise swap(index.span, own, cause, f"Write {own}.")
        return self.at_levels(index, line, place)

    def at_levels(self, index: Index, line: Line, place: Place) -> Value:
        levels = self.levels_of(line)
        key = (levels, place, *map(notation, index.indices))
        if key not in self._indices:
            found = self.positions(index, levels, place)
            self._indices[key] = graph.index(found, place.dim if place and found.ndim else None)
        return graph.gather(self.scope.nodes[index.name.text], self._indices[key])

    def positions(self, index: Index, levels: Levels, place: Place) -> Positions:
        """The element of `levels` that each element of `place` picks."""
        if tuple(map(notation, index.indices)) == levels.names and place is levels.rows:
            return levels.members
        found = np.zeros((), dtype=np.intp)
        for part, factor in zip(index.indices, levels.factors, strict=True):
            column = self.index_value(part, place)
            codes = factor.locate(column).reshape(np.shape(column.values))
            if (codes < 0).any():
                raise grouping.not_a_level(column, codes, factor, part, place)
            found = found * len(factor.labels) + codes
        return found

    def index_value(self, part: Expression, place: Place) -> Column:
        self.outline.require_data(part)
        value = self.work_out(part, place)
        if isinstance(value, Node):
            return Column("", self.finite(value, part, place).value)
        return value

    def _element(self, index: Index) -> Node:
        elements = self.scope.elements[index.name.text]
        key = tuple(notation(part) for part in index.indices)
        if len(key) == 2 and key[0] == key[1] and any(key[0] in pair for pair in elements):
            return graph.data(1)
        if found := elements.get(key) or elements.get(key[::-1]):
            return found
        first, last = (", ".join(labels) for labels in (min(elements), [*elements][-1]))
        name = index.name.text
        raise InputError(
            f"{notation(index)} does not exist.",
            f"Pick one by number, from {name}[{first}] to {name}[{last}].",
            place=index.span,
        )

    def _needlessly_indexed(self, index: Index, line: Line | None, place: Place) -> Value:
        name = index.name
        indices = tuple(map(notation, index.indices))
        if not self.outline.is_known(name.text):
            raise slips.unknown_name(self.outline, name, None)
        is_per_row = name.text in self.outline.columns or (line is not None and line.per_row)
        is_own = isinstance(place, Levels) and set(indices) <= set(place.names)
        if is_per_row and (is_own or indices == ("row",)):
            return self.named(name, place)
        by_column = all(isinstance(part, Name) for part in index.indices)
        if line is None or line.role == "data" or not by_column:
            kind = "already gives each row its own value" if is_per_row else "is a single value"
            cause = f"{name.text} {kind}, so it takes no index."
            raise swap(index.span, notation(name), cause, f"Write {notation(name)}.")
        left = next(own for own in line.names if own.text == name.text).span
        is_alone = sum(other.span == line.span for other in self.outline.lines) == len(line.names)
        sign = "~" if line.role == "parameter" else "="
        raise InputError(
            f"{name.text} is declared with no index on line {line.span.line}, and used with one.",
            f"For one at each level, write {notation(index)} {sign} ... there.",
            place=index.span,
            edits=(Edit(left.start, left.end, notation(index)),) if is_alone else (),
        )

    def levels_of(self, line: Line) -> Levels:
        key = line.index_names, self.outline.lengths[line]
        if key not in self.scope.levels:
            rows = self.scope.used(key[1])
            coded = [self.factor(index, rows) for index in line.indices]
            self.scope.levels[key] = grouping.crossed(coded, rows, line.indices[0].span)
        return self.scope.levels[key]

    def factor(self, name: Name, rows: Rows) -> tuple[Factor, Positions]:
        """A column's levels over the rows in use, and each row's level."""
        column = self.column(name, rows)
        factor, codes = grouping.factor_of(column, name, rows, self.ordering(name))
        return self.scope.factors.setdefault((name.text, rows.length), factor), codes

    def ordering(self, expression: Expression) -> Factor | None:
        name = expression.text if isinstance(expression, Name) else None
        lines = [line for line in self.outline.with_role("levels") if line.name == name]
        if lines[1:]:
            raise slips.defined_twice(lines[1].names[0], lines[0])
        return grouping.declared_factor(lines[0]) if lines else None

    def summary(self, call: Call) -> Node:
        key = notation(call)
        if key not in self.scope.summaries:
            self.scope.summaries[key] = self.summarise(call)
        return self.scope.summaries[key]

    def summarise(self, call: Call) -> Node:
        kind, [argument] = call.name.text, call.values
        if not self.outline.is_data(argument):
            raise InputError(
                f"{kind} works on data, and {notation(argument)} depends on a parameter.",
                "Apply it to a column; after the fit, Explore can apply it to anything.",
                place=call.span,
            )
        length = self.outline.length_of(argument)
        rows = None if length is None else self.scope.used(length)
        was_lenient, self.lenient = self.lenient, self.lenient and self.skips_missing
        try:
            node = self.finite(self.numeric(argument, rows), argument, rows)
        finally:
            self.lenient = was_lenient
        values = np.broadcast_to(node.value, rows.dim.size if rows else 1)
        values = values[~np.isnan(values)] if self.skips_missing else values
        if len(values) < (2 if kind == "sd" else 1):
            raise InputError(
                f"{notation(argument)} has too few values to take its {kind}.",
                "Use a column with more rows, or write the number.",
                place=call.span,
            )
        with np.errstate(all="ignore"):
            return graph.data(_SUMMARIES[kind](values))

    skips_missing = False  # true only while the rows in use are still being chosen

    def lagged(self, call: Call, place: Place) -> Value:
        if not isinstance(place, Rows):
            return self._by_level(call, place)
        key = notation(call), place
        if key not in self.known:
            whole = self.whole(place)
            earlier = self.earlier_rows(call, whole)[place.positions]
            column = self._lenient_column(call.values[0], whole)
            values = np.where(earlier < 0, np.nan, column.values[earlier])
            self.known[key] = self.wrapped(Column(key[0], values, column.labels), place)
        return self.known[key]

    def whole(self, rows: Rows) -> Rows:
        return self.scope.whole(rows.length)

    def _lenient_column(self, expression: Expression, rows: Rows) -> Column:
        was_lenient, self.lenient = self.lenient, True
        try:
            return self.column(expression, rows)
        finally:
            self.lenient = was_lenient

    def earlier_rows(self, call: Call, whole: Rows) -> Positions:
        """The row that each row's lag comes from, or -1."""
        self.outline.require_data(call)
        steps = float(self.node(call.values[1], None).value)
        if steps < 1 or steps % 1:
            raise InputError(
                "A lag is a whole number of rows, 1 or more.",
                "Write it like lag(y, 1).",
                place=call.values[1].span,
            )
        back = int(min(steps, whole.length + 1))
        if not call.values[2:]:
            return np.maximum(whole.positions - back, -1)
        groups = categories(self._lenient_column(call.values[2], whole))[1]
        return grouping.earlier_in_group(groups, back)
