"""Answers as the plain values that the command line prints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from core.analysis.ask import ask_each
from core.analysis.estimate import Estimate
from core.analysis.loo import loo
from core.analysis.odds import odds
from core.analysis.predict import answer, requested
from core.analysis.request import read_request
from core.errors import InputError, Refusal
from core.fit import Fit
from core.language.questions import expression
from core.model import Model

Record = dict[str, Any]


def queries_record(fit: Fit, texts: Iterable[str], prob: float = 0.89) -> Record:
    """By each text as typed or, where it has a value for each level, by `text[level]`."""
    record: Record = {}
    for text in texts:
        with placed(f"--query {text!r}"):
            first, *others = ask_each(fit, text)
        if others:
            record |= {each.name: _figures(each, prob) for each in (first, *others)}
            continue
        record[text] = _figures(first, prob)
        if first.is_event:
            with suppress(Refusal):
                found = odds(fit, text.strip())
                record[text] |= {
                    "prior_probability": found.prior.mean,
                    "prior_odds": found.prior_odds,
                    "posterior_odds": found.posterior_odds,
                    "bayes_factor": found.bayes_factor,
                }
    return record


def predictions_record(fit: Fit, texts: Iterable[str], prob: float = 0.89) -> list[Record]:
    """One for each text. A model with several outcomes lists the later ones under `others`."""
    records = []
    for text in texts:
        with placed(f"--predict {text!r}"):
            answers = answer(fit, read_request(text))
        first, *others = (
            {
                "name": prediction.of.name,
                "expected": _figures(prediction.expected, prob),
                "outcome": _figures(prediction.outcome, prob),
            }
            | ({"probability": chance.mean} if chance else {})
            | ({"notes": list(prediction.notes)} if prediction.notes else {})
            for prediction, chance in answers
        )
        records.append(first | ({"others": others} if others else {}))
    return records


def check_before_fitting(model: Model, queries: Iterable[str], predictions: Iterable[str]) -> None:
    for text in queries:
        with placed(f"--query {text!r}"):
            expression(model, text)
    for text in predictions if model.likelihoods else ():
        with placed(f"--predict {text!r}"):
            requested(model, read_request(text))


def loo_record(fit: Fit) -> Record:
    found = loo(fit)
    return {
        "elpd": found.loo.elpd,
        "se": found.loo.se,
        "p_loo": found.loo.penalty,
        "max_k": found.max_k,
        "unreliable_rows": found.unreliable,
        "elpd_waic": found.waic.elpd,
        "se_waic": found.waic.se,
        "p_waic": found.waic.penalty,
    }


@contextmanager
def placed(where: str) -> Iterator[None]:
    """A mistake's line and column are in the question, and must not be taken for the model's."""
    try:
        yield
    except InputError as error:
        place = f"{where}, column {error.span.column}" if error.span else where
        raise InputError(error.cause, error.mend, place=place) from error


def _figures(estimate: Estimate | None, prob: float) -> Record:
    if estimate is None:
        return {"mean": None, "sd": None}
    figures: Record = {"mean": estimate.mean, "sd": estimate.sd, "mcse_mean": estimate.mcse}
    if not estimate.is_event:
        figures |= {"median": estimate.median, "interval": list(estimate.interval(prob))}
    return figures
