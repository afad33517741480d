"""A sequence of figures as an animated GIF."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from PySide6.QtGui import QImage

from core import limits
from core.errors import InputError, Refusal
from core.files.atomic import atomic_path
from core.plots.figure import Figure
from core.plots.framing import Frame, frame
from gui.plots.export import figure_image
from gui.plots.page import Page

_LAST_FRAME_MS = 2_000


def save_gif(
    figures: Iterable[Figure],
    path: Path | str,
    seconds_per_frame: float = 0.1,
    page: Page | None = None,
) -> None:
    """The axes move in occasional steps, as on the screen, and the last frame lingers."""
    from PIL import Image

    drawn = [each for each in islice(figures, limits.GIF_FRAMES + 1) if any(each.panels)]
    if not drawn:
        raise InputError("There is nothing to animate yet.", "Run the model first.")
    if len(drawn) > limits.GIF_FRAMES:
        raise Refusal(f"A GIF holds at most {limits.GIF_FRAMES:,} frames.", "Save a shorter run.")
    page = page or Page(dpi=130)
    width_cm, height_cm = page.size_cm(drawn[-1])
    background = "dark" if page.background == "dark" else "light"
    page = replace(page, width_cm=width_cm, height_cm=height_cm, background=background)
    pictures = []
    frames: dict[int, Frame] = {}
    for figure in drawn:
        image = figure_image(_steadied(figure, frames), page)
        image.convertTo(QImage.Format.Format_RGBX8888)
        pixels = Image.frombytes("RGBX", (image.width(), image.height()), bytes(image.constBits()))
        pictures.append(pixels.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE))
    durations = [round(seconds_per_frame * 1000)] * (len(pictures) - 1) + [_LAST_FRAME_MS]
    with atomic_path(path) as draft:
        pictures[0].save(
            draft, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0
        )


def _steadied(figure: Figure, frames: dict[int, Frame]) -> Figure:
    panels = list(figure.panels)
    for index, panel in enumerate(panels):
        if panel is not None and not panel.message:
            x, y = frames[index] = frame(panel, frames.get(index))
            panels[index] = replace(panel, x=replace(panel.x, range=x), y=replace(panel.y, range=y))
    return replace(figure, panels=panels)
