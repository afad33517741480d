"""The application's icon, and the run controls' glyphs in the colours of the theme."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from gui.theme import colour

ICON_FILE = Path(__file__).resolve().parents[2] / "resources" / "icons" / "chainwatch.svg"
_GLYPHS = {
    "run": "M4.5 3v10l8.5-5z",
    "pause": "M4.5 3.5h2v9h-2zM9.5 3.5h2v9h-2z",
    "step": "M3.5 3.5v9l6-4.5zM12 3.5h.6v9h-.6z",
    "stop": "M4 4h8v8h-8z",
    "more": "M7.7 3.5h.6v9h-.6zM3.5 7.7h9v.6h-9z",
}


def application_icon() -> QIcon:
    return QIcon(_render(ICON_FILE.read_bytes(), 256))


def glyph(name: str, ink: QColor | None = None) -> QIcon:
    icon = QIcon()
    inks = {QIcon.Mode.Normal: ink or colour("ink"), QIcon.Mode.Disabled: colour("disabled")}
    for mode, shade in inks.items():
        paint = f'fill="{shade.name()}" stroke="{shade.name()}" stroke-linejoin="round"'
        svg = f'<svg viewBox="0 0 16 16"><path d="{_GLYPHS[name]}" {paint}/></svg>'
        for size in (16, 32, 64):
            icon.addPixmap(_render(svg.encode(), size), mode)
    return icon


def _render(svg: bytes, size: int) -> QPixmap:
    picture = QPixmap(size, size)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        QSvgRenderer(svg).render(painter)
    return picture
