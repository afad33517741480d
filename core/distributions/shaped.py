"""Distributions of any shape between two bounds, normalised by quadrature."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from core.distributions.base import Distribution, Support, guarded
from core.errors import InputError, Refusal
from core.fit import Array
from core.graph import (
    Dim,
    Node,
    absolute,
    add_all,
    data,
    evaluate,
    has_jumps,
    log,
    maximum,
    substitute,
    variable,
    variables,
)

_CELLS = 2048
_TOLERANCE = 1e-11  # of the whole area, for each cell
_MOST_CELLS = 200_000
_ROUNDS = 14
_SPLIT = np.linspace(0, 1, 9)
# Simpson's rule sees a jump anywhere in a cell; its ends are moved in, where a pole may stand.
_PROBES = np.array([1e-9, 0.25, 0.5, 0.75, 1 - 1e-9])
_FINE, _COARSE = np.array([1, 4, 2, 4, 1]) / 12, np.array([1, 0, 4, 0, 1]) / 6
_GAUSS_POINTS, _GAUSS_WEIGHTS = np.array([-1, 1]) / np.sqrt(12) + 0.5, np.array([0.5, 0.5])


class Density(Distribution):
    """Proportional to `shape`, an expression in the scalar variable `of` and in data alone."""

    def __init__(self, shape: Node, of: Node, low: Node, high: Node) -> None:
        if (
            shape.dim
            or low.dim
            or high.dim
            or variables([low, high])
            or set(variables([shape])) - {of}
        ):
            raise InputError(
                "A Density's shape and bounds may not use another parameter or a column.",
                "Write them with numbers and the variable itself.",
            )
        if not -np.inf < low.value < high.value < np.inf:
            raise InputError(
                "A Density needs two finite bounds, the lower one first.",
                "Write it like Density(p >= 0.5, 0, 1).",
            )
        self.shape, self.of, self.low, self.high = shape, of, low, high
        self._edges, areas = self._integrate(float(low.value), float(high.value))
        self._area = data(areas.sum())
        self._below = np.concatenate([[0], np.cumsum(areas)]) / areas.sum()
        self._mean = data((areas / areas.sum()) @ (self._edges[1:] + self._edges[:-1]) / 2)

    def _heights(self, starts: Array, widths: Array, offsets: Array) -> Array:
        points = starts[:, None] + widths[:, None] * offsets
        [heights] = evaluate([self.shape], {self.of: points.reshape(-1, 1)})
        if not np.all(heights >= 0):
            raise InputError(
                f"This shape is negative or undefined at {points.flat[np.argmin(heights >= 0)]:g}.",
                "Change the shape or narrow the bounds.",
            )
        return heights.reshape(points.shape)

    @np.errstate(over="ignore", invalid="ignore")
    def _integrate(self, low: float, high: float) -> tuple[Array, Array]:
        """Cell edges and areas, with cells cut finer around each jump, kink or spike."""
        edges = np.linspace(low, high, _CELLS + 1)
        starts, widths = edges[:-1], np.diff(edges)
        settled: list[tuple[Array, Array]] = []
        whole = 0.0
        for rounds_left in reversed(range(_ROUNDS)):
            areas = widths * (self._heights(starts, widths, _GAUSS_POINTS) @ _GAUSS_WEIGHTS)
            with np.errstate(invalid="ignore"):
                error = widths * np.abs(self._heights(starts, widths, _PROBES) @ (_FINE - _COARSE))
            rough = ~(error <= _TOLERANCE * (whole + areas.sum()))
            rough &= widths > 1e3 * np.spacing(np.abs(starts))
            rough &= rounds_left > 0 and rough.sum() * len(_SPLIT) < _MOST_CELLS
            settled.append((starts[~rough], areas[~rough]))
            whole += areas[~rough].sum()
            if not rough.any():
                break
            cut = starts[rough, None] + widths[rough, None] * _SPLIT
            starts, widths = cut[:, :-1].ravel(), np.diff(cut).ravel()
        starts, areas = (np.concatenate(part) for part in zip(*settled, strict=True))
        order = np.argsort(starts)
        # The finest cells hold a real share of the area only at a pole with no finite integral.
        at_a_pole = len(settled) > _ROUNDS // 2 and settled[-1][1].sum() > 1e-2 * whole
        if not 0 < whole < np.inf or at_a_pole:
            raise InputError(
                f"The area under this shape is {'zero' if whole == 0 else 'infinite'}.",
                "Change the shape or its bounds.",
            )
        return np.append(starts[order], high), areas[order]

    @property
    def nodes(self) -> tuple[Node, ...]:
        return ()

    def with_nodes(self, change: Callable[[Node], Node]) -> Self:
        return self

    def support(self) -> Support:
        return self.low, self.high

    def has_jumps(self, *, observed: bool) -> bool:
        # A stretch with no mass is a wall too, however gently the shape comes down to it.
        return not observed and (has_jumps([self.shape]) or self._has_empty_stretch())

    def _has_empty_stretch(self) -> bool:
        middles = (self._edges[1:] + self._edges[:-1]) / 2
        [heights] = evaluate([log(self.shape)], {self.of: middles[:, None]})
        return bool(np.isneginf(heights).any())

    def log_density(self, x: Node) -> Node:
        [height] = substitute([self.shape], {self.of: x})
        return guarded(log(height) - log(self._area), [x >= self.low, x <= self.high])

    def _cdf(self, x: Node) -> Node:
        if not x.is_data:
            raise Refusal(
                "A Density or a Sketch can be cut off only at a fixed place.",
                "Give it the bounds that you want in place of T[ ].",
            )
        return data(np.interp(x.value, self._edges, self._below), x.dim)

    def log_cdf(self, x: Node) -> Node:
        return log(self._cdf(x))

    def log_sf(self, x: Node) -> Node:
        return log(maximum(1 - self._cdf(x), 0))

    def mean(self) -> Node:
        return self._mean

    def invert(self, probability: Array, dim: Dim) -> Array:
        return np.interp(probability, self._below, self._edges)

    def sample(self, rng: np.random.Generator, dim: Dim) -> Array:
        return self.invert(rng.random(dim.size), dim)


class Sketch(Density):
    """Straight lines through evenly spaced heights."""

    def __init__(self, low: Node, high: Node, heights: Sequence[Node]) -> None:
        if len(heights) < 2:
            raise InputError("A Sketch needs at least two heights.", "Write it like [0, 2, 1].")
        x = variable("x")
        position = (x - low) * ((len(heights) - 1) / (high - low))
        tents = [h * maximum(1 - absolute(position - k), 0) for k, h in enumerate(heights)]
        super().__init__(add_all(tents), x, low, high)
