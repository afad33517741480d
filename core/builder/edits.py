"""What a card can do to the model text. Each edit touches its own span, or adds whole lines."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from core.builder.cards import Card, Deck, Field, Law
from core.builder.defaults import Bulk, new_parameter
from core.builder.naming import Namer
from core.errors import Edit, InputError, Span
from core.language import parse_expression, syntax
from core.language.functions import CONSTANTS, KEYWORDS
from core.language.tokens import read_name, spell_name, tokenize
from core.names import Spellings, folded
from core.wording import nearest

Addition = Literal["parameter", "number", "list", "definition"]
_TEMPLATES: dict[Addition, tuple[str, str]] = {
    "parameter": ("theta", "{} ~ Normal(0, 1)"),
    "number": ("y", "{} = 1"),
    "list": ("y", "{} = [1, 2, 3]"),
    "definition": ("derived", "{} = {}"),
}
_LINE_ENDING = re.compile(r"[ \t]*[,;]?[ \t]*(?:(?:#|//).*)?(?:\n|\Z)")
_SEPARATOR = re.compile(r"[ \t]*[,;][ \t]*")


def applied(text: str, edits: Iterable[Edit]) -> str:
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end))[::-1]:
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


class Drag:
    """Edit after edit of one field, without reading the whole model again for each."""

    def __init__(self, deck: Deck, field: Field) -> None:
        self.text = deck.text  # what the next edit applies to
        self._start, self._end = field.start, field.end

    def write(self, source: str) -> Edit:
        edit = Edit(self._start, self._end, source)
        self.text, self._end = applied(self.text, [edit]), self._start + len(edit.text)
        return edit


def namer_for(deck: Deck) -> Namer:
    mentioned = (name.text for statement in deck.statements for name in syntax.names_in(statement))
    return Namer([*deck.columns, *mentioned])


def appended(text: str, lines: Sequence[str]) -> list[Edit]:
    """Whole new lines at the end of the text."""
    if not lines:
        return []
    opening = "\n" if text and not text.endswith("\n") else ""
    return [Edit(len(text), len(text), opening + "".join(f"{line}\n" for line in lines))]


def set_field(deck: Deck, field: Field, source: str) -> list[Edit]:
    """Write a number or formula. Names that are new, and no slip for a known one, get a prior."""
    source = source.strip()
    if not source:
        raise InputError("This cannot be empty.", "Type a number, a name or a formula.")
    if any(token.kind in ("comment", "newline") for token in tokenize(source)):
        raise InputError("A comment cannot go here.", "Add it in the model text.")
    known = {*deck.columns, *deck.variables, *CONSTANTS, *KEYWORDS, "NA"}
    expression = parse_expression(source, spelt=Spellings(known))
    indexed = [part for part in syntax.walk(expression) if isinstance(part, syntax.Index)]
    known.update(name.text for part in indexed for name in syntax.names_in(part))
    mentioned = dict.fromkeys(name.text for name in syntax.names_in(expression))
    domain = field.domain if isinstance(expression, syntax.Name) else "real"
    priors = [
        f"{spell_name(name)} ~ {new_parameter(domain, Bulk())}"
        for name in mentioned
        if field.is_scalar and name not in known and nearest(name, known) is None
    ]
    return [Edit(field.start, field.end, source), *appended(deck.text, priors)]


def set_law(deck: Deck, law: Law, name: str, arguments: Sequence[str]) -> Edit:
    """Comments from among the old arguments stay, after the new ones."""
    comments = "".join(
        f"  {deck.program.source(comment.span)}\n"
        for comment in deck.program.comments
        if law.start < comment.span.start < law.end
    )
    return Edit(law.start, law.end, f"{name}({', '.join(arguments)}{comments})")


def add_variable(deck: Deck, addition: Addition) -> list[Edit]:
    stem, template = _TEMPLATES[addition]
    parameters = [card.title for card in deck.cards if card.role == "parameter"]
    formula = f"2 * {parameters[0]}" if parameters and parameters[0].isidentifier() else "0"
    return appended(deck.text, [template.format(namer_for(deck).fresh(stem), formula)])


def rename(deck: Deck, old: str, new: str) -> list[Edit]:
    """Every mention of the variable; never a comment, a label or a function of the same name."""
    new = read_name(new.strip())
    if not new or "`" in new or not new.isprintable():
        raise InputError("That cannot be a name.", "Use letters, digits and underscores.")
    if new == old:
        return []
    mentions = [name for statement in deck.statements for name in syntax.names_in(statement)]
    taken = {*deck.columns, *deck.variables, *CONSTANTS, *KEYWORDS} - {old}
    if folded(new) in map(folded, taken):
        raise InputError(f"The name {new} is taken.", "Choose another.")
    edits = {}
    for name in mentions:
        if name.text == old:
            # Brackets round a name widen its span.
            tokens = tokenize(deck.program.source(name.span))
            word = next(token for token in tokens if token.kind == "name")
            subscript = "_i" if folded(read_name(word.text)) != folded(old) else ""
            start = name.span.start + word.span.start
            edits[start] = Edit(start, start + len(word.text), spell_name(new + subscript))
    return list(edits.values())


def remove(deck: Deck, card: Card) -> list[Edit]:
    """Its statements, and the comment beside any that has a line to itself."""
    return [_removal(deck.text, span) for span in card.spans]


def _removal(text: str, span: Span) -> Edit:
    line_start = text.rfind("\n", 0, span.start) + 1
    ending = _LINE_ENDING.match(text, span.end)
    if ending and not text[line_start : span.start].strip():
        return Edit(line_start, ending.end(), "")
    separator = _SEPARATOR.match(text, span.end)
    return Edit(span.start, separator.end() if separator else span.end, "")
