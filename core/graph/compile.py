"""Graphs as machine code. The code depends on a graph's structure alone, and is cached by it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.graph.machine import loader, routines
from core.graph.machine.assembly import LANES
from core.graph.machine.emitter import Emitter
from core.graph.machine.memory import address, aligned_zeros
from core.graph.nodes import Node

PADDING = LANES  # the code reads, and ignores, up to this many numbers past the end of a point
# Nanoseconds that a call spends in loops, for each line of code. Below this, optimising takes
# longer than it saves in an ordinary run.
_WORTH_OPTIMISING = 4


class Compiled:
    """Maps points to results, each a row of nodes packed end to end. Any thread may call it."""

    def __init__(self, inputs: Sequence[Node], outputs: Sequence[Node]) -> None:
        emitter = Emitter(inputs, outputs)
        self.text = emitter.text
        self.code = loader.load(
            self.text, emitter.loop_cost > _WORTH_OPTIMISING * len(emitter.code.lines)
        )
        self.memory = emitter.memory
        self.cost = emitter.cost
        self.slots = np.array(self.memory.slots, dtype=np.int64)
        self.input_size = sum(node.size for node in inputs)
        self.output_size = sum(node.size for node in outputs)

    def scratch(self) -> NDArray[np.float64]:
        """Room for one thread's calls. The code counts on its starting as zeros."""
        return aligned_zeros(self.memory.scratch_size)

    def __call__(self, points: ArrayLike) -> NDArray[np.float64]:
        points = np.asarray(points)
        if points.ndim != 2 or points.shape[1] != self.input_size:
            raise ValueError(f"points of shape {points.shape} need {self.input_size} columns")
        source = np.zeros(points.size + PADDING)
        source[: points.size].reshape(points.shape)[:] = points
        results, scratch = np.empty((len(points), self.output_size)), self.scratch()
        if len(points):
            routines.repeat(
                self.code.address,
                address(source),
                self.input_size,
                address(results),
                self.output_size,
                len(points),
                address(self.slots),
                address(scratch),
            )
        return results
