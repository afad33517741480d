"""Fuzz the model language: every text gives a model or a located message.

python tests/fuzz/fuzz_model.py -max_total_time=60
"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

with atheris.instrument_imports(include=["core.language"]):
    from core.language import build_model
    from core.language.questions import expression
    from core.language.tokens import tokenize

from core.errors import InputError
from tests.core.programs.tours import TOURS, tour_table

TABLE = tour_table()
STARTS = [[token.text for token in tokenize(text)] for text in TOURS.values()]
WORDS = sorted({word for start in STARTS for word in start} | {"", "row", "i", "mean", "1e308"})
MODEL = build_model(TOURS["levels"], TABLE)


def spoiled(source):
    """Random bytes seldom get past the grammar, so most inputs are edits to a sound model."""
    if source.ConsumeIntInRange(0, 7) == 0:
        return source.ConsumeUnicodeNoSurrogates(200)
    words = list(source.PickValueInList([*STARTS, []]))
    while source.remaining_bytes():
        at = source.ConsumeIntInRange(0, len(words))
        words[at : at + source.ConsumeIntInRange(0, 3)] = [source.PickValueInList(WORDS)]
    return " ".join(words)


def check(data):
    text = spoiled(atheris.FuzzedDataProvider(data))
    try:
        build_model(text, TABLE)
    except InputError as error:
        assert error.span and 0 <= error.span.start <= error.span.end <= len(text), text
    with suppress(InputError):
        expression(MODEL, text)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
