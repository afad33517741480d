"""Plots of how each engine works, and of the fits that have no chains."""
