"""Grid approximation: prior times likelihood at every point of a grid, in logs."""

from __future__ import annotations

import math
import time
from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray
from scipy import special

from core.engines import has_jumps
from core.engines.density import Density, density_of
from core.engines.direct import DirectRun, Solution, Solving
from core.engines.grid_axes import (
    GridAxis,
    check_ranges,
    count_axis,
    found_axis,
    planned_shape,
    textbook_axis,
)
from core.engines.grid_checks import describe, doubts_about, finer_shape, heavy_tails, steps_in_sds
from core.engines.layout import unknowns
from core.engines.mesh import density_blocks
from core.engines.points import definition_marginals, heavy_points
from core.engines.survey import Extent, along, margin, survey
from core.errors import InputError, Refusal
from core.fit import Array, Quantity
from core.limits import GRID_PARAMETERS, GRID_POINTS
from core.marginals import Marginal, Masses
from core.model import Model
from core.settings import Settings

_ROUGH_CELLS = 16


def objection(model: Model, settings: Settings) -> str | None:
    quantities = unknowns(model)
    counts = [quantity for quantity in quantities if quantity.discrete]
    if not quantities:
        return "This model has no parameter to lay a grid over. Use the exact engine."
    if len(quantities) > GRID_PARAMETERS:
        other = "No other engine fits a count, so simplify the model." if counts else "Use NUTS."
        return (
            f"A grid takes up to {GRID_PARAMETERS} parameters, and this model has "
            f"{len(quantities):,}. {other}"
        )
    for count in counts:
        if not math.isfinite(count.high - count.low):
            return f"{count.name} is a count with no upper bound. Add T[, high] to its prior."
    size = math.prod(planned_shape(quantities, settings))
    if size > GRID_POINTS:
        other = "narrow the priors of the counts" if counts else "use NUTS"
        return (
            f"This grid would have {size:,} points, and the limit is {GRID_POINTS:,}. "
            f"Ask for fewer points, or {other}."
        )
    return None


def start(model: Model, settings: Settings) -> DirectRun:
    began = time.perf_counter()
    quantities = unknowns(model)
    if quantities:
        check_ranges(quantities, settings)
    if reason := objection(model, settings):
        raise Refusal(reason)
    density = density_of(model, settings.prior_only)
    if _needs_survey(quantities, settings):
        density.prepare_gradient()
    return DirectRun("grid", model, settings, _solve(density, quantities, settings), began)


def _needs_survey(quantities: list[Quantity], settings: Settings) -> bool:
    """To find a range, or to learn what the user's range leaves out."""
    ranges = [(q, settings.grid.get(q.name)) for q in quantities if not q.discrete]
    return any(given is None or given.low > q.low or given.high < q.high for q, given in ranges)


def _solve(density: Density, quantities: list[Quantity], settings: Settings) -> Solving:
    extents: dict[int, Extent] = {}
    problems: list[str] = []
    if _needs_survey(quantities, settings):
        try:
            extents = survey(density)
        except InputError as error:
            if any(not q.discrete and q.name not in settings.grid for q in quantities):
                raise
            problems += [str(error)] if isinstance(error, Refusal) else []
    shape = planned_shape(quantities, settings)
    axes = _axes(quantities, settings, extents, shape)
    masses, log_evidence, notes = yield from _weigh(density, axes, settings)
    steps = steps_in_sds(masses, axes)
    if settings.grid_points is None and (finer := finer_shape(shape, axes, steps)) != shape:
        axes = _axes(quantities, settings, extents, finer)
        masses, log_evidence, notes = yield from _weigh(density, axes, settings)
        steps = steps_in_sds(masses, axes)

    yield 1.0
    marginals: dict[str, Marginal] = {
        quantity.name: Masses(axis.points, margin(masses, place), axis.edges)
        for place, (quantity, axis) in enumerate(zip(quantities, axes, strict=True))
    }
    points = [axis.points for axis in axes]
    if len(density.model.results) > len(density.model.parameters):
        marginals |= yield from definition_marginals(density.model, *heavy_points(points, masses))
    yield 1.0
    below = np.cumsum(masses)

    def draw(random: np.random.Generator, count: int) -> Array:
        sorted_cells = np.searchsorted(below, np.sort(random.random(count)) * below[-1], "right")
        indices = np.unravel_index(random.permutation(sorted_cells), masses.shape)
        return np.column_stack([axis[index] for axis, index in zip(points, indices, strict=True)])

    return Solution(
        draw,
        marginals,
        log_evidence if density.proper and density.likelihoods else None,
        notes=(*describe(quantities, axes, settings), *notes),
        problems=(
            *problems,
            *heavy_tails(quantities, axes, masses),
            *doubts_about(quantities, axes, extents, steps, settings),
        ),
        details={
            "masses": masses,
            "found": [axis.found for axis in axes],
            "even": [axis.even for axis in axes],
        },
    )


def _axes(
    quantities: list[Quantity], settings: Settings, extents: dict[int, Extent], shape: list[int]
) -> list[GridAxis]:
    axes = []
    for place, (quantity, count) in enumerate(zip(quantities, shape, strict=True)):
        if quantity.discrete:
            axes.append(count_axis(quantity))
        elif quantity.name in settings.grid:
            axes.append(textbook_axis(quantity, settings.grid[quantity.name]))
        else:
            with_ends = settings.grid_points is not None
            axes.append(found_axis(quantity, extents[place], count, with_ends))
    return axes


def _weigh(
    density: Density, axes: list[GridAxis], settings: Settings
) -> Generator[float, None, tuple[Array, float, list[str]]]:
    """The posterior masses, the log of the area under prior times likelihood, and any notes."""
    heights = np.empty([len(axis.points) for axis in axes])
    flat = heights.reshape(-1)
    for block, values in density_blocks(density, [axis.points for axis in axes]):
        flat[block] = values
        yield block.stop / len(flat)
    notes = []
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
