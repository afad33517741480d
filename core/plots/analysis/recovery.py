"""Estimates against the true values that made the data."""

from __future__ import annotations

import numpy as np
from scipy.special import bdtr

from core.analysis.recovery import Recovery
from core.fit import Array
from core.plots.analysis.exhibit import Exhibit
from core.plots.figure import Axis, Colour, Figure, Line, Mark, Numbers, Panel, Points, Segments
from core.wording import counted, listed, percent

_MOST_PANELS = 24
_MOST_POINTS = 400
_SURPRISE = 0.01


def show_recovery(found: Recovery) -> Exhibit:
    if not len(found.truth):
        return Exhibit("Simulating and refitting…", Figure(message="No round has a fit yet."))
    groups: dict[str, list[int]] = {}
    for column, quantity in enumerate(found.quantities):
        groups.setdefault(quantity.variable, []).append(column)
    panels: list[Panel] = []
    rows, short = [], []
    for name, columns in groups.items():
        covered = found.covered[:, columns]
        tally = f"{covered.sum():,} of {covered.size:,}"
        # A group's levels share their luck within a round, so each round counts once.
        hits = np.round(covered.mean(axis=1).sum())
        is_short = bdtr(hits, len(covered), found.prob) < _SURPRISE / len(groups)
        if is_short:
            short.append(name)
        rows.append(
            (name, tally, f"{covered.mean():.0%}", "too few" if is_short else "as expected")
        )
        if len(panels) < _MOST_PANELS:
            panels.append(_panel(found, name, columns, tally))
    columns_across = min(len(panels), 3 if len(panels) in (5, 6, 9) else 4)
    source = "prior" if found.from_prior else "posterior"
    figure = Figure(
        panels,
        columns=columns_across,
        caption=f"{counted(len(found.truth), 'data set')}, with true values from the {source}",
        row_height=170,
        name="recovery",
    )
    share = found.covered.mean()
    headline = f"The {percent(found.prob)} intervals hold the true value {share:.0%} of the time"
    if found.done < found.planned:
        headline += f" ({found.done} of {found.planned} rounds so far)"
    notes = []
    if short:
        notes.append(f"The intervals of {listed(short)} miss more often than chance allows.")
    if found.failed:
        notes.append(f"{counted(found.failed, 'round')} could not be fitted, and are left out.")
    if found.doubtful:
        notes.append(f"{counted(found.doubtful, 'refit')} had a bad verdict.")
    table = Numbers(("Parameter", "Intervals that hold the truth", "Coverage", "Finding"), rows)
    return Exhibit(headline, figure, table, notes, "caution")


def _panel(found: Recovery, name: str, columns: list[int], tally: str) -> Panel:
    step = -(-len(found.truth) * len(columns) // _MOST_POINTS)

    def flat(values: Array) -> Array:
        return values[:, columns].ravel()[::step]

    truth, low, median, high = map(flat, (found.truth, found.low, found.median, found.high))
    covered = (low <= truth) & (truth <= high)
    ends = [truth.min(), truth.max()]
    drawn: list[Mark] = [Line(ends, ends, 1.0, "dashed", colour="muted", label="The truth")]
    size = 5.0 if len(truth) < 100 else 2.5
    kinds: list[tuple[Colour, str]] = [("posterior", "Holds the truth"), ("bad", "Misses")]
    for on, (colour, label) in zip((covered, ~covered), kinds, strict=True):
        x = truth[on]
        drawn.append(Segments(x, low[on], x, high[on], size / 3.5, colour=colour, alpha=0.6))
        drawn.append(Points(x, median[on], size, colour=colour, label=label))
    return Panel(
        drawn,
        title=name,
        note=tally,
        x=Axis("True value"),
        y=Axis("Estimate"),
        tooltip="Intervals should cross the diagonal; a flat row means the data say little.",
    )
