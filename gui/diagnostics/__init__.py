"""The Diagnostics tab: the chains as they run, and whether to trust them."""

from gui.diagnostics.tab import DiagnosticsTab

__all__ = ["DiagnosticsTab"]
