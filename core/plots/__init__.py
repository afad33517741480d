"""Plots as plain descriptions, built from fits and models without Qt."""
