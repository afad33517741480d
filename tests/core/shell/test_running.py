import threading

import numpy as np
import pytest

from core import limits
from core.cancel import Cancelled, stopped_by
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.language import build_model
from core.running import fit_model, resume_run, start_run
from core.settings import Settings

GLOBE = "W = 6\nW ~ Binomial(9, p)\np ~ Uniform(0, 1)"
STEP_PRIOR = "W = 6\nW ~ Binomial(9, p)\np ~ Density(p >= 0.5, 0, 1)"


def length(fit):
    return len(fit.chains[0].draws)


def test_auto_says_what_it_chose_and_progress_reaches_the_end():
    heard = []
    fit = fit_model(build_model(STEP_PRIOR), Settings(seed=1), lambda *both: heard.append(both))
    assert fit.engine == "metropolis" and not fit.running
    assert fit.notes[0].startswith("Auto chose Metropolis")
    assert heard[-1][0] == heard[-1][1]


def test_a_named_ess_is_reached_by_the_same_draws_at_any_pace():
    model = build_model(GLOBE)
    settings = Settings(engine="metropolis", draws=200, target_ess=3_000, seed=3)
    fit = fit_model(model, settings)
    summary = summarise(fit)
    assert length(fit) > 200 and summary.least_ess.min() >= 3_000 and judge(fit, summary).ok
    assert "until the verdict was good" in fit.notes[-1]
    run = start_run(model, settings)
    while not run.finished:
        assert run.fit().running
        run.advance(97)
    np.testing.assert_array_equal(run.fit().matrix(), fit.matrix())


def test_auto_goes_on_by_itself_unless_the_draws_are_set():
    model = build_model(GLOBE)
    slow = {"step": 0.03, "seed": 1}
    left_alone = fit_model(model, Settings(**slow))
    assert length(left_alone) > 5_000 and judge(left_alone, summarise(left_alone)).ok
    assert length(fit_model(model, Settings(draws=5_000, **slow))) == 5_000
    assert length(fit_model(model, Settings(engine="metropolis", **slow))) == 5_000


def test_the_cap_ends_a_run_and_is_stated(monkeypatch):
    monkeypatch.setattr(limits, "TARGET_ESS_DRAWS", 1_500)
    settings = Settings(engine="metropolis", draws=1_000, target_ess=10**6, seed=1)
    fit = fit_model(build_model(GLOBE), settings)
    assert length(fit) == 1_500 and "cap of 1,500" in fit.notes[-1]


def test_a_resumed_run_carries_on_as_if_it_had_never_ended():
    model = build_model(STEP_PRIOR)
    run = resume_run(fit_model(model, Settings(draws=300, seed=2)))
    run.extend(200)
    while not run.finished:
        run.advance()
    whole = fit_model(model, Settings(draws=500, seed=2))
    np.testing.assert_array_equal(run.fit().matrix(), whole.matrix())
    assert run.fit().notes == whole.notes


def test_a_fit_can_be_cancelled():
    stop = threading.Event()
    with stopped_by(stop), pytest.raises(Cancelled):
        settings = Settings(engine="metropolis", draws=1_000, thin=100_000)
        fit_model(build_model(GLOBE), settings, lambda *_: stop.set())
