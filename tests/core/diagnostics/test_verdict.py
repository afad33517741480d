from dataclasses import replace

import numpy as np
import pytest

from core.diagnostics.selection import Selection, chain_numbers, select
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.errors import InputError
from core.fit import Chain
from core.settings import Settings
from tests.core.diagnostics.chains import autoregressive, fit_of, fit_of_block, oracle


def verdict_of(fit):
    return judge(fit, summarise(fit))


def problems(fit):
    return [finding for finding in verdict_of(fit).findings if finding.level != "advice"]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize(
    ("case", "name", "kind", "chains"),
    [
        ("ar1", "phi_095", "few effective draws", ()),
        ("drift", "one_drifts", "drift", (1,)),
        ("drift", "all_drift", "drift", None),
        ("single_chain", "drifts", "drift", None),
        ("stuck", "x", "stuck", (2,)),
        ("ties", "metropolis_wide", "stuck", None),
        ("shifted", "x", "place", (3,)),
        ("cauchy", "one_shifted", "place", (1,)),
        ("odd_half", "x", "modes", None),
        ("scale", "x", "spread", (0,)),
        ("constant", "one_chain_constant", "stuck", (1,)),
        ("constant", "each_chain_constant", "frozen", ()),
        ("nonfinite", "has_nan", "non-finite", (0,)),
    ],
)
def test_names_the_illness_and_the_chain(case, name, kind, chains):
    first = problems(fit_of(**{name: oracle(case)[0].by_chain(name)}))[0]
    assert (first.kind, first.parameters) == (kind, (name,))
    assert chains is None or first.chains == chains
    assert name in first.text and first.advice and first.plot


def test_slow_mixing_is_only_advice_when_the_ess_is_enough(rng):
    verdict = verdict_of(fit_of(x=autoregressive(rng, 0.95, 4, 20_000)))
    assert verdict.ok
    assert [(finding.kind, finding.level) for finding in verdict.findings] == [("slow", "advice")]


def test_more_draws_are_enough_to_reach_the_ess_asked_for(rng):
    draws = autoregressive(rng, 0.8, 4, 20_000)
    settings = Settings(target_ess=1000)
    short = verdict_of(replace(fit_of(x=draws[:, :1000]), settings=settings))
    assert not short.ok and "1,000" in short.findings[0].text
    assert 1000 <= short.more_draws <= 3000
    longer = replace(fit_of(x=draws[:, : 1000 + short.more_draws]), settings=settings)
    assert verdict_of(longer).ok and verdict_of(longer).more_draws == 0


def test_more_draws_are_not_offered_for_separate_modes(rng):
    verdict = verdict_of(fit_of(x=rng.normal([[-5], [5], [5], [-5]], 1, (4, 500))))
    assert (verdict.level, verdict.findings[0].kind, verdict.more_draws) == ("bad", "modes", 0)


def test_divergences_are_placed(rng):
    scale, other = rng.lognormal(size=(4, 1000)), rng.normal(size=(4, 1000))
    fit = fit_of({"diverging": scale < 0.12}, other=other, tau=scale)
    (finding,) = problems(fit)
    assert (finding.kind, finding.level, finding.parameters) == ("divergences", "bad", ("tau",))
    assert "tau is low" in finding.text
    scattered = fit_of({"diverging": rng.random((4, 1000)) < 0.005}, other=other, tau=scale)
    (finding,) = problems(scattered)
    assert (finding.level, finding.parameters) == ("caution", ())


def test_energy_and_tree_depth(rng):
    stats = {"energy": autoregressive(rng, 0.95, 4, 1000), "tree_depth": np.full((4, 1000), 10)}
    found = verdict_of(fit_of(stats, x=rng.normal(size=(4, 1000)))).findings
    assert [(each.kind, each.level) for each in found] == [
        ("energy", "caution"),
        ("depth", "advice"),
    ]


def test_a_ridge_in_another_tools_draws(rng):
    along = 50 * autoregressive(rng, 0.99, 4, 1000)
    fit = fit_of(a=along, b=3 - along + 0.1 * rng.normal(size=along.shape))
    assert (problems(fit)[0].kind, problems(fit)[0].parameters) == ("inseparable", ("a", "b"))


def test_draws_that_grow_without_end(rng):
    growth = np.exp(np.cumsum(rng.normal(0.02, 0.05, (4, 1000)), axis=1))
    assert problems(fit_of(a=growth))[0].kind == "runaway"


def test_the_log_density_alone_can_show_disagreement(rng):
    fit = fit_of(
        {"lp": rng.normal([[0], [0], [0], [-9]], 1, (4, 500))}, x=rng.normal(size=(4, 500))
    )
    assert (problems(fit)[0].parameters, problems(fit)[0].chains) == (("log density",), (3,))


def test_a_constant_raises_no_alarm(rng):
    p = rng.random((4, 1000))
    fit = fit_of(p=p, ok=np.ones_like(p), rounded=(p * 3.3 + 1.7) - p * 3.3)
    assert summarise(fit).constant.tolist() == [False, True, True]
    assert verdict_of(fit).ok


