"""Fuzz the model language: every text gives a model or a located message.

python -m tests.fuzz.model -max_total_time=60
"""

import sys
from contextlib import suppress

import atheris
import numpy as np

with atheris.instrument_imports(include=["core.language", "core.distributions"]):
    from core.language import build_model
    from core.language.questions import expression
    from core.language.tokens import tokenize

from core.engines.terms import log_likelihood, log_prior
from core.errors import InputError
from core.graph import evaluate
from tests.core.programs.tours import TOURS, tour_table

TABLE = tour_table()
STARTS = [[token.text for token in tokenize(text)] for text in TOURS.values()]
LINES = sorted({line for text in TOURS.values() for line in text.splitlines()})
EDGES = {"", "row", "i", "mean", "1e308", "1e-320", "0", "-1", "0.5", "99999999999", "[]", "σ"}
WORDS = sorted({word for start in STARTS for word in start} | EDGES | set(TABLE.names))
NAMES = [word for word in WORDS if word.isidentifier()]
NUMBERS = [word for word in WORDS if word.lstrip("-")[:1].isdecimal()]
MODEL = build_model(TOURS["levels"], TABLE)


def spoiled(source):
    """Random bytes seldom get past the grammar, so most inputs are edits to a sound model."""
    if source.ConsumeIntInRange(0, 7) == 7:
        return source.ConsumeUnicodeNoSurrogates(200)
    words = list(source.PickValueInList([*STARTS, []]))
    while source.remaining_bytes():
        at = source.ConsumeIntInRange(0, len(words))
        old = "".join(words[at : at + 1])
        match source.ConsumeIntInRange(0, 4):
            case 0:
                words[at : at + source.ConsumeIntInRange(0, 3)] = [source.PickValueInList(WORDS)]
            case 1:
                words += ["\n", *(token.text for token in tokenize(source.PickValueInList(LINES)))]
            case 2 if old in NAMES or old in NUMBERS:
                words[at] = f"{source.PickValueInList(NAMES)}({old})"
            case _ if old in NAMES or old in NUMBERS:
                words[at] = source.PickValueInList(source.PickValueInList([NAMES, NUMBERS]))
    return " ".join(words)


def check(data):
    text = spoiled(atheris.FuzzedDataProvider(data))
    try:
        model = build_model(text, TABLE)
    except InputError as error:
        assert error.span and 0 <= error.span.start <= error.span.end <= len(text), text
    else:
        point = model.bind(np.full((1, len(model.quantities)), 0.5))
        evaluate([log_prior(model) + log_likelihood(model)], point)
    with suppress(InputError):
        expression(MODEL, text)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
