"""What a grid says about itself: its ranges, and whether it is too coarse or cuts mass off."""

from __future__ import annotations

import math

import numpy as np

from core.engines.grid_axes import GridAxis
from core.engines.survey import Extent, margin
from core.fit import Array, Quantity
from core.settings import Settings
from core.wording import listed, rounded_percent

_COARSE = 1.5  # a step of more sds than this misses the posterior's shape
_FINER_SIZE = 4_000_000  # the most that a grid grows to by itself
_CUT_OFF = 1e-3
_TAIL_SHARE = 0.05  # of the variance, that the outermost cells may hold


def steps_in_sds(masses: Array, axes: list[GridAxis]) -> list[float]:
    """Each axis's step, in sds of its parameter with the others held still.

    For a Gaussian, neighbouring masses correlate as exp(-step² / 4).
    """
    steps = []
    flat = masses.reshape(-1)
    for place, axis in enumerate(axes):
        stride = math.prod(masses.shape[place + 1 :])
        blocks = flat.reshape(-1, len(axis.points) * stride)
        overlap = np.einsum("ij,ij->", blocks[:, :-stride], blocks[:, stride:]) / (flat @ flat)
        steps.append(
            0.0 if axis.edges is None else 2 * math.sqrt(-math.log(min(max(overlap, 1e-100), 1)))
        )
    return steps


def finer_shape(shape: list[int], axes: list[GridAxis], steps: list[float]) -> list[int]:
    """More points along found axes that are too coarse, as far as that is affordable."""
    wanted = [max(step, 1) if axis.found else 1 for axis, step in zip(axes, steps, strict=True)]
    if max(wanted) <= _COARSE:
        return shape
    wanted = [factor if factor < 3 else 30 for factor in wanted]  # a very coarse grid cannot tell
    room = math.log(max(_FINER_SIZE / math.prod(shape), 1)) / math.log(math.prod(wanted))
    return [
        int(count * factor ** min(room, 1)) for count, factor in zip(shape, wanted, strict=True)
    ]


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
        found = all(axes[place].found for place in coarse)
        mend = (
            "Centre the predictors, or use NUTS."
            if found
            else "Use more points, or a narrower range."
        )
        names = [quantities[place].name for place in coarse]
        doubts.append(
            f"The grid is too coarse for {listed(names, 3)}: "
            f"the posterior rises and falls within a step or two. {mend}"
        )
    return doubts


def heavy_tails(quantities: list[Quantity], axes: list[GridAxis], masses: Array) -> list[str]:
    doubts = []
    for place, axis in enumerate(axes):
        if axis.even:
            continue
        shares, quantity = margin(masses, place), quantities[place]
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
