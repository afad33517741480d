"""Ranks: where each chain's draws fall when all the chains' draws are put in order."""

from __future__ import annotations

import numpy as np

from core.diagnostics.rank_ecdf import fractional_ranks, rank_ecdf
from core.fit import Array
from core.plots.diagnostics.series import Series, chain_label, join_notes, panel_grid, waiting
from core.plots.figure import Axis, Band, Figure, Line, Mark, Panel, Rule, Steps
from core.plots.request import PlotRequest

_WIDE_BAND = 0.25
_RANK_AXIS = Axis("Rank among all draws", range=(0, 1), ticks=((0, "0"), (0.5, "50%"), (1, "100%")))


def build(request: PlotRequest) -> Figure:
    return panel_grid(request, ecdf_panel if request.options["form"] == "ecdf" else trank_panel)


def trank_panel(series: Series) -> Panel:
    key = f"trank {series.name}"
    labels, chains = _rivals(series)
    if problem := series.obstacle or (len(chains) < 2 and waiting(series.fit)):
        return Panel(title=series.name, message=problem, key=key)
    bins = int(np.clip(min(map(len, chains)) // 5, 2, 20))
    edges = np.linspace(0, 1, bins + 1)
    marks: list[Mark] = [Rule("y", 1 / bins, dash="dotted")]
    for (colour, label), ranks in zip(labels, fractional_ranks(chains), strict=True):
        shares = np.bincount((ranks * bins).astype(int), minlength=bins) / len(ranks)
        marks.append(Steps(edges, shares, colour=colour, label=label, alpha=0.9))
    heights = np.array([mark.heights for mark in marks if isinstance(mark, Steps)])
    # Half of the even share each way, at least: a tight frame would make mere noise look alarming.
    reach = max(np.ceil(4.2 * np.abs(heights * bins - 1).max()) / 4, 0.5)
    return Panel(
        marks,
        title=series.name,
        note=series.warmup_note or join_notes([series.rhat_note, series.ess_note]),
        x=_RANK_AXIS,
        y=Axis("Share", range=(max(1 - reach, 0) / bins, (1 + reach) / bins)),
        tooltip="Good chains weave through each other along the dotted line.",
        key=key,
    )


def ecdf_panel(series: Series) -> Panel:
    key = f"ecdf {series.name}"
    labels, chains = _rivals(series)
    is_short = len(chains) < 2 or min(map(len, chains)) < 12
    if problem := series.obstacle or (is_short and waiting(series.fit)):
        return Panel(title=series.name, message=problem, key=key)
    ecdf = rank_ecdf(chains)
    marks: list[Mark] = [
        Band(ecdf.ranks, -ecdf.band, ecdf.band, colour="muted", label="95% band", alpha=0.2)
    ]
    for (colour, label), difference in zip(labels, ecdf.differences, strict=True):
        marks.append(Line(ecdf.ranks, difference, colour=colour, label=label))
    # The band widens as the effective draws dwindle, until even bad chains cannot leave it.
    inside = (
        "too few effective draws to tell" if ecdf.band.max() > _WIDE_BAND else "inside the band"
    )
    return Panel(
        marks,
        title=series.name,
        note=series.warmup_note or (inside if ecdf.is_inside else "leaves the band"),
        x=_RANK_AXIS,
        y=Axis("ECDF difference"),
        tooltip="Healthy chains all stay inside the band 95 times in 100, autocorrelated or not.",
        key=key,
    )


def _rivals(series: Series) -> tuple[list[tuple[int, str]], list[Array]]:
    """The chains to rank together, with their colours and labels; a lone chain's two halves."""
    pairs = zip(series.numbers, series.samples, strict=True)
    drawn = [(number, chain) for number, chain in pairs if len(chain) > 1]
    if len(drawn) == 1:
        number, chain = drawn[0]
        return [(number + 1, "First half"), (number + 2, "Second half")], np.array_split(chain, 2)
    return [(number, chain_label(number)) for number, _ in drawn], [chain for _, chain in drawn]
