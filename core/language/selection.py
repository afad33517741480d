"""Which rows a model uses: `keep` first, then missing values, then lags."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from core.data.table import Column
from core.errors import InputError
from core.graph import Node
from core.language import syntax
from core.language.evaluator import Evaluator
from core.language.formulas import Value
from core.language.functions import is_lag
from core.language.lines import Line
from core.language.places import Place, label_number
from core.language.printing import notation
from core.language.scope import Scope
from core.language.syntax import Call, Expression
from core.model import LeftOut, RowUse
from core.wording import listed, number_text

Mask = NDArray[np.bool_]


def choose_rows(scope: Scope) -> RowUse:
    """Fill in the scope's typed-in lists and its rows in use."""
    outline = scope.outline
    chooser = _Chooser(Scope(outline, scope.table, scope.lists, wholes=scope.wholes))
    for line in outline.order:
        if isinstance(line.value, syntax.Items):
            scope.lists[line.name] = chooser.typed_in(line.name, line.value)
    names = {name: None for line in outline.lines for name in _names_read(line, outline.uses[line])}
    columns = [column for name in names if (column := scope.column(name)) is not None]
    lags = chooser.lags()
    reasons = {}
    for length in {len(column.values) for column in columns} | set(outline.lengths.values()):
        own = [column for column in columns if len(column.values) == length]
        reasons[length] = chooser.reasons(length, own, lags.get(length, []))
        scope.rows[length] = scope.whole(length).where(reasons[length] == LeftOut.USED.value)
    if not reasons:
        return RowUse(used=len(outline.with_role("observed")))
    counts = np.bincount(np.concatenate([*reasons.values()]), minlength=4)
    used, missing, not_kept, no_lag = counts.tolist()
    reads_table = not outline.columns.isdisjoint(names)
    of_table = reasons.get(outline.table_length or 0) if reads_table else None
    return RowUse(used, missing, not_kept, no_lag, of_table)


def _names_read(line: Line, uses: tuple[str, ...]) -> tuple[str, ...]:
    return (*([line.name] if line.role == "observed" else []), *line.index_names, *uses)


class _Chooser(Evaluator):
    """Works on every row of the file, where values may be missing."""

    skips_missing = True

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.lenient = True
        self.absent: dict[str, Mask] = {}  # for each lag

    def at_levels(self, index: syntax.Index, line: Line, place: Place) -> Value:
        raise InputError(
            f"{line.name} depends on which rows are used, so it cannot help to choose them.",
            f"Define {line.name} with no index.",
            place=index.span,
        )

    def typed_in(self, name: str, items: syntax.Items) -> Column:
        values = [self._item(item) for item in items.items]
        words = [value for value in values if isinstance(value, str)]
        if not words:
            return Column.of(name, values)
        if all(word.isalpha() and label_number(word) is not None for word in words):
            return Column.of(name, [label_number(v) if isinstance(v, str) else v for v in values])
        texts = [v if isinstance(v, str) else None if v != v else number_text(v) for v in values]
        return Column.of(name, texts)

    def _item(self, item: Expression) -> float | str:
        if isinstance(item, syntax.Number):
            return item.value
        self.lenient = False
        column = self.column(item, None)
        self.lenient = True
        return column.text(0) if column.is_text else float(column.values[0])

    def lags(self) -> dict[int, list[Mask]]:
        """For each length, the rows on which each lag has no value."""
        found: dict[int, list[Mask]] = {}
        if "lag" not in self.outline.program.text:
            return found
        for line in dict.fromkeys([*self.outline.order, *self.outline.lines]):
            nodes = [node for part in line.expressions for node in syntax.walk(part)]
            for call in reversed(nodes):  # the inner lag first
                if isinstance(call, Call) and is_lag(call):
                    length = self.outline.length_of(call)
                    if length is None:
                        raise InputError(
                            "lag needs a column.", "Write it like lag(y, 1).", place=call.span
                        )
                    earlier = self.earlier_rows(call, self.scope.whole(length))
                    absent = (earlier < 0) | self._unknown(call.values[0], length)[earlier]
                    self.absent[notation(call)] = absent
                    found.setdefault(length, []).append(absent)
        return found

    def _unknown(self, expression: Expression, length: int) -> Mask:
        unknown = np.zeros(length, dtype=bool)
        for name in self.outline.sources(expression):
            if name in self.absent:
                unknown |= self.absent[name]
            elif (column := self.scope.column(name)) is not None:
                unknown |= np.isnan(column.values)
        return unknown

    def reasons(self, length: int, columns: list[Column], lags: list[Mask]) -> NDArray[np.int8]:
        reasons = np.zeros(length, dtype=np.int8)
        for absent in lags:
            reasons[absent] = LeftOut.NO_LAG
        gappy = [column for column in columns if column.missing]
        for column in gappy:
            reasons[np.isnan(column.values)] = LeftOut.MISSING
        lines = [line for line in self.outline.lines if self.outline.lengths.get(line) == length]
        tests = [line for line in lines if line.role == "keep"]
        for line in tests:
            passed: Node = self.node(line.value, self.scope.whole(length))
            reasons[(passed.value == 0) & ~self._unknown(line.value, length)] = LeftOut.NOT_KEPT
        if np.count_nonzero(reasons) == length:
            raise _no_rows(reasons, tests or lines or self.outline.lines, gappy)
        return reasons


def _no_rows(reasons: NDArray[np.int8], lines: list[Line], gappy: list[Column]) -> InputError:
    if not len(reasons):
        cause, mend = "The table has no rows.", "Load one that has some."
    elif (reasons == LeftOut.NOT_KEPT).all():
        cause, mend = "No row passes keep.", "Loosen the test."
    elif (reasons == LeftOut.NO_LAG).any():
        cause, mend = "No row is left that has a value for every lag.", "Use shorter lags."
    else:
        names = listed([column.name for column in sorted(gappy, key=lambda c: -c.missing)])
        cause = f"Every row that is kept has a missing value, in {names}."
        mend = "Fill them in, or leave the emptiest column out of the model."
    return InputError(cause, mend, place=lines[0].span)
