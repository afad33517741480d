"""Intervals: a forest plot, with the levels of each group together on their own scale."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from core.diagnostics.intervals import sorted_quantile
from core.fit import Array
from core.plots.diagnostics.series import Series, series_of, waiting
from core.plots.figure import Axis, Figure, Mark, Numbers, Panel, Points, Rule, Segments
from core.plots.request import PlotRequest
from core.wording import percent

_LINE_HEIGHT, _MARGINS = 17, 66  # pixels for an interval, and for a panel's title and axis
_SQUASHED = 40  # an interval this many times shorter than its axis cannot be read


def build(request: PlotRequest) -> Figure:
    if request.fit.total_draws < 2 and not request.fit.marginals:
        return Figure(message=waiting(request.fit))
    tail = (1 - request.prob) / 2
    inner = 0.25 if request.prob > 0.6 else 0.5
    probs = [tail, inner, 0.5, 1 - inner, 1 - tail]
    ends: dict[str, Array] = {}
    groups: dict[str, list[str]] = defaultdict(list)
    for name in request.names:
        series = series_of(request, name)
        ends[name] = _quantiles(series, probs)
        groups[series.quantity.variable if series.quantity.labels else ""].append(name)
    parts = [("", names) for names in _on_like_scales(groups.pop("", []), ends)]
    parts += groups.items()

    heights = [_LINE_HEIGHT * len(names) + _MARGINS for _, names in parts]
    header = ["name", *(percent(prob) for prob in probs)]
    return Figure(
        [_panel(group, names, ends, request.prob) for group, names in parts],
        row_weights=heights,
        row_height=float(np.mean(heights)),
        numbers=Numbers(header, [[name, *values.tolist()] for name, values in ends.items()]),
    )


def _quantiles(series: Series, probs: list[float]) -> Array:
    if marginal := series.fit.marginals.get(series.name):
        return marginal.quantile(probs)
    if len(series.ordered) == 0:
        return np.full(len(probs), np.nan)
    return np.array([sorted_quantile(series.ordered, prob) for prob in probs])


def _on_like_scales(names: list[str], ends: dict[str, Array]) -> list[list[str]]:
    """Lone quantities share an axis, unless that would squash one of them to a dot."""
    parts: list[list[str]] = []
    for name in names:
        for part in parts:
            values = np.array([ends[each] for each in (*part, name)])
            lengths = values[:, -1] - values[:, 0]
            if not np.ptp(values) > _SQUASHED * np.min(lengths[lengths > 0], initial=np.inf):
                part.append(name)
                break
        else:
            parts.append([name])
    return parts


def _panel(group: str, names: list[str], ends: dict[str, Array], prob: float) -> Panel:
    low, lower, median, upper, high = np.array([ends[name] for name in names]).T
    y = np.arange(len(names), dtype=float)
    marks: list[Mark] = [
        Rule("x", 0, dash="dotted", framed=False),
        Segments(low, y, high, y, width=1.4, label=f"{percent(prob)} interval"),
    ]
    if prob > 0.6:
        marks.append(Segments(lower, y, upper, y, width=4, label="50% interval"))
    marks.append(Points(median, y, size=7, colour="ink", label="Median"))
    labels = [name[len(group) + 1 : -1] if group else name for name in names]
    return Panel(
        marks,
        title=group,
        x=Axis(group or (names[0] if len(names) == 1 else "Value")),
        y=Axis(range=(len(names) - 0.4, -0.6), ticks=list(enumerate(labels))),
        tooltip="A shorter line means a surer estimate.",
        key=f"intervals {names[0]}",
    )
