import pytest

from core.language import build_model
from core.running import fit_model
from core.settings import Settings


@pytest.fixture
def fitted():
    """`fitted("W = 6; ...", "grid", seed=2)`, where a semicolon ends a line."""

    def fit(text, engine, **settings):
        model = build_model(text.replace("; ", "\n"))
        return fit_model(model, Settings(engine=engine, **{"seed": 1, **settings}))

    return fit
