"""What writing a Stan program and a PyMC script have in common: names, data and formulas.

Arithmetic is written out as the user wrote it. Whatever needs the table itself (text, levels, lags,
means) is worked out here and handed over as data.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from core.cancel import checkpoint
from core.distributions import FAMILIES, Density
from core.errors import Refusal
from core.files.programs.code import Code, applied, kind_of
from core.files.programs.names import Names, legal, remark
from core.fit import Array
from core.graph import data, substitute
from core.language import syntax
from core.language.build import is_whole_number
from core.language.distributions import Binder
from core.language.evaluator import Evaluator
from core.language.functions import ELEMENTWISE, is_summary
from core.language.lines import Line
from core.language.places import Levels, Place, Rows
from core.language.printing import ATOM, COMPARISON, PRODUCT, SIGN, SUM, notation, rank
from core.language.syntax import Call, Expression, Index, Name
from core.model import Likelihood, Model
from core.wording import number_text


@dataclass(frozen=True)
class Datum:
    name: str
    place: Place
    values: Array
    is_whole: bool
    note: str = ""


def is_test(node: Expression) -> bool:
    return rank(node) <= COMPARISON


class Writer(ABC):
    RESERVED: ClassVar[Collection[str]]
    FUNCTIONS: ClassVar[dict[str, str]]  # a template for each
    FIRST: ClassVar[int]  # the position of a vector's first element

    def __init__(self, model: Model, noncentred: Collection[str]) -> None:
        assert model.scope is not None
        self.model, self.scope, self.outline = model, model.scope, model.scope.outline
        self.noncentred = noncentred
        self.evaluator = Evaluator(model.scope)
        self.evaluator.lenient = True
        settled = dict(zip(self.outline.lines, model.lines, strict=True))
        self.order = [settled[line] for line in self.outline.order if line.role != "data"]
        self.locals = [line for line in self.order if line.per_row and not line.indices]
        self.names = Names(self.RESERVED)
        own = [name.text for line in self.order for name in line.names]
        # Names that are legal as they stand choose first, so that they are never changed.
        self.own = {name: self.names.new(name) for name in sorted(own, key=lambda n: legal(n) != n)}
        self.data: dict[tuple[object, ...], Datum] = {}
        self.place_names: dict[Rows | Levels, str] = {}
        self.defined: dict[tuple[str, Place], Code] = {}
        self.factors: dict[str, str] = {}  # each correlation matrix's Cholesky factor
        self.uses_sketch = False
        self.stand_ins: dict[str, Code] = {}  # a Density's own variable

    @abstractmethod
    def define(self, line: Line, name: str, place: Place) -> Code:
        """Write `name =` the line's formula, before any link is undone."""

    @abstractmethod
    def reference(self, name: str, place: Place, *, is_whole: bool = False) -> Code:
        """How a formula reads something that has a value for each element of `place`."""

    @abstractmethod
    def gathered(self, vector: str, positions: Datum | Sequence[int]) -> Code:
        """Elements of a vector: one for each of the positions, or the single one at them."""

    @abstractmethod
    def operation(self, sign: str, left: Code, right: Code) -> Code: ...

    @abstractmethod
    def test(self, node: Expression, place: Place) -> Code:
        """A comparison or a logical operation, as a truth value."""

    @abstractmethod
    def choice(self, test: Code, yes: Code, no: Code) -> Code: ...

    @abstractmethod
    def as_number(self, test: Code) -> Code: ...

    @abstractmethod
    def sketch(self, x: Code, low: Code, high: Code, heights: list[float]) -> Code: ...

    def story(self, mark: str) -> list[str]:
        """The model as it was written, for the head of the program."""
        lines = [remark(line) for line in self.model.text.splitlines()]
        return [f"{mark}   {line}" for line in lines if line]

    def place_of(self, line: Line) -> Place:
        if not line.indices:
            return None
        levels = self.evaluator.levels_of(self.outline.declared[line.name])
        return levels.rows if levels.dim is levels.rows.dim else levels

    def rows_of(self, likelihood: Likelihood) -> Rows | None:
        assert likelihood.line is not None
        length = self.outline.lengths.get(likelihood.line)
        if length is None:
            return None
        used = self.scope.used(length)
        return used if len(likelihood.rows) == used.dim.size else used.at(likelihood.rows)

    def place_name(self, place: Rows | Levels) -> str:
        if place not in self.place_names:
            wish = "_".join(place.names) if isinstance(place, Levels) else "row"
            others = set(self.place_names.values())
            tries = (legal(wish) + (f"_{k}" if k > 1 else "") for k in range(1, len(others) + 2))
            taken = {other.casefold() for other in others}
            self.place_names[place] = next(name for name in tries if name.casefold() not in taken)
        return self.place_names[place]

    def datum(
        self, wish: str, place: Place, values: ArrayLike, *, is_whole: bool = False, note: str = ""
    ) -> Datum:
        key = wish, note, place, is_whole
        if key not in self.data:
            # A value that is not finite can only lie in a branch that its row never takes.
            array = np.nan_to_num(np.asarray(values, dtype=float), nan=1, posinf=1, neginf=1)
            if place:
                self.place_name(place)
                array = np.broadcast_to(array, place.dim.size)
            name = self.names.new(wish)
            note = note or ("" if name.rstrip("_") == wish else wish)
            self.data[key] = Datum(name, place, array, is_whole, remark(note))
        return self.data[key]

    def given(self, node: Expression, place: Place, *, is_whole: bool = False) -> Code:
        """Data, worked out here."""
        values = self.evaluator.node(node, place).value
        if isinstance(node, syntax.Number):
            return self.number(node.value)
        line = self.outline.declared.get(node.text) if isinstance(node, Name) else None
        note = str(line) if line and not self.outline.is_typed_in(line.name) else ""
        if not values.ndim:
            place, is_whole = None, _is_small_whole(float(values))
        wish = node.text if isinstance(node, Name) else notation(node)
        datum = self.datum(wish, place, values, is_whole=is_whole, note=note)
        return self.reference(datum.name, place, is_whole=is_whole)

    def outcome(self, likelihood: Likelihood, place: Place) -> Code:
        is_whole = likelihood.distribution.discrete
        wish = likelihood.label
        note = "" if likelihood.categories is None else "the category's rank"
        values = self.observed_values(likelihood)
        is_whole |= place is None and _is_small_whole(float(values))
        datum = self.datum(wish, place, values, is_whole=is_whole, note=note)
        return self.reference(datum.name, place, is_whole=is_whole)

    def observed_values(self, likelihood: Likelihood) -> Array:
        return np.asarray(likelihood.observed.value)

    def number(self, value: float) -> Code:
        is_whole = _is_small_whole(value)
        text = number_text(value) if is_whole else repr(float(value))
        return Code(text, SIGN if value < 0 else ATOM, "int" if is_whole else "real")

    def is_data(self, node: Expression) -> bool:
        names = {name.text for name in syntax.names_in(node)}
        return names.isdisjoint(self.outline.varying) and names.isdisjoint(self.stand_ins)

    def whole(self, node: Expression, place: Place) -> Code:
        """An argument that is a count."""
        if self.is_data(node):
            return self.given(node, place, is_whole=True)
        counts = {p.node: True for p in self.model.parameters if p.quantities[0].discrete}
        if not counts or not is_whole_number(self.evaluator.node(node, place), counts):
            raise Refusal(
                f"{notation(node)} is continuous, and Stan and PyMC need a whole number here.",
                "Make it data or, for PyMC, a count parameter.",
                place=node.span,
            )
        return self.code(node, place)

    def code(self, node: Expression, place: Place) -> Code:
        checkpoint()
        if isinstance(node, syntax.Number):
            return self.number(node.value)
        if self.is_data(node) and not self._is_arithmetic(node, place):
            return self.given(node, place)
        if is_test(node):
            return self.as_number(self.test(node, place))
        match node:
            case Name():
                return self._named(node, place)
            case Index():
                return self._indexed(node, place)
            case syntax.Unary():
                negated = self.code(node.operand, place)
                return Code(f"-{negated.within(SIGN + 1)}", SIGN, negated.kind)
            case syntax.Binary():
                return self.operation(
                    "^", self.code(node.left, place), self.code(node.right, place)
                )
            case syntax.Chain():
                result = self.code(node.operands[0], place)
                for sign, operand in zip(node.operators, node.operands[1:], strict=True):
                    result = self.operation(sign, result, self.code(operand, place))
                return result
        assert isinstance(node, Call)
        if node.name.text == "ifelse":
            yes, no = (self.code(part, place) for part in node.values[1:])
            return self.choice(self.truth(node.values[0], place), yes, no)
        return self.function(node.name.text, *(self.code(part, place) for part in node.values))

    def function(self, name: str, *arguments: Code) -> Code:
        code = applied(self.FUNCTIONS[name], *arguments)
        link = {"inv_logit": "logit", "exp": "log"}.get(name)
        return replace(code, link=(link, arguments[0])) if link else code

    def arithmetic(self, sign: str, spelled: str, left: Code, right: Code) -> Code:
        own = SUM if sign in "+-" else PRODUCT
        text = f"{left.within(own)} {spelled} {right.within(own + 1)}"
        return Code(text, own, kind_of(left, right))

    def bracketed(self, node: Expression, place: Place, rank: int) -> Code:
        code = self.code(node, place)
        return replace(code, text=code.within(rank), rank=max(rank, code.rank))

    def truth(self, node: Expression, place: Place) -> Code:
        if is_test(node) and not self.is_data(node):
            return self.test(node, place)
        return self.test(syntax.Binary("!=", node, syntax.Number(0, node.span), node.span), place)

    def _is_arithmetic(self, node: Expression, place: Place) -> bool:
        if isinstance(node, Call):
            is_plain = node.name.text in (*ELEMENTWISE, "min", "max") and not is_summary(node)
        else:
            is_plain = isinstance(node, syntax.Chain | syntax.Binary | syntax.Unary)
        if not is_plain or is_test(node):
            return False
        parts = (node, *syntax.children(node))
        return all(np.isfinite(self.evaluator.node(part, place).value).all() for part in parts)

    def _named(self, name: Name, place: Place) -> Code:
        if name.text in self.stand_ins:
            return self.stand_ins[name.text]
        line = self.outline.declared[name.text]
        if line.indices:
            return self._indexed(Index(name, line.indices, name.span), place)
        if not line.per_row:
            return Code(self.own[name.text])
        code = self.defined[name.text, place]
        return self.unlinked(line, self.reference(code.text, place) if code.is_vector else code)

    def unlinked(self, line: Line, code: Code) -> Code:
        inverse = {"logit": "inv_logit", "log": "exp", "probit": "Phi", "cloglog": "inv_cloglog"}
        return self.function(inverse[line.function], code) if line.function else code

    def _indexed(self, index: Index, place: Place) -> Code:
        name = index.name.text
        line = self.outline.declared.get(name)
        if name in self.scope.elements:
            return self.gathered(self.own[name], [int(notation(i)) - 1 for i in index.indices])
        if name in self.stand_ins or line is None or not line.indices:
            return self._named(index.name, place)
        levels = self.evaluator.levels_of(line)
        positions = self.evaluator.settled(lambda: self.evaluator.positions(index, levels, place))
        if not positions.ndim:
            return self.gathered(self.own[name], [int(positions)])
        if place is self.place_of(line) and np.array_equal(positions, np.arange(len(positions))):
            return self.reference(self.own[name], place)
        wish = "_".join(map(notation, index.indices))
        note = f"position among the levels of {' by '.join(levels.names)}"
        datum = self.datum(f"{wish}_id", place, positions + self.FIRST, is_whole=True, note=note)
        return self.gathered(self.own[name], datum)

    def prepare(self, expressions: Iterable[Expression], place: Place) -> None:
        """Write the per-row definitions that these expressions need there, inner ones first."""
        checkpoint()
        needed = {name.text for part in expressions for name in syntax.names_in(part)}
        wanted = []
        for line in reversed(self.locals):
            if line.name in needed and (line.name, place) not in self.defined:
                needed.update(line.uses)
                wanted.append(line)
        for line in reversed(wanted):
            name = self.own[line.name]
            if line.function:
                name = self.names.new(f"{line.function}_{line.name}")
            elif any(other == line.name for other, _ in self.defined):
                name = self.names.new(line.name)
            self.defined[line.name, place] = self.define(line, name, place)

    def shape(self, call: Call, line: Line, x: Code, place: Place) -> Code:
        """The height of a Density or a Sketch at `x`."""
        if call.name.text == "Sketch":
            low, high, heights = call.values
            assert isinstance(heights, syntax.Items)
            values = [float(self.evaluator.node(part, None).value) for part in heights.items]
            self.uses_sketch = True
            return self.sketch(x, self.code(low, None), self.code(high, None), values)
        self.stand_ins[line.name] = x
        try:
            return self.code(call.values[0], place)
        finally:
            self.stand_ins.clear()

    def log_area(self, call: Call, line: Line) -> Code:
        """The constant that normalises a Density or a Sketch, which matters in a mixture."""
        shaped = Binder(self.evaluator, line, None).distribution(replace(call, truncation=None))
        assert isinstance(shaped, Density)
        normalised = Binder(self.evaluator, line, None).distribution(call)
        inside = data(normalised.quantile({}, np.array([[0.371]]))[0, 0])
        height = substitute([shaped.shape], {shaped.of: inside})[0]
        return self.number(float(np.log(height.value) - normalised.log_density(inside).value))

    def arguments(self, call: Call, place: Place) -> dict[str, Code]:
        """A family's arguments by name."""
        return {
            argument.name: (self.whole if argument.domain in ("count", "whole") else self.code)(
                value, place
            )
            for argument, value in zip(FAMILIES[call.name.text].arguments, call.values, strict=True)
        }

    def standard_form(self, line: Line) -> tuple[Call, Expression, Expression] | None:
        """A non-centred prior with no shift or stretch, and then its location and scale."""
        call, family = line.distribution, FAMILIES.get(line.distribution.name.text)
        if line.name not in self.noncentred or call.truncation or not family:
            return None
        if not family.location or not family.scale:
            return None
        named = dict(zip((a.name for a in family.arguments), call.values, strict=True))
        unit = named | {
            family.location: syntax.Number(0, call.span),
            family.scale: syntax.Number(1, call.span),
        }
        standard = syntax.call_of(family.name, unit.values(), call.span)
        return standard, named[family.location], named[family.scale]

    def shifted(self, line: Line, raw: Code, location: Code, scale: Code) -> Code:
        family = FAMILIES.get(line.distribution.name.text)
        on_log_scale = family is not None and family.on_log_scale
        value = self.operation("*", scale, self.function("log", raw) if on_log_scale else raw)
        value = value if location.text == "0" else self.operation("+", location, value)
        return self.function("exp", value) if on_log_scale else value

    def correlation_name(self, line: Line) -> str | None:
        """The LKJ matrix that an MVNormal uses, unless it is given a single correlation."""
        written = line.distribution.values[2]
        is_matrix = isinstance(written, Name) and written.text in self.scope.elements
        return written.text if isinstance(written, Name) and is_matrix else None

    def matrix_size(self, line: Line) -> int:
        return int([*self.scope.elements[line.name]][-1][1])


def _is_small_whole(value: float) -> bool:
    return abs(value) < 2**31 and value % 1 == 0
