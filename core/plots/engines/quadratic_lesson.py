"""How the quadratic approximation works, on the user's own model."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np

from core.distributions import Standard
from core.engines.density import density_of
from core.fit import Fit
from core.language.observations import repeated
from core.model import Model
from core.plots.engines.curves import POINTS
from core.plots.engines.gaussian import gaussian_panel, gaussian_span, log_ridge, truth_of
from core.plots.figure import Axis, Figure, Line, Mark, Panel, Points, Rule, Segments, Text
from core.running import fit_model
from core.settings import Settings
from core.wording import counted

_DEPTH = 8.0  # of log density, shown below the peak


@lru_cache(maxsize=3)
def _fitted(model: Model, prior_only: bool, times: int) -> Fit:
    settings = Settings(engine="quap", seed=1, draws=1, prior_only=prior_only)
    return fit_model(model if times == 1 else repeated(model, times), settings)


@np.errstate(all="ignore")
def quadratic_lesson(model: Model, prior_only: bool, view: str, name: str) -> Figure:
    """`view` is "peak", for the three steps, or "data", for the data counted again."""
    fit = _fitted(model, prior_only, 1)
    truth = truth_of(fit, name)
    if view == "peak":
        gaussian = gaussian_panel(fit, name, truth, "3. Exponentiate: a Gaussian")
        panels = [_climb(fit, name), _parabola(fit, name), gaussian]
        caption = f"The Gaussian for {name} is {fit.marginals[name].label}."
    elif prior_only or not model.likelihoods:
        return Figure(message="There are no data to count again. Observe something first.")
    else:
        panels = []
        for times in (1, 2, 4):
            again = _fitted(model, prior_only, times)
            truth = truth_of(again, name, (truth.x[0], truth.x[-1]))
            panels.append(gaussian_panel(again, name, truth, _data_title(model, times)))
        caption = "The same data, counted once, twice and four times."
    caption = f"{caption} {truth.caption}".strip()
    return Figure(panels, columns=3, caption=caption, name=f"quadratic-{view}")


def _data_title(model: Model, times: int) -> str:
    line = model.likelihoods[0]
    law = line.distribution
    if len(model.likelihoods) == 1 and isinstance(law, Standard):
        kind, observed = law.family.name, line.observed.value
        if kind == "Bernoulli" or (kind == "Binomial" and law.arguments[0].is_data):
            trials = np.broadcast_to(
                law.arguments[0].value if kind == "Binomial" else 1, observed.shape
            )
            return f"{times * observed.sum():,.0f} of {times * trials.sum():,.0f}"
    count = times * sum(len(each.rows) for each in model.likelihoods)
    return counted(count, "observation")


def _climb(fit: Fit, name: str) -> Panel:
    """The optimiser's steps, over the curve if there is one parameter."""
    assert fit.model is not None
    density = density_of(fit.model, fit.settings.prior_only)
    mode, place = np.asarray(fit.details["mode"]), density.names.index(name)
    top, sd = density(mode[None])[0], fit.marginals[name].sd
    path = np.asarray(fit.details["path"])
    x, heights = path[:, place], density(path) - top
    marks: list[Mark] = []
    y = Axis("Log posterior, from its peak")
    if len(mode) == 1:
        low, high = gaussian_span(fit, name)
        across = np.linspace(min(low, x.min() - sd / 4), max(high, x.max() + sd / 4), POINTS // 2)
        marks.append(Line(across, log_ridge(fit, name, across), width=2, label="True posterior"))
        depth = max(-1.3 * heights.min(), 2.0)
        y = replace(y, range=(-depth, 0.12 * depth))
    elif heights.min() < -100:
        heights, y = (
            -np.log10(1 - np.minimum(heights, 0)),
            replace(y, ticks=_decades(heights.min())),
        )
    seen = (np.abs(np.diff(x)) > 0.05 * np.ptp(x)) | (
        np.abs(np.diff(heights)) > 0.05 * np.ptp(heights)
    )
    x0, y0, x1, y1 = (values[seen] for values in (x[:-1], heights[:-1], x[1:], heights[1:]))
    marks += [
        Segments(x0, y0, x1, y1, arrow=True, colour="ink"),
        Points(x, heights, 6, colour="ink", label="The optimiser's steps"),
        Points(x[-1:], heights[-1:], 11, "diamond", colour="approximation", label="Mode"),
        Text(
            x[0],
            heights[0],
            "  start  ",
            "left" if x[0] < x[-1] else "right",
            "bottom" if len(mode) > 1 else "top",
            colour="muted",
        ),
    ]
    return Panel(
        marks,
        title="1. Climb to the peak",
        note=counted(len(path) - 1, "step"),
        # A start that was right all along would otherwise have its rounding errors magnified.
        x=Axis(name, (x[-1] - sd, x[-1] + sd) if len(mode) > 1 and np.ptp(x) < sd / 2 else None),
        y=y,
        tooltip="Each step uses the slope and the curvature to guess where the top is.",
    )


def _decades(lowest: float) -> list[tuple[float, str]]:
    last = int(np.log10(-lowest)) + 1
    exponents = range(1, last + 1, -(-last // 5))
    return [(0, "0"), *((-np.log10(1 + 10.0**e), f"−{10.0**e:,g}") for e in exponents)]


def _parabola(fit: Fit, name: str) -> Panel:
    gaussian, x = fit.marginals[name], np.linspace(*gaussian_span(fit, name), POINTS // 2)
    parabola = -0.5 * ((x - gaussian.mean) / gaussian.sd) ** 2
    return Panel(
        [
            Rule("x", gaussian.mean, dash="dotted"),
            Line(x, log_ridge(fit, name, x), width=2, label="True posterior"),
            Line(x, parabola, width=2, dash="dashed", colour="approximation", label="Gaussian"),
        ],
        title="2. Match a parabola",
        x=Axis(name),
        y=Axis("Log posterior, from its peak", (-_DEPTH, 0.12 * _DEPTH)),
        tooltip="The parabola has the log posterior's height and curvature at the mode.",
    )
