"""What a grid says about itself: its ranges, and whether it is too coarse or cuts mass off."""

from __future__ import annotations

import math

import numpy as np

from core.cancel import checkpoint
from core.engines.grid_axes import FEWEST_POINTS, GridAxis
from core.engines.grid_masses import Cells, cell_drawer
from core.engines.survey import Extent
from core.errors import Refusal
from core.fit import Array, Quantity
from core.limits import GRID_POINTS
from core.settings import Settings
from core.wording import listed, rounded_percent

_COARSE = 1.5  # a step of more sds than this misses the posterior's shape
_FINE = 1.1  # what a finer grid aims at
_LONG = 3.0  # past this, the masses cannot tell a step's length
# The most that an end cell may hold, over the average cell, by the number of continuous parameters.
_OPEN = {1: 1e-4, 2: 1e-4, 3: 1e-3, 4: 3e-3}
_CUT_OFF = 1e-3
_TAIL_SHARE = 0.05  # of the variance, that the outermost cells may hold


def steps_in_sds(masses: Array, axes: list[GridAxis], extents: dict[int, Extent]) -> list[float]:
    """Each axis's step, in sds of its parameter with the others held still.

    For a Gaussian, neighbouring masses correlate as exp(-step² / 4). That says little about long
    steps, and nothing about a second peak that falls between the points; the climbs tell of those.
    """
    steps = [0.0] * len(axes)
    flat = masses.reshape(-1)
    cells = (
        cell_drawer(masses)(np.random.default_rng(0), 2_000) if any(a.found for a in axes) else ()
    )
    for place, axis in enumerate(axes):
        if axis.edges is None:
            continue
        checkpoint()
        stride = math.prod(masses.shape[place + 1 :])
        blocks = flat.reshape(-1, len(axis.points) * stride)
        ahead = flat[:-stride] @ flat[stride:]
        across_rows = np.vdot(blocks[:-1, -stride:], blocks[1:, :stride])
        overlap = float((ahead - across_rows) / (flat @ flat))
        steps[place] = 2 * math.sqrt(-math.log(min(max(overlap, 1e-100), 1)))
        if not axis.found:
            continue
        steps[place] = max(steps[place], min(_step_at_necks(masses, cells, place), _LONG))
        peaks = extents[place].peaks
        if len(peaks) > 1 or (len(peaks) and steps[place] >= _LONG):
            places, sds, _ = np.transpose(peaks)
            at_peaks = float(np.max(np.interp(places, axis.points, axis.widths) / sds))
            steps[place] = max(min(steps[place], _LONG), at_peaks)
    return steps


