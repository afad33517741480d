"""Plots that show whether to trust a fit. core.plots.kinds lists them."""
