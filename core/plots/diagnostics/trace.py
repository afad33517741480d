"""Traces: each chain's draws in the order that they were made."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.diagnostics.selection import selection_of
from core.fit import Array
from core.plots.diagnostics.envelope import envelope
from core.plots.diagnostics.series import (
    ROW_HEIGHT,
    Series,
    chain_label,
    join_notes,
    series_of,
    waiting,
)
from core.plots.figure import Axis, Figure, Line, Mark, Panel, Points, Range, Rug, Shade
from core.plots.request import PlotRequest

TOOLTIP = "Good chains overlap in one level, fuzzy band. Drag across it to zoom to single draws."
_DOTTED = 120  # with no more draws than this in view, each gets a dot
_STOPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


def build(request: PlotRequest) -> Figure:
    all_series = [series_of(request, name) for name in request.names]
    layout = request.options["layout"]
    if layout == "lanes":
        return Figure([lane for each in all_series for lane in _lanes(each)], row_height=90)
    first = request.options["first"] if layout == "first" else None
    panels = [trace_panel(series, first=first) for series in all_series]
    return Figure(panels, columns=1 if len(panels) < 4 else 2, row_height=ROW_HEIGHT)


def trace_panel(
    series: Series, *, only: int | None = None, first: int | None = None, key: str = ""
) -> Panel:
    """All the chains or `only` one, over the whole run or its `first` draws."""
    key = key or f"trace{first or ''} {series.name}"
    with_warmup = series.request.options.get("warmup", True) or series.is_warming_up
    warmups = series.warmups if with_warmup else [np.empty(0)] * len(series.chains)
    warmup = max(map(len, warmups), default=0)
    start = warmup + selection_of(series.fit).drop
    length = start + max(map(len, series.chains), default=0)
    if length == 0:
        return Panel(title=series.name, message=waiting(series.fit), key=key)
    zoom = series.request.zoom.get(key)
    low, high = zoom or (1, first or math.inf)
    view = max(math.floor(low) - 1, 0), math.ceil(min(high, length))
    is_dotted = view[1] - view[0] <= _DOTTED

    marks: list[Mark] = []
    if warmup:
        marks.append(Shade("x", -math.inf, warmup + 0.5, label="Warm-up", framed=False))
    if start > warmup:
        marks.append(Shade("x", warmup + 0.5, start + 0.5, label="Dropped", colour="caution"))
    places = range(len(series.chains)) if only is None else [only]
    heights: list[list[Array]] = [[], []]
    for at, place in enumerate(places):
        phase = (at + 0.5) / len(places)  # on a wide plot, the chains' strokes lie side by side
        early = _stretch(series, ("warm-up", place), warmups[place], 0, view, phase)
        kept = _stretch(series, place, series.chains[place], start, view, phase)
        heights[0].append(early[1])
        heights[1].append(kept[1])
        gap = np.full((2, int(len(warmups[place]) < start and len(early[0]) > 0)), np.nan)
        x, y = np.concatenate([early, gap, kept], axis=1)
        number = series.numbers[place]
        label = chain_label(number) if only is None else ""
        alpha = 0.7 if len(places) > 1 and not is_dotted and _is_dense(y) else 1.0
        marks.append(Line(x, y, width=1, colour=number, label=label, alpha=alpha))
        if is_dotted:
            marks.append(Points(x, y, size=5, colour=number))
    marks += _divergences(series, places, start, view)

    end = _next_stop(length) if series.fit.running else length
    return Panel(
        marks,
        title=series.name,
        note=join_notes([series.rhat_note, series.ess_note]),
        x=Axis(
            "Iteration" if warmup else "Draw",
            range=(0.5, first + 0.5) if first else (0, end + 0.5),
            integer=True,
        ),
        y=Axis(series.name, range=None if first or zoom else _clear_of_warmup(*heights)),
        tooltip=TOOLTIP,
        key=key,
    )


def _next_stop(length: int) -> float:
    """Where a growing axis ends. It moves in leaps, and is the same in every row."""
    decade = 10.0 ** math.floor(math.log10(max(length, 10)))
    return next(stop * decade for stop in _STOPS if stop * decade >= length)


def _is_dense(y: Array) -> bool:
    """Whether a trace fills its band, and so would hide the chains under it."""
    later = y[len(y) // 2 :]
    return len(later) > 1 and bool(np.mean(np.abs(np.diff(later))) > 0.3 * np.std(later))


def _stretch(
    series: Series, part: object, values: Array, start: int, view: tuple[int, int], phase: float
) -> tuple[Array, Array]:
    """The outline of those `values` that are in view, when the first is iteration `start` + 1."""
    first, last = max(view[0] - start, 0), max(view[1] - start, 0)
    end = last if last < len(values) else None  # a view of the run's end grows with it
    key = series.fit.key, series.name, part, first, end
    x, y = envelope(key, values[first:end]).outline(phase)
    return x + start + first, y


def _divergences(
    series: Series, places: Sequence[int], start: int, view: tuple[int, int]
) -> list[Mark]:
    found = []
    for place in places:
        flags = series.fit.chains[place].stats.get("diverging", np.empty(0))
        x, y = _stretch(replace(series, name=""), ("diverging", place), flags, start, view, 0.5)
        found.append(x[y > 0])
    x = np.unique(np.concatenate(found))
    return [Rug(x, colour="divergence", label="Divergence")] if len(x) else []


def _extent(parts: Sequence[Array]) -> Range | None:
    values = np.concatenate(parts)
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if len(values) else None


def _clear_of_warmup(early: Sequence[Array], kept: Sequence[Array]) -> Range | None:
    """A range that cuts off a wild warm-up, which would squash the draws that matter."""
    outer, inner = _extent(early), _extent(kept)
    if outer is None or inner is None or min(map(len, kept)) < 50:
        return None
    reach = 0.35 * (inner[1] - inner[0])
    if reach == 0 or (outer[0] >= inner[0] - reach and outer[1] <= inner[1] + reach):
        return None
    low, high = np.clip(outer, [inner[0] - reach, inner[1]], [inner[0], inner[1] + reach])
    step = 2.0 ** math.floor(math.log2(reach / 4))  # round ends hold still from frame to frame
    return (math.floor(low / step) - 0.5) * step, (math.ceil(high / step) + 0.5) * step


def _lanes(series: Series) -> list[Panel]:
    """A panel for each chain, all on the scale of the chains together."""
    together = trace_panel(series, key=f"lanes {series.name}")
    if together.message:
        return [together]
    span = together.y.range or _extent(
        [np.asarray(mark.y) for mark in together.marks if isinstance(mark, Line)]
    )
    if span and not together.y.range:
        margin = 0.05 * (span[1] - span[0])
        span = (span[0] - margin, span[1] + margin) if margin else None
    lanes = []
    for place, number in enumerate(series.numbers):
        lane = trace_panel(series, only=place, key=f"lane {number} {series.name}")
        is_last = place == len(series.numbers) - 1
        lanes.append(
            replace(
                lane,
                title="" if place else lane.title,
                note="" if place else lane.note,
                x=lane.x if is_last else replace(lane.x, label=""),
                y=Axis(chain_label(number), range=span),
            )
        )
    return lanes
