"""The sampler's own record: log density, acceptance, step size, tree depth and energy."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from core.diagnostics.density import kernel_density
from core.diagnostics.findings import share_text
from core.diagnostics.sampler import ChainFigures, chain_figures
from core.diagnostics.summary import LOG_DENSITY
from core.plots.diagnostics.envelope import envelope
from core.plots.diagnostics.series import ROW_HEIGHT, Series, chain_label, waiting
from core.plots.diagnostics.trace import trace_panel
from core.plots.figure import Axis, Bars, Figure, Line, Mark, Numbers, Panel, Rule, Text
from core.plots.request import PlotRequest

_LATEST = 10_000  # draws of each chain whose changes in energy are drawn


def build(request: PlotRequest) -> Figure:
    fit = request.fit
    chains = chain_figures(fit)
    recorded = {name for chain in fit.chains for name in (*chain.stats, *chain.warmup_stats)}
    makers = {
        "lp": (LOG_DENSITY.name, _log_density),
        "acceptance_rate": ("Acceptance", _acceptance),
        "step_size": ("Step size", _step_size),
        "tree_depth": ("Tree depth", _tree_depth),
        "energy": ("Energy", _energy),
        "diverging": ("Divergences", _divergences),
    }
    panels = [
        make(Series(request, title, stat), chains)
        for stat, (title, make) in makers.items()
        if stat in recorded
    ]
    header = ["chain", "draws", "acceptance", "step size", "divergences", "depth hits", "E-BFMI"]
    rows = [[chain.number + 1, *list(vars(chain).values())[1:]] for chain in chains]
    return Figure(
        panels,
        columns=2 if len(panels) == 4 else min(max(len(panels), 1), 3),
        row_height=ROW_HEIGHT,
        numbers=Numbers(header, rows),
        message="The sampler recorded nothing that can be drawn.",
    )


def _range_note(values: list[float | None], form: str) -> str:
    known = [value for value in values if value is not None]
    ends = dict.fromkeys(format(end(known), form) for end in (min, max)) if known else ()
    return " to ".join(ends)


def _log_density(series: Series, chains: list[ChainFigures]) -> Panel:
    tooltip = "It should climb during warm-up, and then stay level at one height in every chain."
    return replace(trace_panel(series), title="Log density", note=series.rhat_note, tooltip=tooltip)


def _acceptance(series: Series, chains: list[ChainFigures]) -> Panel:
    part, values = ("warm-up", series.warmups) if series.is_warming_up else ("", series.chains)
    marks: list[Mark] = []
    for place, number in enumerate(series.numbers):
        key = series.fit.key, series.name, part, place
        x, y = envelope(key, values[place]).running_mean()
        marks.append(Line(x, y, width=1.3, colour=number, label=chain_label(number)))
    return Panel(
        marks,
        title=series.name,
        note=series.warmup_note or _range_note([chain.acceptance_rate for chain in chains], ".0%"),
        x=Axis("Draw", from_zero=True, integer=True),
        y=Axis("Rate so far", range=(0, 1.03)),
        tooltip="Good is 20% to 50% for Metropolis, and 70% or more for NUTS.",
        key="acceptance",
    )


def _step_size(series: Series, chains: list[ChainFigures]) -> Panel:
    panel = trace_panel(series)
    # On a log axis of its own, a step that hardly changed would seem to have leapt.
    early = [part[:_LATEST] for part in series.warmups if len(part)]
    varies = any(part.max() > 3 * part.min() for part in early)
    return replace(
        panel,
        marks=[mark for mark in panel.marks if mark.colour != "divergence"],
        note=_range_note([chain.step_size for chain in chains], ".3g"),
        y=Axis(series.name, log=varies, from_zero=not varies),
        tooltip="It is tuned during warm-up and then fixed. The chains should end up much alike.",
    )


def _tree_depth(series: Series, chains: list[ChainFigures]) -> Panel:
    if len(series.ordered) == 0:
        return Panel(title=series.name, message=waiting(series.fit))
    deepest, limit = int(np.clip(series.ordered[-1], 0, 40)), series.fit.settings.max_depth
    depths = np.arange(deepest + 1)
    width = 0.8 / len(series.numbers)
    marks: list[Mark] = []
    for place, (number, draws) in enumerate(zip(series.numbers, series.samples, strict=True)):
        shares = np.histogram(draws, len(depths), (-0.5, deepest + 0.5))[0] / max(len(draws), 1)
        marks.append(Bars(depths - 0.4 + (place + 0.5) * width, shares, width, colour=number))
    hits = sum(chain.depth_hits or 0 for chain in chains)
    return Panel(
        [*marks, Rule("x", limit - 0.5, "limit", colour="caution", framed=False)],
        title=series.name,
        note=series.warmup_note or f"{hits or 'none'} at the limit",
        x=Axis("Doublings", range=(-0.5, max(deepest, 4) + 1.5), integer=True),
        y=Axis("Share", from_zero=True),
        tooltip="Shallow trees are quick. Draws at the limit had their trajectories cut short.",
        key="depth",
    )


def _energy(series: Series, chains: list[ChainFigures]) -> Panel:
    if series.obstacle:
        return Panel(title=series.name, message=series.obstacle)
    latest = [c[-_LATEST:] for c in (series.samples if series.is_warming_up else series.chains)]
    latest = [chain[np.isfinite(chain)] for chain in latest]
    levels = np.concatenate([chain - chain.mean() for chain in latest if len(chain)] or [[]])
    changes = np.concatenate([np.diff(chain) for chain in latest])
    mixing = _range_note([chain.ebfmi for chain in chains], ".2f")
    return Panel(
        [
            Line(*kernel_density(levels), fill=0.2, label="All levels"),
            Line(*kernel_density(changes), dash="dashed", colour="ink", label="Each step"),
        ],
        title=series.name,
        note=series.warmup_note or (mixing and f"E-BFMI {mixing}"),
        x=Axis("Energy, centred"),
        y=Axis("Density", from_zero=True),
        legend=True,
        tooltip="The two curves should be about as wide, with E-BFMI above 0.3.",
        key="energy",
    )


def _divergences(series: Series, chains: list[ChainFigures]) -> Panel:
    counts = [chain.divergences or 0 for chain in chains]
    marks: list[Mark] = []
    for place, (chain, count) in enumerate(zip(chains, counts, strict=True)):
        marks.append(Bars([place], [count], 0.6, colour=chain.number))
        marks.append(Text(place, count, f"{count:,}", valign="bottom"))
    share = sum(counts) / max(series.fit.total_draws, 1)
    ticks = [(place, str(chain.number + 1)) for place, chain in enumerate(chains)]
    return Panel(
        marks,
        title=series.name,
        note=f"{share_text(share)} of draws" if share else "none",
        x=Axis("Chain", range=(-0.6, len(chains) - 0.4), ticks=ticks),
        y=Axis("Count", range=(0, math.ceil(1.2 * max(*counts, 4))), integer=True),
        tooltip="A good run has none: each marks a place too tight for the step size.",
        key="divergences",
    )
