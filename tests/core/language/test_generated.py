"""Properties of random models."""

import numpy as np
import pytest
from hypothesis import assume, given, settings

from core.errors import InputError
from core.graph import add_all, evaluate, gradient, total
from core.language import build_model
from core.running import fit_model
from core.settings import Settings
from core.simulate import draw_priors
from tests.core.generated_models import damaged_models, generated_models


def built(text, table):
    """The model, or None once its message is known to be located."""
    try:
        return build_model(text, table)
    except InputError as error:
        assert error.span and 0 <= error.span.start <= error.span.end <= len(text)
        assert error.mend
        return None


@settings(max_examples=150)
@given(damaged_models())
def test_any_text_gives_a_model_or_a_located_message(example):
    built(*example)


@settings(max_examples=15)
@given(generated_models())
def test_a_model_fits(example):
    model = built(*example)
    assume(model)
    fit = fit_model(model, Settings(engine="nuts", chains=1, draws=20, warmup=40, seed=1))
    assert fit.matrix().shape == (20, len(model.quantities))
    for quantity, draws in zip(fit.quantities, fit.matrix().T, strict=True):
        assert np.all((quantity.low <= draws) & (draws <= quantity.high)), quantity


@given(generated_models())
def test_the_gradient_agrees_with_finite_differences(example):
    model = built(*example)
    assume(model)
    rng = np.random.default_rng(0)
    density = add_all([total(term.log_density) for term in (*model.priors, *model.likelihoods)])
    many = draw_priors(model.priors, {}, 50, rng)
    best = int(np.nanargmax(evaluate([density], many)[0]))
    point = {node: array[[best]] for node, array in many.items()}
    direction = {node: rng.normal(size=array.shape) for node, array in point.items()}
    slopes = evaluate(gradient(density, list(point)), point)
    steps = np.array([[-1e-7], [1e-7]])
    [ends] = evaluate([density], {node: x + steps * direction[node] for node, x in point.items()})
    along = sum(np.sum(slope * d) for slope, d in zip(slopes, direction.values(), strict=True))
    assert along == pytest.approx((ends[1, 0] - ends[0, 0]) / 2e-7, rel=1e-4, abs=1e-4)


@given(generated_models())
def test_the_canonical_spelling_is_the_same_model(example):
    text, table = example
    model = built(text, table)
    assume(model)
    again = build_model("\n".join(map(str, model.lines)), table)
    assert again.quantities == model.quantities
    assert list(map(str, again.lines)) == list(map(str, model.lines))
