"""Convergence: the running mean, R-hat and ESS as the draws mount up."""

from __future__ import annotations

from collections import OrderedDict
from threading import Lock

import numpy as np

from core.diagnostics.findings import ESS_WANTED, RHAT_BAD, RHAT_CAUTION
from core.diagnostics.live import rough_series
from core.fit import Array
from core.plots.diagnostics.envelope import envelope
from core.plots.diagnostics.series import (
    ROW_HEIGHT,
    Series,
    chain_label,
    series_of,
    stride_for,
    waiting,
)
from core.plots.figure import Axis, Figure, Line, Mark, Panel, Rule
from core.plots.request import PlotRequest

_MOST_STAGES = 24
_LEAST_DRAWS = 16
_MOST_KEPT = 20_000
_FIGURES = ("rhat", "ess_bulk", "ess_tail")
_kept: OrderedDict[tuple[str, str, int], list[float]] = OrderedDict()
_lock = Lock()


def build(request: PlotRequest) -> Figure:
    panels = [panel for name in request.names for panel in _row(series_of(request, name))]
    return Figure(panels, columns=3, row_height=ROW_HEIGHT)


def _row(series: Series) -> list[Panel]:
    length = min((len(chain) for chain in series.chains if len(chain)), default=0)
    if problem := (length < _LEAST_DRAWS and waiting(series.fit)) or series.obstacle:
        return [Panel(title=title, message=problem) for title in (series.name, "R-hat", "ESS")]
    x = Axis("Draws in each chain", from_zero=True, integer=True)
    draws, (rhat, bulk, tail) = _stages(series, length)
    top = max(np.fmax.reduce(rhat[np.isfinite(rhat) & (draws >= length / 8)], initial=1), RHAT_BAD)
    top = 1 + 1.25 * (top - 1)
    limits: list[Mark] = [Rule("y", RHAT_BAD, str(RHAT_BAD), colour="bad")]
    if top < 1.2:
        limits.append(Rule("y", RHAT_CAUTION, str(RHAT_CAUTION), colour="caution"))
    wanted = max(series.fit.settings.target_ess or 0, ESS_WANTED)
    most = np.fmax.reduce(np.concatenate([bulk, tail]), initial=wanted)
    return [
        _running_means(series, x),
        Panel(
            [*limits, Line(draws, rhat, colour="ink")],
            title="R-hat",
            note=series.rhat_note,
            x=x,
            y=Axis("R-hat", range=(1 - 0.12 * (top - 1), top)),
            tooltip="It should fall under 1.01 and stay there.",
            key=f"rhat {series.name}",
        ),
        Panel(
            [
                Rule("y", wanted, f"{wanted:,}", colour="good"),
                Line(draws, bulk, colour="ink", label="Bulk ESS"),
                Line(draws, tail, colour="muted", dash="dashed", label="Tail ESS"),
            ],
            title="Effective draws",
            note=series.ess_note,
            x=x,
            y=Axis("ESS", range=(0, 1.25 * wanted) if most <= wanted else None, from_zero=True),
            tooltip="It should climb in a straight line. If it stalls, more draws will not help.",
            key=f"ess {series.name}",
        ),
    ]


def _running_means(series: Series, x: Axis) -> Panel:
    marks: list[Mark] = []
    settled = []
    for place, (number, chain) in enumerate(zip(series.numbers, series.chains, strict=True)):
        draws, means = envelope((series.fit.key, series.name, place, 0, None), chain).running_mean()
        marks.append(Line(draws, means, width=1.3, colour=number, label=chain_label(number)))
        settled.append(means[len(means) // 25 :])
    values = np.concatenate(settled)
    values = values[np.isfinite(values)]
    margin = 0.2 * np.ptp(values) if len(values) else 0
    return Panel(
        marks,
        title=series.name,
        x=x,
        y=Axis("Running mean", (values.min() - margin, values.max() + margin) if margin else None),
        tooltip="The chains' means should settle on one value.",
        key=f"mean {series.name}",
    )


def _stages(series: Series, length: int) -> tuple[Array, Array]:
    """R-hat and ESS after so many draws. Stages fall on fixed counts, so each is measured once."""
    step = max(stride_for(length, _MOST_STAGES), 4)
    stages = [count for count in range(step, length + 1, step) if count >= _LEAST_DRAWS]
    figures = [_after(series, count) for count in stages if count < length]
    if series.fit.running:
        stages = stages[: len(figures)]
    else:
        final = [series.figure(name) for name in _FIGURES]
        stages = [*stages[: len(figures)], length]
        figures.append(final if final[0] > 0 else _after(series, length))
    return np.array(stages, dtype=float), np.array(figures).reshape(-1, len(_FIGURES)).T


def _after(series: Series, count: int) -> list[float]:
    key = series.fit.key, series.name, count
    if (figures := _kept.get(key)) is None:
        chains = [chain[:count] for chain in series.chains]
        summary = rough_series(chains, series.request.prob, series.quantity)
        figures = [float(getattr(summary, name)[0]) for name in _FIGURES]
        with _lock:
            _kept[key] = figures
            if len(_kept) > _MOST_KEPT:
                _kept.popitem(last=False)
    return figures
