"""Model text as one card for each variable. It reads syntax alone, so it outlives mistakes."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from core.builder.numbers import Ladder, ladder
from core.cancel import checkpoint
from core.distributions import FAMILIES
from core.distributions.family import Domain
from core.errors import Span
from core.language import parse_leniently, syntax
from core.language.printing import notation
from core.language.spellings import Form, form_of
from core.language.subscripts import without_subscripts
from core.language.syntax import Expression, Program, Statement
from core.language.tokens import tokenize

Role = Literal["data", "parameter", "definition", "rows"]
VALUE = "="  # the key of the field that follows an equals sign
_NUMERIC = get_args(Domain)
_LONGEST_EDITABLE = 2000


@dataclass(frozen=True)
class Field:
    """A stretch of text that a card edits: an argument, or what follows `=`."""

    key: str  # the argument's name, or VALUE
    start: int = field(compare=False)  # a card that has only moved is the same card
    end: int = field(compare=False)
    source: str
    domain: str = "real"
    numbers: tuple[float, ...] = ()  # if it is a number, or a list of them
    rungs: Ladder = ()  # a slider's values, if it is one number
    is_editable: bool = True  # false for what a one-line box would mangle

    @property
    def number(self) -> float | None:
        return self.numbers[0] if self.rungs else None

    @property
    def is_scalar(self) -> bool:
        return self.domain in _NUMERIC


@dataclass(frozen=True)
class Law:
    """The distribution after `~`, from its name to its closing bracket."""

    name: str  # Chainwatch's own, where it has one
    form: Form | None
    start: int = field(compare=False)
    end: int = field(compare=False)
    fields: tuple[Field, ...]
    rest: str  # any truncation, condition or censoring

    @property
    def is_fixed(self) -> bool:
        """Whether every argument is a plain number, so that nothing else hangs on them."""
        return all(each.number is not None for each in self.fields)

    @property
    def can_change(self) -> bool:
        """The others set the shape of their variable, so nothing else can take their place."""
        return self.name not in ("MVNormal", "LKJ", "lkj_corr", "Ordered")


@dataclass(frozen=True)
class Card:
    key: str  # the same from one edit to the next
    role: Role
    names: tuple[str, ...]
    title: str  # the left side as written, or the whole of a `keep` or `levels` line
    spans: tuple[Span, ...] = field(compare=False)
    is_column: bool = False
    value: Field | None = None
    law: Law | None = None
    is_unused: bool = False  # data that no other line mentions

    @property
    def fields(self) -> tuple[Field, ...]:
        return (*filter(None, [self.value]), *(self.law.fields if self.law else ()))

    def field(self, key: str) -> Field | None:
        return next((each for each in self.fields if each.key == key), None)


@dataclass(frozen=True)
class Deck:
    program: Program
    columns: tuple[str, ...]
    statements: tuple[Statement, ...]  # with the textbooks' row subscripts taken out
    cards: tuple[Card, ...]

    @property
    def text(self) -> str:
        return self.program.text

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for card in self.cards for name in card.names))

    def card(self, key: str) -> Card | None:
        return next((card for card in self.cards if card.key == key), None)


def read_cards(text: str, columns: Sequence[str] = ()) -> Deck:
    program = parse_leniently(text, tuple(columns))
    plain = without_subscripts(program, columns)
    reader = _Reader(program, plain, set(columns))
    return Deck(program, tuple(columns), plain, tuple(reader.cards()))


class _Reader:
    def __init__(self, program: Program, plain: Sequence[Statement], columns: set[str]) -> None:
        self.program, self.plain, self.columns = program, plain, columns
        self.definitions = {
            s.target.names[0].text: s for s in plain if isinstance(s, syntax.Definition)
        }
        self.draws = [s for s in plain if isinstance(s, syntax.Draw)]
        self.varying = self._varying(columns | self.definitions.keys())
        self.limits = self._count_limits()

    def _varying(self, valued: Collection[str]) -> set[str]:
        """Parameters, and the definitions that depend on one."""
        users = defaultdict(list)
        for defined, definition in self.definitions.items():
            for name in syntax.names_in(definition.value):
                users[name.text].append(defined)
        pending = [n.text for draw in self.draws for n in draw.target.names if n.text not in valued]
        varying = set()
        while pending:
            varying.add(used := pending.pop())
            pending += users.pop(used, [])
        return varying

    def _numbers(self, node: Expression) -> tuple[float, ...]:
        if isinstance(node, syntax.Name) and node.text in self.definitions:
            node = self.definitions[node.text].value
        return _literal_numbers(node)

    def _count_limits(self) -> dict[str | int, tuple[float, float]]:
        """So that successes never outnumber trials. A bare number's key is its offset."""
        limits: dict[str | int, tuple[float, float]] = {}
        for draw in self.draws:
            form, outcome = form_of(draw.distribution.name.text), draw.target.names[0]
            family = FAMILIES.get(form.name) if form else None
            if family is None or not family.discrete or not (seen := self._numbers(outcome)):
                continue
            low, high = family(*(argument.default for argument in family.arguments)).limits()
            limits[outcome.text] = low, (1 if high == 1 else math.inf)
            for argument, node in zip(family.arguments, draw.distribution.values, strict=False):
                if argument.domain == "count" and (trials := self._numbers(node)):
                    limits[outcome.text] = 0, min(trials)
                    key = node.text if isinstance(node, syntax.Name) else node.span.start
                    limits[key] = max(seen), math.inf
        return limits

    def cards(self) -> Iterator[Card]:
        cards: list[Card] = []
        halves: dict[tuple[str, ...], int] = {}  # data that have a value or a law, but not both
        for written, plain in zip(self.program.statements, self.plain, strict=True):
            checkpoint()
            card = self._card(written, plain)
            at = halves.get(card.names) if card.role == "data" else None
            if at is not None and (cards[at].law is None) != (card.law is None):
                other = cards[halves.pop(card.names)]
                valued, drawn = (other, card) if card.law else (card, other)
                if valued.title == drawn.title:
                    cards[at] = replace(drawn, value=valued.value, spans=other.spans + card.spans)
                    continue
            elif card.role == "data":
                halves[card.names] = len(cards)
            cards.append(card)
        mentions = Counter(name.text for line in self.plain for name in syntax.names_in(line))
        seen: Counter[str] = Counter()
        for card in cards:
            if card.role == "data" and card.law is None and mentions[card.names[0]] == 1:
                card = replace(card, is_unused=True)
            seen[card.key] += 1
            yield replace(card, key=f"{card.key} {seen[card.key]}") if seen[card.key] > 1 else card

    def _card(self, written: Any, plain: Statement) -> Card:
        if isinstance(plain, syntax.Keep | syntax.Levels):
            return Card("#rows", "rows", (), self._one_line(plain.span), (plain.span,))
        names = tuple(name.text for name in plain.target.names)
        is_draw = isinstance(plain, syntax.Draw)
        role: Role = "data"
        if names[0] in self.varying:
            role = "parameter" if is_draw else "definition"
        return Card(
            ",".join(names),
            role,
            names,
            self._one_line(written.target.span),
            (plain.span,),
            names[0] in self.columns,
            value=None if is_draw else self._value(names[0], written.value),
            law=self._law(written) if is_draw else None,
        )

    def _one_line(self, span: Span) -> str:
        return " ".join(self.program.source(span).split())

    def _value(self, name: str, node: Expression) -> Field:
        is_count = isinstance(node, syntax.Number) and self.program.source(node.span).isdigit()
        domain = "count" if name in self.limits or is_count else "real"
        return self._field(VALUE, node, "list" if isinstance(node, syntax.Items) else domain, name)

    def _field(
        self, key: str, node: Expression, domain: str, known_as: str | int, spread: float = 0.0
    ) -> Field:
        source = self.program.source(node.span)
        is_editable = "\n" not in source and len(source) <= _LONGEST_EDITABLE
        rungs: Ladder = ()
        if isinstance(node, syntax.Number) and domain in _NUMERIC and is_editable:
            limits = self.limits.get(known_as, (-math.inf, math.inf))
            rungs = ladder(node.value, domain, spread, limits)
        shown = source if is_editable else notation(node)
        span = node.span
        return Field(
            key, span.start, span.end, shown, domain, _literal_numbers(node), rungs, is_editable
        )

    def _law(self, draw: syntax.Draw) -> Law:
        call = draw.distribution
        form = form_of(call.name.text)
        if form is not None and len(form.arguments) != len(call.arguments):
            form = None
        nodes = _by_name(call, form)
        domains = form.arguments if form else {}
        spread = _spread(form, nodes)
        match nodes.get("low"), nodes.get("high"):
            case syntax.Number() as low, syntax.Number() as high:  # neither may pass the other
                self.limits[low.span.start] = -math.inf, math.nextafter(high.value, -math.inf)
                self.limits[high.span.start] = math.nextafter(low.value, math.inf), math.inf
        fields = tuple(
            self._field(key, node, domains.get(key, "real"), node.span.start, spread)
            for key, node in nodes.items()
        )
        end = self._closing_bracket(call)
        rest = self._one_line(draw.span._replace(start=end))
        return Law(
            form.name if form else call.name.text, form, call.name.span.start, end, fields, rest
        )

    def _closing_bracket(self, call: syntax.Call) -> int:
        after = call.arguments[-1].span.end if call.arguments else call.name.span.end
        tokens = tokenize(self.program.text[after : call.span.end])
        return after + next(token for token in tokens if token.kind == ")").span.end


