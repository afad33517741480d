"""Every distribution, written once: its density, tails, mean and simulation."""

from core.distributions.base import Distribution, Joint
from core.distributions.composite import Mixture, OrderedLogistic, Truncated, ZeroInflated
from core.distributions.families import FAMILIES
from core.distributions.family import Argument, Family, Standard
from core.distributions.joint import LKJ, MVNormal, Ordered, correlation_pairs
from core.distributions.shaped import Density, Sketch

__all__ = [
    "FAMILIES", "LKJ", "Argument", "Density", "Distribution", "Family", "Joint", "MVNormal",
    "Mixture", "Ordered", "OrderedLogistic", "Sketch", "Standard", "Truncated", "ZeroInflated",
    "correlation_pairs",
]  # fmt: skip
