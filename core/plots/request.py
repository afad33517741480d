"""All that a plot of a fit is drawn from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from core.diagnostics.summary import DEFAULT_PROB, Summary
from core.fit import Fit
from core.plots.figure import Range


@dataclass(frozen=True, eq=False)
class PlotRequest:
    fit: Fit
    names: Sequence[str] = ()  # of quantities, or "log density"; none leaves it to the kind
    prob: float = DEFAULT_PROB
    options: Mapping[str, Any] = field(default_factory=dict)  # by Option.name
    zoom: Mapping[str, Range] = field(default_factory=dict)  # the x range in view, by Panel.key
    summary: Summary | None = None  # if it is to hand, panels quote it and so match the table
