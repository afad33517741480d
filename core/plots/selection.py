"""Taking one panel out of a figure, and giving a figure the user's own words."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from core.plots.figure import Axis, Figure, Panel


def standing_alone(figure: Figure) -> dict[int, Panel]:
    """Each panel with something in it, by its place, given the words that a grid leaves to others.

    A title that several panels share gets the name of its row. An axis with no label takes the one
    at the foot of its column, or at the start of its row.
    """
    panels, columns = figure.panels, figure.columns
    uses = Counter(panel.title for panel in panels if panel)
    feet = {index % columns: panel for index, panel in enumerate(panels) if panel}
    alone, heading = {}, ""
    for index, panel in enumerate(panels):
        first = panels[index - index % columns]
        if panel is None or panel.message:
            continue
        heading = (first.title if first else "") or (heading if columns == 1 else "")
        parts = (heading, panel.title) if uses[panel.title] > 1 else (panel.title,)
        x_label = panel.x.label or feet[index % columns].x.label
        y_label = panel.y.label or (first.y.label if first else "")
        alone[index] = replace(
            panel,
            title=", ".join(dict.fromkeys(filter(None, parts))),
            x=replace(panel.x, label=x_label if panel.x.visible else ""),
            y=replace(panel.y, label=y_label if panel.y.visible else ""),
        )
    return alone


def panel_name(panel: Panel, index: int) -> str:
    axes = " against ".join(filter(None, (panel.y.label, panel.x.label)))
    return ": ".join(filter(None, (panel.title, axes))) or f"Panel {index + 1}"


def single_panel(figure: Figure, index: int) -> Figure:
    panel = standing_alone(figure)[index]
    return Figure(
        [panel],
        caption=figure.caption,
        legend=figure.legend,
        row_height=figure.row_height,
        name=f"{figure.name} {panel.title or index + 1}",
    )


def relabelled(figure: Figure, title: str, x_label: str, y_label: str) -> Figure:
    """Empty words leave what is there."""

    def named(axis: Axis, label: str) -> Axis:
        return replace(axis, label=label) if label and (axis.label or alone) else axis

    alone = len(figure.panels) == 1
    panels = [
        panel and replace(panel, x=named(panel.x, x_label), y=named(panel.y, y_label))
        for panel in figure.panels
    ]
    if alone and title and panels[0]:
        panels[0] = replace(panels[0], title="")
    return replace(figure, panels=panels, title=title or figure.title)
