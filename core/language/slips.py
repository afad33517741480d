"""Mistakes in how a model's names fit together, each with its mend."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING

from core.errors import Edit, InputError, swap
from core.language import syntax
from core.language.functions import INVERSE_LINKS, SIGNATURES
from core.language.lines import Line
from core.language.syntax import Name
from core.language.tokens import spell_label, spell_name
from core.wording import listed, nearest

if TYPE_CHECKING:
    from core.language.outline import Outline

_LONGEST_TYPO = 60  # letters in a name worth comparing


def unknown_name(outline: Outline, name: Name, line: Line | None) -> InputError:
    """`line` is None in a question about a model, where nothing new can be defined."""
    cause = f"Nothing defines {name.text}."
    if name.text == "i":
        mend = "Each line holds for every row; for an earlier row's value, write lag(y, 1)."
        return InputError(cause, mend, place=name.span)
    declares_levels = any(name.text == at.text for each in outline.lines for at in each.indices)
    if line and declares_levels and not outline.columns:
        return InputError(cause, "If it is a column, load its table.", place=name.span)
    if line and _is_level(outline, name, line):
        label = spell_label(name.text)
        return swap(name.span, label, cause, f"If it is a level, put it in quotes: {label}.")
    own = {own.text for own in line.names} if line else set()
    known = [other for other in (*outline.declared, *sorted(outline.columns)) if other not in own]
    used = {used for names in outline.uses.values() for used in names}
    idle = [other for other in known if other not in used]
    # `b3` beside a `b2` that is in use wants a prior of its own, not another spelling.
    if near := nearest(name.text, idle) or nearest(name.text, known, cutoff=0.85):
        return swap(name.span, spell_name(near), cause, f"Did you mean {near}?")
    if name.text in SIGNATURES and line is None:
        return InputError(cause, f"Write it as {SIGNATURES[name.text]}.", place=name.span)
    if line is None:
        return InputError(cause, f"The names are {listed(known)}.", place=name.span)
    source = (
        f"The table's columns are {listed(sorted(outline.columns))}."
        if outline.columns
        else "If it is a column, load its table."
    )
    prior = _first_prior(outline, name)
    end = len(outline.program.text)
    gap = "" if outline.program.text.endswith("\n") else "\n"
    return InputError(
        cause,
        f"If it is a parameter, give it a prior, such as {prior}. {source}",
        place=name.span,
        edits=(Edit(end, end, f"{gap}{prior}\n"),),
    )


def _is_level(outline: Outline, name: Name, line: Line) -> bool:
    """Whether the name stands where a label would: as an index, or across from a column."""
    if nearest(name.text, outline.columns):
        return False
    for node in (node for part in line.expressions for node in syntax.walk(part)):
        if isinstance(node, syntax.Index) and name in node.indices:
            declared = outline.declared.get(node.name.text)
            return bool(declared and declared.indices)
        if isinstance(node, syntax.Binary) and node.operator in ("==", "!=") and node.right == name:
            return isinstance(node.left, Name) and node.left.text in outline.columns
    return False


def _first_prior(outline: Outline, name: Name) -> str:
    left = spell_name(name.text)
    if indices := _indices_used(outline, name.text):
        left += f"[{', '.join(spell_name(index.text) for index in indices)}]"
    for line in outline.lines:
        if line.role in ("observed", "parameter") and line.distribution.values:
            kind, last = line.distribution.name.text, line.distribution.values[-1]
            if isinstance(last, Name) and last.text == name.text and kind in _PRIOR_FOR_LAST:
                return f"{left} ~ {_PRIOR_FOR_LAST[kind]}"
    return f"{left} ~ {'Exponential(1)' if name.text in outline.positive else 'Normal(0, 1)'}"


_PRIOR_FOR_LAST = {
    **dict.fromkeys(("Binomial", "Bernoulli", "Geometric"), "Uniform(0, 1)"),
    "OrderedLogistic": "Ordered(Normal(0, 1.5))",
    "MVNormal": "LKJ(2)",
}


def _indices_used(outline: Outline, name: str) -> list[Name]:
    for line in outline.lines:
        for node in syntax.walk(line.value):
            if isinstance(node, syntax.Index) and node.name.text == name:
                names = [index for index in node.indices if isinstance(index, Name)]
                if len(names) == len(node.indices):
                    return names
    return []


def unknown_index(outline: Outline, line: Line, index: Name) -> InputError:
    cause = f"There is no column called {index.text} to take levels from."
    used = [name.text for name in _indices_used(outline, line.name) if outline.is_known(name.text)]
    near = used[0] if len(used) == len(line.indices) == 1 else nearest(index.text, outline.columns)
    if near:
        return swap(index.span, spell_name(near), cause, f"Did you mean {near}?")
    mend = "Use a column of labels or whole numbers" if outline.columns else "Load its table"
    return InputError(cause, f"{mend}, or write [row] for each row.", place=index.span)


def defined_twice(name: Name, earlier: Line) -> InputError:
    return InputError(
        f"{name.text} is already defined on line {earlier.span.line}.",
        "Remove one of the two, or rename one.",
        place=name.span,
    )


def cycle(lines: list[Line]) -> InputError:
    names = [line.name for line in lines]
    through = f", through {listed(names[1:])}" if names[1:] else ""
    return InputError(
        f"{names[0]} depends on itself{through}.",
        "Break the circle: give a changed value a new name, or a parameter a prior of its own.",
        place=lines[0].names[0].span,
    )


def _free_name(outline: Outline, name: str) -> str:
    taken = {found.text for s in outline.program.statements for found in syntax.names_in(s)}
    candidates = (f"{name}_{number}" for number in count(1))
    return next(new for new in candidates if new not in taken and new not in outline.columns)


def _renamed(outline: Outline, old: str, new: str, spared: Line | None = None) -> tuple[Edit, ...]:
    """Edits to every mention of a name, but for those on the right side of `spared`."""
    keep = {name.span for name in spared.mentions()} if spared else set()
    return tuple(
        Edit(name.span.start, name.span.end, spell_name(new + name.text[len(old) :]))
        for statement in outline.program.statements
        for name in syntax.names_in(statement)
        if name.text in (old, f"{old}_i") and name.span not in keep
    )


def column_redefined(outline: Outline, line: Line, name: Name) -> InputError:
    new = _free_name(outline, name.text)
    return InputError(
        f"The table already has a column called {name.text}.",
        f"Rename this one, say to {new}.",
        place=name.span,
        edits=_renamed(outline, name.text, new, spared=line),
    )


def check_observed(outline: Outline, line: Line) -> None:
    name = next(name for name in line.names if outline.is_known(name.text))
    definition = outline.declared.get(name.text)
    if definition and name.text in outline.varying:
        raise InputError(
            f"{name.text} is defined from parameters on line {definition.span.line}, "
            "so it cannot also have a distribution.",
            "Put the priors on the parameters that it is made from.",
            place=name.span,
        )
    is_idle = outline.varying and outline.varying.isdisjoint(outline.uses[line])
    if is_idle or line.indices or len(line.names) > 1:
        if len(line.names) > 1 and not line.indices:
            raise InputError(
                f"MVNormal is a prior for correlated effects, and {name.text} is data.",
                "Give each outcome a line of its own; one may be a predictor of the other.",
                place=name.span,
            )
        effect = "this line depends on no parameter" if is_idle else "it cannot take an index here"
        if definition:
            raise InputError(
                f"{name.text} is given a value on line {definition.span.line}, "
                f"so it is data, and {effect}.",
                f"If {name.text} is a parameter, remove that value; if not, mend this line.",
                place=name.span,
            )
        new = _free_name(outline, name.text)
        raise InputError(
            f"The table has a column called {name.text}, so it is read as data, and {effect}.",
            f"If you mean a parameter, rename it, say to {new}.",
            place=name.span,
            edits=_renamed(outline, name.text, new),
        )


def check_parameter(line: Line) -> None:
    name = line.name
    if line.function:
        inner = spell_name(f"{line.function}_{name}")
        other = (
            f", write {line.function}({name}) = {inner} and give {inner} the prior"
            if line.function in INVERSE_LINKS
            else f", give {name} itself the prior"
        )
        raise InputError(
            f"{line.function}( ) before ~ is for an observed outcome, and {name} is not data.",
            f"If it is a column, load its table. If it is a parameter{other}.",
            place=line.names[0].span,
        )
    if clause := line.condition or line.censoring:
        raise InputError(
            f"Only an observed line can have `if` or `censored if`, and {name} is not data.",
            "If it is a column, load its table; otherwise remove this.",
            place=clause.span,
        )


def check_outcomes(outline: Outline) -> None:
    """A name before ~ that nearly matches unused data was probably meant to be observed."""
    observed = {line.name for line in outline.with_role("observed")}
    used = observed.union(*outline.uses.values(), *(line.index_names for line in outline.lines))
    if not observed:  # a column that feeds only a mean or a lag is still waiting to be observed
        read = outline.sources(*(part for line in outline.lines for part in line.expressions))
        used -= outline.columns.difference(read, *(line.index_names for line in outline.lines))
    data = [*sorted(outline.columns), *(n for n in outline.declared if n not in outline.varying)]
    spellings = {
        variant: name for name in reversed(data) if name not in used for variant in _variants(name)
    }
    lines = outline.with_role("parameter") if spellings else []
    # A name that nothing else reads is the likelier outcome, so it is reported first.
    for line in sorted(lines, key=lambda line: line.name in used):
        name = line.names[0]
        near = next((spellings[v] for v in _variants(name.text) if v in spellings), None)
        if near:
            slip = InputError(
                f"{name.text} is not data, so it is a parameter, and {near} is not observed.",
                f"Did you mean {near}? If not, give the parameter a name less like it.",
                place=name.span,
                edits=_renamed(outline, name.text, near),
            )
            if not observed:
                raise slip
            outline.warnings.append(slip)


def _variants(name: str) -> Iterable[str]:
    """Names that are one slip of the fingers apart have one of these in common."""
    folded = name.casefold()
    if len(name) <= 2:
        return [f"short {folded}"]
    folded = folded[:_LONGEST_TYPO]
    letters = "".join(filter(str.isalnum, folded))
    return [
        folded,
        f"letters {letters}",
        *(folded[:at] + folded[at + 1 :] for at in range(len(folded))),
    ]
