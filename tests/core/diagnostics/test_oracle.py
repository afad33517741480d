import numpy as np
import pytest

from core.diagnostics.autocovariance import autocorrelation
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from tests.core.diagnostics.chains import ORACLE_CASES, oracle


def number(value):
    return np.nan if value is None else float(value)


@pytest.mark.parametrize("case", ORACLE_CASES)
def test_every_figure_equals_r(case):
    fit, expected = oracle(case)
    summary = summarise(fit)
    for name, wanted in expected.items():
        ours = summary.figures(name)
        for figure in wanted.keys() - {"acf", "healthy"}:
            assert ours[figure] == pytest.approx(
                number(wanted[figure]), rel=1e-6, abs=0, nan_ok=True
            ), (name, figure)
        lags = [number(value) for value in wanted["acf"] or [None] * 5]
        assert autocorrelation(fit.by_chain(name)[0], 5)[1:] == pytest.approx(
            lags, rel=1e-6, nan_ok=True
        )


@pytest.mark.parametrize("case", ORACLE_CASES)
def test_verdict_agrees_with_every_label(case):
    fit, expected = oracle(case)
    verdict = judge(fit, summarise(fit))
    labels = {name: each["healthy"] for name, each in expected.items() if "healthy" in each}
    assert {name: verdict.healthy[fit.columns[name]] for name in labels} == labels
    if not all(labels.values()):
        assert not verdict.ok
    elif len(labels) == len(expected):
        assert verdict.ok
