"""Taking one panel out of a figure, and giving a figure the user's own words."""

from __future__ import annotations

from dataclasses import replace

from core.plots.figure import Axis, Figure


def panel_names(figure: Figure) -> dict[int, str]:
    """A name for each panel with something in it, by its place in the figure."""
    names = {}
    for index, panel in enumerate(figure.panels):
        if panel is not None and not panel.message:
            axes = " against ".join(filter(None, (panel.y.label, panel.x.label)))
            names[index] = ": ".join(filter(None, (panel.title, axes))) or f"Panel {index + 1}"
    return names


def single_panel(figure: Figure, index: int) -> Figure:
    """A grid may label only the foot of each column, so the panel takes its label from there."""
    panel = figure.panels[index]
    assert panel is not None
    foot = [each for each in figure.panels[index :: figure.columns] if each][-1]
    panel = replace(panel, x=replace(panel.x, label=panel.x.label or foot.x.label))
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
