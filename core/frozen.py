"""Small records that are made by the thousand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def frozen(cls: type[T]) -> type[T]:
    """A dataclass that only mypy holds frozen: the check at run time makes one slow to build."""
    return dataclass(unsafe_hash=True)(cls)
