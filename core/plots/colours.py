"""The one palette, light and dark. Series follow Okabe and Ito's colour-blind-safe hues."""

from __future__ import annotations

_LIGHT_AND_DARK = {
    "prior": ("#8a7f70", "#b3a794"),
    "likelihood": ("#d98600", "#f2b04a"),
    "posterior": ("#3a55c8", "#8ba3ff"),
    "exact": ("#1d2430", "#f0f2f5"),
    "approximation": ("#d55e00", "#ff8f4d"),
    "prediction": ("#008f7a", "#3fcdb4"),
    "data": ("#333b48", "#d5dae2"),
    "divergence": ("#d81b3c", "#ff6478"),
    "good": ("#12805c", "#47c495"),
    "caution": ("#b26a00", "#efb247"),
    "bad": ("#c9283e", "#ff7385"),
    "accent": ("#2f62d6", "#7ba4ff"),
    "ink": ("#1d2430", "#e4e7ec"),
    "muted": ("#626c7b", "#9aa3b1"),
    "faint": ("#e4e7ec", "#363b44"),
    "paper": ("#ffffff", "#22252b"),
    "grid": ("#eff1f4", "#2c3037"),
    "window": ("#f3f4f7", "#191b20"),
    "stripe": ("#f8f9fb", "#262a30"),
    "border": ("#dde1e7", "#343942"),
    "outline": ("#c6ccd5", "#4a505b"),
    "control": ("#ffffff", "#2b2f36"),
    "hover": ("#e8ebf0", "#343942"),
    "selection": ("#d9e4fb", "#2e4066"),
    "disabled": ("#9aa3b1", "#6b7381"),
    "solid": ("#2f62d6", "#3b6fe0"),
    "solid_hover": ("#2653bb", "#4d7de8"),
    "info_wash": ("#eaf0fd", "#242f45"),
    "good_wash": ("#e4f4ed", "#1e352e"),
    "caution_wash": ("#fcf1db", "#3b3220"),
    "bad_wash": ("#fce8ea", "#40262c"),
}
_SERIES = (
    ("#0072b2", "#4aa8e8"),
    ("#e69f00", "#f0b030"),
    ("#009e73", "#2cc79a"),
    ("#cc79a7", "#e596c3"),
    ("#56b4e9", "#a9dcf8"),
    ("#d55e00", "#f07a3a"),
    ("#5d4a9c", "#a28ff0"),
    ("#8c8a1e", "#e6df62"),
)


def hex_colour(colour: str | int, dark: bool = False) -> str:
    """The colour of a role, or of a chain or series by its number."""
    if isinstance(colour, str):
        return _LIGHT_AND_DARK[colour][dark]
    return _SERIES[colour % len(_SERIES)][dark]


def named_colours(dark: bool = False) -> dict[str, str]:
    return {role: pair[dark] for role, pair in _LIGHT_AND_DARK.items()}
