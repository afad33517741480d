"""Any figure as PNG, SVG or PDF, with or without a screen.

Once the application exists, any thread may call these.
"""

from __future__ import annotations

import re
import string
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import shiboken6
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from core import limits
from core.errors import InputError, Refusal
from core.files.atomic import write_bytes
from core.plots.figure import Figure
from core.plots.framing import frame
from core.wording import unused_name
from gui.plots.layout import lay_out
from gui.plots.look import Lettering, Look, Medium
from gui.plots.page import CM_PER_INCH, FONT_PIXELS, Page
from gui.plots.painting import paint_figure

# Nearly every system has Arial or a font of the same widths, so an SVG's text stays in place.
_FAMILY = "Arial"
_SVG_FAMILIES = "Arial, Helvetica, 'Liberation Sans', sans-serif"
_ALPHABET_EMS = 12.73  # the width of a to z in it
_PDF_DPI = 1200
_STRIP = 200  # rows of pixels


def save_figure(figure: Figure, path: Path | str, page: Page | None = None) -> None:
    """The path's ending chooses the format."""
    encode = _encoder(Path(path).suffix, str(path))
    write_bytes(path, encode(figure, page or Page()))


def save_figures(
    figures: Iterable[Figure], folder: Path | str, ending: str = ".pdf", page: Page | None = None
) -> list[Path]:
    """A file for each figure, named after it. Figures with nothing in them are passed over."""
    _encoder(ending, str(folder))
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"The folder could not be made: {(error.strerror or '').lower()}."
        raise InputError(cause, "Choose another.", place=str(folder)) from error
    paths: dict[str, Path] = {}
    for figure in figures:
        if any(figure.panels):
            name = unused_name(file_stem(figure).lower(), paths, "-")
            paths[name] = path = Path(folder, name + ending)
            save_figure(figure, path, page)
    return list(paths.values())


def file_stem(figure: Figure) -> str:
    return re.sub(r"\W+", "-", figure.name).strip("-")[:60] or "plot"


def figure_image(figure: Figure, page: Page | None = None) -> QImage:
    page = page or Page()
    ensure_application()
    width, height = (max(round(cm / CM_PER_INCH * page.dpi), 1) for cm in page.size_cm(figure))
    if width * height > limits.IMAGE_PIXELS or max(width, height) > limits.IMAGE_SIDE:
        raise Refusal(
            f"A picture of {width:,} × {height:,} pixels is too large.",
            "Lower the resolution, draw fewer parameters, or save it as PDF or SVG.",
        )
    clear, formats = page.background == "transparent", QImage.Format
    image = QImage(
        width, height, formats.Format_ARGB32_Premultiplied if clear else formats.Format_RGB32
    )
    with QPainter(image) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        for top in range(0, height, _STRIP):  # in one go it would hold the GIL
            painter.fillRect(0, top, width, _STRIP, Qt.GlobalColor.transparent)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
        _paint(painter, figure, page, width, height, "image")
    dots_per_metre = round(page.dpi / CM_PER_INCH * 100)
    image.setDotsPerMeterX(dots_per_metre)
    image.setDotsPerMeterY(dots_per_metre)
    return image


def figure_svg(figure: Figure, page: Page | None = None) -> str:
    page = page or Page()
    ensure_application()
    width_cm, height_cm = page.size_cm(figure)
    width, height = width_cm * page.units_per_cm, height_cm * page.units_per_cm
    buffer = QBuffer()
    svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the Tiny profile cannot clip
    svg.setOutputDevice(buffer)
    svg.setSize(QSize(round(width), round(height)))
    svg.setViewBox(QRectF(0, 0, width, height))
    svg.setTitle(file_stem(figure))
    svg.setDescription("Drawn by Chainwatch")
    with QPainter(svg) as painter:
        _paint(painter, figure, page, width, height, "vector")
    text = bytes(buffer.data().data()).decode("utf-8")
    # Qt rounds the size to whole pixels, names one font, and writes a group at each change of pen.
    size = f'<svg width="{width_cm:.6g}cm" height="{height_cm:.6g}cm"'
    text = re.sub(r'<svg width="[^"]*" height="[^"]*"', size, text, count=1)
    text = re.sub(r"<g [^>]*>\s*</g>\s*", "", text)
    return text.replace(f'font-family="{_FAMILY}"', f'font-family="{_SVG_FAMILIES}"')


def ensure_application() -> None:
    """Fonts need an application. With none, as on the command line, make one with no screen."""
    if QApplication.instance() is None:
        # On Windows, Qt's offscreen platform finds no fonts, and its usual one needs no screen.
        platform = "windows" if sys.platform == "win32" else "offscreen"
        QApplication(["chainwatch", "-platform", platform])


def _png(figure: Figure, page: Page) -> bytes:
    image, buffer = figure_image(figure, page), QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _pdf(figure: Figure, page: Page) -> bytes:
    ensure_application()
    inches = QSizeF(*page.size_cm(figure)) / CM_PER_INCH
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setCreator("Chainwatch")
    pdf.setTitle(figure.title or figure.name)
    pdf.setResolution(_PDF_DPI)
    pdf.setPageSize(
        QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
    )
    pdf.setPageMargins(QMarginsF())
    painter = QPainter(pdf)
    try:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        _paint(painter, figure, page, pdf.width(), pdf.height(), "vector")
    finally:
        # Ending compresses the page. end() would hold the GIL meanwhile; the destructor does not.
        shiboken6.delete(painter)
    return bytes(buffer.data().data())


ENCODERS: dict[str, Callable[[Figure, Page], bytes]] = {
    ".png": _png,
    ".svg": lambda figure, page: figure_svg(figure, page).encode("utf-8"),
    ".pdf": _pdf,
}


def _encoder(ending: str, place: str) -> Callable[[Figure, Page], bytes]:
    if ending.lower() not in ENCODERS:
        raise InputError(
            "A plot is saved as PNG, SVG or PDF.",
            "End the name in .png, .svg or .pdf.",
            place=place,
        )
    return ENCODERS[ending.lower()]


def _paint(
    painter: QPainter, figure: Figure, page: Page, across: float, down: float, medium: Medium
) -> None:
    """Fill a device that is `across` by `down` of its own pixels."""
    look = Look(_FAMILY, _font_pixels(), page.background == "dark", page.compact, medium)
    if page.background != "transparent":
        painter.fillRect(QRectF(0, 0, across, down), look.colour("paper"))
    units = page.fitted_to(figure).units_per_cm
    width, height = (cm * units for cm in page.size_cm(figure))
    painter.scale(across / width, across / width)
    frames = [frame(panel) if panel else None for panel in figure.panels]
    paint_figure(painter, lay_out(figure, frames, width, height, look), look)


def _font_pixels() -> int:
    """A wider stand-in for Arial, such as DejaVu Sans, is set smaller, so that the labels fit."""
    ems = Lettering(_FAMILY, 100, bold=False).width(string.ascii_lowercase) / 100
    return round(FONT_PIXELS * _ALPHABET_EMS / max(ems, _ALPHABET_EMS))
