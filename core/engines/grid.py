"""Grid approximation: prior times likelihood at every point of a grid, in logs."""

from __future__ import annotations

import math
import time

import numpy as np

from core.engines.definitions import definition_marginals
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
from core.engines.grid_checks import (
    describe,
    doubts_about,
    finer_shape,
    heavy_tails,
    is_coarse,
    open_ends,
    refuse_if_wrong,
    steps_in_sds,
)
from core.engines.grid_masses import cell_drawer, weigh
from core.engines.layout import unknowns
from core.engines.mesh import margin
from core.engines.points import heavy_points
from core.engines.stoppable import MANY_POINTS, stoppable
from core.engines.survey import Extent, survey
from core.errors import InputError, Refusal
from core.fit import Array, Quantity
from core.limits import GRID_PARAMETERS, GRID_POINTS
from core.marginals import Marginal, Masses
from core.model import Model
from core.settings import Settings

_TRIES = 10  # grids, each finer or wider than the last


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
    for tries_left in reversed(range(_TRIES)):
        axes = _axes(quantities, settings, extents, shape)
        masses, log_evidence, notes = yield from weigh(density, axes, settings)
        steps = steps_in_sds(masses, axes, extents)
        margins = [margin(masses, place) for place in range(len(axes))]
        if settings.grid_points is not None:
            break
        ends, finer = open_ends(quantities, axes, extents, margins), finer_shape(axes, steps)
        if tries_left and (finer or (ends and not is_coarse(axes, steps))):
            shape = finer or shape
            extents |= {place: extents[place].widened(*ends[place]) for place in ends}
        else:
            refuse_if_wrong(quantities, axes, extents, steps, list(ends))
            break

    yield 1.0
    marginals: dict[str, Marginal] = {
        quantity.name: Masses(axis.points, margins[place], axis.edges)
        for place, (quantity, axis) in enumerate(zip(quantities, axes, strict=True))
    }
    points = [axis.points for axis in axes]
    if len(density.model.results) > len(density.model.parameters):
        heavy = stoppable(lambda: heavy_points(points, masses), is_long=masses.size > MANY_POINTS)
        are_chosen = not any(axis.found for axis in axes)
        marginals |= yield from definition_marginals(density.model, *heavy, are_chosen=are_chosen)
    yield 1.0
    draw_cells = cell_drawer(masses)

    def draw(random: np.random.Generator, count: int) -> Array:
        cells = draw_cells(random, count)
        return np.column_stack([axis[index] for axis, index in zip(points, cells, strict=True)])

    return Solution(
        draw,
        marginals,
        log_evidence if density.proper and density.likelihoods else None,
        notes=(*describe(quantities, axes, settings), *notes),
        problems=(
            *problems,
            *heavy_tails(quantities, axes, margins),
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