@np.errstate(all="ignore")
def _step_at_necks(masses: Array, cells: Cells, place: int) -> float:
    """As `steps_in_sds`, for the narrowest fiftieth of the mass, which may be a little coarser."""
    before, after = (
        masses[
            (
                *cells[:place],
                np.clip(cells[place] + side, 0, masses.shape[place] - 1),
                *cells[place + 1 :],
            )
        ]
        for side in (-1, 1)
    )
    bends = 2 * np.log(masses[cells]) - np.log(before) - np.log(after)
    bends[(before == 0) != (after == 0)] = 0  # a wall
    return 0.75 * math.sqrt(max(np.sort(bends)[-len(bends) // 50], 0))


def is_coarse(axes: list[GridAxis], steps: list[float]) -> bool:
    return any(axis.found and step > _COARSE for axis, step in zip(axes, steps, strict=True))


def finer_shape(axes: list[GridAxis], steps: list[float]) -> list[int] | None:
    """More points along found axes that are too coarse, taken from the others if need be.

    None if there is no such axis, or if no grid within the limit would be fine enough.
    """
    counts = np.array([len(axis.points) for axis in axes])
    found, ratios = np.array([axis.found for axis in axes]), np.array(steps) / _FINE
    coarse = found & (ratios > 1)
    if not is_coarse(axes, steps):
        return None
    wanted = np.where(coarse, counts * ratios, counts)
    if wanted.prod() > GRID_POINTS / 2:
        spared = np.minimum(counts, np.maximum(counts * ratios, FEWEST_POINTS))
        wanted = np.where(found & ~coarse, spared, wanted)
    squeeze = max(wanted.prod() / GRID_POINTS, 1) ** (1 / coarse.sum())
    if squeeze > _COARSE / _FINE:
        return None
    return [int(count) for count in np.where(coarse, wanted / squeeze, wanted)]


def open_ends(
    quantities: list[Quantity],
    axes: list[GridAxis],
    extents: dict[int, Extent],
    margins: list[Array],
) -> dict[int, tuple[bool, bool]]:
    """The found axes whose first or last cell has mass: a scan lost a thin ridge that goes on."""
    ends = {}
    for place, extent in extents.items():
        axis, quantity, shares = axes[place], quantities[place], margins[place]
        if axis.found and axis.edges is not None and not extent.is_clipped:
            most = _OPEN[len(extents)] / len(shares)
            last = max(len(shares) // 100, 1)  # a thin ridge may miss the very last
            low, high = (
                edge != bound
                and share.mean() > most
                and not (extent.has_pole and abs(bound) < np.inf)
                for edge, bound, share in (
                    (axis.edges[0], quantity.low, shares[:last]),
                    (axis.edges[-1], quantity.high, shares[-last:]),
                )
            )
            if low or high:
                ends[place] = bool(low), bool(high)
    return ends


def refuse_if_wrong(
    quantities: list[Quantity],
    axes: list[GridAxis],
    extents: dict[int, Extent],
    steps: list[float],
    unended: list[int],
) -> None:
    """For a grid whose points the user did not choose, and whose answer would be wrong."""
    coarse = [place for place, step in enumerate(steps) if step > _COARSE]
    coarse = coarse or unended
    if not coarse or not all(axes[place].found for place in coarse):
        return
    names = listed([quantities[place].name for place in coarse], 3)
    if any(len(extents[place].frame.centres) > 1 for place in coarse):
        shape = f"has narrow peaks or ridges far apart in {names}"
        mend = "Priors that leave only one of them may let the grid hold it"
    else:
        shape = f"is a thin ridge or funnel in {names}"
        mend = "Centring the predictors, or narrower priors, may let the grid hold it"
    other = "" if any(quantity.discrete for quantity in quantities) else "Use NUTS. "
    raise Refusal(
        f"The posterior {shape}, too fine for a grid of up to {GRID_POINTS:,} points.",
        f"{other}{mend}.",
    )


def describe(quantities: list[Quantity], axes: list[GridAxis], settings: Settings) -> list[str]:
    notes = []
    for quantity, axis in zip(quantities, axes, strict=True):
        low, high = (axis.edges if axis.found and axis.edges is not None else axis.points)[[0, -1]]
        digits = 3 + max(
            0, math.ceil(math.log10(max(abs(low), abs(high), 1e-300) / (high - low or 1)))
        )
        span = f"from {low:.{digits}g} to {high:.{digits}g}"
        if quantity.discrete:
            ignored = ", whatever range is given" if quantity.name in settings.grid else ""
            notes.append(f"{quantity.name} takes every whole number {span}{ignored}.")
        else:
            spacing = "" if axis.even else ", closer together where the posterior crowds"
            notes.append(f"{quantity.name} has {len(axis.points):,} points {span}{spacing}.")
    return notes


def doubts_about(
    quantities: list[Quantity],
    axes: list[GridAxis],
    extents: dict[int, Extent],
    steps: list[float],
    settings: Settings,
) -> list[str]:
    doubts = []
    for place, extent in extents.items():
        name = quantities[place].name
        given = settings.grid.get(name)
        if given and (lost := extent.mass_outside(given.low, given.high)) > _CUT_OFF:
            doubts.append(
                f"The grid's range for {name} cuts off about {rounded_percent(lost)} of the "
                "posterior. Widen it, or leave it to be found.".replace("about over", "over")
            )
        elif not given and extent.is_clipped:
            doubts.append(
                f"The posterior of {name} piles up against a bound, and the grid cuts some of it "
                "off. Give it a prior that keeps it away from the bound."
            )
    coarse = [place for place, step in enumerate(steps) if step > _COARSE]
    if coarse:
        names = [quantities[place].name for place in coarse]
        doubts.append(
            f"The grid is too coarse for {listed(names, 3)}: "
            "the posterior rises and falls within a step or two. "
            "Use more points, or a narrower range."
        )
    return doubts


def heavy_tails(
    quantities: list[Quantity], axes: list[GridAxis], margins: list[Array]
) -> list[str]:
    doubts = []
    for place, axis in enumerate(axes):
        if axis.even:
            continue
        shares, quantity = margins[place], quantities[place]
        spread = shares * (axis.points - shares @ axis.points) ** 2
        outer = max(len(shares) // 20, 1)
        ends = [(slice(outer), quantity.low), (slice(-outer, None), quantity.high)]
        tails = [end for end, bound in ends if math.isinf(bound) and shares[end].sum() < _CUT_OFF]
        if sum(spread[tail].sum() for tail in tails) > _TAIL_SHARE * spread.sum():
            doubts.append(
                f"The tails of {quantity.name} are so heavy that its mean and sd depend on where "
                "the grid ends. Go by its median and intervals."
            )
    return doubts
