"""What the quadratic approximation says about itself, once held against the true density."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from core.engines.climb import Summit
from core.engines.density import Density
from core.engines.peak import Peak
from core.engines.stoppable import product
from core.fit import Array
from core.limits import GRID_PARAMETERS
from core.marginals import Normal
from core.wording import listed, rounded_percent

_CHECK_POINTS = 2_000
_CHECK_OPERATIONS = 200_000_000  # a costly density is checked at fewer points
_SLIGHT = 0.1  # a misfit that moves a mean by about a quarter of an sd
_OUTSIDE_NOTED, _OUTSIDE_DOUBTED = 0.001, 0.05
_SHIFT_DOUBTED = 0.6  # in sds
_WIDTH_DOUBTED = 1.35
_NOISY = 0.25  # in sds
_FEW = 20  # the scores for up to this many parameters are small enough to keep


@dataclass(frozen=True, eq=False)
class Check:
    """The true posterior, as importance sampling sees it from around the Gaussian."""

    shifts: Array  # of each mean from the mode, in the Gaussian's sds
    widths: Array  # each sd over the Gaussian's
    effective: float  # points
    noise: float  # how far a shift or a width may be out
    impossible: float  # the Gaussian's share that is inside the bounds and yet has no density
    misfit: float  # the share of the Gaussian's mass that would have to move

    def is_poor(self, margin: float) -> NDArray[np.bool_]:
        """For each parameter, whether its shift or width is past the limit by `margin`."""
        stretched = np.abs(np.log(self.widths + 1e-300)) - margin > math.log(_WIDTH_DOUBTED)
        return np.asarray(stretched | (np.abs(self.shifts) - margin > _SHIFT_DOUBTED))


@np.errstate(all="ignore")
def check_gaussian(density: Density, summit: Summit) -> Check:
    """A first look at a few points is enough, where it finds the Gaussian all but exact."""
    count = min(_CHECK_POINTS, max(_CHECK_OPERATIONS // (density.operations + 1), 400))
    if density.is_regression:
        first = _check(density, summit, count // 6)
        if first.misfit < _SLIGHT and first.impossible == 0:
            return first
    check = _check(density, summit, count)
    if check.is_poor(margin=0).any() and not check.is_poor(check.noise).any():
        # Only the noise spares it, so more points decide.
        count = min(30 * count, _CHECK_OPERATIONS // (density.operations + 20 * len(summit.point)))
        return _check(density, summit, count) if count > _CHECK_POINTS else check
    return check


def _check(density: Density, summit: Summit, count: int) -> Check:
    size = len(summit.point)
    is_small = size <= _FEW and count <= _CHECK_POINTS
    scores, proposal, gaussian = (_kept_scores if is_small else _scores)(size, count // 2)
    offsets = product(summit.axes, scores)
    points = (summit.point[:, None] + offsets).T
    heights = density(points)

    weights = special.softmax(np.where(heights < np.inf, heights - proposal, -np.inf))
    means = offsets @ weights
    # The Gaussian's own widths come from the same points, so that most of the noise cancels.
    squares = offsets * offsets
    widths = np.sqrt(np.maximum(squares @ weights - means * means, 0) / (squares @ gaussian))
    [ruled_out], impossible = (heights == -np.inf).nonzero(), 0.0
    if len(ruled_out):
        impossible = float(gaussian[ruled_out] @ density.within_bounds(points[ruled_out]))
    gaps, crowding = weights - gaussian, float(weights @ weights)
    noise = 3 * math.sqrt(min(crowding, 8 * float(gaps @ gaps)))
    misfit = float(np.abs(gaps).sum() / 2)
    return Check(means / summit.sds, widths, 1 / crowding, noise, impossible, misfit)


def _scores(size: int, pairs: int) -> tuple[Array, Array, Array]:
    """Columns of scores, their log density, and the share of a Gaussian that each stands for."""
    random = np.random.default_rng(0)
    freedom = 3 + size  # Student's t, to reach tails that the Gaussian misses
    scores = random.standard_normal((pairs, size)).T
    scores /= np.sqrt(random.chisquare(freedom, pairs) / freedom)
    scores = np.ascontiguousarray(np.concatenate([scores, -scores], axis=1))
    squares = np.einsum("ij,ij->j", scores, scores)
    proposal = -(freedom + size) / 2 * np.log1p(squares / freedom)
    return scores, proposal, special.softmax(-squares / 2 - proposal)


_kept_scores = lru_cache(maxsize=8)(_scores)


def findings(
    density: Density, peak: Peak, marginals: dict[str, Normal], check: Check
) -> tuple[list[str], list[str]]:
    """Notes and problems."""
    names = density.names
    other = "the grid" if len(names) <= GRID_PARAMETERS // 2 else "NUTS"
    notes: list[str] = []
    problems: list[str] = []
    spills = [(check.impossible, "on values that the model rules out")]
    for (name, marginal), low, high in zip(
        marginals.items(), density.low, density.high, strict=True
    ):
        for bound, side in ((low, "below"), (high, "above")):
            share = math.erfc(abs(bound - marginal.mean) / (marginal.sd * math.sqrt(2))) / 2
            spills.append((share, f"{side} {bound:g}, where {name} cannot be"))
    for share, where in sorted(spills, reverse=True)[:3]:
        if share < _OUTSIDE_NOTED:
            break
        sentence = (
            f"{rounded_percent(share)} of the approximation lies {where}. No draw is taken there."
        )
        if share >= _OUTSIDE_DOUBTED:
            problems.append(f"{sentence} A Gaussian is a poor fit, so use {other}.")
        else:
            notes.append(sentence)

    if peak.rival is not None:
        place = np.argmax(np.abs(peak.rival - peak.summit.point) / peak.summit.sds)
        problems.append(
            f"The posterior has another peak, at {names[place]} = {peak.rival[place]:.4g}, and a "
            f"Gaussian covers only one. Use {other}."
        )
    noise = check.noise
    is_poor = check.is_poor(noise)
    worst = int(np.argmax(np.abs(check.shifts) + np.abs(check.widths - 1)))
    comparison = _comparison(names[worst], check.shifts[worst], check.widths[worst])
    if not check.effective > 20:
        problems.append(
            "A Gaussian is a poor fit: checked against the true density, its shape is far off, "
            f"most of all for {names[worst]}. Use {other}."
        )
    elif is_poor.any():
        poor = listed([names[place] for place in np.flatnonzero(is_poor)], 3)
        problems.append(
            f"A Gaussian is a poor fit for {poor}. In truth, {comparison}. Use {other}."
        )
    elif abs(check.shifts[worst]) > 0.1 + noise or abs(check.widths[worst] - 1) > 0.05 + noise:
        notes.append(
            f"Checked against the true density, the Gaussian is a little off: {comparison}."
        )
    elif noise > _NOISY and not problems:
        notes.append("Checked against the true density, only a large misfit would have shown.")
    elif not problems:
        notes.append("Checked against the true density, the Gaussian fits well.")
    return notes, problems


def _comparison(name: str, shift: float, width: float) -> str:
    """Leaves out a difference that would round to none."""
    side = "above" if shift > 0 else "below"
    moved = f"the mean of {name} is about {abs(shift):.1f} sd {side} its mode"
    stretched = f"is about {width:.1f} times the Gaussian's"
    if abs(width - 1) < 0.05:
        return moved
    return (
        f"the sd of {name} {stretched}" if abs(shift) < 0.05 else f"{moved}, and its sd {stretched}"
    )
