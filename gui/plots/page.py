"""The sheet that a figure is exported on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from core.plots.figure import Figure

Background = Literal["light", "dark", "transparent"]
CM_PER_INCH = 2.54
FONT_PIXELS = 12
_LETTER, _LINE = 5.6, 14  # of a caption, in the layout's units


@dataclass(frozen=True)
class Page:
    """A size left as None is chosen to suit the figure. Lines thicken in step with the font."""

    width_cm: float | None = None
    height_cm: float | None = None
    dpi: int = 300
    font_pt: float = 9.0
    background: Background = "light"
    compact: bool = False

    @property
    def units_per_cm(self) -> float:
        """Figures are laid out in units such that the font is `FONT_PIXELS` of them tall."""
        return 72 / CM_PER_INCH * FONT_PIXELS / self.font_pt

    def size_cm(self, figure: Figure) -> tuple[float, float]:
        units = self.units_per_cm
        width = (
            self.width_cm or max(680, min(figure.columns, 3) * 290, figure.columns * 150) / units
        )
        cell = width * units / figure.columns
        shapely = min(
            cell * (0.85 if figure.columns > 1 else 0.55), 520 if figure.rows > 1 else 380
        )
        least = 190 if figure.rows == 1 else 90
        row = max(figure.row_height, least, min(shapely, max(520 / max(figure.rows, 1), 150)))
        if is_list(figure):
            row = figure.row_height  # a list of categories gains nothing from more
        surround = 50 + _LINE * (len(figure.caption) * _LETTER // (width * units))
        return width, self.height_cm or (max(figure.rows, 1) * row + surround) / units

    def fitted_to(self, figure: Figure) -> Page:
        """With smaller lettering, if the figure would not otherwise fit."""
        width, height = (cm * self.units_per_cm for cm in self.size_cm(figure))
        share = min(width / (figure.least_width or width), 1)
        if self.height_cm and not self.compact and (figure.rows > 1 or figure.row_height):
            is_whole = figure.rows == 1 or is_list(figure)
            row = 0.8 * figure.row_height if is_whole else min(figure.row_height or 110, 110)
            share = min(share, height / (figure.rows * row + 50))
        return replace(self, font_pt=self.font_pt * share)


def is_list(figure: Figure) -> bool:
    panels = filter(None, figure.panels)
    return bool(figure.row_height) and all(each.y.ticks and not each.x.ticks for each in panels)


PRESETS = {
    "Suit the plot": Page(),
    "Journal column": Page(8.5, None, 600, 7.0),
    "Page": Page(17.0, None, 300, 9.0),
    "Slide": Page(33.87, 19.05, 144, 18.0),
}
