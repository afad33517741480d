"""The posterior's mass at each point of a grid, and draws from those masses."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator

import numpy as np
from numpy.typing import NDArray
from scipy import special

from core.engines import has_jumps
from core.engines.density import Density
from core.engines.grid_axes import GridAxis
from core.engines.interpolation import interpolated
from core.engines.mesh import along, density_blocks
from core.errors import InputError
from core.fit import Array
from core.settings import Settings

_ROUGH_CELLS = 16
_RUN = 32  # cells
Cells = tuple[NDArray[np.intp], ...]  # their places along each axis


def weigh(
    density: Density, axes: list[GridAxis], settings: Settings
) -> Generator[float, None, tuple[Array, float, list[str]]]:
    """The posterior masses, the log of the area under prior times likelihood, and any notes."""
    points, notes = [axis.points for axis in axes], []
    heights = interpolated(density, density, points) if all(a.found for a in axes) else None
    if heights is None:
        heights = np.empty([len(axis) for axis in points])
        for block, values in density_blocks(density, points):
            heights.reshape(-1)[block] = values
            yield block.stop / heights.size
    else:
        notes.append("The log density is interpolated between fewer points, and checked at others.")
    flat = heights.reshape(-1)
    poles = (
        np.argwhere(heights == np.inf) if flat.max() == np.inf else np.empty((0, len(axes)), int)
    )
    if len(poles):
        heights[tuple(poles.T)] = _averages_at_poles(density, axes, poles)
        notes.append("Where the density is infinite, its average over the cell is used.")
    if len(axes) == 1 and axes[0].found and has_jumps(density.model, settings.prior_only):
        _average_across_jumps(density, axes[0], heights)
    top = flat.max()
    if top == -np.inf:
        if settings.grid or settings.grid_points:
            raise InputError(
                "The posterior is zero at every point of the grid.",
                "Use more points, or leave the ranges to be found.",
            )
        raise density.impossibility()
    heights -= top
    yield 1.0
    masses = area = np.exp(heights, out=heights)
    for axis in reversed(axes):
        area = area @ axis.widths
    for place, axis in enumerate(axes):
        if axis.found and not axis.even:
            masses *= along(axis.widths / axis.widths.max(), place, len(axes))
        elif axis.edges is not None and len(poles):
            # A pole on a bound has half a cell, and a weight in full would count it twice.
            cell_shares = axis.widths[poles[:, place]] / axis.widths.max()
            masses[tuple(poles.T)] *= cell_shares
    yield 1.0
    masses /= masses.sum()
    yield 1.0
    return masses, float(top + np.log(area)), notes


def _averages_at_poles(density: Density, axes: list[GridAxis], poles: NDArray[np.intp]) -> Array:
    """The log of the mean density in each cell, from points that crowd towards its pole."""
    nodes = (np.arange(64) + 0.5) / 64
    shares, weights = nodes**5, nodes**4 / (2 * np.sum(nodes**4))
    centres = np.column_stack([axis.points[poles[:, i]] for i, axis in enumerate(axes)])
    on_bound = (centres == density.low) | (centres == density.high)
    moves = np.where((on_bound & ~density.discrete).any(axis=1, keepdims=True), on_bound, True)
    sides = []
    for side in (0, 1):
        reach = np.zeros_like(centres)
        for place, axis in enumerate(axes):
            if axis.edges is not None:
                near, far = (
                    axis.edges[poles[:, place] + s] - centres[:, place] for s in (side, 1 - side)
                )
                reach[:, place] = np.where(near == 0, far, near) * moves[:, place]
        points = centres[:, None] + shares[:, None] * reach[:, None]
        sides.append(density(points.reshape(-1, len(axes))).reshape(len(poles), -1))
    heights = np.concatenate(sides, axis=1)
    heights[heights == np.inf] = -np.inf
    return np.asarray(special.logsumexp(heights, axis=1, b=np.tile(weights, 2)))


def _average_across_jumps(density: Density, axis: GridAxis, heights: Array) -> None:
    """A jump inside a cell would move a whole cell's mass, so the roughest cells are split."""
    if axis.edges is None or not heights.max() > -np.inf:
        return
    masses = np.exp(heights - heights.max()) * axis.widths
    rough = np.argsort(np.abs(np.diff(np.pad(masses, 1, mode="edge"), 2)))[-_ROUGH_CELLS:]
    shares = (np.arange(512) + 0.5) / 512
    points = axis.edges[rough, None] + np.diff(axis.edges)[rough, None] * shares
    inside = density(points.reshape(-1, 1)).reshape(points.shape)
    inside[inside == np.inf] = -np.inf
    heights[rough] = np.logaddexp.reduce(inside, axis=1) - math.log(len(shares))


def cell_drawer(masses: Array) -> Callable[[np.random.Generator, int], Cells]:
    """Draws pick a run of cells and then a cell in it, which spares a running sum over them all."""
    flat = masses.reshape(-1)
    run = _RUN if len(flat) > 300_000 else 1
    starts = np.arange(0, len(flat), run)
    through = np.cumsum(np.add.reduceat(flat, starts))

    def draw(random: np.random.Generator, count: int) -> Cells:
        cells = starts[
            np.searchsorted(through, np.sort(random.random(count)) * through[-1], "right")
        ]
        if run > 1:
            places = cells + np.arange(run)[:, None]
            within = np.cumsum(flat.take(places, mode="clip") * (places < len(flat)), axis=0)
            cells += (within <= random.random(count) * within[-1]).sum(axis=0)
        return np.unravel_index(random.permutation(cells), masses.shape)

    return draw
