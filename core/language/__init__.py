"""The model notation: its grammar, its checks against the data, and its messages."""

from core.language.build import build_model
from core.language.parser import parse, parse_expression, parse_leniently

__all__ = ["build_model", "parse", "parse_expression", "parse_leniently"]
