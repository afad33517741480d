"""A run can be cut up, stopped, watched and carried on without changing a draw."""

import itertools
from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from core.cancel import Cancelled, stopped_by
from core.engines.sampling import METROPOLIS, NUTS, crew
from core.errors import InputError, Refusal
from tests.core.sampling.runs import GLOBE, SCHOOLS, finish, sampled, started

each_form = pytest.mark.parametrize(
    ("engine", "form"),
    [(NUTS, {}), (NUTS, {"thin": 3, "warmup": 90}), (METROPOLIS, {}), (METROPOLIS, {"step": 1.0})],
    ids=["nuts", "thinned nuts", "metropolis", "textbook metropolis"],
)


def assert_same(fit, other):
    for one, two in zip(fit.chains, other.chains, strict=True):
        np.testing.assert_array_equal(one.warmup, two.warmup)
        np.testing.assert_array_equal(one.draws, two.draws)
        np.testing.assert_array_equal(one.stats["lp"], two.stats["lp"])


@each_form
def test_pace_threads_and_watching_leave_the_draws_alone(engine, form, monkeypatch):
    whole = sampled(engine, SCHOOLS, draws=300, threads=1, **form)
    monkeypatch.setattr(crew, "_WORTH_A_THREAD", 0)
    run, cuts = started(engine, SCHOOLS, draws=300, threads=2, **form), itertools.cycle([1, 7, 120])
    while not run.finished:
        run.advance(next(cuts), record=run.progress[0] < 30)
    assert_same(run.fit(), whole)
    assert not np.array_equal(
        sampled(engine, SCHOOLS, draws=300, seed=2, **form).matrix(), whole.matrix()
    )


@each_form
@pytest.mark.parametrize("stop_at", [0, 33, 1100])
def test_a_stopped_run_carries_on_as_if_it_never_had(engine, form, stop_at):
    whole = sampled(engine, SCHOOLS, draws=1200, **form)
    run = started(engine, SCHOOLS, draws=1200, **form)
    while run.progress[0] < stop_at:
        run.advance(stop_at - run.progress[0])
    stopped = run.fit()
    resumed = engine.resume(stopped)
    resumed.extend(1200 - len(stopped.chains[0].draws))
    assert_same(finish(resumed), whole)
    assert_same(finish(run), whole)


def test_a_cancelled_stretch_is_taken_back():
    settings = {"draws": 3, "thin": 40_000}
    run, stop = started(NUTS, SCHOOLS, **settings), Event()
    run.advance(run.warmup, seconds=10)
    looks = itertools.count()
    stop.is_set = lambda: next(looks) > 0  # as the kernels start, and then while they work
    with pytest.raises(Cancelled), stopped_by(stop):
        run.advance(seconds=10)
    assert_same(finish(run), sampled(NUTS, SCHOOLS, **settings))


@pytest.mark.parametrize(
    "damage",
    [
        lambda walker: {**walker, "point": walker["point"][:-1]},
        lambda walker: {**walker, "point": walker["point"] + 1},
        lambda walker: {**walker, "metric": {**walker["metric"], "outer": np.ones(2)}},
        lambda walker: {**walker, "generator": {"state": "x"}},
        lambda walker: {**walker, "stepper": np.full(6, 1e6)},
        lambda walker: {**walker, "stepper": np.full(6, np.nan)},
        lambda walker: {key: value for key, value in walker.items() if key != "metric"},
    ],
)
def test_a_damaged_state_never_reaches_a_kernel(damage):
    fit = sampled(NUTS, SCHOOLS, draws=20)
    state = {**fit.state, "walkers": [damage(walker) for walker in fit.state["walkers"]]}
    with pytest.raises(Refusal, match="do not match"):
        NUTS.resume(replace(fit, state=state))


@pytest.mark.parametrize(("engine", "form"), [(NUTS, {}), (METROPOLIS, {"step": 0.6})])
def test_recorded_moves_reproduce_the_draws(engine, form):
    run = started(engine, GLOBE, draws=60, warmup=0, **form)
    while not run.finished:
        run.advance(20, record=True)
    fit = run.fit()
    for number, chain in enumerate(fit.chains):
        moves = [move for move in fit.moves if move.chain == number]
        assert [move.iteration for move in moves] == list(range(60))
        np.testing.assert_array_equal([move.points[move.chosen] for move in moves], chain.draws)
        np.testing.assert_array_equal([move.points[0] for move in moves[1:]], chain.draws[:-1])
    for move in fit.moves if engine is METROPOLIS else ():
        here, there = move.points[:, 0]
        assert move.ratio == pytest.approx((there / here) ** 6 * ((1 - there) / (1 - here)) ** 3)
        assert move.unreflected is None or not 0 <= move.unreflected[0] <= 1


@each_form
def test_chains_start_where_they_are_told(engine, form):
    run = started(engine, SCHOOLS, init={"tau": 2.5, "theta": 7, "theta[2]": -40}, **form)
    run.advance(1, record=True)
    fit = run.fit()
    for move in fit.moves:
        start = move.points[0][[fit.columns[name] for name in ("tau", "theta[1]", "theta[2]")]]
        np.testing.assert_allclose(start, [2.5, 7, -40])


@pytest.mark.parametrize("step", [None, 0.1])
@pytest.mark.parametrize(
    ("init", "message"), [({"p": 1.5}, "cannot start at 1.5"), ({"P": 0.5}, "Did you mean p")]
)
def test_an_impossible_start_is_explained(init, message, step):
    with pytest.raises(InputError, match=message):
        sampled(
            METROPOLIS,
            "W = 6; W ~ Binomial(9, 0.9 * sin(p)^2); p ~ Uniform(0, 1)",
            init=init,
            step=step,
        )


def test_a_run_too_big_for_memory_is_refused_with_thinning_offered():
    with pytest.raises(Refusal, match="thin by"):
        started(NUTS, SCHOOLS, draws=10**9)
    with pytest.raises(Refusal, match="thin by"):
        started(NUTS, SCHOOLS).extend(10**9)


def test_the_limit_of_depth_is_kept():
    fit = sampled(NUTS, SCHOOLS, max_depth=2, draws=100)
    assert max(chain.stats["n_steps"].max() for chain in fit.chains) == 3
