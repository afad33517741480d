"""Drawing any Figure: on the screen, into a file, or into the report."""

from gui.plots.view import FigureView

__all__ = ["FigureView"]
