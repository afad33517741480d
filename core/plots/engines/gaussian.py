"""The quadratic approximation's Gaussian, against the true curve."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.engines.density import density_of
from core.engines.reference import direct_reference
from core.fit import Array, Fit
from core.plots.engines.bayes import ROW_HEIGHT, parameters_among
from core.plots.engines.curves import POINTS, span_of
from core.plots.figure import Axis, Figure, Line, Mark, Panel, Range, Shade
from core.plots.request import PlotRequest

_ALONG_THE_RIDGE = (
    "The true curve is the density along the Gaussian's ridge, scaled to the same peak."
)


@dataclass(frozen=True, eq=False)
class Truth:
    x: Array
    density: Array
    is_marginal: bool  # if not, it is a slice along the ridge

    @property
    def caption(self) -> str:
        return "" if self.is_marginal else _ALONG_THE_RIDGE


def build(request: PlotRequest) -> Figure:
    fit = request.fit
    truths = {name: truth_of(fit, name) for name in parameters_among(fit, request.names)}
    return Figure(
        [gaussian_panel(fit, name, truth) for name, truth in truths.items()],
        columns=2 if len(truths) == 4 else min(max(len(truths), 1), 3),
        caption=max((truth.caption for truth in truths.values()), default=""),
        row_height=ROW_HEIGHT,
    )


def gaussian_span(fit: Fit, name: str) -> Range:
    gaussian, quantity = fit.marginals[name], fit.quantity(name)
    low, high = gaussian.mean - 4 * gaussian.sd, gaussian.mean + 4 * gaussian.sd
    return max(low, quantity.low - gaussian.sd), min(high, quantity.high + gaussian.sd)


def log_ridge(fit: Fit, name: str, x: Array) -> Array:
    """The log density below its peak, as the other parameters follow this one by regression."""
    assert fit.model is not None
    mode, axes = np.asarray(fit.details["mode"]), np.asarray(fit.details["axes"])
    place = list(fit.details["names"]).index(name)
    slopes = axes @ axes[place] / (axes[place] @ axes[place])
    points = np.vstack([mode, mode + np.outer(x - mode[place], slopes)])
    heights = density_of(fit.model, fit.settings.prior_only)(points)
    return np.asarray(heights[1:] - heights[0])


def truth_of(fit: Fit, name: str, span: Range | None = None) -> Truth:
    assert fit.model is not None
    low, high = span or gaussian_span(fit, name)
    if known := direct_reference(fit.model, fit.settings.prior_only):
        true_low, true_high = span or span_of(known, name)
        x = np.linspace(min(low, true_low), max(high, true_high), POINTS)
        return Truth(x, known.marginals[name].density(x), True)
    x, gaussian = np.linspace(low, high, POINTS // 4), fit.marginals[name]
    return Truth(x, np.exp(log_ridge(fit, name, x)) * gaussian.density(gaussian.mean), False)


def gaussian_panel(fit: Fit, name: str, truth: Truth, title: str = "") -> Panel:
    gaussian, quantity, x = fit.marginals[name], fit.quantity(name), truth.x
    marks: list[Mark] = [
        Shade("x", *ends, label="Impossible values", framed=False)
        for ends in ((-np.inf, quantity.low), (quantity.high, np.inf))
        if ends[1] > x[0] and ends[0] < x[-1]
    ]
    marks += [
        Line(x, truth.density, width=2, fill=0.16, label="True posterior"),
        Line(
            x, gaussian.density(x), width=2, dash="dashed", colour="approximation", label="Gaussian"
        ),
    ]
    return Panel(
        marks,
        title=title or name,
        note="" if title else gaussian.label,
        x=Axis(name, range=(float(x[0]), float(x[-1]))),
        y=Axis("Density", from_zero=True),
        tooltip="The closer the two curves, the more the approximation can be trusted.",
        key=f"gaussian {title} {name}",
    )
