"""Chainwatch's numbers: models, engines, diagnostics and files. Nothing here imports Qt."""
