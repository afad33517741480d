"""The data view: the table as read, and the means to correct it."""

from gui.data.panel import DataPanel

__all__ = ["DataPanel"]