def _literal_numbers(node: Expression) -> tuple[float, ...]:
    items = node.items if isinstance(node, syntax.Items) else (node,)
    numbers = tuple(item.value for item in items if isinstance(item, syntax.Number))
    return numbers if len(numbers) == len(items) else ()


def _by_name(call: syntax.Call, form: Form | None) -> dict[str, Expression]:
    """Each argument under its own name, as written; by number if the names are wrong."""
    if form is not None:
        given = [
            (a.name and form.other_names.get(a.name.text, a.name.text)) or ""
            for a in call.arguments
        ]
        left = iter(name for name in form.arguments if name not in given)
        keys = [name or next(left) for name in given]
        if set(keys) == set(form.arguments):
            return dict(zip(keys, call.values, strict=True))
    return {str(place): node for place, node in enumerate(call.values, 1)}


def _spread(form: Form | None, nodes: dict[str, Expression]) -> float:
    """The distribution's own idea of a large move, for the sliders of its real arguments."""
    numbers = {key: node.value for key, node in nodes.items() if isinstance(node, syntax.Number)}
    if "low" in numbers and "high" in numbers:
        return abs(numbers["high"] - numbers["low"]) / 2
    family = FAMILIES.get(form.name) if form else None
    return abs(numbers.get(family.scale or "", 0.0)) if family else 0.0
