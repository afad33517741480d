"""What is worth asking of a fit, before the user has asked anything."""

from __future__ import annotations

from core.analysis.ask import result_of
from core.errors import Refusal
from core.fit import NO_PARAMETERS, Fit, Quantity
from core.language import syntax
from core.language.tokens import spell_label, spell_name
from core.limits import ASKED_AT_ONCE
from core.model import Model
from core.wording import decimal_places


def written(quantity: Quantity) -> str:
    """How to name a result in a question."""
    labels = ", ".join(
        label if label.isdigit() else spell_label(label) for label in quantity.labels
    )
    return spell_name(quantity.variable) + (f"[{labels}]" if labels else "")


def suggestions(fit: Fit) -> list[str]:
    """A few questions that suit this fit, and show what can be asked."""
    groups: dict[str, list[Quantity]] = {}
    for quantity in results_of(fit):
        groups.setdefault(quantity.variable, []).append(quantity)
    scalars = [members[0] for members in groups.values() if not members[0].labels]
    vectors = {each.name for each in fit.model.results if each.node.dim} if fit.model else set()
    found = []
    if scalars:
        chosen = headline_result(fit, scalars)
        estimate, name = result_of(fit, chosen.name), written(chosen)
        if chosen.low < 0 and abs(estimate.mean) < 20 * estimate.sd:
            threshold = 0.0
        elif chosen.low == 0 and chosen.high == 1:
            threshold = 0.5
        elif estimate.sd > 0:
            threshold = round(estimate.median, decimal_places(estimate.sd, 1))
        else:
            threshold = estimate.median
        sign = "<" if estimate.median < threshold else ">"
        found += [name, f"{name} {sign} {threshold:.12g}"]
    for members in groups.values():
        if len(members) > 1 and len(members[0].labels) == 1 and len(found) < 4:
            found.append(f"{written(members[1])} - {written(members[0])}")
            if members[0].variable in vectors and len(members) <= ASKED_AT_ONCE:
                found.append(spell_name(members[0].variable))
    return found or [written(quantity) for quantity in fit.quantities[:1]]


def results_of(fit: Fit) -> list[Quantity]:
    if not fit.quantities:
        raise Refusal(NO_PARAMETERS, "Predict, Check and Compare still apply to it.")
    return list(fit.quantities)


def headline_result(fit: Fit, among: list[Quantity] | None = None) -> Quantity:
    """The result that a user most likely came for: one that they defined, or else a slope."""
    quantities = among or results_of(fit)
    scalars = [quantity for quantity in quantities if not quantity.labels] or quantities
    defined = [quantity for quantity in scalars if not quantity.is_parameter]
    factors = _multiplied(fit.model) if fit.model else set()
    slopes = sorted((q for q in scalars if q.variable in factors), key=lambda q: q.low)
    return (defined[-1:] or slopes or scalars)[0]


def _multiplied(model: Model) -> set[str]:
    parts = (part for line in model.lines for part in syntax.walk(line.value))
    return {
        operand.text
        for part in parts
        if isinstance(part, syntax.Chain) and "*" in part.operators
        for operand in part.operands
        if isinstance(operand, syntax.Name)
    }
