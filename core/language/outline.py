"""What each name is, what it depends on, and which rows it runs over."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from core.cancel import checkpoint
from core.data.table import Table
from core.errors import Edit, InputError
from core.language import slips, syntax
from core.language.canonical import read_lines
from core.language.functions import CONSTANTS, is_lag, is_summary
from core.language.lines import Line
from core.language.printing import notation
from core.language.spellings import parts
from core.language.subscripts import ROW, without_subscripts
from core.language.syntax import Call, Expression, Name, Program
from core.names import Spellings

ANY_ROWS = -1  # the length of `row` until something shows which rows are meant


class Outline:
    """The model's lines and how they hang together. It reads the table's names, never its cells.

    Columns and lists of one length make one set of rows, so a length identifies a set of rows.
    """

    def __init__(self, program: Program, table: Table | None) -> None:
        self.program = program
        self.columns = frozenset(table.names if table else ())
        self.table_length = len(table) if table is not None and self.columns else None
        reading = read_lines(without_subscripts(program, self.columns), self.columns)
        self.lines, self.positive, self.warnings = reading.lines, reading.positive, reading.warnings
        self.declared: dict[str, Line] = {}
        self.uses: dict[Line, tuple[str, ...]] = {line: line.uses for line in self.lines}
        self.varying: set[str] = set()  # parameters, and definitions that depend on one
        self.lengths: dict[Line, int] = {}
        checkpoint()
        self._declare()
        self._check_names()
        self.order = self._in_order()  # parameters and definitions, each after those it uses
        self._find_data()
        slips.check_outcomes(self)
        self._check_roles()
        checkpoint()
        self._find_lengths()
        self._settle()

    def with_role(self, role: str) -> list[Line]:
        return [line for line in self.lines if line.role == role]

    def spellings(self) -> Spellings:
        """For names typed after the model was built."""
        return Spellings([*self.declared, *sorted(self.columns)])

    def is_known(self, name: str) -> bool:
        return name in self.declared or name in self.columns or name in CONSTANTS or name == ROW

    def is_row(self, name: str) -> bool:
        """Whether this is the built-in `row`, which gives way to a name of the user's."""
        return name == ROW and name not in self.declared and name not in self.columns

    def is_data(self, expression: Expression) -> bool:
        return not any(name.text in self.varying for name in syntax.names_in(expression))

    def is_typed_in(self, name: str) -> bool:
        line = self.declared.get(name)
        if line is None or name in self.varying or line.indices:
            return False
        return isinstance(line.value, syntax.Items) or set(line.uses) <= set(CONSTANTS)

    def length_of(self, *expressions: Expression) -> int | None:
        """How many rows the expressions run over before any is left out; None for a scalar."""
        length = self._common(name for part in expressions for name in self.per_row_names(part))
        return self._usual_length(expressions[0]) if length == ANY_ROWS else length

    def per_row_names(self, expression: Expression) -> Iterator[tuple[Name, int]]:
        """The names that give an expression a value for each row, with their lengths."""
        pending = [expression]
        while pending:
            node = pending.pop()
            if isinstance(node, Name):
                if (length := self._name_length(node.text)) is not None:
                    yield node, length
            elif isinstance(node, syntax.Index):
                pending += reversed(node.indices)
                if any(isinstance(i, Name) and self.is_row(i.text) for i in node.indices):
                    pending.append(node.name)
            elif not isinstance(node, syntax.Number) and not is_summary(node):
                pending += reversed(syntax.children(node))

    def sources(self, *expressions: Expression) -> dict[str, Name | Call]:
        """The columns, typed-in data and lags that are read row by row, through any definitions."""
        found: dict[str, Name | Call] = {}
        seen: set[str] = set()
        pending = list(reversed(expressions))
        while pending:
            node = pending.pop()
            if isinstance(node, Call) and is_lag(node):
                found.setdefault(notation(node), node)
            elif isinstance(node, Name) and node.text not in seen:
                seen.add(node.text)
                line = self.declared.get(node.text)
                if node.text in self.columns or self.is_typed_in(node.text):
                    found[node.text] = node
                elif line and line.role != "parameter" and not line.indices:
                    pending.append(line.value)
            elif not is_summary(node):
                pending += reversed(syntax.children(node))
        return found

    def _declare(self) -> None:
        for line in self.lines:
            if line.role not in ("parameter", "definition"):
                continue
            for name in line.names:
                if name.text in self.columns:
                    raise slips.column_redefined(self, line, name)
                if name.text == ROW and not isinstance(line.value, syntax.Items):
                    cause = "row is built in: it is each row's number."
                    raise InputError(cause, "Choose another name.", place=name.span)
                if earlier := self.declared.get(name.text):
                    raise slips.defined_twice(name, earlier)
                self.declared[name.text] = line

    def _check_names(self) -> None:
        for line in self.lines:
            for name in (*line.indices, *(line.names if line.role == "levels" else ())):
                if not self.is_known(name.text):
                    raise slips.unknown_index(self, line, name)
            if not all(map(self.is_known, self.uses[line])):
                name = next(name for name in line.mentions() if not self.is_known(name.text))
                raise slips.unknown_name(self, name, line)

    def _needs(self, line: Line) -> list[Line]:
        names = (*self.uses[line], *line.index_names)
        needed = [self.declared[name] for name in names if name in self.declared]
        if line.role == "parameter" and line in needed and line.name not in line.index_names:
            shapes = [c.values[0] for c in parts(line.distribution) if c.name.text == "Density"]
            in_shapes = {name for shape in shapes for name in syntax.names_in(shape)}
            if all(name in in_shapes for name in line.mentions() if name.text == line.name):
                return [other for other in needed if other is not line or line.names[1:]]
        return needed

    def _in_order(self) -> list[Line]:
        order: dict[Line, None] = {}
        for root in self.declared.values():
            if not (self.uses[root] or root.indices):
                order[root] = None
            path = {} if root in order else {root: iter(self._needs(root))}
            while path:
                line = next(reversed(path))
                needed = next((other for other in path[line] if other not in order), None)
                if needed is None:
                    order[path.popitem()[0]] = None
                elif needed in path:
                    raise slips.cycle(list(path)[list(path).index(needed) :])
                else:
                    path[needed] = iter(self._needs(needed))
        return list(order)

    def _find_data(self) -> None:
        for line in self.order:
            if line.role == "parameter" or not self.varying.isdisjoint(self.uses[line]):
                self.varying.update(name.text for name in line.names)

    def _check_roles(self) -> None:
        for line in self.lines:
            if line.role == "observed":
                slips.check_observed(self, line)
            elif line.role == "parameter":
                slips.check_parameter(line)
            fixed = [*line.indices, *filter(None, (line.condition, line.censoring))]
            if line.role == "levels":
                fixed += line.names
            elif line.role == "keep" or isinstance(line.value, syntax.Items):
                fixed.append(line.value)
            for expression in fixed:
                self.require_data(expression)

    def require_data(self, expression: Expression) -> None:
        for name in syntax.names_in(expression):
            if name.text in self.varying:
                raise InputError(
                    f"Only data can be used here, and {name.text} is not known before the fit.",
                    "Use a column or a number.",
                    place=name.span,
                )

    def _name_length(self, name: str) -> int | None:
        if name in self.columns:
            return self.table_length
        if self.is_row(name):
            return ANY_ROWS
        line = self.declared.get(name)
        is_per_row = line and (not line.indices or line.index_names == (ROW,))
        return self.lengths.get(line) if line and is_per_row else None

    def _common(self, names: Iterable[tuple[Name, int]]) -> int | None:
        first: tuple[Name, int] | None = None
        for name, length in names:
            if first is None or first[1] == ANY_ROWS:
                first = name, length
            elif length not in (first[1], ANY_ROWS):
                raise InputError(
                    f"{name.text} has {length:,} values, but {first[0].text} has {first[1]:,}.",
                    "Lists and columns that are used together must be of one length.",
                    place=name.span,
                )
        return first[1] if first else None

    def _line_length(self, line: Line) -> int | None:
        if isinstance(line.value, syntax.Items) and line.role != "levels":
            for name, _ in self.per_row_names(line.value):
                raise InputError(
                    f"{name.text} has many values, and a list holds single ones.",
                    "Write each value out.",
                    place=name.span,
                )
            return len(line.value.items)
        if not (self.uses[line] or line.indices or line.role in _LEAVES):
            return None
        own = line.names if line.role in ("observed", "levels") else ()
        for name in (*line.indices, *(own if line.role == "levels" else ())):
            if self._name_length(name.text) is None:
                raise InputError(
                    f"{name.text} has no levels: it is not a column or a list.",
                    "Use a column of labels or whole numbers.",
                    place=name.span,
                )
        read = (*own, *line.indices, *line.expressions)
        return self._common(found for part in read for found in self.per_row_names(part))

    def _find_lengths(self) -> None:
        ordered = [*self.order, *(line for line in self.lines if line.role in _LEAVES)]
        for line in ordered:
            if (length := self._line_length(line)) is not None:
                self.lengths[line] = length
        # `theta[row]` runs over the rows of whichever line uses it.
        for line in reversed(ordered):
            if self.lengths.get(line) == ANY_ROWS:
                self.lengths[line] = self._usual_length(line.value)
            for needed in self._needs(line) if line in self.lengths else ():
                if self.lengths.get(needed) == ANY_ROWS:
                    self.lengths[needed] = self.lengths[line]

    def _usual_length(self, near: Expression) -> int:
        lists = (
            len(line.value.items)
            for line in self.declared.values()
            if isinstance(line.value, syntax.Items)
        )
        length = next(lists, None) if self.table_length is None else self.table_length
        if length is None:
            raise InputError(
                "There are no rows for row to count.",
                "Load a table, or type in a list such as y = [2, 8].",
                place=near.span,
            )
        return length

    def _settle(self) -> None:
        """Put on each Line what is now known of it."""
        used = {name for line in self.lines for name in self.uses[line]}
        settled = {line: self._settled(line, used) for line in self.lines}
        self.lines = list(settled.values())
        self.order = [settled[line] for line in self.order]
        self.declared = {name: settled[line] for name, line in self.declared.items()}
        self.lengths = {settled[line]: length for line, length in self.lengths.items()}
        self.uses = {settled[line]: names for line, names in self.uses.items()}

    def _settled(self, line: Line, used: set[str]) -> Line:
        has_rows = line in self.lengths
        if line.role == "observed" and has_rows and self._name_length(line.name) is None:
            raise InputError(
                f"{line.name} is a single value, but its distribution differs from row to row.",
                f"Give {line.name} a value for each row, or use single values on the right.",
                place=line.names[0].span,
            )
        if line.role == "parameter" and has_rows and not line.indices:
            name = line.names[-1]
            if name.text in used or len(line.names) > 1 or not self.is_row(ROW):
                column = next(self.per_row_names(line.value))[0].text
                raise InputError(
                    f"{name.text} is a single parameter, but {column} differs from row to row.",
                    f"Write {name.text}[row] for one on each row, {name.text}[group] for one at "
                    f"each level, or use a summary such as mean({column}).",
                    place=name.span,
                    edits=(Edit(name.span.end, name.span.end, "[row]"),) * (len(line.names) == 1),
                )
            # An outcome with no data yet: its prior is wanted on every row.
            line = replace(line, indices=(Name(ROW, name.span),))
        if line.role == "keep" and not has_rows:
            raise InputError(
                "This test is the same for every row.",
                "Test a column, as in keep age >= 18.",
                place=line.value.span,
            )
        is_data = line.role == "definition" and line.name not in self.varying
        per_row = has_rows and line.index_names in ((), (ROW,))
        if not is_data and not per_row:
            return line
        return replace(line, role="data" if is_data else line.role, per_row=per_row)


_LEAVES = ("observed", "keep", "levels")
