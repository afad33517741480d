"""What can be told from a distribution as written, whichever language it is bound for."""

from __future__ import annotations

from dataclasses import replace

from core.distributions import FAMILIES
from core.graph import Node, data
from core.language import syntax
from core.language.lines import Line
from core.language.printing import notation
from core.language.syntax import Call, Expression


def unhalved(call: Call) -> Call:
    """HalfNormal(sd) as Normal(0, sd) T[0, ], and so on; Flat between two bounds as Uniform."""
    name, cut, zero = call.name.text, call.truncation, syntax.Number(0, call.span)
    if name.startswith("Half") and (whole := FAMILIES.get(name.removeprefix("Half"))):
        given = iter(call.values)
        values = [zero if a.name == whole.location else next(given) for a in whole.arguments]
        low = _extreme("max", cut.low if cut else None, zero)
        cut = syntax.Truncation(low, cut.high if cut else None, call.span)
        call = replace(syntax.call_of(whole.name, values, call.span), truncation=cut)
    if call.name.text == "Flat" and cut and cut.low and cut.high:
        return syntax.call_of("Uniform", [cut.low, cut.high], call.span)
    return call


def bounds(call: Call) -> tuple[Expression | None, Expression | None]:
    """The ends of a distribution's support, as expressions."""
    low, high = _untruncated_bounds(call)
    cut = call.truncation
    if cut:
        low, high = _extreme("max", low, cut.low), _extreme("min", high, cut.high)
    return low, high


def _untruncated_bounds(call: Call) -> tuple[Expression | None, Expression | None]:
    name, values = call.name.text, call.values
    if name in ("Density", "Sketch"):
        return (values[1], values[2]) if name == "Density" else (values[0], values[1])
    if name == "Mixture":
        first, second = (bounds(part) for part in values[1:] if isinstance(part, Call))
        return (
            first[0] and second[0] and _extreme("min", first[0], second[0]),
            first[1] and second[1] and _extreme("max", first[1], second[1]),
        )
    if name not in FAMILIES:
        return None, None
    stand_ins = [data(0) for _ in values]

    def written(edge: Node | None) -> Expression | None:
        if edge in stand_ins:
            return values[stand_ins.index(edge)]
        return None if edge is None else syntax.Number(float(edge.value), call.span)

    low, high = FAMILIES[name](*stand_ins).support()
    return written(low), written(high)


def effects(written: Expression, line: Line) -> tuple[Expression, ...]:
    """An MVNormal's means or scales, one for each effect."""
    return written.items if isinstance(written, syntax.Items) else (written,) * len(line.names)


def _extreme(kind: str, one: Expression | None, other: Expression | None) -> Expression | None:
    if one is None or other is None or notation(one) == notation(other):
        return one or other
    if isinstance(one, syntax.Number) and isinstance(other, syntax.Number):
        return one if (one.value > other.value) == (kind == "max") else other
    return syntax.call_of(kind, [one, other], one.span)
