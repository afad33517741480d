import pytest

from core.api import InputError, Settings, build_model, fit_model

# The upper end is at most 26, which the bounds of its factors alone do not show.
MODEL = """x = [0.5, 0.2, 0.1]
x ~ Normal(a, 1)
y = [0.1, 0.2, 30, 0.3]
y ~ Uniform(0, 1 + 400 * a * (1 - a) * b * (1 - b))
c(a, b) ~ Uniform(0, 1)"""


@pytest.mark.parametrize("engine", ["grid", "quap", "metropolis", "nuts"])
def test_every_engine_names_the_line_and_row_that_nothing_could_produce(engine):
    model = build_model(MODEL)
    with pytest.raises(InputError, match="y in row 3") as caught:
        fit_model(model, Settings(engine=engine, seed=1))
    assert caught.value.span.line == 4
