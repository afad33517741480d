"""The Model tab, and the gallery of examples."""

from gui.builder.tab import ModelTab

__all__ = ["ModelTab"]
