"""What compiled code is given besides its point: numbers, sizes, arrays and room to work."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.graph.machine.assembly import LANES


def padded(size: int) -> int:
    """Loops take whole vectors, and at least one."""
    return max(-(-size // LANES), 1) * LANES


def address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def aligned_zeros(size: int, dtype: type = np.float64) -> NDArray[Any]:
    """Zeros whose vectors never straddle two lines of the cache, which NumPy does not promise."""
    room: NDArray[Any] = np.zeros(size + LANES, dtype)
    start = -address(room) // room.itemsize % LANES
    return room[start : start + size]


class Memory:
    """A table of 64-bit slots. The code holds only slot numbers, so it suits any values."""

    def __init__(self) -> None:
        self.slots: list[int] = []
        self.arrays: list[NDArray[Any]] = []  # kept alive, since slots hold their addresses
        self.scratch_size = 0

    def integer(self, value: int) -> int:
        self.slots.append(value)
        return len(self.slots) - 1

    def number(self, value: float) -> int:
        return self.integer(struct.unpack("q", struct.pack("d", value))[0])

    def array(self, values: NDArray[Any]) -> int:
        self.arrays.append(values)
        return self.integer(address(values))

    def vector(self, values: NDArray[Any], dtype: type) -> int:
        """A copy whose last value is repeated to fill the last vector."""
        copy = aligned_zeros(padded(len(values)), dtype)
        copy[: len(values)] = values
        copy[len(values) :] = values[-1] if len(values) else 0
        return self.array(copy)

    def scratch(self, size: int) -> int:
        """Room for a vector, followed by a vector that is never written and so stays zero."""
        start = self.scratch_size
        self.scratch_size += padded(size) + LANES
        return self.integer(start)

    def segments(self, positions: NDArray[np.intp], levels: int) -> tuple[int, int]:
        """For a scatter-add: the rows of each level in turn, and where each level's rows end.

        Each level fills a whole number of vectors, with the zero past the end of the rows.
        """
        counts = np.bincount(positions, minlength=max(levels, 1))
        room = np.maximum(-(-counts // LANES), 1) * LANES
        ends = np.cumsum(room)
        order = np.argsort(positions, kind="stable")
        shift = (ends - room) - (np.cumsum(counts) - counts)
        rows = np.full(ends[-1], padded(len(positions)), np.uint32)
        rows[np.arange(len(positions)) + shift[positions[order]]] = order
        return self.array(rows), self.array(ends.astype(np.int64))
