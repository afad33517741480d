"""Interval arithmetic, which shows when a check on an argument can never fail."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from core.graph.nodes import ANYWHERE, Interval

TINY = 1e-300  # stands for "above zero", as an exponential is


def fixed(low: float, high: float) -> Callable[..., Interval]:
    return lambda *_: (low, high)


def rising(function: Callable[..., Any], least: float = -math.inf) -> Callable[..., Interval]:
    def image(*args: Interval) -> Interval:
        with np.errstate(all="ignore"):
            low, high = function(*np.array(args))
        return max(least, float(low)), max(least, float(high))

    return image


def add(a: Interval, b: Interval) -> Interval:
    return a[0] + b[0], a[1] + b[1]


def negate(a: Interval) -> Interval:
    return -a[1], -a[0]


def subtract(a: Interval, b: Interval) -> Interval:
    return add(a, negate(b))


def multiply(a: Interval, b: Interval) -> Interval:
    corners = [x * y if x and y else 0.0 for x in a for y in b]
    low = min(corners)
    return max(low, TINY) if a[0] > 0 and b[0] > 0 else low, max(corners)


def divide(a: Interval, b: Interval) -> Interval:
    return multiply(a, (max(1 / b[1], TINY), 1 / b[0])) if b[0] > 0 else ANYWHERE


def absolute(a: Interval) -> Interval:
    return max(a[0], -a[1], 0.0), max(-a[0], a[1])


def square(a: Interval) -> Interval:
    return multiply(absolute(a), absolute(a))


def power(base: Interval, _: Interval) -> Interval:
    return (min(base[0], TINY), math.inf) if base[0] >= 0 else ANYWHERE


def either(*args: Interval) -> Interval:
    return min(low for low, _ in args), max(high for _, high in args)
