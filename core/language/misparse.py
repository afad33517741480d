"""Messages for lines that the grammar cannot read, or could read in two ways."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from core.errors import Edit, InputError, swap
from core.language.printing import COMPARISON, RANKS
from core.language.syntax import Expression, Number
from core.language.tokens import CLOSERS, Token

_VALUE_ENDS = ("name", "number", "label", ")", "]")
_STAN_TYPES = ("real", "int", "vector", "matrix", "array", "data", "parameters", "transformed")


def check_line(line: list[Token]) -> None:
    """Raise for what the whole line explains best: habits from other tools, and brackets."""
    _check_habits(line)
    opened: list[Token] = []
    for at, token in enumerate(line):
        if token.kind == "stray":
            raise _stray(line, at)
        if token.kind in CLOSERS:
            opened.append(token)
        elif token.kind in CLOSERS.values():
            _check_closer(opened.pop() if opened else None, token)
    if opened:
        closers = "".join(CLOSERS[token.kind] for token in reversed(opened))
        end = [token for token in line if token.span.line == opened[-1].span.line][-1].span.end
        raise InputError(
            f"This {opened[-1].text} is never closed.",
            f"Add {closers} where it ends.",
            place=opened[-1].span,
            edits=(Edit(end, end, closers),),
        )


def _check_closer(opener: Token | None, closer: Token) -> None:
    if opener is None:
        raise swap(closer.span, "", f"This {closer.text} closes nothing.", "Remove it.")
    if (wanted := CLOSERS[opener.kind]) != closer.kind:
        cause = f"The {opener.text} at {opener.span} is closed by {closer.text}."
        raise swap(closer.span, wanted, cause, f"Write {wanted} here.")


def _check_habits(line: list[Token]) -> None:
    first, after = line[0], line[1].kind if len(line) > 1 else ""
    if first.text == "for" and after == "(":
        raise InputError(
            "A model needs no loops: each line holds for every row or level.",
            "Remove the loop, and write y ~ Normal(mu, sigma) or a[group] ~ Normal(0, 1).",
            place=first.span,
        )
    if first.text == "target" and after == "+":
        raise InputError(
            "Stan's target += is not part of the notation.",
            "Write the term with ~, as in y ~ Normal(mu, sigma).",
            place=first.span,
        )
    words = [token.text for token in line]
    for at in range(len(line) - 2):
        if words[at] == "for" and line[at + 1].kind == "name" and words[at + 2] in ("=", "in"):
            raise InputError(
                "A line with an index holds for every level, so it needs no for.",
                "Remove this, and index by the column, as in a[group] ~ Normal(0, 1).",
                place=line[at].span,
                edits=(Edit(line[at].span.start, line[-1].span.end, ""),),
            )
    if first.text in ("gq", "save", "transpars") and after == ">":
        raise InputError(
            f"A definition is reported without {first.text}> or a type.",
            "Write it as a[actor] = a_bar + z[actor] * sigma_a.",
            place=first.span,
        )
    if first.text in ("log", "logit") and after == "name" and words[2:3] in (["="], ["~"]):
        linked = f"{first.text}({words[1]})"
        span = first.span.through(line[1].span)
        raise swap(span, linked, f"{first.text} needs its brackets.", f"Write {linked}.")
    is_sized = after == "[" and not any(token.kind in ("~", "=", "<-") for token in line)
    is_declared = after in ("name", "<", "{") or is_sized or ":" in words
    if first.text in _STAN_TYPES and is_declared and len(line) > 2:
        raise InputError(
            "Names need no declarations or blocks.",
            "Keep only the lines with ~ and =, and write a[group] ~ ... for a vector.",
            place=first.span,
        )
    if after == "or" and line[1].text == "|":
        tilde = next((token for token in line if token.kind == "~"), None)
        if tilde is not None:
            raise InputError(
                "What a line is conditional on is read from its right side.",
                f"Write {first.text} ~ ..., without the bar.",
                place=line[1].span,
                edits=(Edit(first.span.end, tilde.span.start, " "),),
            )


def check_commas(items: Sequence[Expression]) -> None:
    """`[1,200, 3,400]` and `[1,5, 2,5]` hold two numbers to some writers, and four to others."""
    tight = set(commas_between_digits(items))
    if not tight or len(tight) == len(items) - 1:
        return
    after = [item for item in items if item.span.start - 1 in tight]
    are_thousands = all(item.span.end - item.span.start == 3 for item in after)
    is_binary = all(isinstance(item, Number) and item.value in (0, 1) for item in items)
    if are_thousands or (after == list(items[1::2]) and len(items) % 2 == 0 and not is_binary):
        raise InputError(
            "The commas with no space after them could be part of the numbers.",
            "Write numbers like 1200 or 1.5, with a comma and a space between each two.",
            place=after[0].span,
        )


def commas_between_digits(values: Sequence[Expression]) -> list[int]:
    """Where a comma alone parts two whole numbers, as in 0,5."""
    return [
        left.span.end
        for left, right in pairwise(values)
        if right.span.start == left.span.end + 1
        and isinstance(left, Number)
        and isinstance(right, Number)
        and right.value >= 0
        and left.value % 1 == right.value % 1 == 0
    ]


def _stray(line: list[Token], at: int) -> InputError:
    token, words = line[at], [token.text for token in line]
    if token.text == "$" and 0 < at < len(line) - 1 and line[at - 1].kind == "name":
        span = line[at - 1].span.through(token.span)
        return swap(span, "", "A column needs no table before it.", f"Write {words[at + 1]} alone.")
    if words[at : at + 3] == ["%", "*", "%"]:
        return InputError(
            "The notation has no matrices.",
            "Give each column a term of its own, as in w1 * B1 + w2 * B2.",
            place=token.span,
        )
    if token.text in "\"'“‘`":
        cause, mend = f"This {token.text} is never closed.", "Close it on the same line."
    else:
        shown = token.text if token.text.isprintable() else f"U+{ord(token.text):04X}"
        cause = f"The character {shown} has no meaning here."
        mend = "Remove it; if it is part of a column's name, put the name in backticks."
    return InputError(cause, mend, place=token.span)


def explain(line: list[Token], at: int) -> InputError:
    """Why the parser stopped at `line[at]`, or at the line's end if `at` is past it."""
    if at == len(line):
        last = line[-1]
        if last.kind in _VALUE_ENDS and not any(token.kind in ("~", "=") for token in line):
            return InputError(
                "This line has no ~ or =.",
                "Write name ~ Distribution(...) or name = value, or start a comment with #.",
                place=line[0].span,
            )
        return InputError(f"Something must follow {last.text}.", "Finish it.", place=last.span)
    token = line[at]
    before = line[at - 1] if at else token
    is_test = any(earlier.kind in ("if", "keep", "query", "(") for earlier in line[:at])
    if token.kind == "=" and is_test and before.kind in _VALUE_ENDS:
        return swap(token.span, "==", "A single = defines a name.", "To compare, write ==.")
    if RANKS.get(token.kind) == COMPARISON and before.kind in _VALUE_ENDS:
        return InputError(
            "Comparisons cannot be chained.", "Write low < x and x < high.", place=token.span
        )
    if at and before.kind in _VALUE_ENDS and token.kind in ("name", "number", "label", "("):
        return _side_by_side(before, token, at)
    return InputError(
        f"{token.text} cannot stand here.",
        "Look for a missing name, number or operator just before it.",
        place=token.span,
    )


def _side_by_side(before: Token, token: Token, at: int) -> InputError:
    if token.text in ("T", "I") and before.kind == ")":
        return InputError(
            "A truncation takes square brackets.", "Write T[low, high].", place=token.span
        )
    if token.text == "censored":
        return InputError(
            "censored needs a test.", "Write it as censored if died == 0.", place=token.span
        )
    cause = f"Nothing joins {before.text} and {token.text}."
    if before.kind == token.kind == "name":
        mend = "Put an operator between them; a column name with spaces goes in backticks."
        hint = " A comment starts with #." if at == 1 else ""
        return InputError(cause, mend + hint, place=token.span)
    is_product = token.kind in ("name", "(") and before.kind != "label"
    return InputError(
        cause,
        "To multiply, write * between them." if is_product else "Put a comma between them.",
        place=token.span,
        edits=(Edit(before.span.end, token.span.start, " * " if is_product else ", "),),
    )
