"""Whatever is rewritten or blended, a sampler's density is the model's, times a Jacobian."""

import numpy as np
from hypothesis import assume, given, settings

from core.engines.sampling.target import on_real_line
from core.errors import InputError
from core.graph import add_all, evaluate, total
from core.language import build_model
from tests.core.generated_models import generated_models


def as_written(model, results):
    terms = [total(line.log_density, line.observed.dim) for line in model.likelihoods]
    terms += [total(prior.log_density, prior.parameters[0].node.dim) for prior in model.priors]
    return evaluate([add_all(terms)], model.bind(results))[0].item()


@settings(max_examples=60)
@given(generated_models())
def test_the_density_and_its_gradient_are_unchanged_under_any_tuning(generated):
    try:
        model = build_model(*generated)
    except InputError:
        assume(False)
    assume(model.priors and not any(prior.distribution.discrete for prior in model.priors))
    target = on_real_line(model, prior_only=False, blend=True)
    points = np.random.default_rng(0).normal(0, 0.5, (20, target.compiled.input_size))
    heights = target.log_density(points)
    assume(heights.max() > -1e6)
    point, size = points[np.argmax(heights)], target.size
    steps = 1e-6 * np.eye(size, len(point))
    slopes = (target.compiled(point + steps) - target.compiled(point - steps)) / 2e-6
    columns = np.concatenate([np.r_[block.columns] for block in target.blocks])
    _, log_jacobian = np.linalg.slogdet(slopes[:, size + 1 + columns])
    expected = as_written(model, target.results(point[None])) + log_jacobian
    np.testing.assert_allclose(heights.max(), expected, rtol=1e-7, atol=1e-5)
    tolerance = 1e-5 * (1 + abs(expected))
    np.testing.assert_allclose(target.compiled([point])[0, :size], slopes[:, size], 1e-4, tolerance)
