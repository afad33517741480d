"""Saving the report, whose plots need Qt to draw them."""

from __future__ import annotations

from pathlib import Path

from core.files.atomic import write_text
from core.files.project import Project
from core.files.report import report_html
from core.plots.figure import Figure
from gui.plots.export import figure_svg
from gui.plots.page import Page

_WIDTH_CM = 21.0


def save_report(path: Path | str, project: Project) -> None:
    """The file's name gives the report its title."""
    words = Path(path).stem.replace("_", " ").replace("-", " ")
    write_text(path, report_html(project, words[:1].upper() + words[1:], _to_svg))


def _to_svg(figure: Figure) -> str:
    return figure_svg(figure, Page(width_cm=_WIDTH_CM))
