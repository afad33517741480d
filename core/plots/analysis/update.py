"""Each posterior over the one before it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from core.analysis.ask import result_of
from core.analysis.estimate import Estimate
from core.analysis.update import Step, Updating
from core.plots.analysis import marks
from core.plots.analysis.exhibit import Exhibit, number, span_text
from core.plots.figure import Axis, Figure, Mark, Panel
from core.wording import counted, percent

_PANELS = 12
_FRAMES = 40
_TOOLTIP = "Each posterior becomes the prior for the next observation."


def show_step(updating: Updating, name: str, count: int, prob: float) -> Exhibit:
    step = updating.step(count)
    panel = _panel(updating, name, step, updating.step(count - 1) if count else None, final=True)
    headline = f"After {counted(count, 'observation')}" if count else "Before any observation"
    if step.fit:
        now = result_of(step.fit, name)
        headline += (
            f", {name} is {number(now.mean, now)}, with {percent(prob)} "
            f"from {span_text([now.interval(prob)], now)}"
        )
    seen = updating.describe(count, 24 if updating.words else 6)
    figure = Figure([replace(panel, title=f"Observed: {seen}" if count else seen)], name="update")
    notes = [step.problem] if step.fit and step.problem else []
    return Exhibit(
        headline, figure, None, [*notes, *_added(updating)], "caution" if notes else "info"
    )


def show_steps(updating: Updating, name: str) -> Iterator[Exhibit]:
    """Small multiples, after each panel is ready."""
    counts = updating.landmarks(_PANELS)
    panels = [Panel(title=f"n = {count:,}", message="Fitting…") for count in counts]
    columns = 3 if len(counts) in (3, 5, 6, 9) else min(len(counts), 4)
    is_each = len(counts) == len(updating)
    headline = (
        "Each observation in turn"
        if is_each
        else f"From {counted(counts[0], 'observation')} to {len(updating):,}"
    )
    for at, (before, count) in enumerate(pairwise([0, *counts])):
        step = updating.step(count)
        panel = _panel(updating, name, step, updating.step(before), final=False)
        title = updating.describe(count, 12 if updating.words else 3) if is_each else ""
        note = f"n = {count:,}" + (", rough" if step.fit and step.problem else "")
        # A row shares its axis where it can, so that the narrowing shows.
        ends = [*(panel.x.range or ()), *(panels[at - at % columns].x.range or ())]
        own = panel.x.range
        shared = (min(ends), max(ends)) if own and np.ptp(ends) < 8 * np.ptp(own) else own
        x = replace(panel.x, label=name if at >= len(counts) - columns else "", range=shared)
        y = replace(panel.y, label="" if at % columns else panel.y.label)
        panels[at] = replace(panel, title=title or note, note=note if title else "", x=x, y=y)
        figure = Figure(list(panels), columns=columns, row_height=120, name="updates")
        yield Exhibit(headline, figure, None, _added(updating))


def frames(updating: Updating, name: str, prob: float) -> Iterator[Figure]:
    for count in [0, *updating.landmarks(_FRAMES)]:
        yield show_step(updating, name, count, prob).figure


def _added(updating: Updating) -> list[str]:
    note = f"{counted(updating.added, 'observation')} added here, and not to the model's data."
    return [note] if updating.added else []


def _panel(updating: Updating, name: str, step: Step, before: Step | None, final: bool) -> Panel:
    if step.fit is None:
        return Panel(message=step.problem)
    now, end = result_of(step.fit, name), result_of(updating.source, name)
    earlier = result_of(before.fit, name) if before and before.fit else None
    drawn: list[Mark] = []
    if earlier:
        drawn.append(
            marks.shape(earlier, "prior", "Before", fill=0.08, dash="dashed", place=(0, 2))
        )
        drawn.append(marks.shape(now, label="After", fill=0.22, place=(1, 2)))
    else:
        is_prior = not step.count
        drawn.append(
            marks.shape(now, "prior" if is_prior else "posterior", "Prior" if is_prior else "")
        )
    if final and not now.is_stems and not end.is_stems:
        drawn.append(marks.shape(end, "muted", "The fit, from all its data", fill=0, dash="dotted"))
    framed = [
        now,
        *([earlier] if earlier and _is_near(earlier, now) else []),
        *([end] if final else []),
    ]
    y = Axis("Probability", (0, 1.03)) if now.is_stems and _is_few(now) else marks.y_axis(now)
    x = marks.x_axis(name, framed)
    if end.span[1] - end.span[0] > 0.1 * (end.high - end.low) and not now.is_stems:
        x = Axis(name, (end.low, end.high))  # the same axis throughout, so that the eye can follow
    return Panel(drawn, x=x, y=y, tooltip=_TOOLTIP, key="step" if final else f"step {step.count}")


def _is_near(earlier: Estimate, now: Estimate) -> bool:
    return bool(np.ptp(earlier.span) < 3 * np.ptp(now.span))


def _is_few(estimate: Estimate) -> bool:
    return len(estimate.masses[0]) <= 7 and estimate.high - estimate.low <= 6
