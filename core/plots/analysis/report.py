"""The user's questions and comparisons, answered again for a report or a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from core.analysis import predict, priors
from core.analysis.compare import compare, with_current
from core.analysis.posterior import model_of
from core.analysis.questions import Questions
from core.analysis.request import read_request
from core.errors import InputError
from core.fit import Fit
from core.plots.analysis.ask import answer, show_answer
from core.plots.analysis.compare import show_parameters, show_ranking
from core.plots.analysis.exhibit import Exhibit
from core.plots.analysis.predict import show_prediction
from core.plots.analysis.priors import show_alternatives
from core.plots.figure import Figure


def exhibits(
    fit: Fit, questions: Mapping[str, Any], kept: Mapping[str, Fit], prob: float
) -> Iterator[tuple[str, Exhibit]]:
    """Each with its section's title.

    A question that was asked of an earlier model is answered by that one, if it was kept.
    Otherwise it is only listed at the end.
    """
    asked = Questions.from_record(questions)
    work: list[tuple[str, str, Callable[[Fit], Sequence[Exhibit]]]] = [
        *(("Questions", text, partial(query, text=text, prob=prob)) for text in asked.queries),
        *(
            ("Predictions", text, partial(prediction, text=text, prob=prob))
            for text in asked.predictions
        ),
        *(
            (
                "Other priors",
                f"Other priors for {target}",
                partial(_priors, target=target, others=others, queries=asked.queries),
            )
            for target, others in asked.priors.items()
        ),
    ]
    left_out = []
    for section, subject, make in work:
        try:
            yield from ((section, exhibit) for exhibit in _answered(make, fit, kept))
        except InputError as error:
            left_out.append(f"{subject}: {error.cause}")
    fits = ticked_fits(fit, questions, kept)
    if len(fits) > 1:
        try:
            ranking = show_ranking(compare(fits), asked.by_waic)
        except InputError as error:
            ranking = Exhibit("The fits are not ranked", Figure(), None, [error.cause], "caution")
        yield "Comparison", ranking
        yield "Comparison", show_parameters(fits, prob)
    if left_out:
        yield (
            "Left out",
            Exhibit("Questions that do not apply to this fit", Figure(), None, left_out),
        )


def _answered(
    make: Callable[[Fit], Sequence[Exhibit]], fit: Fit, kept: Mapping[str, Fit]
) -> Sequence[Exhibit]:
    try:
        return make(fit)
    except InputError:
        for name in reversed([*kept]):
            with suppress(InputError):
                made = make(kept[name])
                return [replace(e, headline=f"In the kept fit {name}: {e.headline}") for e in made]
        raise


def ticked_fits(fit: Fit, questions: Mapping[str, Any], kept: Mapping[str, Fit]) -> dict[str, Fit]:
    unticked = Questions.from_record(questions).unticked
    return {name: each for name, each in with_current(kept, fit).items() if name not in unticked}


def query(fit: Fit, text: str, prob: float) -> list[Exhibit]:
    return [show_answer(answer(fit, text), prob)]


def prediction(fit: Fit, text: str, prob: float) -> list[Exhibit]:
    request = read_request(text)
    found = predict.answer(fit, request)
    return [show_prediction(each, request, chance, prob) for each, chance in found]


def _priors(fit: Fit, target: str, others: Sequence[str], queries: Sequence[str]) -> list[Exhibit]:
    line = priors.prior_line(model_of(fit, "give another prior"), target)
    tried = [priors.own_prior(fit, target), *priors.try_priors(fit, target, others)]
    return [show_alternatives(tried, line.first_result, queries, overlaid=True)]
