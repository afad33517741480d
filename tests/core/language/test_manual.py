"""docs/notation.md is true. Run this file as a module to write its tables afresh."""

import re
from pathlib import Path

import pytest

from core.distributions import FAMILIES
from core.language import build_model
from core.language.functions import SIGNATURES
from core.language.spellings import FORMS, HALF_NORMAL, REWRITTEN
from core.running import fit_model
from core.settings import Settings

PAGE = Path(__file__).resolve().parents[3] / "docs" / "notation.md"
TEXT = PAGE.read_text(encoding="utf-8")


def with_fresh_tables(text):
    def others(name):
        return " ".join(f"`{alias}`" for alias in getattr(FAMILIES.get(name), "aliases", ()))

    tables = {
        "distributions": [
            ("Kind", "Distribution", "Use", "Also spelled"),
            *((f.kind, f"`{f.signature}`", f.use, others(f.name)) for f in FORMS.values()),
        ],
        "spellings": [
            ("Spelling", "Means"),
            *((f"`{form.signature}`", f"`{form.means}`") for form in (*REWRITTEN, HALF_NORMAL)),
        ],
    }
    for name, (header, *rows) in tables.items():
        lines = [f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows)]
        start = text.index(f"<!-- {name} -->\n") + len(f"<!-- {name} -->\n")
        text = (
            text[:start] + "\n" + "".join(lines) + "\n" + text[text.index("<!-- end -->", start) :]
        )
    return text


def test_the_tables_are_those_of_the_code():
    assert with_fresh_tables(TEXT) == TEXT, "run: python -m tests.core.language.test_manual"


def test_every_function_is_listed():
    formulas = TEXT[TEXT.index("## Formulas") : TEXT.index("## Distributions")]
    assert set(SIGNATURES) <= set(re.findall(r"\w+", formulas))


@pytest.mark.parametrize("text", re.findall(r"```model\n(.*?)```", TEXT, re.DOTALL))
def test_an_example_runs(text):
    model = build_model(text)
    assert model.likelihoods and not model.warnings
    fit = fit_model(model, Settings(chains=1, draws=50, seed=1))
    assert fit.total_draws >= 50
    if said := re.search(r"uses (\d+) of", text):
        assert model.rows.used == int(said[1])


if __name__ == "__main__":
    PAGE.write_text(with_fresh_tables(TEXT), encoding="utf-8")
