from itertools import product

import pytest

from core.data.text import decode

WESTERN = ["Genève", "°C", "€5", "µg", "é", "ß", "“x”", "ÉCOLE", "m²", "x"]
OTHERS = ["σ", "−1,200.25", "東京", "Москва", "≥5", "✅"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_texts_full_of_signs_keep_their_letters(encoding):
    words = WESTERN if encoding == "cp1252" else WESTERN + OTHERS
    shapes = ["site,x\n{},1.5\n{},2\n", "{};{}\n1;2\n", "{} ~ Normal({}, 1)\n"]
    for shape, one, other in product(shapes, words, words):
        text = shape.format(one, other)
        assert decode(text.encode(encoding), "") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_long_file(encoding):
    text = "Bern,1\n" * 1_500_000 + "Genève,2\n"
    assert decode(text.encode(encoding), "")[-9:] == "Genève,2\n"
