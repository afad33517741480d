"""A prediction as people type it: `x=6, g=A, y >= 3`, or `3 or more of the next 5`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from core.errors import InputError

TRIALS = "trials"
_PAIR = re.compile(
    r"""\s*(`[^`]*`|(?:\([^()]*\)|[^<>=,])+?)\s*(<=|>=|==|<|>|=)\s*("(?:[^"]|"")*"|[^,]*?)\s*(?:,|$)"""
)
_BARE = re.compile(r"[\w .+-]+|[\w ]*\([\w ,.=]*\)")
_SENTENCE = re.compile(
    r"(at least |at most |exactly |more than |fewer than |less than )?"
    r"(\d+)( or more| or fewer| or less)? "
    r"(?:of|in|out of) (?:the next )?(\d+)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Request:
    """`x=6, g=A`, perhaps with a test of the new outcome such as `y >= 3`."""

    values: Mapping[str, str]
    test: tuple[str, str, str] | None = None  # the outcome's name or "", an operator, a value


def read_request(text: str) -> Request:
    if sentence := _SENTENCE.fullmatch(text.strip()):
        before, count, after, trials = (part.strip().lower() for part in sentence.groups(""))
        signs = {"at least": ">=", "or more": ">=", "at most": "<=", "exactly": "==", "": "=="}
        signs |= {"more than": ">", "fewer than": "<", "less than": "<"}
        return Request({TRIALS: trials}, ("", signs.get(before or after, "<="), count))
    values: dict[str, str] = {}
    test = None
    rest = text.strip()
    while rest:
        pair = _PAIR.match(rest)
        if pair is None or not pair[3]:
            raise InputError(
                f"{rest.split(',')[0] or rest} is not a name with a value.",
                "Write x=6, g=A. Use a point for decimals, and quotes round a label with a comma.",
            )
        name, value, rest = pair[1].strip("`"), pair[3], rest[pair.end() :].strip()
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            value = value[1:-1].replace('""', '"')
        if name in values or (test and pair[2] != "="):
            raise InputError(f"{name} is given twice.", "Keep one.")
        if pair[2] == "=":
            values[name] = value
        else:
            test = name, pair[2], value
    return Request(values, test)


def write_request(request: Request) -> str:
    items = [(name, "=", value) for name, value in request.values.items()]
    return ", ".join(
        f"{name if _BARE.fullmatch(name) else f'`{name}`'} {sign} {_quoted(value)}"
        for name, sign, value in ([*items, request.test] if request.test else items)
    )


def _quoted(value: str) -> str:
    is_bare = _BARE.fullmatch(value) and "," not in value
    return value if is_bare else '"' + value.replace('"', '""') + '"'
