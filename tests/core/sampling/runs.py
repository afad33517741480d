"""Running a sampler to its end, and judging it in units of Monte Carlo error."""

import numpy as np

from core.data.table import Column, Table
from core.diagnostics.summary import summarise
from core.language import build_model
from core.settings import Settings

GLOBE = "W = 6; W ~ Binomial(9, p); p ~ Uniform(0, 1)"
SCHOOLS = (
    "y = [28, 8, -3, 7, -1, 1, 18, 12]; s = [15, 10, 16, 11, 9, 11, 10, 18];"
    "y ~ Normal(theta[row], s); theta[row] ~ Normal(mu, tau);"
    "mu ~ Normal(0, 5); tau ~ HalfCauchy(5)"
)


def model_of(text, **columns):
    table = Table(tuple(Column(name, np.asarray(v, float)) for name, v in columns.items()))
    return build_model(text.replace(";", "\n"), table if columns else None)


def started(engine, model, **settings):
    model = model_of(model) if isinstance(model, str) else model
    return engine.start(model, Settings(**{"seed": 1, **settings}))


def finish(run):
    while not run.finished:
        run.advance()
    return run.fit()


def sampled(engine, model, **settings):
    return finish(started(engine, model, **settings))


def assert_moments(fit, name, mean, sd=None):
    figures = summarise(fit).figures(name)
    assert abs(figures["mean"] - mean) < 4.5 * figures["mcse_mean"]
    assert sd is None or abs(figures["sd"] - sd) < 4.5 * figures["mcse_sd"]
    assert figures["rhat"] < 1.015