def test_it_is_too_early_to_tell_during_a_run(rng):
    fit = replace(fit_of(x=rng.normal([[0], [9]], 1, (2, 500))), running=True)
    warming_up = replace(fit, chains=(Chain(np.empty((0, 1)), warmup=np.ones((5, 1))),) * 2)
    for verdict in map(verdict_of, (fit, warming_up)):
        assert verdict.level == "early" and not verdict.ok
        assert verdict.line.startswith("Too early to tell")


@pytest.mark.parametrize("draws", [0, 1, 3])
def test_too_few_draws(rng, draws):
    fit = fit_of(x=rng.normal(size=(1, draws)))
    assert np.isnan(summarise(fit).rhat[0])
    assert verdict_of(fit).level == "bad"
    assert "too few draws" in verdict_of(fit).findings[0].text


def test_chains_of_unequal_length(rng):
    chains = [rng.normal(size=length) for length in (900, 601, 2, 0, 1500)]
    fit = fit_of(x=chains)
    assert summarise(fit).mean[0] == pytest.approx(np.concatenate(chains).mean())
    cut = fit_of(x=[chain[:601] for chain in chains if len(chain) > 4])
    assert summarise(fit).ess_bulk == summarise(cut).ess_bulk
    assert verdict_of(fit).ok and "601" in verdict_of(fit).findings[0].text


def test_the_engines_doubts_are_taken_up(rng):
    fit = replace(fit_of(x=rng.normal(size=(1, 500))), engine="grid", is_markov=False)
    assert verdict_of(fit).ok
    doubtful = verdict_of(replace(fit, problems=("The range cuts off mass. Widen it.",)))
    assert (doubtful.level, doubtful.line) == ("caution", "The range cuts off mass")
    assert doubtful.findings[0].sentence.endswith("Widen it.")


def test_a_selection_mends_the_verdict_and_says_so(rng):
    draws = rng.normal(size=(4, 1000))
    draws[:, :200] += np.linspace(20, 0, 200)
    draws[1] += 5
    draws[3, 300:500] = 0.3
    fit = fit_of(x=draws)
    partly = select(fit, Selection(200, frozenset({1})))
    assert chain_numbers(partly) == [0, 2, 3] and partly.key != fit.key
    assert "Chain 4 is stuck" in problems(partly)[0].text and "draw 301" in problems(partly)[0].text
    verdict = verdict_of(select(fit, Selection(200, frozenset({1, 3}))))
    assert verdict.ok
    assert verdict.line.endswith("the first 200 draws of each chain, and chains 2 and 4.")


@pytest.mark.parametrize(
    "selection",
    [Selection(50), Selection(-1), Selection(0, frozenset({0, 1})), Selection(0, frozenset({2}))],
)
def test_a_selection_that_cannot_be_made(rng, selection):
    with pytest.raises(InputError):
        select(fit_of(x=rng.normal(size=(2, 50))), selection)


def false_alarms(seeds, phi, count=300):
    fits = (
        fit_of_block(autoregressive(np.random.default_rng(seed), phi, count, 4, 1000))
        for seed in seeds
    )
    summaries = [(fit, summarise(fit)) for fit in fits]
    passed = np.mean([summary.rhat.max() > 1.01 for _, summary in summaries])
    return np.mean([not judge(*pair).ok for pair in summaries]), passed


def test_does_not_cry_wolf():
    warned, passed_the_line = false_alarms(range(12), 0.6)  # an ESS of 1,000
    assert warned == 0 and passed_the_line > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("phi", [-0.4, 0.0, 0.6])
def test_under_five_percent_of_healthy_runs_get_a_warning(phi):
    assert np.mean([false_alarms([seed], phi)[0] for seed in range(200)]) < 0.05


def test_one_ill_parameter_among_hundreds_is_still_found(rng):
    block = autoregressive(rng, 0.6, 300, 4, 1000)
    block[17, 2] += 0.55
    fit = fit_of_block(block)
    assert 1.01 < summarise(fit).rhat[17] < 1.05
    assert np.flatnonzero(verdict_of(fit).concern).tolist() == [17]


def test_a_stall_at_the_centre_is_found_though_rhat_and_ess_pass(rng):
    draws = rng.normal(size=(4, 1000))
    draws[2, 460:540] = 0.01
    fit = fit_of(x=draws)
    assert summarise(fit).rhat[0] < 1.01 and summarise(fit).least_ess[0] > 400
    assert [(each.kind, each.chains) for each in problems(fit)] == [("stuck", (2,))]


@pytest.mark.parametrize("draws_to_settle", [1, 80])
def test_a_start_that_was_not_discarded_is_drift(rng, draws_to_settle):
    draws = autoregressive(rng, 0.3, 4, 1000) + 15 * np.exp(-np.arange(1000) / draws_to_settle)
    assert problems(fit_of(x=draws))[0].kind == "drift"


def test_chains_that_seldom_change_mode(rng):
    draws = rng.normal(size=(4, 1000))
    draws[0, 300:] += 9
    draws[2, 100:700] += 9
    assert "only 3 times" in problems(fit_of(x=draws))[0].text


def test_resting_on_a_floor_is_not_being_stuck(rng):
    assert verdict_of(fit_of(x=np.maximum(autoregressive(rng, 0.9, 4, 5000), 1.5))).ok


def test_heavy_tails_raise_no_alarm(rng):
    assert verdict_of(fit_of_block(rng.standard_cauchy((300, 4, 1000)))).ok
