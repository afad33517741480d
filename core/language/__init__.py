"""The model notation: its grammar, its checks against the data, and its messages."""

from core.language.parser import parse, parse_expression, parse_leniently

__all__ = ["parse", "parse_expression", "parse_leniently"]
