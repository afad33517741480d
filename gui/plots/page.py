"""The sheet that a figure is exported on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from core.plots.figure import Figure

Background = Literal["light", "dark", "transparent"]
CM_PER_INCH = 2.54
FONT_PIXELS = 12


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
        row = max(figure.row_height, min(shapely, max(520 / max(figure.rows, 1), 150)))
        is_list = all(each.y.ticks and not each.x.ticks for each in figure.panels if each)
        if figure.row_height and is_list:
            row = figure.row_height  # a list of categories gains nothing from more
        return width, self.height_cm or (max(figure.rows, 1) * row + 50) / units


PRESETS = {
    "Suit the plot": Page(),
    "Journal column": Page(8.5, None, 600, 7.0),
    "Page": Page(17.0, None, 300, 9.0),
    "Slide": Page(33.87, 19.05, 144, 18.0),
}
