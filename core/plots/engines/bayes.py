"""Prior times likelihood is posterior, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.engines.density import density_of
from core.engines.layout import unknowns
from core.fit import Array, Fit
from core.marginals import Masses
from core.plots.diagnostics.priors import prior_of
from core.plots.engines.curves import POINTS, span_of
from core.plots.figure import Axis, Figure, Line, Mark, Panel, Role, Stems
from core.plots.request import PlotRequest

MOST_STEMS = 60
ROW_HEIGHT = 200.0


def build(request: PlotRequest) -> Figure:
    fit = request.fit
    names = parameters_among(fit, request.names)
    if not names:
        return Figure(message="This fit has no parameter to draw.")
    updates = [
        f"{step['name']}: {step['arithmetic']}"
        for step in fit.details.get("updates", ())
        if step["name"] in names
    ]
    return Figure(
        [panel for name in names for panel in bayes_panels(fit, name)],
        columns=3,
        title=updates[0] if len(updates) == 1 else "",
        caption="" if len(updates) == 1 else "; ".join(updates[:4]),
        legend=False,
        row_height=ROW_HEIGHT,
    )


def parameters_among(fit: Fit, names: Sequence[str]) -> list[str]:
    """Or the first parameter, if none of the names is one."""
    fitted = [q.name for q in fit.quantities if q.is_parameter and q.name in fit.marginals]
    known = set(fitted)
    return [name for name in names if name in known] or fitted[:1]


def bayes_panels(fit: Fit, name: str, stems: bool | None = None) -> list[Panel]:
    assert fit.model is not None
    marginal, belief = fit.marginals[name], prior_of(fit.model, name)
    x, posterior = _places(fit, name, belief.span)
    alone = len(unknowns(fit.model)) == 1
    if alone:
        log_prior, log_likelihood = density_of(fit.model, fit.settings.prior_only).parts(x[:, None])
        prior = np.exp(log_prior)
    else:
        prior = (
            belief.density(x)
            if belief.density
            else np.full_like(x, 1.0 if belief.is_flat else np.nan)
        )
        log_likelihood = np.log(posterior) - np.log(prior)
    top = np.max(log_likelihood[np.isfinite(log_likelihood)], initial=-np.inf)
    likelihood = np.exp(log_likelihood - top)
    stems = len(x) <= MOST_STEMS if stems is None else stems
    measure = "Probability" if marginal.discrete else "Density"
    steps = {step["name"]: step for step in fit.details.get("updates", ())}

    def panel(role: Role, title: str, y: Array, label: str, note: str, tooltip: str) -> Panel:
        mark: Mark = Line(x, y, width=2, fill=0.16, colour=role)
        if stems:
            mark = Stems(x, y, size=float(np.clip(160 / len(x), 2, 7)), colour=role)
        return Panel(
            [replace(mark, label=role.capitalize())],
            title=title,
            note=note,
            x=Axis(name, integer=marginal.discrete),
            y=Axis(label, from_zero=True),
            tooltip=tooltip,
            key=f"{role} {name}",
            message="" if np.isfinite(y).any() else "The prior is improper, so has no curve.",
        )

    return [
        panel(
            "prior",
            "Prior",
            prior,
            measure,
            steps[name]["prior"] if name in steps else belief.note,
            "How plausible each value was before the data.",
        ),
        panel(
            "likelihood",
            "× Likelihood",
            likelihood,
            "Relative to its peak",
            "" if alone or fit.engine == "exact" else "the others averaged",
            "How readily each value produces the data. Only its shape matters.",
        ),
        panel(
            "posterior",
            "= Posterior",
            posterior,
            measure,
            marginal.label if name in steps else f"{len(x):,} points" if stems else "",
            "The product of the two, scaled so that its area is 1.",
        ),
    ]


def _places(fit: Fit, name: str, prior_span: tuple[float, float] | None) -> tuple[Array, Array]:
    """Where to draw, and the posterior there."""
    assert fit.model is not None
    marginal, quantity = fit.marginals[name], fit.quantity(name)
    if isinstance(marginal, Masses):
        place = [unknown.name for unknown in unknowns(fit.model)].index(name)
        if not fit.details["found"][place]:
            stride = -(-len(marginal.points) // 10_000)
            return marginal.points[::stride], marginal.heights[::stride]
    low, high = near = span_of(fit, name)
    if prior_span and (fit.engine == "exact" or len(unknowns(fit.model)) == 1):
        # Show the prior's shape too, but not so much of it that the posterior becomes a spike.
        reach = 2 * (high - low)
        low = max(min(low, prior_span[0]), low - reach, quantity.low)
        high = min(max(high, prior_span[1]), high + reach, quantity.high)
        if high - low > 0.7 * (quantity.high - quantity.low):
            low, high = quantity.low, quantity.high
    x = np.union1d(np.linspace(low, high, POINTS), np.linspace(*near, POINTS)[1:-1])
    return x, marginal.density(x)
