"""The garden of forking data: a ring of marbles for each observation, around each conjecture."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.analysis.garden import Garden
from core.plots.analysis.exhibit import Exhibit
from core.plots.figure import Axis, Figure, Mark, Numbers, Panel, Points, Segments
from core.wording import counted

_MOST_PATHS = 300
_LIT = Segments((), (), (), (), 1.8, label="Fits the data")
_DIM = Segments((), (), (), (), 0.8, colour="muted", alpha=0.3, label="Ruled out")
_WHOLE = Axis(range=(-1.06, 1.06), visible=False)


def show_garden(garden: Garden) -> Exhibit:
    depth = len(garden.observed)
    while garden.marbles**depth > _MOST_PATHS or depth > 8:
        depth -= 1
    panels = [_tree(garden, at, depth) for at in range(len(garden.hits))]
    seen = " ".join(garden.words[each] for each in garden.observed)
    figure = Figure(panels, columns=min(len(panels), 5), row_height=190, name="garden")
    is_flat = np.ptp(garden.prior) < 1e-12
    rows = []
    for at, (ways, plausibility) in enumerate(zip(garden.ways, garden.plausibility, strict=True)):
        factors = " × ".join(map(str, garden.factors(at))) or "1"
        bag = "●" * garden.hits[at] + "○" * (garden.marbles - garden.hits[at])
        row = [_conjecture(garden, at), bag, factors, f"{ways:,}", f"{garden.prior[at]:.3g}"]
        rows.append([*row[: 4 if is_flat else 5], f"{plausibility:.3f}"])
    header = ["Conjecture", "The bag", "Ways for each draw", "Ways", "Prior"][: 4 if is_flat else 5]
    notes = []
    if depth < len(garden.observed):
        notes.append(f"The paths show the first {depth} observations; the table counts them all.")
    headline = f"The ways to see {seen}" if seen else "Before any observation, every path is open"
    return Exhibit(headline, figure, Numbers([*header, "Plausibility"], rows), notes)


def _conjecture(garden: Garden, at: int) -> str:
    return f"{garden.parameter} = {garden.conjectures[at]:g}"


def _tree(garden: Garden, at: int, depth: int) -> Panel:
    marbles, rings = garden.marbles, max(depth, 1)
    x, y, alive = np.zeros(1), np.zeros(1), np.ones(1, bool)
    layers = []
    for ring in range(rings):
        count = marbles ** (ring + 1)
        parent, is_hit = np.arange(count) // marbles, np.arange(count) % marbles < garden.hits[at]
        angle, radius = 2 * np.pi * (np.arange(count) + 0.5) / count, ((ring + 1) / rings) ** 1.15
        start = x[parent], y[parent]
        x, y = radius * np.sin(angle), radius * np.cos(angle)
        alive = alive[parent] & (is_hit == garden.observed[ring] if depth else True)
        layers.append((start, x, y, is_hit, float(np.clip(420 * radius / count, 2.2, 11))))
    # A path is lit only if it survives to the last ring.
    paths: list[Mark] = []
    points: list[Mark] = []
    for (x0, y0), x, y, is_hit, size in reversed(layers):
        for on, look in ((~alive, _DIM), (alive, _LIT)):
            colour, hit, miss = look.colour, on & is_hit, on & ~is_hit
            words = garden.words if look is _LIT else ("", "")
            paths.append(replace(look, x0=x0[on], y0=y0[on], x1=x[on], y1=y[on]))
            marble = Points(
                x[hit], y[hit], size, colour=colour, alpha=look.alpha**0.7, label=words[1]
            )
            points += [
                Points(x[on], y[on], size, colour="paper"),
                marble,
                replace(marble, x=x[miss], y=y[miss], symbol="ring", label=words[0]),
            ]
        alive = np.asarray(alive.reshape(-1, marbles).any(axis=1))
    ways = counted(garden.ways[at], "way")
    return Panel(
        [*paths, *points],
        title=_conjecture(garden, at) + (f": {ways}" if depth == len(garden.observed) > 0 else ""),
        x=_WHOLE,
        y=_WHOLE,
        equal_aspect=True,
        tooltip="Each ring is one draw. A conjecture with more lit paths is more plausible.",
    )
