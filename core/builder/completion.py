"""What may be typed next, and which argument of which call the cursor is in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from core.language.functions import KEYWORDS, SIGNATURES
from core.language.spellings import FORMS, form_of
from core.language.tokens import Token, spell_name, tokenize

_MOST_OFFERS = 60
_LOOK_BACK = 2000  # characters; no call that needs a hint is longer


@dataclass(frozen=True)
class Offer:
    text: str  # what to put in place of the word so far
    detail: str
    is_call: bool = False


@dataclass(frozen=True)
class Hint:
    name: str
    arguments: tuple[str, ...]
    active: int
    use: str


def complete(
    before: str, variables: Iterable[str], columns: Sequence[str]
) -> tuple[int, list[Offer]]:
    """For the text before the cursor: how many characters an offer replaces, and the offers."""
    line = before[before.rfind("\n") + 1 :][-_LOOK_BACK:]
    tokens = list(tokenize(line))
    if any(token.kind == "comment" or token.text in "\"'" for token in tokens):
        return 0, []
    opened = next((token for token in tokens if token.text == "`"), None)
    if opened is not None:
        word, tokens = line[opened.span.start :], tokens[: tokens.index(opened)]
    elif tokens and tokens[-1].span.end == len(line) and tokens[-1].kind != "name":
        if tokens[-1].kind in ("number", "label", "if", "and", "or", "not", ")", "]"):
            return 0, []
        word = ""
    else:
        word = tokens.pop().text if tokens and tokens[-1].span.end == len(line) else ""
    distributions = [
        Offer(form.name, f"({', '.join(form.arguments)})", True) for form in FORMS.values()
    ]
    if (tokens and tokens[-1].kind == "~") or _wants_distribution(tokens):
        offers = distributions
    else:
        offers = [Offer(spell_name(name), "column") for name in columns]
        offers += [Offer(spell_name(name), "variable") for name in variables if name not in columns]
        offers += [Offer(name, usage[len(name) :], True) for name, usage in SIGNATURES.items()]
        offers += [Offer(name, "keyword") for name in KEYWORDS if len(name) > 3]
    wanted = word.strip("`").casefold()
    starting = [offer for offer in offers if offer.text.strip("`").casefold().startswith(wanted)]
    holding = (offer for offer in offers if len(wanted) > 2 and wanted in offer.text.casefold())
    return len(word), list(islice(dict.fromkeys([*starting, *holding]), _MOST_OFFERS))


def hint_at(before: str) -> Hint | None:
    """The innermost call that is still open at the end of `before`."""
    recent = before[-_LOOK_BACK:]
    return _hint(list(tokenize(recent)))


def _hint(tokens: Sequence[Token]) -> Hint | None:
    depth, commas = 0, 0
    for at in reversed(range(len(tokens))):
        kind = tokens[at].kind
        if kind == "~":
            return None
        commas += kind == "," and depth == 0
        depth += (kind in (")", "]")) - (kind in ("(", "["))
        if depth >= 0:
            continue
        name = tokens[at - 1].text if at and kind == "(" else ""
        if name in SIGNATURES:
            return Hint(name, tuple(SIGNATURES[name][len(name) + 1 : -1].split(", ")), commas, "")
        if form := form_of(name):
            return Hint(form.name, tuple(form.arguments), commas, form.use)
        depth, commas = 0, 0
    return None


def _wants_distribution(tokens: Sequence[Token]) -> bool:
    hint = _hint(tokens)
    form = form_of(hint.name) if hint else None
    if hint is None or form is None or tokens[-1].kind not in ("(", ","):
        return False
    return list(form.arguments.values())[hint.active : hint.active + 1] == ["distribution"]
