"""Chainwatch's numbers: models, engines, diagnostics and files. Nothing here imports Qt."""

__version__ = "0.1.0"
