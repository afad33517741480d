"""The user's questions and comparisons, answered again for a report or a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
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
    """Each with its section's title. A question that this fit cannot answer says why."""
    asked = Questions.from_record(questions)
    work: list[tuple[str, str, Callable[[], Sequence[Exhibit]]]] = [
        *(("Questions", text, partial(query, fit, text, prob)) for text in asked.queries),
        *(
            ("Predictions", text, partial(prediction, fit, text, prob))
            for text in asked.predictions
        ),
        *(
            ("Other priors", target, partial(_priors, fit, target, others, asked.queries))
            for target, others in asked.priors.items()
        ),
    ]
    fits = ticked_fits(fit, questions, kept)
    if len(fits) > 1:
        work.append(("Comparison", "The ranking", lambda: [show_ranking(compare(fits))]))
        work.append(("Comparison", "The parameters", lambda: [show_parameters(fits, prob)]))
    for section, subject, make in work:
        try:
            made = make()
        except InputError as error:
            made = [Exhibit(f"{subject}: no answer", Figure(), None, [error.cause], "caution")]
        yield from ((section, exhibit) for exhibit in made)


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
