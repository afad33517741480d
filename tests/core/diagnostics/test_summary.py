import subprocess
import sys
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from core.cancel import Cancelled, stopped_by
from core.diagnostics.autocovariance import autocovariance
from core.diagnostics.ess import ess_basic
from core.diagnostics.live import LiveSummary
from core.diagnostics.rhat import Ranking, score_table
from core.diagnostics.rstar import RStar, rstar
from core.diagnostics.sampler import chain_figures
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.errors import InputError
from core.files.summary_json import summary_record, to_json
from core.files.summary_text import summary_text
from core.marginals import Beta
from tests.core.diagnostics.chains import ORACLE, autoregressive, fit_of, fit_of_block, oracle

NEAR_TIES = st.sampled_from([-3, -1 - 2e-16, -1, -0.0, 0, 1e-320, 1, 1 + 2e-16, 1 + 4e-16, 2])


@given(arrays(float, st.tuples(*[st.integers(2, 5)] * 3), elements=NEAR_TIES))
def test_normal_scores_equal_scipys_with_ties(halves):
    def expected(values):
        flat = values.reshape(len(values), -1)
        ranks = stats.rankdata(flat, axis=1)
        return stats.norm.ppf((ranks - 3 / 8) / (flat.shape[1] + 1 / 4)).reshape(values.shape)

    ranking = Ranking(halves, score_table(halves[0].size))
    centre = np.median(halves, axis=(1, 2))
    assert ranking.normal_scores() == pytest.approx(expected(halves))
    assert ranking.folded_scores(centre) == pytest.approx(
        expected(np.abs(halves - centre[:, None, None]))
    )


@given(
    arrays(
        float, array_shapes(min_dims=3, max_dims=3, max_side=3).map(lambda s: (*s[:2], 23 * s[2]))
    )
)
def test_any_draws_give_a_verdict_and_valid_output(block):
    fit = fit_of_block(block)
    summary = summarise(fit)
    verdict = judge(fit, summary)
    assert np.isfinite(block).all() or verdict.level == "bad"
    assert verdict.line in " ".join(summary_text(fit, summary, verdict, full=True).split())
    assert "NaN" not in to_json(summary_record(fit, summary, verdict))


@pytest.mark.parametrize("lags", [16, 64, 700])
def test_every_way_to_the_autocovariance_gives_the_plain_sum(lags):
    block = autoregressive(np.random.default_rng(0), 0.9, 2, 3, 1001)
    means = block.mean(axis=2)
    centred = block - means[:, :, None]
    plain = [(centred[..., k:] * centred[..., : 1001 - k]).sum((1, 2)) / 3003 for k in range(lags)]
    assert autocovariance(block, means, lags) == pytest.approx(np.transpose(plain))


@pytest.mark.parametrize("phi", [0.3, 0.9, 0.99])
def test_ess_of_long_chains_matches_theory(phi):
    block = autoregressive(np.random.default_rng(0), phi, 1, 4, 100_000)
    assert ess_basic(block)[0] == pytest.approx(400_000 * (1 - phi) / (1 + phi), rel=0.15)


def test_a_known_marginal_replaces_the_draws():
    fit = replace(
        fit_of(p=[[0.1, 0.2, 0.3]], q=[[1, 2, 6]]), is_markov=False, marginals={"p": Beta(7, 4)}
    )
    summary = summarise(fit, 0.5)
    assert summary.mean == pytest.approx([7 / 11, 3])
    assert summary.interval[0] == pytest.approx(stats.beta(7, 4).interval(0.5))
    assert np.isnan(summary.rhat).all()


def test_a_summary_without_chains_loads_no_compiler():
    code = (
        "import sys, core.diagnostics.verdict, core.files.summary, core.plots.kinds;"
        "assert not {'numba', 'llvmlite', 'sklearn', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ORACLE.parents[2])


def test_an_impossible_interval_is_refused():
    with pytest.raises(InputError, match="between 0 and 1"):
        summarise(fit_of(x=[[1, 2, 3]]), 89)


def test_it_can_be_cancelled():
    stop = Event()
    stop.set()
    with stopped_by(stop), pytest.raises(Cancelled):
        summarise(oracle("iid")[0])


def test_figures_by_chain():
    stats = {"energy": [[1, 3, 2, 6]], "diverging": [[0, 1, 0, 0]], "tree_depth": [[10, 2, 10, 9]]}
    (chain,) = chain_figures(fit_of(stats, x=[[1, 2, 3, 4]]))
    assert (chain.ebfmi, chain.divergences, chain.depth_hits) == (21 / 14, 1, 2)
    assert chain.acceptance_rate is None


@pytest.mark.parametrize("phi", [0.0, 0.7, 0.995])
def test_the_live_summary_of_a_long_run_is_near_the_full_one(phi):
    fit = fit_of(x=autoregressive(np.random.default_rng(0), phi, 4, 100_000))
    live, full = LiveSummary().update(replace(fit, running=True)), summarise(fit)
    assert live.rough and not LiveSummary().update(fit).rough
    assert live.ess_bulk == pytest.approx(full.ess_bulk, rel=0.25)
    assert abs(live.mean - full.mean) < 4 * live.mcse_mean


def test_the_live_summary_takes_many_quantities_in_turns():
    fit = replace(fit_of_block(np.random.default_rng(0).normal(size=(900, 2, 250))), running=True)
    live = LiveSummary()
    first = live.update(fit, first=["a[900]"])
    assert np.isfinite(first.mean[-1]) and np.isnan(first.mean).any()
    live.update(fit)
    assert live.update(fit).rhat == pytest.approx(summarise(fit).rhat)
    assert np.isnan(first.mean).any()  # a summary that was handed out never changes


def test_the_live_summary_withdraws_figures_from_the_first_few_draws():
    whole = replace(fit_of_block(np.random.default_rng(0).normal(size=(900, 2, 500))), running=True)
    early = replace(whole, chains=tuple(replace(c, draws=c.draws[:6]) for c in whole.chains))
    live = LiveSummary()
    assert np.nanmax(live.update(early).rhat) > 1.5
    assert np.nanmax(live.update(whole).rhat) < 1.05


def test_rstar_exposes_what_rhat_misses():
    exposed, cleared = (rstar(oracle(case)[0]) for case in ("correlation", "correlation_control"))
    assert not exposed.ok and exposed.value == pytest.approx(1.34, abs=0.2)
    assert cleared.ok and cleared.value == pytest.approx(1.0, abs=0.15)


def test_rstar_is_not_fooled_by_autocorrelation():
    assert rstar(fit_of_block(autoregressive(np.random.default_rng(0), 0.9, 5, 4, 1000))).ok


def test_rstar_needs_draws():
    with pytest.raises(InputError, match="at least 40"):
        rstar(oracle("short_7")[0])


@pytest.mark.parametrize(
    ("low", "high", "words"), [(0.8, 1.2, "cannot tell"), (0.2, 3.4, "too few"), (2, 3, "can tell")]
)
def test_r_star_claims_no_agreement_from_a_wide_interval(low, high, words):
    assert words in RStar((low + high) / 2, low, high, 0.1, np.eye(2)).sentence
