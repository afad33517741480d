"""The textbooks' row subscripts, `y[i]` and `y_i`, taken out of a program."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from core.errors import InputError
from core.language import syntax
from core.language.syntax import Expression, Index, Name, Program, Statement

ROW = "row"
_SUBSCRIPT = re.compile(r"i\b(?<![^\W_]i)")


def without_subscripts(program: Program, columns: Collection[str]) -> tuple[Statement, ...]:
    """Data and definitions lose the subscript; on a parameter it becomes `[row]`."""
    if not _SUBSCRIPT.search(program.text):
        return program.statements
    return tuple(map(_Subscripts(program.statements, columns).statement, program.statements))


class _Subscripts:
    def __init__(self, statements: tuple[Statement, ...], columns: Collection[str]) -> None:
        defined, drawn = (
            {name.text for s in statements if isinstance(s, kind) for name in s.target.names}
            for kind in (syntax.Definition, syntax.Draw)
        )
        used = {name.text for statement in statements for name in syntax.names_in(statement)}
        self.i_is_free = not any("i" in names for names in (columns, defined, drawn))
        self.row_is_free = ROW not in columns and ROW not in defined
        marked = {name for name in used if name.endswith("_i") and name[:-2]} - set(columns)
        self.valued = defined | set(columns)
        # A lone `b_i` is as likely to be a coefficient, so one other name must show the habit.
        self.marked = {
            name
            for name in marked
            if name not in defined
            and (name[:-2] in self.valued or (name[:-2] in drawn and name not in drawn))
        }
        in_the_habit = bool(self.marked)
        for name in marked - self.marked:
            is_apart = name[:-2] in self.valued or name[:-2] in drawn
            if not is_apart and (in_the_habit or name[:-2] in used):
                self.marked.add(name)
                if name in defined or (name in drawn and not in_the_habit):
                    self.valued.add(name[:-2])

    def statement(self, statement: Statement) -> Statement:
        change = self.expression
        match statement:
            case syntax.Draw():
                return syntax.Draw(
                    self.target(statement.target),
                    change(statement.distribution),  # type: ignore[arg-type]
                    statement.condition and change(statement.condition),
                    statement.censoring and change(statement.censoring),
                    statement.span,
                )
            case syntax.Definition():
                target = self.target(statement.target)
                return syntax.Definition(target, change(statement.value), statement.span)
            case syntax.Keep():
                return syntax.Keep(change(statement.condition), statement.span)
        return statement

    def target(self, target: syntax.Target) -> syntax.Target:
        changed = [
            self.expression(Index(name, target.indices, name.span) if target.indices else name)
            for name in target.names
        ]
        names = tuple(syntax.names_in(part)[0] for part in changed)
        indices = changed[0].indices if isinstance(changed[0], Index) else ()
        return replace(target, names=names, indices=indices)

    def expression(self, node: Expression) -> Expression:
        match node:
            case Name() if node.text in self.marked:
                return self.each_row(Name(node.text[:-2], node.span), node)
            case Index(indices=(Name(text="i"),)) if self.i_is_free:
                return self.each_row(node.name, node)
        return syntax.map_children(node, self.expression)

    def each_row(self, name: Name, whole: Expression) -> Expression:
        if name.text in self.valued:
            return name
        if not self.row_is_free:
            raise InputError(
                f"{name.text} is to differ on each row, but the name row is taken by a column.",
                "Index it by a column that identifies each row.",
                place=whole.span,
            )
        return Index(name, (Name(ROW, whole.span),), whole.span)
