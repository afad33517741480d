import numpy as np
import pytest

from core.diagnostics.summary import summarise
from core.engines.sampling import NUTS
from tests.core.sampling.runs import sampled


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(s, marks=pytest.mark.slow) for s in (2, 3, 4, 5))]
)
def test_a_case_matches_its_reference(case, case_name, seed):
    fit = sampled(NUTS, case(case_name).model(), seed=seed)
    summary = summarise(fit)
    for name, expected in case(case_name).reference["params"].items():
        found = summary.figures(name)
        error = np.hypot(found["mcse_mean"], expected["mcse_mean"])
        assert abs(found["mean"] - expected["mean"]) < 4.5 * error, name
        width = (found["q95"] - found["q5"]) / (expected["q95"] - expected["q5"])
        assert width == pytest.approx(1, abs=0.15), name
    assert np.nanmax(summary.rhat) < 1.015
    assert fit.divergences < 0.005 * fit.total_draws
