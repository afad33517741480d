"""Each analysis, on every engine and across the notation."""

import json
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from hypothesis import given, reject, settings

from core.analysis.check import replicate
from core.analysis.outcomes import outcome_of
from core.analysis.predict import forecast
from core.analysis.priors import prior_lines, try_priors, with_prior
from core.analysis.records import loo_record, predictions_record, queries_record
from core.analysis.recovery import recover
from core.analysis.suggested_priors import suggested_priors
from core.analysis.update import updating
from core.cancel import Cancelled, stopped_by
from core.data.table import Table
from core.errors import InputError
from core.examples import examples
from core.language import build_model
from core.plots.analysis.report import exhibits
from core.plots.analysis.text import answers_text
from core.plots.numbers import numbers_of
from tests.core.analysis.everything import EVERYTHING
from tests.core.analysis.fitting import GLOBE, fitted, line_fit
from tests.core.generated_models import generated_models


def assert_everything_shows(fit):
    for analysis in EVERYTHING:
        for exhibit in analysis(fit):
            cells = [cell for row in exhibit.table.rows for cell in row] if exhibit.table else []
            assert exhibit.headline
            assert not {"nan", "inf"} & set(" ".join([exhibit.headline, *cells]).split())
            assert exhibit.figure.panels
    model = fit.model
    for target in prior_lines(model):
        for prior in suggested_priors(fit, target):
            assert build_model(with_prior(model, target, prior), model.table).text != model.text
    played = updating(fit)
    assert len(played.plus(played.example if not played.has_buttons else played.words[0])) > len(
        played
    )


@pytest.mark.parametrize("engine", ["exact", "grid", "quap", "metropolis", "nuts"])
def test_every_engine(engine):
    assert_everything_shows(fitted(GLOBE, engine=engine))


@pytest.mark.parametrize("name", ["marbles", "two_rates", "survival", "ratings", "varying_slopes"])
def test_examples(name):
    assert_everything_shows(fitted(examples()[name].text, examples()[name].table(), draws=200))


def test_the_reference_cases(case, case_name):
    fit = fitted(case(case_name).text, case(case_name).table(), draws=60, chains=2)
    assert_everything_shows(fit)
    # The fitted rows, given as new data, must be predicted just as they are replicated.
    outcome = outcome_of(fit.model)
    if outcome.inputs and len(outcome.rows) < 4000:
        again = forecast(fit, Table(tuple(outcome.inputs.values()))).outcome
        simulated = replicate(fit).simulated
        ranks = (again[:, None, ::7] > simulated[None, :, ::7]).mean() - (
            again[:, None, ::7] < simulated[None, :, ::7]
        ).mean()
        assert abs(ranks) < 0.15


@settings(max_examples=8)
@given(generated_models())
def test_generated_models_are_answered_or_told_why_not(generated):
    try:
        fit = fitted(*generated, draws=50, chains=2, max_depth=5)
    except InputError:
        reject()
    for analysis in EVERYTHING:
        try:
            assert all(exhibit.figure.panels for exhibit in analysis(fit))
        except InputError as error:
            assert "impossible argument" in error.cause


@pytest.mark.slow
def test_the_reference_cases_refit(case, case_name):
    fit = fitted(case(case_name).text, case(case_name).table())
    *_, found = recover(fit, rounds=4, from_prior=False)
    assert found.covered.mean() >= 0.5
    played = updating(fit)
    assert played.step(len(played) // 2).fit is not None
    target = list(prior_lines(fit.model))[-1]
    assert all(each.fit for each in try_priors(fit, target, suggested_priors(fit, target)))


@pytest.mark.parametrize(
    "work",
    [
        lambda fit: predictions_record(fit, ["x=1"]),
        loo_record,
        replicate,
        updating,
        lambda fit: next(recover(fit)),
        lambda fit: next(try_priors(fit, "a", ["Flat()"])),
    ],
)
def test_draws_with_no_model_say_why_not(work):
    with pytest.raises(InputError, match="came without their model"):
        work(replace(line_fit(), model=None))


@pytest.mark.parametrize("analysis", EVERYTHING)
def test_every_analysis_answers_to_stop(analysis):
    fit, stop = replace(line_fit()), Event()
    stop.set()
    with stopped_by(stop), pytest.raises(Cancelled):
        list(analysis(fit))


def test_the_records_hold_the_figures_of_the_command_line():
    fit = line_fit()
    queries = queries_record(fit, ["b > 2.9", " a + b"])
    assert queries["b > 2.9"]["mean"] == np.mean(fit.pooled("b") > 2.9)
    assert queries[" a + b"]["sd"] == pytest.approx(
        np.std(fit.pooled("a") + fit.pooled("b"), ddof=1)
    )
    [prediction] = predictions_record(fit, ["x=20"])
    assert prediction["expected"]["sd"] < 0.2 * prediction["outcome"]["sd"]
    record = json.loads(json.dumps(loo_record(fit)))
    assert record["p_loo"] == pytest.approx(3, abs=1)
    assert record["elpd_waic"] == pytest.approx(record["elpd"], abs=0.2)


def test_a_mistake_is_placed_in_its_option_and_not_in_the_model():
    with pytest.raises(InputError, match=r"--query 'a \+ bb', column 5"):
        answers_text(line_fit(), ["a + bb"], [], False, 0.89)


def test_the_report_answers_what_it_can_and_says_what_it_cannot():
    questions = {
        "queries": ["p < 0.5", "gone", 7],
        "predictions": ["trials = 2, W == 2"],
        "priors": {"p": ["Beta(2, 2)"]},
    }
    found = list(exhibits(fitted(GLOBE), questions, {"grid": fitted(GLOBE, engine="grid")}, 0.89))
    sections = ["Questions", "Predictions", "Other priors", "Comparison", "Comparison", "Left out"]
    assert [section for section, _ in found] == sections
    headlines = [exhibit.headline for _, exhibit in found]
    assert headlines[:2] == ["Pr(p < 0.5) = 0.17188", "Pr(W == 2) = 0.42424"]
    assert numbers_of(found[0][1].figure).rows
    assert [note[:5] for note in found[-1][1].notes] == ["gone:"]


def test_a_question_of_an_earlier_model_is_answered_by_its_kept_fit():
    asked = {"queries": ["p < 0.5"], "unticked": ["globe"]}
    [(_, exhibit)] = exhibits(line_fit(), asked, {"globe": fitted(GLOBE)}, 0.89)
    assert exhibit.headline == "In the kept fit globe: Pr(p < 0.5) = 0.17188"
