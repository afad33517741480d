"""A small picture that shows what a model is about, made from a quick fit of it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.builder.curves import curves_of
from core.builder.predictive import predictors, trend
from core.builder.preview import preview
from core.examples import Example
from core.fit import Fit
from core.language import build_model
from core.model import Model
from core.plots.builder.card import card_figure
from core.plots.builder.prior_check import trend_panel
from core.plots.figure import HIDDEN, Figure, Line, Panel, Points, Segments
from core.running import fit_model

_LINES, _TRACE_DRAWS = 25, 400


def thumbnail(example: Example) -> Figure:
    model = build_model(example.text, example.table())
    if example.trial.cures:
        fit = fit_model(model, replace(example.settings, seed=1, draws=_TRACE_DRAWS))
        panel = _pair(fit) or _traces(fit)
    else:
        fit = preview(model).fit
        panel = _levels(model, fit) or _lines(model, fit) or _posterior(model, fit)
    bare = replace(panel, x=replace(panel.x, visible=False), y=replace(panel.y, visible=False))
    return Figure([bare], legend=False)


def _traces(fit: Fit) -> Panel:
    chains = enumerate(fit.by_chain(fit.names[0]))
    return Panel([Line(np.arange(len(y)), y, 1, colour=number) for number, y in chains])


def _pair(fit: Fit) -> Panel | None:
    """Two parameters, if the value or the size of one follows the other closely."""
    draws = fit.matrix()[:, [quantity.is_parameter for quantity in fit.quantities]]
    count = draws.shape[1]
    with np.errstate(all="ignore"):
        ties = np.abs(np.corrcoef(draws, np.hstack([draws, np.abs(draws)]), rowvar=False))
    ties = np.nan_to_num(ties[:count, count:]) * (1 - np.tile(np.eye(count), 2))
    x, y = np.unravel_index(np.argmax(ties), ties.shape)
    if ties[x, y] < 0.5:
        return None
    return Panel([Points(draws[:, x], draws[:, y % count], size=3, alpha=0.35)])


def _levels(model: Model, fit: Fit) -> Panel | None:
    """Two effects for each level as a scatter, or one as a row of intervals."""
    grouped = [result for result in model.parameters if len(result.quantities) > 2]
    if not grouped:
        return None
    values = model.bind(fit.matrix())
    draws = values[grouped[0].node]
    if len(grouped) > 1 and grouped[1].node.dim is grouped[0].node.dim:
        other = values[grouped[1].node]
        return Panel(
            [
                Points(draws[:25].ravel(), other[:25].ravel(), size=3, alpha=0.2),
                Points(draws.mean(axis=0), other.mean(axis=0), colour="data"),
            ]
        )
    low, middle, high = np.quantile(draws[:, np.argsort(draws.mean(axis=0))], [0.05, 0.5, 0.95], 0)
    x = np.arange(len(middle))
    return Panel([Segments(x, low, x, high, 2, alpha=0.5), Points(x, middle)], x=HIDDEN)


def _lines(model: Model, fit: Fit) -> Panel | None:
    draws = fit.matrix()
    values = model.bind(draws[:: max(len(draws) // _LINES, 1)])
    for likelihood in model.likelihoods:
        for predictor in predictors(model, likelihood):
            if lines := trend(model, likelihood, predictor, values):
                return trend_panel(lines, likelihood.label, "posterior", "", room=0.1)
    return None


def _posterior(model: Model, fit: Fit) -> Panel:
    """Of what the model works out, if it does, and otherwise of its first parameter."""
    derived = [quantity for quantity in model.quantities if not quantity.is_parameter]
    panel = card_figure(curves_of(model, fit, [(derived or model.quantities)[0].variable])).panels[
        0
    ]
    assert panel is not None
    return replace(panel, marks=[mark for mark in panel.marks if mark.label])
