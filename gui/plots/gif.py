"""A sequence of figures as an animated GIF."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtGui import QImage

from core import limits
from core.errors import InputError, Refusal
from core.files.atomic import atomic_path
from core.plots.figure import Figure
from core.plots.framing import Frame, frame
from gui.plots.export import figure_image
from gui.plots.page import CM_PER_INCH, Page

_MOST_PIXELS = 1_920  # along the longer side
_FRAME_MS = 100
_LAST_FRAME_MS = 2_000
_FLAT_COLOURS, _OTHER_COLOURS = 24, 104


def save_gif(
    figures: Iterable[Figure],
    path: Path | str,
    page: Page | None = None,
) -> None:
    """The axes move in occasional steps, as on the screen, and the last frame lingers."""
    drawn = [each for each in islice(figures, limits.GIF_FRAMES + 1) if any(each.panels)]
    if not drawn:
        raise InputError("There is nothing to animate yet.", "Run the model first.")
    if len(drawn) > limits.GIF_FRAMES:
        raise Refusal(f"A GIF holds at most {limits.GIF_FRAMES:,} frames.", "Save a shorter run.")
    page = page or Page(dpi=130)
    width_cm, height_cm = page.size_cm(drawn[-1])
    # A print preset's resolution would make a file of tens of megabytes.
    dpi = min(page.dpi, round(_MOST_PIXELS * CM_PER_INCH / max(width_cm, height_cm)))
    page = replace(page, width_cm=width_cm, height_cm=height_cm, dpi=dpi)
    if page.background == "transparent":
        page = replace(page, background="light")

    def picture_of(figure: Figure) -> Image.Image:
        image = figure_image(figure, page).convertToFormat(QImage.Format.Format_RGBX8888)
        size = image.width(), image.height()
        return Image.frombytes("RGB", size, bytes(image.constBits()), "raw", "RGBX")

    # One palette for all the frames, or flat colours would flicker.
    samples = np.concatenate([picture_of(drawn[at]) for at in (len(drawn) // 4, -1)])
    palette = _palette(samples.reshape(-1, 3)[::7])
    frames: dict[int, Frame] = {}
    pictures = [
        picture_of(_steadied(figure, frames)).quantize(palette=palette, dither=Image.Dither.NONE)
        for figure in drawn
    ]
    durations = [_FRAME_MS] * (len(pictures) - 1) + [_LAST_FRAME_MS]
    with atomic_path(path) as draft:
        pictures[0].save(
            draft, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0
        )


def _palette(pixels: np.ndarray) -> Image.Image:
    """The commonest colours exactly, and a spread of the rest."""
    picture = Image.fromarray(pixels[None])
    common = sorted(picture.getcolors(len(pixels)) or (), reverse=True)[:_FLAT_COLOURS]
    flat = np.array([colour for _, colour in common])
    others = picture.quantize(_OTHER_COLOURS, Image.Quantize.FASTOCTREE).getpalette()
    # Pillow matches colours only to within 4, so a near twin could take a flat colour's place.
    kept = [flat[0]]
    for colour in np.concatenate([flat, np.reshape(others or (), (-1, 3))]):
        if np.abs(np.array(kept) - colour).max(axis=1).min() > 8:
            kept.append(colour)
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.array(kept, np.uint8).tobytes())
    return palette


def _steadied(figure: Figure, frames: dict[int, Frame]) -> Figure:
    panels = list(figure.panels)
    for index, panel in enumerate(panels):
        if panel is not None and not panel.message:
            x, y = frames[index] = frame(panel, frames.get(index))
            panels[index] = replace(panel, x=replace(panel.x, range=x), y=replace(panel.y, range=y))
    return replace(figure, panels=panels)
