"""Every answer that the Explore tab can give about one fit, refits aside."""

from core.analysis.check import replicate, statistics_for
from core.analysis.compare import compare
from core.analysis.curves import curves, usual_axes
from core.analysis.outcomes import outcomes_of
from core.analysis.predict import predict
from core.analysis.request import Request
from core.analysis.sensitivity import power_scale
from core.analysis.suggested_questions import suggestions
from core.analysis.typed import fields_of
from core.plots.analysis.ask import answer, show_answer
from core.plots.analysis.check import checks_for, show_check
from core.plots.analysis.compare import show_influence, show_parameters, show_ranking, variables_of
from core.plots.analysis.predict import show_curves, show_prediction
from core.plots.analysis.priors import show_sensitivity


def asking(fit):
    for text in suggestions(fit):
        yield show_answer(answer(fit, text), 0.89, "highest")


def predicting(fit):
    for name, outcome in outcomes_of(fit.model).items():
        fields = fields_of(outcome)
        request = Request({f.name: f.typical for f in fields}, (name, ">=", outcome.example))
        found = predict(fit, request.values, name)
        yield show_prediction(found, Request(request.values), None, 0.89)
        yield show_prediction(found, request, found.chance(">=", outcome.example), 0.89)
        against, by = usual_axes(fields)
        if against:
            yield show_curves(curves(fit, against, by, outcome=name))


def checking(fit):
    for name, outcome in outcomes_of(fit.model).items():
        found = replicate(fit, name)
        for kind in checks_for(outcome):
            yield show_check(found, kind, 0.89, statistics_for(outcome)[0])


def scaling(fit):
    yield show_sensitivity(power_scale(fit))


def comparing(fit):
    fits = {"one": fit, "two": fit}
    yield show_ranking(compare(fits))
    yield show_influence("one", fit)
    for variable in ["", *variables_of(fits)[:1]]:
        yield show_parameters(fits, 0.89, variable)


EVERYTHING = asking, predicting, checking, scaling, comparing
