"""The Engine tab: choose an engine, set it up, and see how it works."""

from gui.engine.tab import EngineTab

__all__ = ["EngineTab"]
