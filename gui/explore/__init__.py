"""The Explore tab: ask, predict, check, update, try other priors, and compare."""

from gui.explore.tab import ExploreTab

__all__ = ["ExploreTab"]
