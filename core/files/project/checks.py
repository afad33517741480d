"""Taking values out of a project's description without trusting it."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")


class Damaged(ValueError):
    """Its text finishes the sentence "The project is damaged: ..."."""


def expect(value: Any, kind: type[T]) -> T:
    """A whole number will do as a float. As an int it is a count, so never negative."""
    if kind is float and type(value) is int:
        value = float(value)
    is_negative_count = type(value) is int and value < 0
    if is_negative_count or type(value) is not kind:
        raise Damaged("a value in it is of the wrong kind")
    return value


def optional(value: Any, kind: type[T]) -> T | None:
    return None if value is None else expect(value, kind)


def items(value: Any, kind: type[T]) -> tuple[T, ...]:
    return tuple(expect(item, kind) for item in expect(value, list))


def array(value: Any, kinds: str, *shape: int | None) -> NDArray[Any]:
    """`kinds` are NumPy's letters for the types allowed; None in `shape` is any length."""
    found = expect(value, np.ndarray)
    if (
        found.dtype.kind not in kinds
        or found.ndim != len(shape)
        or any(size not in (None, actual) for size, actual in zip(shape, found.shape, strict=True))
    ):
        raise Damaged("an array in it has the wrong type or size")
    return found


def floats(value: Any, *shape: int | None) -> NDArray[np.float64]:
    found = array(value, "f", *shape)
    if found.dtype != np.float64:
        raise Damaged("an array in it has the wrong type or size")
    return found
