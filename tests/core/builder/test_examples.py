from dataclasses import replace

import pytest

from core.builder.edits import applied
from core.builder.story import read_story
from core.diagnostics.summary import summarise
from core.diagnostics.verdict import judge
from core.errors import InputError
from core.examples import FIRST_EXAMPLE, example, examples
from core.language import build_model
from core.running import fit_model


def assessed(text, table, settings):
    model = build_model(text, table)
    assert not model.warnings
    fit = fit_model(model, replace(settings, seed=settings.seed or 1))
    summary = summarise(fit)
    return summary, judge(fit, summary)


@pytest.mark.parametrize("name", examples())
def test_each_example_runs_and_its_try_this_works(name):
    opened = example(name)
    trial, table, settings = opened.trial, opened.table(), opened.window_settings
    tried = applied(opened.text, trial.edits(opened.text))
    before, first_verdict = assessed(opened.text, table, settings)
    after, second_verdict = assessed(tried, table, trial.applied_to(settings))

    assert read_story(opened.text) and (trial.effect or trial.cures)
    assert not trial.edits(tried)
    assert first_verdict.ok != trial.cures
    assert second_verdict.ok
    if effect := trial.effect:
        was, now = (summary.figures(effect.result) for summary in (before, after))
        moved = (now[effect.figure] - was[effect.figure]) * (1 if effect.goes == "up" else -1)
        assert moved > 0.15 * was["sd"]  # plain to the eye, and several Monte Carlo errors


def test_the_window_starts_the_globe_on_metropolis_and_the_command_line_on_auto():
    globe = example(FIRST_EXAMPLE)
    assert (globe.window_settings.engine, globe.settings.engine) == ("metropolis", "auto")


def test_a_trial_does_not_apply_to_text_that_has_moved_on():
    assert example("globe").trial.edits("W = 5\nN = 9") is None


def test_an_unknown_example_lists_the_known():
    with pytest.raises(InputError, match="marbles"):
        example("no such thing")
