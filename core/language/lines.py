"""A statement once its meaning is settled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from core.errors import Span
from core.language import syntax
from core.language.printing import notation
from core.language.syntax import Call, Expression, Name

Role = Literal["data", "parameter", "observed", "definition", "keep", "levels"]


@dataclass(frozen=True, eq=False)
class Line:
    """One statement in Chainwatch's own spelling. Spans still point at the text as written.

    Row subscripts are gone, `c(a, b)` is a Line for each name, and a distribution has its own
    name with every argument in order. Only correlated effects have more than one name.
    """

    role: Role
    names: tuple[Name, ...]  # none for `keep`
    value: Expression  # the distribution, the formula, the test or the list of levels
    span: Span
    indices: tuple[Name, ...] = ()  # as in `a[county]`
    function: str | None = None  # the link or transform on the left
    condition: Expression | None = None
    censoring: Expression | None = None
    per_row: bool = False  # it has a value for each row

    @property
    def name(self) -> str:
        return self.names[0].text

    @property
    def distribution(self) -> Call:
        assert isinstance(self.value, Call)
        return self.value

    @property
    def index_names(self) -> tuple[str, ...]:
        return tuple([index.text for index in self.indices]) if self.indices else ()

    @property
    def dims(self) -> tuple[str, ...]:
        """What it has a value for: (), ("row",), ("county",) or ("actor", "treatment")."""
        return self.index_names or (("row",) if self.per_row else ())

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return tuple(filter(None, (self.value, self.condition, self.censoring)))

    def mentions(self) -> list[Name]:
        """Each name that its right side reads."""
        return [name for expression in self.expressions for name in syntax.names_in(expression)]

    @property
    def uses(self) -> tuple[str, ...]:
        return tuple({name.text: None for name in self.mentions()})

    def kept_positive(self) -> Line:
        """The line with `T[0, ]` added."""
        call, zero = self.distribution, syntax.Number(0, self.value.span)
        cut = call.truncation or syntax.Truncation(None, None, call.span)
        is_fixed = cut.low is None or isinstance(cut.low, syntax.Number)
        low = zero if is_fixed else syntax.call_of("max", [cut.low or zero, zero], cut.span)
        return replace(self, value=replace(call, truncation=replace(cut, low=low)))

    def __str__(self) -> str:
        if self.role == "keep":
            return f"keep {notation(self.value)}"
        left = ", ".join(map(notation, self.names))
        left = f"({left})" if len(self.names) > 1 else left
        left += f"[{', '.join(map(notation, self.indices))}]" if self.indices else ""
        left = f"{self.function}({left})" if self.function else left
        sign = "~" if self.role in ("parameter", "observed") else "="
        text = f"{'levels ' if self.role == 'levels' else ''}{left} {sign} {notation(self.value)}"
        text += f" if {notation(self.condition)}" if self.condition else ""
        return text + (f" censored if {notation(self.censoring)}" if self.censoring else "")
