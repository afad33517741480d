"""First points with a finite density, or the line and row that allow none."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from core.cancel import checkpoint
from core.distributions import Standard, Truncated
from core.engines.sampling.target import Block, Target, is_dependent
from core.engines.terms import impossible_row, ruled_out
from core.errors import InputError
from core.fit import Array
from core.wording import did_you_mean

_TRIES = 400
_BISECTIONS = 110
_MEND = (
    "Check that value, and that each argument stays in its range: a link such as log(mu) = ... or "
    "logit(p) = ... keeps it there."
)


def _prior_place(block: Block) -> tuple[Array | float, Array | float]:
    """Roughly where a prior lies on the real line, and how widely."""
    prior = block.prior.distribution
    if isinstance(prior, Truncated) and prior.high is None and isinstance(prior.base, Standard):
        prior, positive = prior.base, True
    elif isinstance(prior, Standard):
        positive = prior.family.kind == "Positive" and not prior.family.on_log_scale
    else:
        return 0.0, 1.0
    location, scale = prior.location, prior.scale
    if is_dependent(block.prior):
        return 0.0, 1.0
    if positive:
        size = scale or prior.mean()
        typical = 1.0 if size is None else float(np.max(size.value))
        return math.log(typical) if 0 < typical < math.inf else 0.0, 1.0
    return (location.value, scale.value) if location and scale else (0.0, 1.0)


def scattered(target: Target, rng: np.random.Generator, count: int) -> Array:
    """Points in mirrored pairs: half close to the priors' centres, half as wide as the priors."""
    size = target.size
    centre, width = np.empty(size), np.empty(size)
    for block in target.blocks:
        centre[block.free], width[block.free] = _prior_place(block)
    offsets = np.repeat(rng.uniform(-2, 2, (-(-count // 2), size)), 2, axis=0)[:count]
    offsets[1::2] *= -1
    offsets *= np.where(np.arange(count)[:, None] % 4 < 2, np.minimum(width, 1), width)
    points = np.zeros((count, target.compiled.input_size))
    points[:, :size] = centre + offsets
    failed = np.isinf(target.log_density(points))
    for attempt in range(_TRIES):
        if not failed.any() or (attempt > 20 and not failed.all()):
            break
        checkpoint()
        # Closer in at first; then any scale at all, since a bound may lie far from the centre.
        reach = 0.5 ** (attempt + 1) if attempt < 10 else 10 ** rng.uniform(-2, attempt / 50, size)
        shape = (int(failed.sum()), size)
        near = centre if attempt % 4 < 3 else 0
        points[failed, :size] = near + reach * rng.uniform(-2, 2, shape)
        failed[failed] = np.isinf(target.log_density(points[failed]))
    if failed.all():
        points[:, :size] = centre + offsets * 0.5 ** np.arange(count)[:, None]
        raise impossible(target, points, "No starting point gives this model a finite density")
    found: Array = points[~failed]
    return found


def impossible(target: Target, points: Array, headline: str) -> InputError:
    """Names the line, and the row, that fails at most of these points."""
    model = target.model
    values = model.bind(target.results(points))
    worst, error = 0.0, InputError(f"{headline}: its slope is not finite.", _MEND)
    for prior in model.priors:
        share, _ = ruled_out(prior.log_density, values)
        if share > worst:
            cause = f"{headline}: the prior of {prior.parameters[0].name} is zero or undefined."
            worst, error = share, InputError(cause, _MEND, place=prior.span)
    if found := impossible_row(model.likelihoods, values, above=worst):
        line, row = found
        cause = f"{headline}: {line.name} in row {row:,} is impossible."
        return InputError(cause, _MEND, place=line.span)
    return error


def start_values(target: Target, init: Mapping[str, float]) -> dict[tuple[int, int], float]:
    """The user's starts, by (coordinate, result column). A group's name sets all its levels."""
    places: dict[str, list[tuple[int, int]]] = {}
    for block in target.blocks if init else ():
        for k, quantity in enumerate(block.parameter.quantities):
            for name in {quantity.name, quantity.variable}:
                places.setdefault(name, []).append((block.free.start + k, block.columns.start + k))
    for name in init.keys() - places.keys():
        mend = did_you_mean(name, places, f"Did you mean {next(iter(places))}?")
        raise InputError(f"{name} is not a parameter, so it has no start.", mend)
    by_size = sorted(init, key=lambda name: -len(places[name]))
    wanted = {place: init[name] for name in by_size for place in places[name]}
    quantities = target.model.quantities if wanted else ()
    for (_, column), value in wanted.items():
        if not quantities[column].low <= value <= quantities[column].high:
            raise _bad_start(target, column, value)
    return wanted


def move_to(target: Target, points: Array, wanted: dict[tuple[int, int], float]) -> None:
    """Set coordinates so that results take these values. Each rises with its own coordinate."""
    for block in sorted(target.blocks, key=lambda block: is_dependent(block.prior)):
        chosen = {k: v for k, v in wanted.items() if block.free.start <= k[0] < block.free.stop}
        if not chosen:
            continue
        (free, columns), values = np.array(list(chosen)).T, np.array(list(chosen.values()))
        low = np.full((len(points), len(free)), -40.0)
        high = -low
        for _ in range(_BISECTIONS):
            checkpoint()
            middle = (low + high) / 2
            points[:, free] = np.sinh(middle)
            under = target.results(points)[:, columns] < values
            low, high = np.where(under, middle, low), np.where(under, high, middle)
        reached = target.results(points)[:, columns]
        with np.errstate(invalid="ignore"):
            missed = ~(np.isclose(reached, values, rtol=1e-9) & (np.abs(middle) < 39)).all(axis=0)
        if missed.any():
            raise _bad_start(target, columns[np.argmax(missed)], values[np.argmax(missed)])


def _bad_start(target: Target, column: int, value: float) -> InputError:
    name = target.model.quantities[column].name
    return InputError(
        f"{name} cannot start at {value:g}, which its prior rules out.",
        "Choose a value strictly inside its range.",
    )
